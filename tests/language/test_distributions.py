"""Each way to write a distribution, against its table worked out by hand."""

import math

import numpy as np
import pytest
from pytest import approx
from tables_of import distribution, table

import bnlang
from bnlang.model.distributions.cases import Cases
from bnlang.model.distributions.function import Function
from bnlang.model.distributions.noisy import NoisyOr

HEAD = "var A, B : bool\nvar W : {sun, rain, snow}\nvar N : 0..2\nA, B, W, N ~ uniform\n"


def rows(domain, statement):
    return table(f"{HEAD}var Y : {domain}\n{statement}")


@pytest.mark.parametrize(
    "domain, written, expected",
    [
        ("bool", "0.2%", [0.002, 0.998]),
        ("bool", "[false: 1/4, yes: rest]", [0.75, 0.25]),
        ("bool", "true", [1, 0]),
        ("bool", "1 - 1e-18", [1, 1e-18]),
        ("bool", "0.999999999999999999", [1, 1e-18]),
        ("bool", "logistic(100)", [1, math.exp(-100)]),
        ("bool", "1 - (1 - 1e-18) ^ 1000", [1e-15, 1 - 1e-15]),
        ("bool", "1 - exp(-1e-18)", [1e-18, 1]),
        ("{a, b, c}", "[1 - 3e-18, 1e-18, rest]", [1, 1e-18, 2e-18]),
        ("{a, b, c, d}", "[1/3, 1/3, 1/3, rest]", [1 / 3, 1 / 3, 1 / 3, 0]),
        ("{a, b, c}", "[0.33333, 0.33333, 0.33333]", [1 / 3] * 3),
        ("{a, b, c}", "b", [0, 1, 0]),
        ("{01, -1, 1/3}", "[-1: 0.25, 1/3: 0.75]", [0, 0.25, 0.75]),
        ("{only}", "[1]", [1]),
        ("0..1", "bernoulli(0.2)", [0.8, 0.2]),
        ("0..4", "binomial(3, p: 0.5)", [1 / 8, 3 / 8, 3 / 8, 1 / 8, 0]),
        ("0..2", "binomial(2, 1 - 1e-18)", [1e-36, 2e-18, 1]),
        ("1..3", "poisson(2)", [3 / 8, 3 / 8, 1 / 4]),
        ("0..1", "poisson(1e6)", [1 / (1e6 + 1), 1e6 / (1e6 + 1)]),
    ],
)
def test_a_single_row(domain, written, expected):
    assert rows(domain, f"Y ~ {written}") == approx(expected, rel=1e-12, abs=0)


@pytest.mark.parametrize(
    "written, worth, mean",
    [
        ("beta(1, 3)", 4, 0.25),
        ("0.9 worth 10", 10, 0.9),
        ("dirichlet([false: 3, true: 1])", 4, 0.25),
        ("dirichlet(2)", 4, 0.5),
    ],
)
def test_a_prior_gives_each_combination_a_row(written, worth, mean):
    found = distribution(f"{HEAD}var Y : bool\nY | A, W ~ {written}")
    assert found.worth.tolist() == [[worth] * 3] * 2
    assert found.values[..., 0] == approx(np.full((2, 3), mean))


def test_three_kinds_of_number_in_one_table():
    found = distribution(HEAD + "var Y : bool\nY | W ~ table { snow -> ?; sun -> 0.1; rain -> [0.2, 0.8] worth 5 }")
    assert found.worth.tolist() == [math.inf, 5, 0]
    assert found.values[:2, 0].tolist() == [0.1, 0.2] and not found.is_learned


def test_the_first_match_wins():
    found = rows("bool", "Y | W, N ~ table { snow, * -> 0.1; {sun, snow}, 1..2 -> 0.2; *, 0 -> 0.3; else -> 0.4 }")
    assert found[..., 0].tolist() == [[0.3, 0.2, 0.2], [0.3, 0.4, 0.4], [0.1] * 3]


def test_a_row_needs_a_value_only_where_it_applies():
    assert rows("bool", "Y | N ~ table { 0 -> 0; else -> 1 / N }")[:, 0].tolist() == [0, 1, 0.5]
    assert rows("0..1", "Y | N = table { 0 -> 1; else -> N - 1 }").argmax(-1).tolist() == [1, 0, 1]


