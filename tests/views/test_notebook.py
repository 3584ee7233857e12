"""What a notebook shows of networks and answers."""

import subprocess
import sys
from xml.etree import ElementTree

import pytest

import bnlang

CALLS = {"JohnCalls": True, "MaryCalls": True}


def texts_of(markup):
    return [text for text in ElementTree.fromstring(markup).itertext() if text.strip()]


def test_a_network_shows_as_its_diagram():
    assert {"Burglary", "Alarm", "0.10%"} <= set(texts_of(bnlang.load("burglary")._repr_svg_()))


@pytest.mark.parametrize("rest", ["Rain ~ ?", "Rain ~ 0\nobserve Rain = true"])
def test_a_network_with_no_answer_still_shows(rest):
    assert "Rain" in texts_of(bnlang.parse(f"var Rain : bool\n{rest}")._repr_svg_())


def test_an_answer_shows_as_bars():
    html = bnlang.infer(bnlang.load("burglary"), "Burglary", given=CALLS)._repr_html_()
    assert texts_of(html)[-5:] == ["Burglary", "true", "0.2842", "false", "0.7158"]
    assert "width: 28.42%" in html


def test_names_stay_text():
    network = bnlang.parse('var "<script>&" : {"</div>", b}\n"<script>&" ~ [0.25, 0.75]')
    assert {"<script>&", "</div>"} <= set(texts_of(bnlang.infer(network)._repr_html_()))


def test_a_long_answer_is_cut_and_says_so():
    network = bnlang.parse("var Day : 1..40\nvar Coin[120] : bool\nDay ~ uniform\nCoin ~ 0.5")
    shown = texts_of(bnlang.infer(network)._repr_html_())
    assert {"and 10 less likely", "and 21 more: see to_frame()"} <= set(shown)


def test_decisions_and_real_variables_show():
    shown = texts_of(bnlang.infer(bnlang.load("lotto"))._repr_html_())
    assert {"Pay: choose 5", "5: expected loss 21", "20: expected loss 22.5"} <= set(shown)
    assert "mean 4.95, sd 0.8261" in texts_of(bnlang.infer(bnlang.load("petals"))._repr_html_())


def test_a_frame_has_a_row_for_each_state():
    frame = bnlang.infer(bnlang.load("burglary"), "Burglary", given=CALLS).to_frame()
    assert frame.columns == ["variable", "state", "probability"]
    assert frame.select("variable", "state").rows() == [("Burglary", "true"), ("Burglary", "false")]
    assert frame["probability"].to_list() == pytest.approx([0.2842, 0.7158], abs=1e-4)


def test_a_frame_has_errors_and_moments_where_they_apply():
    sampled = bnlang.infer(bnlang.load("burglary"), "Burglary", given=CALLS, method="gibbs", seed=1)
    assert sampled.to_frame()["error"].to_list() == list(sampled.errors["Burglary"].values())
    (length,) = bnlang.infer(bnlang.load("petals"), "Length").to_frame().to_dicts()
    assert (length["state"], length["mean"], length["sd"]) == (None, pytest.approx(4.95), pytest.approx(0.6825**0.5))


def test_combinations_show_and_have_a_column_for_each_variable():
    network = bnlang.parse("var A, B : bool\nA ~ 0.25\nB ~ 0.875")
    joint, best = (bnlang.infer(network, ["A", "B"], **{kind: True}) for kind in ("joint", "most_likely"))
    assert joint.to_frame()["P(A, B)"].to_list() == pytest.approx([7 / 32, 1 / 32, 21 / 32, 3 / 32])
    assert best.to_frame().to_dicts() == [{"A": "false", "B": "true", "P(A, B)": pytest.approx(21 / 32)}]
    assert "A = true, B = false" in texts_of(joint._repr_html_())
    assert "A = false, B = true" in texts_of(best._repr_html_())


def test_a_query_imports_no_view():
    script = "import sys, bnlang; bnlang.infer(bnlang.load('asia')); assert 'bnlang.views' not in sys.modules"
    subprocess.run([sys.executable, "-c", script], check=True)
