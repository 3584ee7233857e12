"""Tables of normals read in bulk, against the general reader. A comment in a table sends it the general way."""

import numpy as np
import polars as pl
import pytest

import bnlang
from bnlang.language.distributions import normals
from bnlang.language.distributions.plain_normals import plain_normal

ONE = "normal(mean: -1.25, sd: 0.1)"
LEARNED = "normal(mean: 1e-7, sd: 3.3333333333, smoothing: 2.5) worth 12.5"
PAIR = "normal(\n mean: [-0, 2.7],\n sd: [\n 0.3, 1e20,\n ],\n smoothing: [0, 1],\n) worth 0"


def model(target, rows, comment=""):
    other = "Z ~ normal(0, 1)" * (target == "X")
    return f"var Y : {{a, b}}\nvar X, Z : real\nY ~ uniform\n{other}\n{target} | Y ~ table {{{comment}\n{rows}\n}}\n"


def outcome(text):
    try:
        normal = bnlang.parse(text).nodes["X"].distribution
    except bnlang.Error as error:
        return [problem.message for problem in error.problems]
    arrays = normal.intercepts, normal.slopes, normal.covariances
    return normal.parent_sizes, normal.has_prior, [(array.shape, array.tobytes()) for array in arrays]


@pytest.mark.parametrize(
    ("target", "rows", "is_plain"),
    [
        ("X", f"a -> {ONE}\nb -> {ONE}", True),
        ("X", f"a -> {ONE}\nb -> {LEARNED}", True),
        ("(X, Z)", f"a -> {PAIR}\nb -> {PAIR}", True),
        ("X", f"b -> {ONE}\na -> {LEARNED}", False),
        ("X", f"a -> {ONE}\na -> {ONE}", False),
        ("X", f"a -> {ONE}", False),
        ("X", f"a -> {ONE}\nb -> {ONE}\nelse -> ?", False),
        ("X", f"a -> {ONE}\nb -> {ONE}\n + 1", False),
        ("X", f"a -> {ONE}\nb -> {PAIR}", False),
        ("(X, Z)", f"a -> {ONE}\nb -> {PAIR}", False),
        ("X", f"a -> {ONE}\nb -> normal(mean: 0, sd: 0)", False),
        ("X", f"a -> {ONE}\nb -> normal(mean: 0, sd: -1)", False),
        ("X", f"a -> {ONE}\nb -> normal(mean: 0, sd: 1e200)", False),
        ("X", f"a -> {ONE}\nb -> normal(mean: 0, sd: 1, smoothing: [1, 2])", False),
        ("X", f"a -> {ONE}\nb -> {ONE} worth -1", False),
    ],
)
def test_both_ways_give_the_same_numbers_or_messages(target, rows, is_plain, monkeypatch):
    found = []
    monkeypatch.setattr(normals, "plain_normal", lambda *given: found.append(plain_normal(*given)) or found[-1])
    assert outcome(model(target, rows)) == outcome(model(target, rows, " # general"))
    assert sum(map(bool, found)) == is_plain


@pytest.mark.parametrize(
    ("target", "first", "second"),
    [("X", ONE, LEARNED), ("X", f"{ONE} worth 4", LEARNED), ("(X, Z)", PAIR, PAIR.replace("worth 0", "worth 3"))],
)
def test_both_ways_learn_the_same(target, first, second):
    data = pl.DataFrame({"Y": list("aaabbb"), "X": [1.0, 2, 4, 3, 5, 9], "Z": [2.0, 1, 1, 0, 7, 3]})
    texts = [model(target, f"a -> {first}\nb -> {second}", comment) for comment in ("", " # general")]
    plain, general = (bnlang.learn(bnlang.parse(text), data).source.text for text in texts)
    assert plain == general.replace(" # general", "") != texts[0]


def test_random_digits_are_read_to_the_same_bits():
    rng = np.random.default_rng(0)
    for numbers in (rng.normal(size=(30, 4)) * 10.0 ** rng.integers(-30, 30, (30, 4))).tolist():
        first, second = (f"normal(mean: {mean!r}, sd: {abs(sd)!r})" for mean, sd in (numbers[:2], numbers[2:]))
        rows = f"a -> {first}\nb -> {second}"
        assert outcome(model("X", rows)) == outcome(model("X", rows, " # general"))
