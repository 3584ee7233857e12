import numpy as np
import pytest
from format_samples import BIF, changed, table
from numpy.testing import assert_allclose

import bnlang
from bnlang.language.writer import statement
from bnlang.model.distributions.function import Function
from bnlang.model.distributions.noisy import Cause, NoisyMax, NoisyOr
from bnlang.model.distributions.table import Table
from bnlang.model.network import Network, Node
from bnlang.model.variable import BOOL, Variable, domain_of

pytestmark = pytest.mark.filterwarnings("ignore::bnlang.Notice")

PLAIN_WORDS = ["a", "b", "low", "high", "true", "false", "table", "default", "node", "rest", "else", "leak", "uniform"]
ODD_WORDS = [
    *PLAIN_WORDS,
    "0",
    "1",
    "0.5",
    "-1",
    "1/2",
    "<5",
    "x[1]",
    "é",
    "a&b",
    "#",
    "%",
    "*",
    "?",
    "(a,b]",
    "//",
    "\\",
]
WORDS = {
    "bn": ([*ODD_WORDS, 'say "so"', "two\nlines", " padded "],) * 2,
    "bif": ([*ODD_WORDS, "a b", "a;b", "{"],) * 2,
    "xml": ([*ODD_WORDS, 'say "so"', "two\nlines"],) * 2,
    "xdsl": (ODD_WORDS, ODD_WORDS),
    "net": (PLAIN_WORDS, [*ODD_WORDS, 'say "so";', "two\nlines", " padded "]),
    "uai": (PLAIN_WORDS, PLAIN_WORDS),
}


def random_rows(generator, count, size):
    """Rows that repeat, with zeros, certainties and tiny numbers."""
    kinds = generator.random((generator.integers(1, count + 1), size)) ** generator.choice([1, 40])
    kinds[generator.random(kinds.shape) < generator.choice([0, 0.7])] = 0
    kinds[kinds.sum(axis=1) == 0, generator.integers(size)] = 1
    return (kinds / kinds.sum(axis=1, keepdims=True))[generator.integers(len(kinds), size=count)]


def random_distribution(generator, domain, sizes):
    kind, size = generator.integers(4), len(domain)
    if kind == 0:
        return Function(np.array(generator.integers(size, size=sizes)), size)
    causes = tuple(Cause(p, (s,)) for p in range(len(sizes)) for s in range(sizes[p]) if generator.random() < 0.5)
    if kind == 1 and causes and domain.is_bool:
        return NoisyOr(sizes, causes, generator.random(len(causes) + 1))
    if kind == 1 and causes and size > 1:
        ranking = generator.permutation(size).tolist() if generator.random() < 0.5 else range(size)[::-1]
        return NoisyMax(sizes, causes, random_rows(generator, len(causes) + 1, size), tuple(ranking))
    return Table(random_rows(generator, int(np.prod(sizes)), size).reshape(*sizes, size))


def random_network(seed, names, states):
    generator = np.random.default_rng(seed)

    def some(items, count):
        return [items[position] for position in generator.permutation(len(items))[:count]]

    variables, nodes = [], []
    for name in some(names, 6):
        domain = BOOL if generator.random() < 0.3 else domain_of(some(states, generator.integers(1, 6)))
        parents = some(variables, generator.integers(4))
        distribution = random_distribution(generator, domain, tuple(len(parent.domain) for parent in parents))
        nodes.append(Node(name, tuple(parent.name for parent in parents), distribution))
        variables.append(Variable(name, domain, some(["", "Costs < 5% & more"], 1)[0]))
    return Network(variables, nodes, "A title, with <marks>", notes="Some notes")


@pytest.fixture
def saved(tmp_path):
    def save(network, suffix):
        bnlang.save(network, tmp_path / f"saved.{suffix}")
        return tmp_path / f"saved.{suffix}"

    return save


@pytest.mark.parametrize("seed", range(25))
@pytest.mark.parametrize("suffix", WORDS)
def test_write_then_read_is_the_identity(saved, suffix, seed):
    network = random_network(seed, *WORDS[suffix])
    again = bnlang.load(saved(network, suffix))
    for name, new_name in zip(network.variables, again.variables, strict=True):
        assert_allclose(table(again, new_name), table(network, name), rtol=1e-13, atol=0)
        assert np.abs(table(again, new_name) - table(network, name)).max() <= 1e-15
        if suffix != "uai":
            assert again.variables[name] == network.variables[name]
            assert again.nodes[name].parents == network.nodes[name].parents
    assert suffix == "uai" or again.title == network.title


MODEL = """
var A, B, Or, Mixed, Unknown : bool
var Level, Max, Picked : {none, some, all}
var Count : 0..2
A ~ 0.25 worth 4
B ~ [0.999999999999, 1e-12]
Level ~ [0.5, 0.3, 0.2]
Or ~ noisy_or(A: 0.5 worth 2, Level in {some, all}: 0.25, leak: 0.01)
Max ~ noisy_max(A: [0.5, 0.25, 0.25], leak: [0.9, 0.1, 0], order: [none, some, all])
Mixed | Level, B ~ table { {none, some}, true -> 0.1; all, * -> noisy_or(A: 0.7); else -> 0.3 }
Picked | A = table { true -> all; false -> none }
Count = A + B
Unknown | A ~ ?
observe B = false
"""


def without_source(network):
    return Network(network.variables.values(), network.nodes.values(), observed=network.observed)


