import gzip

import numpy as np
import pytest
from format_samples import BIF, C_GIVEN_A_B, NET, SAMPLES, XDSL, changed, table
from numpy.testing import assert_allclose, assert_array_equal

import bnlang
from bnlang.model.distributions.function import Function
from bnlang.model.distributions.noisy import NoisyMax

RESAVED = {
    "as typed": str.encode,
    "on Windows": lambda text: text.replace("\n", "\r\n").encode(),
    "with no last line break": lambda text: text.rstrip().encode(),
}


def check_sample(network):
    a, b, c = "ABC" if "A" in network.variables else "012"
    assert network.nodes[c].parents == (a, b)
    assert_array_equal(table(network, a), [0.25, 0.75])
    assert_array_equal(table(network, b), [0.5, 0.3, 0.2])
    assert_array_equal(table(network, c), C_GIVEN_A_B)
    if c == "C":
        assert (network.title, network.variables["C"].states) == ("Sample", ("c0", "c1"))


@pytest.mark.parametrize("saved", RESAVED)
@pytest.mark.parametrize("suffix", SAMPLES)
def test_every_format_gives_the_same_network(load, suffix, saved):
    check_sample(load(suffix, RESAVED[saved](SAMPLES[suffix])))


@pytest.mark.parametrize("suffix", SAMPLES)
@pytest.mark.parametrize("misleading", ["bif", "xml", "txt"])
def test_content_wins_over_a_misleading_extension(load, suffix, misleading):
    check_sample(load(misleading, SAMPLES[suffix]))


def test_gzip_and_a_byte_order_mark(load):
    check_sample(load("BIF.gz", gzip.compress(BIF.encode("utf-8-sig"))))
    check_sample(load("xdsl", XDSL.encode("utf-8-sig")))


@pytest.mark.parametrize("suffix", ["net", "dne", "xdsl"])
def test_labels_and_comments_become_descriptions(load, suffix):
    variables = load(suffix, SAMPLES[suffix]).variables
    assert (variables["C"].description, variables["A"].description) == ("Third: A child", "")


def test_notes_are_kept(load):
    assert load("net", NET).notes == '100% "made up";'
    assert load("dne", SAMPLES["dne"]).notes == "A note"


def test_xml_is_read_in_its_declared_encoding(load):
    text = XDSL.replace("UTF-8", "ISO-8859-1").replace("Third", "Tercéiro")
    assert load("xdsl", text.encode("latin-1")).variables["C"].description == "Tercéiro: A child"


def test_a_bif_default_fills_only_the_rows_not_given(load):
    check_sample(load("bif", changed("bif", "(a1, b2) 1, 0;", "default 1, 0;")))


@pytest.mark.parametrize("state", ["<5", "_35_45]", "Asy/Patch", "very low", "table"])
def test_odd_bare_bif_states(load, state):
    network = load("bif", BIF.replace("b1", state))
    assert network.variables["B"].states == ("b0", state, "b2")
    check_sample(network)


def test_equal_bif_text_under_other_states_is_another_table(load):
    network = load(
        "bif",
        """variable A { type discrete [2] { x, y }; } variable B { type discrete [2] { y, x }; }
        variable C { type discrete [2] { x, y }; } probability (A) { table 0.5 0.5; }
        probability (B | A) { (x) 0.1 0.9; (y) 0.3 0.7; } probability (C | B) { (x) 0.1 0.9; (y) 0.3 0.7; }""",
    )
    assert_array_equal(table(network, "C"), table(network, "B")[::-1])


def test_rounded_rows_are_rescaled(load):
    assert_allclose(table(load("bif", changed("bif", "0.5, 0.3, 0.2", "0.333 0.333 0.333")), "B"), [1 / 3] * 3)


def test_weka_intervals_lose_their_quotes(load):
    network = load("xml", changed("xml", ">a0<", r">&apos;\&apos;(-inf-5.55]\&apos;&apos;<"))
    assert network.variables["A"].states[0] == "(-inf-5.55]"


