"""Odd Python arguments work, or get an Error that names the cause."""

from pathlib import Path

import pandas
import pytest

import bnlang

TEXT = """
var Rain[2], Late : bool
var Count : 0..2
decision Go : {walk, ride}
Rain ~ 0.3
Count = sum(Rain)
Late ~ logistic(Count - 1)
loss Go = if Go == ride then 1 else 3 * Late
"""
NETWORK = bnlang.parse(TEXT)


@pytest.mark.parametrize(
    ("function", "arguments", "cause"),
    [
        ("draw", ("asia", "asia.svg"), "must be a network"),
        ("save", ("asia.bn", NETWORK), "must be a network"),
        ("intervals", ("coin",), "must be a network"),
        ("independent", ("asia", "A", "B"), "must be a network"),
        ("blanket", ("asia", "A"), "must be a network"),
        ("boundaries", ("iris", "A"), "must be a network"),
        ("load", (NETWORK,), "expected a file's path"),
        ("draw", (NETWORK, None), "expected a file's path"),
        ("parse", (Path("asia.bn"),), "use bnlang.load"),
        ("infer", (NETWORK, 5), "a list of names"),
        ("infer", (NETWORK, [["Late"]]), "a list of names"),
        ("explain", (NETWORK, ["Late"]), "one variable's name"),
        ("infer", (NETWORK, "Late", {"Rain": True}), r"(?s)Rain is an array.*Rain\[1\]"),
        ("infer", (NETWORK, "Late", {"Go": "walk"}), "Go is a decision"),
    ],
)
def test_a_wrong_argument_is_named(function, arguments, cause):
    with pytest.raises(bnlang.Error, match=cause):
        getattr(bnlang, function)(*arguments)


def test_a_series_serves_as_findings_and_interventions():
    given, do = {"Rain[1]": True}, {"Rain[2]": False}
    series = {"given": pandas.Series(given), "do": pandas.Series(do)}
    assert bnlang.infer(NETWORK, "Late", **series)["Late"]["true"] == pytest.approx(0.5)
    assert bnlang.explain(NETWORK, "Late", **series).findings[0]["variable"] == "Rain[1]"


def test_a_range_lists_possible_states():
    answer = bnlang.infer(NETWORK, "Count", given={"Count": range(1, 3)})
    assert answer["Count"]["2"] == pytest.approx(0.09 / 0.51)


def test_a_test_that_cannot_change_the_action_saves_exactly_nothing():
    network = bnlang.parse("""
    var Ill : bool
    var Level : real
    decision Act : {wait, treat}
    Ill ~ 0.37
    Level | Ill ~ table { true -> normal(3, 1.3); false -> normal(0, 0.7) }
    loss Act = if Act == treat then 10.1 else 11 + 25 * Ill
    """)
    assert [test["loss_saved"] for test in bnlang.explain(network, "Ill").next] == [0]
