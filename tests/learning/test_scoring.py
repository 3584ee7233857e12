import itertools
import math
import subprocess
import sys
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from mixed_networks import findings_of, mixed_moments, mixed_network, random_rows_for, reals_of, worlds
from pytest import approx

import bnlang
from bnlang.data.writing import frame_of
from bnlang.inference.rows import runners, scores
from bnlang.model.decision import Decision
from bnlang.model.network import Network
from bnlang.model.variable import Domain

IRIS = Path(bnlang.__file__).parent.parent / "models" / "iris.csv"
PAIR = "var A, B : bool\nA ~ 0.2\nB | A ~ table { true -> 0.9; false -> 0.1 }\n"


@pytest.mark.parametrize("way", ["numpy", "compiled", "alone"])
@pytest.mark.parametrize("seed", range(12))
def test_scores_match_enumeration(seed, way, monkeypatch):
    monkeypatch.setattr(runners, "_repays_compiling", lambda spent: way == "compiled")
    if way == "alone":
        monkeypatch.setattr(scores, "_batch_for", lambda *_: None)
    net, rng = mixed_network(seed), np.random.default_rng(seed)
    losses = rng.random((len(net.variables["V2"].domain), len(net.variables["V1"].domain), 2))
    act = Decision("Act", Domain(("go", "stay")), ("V2", "V1"), losses)
    net = Network(net.variables.values(), net.nodes.values(), decisions=[act])
    rows, real = random_rows_for(net, rng, 8), str(rng.choice(reals_of(net)))
    present = [net.variables[name] for name in (*rows.states, *rows.measurements)]
    scored = bnlang.predict(net, frame_of(present, rows.states, rows.measurements), ["V0", real])
    for number, row in enumerate(scored.iter_rows(named=True)):
        total, found = worlds(net, {n: v for n, v in findings_of(rows, number).items() if n not in ("V0", real)})
        risks = sum(chance * losses[states["V2"], states["V1"]] for states, chance, *_ in found)
        first = sum(chance for states, chance, *_ in found if states["V0"] == 0)
        assert (row["log_evidence"], row[f"P(V0={net.variables['V0'].states[0]})"]) == approx((total, first))
        assert {"mean": row[f"mean({real})"], "sd": row[f"sd({real})"]} == approx(mixed_moments(net, found, real))
        assert [row["risk(Act=go)"], row["risk(Act=stay)"]] == approx(risks)
        assert row["best(Act)"] == act.actions.states[risks.argmin()]


def test_many_slabs_keep_their_order_and_an_impossible_row_its_place():
    seen = np.random.default_rng(0).random(150_000) < 0.5
    scored = bnlang.predict(bnlang.parse(PAIR), pl.DataFrame({"B": seen}))
    assert np.allclose(scored["P(A=true)"], np.where(seen, 9 / 13, 1 / 37))
    with pytest.raises(bnlang.Error, match=r"row 140001\b.*impossible"):
        bnlang.predict(bnlang.parse("var B : bool\nB ~ 0"), pl.DataFrame({"B": np.arange(150_000) == 140_000}))


def test_scoring_a_scored_frame_loses_no_column():
    once = bnlang.predict(bnlang.parse(PAIR), pl.DataFrame({"B": [True]}))
    with pytest.warns(bnlang.Notice, match="will be named"):
        twice = bnlang.predict(bnlang.parse(PAIR.replace("0.2", "0.5")), once)
    assert (twice["P(A=true)_2"][0], twice["P(A=true)"][0]) == approx((9 / 13, 0.9))


def test_a_model_with_no_discrete_variable():
    scored = bnlang.predict(bnlang.parse("var X : real\nX ~ normal(mean: 0, sd: 1)"), pl.DataFrame({"X": [2.0, None]}))
    assert scored["log_evidence"].to_list() == approx([-2 - math.log(math.tau) / 2, 0])


def test_no_rows_still_give_the_columns():
    scored = bnlang.predict(bnlang.parse(PAIR), pl.DataFrame(schema={"B": pl.Boolean}))
    assert (scored.height, scored.columns) == (0, ["B", "P(A=true)", "P(A=false)", "best(A)", "log_evidence"])