def test_genie_noisy_max_follows_its_strengths(load):
    text = XDSL[: XDSL.index('<cpt id="C">')] + (
        """<noisymax id="C"><state id="high"/><state id="low"/><state id="none"/><parents>A B</parents>
        <strengths>0 1  2 0 1</strengths>
        <parameters>0.5 0.25 0.25  0 0 1  0.1 0.2 0.7  0 0.6 0.4  0 0 1  0.01 0.09 0.9</parameters>
        </noisymax></nodes></smile>"""
    )
    network = load("xdsl", text)
    assert isinstance(network.nodes["C"].distribution, NoisyMax)
    # The chance of each level or a weaker one is the product of that chance over the causes and the leak.
    a, b = np.array([[1, 0.5, 0.25], [1, 1, 1]]), np.array([[1, 1, 0.4], [1, 1, 1], [1, 0.9, 0.7]])
    tails = np.cumsum(table(network, "C")[..., ::-1], axis=-1)[..., ::-1]
    assert_allclose(tails, a[:, None] * b * [1, 0.99, 0.9])


@pytest.mark.parametrize(
    "fields, states",
    [
        ("states = (c0, c1); functable = ((c0, c1, c1), (#1, #0, c0));", ("c0", "c1")),
        ("discrete = TRUE; levels = (5, 7); functable = (5, 7, 7, 7, 5.0, 5);", ("5", "7")),
        ("discrete = FALSE; levels = (0, 2, 4); functable = (0, 2, 3, 4, 1.5, 1);", ("0 to 2", "2 to 4")),
    ],
)
def test_netica_function_tables(load, fields, states):
    text = SAMPLES["dne"].partition("node C")[0] + f"node C {{ parents = (A, B); {fields} }}; }};"
    network = load("dne", text)
    assert isinstance(network.nodes["C"].distribution, Function)
    assert network.nodes["C"].distribution.outcome.tolist() == [[0, 1, 1], [1, 0, 0]]
    assert network.variables["C"].states == states


def test_case_counts_become_worth(load):
    hugin = load("net", changed("net", "(1 0)));", "(1 0))); experience = ((1 2 3) (4 0 -1));"))
    assert hugin.nodes["C"].distribution.worth.tolist() == [[1, 2, 3], [4, np.inf, np.inf]]
    netica = load("dne", changed("dne", "parents = (A, B);", "parents = (A, B); numcases = 2;"))
    assert netica.nodes["C"].distribution.worth.tolist() == [[2] * 3] * 2


def test_a_hugin_class_and_unlabelled_intervals(load):
    text = """class Size { node X { states = ("" ""); subtype = interval; state_values = (0 1 inf); }
    potential (X) { data = (0.5 0.5); } } % class Size"""
    network = load("net", text)
    assert (network.title, network.variables["X"].states) == ("Size", ("0 to 1", "1 to inf"))


@pytest.mark.parametrize(
    "suffix, old, new, notice",
    [
        ("bif", "a1 };", 'a1 }; property "observed a0";', r"evidence .* not applied \(A\)"),
        ("xml", "<NAME>B</NAME>", "<NAME>B</NAME><PROPERTY>observed b0</PROPERTY>", r"not applied \(B\)"),
        ("dne", "parents = ();", "evidence = a1;", r"not applied \(A\)"),
        ("dne", "parents = ();", "levels = (3, 4);", "numbers attached"),
        ("dne", "parents = ();", 'equation = "A () = 1";', "equations are not read"),
        ("net", "data = (0.25", "model_data = (if (B == 1, 2, 3)); data = (0.25", "equations are not read"),
        ("uai", "0.3 0.2\n", "0.3 0.2\n1 2 3", "after the last table"),
    ],
)
def test_what_is_left_out_gets_a_notice(load, suffix, old, new, notice):
    with pytest.warns(bnlang.Notice, match=notice):
        network = load(suffix, changed(suffix, old, new))
    check_sample(network)
    assert not network.observed


def test_bundled_models_load_by_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert list(bnlang.load("asia").variables) == list(bnlang.load("asia.bn").variables)
    (tmp_path / "mine.bif").write_text(BIF)
    for typed, meant in [("asai", "asia"), ("mien.bif", "mine.bif")]:
        with pytest.raises(bnlang.Error, match=f"did you mean '{meant}'"):
            bnlang.load(typed)
