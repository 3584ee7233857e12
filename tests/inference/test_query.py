"""What `infer` accepts and refuses, and the answer as a mapping."""

import pytest
from pytest import approx

import bnlang
from bnlang.base.sizes import parse_size

COMMUTE = bnlang.load("commute")


def test_the_method_is_chosen_by_size_and_named():
    assert bnlang.infer(bnlang.load("burglary")).method == "enumerate"
    assert bnlang.infer(bnlang.load("coffee")).method == "exact"


def test_an_answer_lists_the_unobserved_or_the_targets():
    everything = bnlang.infer(COMMUTE, given={"Late": "Y"})
    assert list(everything) == ["Weather", "Day type", "Traffic"]
    assert (len(everything), "Late" in everything, everything.given) == (3, False, {"Late": "true"})
    chosen = bnlang.infer(COMMUTE, ["Late", "Weather", "Late"], given={"Late": True})
    assert (list(chosen), chosen["Late"]) == (["Late", "Weather"], {"true": 1, "false": 0})
    assert chosen.get("Traffic") is None
    with pytest.raises(bnlang.Error, match="name it among the targets"):
        chosen["Traffic"]


def test_an_array_names_its_elements():
    assert list(bnlang.infer(bnlang.load("hustler"), "Flip")) == [f"Flip[{i}]" for i in range(1, 5)]


@pytest.mark.parametrize("spelling", [0.5, "0.5", "0.50", "1/2", " .5"])
def test_a_numeric_state_by_its_value(spelling):
    assert bnlang.infer(bnlang.load("hustler"), given={"Bias": spelling})["Flip[1]"]["true"] == approx(0.5)


@pytest.mark.parametrize(
    "options, message",
    [
        ({"targets": ["Wether"]}, "did you mean 'Weather'"),
        ({"given": {"Traffic": "jamed"}}, "did you mean 'jammed'"),
        ({"given": {"Traffic": True}}, "'True' is not a state of Traffic"),
        ({"given": {"Traffic": None}}, "given no state"),
        ({"given": {"Traffic": []}}, "rules out all"),
        ({"given": {"Traffic": {"free": -1}}}, "from 0 up"),
        ({"given": {"Traffic": {"free": float("nan")}}}, "from 0 up"),
        ({"given": ["Late"]}, "must map variables to states"),
        ({"given": {"Late": True}, "do": {"Late": False}}, "conflicts with the intervention"),
        ({"method": "gibs"}, "did you mean 'gibbs'"),
        ({"memory": "lots"}, "not an amount of memory"),
        ({"method": "gibbs", "chains": 1}, "chains must be"),
        ({"method": "gibbs", "tolerance": 0}, "tolerance must be"),
        ({"method": "gibbs", "seed": -1}, "seed is a whole number"),
    ],
)
def test_a_bad_query_says_why(options, message):
    with pytest.raises(bnlang.Error, match=message):
        bnlang.infer(COMMUTE, **options)


def test_a_finding_may_not_contradict_the_model():
    with pytest.raises(bnlang.Error, match="own `observe`"):
        bnlang.infer(bnlang.load("coffee"), given={"Plausible": False})


def test_an_unlearned_model_does_not_answer():
    with pytest.raises(bnlang.Error, match="learn"):
        bnlang.infer(bnlang.parse("var A : bool\nA ~ ?"))


def test_a_network_cannot_be_changed():
    with pytest.raises(AttributeError):
        COMMUTE.title = "other"
    with pytest.raises(Exception, match="Frozen"):
        COMMUTE.graph.add_edge("Late", "Weather")
    with pytest.raises(ValueError, match="read-only"):
        COMMUTE.nodes["Late"].distribution.values[0] = 0


@pytest.mark.parametrize("text, size", [("2GB", 2e9), ("1.5 mb", 1.5e6), ("1KiB", 1024), (4096, 4096), (2e9, 2e9)])
def test_amounts_of_memory(text, size):
    assert parse_size(text) == size
