"""Formulas against plain Python in exact fractions, as one grid and cut into stages."""

import itertools
import math
import random
from fractions import Fraction

import numpy as np
import pytest
from pytest import approx
from tables_of import distribution, table

import bnlang
from bnlang.language.formulas import grids

VALUES = {"A": [1, 0], "B": [1, 0], "C": [1, 0], "M": [-1, 0, 2], "N": [Fraction(n, 10) for n in (1, 2, 3)]}
HEAD = "var A, B, C : bool\nvar M : {-1, 0, 2}\nvar N : {0.1, 0.2, 0.3}\nA, B, C, M, N ~ uniform\n"
WORLDS = [dict(zip(VALUES, world, strict=True)) for world in itertools.product(*VALUES.values())]


def random_number(rng, depth):
    """A formula, and the same in Python."""
    if depth == 0:
        leaf = rng.choice([*VALUES, *VALUES, "0.1", "0.3", "2"])
        return leaf, f"F({leaf})" if leaf in VALUES else f"F('{leaf}')"
    (a, x), (b, y), (c, z) = (random_number(rng, rng.randrange(depth)) for _ in range(3))
    test, python_test = random_condition(rng, depth - 1)
    return rng.choice(
        [
            (f"({a} + {b} - {c})", f"({x} + {y} - {z})"),
            (f"({a} * -{b})", f"({x} * -{y})"),
            (f"sum({a}, {b}, {c})", f"({x} + {y} + {z})"),
            (f"max({a}, min({b}, {c}))", f"max({x}, min({y}, {z}))"),
            (f"abs({a}) ^ 2", f"abs({x}) ** 2"),
            (f"(if {test} then {a} else {b})", f"({x} if {python_test} else {y})"),
            (f"(if {b} + 0 * M != 0 then {a} / {b} else {c})", f"({x} / {y} if {y} != 0 else {z})"),
        ]
    )


def random_condition(rng, depth):
    if depth == 0:
        return (rng.choice("ABC"),) * 2
    (a, x), (b, y) = (random_number(rng, depth) for _ in range(2))
    (p, u), (q, v) = (random_condition(rng, depth - 1) for _ in range(2))
    comparison = rng.choice(["==", "!=", "<", "<=", ">", ">="])
    return rng.choice(
        [
            (f"({a} {comparison} {b})", f"({x} {comparison} {y})"),
            (f"(A + B + N {comparison} 1.2)", f"(A + B + N {comparison} F('1.2'))"),
            (f"({p} and not {q} or C)", f"({u} and not {v} or C)"),
        ]
    )


@pytest.mark.parametrize("small_table", [4, 8192])
@pytest.mark.parametrize("seed", range(40))
def test_random_formulas(seed, small_table, monkeypatch):
    monkeypatch.setattr(grids, "_SMALL_TABLE", small_table)
    formula, python = random_number(random.Random(seed), 3)
    code = compile(python, "formula", "eval")
    expected = [eval(code, {"F": Fraction}, world) for world in WORLDS]
    states = sorted(set(expected))

    def model(states):
        return f"{HEAD}var Y : {{{', '.join(map(str, states))}}}\nY | A, B, C, M, N = {formula}"

    assert [states[at] for at in table(model(states)).argmax(-1).ravel()] == expected
    with pytest.raises(bnlang.Error, match="not a state of Y"):
        bnlang.parse(model([*states[1:], 987654]))
    chances = table(f"{HEAD}var Y : bool\nY | A, B, C, M, N ~ if A then logistic({formula}) else 1 - N")
    wanted = [
        (1 + math.tanh(x / 2)) / 2 if world["A"] else 1 - world["N"] for x, world in zip(expected, WORLDS, strict=True)
    ]
    assert chances.reshape(-1, 2) == approx(np.array([[p, 1 - p] for p in wanted], float))


@pytest.mark.parametrize(
    "condition",
    [
        "0.1 + 0.2 == 0.3",
        "N + 0.2 - N - 0.2 == 0",
        "(N + 1000000) * (A or not A) - 1000000 == N",
        "3 * N / 3 in {0.1, 0.2, 0.3}",
        "-2 ^ 2 == -4 and 2 ^ 3 ^ 2 == 512 and 2 ^ -1 == 0.5 and 8 / 4 * 2 == 4 and 1 - 2 - 3 == -4",
        "not 1 > 2 and 0 < N <= 0.3 and M in -1..2",
        "M == 0 or 1 / M != 0",
        "exp(log(2)) == 2 and exp(log(N)) == N",
        "1e13 + A != 1e13 + 2",
    ],
)
def test_always_true(condition):
    assert (table(f"{HEAD}var Y : bool\nY = {condition}")[..., 0] == 1).all()


