"""Tables read in bulk give what the general path gives: the same numbers, or the same message."""

import itertools
import random

import numpy as np
import pytest
from tables_of import table

import bnlang
from bnlang.base.source import Source
from bnlang.language.distributions import tables
from bnlang.language.marks import Marks
from bnlang.language.reader import read
from bnlang.language.syntax import parser

PARENTS = (["a", '"b c"', '"else"'], ["01", "-1", "1/3"], ["true", "false"])
HEAD = "".join(f"var P{i} : {{{', '.join(states)}}}\nP{i} ~ uniform\n" for i, states in enumerate(PARENTS))
KINDS = {
    "bool": ("bool", "~", ["0.9", "1e-18", "0.999999999999999999", "1", "true", "[0.25, 0.75]", "[false: 1]"]),
    "named": ('{x, "y z", 2}', "~", ["[0.1, .2, 7e-1]", "[0.33333,0.33333,0.33333]", '["y z": 0.4, 2: 0.6]', "x", "2"]),
    "learned": ("bool", "~", ["3/7 worth 7", "0.25 worth 2.5e1", "[1/3, 2/3] worth 3", "[false: 1] worth 0.5"]),
    "mixed": (
        '{x, "y z", 2}',
        "~",
        ["[0.1, 0.2, 0.7]", "[10%, rest, 0.7] worth 3", "?", "uniform", "dirichlet(1, 2, 3)"],
    ),
    "function": ('{x, "y z", 2}', "=", ["x", '"y z"', "2"]),
}
ODD = ["", "nan", "1_0", "->", "rest", " worth ", *'/-+,:;* \n0e."[]#%\u0663a']


@pytest.fixture(autouse=True)
def every_text_is_long(monkeypatch):
    monkeypatch.setattr(parser, "_LONG_TEXT", 0)


def random_model(kind, rng):
    domain, operator, tails = KINDS[kind]
    rows = [f"  {', '.join(states)} -> {rng.choice(tails)}" for states in itertools.product(*PARENTS)]
    rng.shuffle(rows)
    if rng.random() < 0.5 and kind not in ("learned", "mixed"):
        rows = [row for row in rows if not row.startswith(('  "b c", -1', "  a, -1"))]
        rows.append(f"a, *, * -> {rng.choice(tails)}; else -> {rng.choice(tails)}")
    rows[3] += "  # a comment, with -> and }\n"
    return f"{HEAD}var Y : {domain}\nY | P0, P1, P2 {operator} table {{\n", "\n".join(rows), "\n}\n"


def outcome(text):
    try:
        worth = getattr(bnlang.parse(text).nodes["Y"].distribution, "worth", None)
        return np.asarray(table(text)).tobytes() + (b"" if worth is None else worth.tobytes())
    except bnlang.Error as error:
        return str(error)


def general_outcome(text, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(parser, "_LONG_TEXT", 10**9)
        return outcome(text)


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("kind", KINDS)
def test_plain_rows_are_read_in_bulk(kind, seed, monkeypatch):
    text = "".join(random_model(kind, random.Random(seed)))
    expected = general_outcome(text, monkeypatch)
    monkeypatch.delattr(tables, "table")
    assert isinstance(expected, bytes) and outcome(text) == expected


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("kind", ["learned", "mixed"])
def test_priors_are_marked_for_learning_in_the_same_places(kind, seed, monkeypatch):
    source = Source("", "".join(random_model(kind, random.Random(seed))))

    def places():
        marks = Marks()
        return marks.discrete[read(source, marks=marks).nodes["Y"].distribution]

    with monkeypatch.context() as patch:
        patch.setattr(parser, "_LONG_TEXT", 10**9)
        expected = places()
    monkeypatch.delattr(tables, "table")
    assert expected and places() == expected


@pytest.mark.parametrize("kind", KINDS)
def test_both_paths_agree_on_damaged_rows(kind, monkeypatch):
    rng = random.Random(kind)
    for _ in range(100):
        before, rows, after = random_model(kind, rng)
        at = rng.randrange(len(rows))
        text = before + rows[:at] + rng.choice(ODD) + rows[at + rng.randrange(3) :] + after
        assert outcome(text) == general_outcome(text, monkeypatch), text


def test_the_same_text_is_one_table_only_over_the_same_states():
    rows = "table { a -> 0.75; b -> 0.25 }"
    head = "var P, Q : {a, b}\nvar R : {b, a}\nvar X, Y, Z : bool\nP, Q, R ~ uniform\n"
    nodes = bnlang.parse(f"{head}X | P ~ {rows}\nY | Q ~ {rows}\nZ | R ~ {rows}").nodes
    assert nodes["X"].distribution is nodes["Y"].distribution
    assert [nodes[name].distribution.values[:, 0].tolist() for name in "YZ"] == [[0.75, 0.25], [0.25, 0.75]]
