"""Bad files. In each change, `»` marks the place that the error must point at."""

import contextlib
import random
import re

import pytest
from format_samples import BIF, SAMPLES, changed

import bnlang

MISTAKES = [
    ("bif", "(a0, b1) 0.2, 0.8", "»(a0, b1) 0.2, 0.7", "of C when A = a0, B = b1 sum to 0.9"),
    ("bif", "(a0, b1) 0.2, 0.8", "»(a0, b1) -0.2, 1.2", "outside 0 to 1"),
    ("bif", "(a0, b1) 0.2, 0.8", "»(a0, b1) nan, 1", "outside 0 to 1"),
    ("bif", "0.2, 0.8", "0.2, »O.8", "expected a number, but found 'O.8'"),
    ("bif", "0.2, 0.8", "»0.2, 0.8, 0", "needs 2 probabilities in each row, but has 3"),
    ("bif", "0.2, 0.8;", "0.2, 0.8»", "expected ';'"),
    ("bif", "0.25, 0.75;", "0.25, 0.75»", "expected ';'"),
    ("bif", "(a0, b1)", "(a0, »b9)", "'b9' is not a state of B"),
    ("bif", "(a0, b1)", "»(a0)", "needs 2 states"),
    ("bif", "(a0, b1)", "»(a0, b0)", "given twice"),
    ("bif", "( C | A, B ) {\n  (a1, b2) 1, 0;", "»( C | A, B ) {", "no row for (A = a1, B = b2)"),
    ("bif", "( A ) { table 0.25, 0.75; }", "»( A ) { }", "A has no probabilities"),
    ("bif", "C | A, B", "C | A, »D", "D is not declared"),
    ("bif", "( C | A, B )", "»( C | A, A )", "parent of C twice"),
    ("bif", "( B )", "»( A )", "second distribution"),
    ("bif", "( A ) { table 0.25, 0.75;", "»( A | C ) { default 0.25, 0.75;", "cycle A -> C -> A"),
    ("bif", "variable B", "variable »A", "declared twice"),
    ("bif", "variable A", "variable »D { type discrete [1] { d }; } variable A", "D has no distribution"),
    ("bif", "type discrete [ 3 ]", "»type discrete [ 4 ]", "declares 4 states, but lists 3"),
    ("bif", "A { type discrete [ 2 ] { a0, a1", "»A { type discrete [ 2 ] { a0, a0", "'a0' twice"),
    ("bif", "A { type discrete [ 2 ] { a0, a1 }", "»A { type continuous", "continuous"),
    ("bif", "( C | A, B ) {", "»( C | A, B ) { property function max;", "function max"),
    ("uai", "BAYES", "»MARKOV", "only BAYES"),
    ("uai", "3 0 1 2", "3 0 1 »3", "a variable from 0 to 2"),
    ("uai", "12\n", "»10\n", "needs 12 probabilities"),
    ("uai", "0.55 0.45", "»0.55 0.55", "sum to 1.1"),
    ("uai", "2 3 2", "2 »3000000000 2", "limit"),
    ("uai", "2 3 2", "2 »30000 2", "too short"),
    ("uai", "3 0.5 0.3 0.2", "3 »0.5 0.3", "needs 3 probabilities, but has 2"),
    ("net", "(0.55 0.45)", "(»0.55 0.55)", "when A = a1, B = b1 sum to 1.1"),
    ("net", "node B", "»temporal node B", "B is a temporal node"),
    ("net", "node B", "»decision B", "B is a decision node"),
    ("net", "node B", "»instance B : Other (x = A; y = z)", "instance"),
    ("net", "potential (B) { data = (0.5 0.3 0.2)", "»potential (B) { model_data = (Binomial (2, 0.5))", "model_data"),
    ("net", "potential (B) { data = (0.5 0.3 0.2);", "»potential (B) {", "B has no probabilities"),
    ("net", "potential (B)", "»potential (B A)", "exactly one"),
    ("net", '"b2"); position =', '"b2") position »=', "expected ';'"),
    ("dne", "node B { ", "»node B { kind = UTILITY; ", "utility"),
    ("dne", "node B { ", "»node B { delays = ((1)); ", "time delays"),
    ("dne", "node A (pair)", "»node A (par)", "did you mean 'pair'"),
    ("dne", "node A (pair) { parents = (); probs = (0.25, 0.75);", '»node A (pair) { equation = "1";', "equation"),
    ("dne", "node C", "»nod C", "expected 'node', but found 'nod'"),
    ("net", "node B", "»stray node B", "but found 'stray'"),
    ("dne", "(A, B)", "(A, »Z)", "Z is not declared"),
    ("dne", "0.55, 0.45", "»*, *", "expected a number"),
    # As many numbers as a table of short rows, but not in rows.
    ("dne", "parents = (); probs = (0.25, 0.75)", "parents = (B); probs = »(0.25, 0.75, 1)", "needs 6"),
    ("xdsl", "</nodes>", "<!-- \u00e9\u4e2d\U0001f600 --></nodes>»<dynamic/>", "dynamic"),
    ("xdsl", "</nodes>", "<!-- \u00e9\u4e2d\U0001f600 --></»node>", "not valid XML"),
    ("xdsl", "0.55 0.45", "»0.55 0.55", "sum to 1.1"),
    ("xdsl", "A B<", "A »Z<", "Z is not declared"),
    ("xdsl", "</nodes>", '»<decision id="D"/></nodes>', "<decision>"),
    ("xdsl", "</nodes>", "</nodes>»<dynamic/>", "dynamic"),
    ("xdsl", "</nodes>", "</»node>", "not valid XML"),
    ("xml", "0.55 0.45", "0.55 »x", "expected a number"),
    ("xml", '<VARIABLE TYPE="nature">', '»<VARIABLE TYPE="utility">', "utility"),
    ("xml", "<DEFINITION><FOR>A</FOR><TABLE>0.25 0.75</TABLE>", "»<DEFINITION><FOR>A</FOR>", "needs a <table>"),
    ("xml", "<!ELEMENT", '<!ENTITY name »"A"> <!ELEMENT', "entity 'name' is not expanded"),
]


