import numpy as np
import polars as pl
import pytest
from learning_samples import learn, never_falls, table_of
from pytest import approx

import bnlang
from bnlang.base.files import bundled_folder


def with_blanks(columns, share, rng):
    return pl.DataFrame(
        [pl.Series(n, v).scatter(np.flatnonzero(rng.random(len(v)) < share), None) for n, v in columns.items()]
    )


def test_blanks_reach_the_closed_form():
    """With only A blank, P(B) comes from all the rows and P(A | B) from the complete ones."""
    data = {"A": [1, 1, 0, 0, 0, 1, None, None, None], "B": [1, 1, 1, 0, 0, 0, 1, 1, 0]}
    learned = learn("var A, B : bool\nA ~ ?\nB | A ~ ?", data, estimate="ml")
    assert bnlang.infer(learned)["B"]["true"] == approx(5 / 9, abs=1e-5)
    assert bnlang.infer(learned, given={"B": True})["A"]["true"] == approx(2 / 3, abs=1e-5)
    assert learned.report.converged and learned.report.log_marginal_likelihood is None


@pytest.mark.parametrize("prior", ["?", "0.5 worth 2"])
def test_hidden_classes_are_found_even_from_a_symmetric_prior(prior):
    data = dict.fromkeys(["X[1]", "X[2]", "X[3]"], [0] * 70 + [1] * 30)
    learned = learn(f"var H, X[3] : bool\nH ~ {prior}\nX | H ~ {prior}", data, estimate="map")
    assert sorted(table_of(learned, "H")) == approx([0.3, 0.7], abs=1e-4)
    assert learned.report.hidden == ("H",)


@pytest.mark.parametrize("estimate", ["posterior", "map", "ml"])
@pytest.mark.parametrize("options", ["", ", shared: true", ", diagonal: true"])
def test_the_objective_never_falls(estimate, options):
    rng = np.random.default_rng(0)
    h, (x, y, z) = rng.random(150) < 0.4, rng.normal(size=(3, 150))
    data = with_blanks({"A": rng.random(150) < 0.2 + 0.6 * h, "X": x, "Y": 3 * h + x + y, "Z": z + y - 4 * h}, 0.2, rng)
    model = "var H, A : bool; var X, Y, Z : real\nH ~ beta(2, 3)\nA | H ~ ?\nX ~ normal(1, 2) worth 3\n"
    learned = learn(f"{model}(Y, Z) | H, X ~ normal(mean: ?, cov: ?{options})", data, estimate=estimate, restarts=2)
    assert never_falls(learned.report.trace) and learned.report.converged
    each = [bnlang.infer(learned, [], given={n: v for n, v in row.items() if v is not None}) for row in data.to_dicts()]
    assert learned.report.log_likelihood == approx(sum(answer.log_evidence for answer in each))


@pytest.mark.parametrize("seed", range(3))
def test_a_mixture_finds_clusters_far_apart(seed):
    rng = np.random.default_rng(seed)
    x = 1e6 * np.repeat(np.arange(4), [200, 100, 50, 20]) + rng.normal(size=370)
    normal = learn("var K : 1..4; var X : real\nK ~ ?\nX | K ~ ?", {"X": x}, seed=seed).nodes["X"].distribution
    assert np.sort(normal.intercepts[:, 0]) == approx(1e6 * np.arange(4), abs=0.7)
    assert np.sqrt(normal.covariances[:, 0]) == approx(1, abs=0.4)


def test_a_few_labels_name_the_classes():
    data = pl.read_csv(bundled_folder("models") / "iris.csv")
    few = data.with_columns(pl.when(pl.int_range(150) % 25 == 0).then("Species"))
    means = learn(bnlang.load("iris"), few).nodes["PetalLength"].distribution.intercepts[:, 2]
    assert means == approx([1.46, 4.26, 5.55], abs=0.15)


def test_an_hmm_is_recovered():
    learned = bnlang.learn(bnlang.load("hmm"), bundled_folder("models") / "hmm.csv", restarts=2)
    assert table_of(learned, "Worn[7]")[:, 0] == approx([0.75, 0.15], abs=0.06)
    assert table_of(learned, "Jam[2]")[:, 0] == approx([0.7, 0.05], abs=0.06)


def test_a_seed_repeats_a_run_and_iterations_bound_it():
    data = bundled_folder("models") / "iris.csv"
    first, again, other = (
        bnlang.learn(bnlang.load("mixture"), data, iterations=2, restarts=1, seed=n) for n in (1, 1, 2)
    )
    assert first.source.text == again.source.text != other.source.text
    assert (len(first.report.trace), first.report.converged) == (3, False)


@pytest.mark.parametrize(
    "gate",
    [
        "noisy_or(A: ?, B: 0.2, N > 0: beta(1, 1), N == 2: ?, leak: ?)",
        "if Open then noisy_or(A: ?, B: 0.2, N > 0: ?, N == 2: ?, leak: ?) else 0.5",
    ],
)
def test_noisy_or_weights(gate):
    rng = np.random.default_rng(0)
    (a, b, is_open), n = rng.random((3, 200_000)) < 0.5, rng.integers(3, size=200_000)
    effect = rng.random(200_000) > 0.95 * 0.3**a * 0.8**b * 0.7 ** (n > 0) * 0.5 ** (n == 2)
    model = f"var A, B, Open, E : bool; var N : 0..2\nA, B, Open, N ~ uniform\nE ~ {gate}"
    learned = learn(model, {"A": a, "B": b, "Open": is_open, "N": n, "E": effect})
    distribution = learned.nodes["E"].distribution
    found = distribution.rows[0].distribution if gate.startswith("if") else distribution
    assert found.weights == approx([0.7, 0.2, 0.3, 0.5, 0.05], abs=0.02)
    assert "B: 0.2," in learned.source.text and never_falls(learned.report.trace)


def test_one_weight_for_all_causes_is_written_for_each():
    data = {"X[1]": [1, 0, 0], "X[2]": [0, 1, 0], "Y": [1, 0, 0]}
    learned = learn("var X[2], Y : bool\nX ~ 0.5\nY | X ~ noisy_or(?, leak: 0)", data)
    assert "noisy_or(\n    X[1]: 2/3 worth 3,\n    X[2]: 1/3 worth 3,\n    leak: 0,\n)\n" in learned.source.text


def test_a_blank_that_says_nothing_is_not_a_case():
    data = {"A": [1, 1, 1, 1], "B": [1, None, None, 0], "C": [None, 1, None, 1], "X": [1.0, 3.0, None, None]}
    learned = learn("var A, B, C : bool; var X : real\nA ~ ?\nB | A ~ ?\nC | B ~ ?\nX ~ ?", data)
    assert [learned.nodes[name].distribution.worth.sum() for name in "ABC"] == approx([2 + 4, 4 + 3, 4 + 2])
    counted = learn("var A, B : bool; var X : real\nA ~ 0.5\nB | A ~ ?\nX ~ ?", data)
    assert counted.source.text.endswith("normal(mean: 2, sd: 1) worth 2")
    assert counted.report.method == "counting"
    assert counted.report.log_likelihood == approx(6 * np.log(0.5) - np.log(2 * np.pi) - 1)