def test_a_model_with_text_is_saved_as_that_text(load, saved):
    assert saved(load("bn", MODEL), "bn").read_text() == MODEL


def test_each_kind_of_distribution_keeps_its_form(load, saved):
    network = load("bn", MODEL)
    again = bnlang.load(saved(without_source(network), "bn"))
    for name, node in network.nodes.items():
        assert type(again.nodes[name].distribution) is type(node.distribution)
        assert_allclose(table(again, name), table(network, name), rtol=1e-15)
    assert again.observed == {"B": "false"}
    assert statement(again, "A") == "A ~ 0.25 worth 4"
    assert statement(again, "B") == "B ~ [0.999999999999, 1e-12]"
    assert statement(again, "Or") == "Or ~ noisy_or(A: 0.5 worth 2, Level in {some, all}: 0.25, leak: 0.01)"
    assert statement(again, "Unknown") == "Unknown | A ~ ?"


def test_tables_line_up_under_a_heading(load):
    assert statement(load("bif", BIF), "C").splitlines()[:3] == [
        "C | A, B ~ table {",
        "    #          c0,   c1",
        "    a0, b0 -> [0.1,  0.9]",
    ]


def test_a_repetitive_table_is_shortened(load):
    rows = "(a0, b0) 0.1, 0.9; (a0, b1) 0.1, 0.9; (a0, b2) 0.1, 0.9; (a1, b1) 0.2 0.8; default 0.5, 0.5; }"
    lines = statement(load("bif", BIF[: BIF.index("(a1, b2)")] + rows), "C").splitlines()
    assert lines[2:] == ["    a0, *  -> [0.1, 0.9]", "    a1, b1 -> [0.2, 0.8]", "    else   -> [0.5, 0.5]", "}"]


@pytest.mark.parametrize("third, kept", [("0.3333333", True), ("0.333", False)])
def test_rescaled_rows_keep_their_digits_if_the_language_takes_them(load, saved, third, kept):
    path = saved(load("bif", changed("bif", "0.5, 0.3, 0.2", f"{third} " * 3)), "bn")
    assert (f"[{third}, " in path.read_text()) == kept
    assert_allclose(table(bnlang.load(path), "B"), [1 / 3] * 3, rtol=1e-15)


@pytest.mark.parametrize("suffix", ["bn", "net.gz"])
def test_worth_survives(load, saved, suffix):
    network = load("net", changed("net", "(1 0)));", "(1 0))); experience = ((1 2 3) (4 0 6));"))
    assert bnlang.load(saved(network, suffix)).nodes["C"].distribution.worth.tolist() == [[1, 2, 3], [4, np.inf, 6]]


def test_genie_keeps_a_noisy_or(load, saved):
    network = load("bn", "var A, B : bool; A ~ 0.5; B ~ noisy_or(A: 0.8, leak: 1e-18)")
    assert bnlang.load(saved(network, "xdsl")).nodes["B"].distribution.weights.tolist() == [0.8, 1e-18]


WIDE = "var A[40], B : bool; A ~ 0.5; B | A ~ noisy_or(0.5)"


@pytest.mark.parametrize(
    "text, suffix, message",
    [
        ("var A : bool; A ~ 0.5; observe A = true", "bif", "cannot hold the findings on A"),
        ("var A : bool; A ~ ?", "uai", "cannot hold the `\\?`"),
        ('var "A b" : bool; "A b" ~ 0.5', "net", ":1:5: error: NET cannot hold the name 'A b'"),
        ('var A : {"x y", z}; A ~ uniform', "xdsl", "the state 'x y' of A"),
        ('var A : {"x\\"", z}; A ~ uniform', "bif", "cannot hold the state"),
        (WIDE, "xml", "cannot hold the distribution of B"),
        (WIDE, "dne", "no format that bnlang writes"),
    ],
)
def test_what_a_format_cannot_hold_is_refused_and_the_old_file_stays(load, tmp_path, text, suffix, message):
    path = tmp_path / f"old.{suffix}"
    path.write_text("old")
    with pytest.raises(bnlang.Error, match=message):
        bnlang.save(load("bn", text), path)
    assert path.read_text() == "old"


@pytest.mark.parametrize(
    "text, suffix, notice",
    [
        ("var A : bool; A ~ beta(1, 1)", "bif", "not their worth: A"),
        ("var A, B, C : bool; A, B ~ 0.5; C ~ if A and B then beta(1, 1) else 0", "bif", "not their worth: C"),
        ("var A : bool; A ~ 0.5", "uai", "holds no names"),
        ("var A : 1..2; A ~ uniform", "xdsl", "only identifiers"),
    ],
)
def test_other_losses_get_a_notice(load, saved, text, suffix, notice):
    with pytest.warns(bnlang.Notice, match=notice):
        saved(load("bn", text), suffix)


@pytest.mark.filterwarnings("ignore::bnlang.Notice")
@pytest.mark.parametrize("suffix", ["bif", "xdsl", "net", "xml", "uai"])
def test_equal_tables_are_read_as_one(load, tmp_path, suffix):
    text = "var A, B, C : bool; A ~ 0.5; B, C | A ~ table { true -> 0.75; false -> 0.25 }"
    bnlang.save(load("bn", text), tmp_path / f"twins.{suffix}")
    _, first, second = (node.distribution for node in bnlang.load(tmp_path / f"twins.{suffix}").nodes.values())
    assert first is second and first.values.tolist() == [[0.75, 0.25], [0.25, 0.75]]
