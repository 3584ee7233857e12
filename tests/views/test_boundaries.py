"""Boundaries and errors, against closed forms and numerical integration."""

import math

import numpy as np
import pytest
from scipy.stats import norm

import bnlang
from bnlang.views.plots.mixture import mixture_of


def classes(means, sds, priors, extra=""):
    rows = "; ".join(f"c{k} -> normal(mean: {m}, sd: {s})" for k, (m, s) in enumerate(zip(means, sds, strict=True)))
    states = ", ".join(f"c{k}" for k in range(len(means)))
    return bnlang.parse(f"var C : {{{states}}}; var X : real\nC ~ {priors}\nX | C ~ table {{ {rows} }}\n{extra}")


def test_two_kinds_of_iris():
    found = bnlang.boundaries(classes([4.26, 5.55], [0.47, 0.55], "uniform"), "X")
    assert (round(found.points[1], 4), round(found.bayes_error, 4)) == (4.8858, 0.1026)
    assert found.choices == ["c1", "c0", "c1"]


@pytest.mark.parametrize("offset, gap", [(0, 2), (1e9, 2), (0, 40), (0, 0.001)])
def test_equal_variances_have_one_boundary(offset, gap):
    found = bnlang.boundaries(classes([offset, offset + gap], [1, 1], "[0.75, 0.25]"), "X")
    cut = gap / 2 + math.log(3) / gap
    assert [point - offset for point in found.points] == pytest.approx([cut])
    assert found.bayes_error == pytest.approx(0.75 * norm.sf(cut) + 0.25 * norm.cdf(cut - gap), rel=1e-9, abs=0)


def test_a_loss_moves_the_boundary():
    loss = "decision D : {c1, c0}\nloss D | C = table { c0 -> [1, 0]; c1 -> [0, 5] }"
    found = bnlang.boundaries(classes([0, 2], [1, 1], "uniform", loss), "X")
    cut = 1 - math.log(5) / 2
    assert (found.points, found.choices) == (pytest.approx([cut]), ["c0", "c1"])
    assert found.bayes_error == pytest.approx(norm.sf(1))
    assert found.error == pytest.approx((norm.sf(cut) + norm.cdf(cut - 2)) / 2)
    assert found.expected_loss == pytest.approx((norm.sf(cut) + 5 * norm.cdf(cut - 2)) / 2)


def test_a_sliver_is_found():
    # The narrow class wins by a hair, around x = 0.4.
    ratio = 0.5 * math.exp(-0.06) * (1 + 1e-7)
    found = bnlang.boundaries(classes([0, 0.3], [1, 0.5], f"[{1 / (1 + ratio)}, rest]"), "X")
    assert found.points == pytest.approx([0.4 - math.sqrt(1e-7 / 1.5), 0.4 + math.sqrt(1e-7 / 1.5)], abs=1e-7)


def test_identical_classes_have_no_boundary():
    found = bnlang.boundaries(classes([1, 1], [2, 2], "uniform"), "X")
    assert (found.points, found.choices, found.bayes_error) == ([], ["c0"], 0.5)


@pytest.mark.parametrize("seed", range(8))
def test_mixtures_over_another_parent(seed):
    generator = np.random.default_rng(seed)
    means, sds = generator.normal(0, 2, (3, 2)), generator.uniform(0.2, 2, (3, 2))
    rows = [f"{c}, {s} -> normal(mean: {means[c, s]}, sd: {sds[c, s]})" for c, s in np.ndindex(3, 2)]
    network = bnlang.parse(
        "var C : 0..2; var S : 0..1; var X : real\nC ~ [0.2, 0.3, 0.5]; S ~ [0.4, 0.6]\n"
        f"X | C, S ~ table {{ {'; '.join(rows)} }}"
    )
    xs = np.linspace(-20, 20, 80_001)
    joint = np.outer([0.2, 0.3, 0.5], [0.4, 0.6])[..., None] * norm.pdf(xs, means[..., None], sds[..., None])
    for names, curves in (("X", joint.sum(axis=1)), (["X", "S"], joint.sum(axis=0))):
        found = bnlang.boundaries(network, names)
        assert found.bayes_error == pytest.approx(1 - np.trapezoid(curves.max(axis=0), xs), abs=1e-6)
        assert (np.array(found.choices, int)[np.searchsorted(found.points, xs)] == curves.argmax(axis=0)).all()


@pytest.mark.parametrize("given", [{"Weight": 10.2}, {"Length": 5, "Width": 1.6}, {"Width": 1.7, "Weight": 9.5}])
def test_plotted_posteriors_are_those_of_infer(given):
    network = bnlang.load("petals")
    mixture = mixture_of(network, list(given))
    posterior = mixture.mixed(mixture.shares, mixture.log_densities(*(np.array([x]) for x in given.values())))
    assert posterior.ravel() == pytest.approx(list(bnlang.infer(network, "Kind", given)["Kind"].values()))
