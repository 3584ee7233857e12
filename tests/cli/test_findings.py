import shlex

import numpy as np
import pytest

import bnlang
from bnlang import Error, Network
from bnlang.cli.findings import read_findings, variable_names
from bnlang.cli.regrouping import regrouped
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


GRID = bnlang.parse("var Cell[3, 4], On : bool\nvar X : real\nCell ~ 0.5\nOn ~ 0.5\nX ~ normal(mean: 0, sd: 1)")


def test_brackets_in_a_quoted_name_make_no_array():
    network = bnlang.parse('var R[2], "R[old]", "Heat[max]" : bool\nR, "R[old]", "Heat[max]" ~ 0.5')
    assert read_findings(["R=true"], network) == [("R[1]", "true"), ("R[2]", "true")]
    with pytest.raises(Error, match="no variable 'Heat'"):
        read_findings(["Heat=true"], network)


def test_all_but_one_state_needs_elements_that_are_alike():
    network = bnlang.parse('var "Q[1]" : {a, b}\nvar "Q[2]" : {a, b, c}\n"Q[1]", "Q[2]" ~ uniform')
    with pytest.raises(Error, match="different states"):
        read_findings(["Q!=a"], network)


def test_a_range_stands_for_its_elements():
    assert read_findings(["On=no,Cell[2..3, 1..2]=yes"], GRID) == [
        ("On", "false"),
        *((f"Cell[{cell}]", "true") for cell in ("2,1", "2,2", "3,1", "3,2")),
    ]
    assert read_findings(["Cell[1,3..4]!=true"], GRID) == [("Cell[1,3]", ["false"]), ("Cell[1,4]", ["false"])]
    assert len(read_findings(["Cell=true"], GRID)) == 12
    assert list(bnlang.infer(GRID, variable_names(["Cell[2, 3..4],On"], GRID))) == ["Cell[2,3]", "Cell[2,4]", "On"]


@pytest.mark.parametrize(
    "text, words",
    [
        ("Cell[1,3..5]=true", r"run from Cell\[1,1\] to Cell\[3,4\]"),
        ("Cell[1..2]=true", "not a range of Cell"),
        ("Cell[2..1,1]=true", "not a range of Cell"),
        ("Cell[1..99999999999,1..99999999999]=true", "not a range of Cell"),
        ("Cell[1,1..2]=true,false", "a state for each element"),
        ("Cell[1,1..2]=maybe", "'maybe' is not a state"),
        ("X!=3", "no measurement"),
    ],
)
def test_bad_ranges_and_exclusions(text, words):
    with pytest.raises(Error, match=words):
        read_findings([text], GRID)


@pytest.mark.parametrize(
    "typed, words",
    [
        ("infer burglary Burglary JohnCalls=true", "findings go after --given"),
        ("infer burglary Burglary --evidence JohnCalls=true", "findings go after --given"),
        ("learn rows.csv coin -o out.bn", "name the model first"),
        ("explain umbrella Rain[1..2]=true", "explain takes one"),
        ("explain umbrella Rain[1]!=true", "one variable and one state"),
    ],
)
def test_words_in_the_wrong_place(run, tmp_path, typed, words):
    (tmp_path / "rows.csv").write_text("Heads\nyes\n")
    ran = run(*typed.split())
    assert ran.status == 1 and words in ran.err


def test_help_for_one_command(run):
    assert "--most-likely" in run("help", "infer").out
