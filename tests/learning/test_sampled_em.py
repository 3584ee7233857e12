"""EM with a sampled E-step, against exact EM on the same rows."""

import json

import numpy as np
import polars as pl
import pytest
from learning_samples import learn, table_of
from pytest import approx

import bnlang
from bnlang.learning import e_steps, em
from bnlang.learning.kinds.dirichlet import RowFit
from bnlang.learning.sampling import Sampler
from bnlang.learning.steps import Steps
from bnlang.views.learning import report_text

GATES = """
var Season : {wet, dry, cold}
var Top, A, B, X[4], Note : bool
var Size : real
Season ~ ?
Top ~ ?
A ~ noisy_or(Top: ?, Season == wet: ?, leak: 0.1)
B ~ noisy_or(Top: 0.7, leak: beta(2, 8))
X[1] ~ noisy_or(A: ?, leak: ?)
X[2] ~ noisy_or(A: ?, B: ?, leak: ?)
X[3] ~ noisy_or(B: ?, Top: ?)
X[4] ~ noisy_or(B: beta(3, 1), not Note: ?, leak: ?)
Note | Season ~ ?
Size | Note ~ ?
"""
GATES_TRUTH = (
    GATES.replace("Season ~ ?", "Season ~ uniform")
    .replace("Size | Note ~ ?", "Size ~ normal(mean: 3, sd: 1)")
    .replace("leak: ?", "leak: 0.05")
    .replace("~ ?", "~ 0.4")
    .replace("?", "0.75")
)


def with_blanks(rows, names, share):
    rng = np.random.default_rng(0)
    return rows.with_columns(pl.when(pl.Series(rng.random(len(rows)) > share)).then(name).alias(name) for name in names)


def assert_alike(sampled, exact, within):
    assert (sampled.report.e_step, exact.report.e_step, sampled.report.converged) == ("gibbs", "exact", True)
    for name, variable in exact.variables.items():
        if variable.domain.is_real:
            assert sampled.nodes[name].distribution.intercepts == approx(exact.nodes[name].distribution.intercepts)
        else:
            assert table_of(sampled, name) == approx(table_of(exact, name), abs=within), name


@pytest.fixture
def by_sampling(monkeypatch):
    def sampled(*arguments, **options):
        with monkeypatch.context() as patch:
            patch.setattr(e_steps.ESteps, "_products_for_a_row", lambda _: 1)
            return learn(*arguments, **options)

    return sampled


@pytest.fixture(scope="module")
def gate_rows():
    rows = bnlang.sample(bnlang.parse(GATES_TRUTH), 3000, seed=0)
    return with_blanks(rows, ["Top", "A", "B", "X[1]", "X[2]"], 0.5)


@pytest.mark.parametrize("estimate", ["posterior", "ml"])
def test_gates_with_blanks_fixed_weights_and_observed_parents(by_sampling, gate_rows, estimate):
    assert_alike(by_sampling(GATES, gate_rows, estimate=estimate), learn(GATES, gate_rows, estimate=estimate), 0.01)


def test_chains_that_do_not_fit_start_anew(by_sampling, gate_rows, monkeypatch):
    monkeypatch.setattr(Sampler, "_keep", lambda *_: None)
    assert_alike(by_sampling(GATES, gate_rows), learn(GATES, gate_rows), 0.01)


def test_a_table_network_too_wide_for_memory():
    """Each pair of twelve variables has a child, so a plan must hold all twelve."""
    pairs = [(a, b) for a in range(1, 13) for b in range(1, a)]
    head = "var X[12] : bool\n" + "".join(f"var Y{a}_{b} : bool\n" for a, b in pairs)
    truth = head + "X ~ 0.4\n" + "".join(f"Y{a}_{b} ~ if X[{a}] == X[{b}] then 0.6 else 0.4\n" for a, b in pairs)
    model = head + "X ~ ?\n" + "".join(f"Y{a}_{b} | X[{a}], X[{b}] ~ ?\n" for a, b in pairs)
    rows = bnlang.sample(bnlang.parse(truth), 300, seed=0)
    rows = with_blanks(rows, rows.columns, 0.25)
    assert_alike(learn(model, rows, memory="140kB"), learn(model, rows), 0.03)


