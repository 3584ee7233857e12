import math

import numpy as np
import pytest
from mixed_networks import mixed_moments, mixed_network, reals_of, worlds
from pytest import approx

import bnlang

BELLS = """
var C : bool
var X, Same : real
C ~ 0.25
X | C ~ table { true -> normal(mean: 2, sd: 1); false -> normal(mean: 0, sd: 1) }
Same | C ~ table { true -> normal(mean: 0, sd: 1e-9); false -> normal(mean: 0, sd: 1e-9) }
"""


def chain(steps, slope, noise, error):
    return bnlang.parse(f"""
        var X[{steps}], Y[{steps}] : real
        X[1] ~ normal(mean: 1, sd: 1)
        for t in 2..{steps} {{ X[t] ~ normal(mean: {slope} * X[t - 1], sd: {noise}) }}
        for t in 1..{steps} {{ Y[t] ~ normal(mean: X[t], sd: {error}) }}
    """)


@pytest.mark.parametrize("method", ["enumerate", "exact"])
@pytest.mark.parametrize("seed", range(40))
def test_queries_match_dense_normals(seed, method):
    net, rng = mixed_network(seed, groups=6, zeros=0, kinds=("table",)), np.random.default_rng(seed)
    reals = reals_of(net)
    known = {
        name: 2 * rng.normal() if name in reals else int(rng.integers(len(variable.domain)))
        for name, variable in net.variables.items()
        if rng.random() < 0.4
    }
    forced = [name for name in known if rng.random() < 0.2]
    spelt = {name: value if name in reals else net.variables[name].states[value] for name, value in known.items()}
    do = {name: spelt.pop(name) for name in forced}
    targets = None if seed % 2 else [name for name in net.variables if rng.random() < 0.4]
    answer = bnlang.infer(net, targets, spelt, do, method)
    total, found = worlds(net, known, forced)
    assert (answer.log_evidence, answer.given, answer.do) == (approx(total, abs=1e-9), spelt, do)
    assert set(answer.moments) == set(reals) & set(targets or net.variables.keys() - known.keys())
    for name, moments in answer.moments.items():
        assert moments == approx(mixed_moments(net, found, name), abs=2e-6)
    for name, chances in answer.items():
        expected = np.bincount([states[name] for states, *_ in found], [world[1] for world in found], len(chances))
        assert list(chances.values()) == approx(expected, abs=1e-9)


@pytest.mark.parametrize("slope", [0.9, 1.5])
def test_a_long_chain_matches_the_kalman_filter(slope):
    seen = np.random.default_rng(0).normal(size=300)
    mean, variance, log_evidence = 1.0, 1.0, 0.0
    for step, value in enumerate(seen):
        if step:
            mean, variance = slope * mean, slope**2 * variance + 0.25
        log_evidence -= ((value - mean) ** 2 / (variance + 4) + math.log(math.tau * (variance + 4))) / 2
        mean, variance = mean + variance / (variance + 4) * (value - mean), 4 * variance / (variance + 4)
    answer = bnlang.infer(chain(300, slope, 0.5, 2), "X[300]", {f"Y[{t}]": y for t, y in enumerate(seen, 1)})
    assert answer.log_evidence == approx(log_evidence)
    assert answer.moments["X[300]"] == approx({"mean": mean, "sd": math.sqrt(variance)})


def test_spreads_that_are_far_apart_keep_their_digits():
    net = bnlang.parse("""
        var A, B, Gap : real
        A ~ normal(mean: 1e12, sd: 1e6)
        B ~ normal(mean: A, sd: 1e-3)
        Gap ~ normal(mean: B - A, sd: 1e-3)
    """)
    moments = bnlang.infer(net).moments
    assert (moments["B"]["sd"], moments["Gap"]["sd"]) == approx((1e6, math.sqrt(2e-6)))
    assert bnlang.infer(net, "A", {"B": 1e12 + 5}).moments["A"] == approx(
        {"mean": 1e12 + 5, "sd": 1e-3}, rel=1e-14, abs=1e-9
    )


@pytest.mark.parametrize("method", ["enumerate", "exact"])
def test_a_far_measurement_that_says_nothing_swamps_nothing(method):
    answer = bnlang.infer(bnlang.parse(BELLS), "C", {"X": 1.5, "Same": 7}, method=method)
    assert answer["C"]["true"] == approx(math.e / (math.e + 3))
    assert answer.log_evidence == approx(-(7e9**2) / 2)


def test_the_sampler_takes_in_measurements():
    answer = bnlang.infer(bnlang.parse(BELLS), "C", {"X": 1.5}, method="gibbs", seed=0)
    assert answer["C"]["true"] == approx(math.e / (math.e + 3), abs=0.02)


def test_repeated_queries_and_other_questions_take_in_measurements():
    net = bnlang.parse(BELLS)
    for _ in range(5):
        assert bnlang.infer(net, "C")["C"]["true"] == approx(0.25)
    answer, likeliest = bnlang.infer(net, "C", {"X": 3}), bnlang.infer(net, given={"X": 3}, most_likely=True)
    assert answer["C"]["true"] == approx(1 / (1 + 3 * math.exp(-4)))
    assert (likeliest.most_likely["p"], likeliest.log_evidence) == approx((answer["C"]["true"], answer.log_evidence))


@pytest.mark.parametrize(
    ("value", "words"),
    [(1e17, "X is over 1e12"), (1e300, "X is over 1e12"), (math.nan, "finite"), ("tall", "finite"), (True, "finite")],
)
def test_a_measurement_that_cannot_be_weighed_is_refused(value, words):
    with pytest.raises(bnlang.Error, match=words):
        bnlang.infer(bnlang.parse(BELLS), "C", {"X": value})


def test_the_only_possible_class_is_too_far():
    with pytest.raises(bnlang.Error, match="too far from every class that is possible"):
        bnlang.infer(bnlang.parse(BELLS.replace("0.25", "0")), "C", {"X": 1e11})


def test_a_decision_weighs_measurements_and_known_states():
    net = bnlang.parse(BELLS + "var D : bool\nD ~ 0.5\ndecision Act : {go, stay}\n"
        "loss Act | D, C = table { true, true -> [0, 4]; true, false -> [2, 0]; else -> [1, 1] }")  # fmt: skip
    chance = math.e / (math.e + 3)
    advice = bnlang.infer(net, "Act", {"X": 1.5, "D": True}).decisions["Act"]
    assert advice == {"best": "go", "risks": approx({"go": 2 * (1 - chance), "stay": 4 * chance})}
    assert bnlang.infer(net, given={"D": False}).to_dict()["decisions"]["Act"]["best"] == "go"
