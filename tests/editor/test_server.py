"""The language server, as an editor sees it."""

import asyncio
import multiprocessing
import sys

import pytest
from lsprotocol import types

import bnlang
from bnlang.cli.main import main
from bnlang.editor import beliefs

DECLARED = """\
const Level = {low, high}
const n = 3
var Sky : {sun, "light rain"} "What is overhead"
var Risk, "Day type", Trend[n] : Level
var Late : bool
var Roll : 1..3
decision Go : {walk, drive}
"""
SKY, LEVEL, TRUTH = ["sun", '"light rain"'], ["low", "high"], ["true", "false"]
WET = "var Rain, Wet : bool\nRain ~ 0.2\nW§et | Rain ~ table { true -> 0.9; false -> 0.1 }\n"


@pytest.mark.parametrize(
    "text, states",
    [
        ("Late | Sky, Risk ~ table {\n  §\n}", SKY),
        ("Late | Sky, Risk ~ table {\n  sun, §\n}", LEVEL),
        ("Late | Sky, Risk ~ table {\n  sun, low -> 0.1\n  {sun, §", SKY),
        ("Late | Sky, Risk ~ table { *, low -> 0.1; {sun, x}, h§ -> 0.2 }", LEVEL),
        ("Late | Sky, Risk ~ table {\n  sun, * -> [0.1,\n 0.9]\n  §\nRisk ~ uniform", SKY),
        ("Late | Sky,\n  Risk\n  ~ table\n{\n sun, §", LEVEL),
        ("Late | Sky ~ table { sun, §", []),
        ("Late | Trend, Sky ~ table { low, low, §", LEVEL),
        ("Late | Trend, Sky ~ table { low, low, low, §", SKY),
        ("Late | Trend[2..n], Sky ~ table { low, low, §", SKY),
        ("for t in 2..n {\n Late ~ 0.5\n Trend[t] | Trend[t - 1..t], Sky ~ table {\n low, low, §", SKY),
        ("Late = Sky == §", SKY),
        ('Late = Sky != "li§', SKY),
        ('Late = Sky == sun and\n "Day type" == §\nRisk ~ uniform', LEVEL),
        ("Late ~ noisy_or(Sky == sun: 0.1, Trend[1] == §", LEVEL),
        ("Late = Sky in {sun, §}", SKY),
        ("Late = Roll == §", ["1", "2", "3"]),
        ("Sky ~ [sun: 0.5, §", SKY),
        ("Sky ~ [sun: §", []),
        ("Risk | Sky ~ table { sun -> [§] }", LEVEL),
        ("Risk | Sky ~ table { sun -> § }", LEVEL),
        ("Risk = if Late then low\n else §", LEVEL),
        ("Late ~ noisy_or(Trend == low: [§", []),
        ("loss Go | Sky = table { sun -> [§", ["walk", "drive"]),
        ("observe Late = §", TRUTH),
        ("observe Trend = [low, §", LEVEL),
        ("Late = Sky == # §", []),
    ],
)
def test_the_states_offered_are_those_that_fit(editor, text, states):
    for model in (DECLARED + text, f"{text}\n{DECLARED}".replace("\n", "\r\n")):
        offered = editor.type(model).completions()
        assert [item.label for item in offered if item.kind == types.CompletionItemKind.EnumMember] == states


@pytest.mark.parametrize(
    "text, present, absent",
    [
        ("§", {"Sky", '"Day type"', "var"}, {"sun", "uniform"}),
        ("Late | Sky, R§", {"Risk"}, {"var", "n"}),
        ("Late ~ §", {"noisy_or", "table", "Sky", "n"}, {"var"}),
        ("var New : §", {"bool", "Level"}, {"Sky"}),
        ("for t in 1..n { Trend[§", {"t", "n"}, {"Sky"}),
        ("var Odd : boool\nLate | §", {"Odd"}, set()),
    ],
)
def test_other_words_offered(editor, text, present, absent):
    labels = {item.label for item in editor.type(DECLARED + text).completions()}
    assert present <= labels
    assert not absent & labels


@pytest.mark.parametrize("typed, replaced", [("li§", "li"), ('"light r§', '"light r'), ('"li§"', '"li"')])
def test_a_completion_replaces_what_was_typed(editor, typed, replaced):
    item = editor.type(f"{DECLARED}Late = Sky == {typed}").completions()[1]
    assert (editor.text_in(item.text_edit.range), item.text_edit.new_text) == (replaced, '"light rain"')
    assert item.filter_text.startswith(typed.partition("§")[0])


