import json
import math
import pickle
import textwrap

import numpy as np
import polars as pl
import pytest
from learning_samples import learn, table_of
from pytest import approx

import bnlang
from bnlang.cli.main import main

T, F = True, False


def text_of(model, data, **options):
    return learn(textwrap.dedent(model), data, **options).source.text


@pytest.mark.parametrize(
    "prior, estimate, written",
    [
        ("beta(1, 1)", "posterior", "0.6 worth 5"),
        ("?", "mean", "0.6"),
        ("?", "map", "2/3"),
        ("0.9 worth 10", "ml", "2/3"),
        ("0.9 worth 10", "posterior", "11/13 worth 13"),
        ("beta(0.5, 0.5)", "map", "0.75"),
        ("0.123456789 worth 1", "posterior", "0.53086419725 worth 4"),
    ],
)
def test_each_estimate_of_a_coin(prior, estimate, written):
    assert (
        text_of(f"var H : bool\nH ~ {prior}  # mine", {"H": [T, F, T]}, estimate=estimate)
        == f"var H : bool\nH ~ {written}  # mine"
    )


def test_a_tiny_chance_of_false_is_not_rounded_away():
    assert text_of("var H : bool\nH ~ 1 - 1e-18 worth 2", {"H": [T, T]}).endswith("1 - 5e-19 worth 4")


def test_the_text_keeps_all_that_was_not_learned():
    before = """\
        # Top.
        var Day, Wet, Late : ? "seen"
        Day ~ ?
        Wet,  # the roads
            Late | Day ~ ?  # after
        var Fixed : bool; Fixed ~ 30%
        """
    after = """\
        # Top.
        var Day : {mon, "sat night"} "seen"
        var Wet, Late : {a, b, c} "seen"
        Day ~ [mon: 0.6, "sat night": 0.4] worth 5
        # the roads
        Wet | Day ~ table {
            #               a,    b,    c
            mon         -> [0.4,  0.4,  0.2] worth 5
            "sat night" -> [0.25, 0.25, 0.5] worth 4
        }

        Late | Day ~ table {
            #               a,   b,    c
            mon         -> [0.2, 0.4,  0.4] worth 5
            "sat night" -> [0.5, 0.25, 0.25] worth 4
        }  # after
        var Fixed : bool; Fixed ~ 30%
        """
    data = {"Day": ["mon", "mon", "sat night"], "Wet": list("abc"), "Late": list("bca")}
    assert text_of(before, data) == textwrap.dedent(after)


MIXED = """
var A : {x, y, z}; var B[2], C, D[3] : bool
A ~ dirichlet(0.3, 1/7, 2)
B | A ~ table { x -> 0.25; else -> ? }
C ~ if B[1] and A != y then beta(2, 3) else if B[2] then ? else 0.5
D[1] ~ 0.5
for t in 2..3 { D[t] | D[t - 1], C ~ 0.3 worth 2.5 }
"""


def mixed_rows(count):
    rng = np.random.default_rng(0)
    names = ["B[1]", "B[2]", "C", "D[1]", "D[2]", "D[3]"]
    return pl.DataFrame({"A": rng.choice(list("xyz"), count), **{name: rng.random(count) < 0.4 for name in names}})


def test_rows_are_tied_by_wildcard_and_by_pass_but_not_by_statement():
    rows = mixed_rows(200)
    learned, column = learn(MIXED, rows), {name: rows[name].to_numpy() for name in rows.columns}
    for name in "B[1]", "B[2]":
        others = column[name][column["A"] != "x"]
        assert table_of(learned, name)[:, 0] == approx([0.25, *[(others.sum() + 1) / (len(others) + 2)] * 2])
    steps = np.concatenate([column[f"D[{t}]"][column[f"D[{t - 1}]"] & ~column["C"]] for t in (2, 3)])
    assert table_of(learned, "D[3]")[0, 1, 0] == approx((steps.sum() + 0.75) / (len(steps) + 2.5))
    first = column["C"][column["B[1]"] & (column["A"] != "y")]
    assert bnlang.infer(learned, ["C"], do={"B[1]": T, "A": "z"})["C"]["true"] == approx(
        (first.sum() + 2) / (len(first) + 5)
    )


def test_two_batches_equal_one():
    rows = mixed_rows(90)
    whole, first = learn(MIXED, rows), learn(MIXED, rows[:31])
    second = learn(first, rows[31:])
    for name in whole.variables:
        assert table_of(second, name) == approx(table_of(whole, name), rel=1e-9)
    in_turn = first.report.log_marginal_likelihood + second.report.log_marginal_likelihood
    assert in_turn == approx(whole.report.log_marginal_likelihood)


def test_rows_past_the_memory_bound_are_read_again():
    rows = pl.concat([mixed_rows(100)] * 3000)
    assert learn(MIXED, rows, memory="15MB").source.text == learn(MIXED, rows).source.text


def test_the_report_has_the_closed_forms():
    report = learn("var A, B, C, U : bool\nA ~ 0.2\nB | A ~ ?\nC ~ 0.5\nU ~ ?", {"A": [T] * 3, "B": [T, F, T]}).report
    assert report.log_likelihood == approx(math.log(0.2**3 * 0.6**2 * 0.4))
    assert report.log_marginal_likelihood == approx(math.log(0.2**3 * 1 / 2 * 1 / 3 * 2 / 4))
    assert report.bic == approx(report.log_likelihood - 3 / 2 * math.log(3))
    assert (report.hidden, report.fixed, report.unreached) == (("C", "U"), ("A", "C"), ("B when A = false", "U"))