def test_rows_of_any_distribution_bring_their_own_parents():
    found = rows("bool", "Y | A ~ table { true -> noisy_or(B: 0.5, leak: 0.2); false -> bernoulli(N / 4) }")
    assert found[..., 0] == approx(np.array([[[0.6] * 3, [0.2] * 3], [[0, 0.25, 0.5]] * 2]))


def test_a_choice_between_distributions():
    found = rows("{x, y}", "Y ~ if A and B then [0.1, 0.9] else if not A then y else uniform")
    assert found[..., 0].tolist() == [[0.1, 0.5], [0, 0]]


def test_a_deterministic_table():
    found = distribution(HEAD + "var Y : {A, b}\nY | W = table { rain -> A; sun -> b; snow -> A }")
    assert isinstance(found, Function) and found.outcome.tolist() == [1, 0, 0]


def test_a_decision_tree_over_a_hundred_parents_stays_small():
    lines = [", ".join("true" if at == row else "*" for at in range(100)) + f" -> {row}%" for row in range(100)]
    found = distribution("var X[100], Y : bool\nX ~ 0.5\nY | X ~ table {\n" + "\n".join(lines) + "\nelse -> 1 }")
    assert isinstance(found, Cases)
    assert found.probabilities([np.array(int(at < 70)) for at in range(100)]) == approx([0.7, 0.3])


def test_an_unused_parent_stays_a_parent():
    assert rows("bool", "Y | W ~ bernoulli(if A then 0.1 else 0.2)")[..., 0].tolist() == [[0.1, 0.2]] * 3


def test_noisy_or_with_every_kind_of_cause():
    found = rows("bool", "Y | A, B, W ~ noisy_or(A: 0.1, W == rain: 0.2, W != sun: 0.3, A and not B: 0.4, leak: 0.5)")
    for a, b, w in np.ndindex(2, 2, 3):
        failures = 0.9 ** (a == 0) * 0.8 ** (w == 1) * 0.7 ** (w != 0) * 0.6 ** (a == 0 and b == 1) * 0.5
        assert found[a, b, w, 1] == approx(failures)


@pytest.mark.parametrize(
    "written", ["Y ~ noisy_or(X: [0.1, 0.2])", "Y | X ~ noisy_or(w)", "Y | X ~ noisy_or(0.2, X[1]: w[1])"]
)
def test_noisy_or_weights_for_an_array(written):
    found = table(f"const w = [0.1, 0.2]\nvar X[2], Y : bool\nX ~ 0.5\n{written}")
    assert found[..., 0] == approx(np.array([[0.28, 0.1], [0.2, 0]]))


def test_noisy_or_priors():
    found = distribution(HEAD + "var Y : bool\nY ~ noisy_or(A: beta(1, 3), B: 0.3 worth 10, N > 0: 0.5, leak: ?)")
    assert isinstance(found, NoisyOr) and found.worth.tolist() == [4, 10, math.inf, 0]
    assert found.weights == approx([0.25, 0.3, 0.5, math.nan], nan_ok=True)


def test_an_almost_certain_cause_can_still_fail():
    assert rows("bool", "Y ~ noisy_or(A: 1 - 1e-18)")[0, 1] == 1e-18


def test_noisy_max_takes_the_strongest_level():
    found = rows(
        "{high, none, low}",
        "Y ~ noisy_max(A: [0.2, 0.5, 0.3], W == snow: [low: 0.4, none: rest], order: [none, low, high])",
    )
    assert found[0, 2] == approx([0.2, 0.3, 0.5])
    assert found[1, 0].tolist() == [0, 1, 0]


def test_noisy_max_of_a_bool_is_noisy_or():
    assert rows("bool", "Y ~ noisy_max(A: 0.3, B: [0.6, 0.4], leak: 0.1)") == approx(
        rows("bool", "Y ~ noisy_or(A: 0.3, B: 0.6, leak: 0.1)")
    )


def test_an_undeclared_letter_is_not_a_truth_value():
    for statement in ("Y ~ f", "Y = t", "Y = A == n"):
        with pytest.raises(bnlang.Error, match="not declared"):
            rows("bool", statement)
