"""Short ways to learn in a test."""

from itertools import pairwise

import numpy as np
import polars as pl
from pytest import approx

import bnlang
from bnlang.model.distributions.normal import Normal


def learn(model, data, **options):
    """The model is text or a network, and the data a frame or its columns."""
    network = bnlang.parse(model) if isinstance(model, str) else model
    learned = bnlang.learn(network, pl.DataFrame(data, nan_to_null=True), **options)
    assert_as_written(learned)
    return learned


def assert_as_written(learned):
    """A learned network is built from the estimates, and must be the one that its text describes."""
    written, within = bnlang.parse(learned.source.text), {"counting": 1e-9, "em": 1e-5}[learned.report.method]
    assert (learned.variables, learned.observed) == (written.variables, written.observed)
    assert (learned.title, list(learned.decisions)) == (written.title, list(written.decisions))
    for name, node in learned.nodes.items():
        twin = written.nodes[name]
        own, other = node.distribution, twin.distribution
        assert (node.parents, node.group) == (twin.parents, twin.group)
        if isinstance(own, Normal):
            assert own.has_prior == other.has_prior or name in learned.report.fixed
            for part in ("intercepts", "slopes", "covariances"):
                assert getattr(own, part) == approx(getattr(other, part), rel=within, abs=within * own.roots.max())
        else:
            rng = np.random.default_rng(0)
            states = [rng.integers(size, size=50) for size in learned.parent_sizes(name)]
            assert own.probabilities(states) == approx(other.probabilities(states), rel=within)
            assert _worth(own) == approx(_worth(other), rel=within)


def _worth(distribution):
    return np.inf if getattr(distribution, "worth", None) is None else distribution.worth


def table_of(network, name):
    return network.nodes[name].distribution.dense(network.parent_sizes(name))


def never_falls(trace):
    return all(later >= earlier - 1e-9 * abs(earlier) for earlier, later in pairwise(trace))
