import shlex

import numpy as np
import pytest

import bnlang
from bnlang import Error, Network
from bnlang.cli.findings import read_findings, regrouped
from bnlang.model.distributions.table import Table
from bnlang.model.network import Node
from bnlang.model.variable import Variable, domain_of

STATES = {
    "A": ("true", "false"),
    "Day type": ("work day", "weekend"),
    "Age": (">=65", "<65", "=x"),
    "pH=7": ("true", "false"),
    "Cell[2,5]": ("-1", "1"),
    "Range": ("(1, 2]", "a,b", "a"),
    "x": ("y=z", "w"),
    "x=y": ("z", "w"),
    "café": ("true", "false"),
}
NETWORK = Network(
    [Variable(name, domain_of(states)) for name, states in STATES.items()],
    [Node(name, (), Table(np.full(len(states), 1 / len(states)))) for name, states in STATES.items()],
)


def read(typed):
    words = regrouped(["--given", *shlex.split(typed)])
    assert all(word.startswith("--given=") for word in words)
    return dict(read_findings([word.removeprefix("--given=") for word in words], NETWORK))


@pytest.mark.parametrize(
    "typed",
    [
        "A=true",
        "A=YES",
        "A = true",
        "A =true",
        "A= true",
        "'A = true'",
        "A==true",
        "A == true",
        "A=true,",
        "A='\"true\"'",
    ],
)
def test_one_finding_however_it_is_typed(typed):
    assert read(typed) == {"A": "true"}


@pytest.mark.parametrize(
    "typed",
    [
        "A=true 'Day type=work day'",
        "'A=true,Day type=work day'",
        "A=true, 'Day type' = 'work day'",
        "'A = true; Day type = work day'",
        "'Day type=work day A=true'",
        "A=true --given 'Day type=work day'",
        '\'"Day type"="work day", A=1\'',
    ],
)
def test_several_findings(typed):
    assert read(typed) == {"A": "true", "Day type": "work day"}


@pytest.mark.parametrize(
    "typed, expected",
    [
        ("'Age=>=65'", {"Age": ">=65"}),
        ("Age==x", {"Age": "=x"}),
        ("pH=7=false", {"pH=7": "false"}),
        ("'Cell[2, 5]' = -1", {"Cell[2,5]": "-1"}),
        ("Cell[2,5]=1,A=no", {"Cell[2,5]": "1", "A": "false"}),
        ("A=no,Cell[2,5]=1", {"Cell[2,5]": "1", "A": "false"}),
        ("'Range=(1, 2]'", {"Range": "(1, 2]"}),
        ("Range=a,b,A=true", {"Range": "a,b", "A": "true"}),
        ("'A=true,Age=>=65'", {"A": "true", "Age": ">=65"}),
        ("cafe\u0301=true", {"café": "true"}),
    ],
)
def test_names_and_states_that_hold_punctuation(typed, expected):
    assert read(typed) == expected


@pytest.mark.parametrize(
    "typed, words",
    [
        ("x=y=z", "can be read as 'x' = 'y=z' or as 'x=y' = 'z'"),
        ("A", "write A=true"),
        ("A=true Age Range=a", "'Age' has no value"),
        ("A=", "'' is not a state of A"),
        ("A=true,Agee=1", "did you mean 'Age'"),
        ("A=ture,Age=1", "did you mean 'true'"),
    ],
)
def test_mistakes_are_named(typed, words):
    with pytest.raises(Error, match=words):
        read(typed)


def test_bare_words_after_findings_are_the_commands_own():
    assert regrouped(["--given", "A=1", "model", "B", "--json"]) == ["--given=A=1", "model", "B", "--json"]


@pytest.mark.parametrize(
    "text, value",
    [
        ("Traffic=slow,jammed", ["slow", "jammed"]),
        ("Traffic={slow | jammed}", ["slow", "jammed"]),
        ("Traffic!=free", ["slow", "jammed"]),
        ("Traffic != slow,free", ["jammed"]),
        ("Traffic=slow:0.8, jammed:1/5", {"slow": 0.8, "jammed": 0.2}),
    ],
)
def test_sets_of_states_and_likelihoods(text, value):
    assert read_findings([text, "Weather=sunny,snow,Late=y"], bnlang.load("commute")) == [
        ("Traffic", value),
        ("Weather", ["sunny", "snow"]),
        ("Late", "true"),
    ]


def test_a_decimal_comma_is_not_taken_for_two_states():
    with pytest.raises(bnlang.Error, match="a decimal or two states"):
        read_findings(["Roll=1,5"], bnlang.load("dice"))