def test_hidden_classes_with_restarts(by_sampling):
    rng = np.random.default_rng(0)
    kinds = rng.integers(3, size=400)
    data = {f"X[{at + 1}]": rng.random(400) < np.where(kinds == at % 3, 0.9, 0.1) for at in range(6)}
    model = "var Kind : 1..3\nvar X[6] : bool\nKind ~ ?\nX | Kind ~ ?"
    sampled, exact = by_sampling(model, data, restarts=2), learn(model, data)
    assert sampled.report.restarts == 2
    assert np.sort(table_of(sampled, "Kind")) == approx(np.sort(table_of(exact, "Kind")), abs=0.02)


@pytest.mark.parametrize("link", ["noisy_or(H: {0}, leak: 0.1)", "if H then {0} else 0.1"])
@pytest.mark.parametrize("chances", [(0.3, 0.8, 0.99), (0.8, 0.99, 0.3)])
def test_the_start_that_foretells_best_is_kept(by_sampling, monkeypatch, link, chances):
    """The rows come from 0.8. With the M-step held still, the result shows which start won."""
    model = "var H, X[6] : bool\nH ~ 0.5\nX ~ " + link
    rows = bnlang.sample(bnlang.parse(model.format(0.8)), 1500, seed=0).drop("H")
    starts = iter(chances)

    def first_values(steps, _):
        values = np.array([[chance := next(starts), 1 - chance]])
        return [RowFit(values, values)] * len(steps.parameters)

    monkeypatch.setattr(em, "_first_values", first_values)
    monkeypatch.setattr(Steps, "estimate", lambda _, count, within_em: count.fits)
    learned = by_sampling(model.format("?"), rows, restarts=3, iterations=1, estimate="mean")
    assert table_of(learned, "X[1]")[0, 0] == approx(0.81, abs=0.011)


def test_each_file_of_rows_keeps_its_own_chains(gate_rows, tmp_path, monkeypatch):
    paths = [tmp_path / "first.csv", tmp_path / "second.csv"]
    gate_rows[:1000].write_csv(paths[0])
    gate_rows[1000:].write_csv(paths[1])
    exact = learn(GATES, gate_rows)
    monkeypatch.setattr(e_steps.ESteps, "_products_for_a_row", lambda _: 1)
    assert_alike(bnlang.learn(bnlang.parse(GATES), paths), exact, 0.01)


def test_the_report_shows_no_number_that_it_does_not_have(by_sampling, gate_rows):
    report = by_sampling(GATES, gate_rows, iterations=20).report
    found = json.loads(json.dumps(report.to_dict(), allow_nan=False))
    assert [found[key] for key in ("log_likelihood", "bic", "trace", "converged")] == [None, None, [], False]
    assert "by Gibbs sampling, stopped after 20 iterations with the last 12 averaged" in report_text(report)
    assert "BIC" not in report_text(report)


def test_a_seed_repeats(by_sampling, gate_rows):
    first, again, other = (by_sampling(GATES, gate_rows, iterations=5, seed=seed).source.text for seed in (1, 1, 2))
    assert first == again != other


def test_an_impossible_row_is_named(by_sampling):
    model = "var H, Sure, Maybe : bool\nH ~ ?\nSure ~ noisy_or(H: 1)\nMaybe ~ noisy_or(H: ?)"
    assert by_sampling(model, {"Sure": [True, False, True], "Maybe": [True, False, False]}).report.e_step == "gibbs"
    with pytest.raises(bnlang.Error, match=r"row 3.*impossible"):
        by_sampling(model, {"Sure": [True, False, False], "Maybe": [True, False, True]})