def test_a_pandas_frame_keeps_its_index():
    frame = pytest.importorskip("pandas").DataFrame({"B": [True, False]}, index=[7, 7])
    scored = bnlang.predict(bnlang.parse(PAIR), frame)
    assert (list(scored.index), list(scored["best(A)"])) == ([7, 7], ["true", "false"])


def test_a_small_job_loads_no_compiler():
    script = f"import sys, bnlang, polars; bnlang.predict(bnlang.parse({PAIR!r}), polars.DataFrame({{'B': [1]}}))"
    subprocess.run([sys.executable, "-c", f"{script}; assert 'numba' not in sys.modules"], check=True)


def test_evaluation_by_hand():
    found = bnlang.evaluate(bnlang.parse(PAIR), pl.DataFrame({"A": [1, 0, 0, None], "B": [1, 1, 0, 0]}), "A")
    assert (found.rows, found.unlabelled, found.accuracy) == (3, 1, approx(2 / 3))
    assert found.log_loss == approx(-math.log(9 / 13 * 4 / 13 * 36 / 37) / 3)
    assert found.confusion == {"true": {"true": 1, "false": 0}, "false": {"true": 1, "false": 1}}
    assert found.calibration[0] == approx({"from": 0.6, "to": 0.7, "rows": 2, "confidence": 9 / 13, "accuracy": 0.5})


def test_log_loss_is_infinite_only_for_the_impossible():
    bells = "var C : bool\nvar X : real\nC ~ {}\nX | C ~ table {{ true -> normal(mean: 2, sd: 1); else -> normal(mean: 0, sd: 1) }}"  # noqa: E501
    frame = pl.DataFrame({"C": [False], "X": [1000.0]})
    assert bnlang.evaluate(bnlang.parse(bells.format(0.5)), frame, "C").log_loss == approx(1998)
    assert bnlang.evaluate(bnlang.parse(bells.format(1)), frame, "C").to_dict()["log_loss"] is None


def test_leaving_one_out_never_learns_from_the_row_it_scores():
    frame = pl.DataFrame({"A": ["x", "x", "x", "y", "z", None], "B": [1] * 6})
    found = bnlang.evaluate(bnlang.parse("var A : ?\nvar B : bool\nA ~ ?\nB ~ 0.5"), frame, "A", folds=5)
    assert (found.rows, found.unlabelled) == (5, 1)
    assert found.log_loss == approx(-math.log((3 / 7) ** 3 * (1 / 7) ** 2) / 5, abs=1e-4)


@pytest.mark.parametrize(
    ("columns", "folds", "words"),
    [({"B": [1]}, None, "no column for A"), ({"A": [1]}, 1, "from 2 up"), ({"A": [1, 0]}, 3, "only 2 rows")],
)
def test_what_cannot_be_evaluated(columns, folds, words):
    with pytest.raises(bnlang.Error, match=words):
        bnlang.evaluate(bnlang.parse(PAIR.replace("0.2", "0.2 worth 5")), pl.DataFrame(columns), "A", folds)


def test_the_classifier_works_in_a_pipeline():
    pytest.importorskip("sklearn")
    from sklearn.model_selection import cross_val_score
    from sklearn.naive_bayes import GaussianNB
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    from bnlang.sklearn import Classifier

    frame = pl.read_csv(IRIS)
    x, y = frame.drop("Species").to_numpy(), frame["Species"].to_numpy()
    ours = make_pipeline(StandardScaler(), Classifier("iris_naive", "Species", estimate="ml"))
    assert cross_val_score(ours, x, y) == approx(cross_val_score(GaussianNB(), x, y))
    for labels in (y, np.unique(y, return_inverse=True)[1] * 5):
        assert ours.fit(x, labels).predict_proba(x) == approx(GaussianNB().fit(x, labels).predict_proba(x), abs=1e-5)
    fixed = Classifier(bnlang.parse(PAIR), "A").fit(pl.DataFrame({"B": [True, False]}), [True, False])
    assert fixed.predict_proba([[True]])[0] == approx([4 / 13, 9 / 13])