@pytest.mark.parametrize("suffix, old, new, message", MISTAKES)
def test_mistakes_are_named_and_placed(load, suffix, old, new, message):
    text = changed(suffix, old, new)
    with pytest.raises(bnlang.Error, match=re.escape(message)) as caught:
        load(suffix, text.replace("»", ""))
    assert caught.value.problems[0].span.start == text.index("»")


def test_independent_mistakes_come_together(load):
    with pytest.raises(bnlang.Error) as caught:
        load("bif", BIF.replace("0.25", "0.5").replace("0.55", "x"))
    assert [problem.span.line for problem in caught.value.problems] == [6, 13]


def test_a_second_uai_table_does_not_replace_the_first(load):
    with pytest.raises(bnlang.Error, match="0 has a second distribution"):
        load("uai", "BAYES 1 2 2 1 0 1 0 2 0.5 0.5 2 0.1 0.9")


def test_a_netica_node_with_no_numbers_says_what_it_lacks(load):
    with pytest.raises(bnlang.Error, match=r"A has no probabilities: .* neither a table nor an equation"):
        load("dne", "bnet N { node A { states = (a, b); parents = (); }; };")


def test_a_huge_table_is_refused_before_it_is_built(load):
    names = [f"V{number}" for number in range(40)]
    text = "".join(f"variable {name} {{ type discrete [2] {{ a, b }}; }}" for name in names)
    with pytest.raises(bnlang.Error, match="past the limit"):
        load("bif", text + f"probability ({' '.join(names)}) {{ default 0.5 0.5; }}")


@pytest.mark.parametrize("suffix", SAMPLES)
def test_a_file_cut_short_is_refused(load, suffix):
    text = SAMPLES[suffix].rstrip()
    for end in range(0, len(text) - 1, 7):
        with pytest.raises(bnlang.Error):
            load(suffix, text[:end])


@pytest.mark.filterwarnings("ignore::bnlang.Notice")
@pytest.mark.parametrize("suffix", SAMPLES)
def test_damage_gives_an_error_or_a_valid_network(load, suffix):
    generator, pieces = random.Random(suffix), re.findall(r"\w+|\W", SAMPLES[suffix])
    for _ in range(150):
        damaged = list(pieces)
        damaged[generator.randrange(len(pieces))] = generator.choice(["", "", generator.choice(pieces), "1e999"])
        with contextlib.suppress(bnlang.Error):
            network = load(suffix, "".join(damaged))
            for name, node in network.nodes.items():
                assert node.distribution.dense(network.parent_sizes(name)).sum(axis=-1) == pytest.approx(1)