@pytest.mark.parametrize(
    "chance, tiny",
    [
        ("if A then 1 - 1e-18 else 0", 1e-18),
        ("1 - 1e-18 * A", 1e-18),
        ("exp(-1e-18 * A)", 1e-18),
        ("(1 - 1e-18) ^ (2 * A)", 2e-18),
    ],
)
def test_a_tiny_complement_keeps_its_digits(chance, tiny):
    assert table(f"{HEAD}var Y : bool\nY ~ {chance}")[0, 1] == approx(tiny, rel=1e-12, abs=0)


def test_named_states_are_matched_by_name():
    head = "var P : {a, b}\nvar Q : {c, b, a}\nvar N : 0..3\nP, Q, N ~ uniform\n"
    assert table(head + "var Y : bool\nY = P == Q")[..., 0].tolist() == [[0, 0, 1], [0, 1, 0]]
    assert table(head + "var Y : {b, z, a}\nY = if Q == c then z else Q").argmax(-1).tolist() == [1, 0, 2]
    assert table(head + "var Y : {many, 0, 1}\nY = if N < 2 then N else many").argmax(-1).tolist() == [1, 2, 0, 0]
    assert table(head + "var Y : {no, yes}\nY = N > 2").argmax(-1).tolist() == [0, 0, 0, 1]


@pytest.mark.parametrize(
    "size, domain, statement, expected",
    [
        (1000, "0..1000", "= sum(X)", lambda x: x.sum(0)),
        (1000, "0..1", "= sum(X) >= 3 and not any(X[2..5])", lambda x: (x.sum(0) >= 3) & ~x[1:5].any(0)),
        (1000, "0..1", "= " + " or ".join(f"X[{i}]" for i in range(1, 1001)), lambda x: x.any(0)),
        (
            1000,
            "0..5",
            "= min(5, " + " + ".join(f"X[{i}]" for i in range(1, 1001)) + ")",
            lambda x: x.sum(0).clip(0, 5),
        ),
        (300, "0..1", "= max(X) - min(X)", lambda x: x.any(0) & ~x.all(0)),
        (1000, "0..999", "= if any(X) then sum(X) - 1 else 0", lambda x: (x.sum(0) - 1).clip(0)),
        (300, "0..300", "= sum(X) + sum(not X) - sum(X[1..100])", lambda x: 300 - x[:100].sum(0)),
    ],
    ids=["count", "nested", "long-or", "long-sum", "spread", "guarded", "shared-parents"],
)
def test_many_parents(size, domain, statement, expected):
    found = distribution(f"var X[{size}] : bool\nvar Y : {domain}\nX ~ 0.5\nY | X {statement}")
    on = np.random.default_rng(0).random((size, 60)) < np.repeat([0, 0.002, 0.005, 0.1, 0.9, 1], 10)
    assert found.probabilities(list(1 - on)).argmax(-1).tolist() == expected(on).tolist()


def test_a_probability_from_a_long_sum():
    found = distribution("var X[500] : {a, b, c}\nvar Y : bool\nX ~ uniform\nY ~ logistic(0.1 * sum(X == a) - 16)")
    states = np.random.default_rng(0).integers(3, size=(500, 20))
    assert found.probabilities(list(states))[:, 0] == approx(1 / (1 + np.exp(16 - 0.1 * (states == 0).sum(0))))


def test_a_sum_compared_with_a_small_constant_stops_counting():
    found = distribution("var X[1000], Y : bool\nX ~ 0.5\nY = sum(X) >= 3")
    assert max(stage.function.size for stage in found.stages) <= 5


def test_a_long_chain_of_else_if():
    branches = "".join(f"if N == {n} then {n * 7 % 5} else " for n in range(1200))
    found = table(f"var N : 0..1200\nvar Y : 0..4\nN ~ uniform\nY = {branches} 0")
    assert found.argmax(-1).tolist() == [n * 7 % 5 for n in range(1201)]