@pytest.mark.parametrize("model", ["iris", "iris_naive", "iris_shared"])
def test_folds_refuse_a_model_that_has_seen_the_rows(model):
    learned = bnlang.learn(bnlang.load(model), IRIS)
    with pytest.raises(bnlang.Error, match=r"(?s)the data has 150 rows.*as it was before learning"):
        bnlang.evaluate(learned, IRIS, "Species", folds=3)
    assert bnlang.evaluate(learned, IRIS, "Species").rows == 150


def test_folds_see_cases_that_are_spread_over_the_rows_of_a_table():
    rows = pl.DataFrame({"K": list(range(1, 11)) * 10, "A": [1, 0, 0, 1] * 25})
    learned = bnlang.learn(bnlang.parse("var K : 1..10\nvar A : bool\nK ~ uniform\nA | K ~ ?"), rows)
    with pytest.raises(bnlang.Error, match="priors of A"):
        bnlang.evaluate(learned, rows, "A", folds=2)


def test_folds_take_small_priors_however_many_rows_a_table_has():
    rows = pl.DataFrame({"K": list(range(1, 11)) * 10, "A": [1, 0, 0, 1] * 25})
    expert = bnlang.parse("var K : 1..10\nvar A : bool\nK ~ uniform\nA | K ~ beta(6, 4)")
    assert bnlang.evaluate(expert, rows, "A", folds=2).rows == 100


def test_strong_priors_can_be_vouched_for():
    expert, rows = bnlang.parse("var A, B : bool\nA ~ 0.5 worth 100\nB ~ 0.5"), pl.DataFrame({"A": [1] * 4, "B": 1})
    with pytest.raises(bnlang.Error, match="--trust-priors"):
        bnlang.evaluate(expert, rows, "A", folds=2)
    assert bnlang.evaluate(expert, rows, "A", folds=2, trust_priors=True).log_loss == approx(-math.log(52 / 102))


def tangle(size=18):
    """A child of every pair of causes, so that no plan is smaller than all the causes together."""
    pairs = list(itertools.combinations(range(1, size + 1), 2))
    table = "table { true, true -> 0.53; else -> 0.5 }"
    links = "".join(f"E[{at}] | C[{a}], C[{b}] ~ {table}\n" for at, (a, b) in enumerate(pairs, 1))
    return bnlang.parse(f"var C[{size}], E[{len(pairs)}] : bool\nC ~ 0.3\n{links}"), len(pairs)


def test_only_rows_with_no_exact_plan_are_sampled():
    net, effects = tangle()
    rows = pl.DataFrame({f"E[{at}]": [True, at == 1 or None, True] for at in range(1, effects + 1)})
    exact = bnlang.predict(net, rows, "C[1]")
    with pytest.warns(bnlang.Notice, match="2 rows had no exact plan"):
        rough = bnlang.predict(net, rows, "C[1]", memory="1MB")
    assert rough["P(C[1]=true)"].to_list() == approx(exact["P(C[1]=true)"].to_list(), abs=0.015)
    assert rough["P(C[1]=true)"][1] == approx(0.3 * 0.509 / 0.5027)
    assert rough["log_evidence"].to_list() == [None, approx(math.log(0.5027)), None]
    with pytest.warns(bnlang.Notice, match="2 rows had no exact plan"):
        found = bnlang.evaluate(net, rows.with_columns(pl.lit(True).alias("C[1]")), "C[1]", memory="1MB")
    assert found.log_loss == approx(-exact["P(C[1]=true)"].log().mean(), abs=0.03)


def test_a_row_that_does_not_converge_is_refused_with_its_place(monkeypatch):
    monkeypatch.setattr(scores, "_SAMPLING", scores._SAMPLING._replace(time=0.05))
    with pytest.raises(bnlang.Error, match=r"(?s)row 1.*bnlang infer") as refusal:
        bnlang.predict(bnlang.load("asia"), pl.DataFrame({"Dyspnoea": [True]}), memory=1)
    assert refusal.value.exit_status == 3
