"""Layout, names, arrays, loops, constants, findings and spans."""

import random
import re
import shlex

import numpy as np
import pytest
from tables_of import table

import bnlang
from bnlang.base.files import bundled_folder, source_of
from bnlang.language.spelling import spell_name, spell_state
from bnlang.language.syntax.parser import rows_of, syntax_of

PAIR = "var A, Y : bool\nA ~ 0.5\n"
KEYWORDS = "if then else and or not in for var const table observe network loss decision worth bool real"
LOOKALIKES = "rest uniform true leak order sum beta 01 -1 +1 1/3 1/0 1e999 1. .5 5% 1st 1..2 _ * ? Rain[3] x-ray"
AWKWARD = [
    *KEYWORDS.split(),
    *LOOKALIKES.split(),
    *[
        "caf\u00e9",
        "cafe\u0301",
        "\u092c\u093e\u0930\u093f\u0936",
        "a b",
        " a",
        'a"b',
        "a\\b",
        "a\nb",
        "a#b",
        "a, b -> }",
    ],
]


@pytest.mark.parametrize(
    "statement",
    [
        "Y | A ~ table\n{\n\n true -> 0.25 # why\n false ->\n 0.5\n}",
        "Y |\n A\n  ~ table { TRUE -> 1/4;; n -> 50 %; }",
        "Y | A ~ table {\r\n\ttrue -> [\r\n0.25,\r\n0.75,\r\n]\r\n\telse -> .5\r\n}\r\n",
        "Y ~ if A\n then 0.25\n else 0.5",
        "Y ~ 0.5 -\n 0.25 * A",
        "Y ~ 0.25 * A\n + 0.5 * (not A)",
        "for i in 1..1\n{ Y ~ p[2 - A0] - A / 4 }\nconst p = [0, q]; const q = 0.5; const A0 = 0",
    ],
)
def test_layouts(statement):
    assert table(PAIR + statement)[:, 0].tolist() == [0.25, 0.5]


def test_keywords_are_names_where_only_a_name_fits():
    network = bnlang.parse("var loss, network : {table, in, for}\nloss ~ [table: 0.5, in: 0.5]\nnetwork = loss")
    assert network.variables["loss"].states == ("table", "in", "for") and network.nodes["network"].parents == ("loss",)


@pytest.mark.parametrize("text", AWKWARD)
def test_spelt_names_and_states_read_back(text):
    name, state = spell_name(text), spell_state(text)
    network = bnlang.parse(
        f"var {name} : {{other, {state}}}\nvar Y : {{{state}, other}}\nvar Z : bool\n{name} ~ [{state}: 1]\n"
        f"Y | {name} ~ table {{\n{state} -> {state}\nother -> other\n}}\n"
        f"Z ~ noisy_or({name} == {state}: 0.5)\nobserve {name} = {state}"
    )
    assert network.observed == {text: text}
    assert network.nodes["Y"].distribution.values.tolist() == [[0, 1], [1, 0]]
    assert network.nodes["Z"].distribution.dense([2])[:, 0].tolist() == [0, 0.5]


def test_declarations():
    network = bnlang.parse(
        'network "T"\nconst size = {s, m}\nvar G[2, n] : size "a \\"cell\\""\nG ~ uniform\nconst n = 2'
    )
    assert network.title == "T" and list(network.variables) == ["G[1,1]", "G[1,2]", "G[2,1]", "G[2,2]"]
    assert (network.variables["G[2,1]"].states, network.variables["G[2,1]"].description) == (("s", "m"), 'a "cell"')


def test_findings():
    text = "var X[4] : bool\nX ~ 0.5\nobserve X[1..2] = [yes, 0]\nfor t in 3..4 { observe X[t] = t > 3 }"
    assert list(bnlang.parse(text).observed.values()) == ["true", "false", "false", "true"]


def test_passes_with_equal_numbers_share_even_when_they_are_apart():
    network = bnlang.parse("const p = [0.1, 0.2, 0.1, 0.2]\nvar X[4] : bool\nfor t in 1..4 { X[t] ~ p[t] }")
    tables = [node.distribution for node in network.nodes.values()]
    assert [each.values[0] for each in tables] == [0.1, 0.2, 0.1, 0.2]
    assert tables[0] is tables[2] and tables[1] is tables[3]


def test_passes_share_a_distribution_only_when_it_is_the_same():
    nodes = bnlang.parse(
        """
        var X[4], Y[4], Z[4] : bool
        var S[4] : 0..3
        for t in 1..4 {
            X[t] ~ if t == 1 then 0.5 else 0.1 + 0.8 * X[t - 1]
            Y[t] ~ t / 10
            Z[t] = X[t] != X[2]
            S[t] = sum(X[1..t - 1] == true)
        }
        """
    ).nodes
    assert nodes["X[2]"].distribution is nodes["X[4]"].distribution and nodes["X[4]"].parents == ("X[3]",)
    assert [nodes[f"Y[{t}]"].distribution.values[0] for t in range(1, 5)] == [0.1, 0.2, 0.3, 0.4]
    assert [nodes[f"Z[{t}]"].distribution.outcome.ndim for t in range(1, 5)] == [2, 1, 2, 2]
    assert [nodes[f"S[{t}]"].distribution.outcome.max() for t in range(1, 5)] == [0, 1, 2, 3]


def test_the_order_of_statements_is_free():
    source = source_of((bundled_folder("models") / "coffee.bn").read_text(), "coffee.bn")
    texts = [statement.span.text for statement in syntax_of(source).statements]
    random.Random(0).shuffle(texts)
    first, second = bnlang.parse(source.text), bnlang.parse("\n".join(texts))
    for name, node in first.nodes.items():
        assert node.parents == second.nodes[name].parents
        assert np.array_equal(node.distribution.values, second.nodes[name].distribution.values)


def test_spans_are_exact():
    rows = ["true  -> (0.5 + 0.1)", "false -> [0.3, rest] worth 2"]
    statement = f"Y | A ~ table {{ # {'long ' * 5000}\n  {rows[0]} # note\n  {rows[1]}\n}}"
    network = bnlang.parse(f"{PAIR}  {statement}  # after\n")
    assert (network.nodes["Y"].span.text, network.variables["Y"].span.text) == (statement, "Y")
    assert [row.span.text for row in rows_of(syntax_of(network.source).statements[-1].value)[0]] == rows


@pytest.mark.parametrize("path", sorted(bundled_folder("models").glob("*.bn")), ids=lambda path: path.stem)
def test_a_bundled_model_suggests_a_command_that_fits_it(path):
    network = bnlang.parse(path.read_text())
    command, rest = re.search(f"#(?: Try:)? +bnlang (infer|learn|sample) {path.stem} ?(.*)", path.read_text()).groups()
    words = shlex.split(rest)
    if command == "sample":
        assert bnlang.sample(network, 2).shape == (2, len(network.variables))
        return
    if command == "learn":
        data = path.parent.parent / words[0]
        assert (
            not words[0].startswith("models/") or not bnlang.check(bnlang.learn(network, data, iterations=3)).unlearned
        )
        return
    for name, _, state in (word.partition("=") for word in words if word != "--given"):
        domain = network.variable(name).domain
        assert not state or domain.is_real or state in domain.states