def test_a_long_list_is_narrowed_by_what_was_typed(editor):
    offered = editor.type("var N : 1..5000\nobserve N = 499§").completions()
    assert [item.label for item in offered] == ["499", *map(str, range(4990, 5000))]


@pytest.mark.parametrize(
    "text, line, word",
    [
        ("La§te ~ ", 4, "Late"),
        ('Late | "Day §type" ~ table {', 3, '"Day type"'),
        ("Late | Risk ~ table { hi§gh -> 0.1 }", 0, "high"),
        ("Late = Trend[n§] == low", 1, "n"),
        ("for t in 1..n {\n Trend[§t] ~ uniform\n}", 7, "t"),
        ("var sun : bool\nLate = Sky == s§un", 2, "sun"),
        ("var sun : bool\nLate = s§un", 7, "sun"),
    ],
)
def test_definitions(editor, text, line, word):
    place = editor.type(DECLARED + text).definition().range
    assert (place.start.line, editor.text_in(place)) == (line, word)


@pytest.mark.parametrize("text", ["# La§te", "Late ~ 0.§5", "Late | Nob§ody ~ 0.5", "var Other : {La§te, early}"])
def test_other_words_have_no_definition_or_hover(editor, text):
    assert editor.type(DECLARED + text).definition() is None
    assert editor.hover() is None


def test_a_hover_follows_the_text(editor):
    assert "Wet  true   0.2600" in editor.type(WET).hover()
    assert "Wet  true   0.5000" in editor.type(WET.replace("0.2", "0.5")).hover()
    observed = editor.type(WET + "observe Rain = true").hover()
    assert "Given: Rain = true" in observed
    assert "0.9000" in observed
    for spoilt in ("30", "?"):
        hover = editor.type(WET.replace("0.2", spoilt)).hover()
        assert "var Wet : bool" in hover
        assert "No probabilities" in hover
        assert "0." not in hover


def test_a_hover_on_an_array(editor):
    model = "var X[9] : bool\nfor i in 1..9 { X[i] ~ i / 10 }\n"
    assert "X[8]  true   0.8000" in editor.type(model + "var Y : bool; Y = §X[8]").hover()
    assert "first 6 of 9" in editor.type(model.replace("X[i]", "§X[i]")).hover()


def test_names_in_a_hover_stay_text(editor):
    hover = editor.type('var §A : {"```", "[x](y)"}\nA ~ uniform').hover()
    assert [line for line in hover.split("\n") if line.startswith("`")] == ["````bn", "````", "````text", "````"]


def test_slow_work_is_not_waited_for_and_is_ended_once_stale(monkeypatch):
    monkeypatch.setattr(beliefs, "_PATIENCE", 0)
    before = set(multiprocessing.active_children())
    worker = beliefs.Beliefs()
    (process,) = set(multiprocessing.active_children()) - before
    assert asyncio.run(worker.of("var X[200000] : bool; X ~ 0.5", ("X[1]",))) == beliefs.STILL_WORKING
    worker.abandon()
    assert not process.is_alive()
    worker.close()


def test_colours(editor):
    editor.type('var "😀" : bool\r\n\r\n  # so')
    tokens = editor.wait(
        editor.client.text_document_semantic_tokens_full_async(types.SemanticTokensParams(editor.file))
    )
    assert [list(tokens.data[at : at + 3]) for at in range(0, 20, 5)] == [[0, 0, 3], [0, 4, 4], [0, 7, 4], [2, 2, 4]]


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
@pytest.mark.parametrize("editor", ["utf-16", "utf-8"], indirect=True)
def test_mistakes_are_the_checkers_own_and_in_their_places(editor, ending):
    text = '\ufeffvar "😀é", Rain : bool; Rain ~ 30 # \f \u2028\n\n"😀é" | Rian ~ 0.5\n'.replace("\n", ending)
    with pytest.raises(bnlang.Error) as raised:
        bnlang.parse(text)
    found = editor.type(text).mistakes()
    assert [each.message for each in found] == [f"{p.message}\nhint: {p.hint}" for p in raised.value.problems]
    assert [(each.range.start.line, editor.text_in(each.range)) for each in found] == [(0, "30"), (2, "Rian")]
    assert editor.type(text.replace("30", "30%").replace("Rian", "§Rain")).mistakes() == []
    assert editor.text_in(editor.definition().range) == "Rain"


def test_a_missing_extra_gives_the_command_that_installs_it(monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "pygls", None)
    assert main(["lsp"]) == 1
    assert 'pip install "bnlang[lsp]"' in capsys.readouterr().err
