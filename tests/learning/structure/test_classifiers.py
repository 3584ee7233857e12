import numpy as np
import polars as pl
import pytest
from pytest import approx

import bnlang
from bnlang.cli.main import main


def chance(net, target, state, **given):
    return bnlang.infer(net, [target], given=given)[target][state]


def test_naive_bayes_by_hand():
    found = bnlang.discover(pl.DataFrame({"Y": list("aaab"), "X": list("uuvv")}), "naive", "y")
    assert chance(found, "Y", "a", X="v") == approx(4 / 6 * 2 / 5 / (4 / 6 * 2 / 5 + 2 / 6 * 2 / 3))


def test_tan_finds_the_chain_among_the_features():
    net = bnlang.parse("""
    var T, A, B, C : bool
    var X, Y : real
    T ~ 0.5
    A ~ bernoulli(0.3 + 0.4 * T)
    B ~ bernoulli(0.1 + 0.2 * T + 0.6 * A)
    C ~ bernoulli(0.1 + 0.2 * T + 0.6 * B)
    X | C ~ table { true -> normal(mean: 2, sd: 1); false -> normal(mean: 0, sd: 1) }
    Y ~ normal(mean: X, sd: 1)
    """)
    found = bnlang.discover(bnlang.sample(net, 3000, seed=0), "tan", "T")
    assert {name: "".join(node.parents) for name, node in found.nodes.items()} == {
        "T": "", "A": "T", "B": "TA", "C": "TB", "X": "TC", "Y": "TX",
    }  # fmt: skip


def test_a_tree_asks_only_what_matters_and_smooths_its_leaves():
    cells = np.random.default_rng(0).random((12, 1000)) < 0.5
    frame = pl.DataFrame({f"F{at}": column for at, column in enumerate(cells)} | {"T": cells[3] & cells[7]})
    found = bnlang.discover(frame, "tree", "T")
    both = int(frame["T"].sum())
    assert sorted(found.nodes["T"].parents) == ["F3", "F7"] and found.source.text.count("->") == 3
    assert chance(found, "T", "true", F3=True, F7=True) == approx((both + 1) / (both + 2))


def test_a_tree_does_not_grow_on_noise():
    cells = np.random.default_rng(0).integers(3, size=(10, 2000))
    assert bnlang.discover(pl.DataFrame(cells.T), "tree", "column_0").nodes["column_0"].parents == ()


def test_a_tree_copes_with_blanks_and_says_what_it_leaves_out():
    rng = np.random.default_rng(0)
    frame = pl.DataFrame({"A": ["u", "v", "u", None] * 50, "T": ["p", "q", None, "p"] * 50, "X": rng.random(200)})
    with pytest.warns(bnlang.Notice, match="only about discrete columns.*X"):
        assert chance(bnlang.discover(frame, "tree", "T"), "T", "q", A="v") > 0.9


@pytest.mark.parametrize("kind", ["search", "naive", "tan", "tree"])
def test_the_command_writes_a_model_whatever_the_names(tmp_path, kind):
    data, out = tmp_path / "rows.csv", tmp_path / "found.bn"
    data.write_text('table,"a ""b""",X[1],same\n' + "rest,*,1.50,k\nelse,# x,-2,k\n" * 20)
    assert not main(["discover", str(data), "-o", str(out), "--kind", kind, "--target", "table"])
    assert chance(bnlang.load(out), "table", "rest", **{'a "b"': "*", "X[1]": 1.5}) > 0.9