def test_a_tree_over_100_parents_needs_no_full_table():
    patterns = [", ".join(["false"] * at + ["true"] + ["*"] * (99 - at)) for at in range(100)]
    table = "\n".join(f"{pattern} -> ?" for pattern in [*patterns, "else"])
    x = np.random.default_rng(0).random((300, 100)) < 0.2
    data = {f"X[{at + 1}]": x[:, at] for at in range(100)} | {"Y": x[:, 0] | x[:, 50]}
    learned = learn(f"var X[100], Y : bool\nX ~ 0.2\nY | X ~ table {{\n{table}\n}}", data, estimate="ml")
    rows = learned.nodes["Y"].distribution.rows
    assert [row.distribution.values[0] for row in rows[:2]] == approx([1, x[~x[:, 0] & x[:, 1], 50].mean()])


def test_refit_learns_plain_numbers_and_leaves_formulas():
    model = "var A, B, C : bool\nA ~ 0.3\nB | A ~ table { true -> [0.9, rest]; false -> false }\nC ~ A / 2 + 0.1"
    data = {"A": [T, F], "B": [T, T], "C": [T, T]}
    with pytest.raises(bnlang.Error, match="refit"):
        learn(model, data)
    assert text_of(model, data, refit=True).splitlines()[1:] == [
        "A ~ 0.5 worth 4",
        "B | A ~ table { true -> 2/3 worth 3; false -> 2/3 worth 3 }",
        "C ~ A / 2 + 0.1",
    ]


def test_an_imported_network_is_refitted_row_by_row(tmp_path):
    (tmp_path / "flat.bn").write_text("var A, B, C, D : bool\nA, B, C ~ 0.5\nD | A, B, C ~ 0.5")
    bnlang.convert(tmp_path / "flat.bn", tmp_path / "flat.bif")
    learned = learn(bnlang.load(tmp_path / "flat.bif"), dict.fromkeys("ABCD", (T, T)), refit=True)
    assert table_of(learned, "D")[..., 0].ravel().tolist() == [0.75, *[0.5] * 7]


def test_findings_in_the_model_are_kept_but_not_counted():
    learned = learn("var A : bool\nA ~ ?\nobserve A = true", {"A": [F, F]})
    assert learned.observed == {"A": "true"} and table_of(learned, "A")[0] == 0.25


@pytest.mark.parametrize(
    "model, options, message",
    [
        ("var A, X[2] : bool\nA ~ ?\nfor t in 1..2 { X[t] ~ 1 / (t + 1) worth 2 }", {}, "not the same in every pass"),
        ("var A, X[3] : bool\nA ~ ?\nfor t in 1..2 { X[t..2 * t - 1] ~ ? }", {}, "more variables in some passes"),
        ("var A : bool; var H : ?\nA | H ~ ?\nH ~ ?", {}, "H takes its states from the data"),
        ("var A, B : bool\nA ~ 0\nB ~ ?", {}, "row 1"),
        ("var A : bool\nA ~ ?", {"estimate": "mle"}, "did you mean 'ml'"),
        ("var A : bool\nA ~ ?", {"restarts": 0}, "restarts is a whole number from 1"),
    ],
)
def test_refusals(model, options, message):
    with pytest.raises(bnlang.Error, match=message):
        learn(model, {"A": [T]}, **options)


def test_a_learned_network_pickles_with_its_report():
    learned = learn("var A : bool\nA ~ ?", {"A": [T]})
    assert pickle.loads(pickle.dumps(learned)).report == learned.report


def test_intervals_of_a_beta_and_of_a_dirichlet():
    network = bnlang.parse("var A, F : bool; var B : 1..3\nA ~ beta(2, 1)\nB | A ~ dirichlet(1)\nF ~ 0.5")
    (interval,) = bnlang.intervals(network, "A", level=0.9)
    assert (interval.low, interval.high) == approx((0.05**0.5, 0.95**0.5))
    last = bnlang.intervals(network, ["B"])[-1]
    assert last == approx(("B", "A = false", "3", 1 / 3, 1 - 0.975**0.5, 1 - 0.025**0.5, 3))
    with pytest.raises(bnlang.Error, match="no Beta or Dirichlet posterior for F"):
        bnlang.intervals(network, "F")


def test_the_command_writes_the_model_and_reports(tmp_path, capsys):
    (tmp_path / "flips.csv").write_text("Heads\n1\n0\n1\n")
    assert main(["learn", "coin", str(tmp_path / "flips.csv"), "-o", str(tmp_path / "out.bn"), "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["log_marginal_likelihood"] == approx(math.log(1 / 12))
    assert (tmp_path / "out.bn").read_text().endswith("Heads ~ 0.6 worth 5\n")


def test_a_model_learned_again_follows_the_new_options_and_states():
    model = bnlang.parse("var A : ?\nvar B : bool\nA ~ ?\nB ~ 0.5")
    first, second = {"A": ["x", "y", "y"], "B": [True] * 3}, {"A": ["p", "q", "r"], "B": [True] * 3}
    assert table_of(learn(model, first), "A") == approx([2 / 5, 3 / 5])
    assert table_of(learn(model, first, estimate="ml"), "A") == approx([1 / 3, 2 / 3])
    assert table_of(learn(model, first, estimate="ml", refit=True), "B") == approx([1, 0])
    assert learn(model, second, estimate="ml", refit=True).variables["A"].states == ("p", "q", "r")


def test_all_unreached_rows_are_counted_and_the_first_are_listed():
    report = learn("var A : 1..1500\nvar B : bool\nA ~ uniform\nB | A ~ ?", {"A": [1, 2], "B": [True, False]}).report
    assert (report.unreached_count, len(report.unreached), report.unreached[0]) == (1498, 1000, "B when A = 3")
