import warnings

import numpy as np
import polars as pl
import pytest
from learning_samples import learn
from pytest import approx

import bnlang
from bnlang.learning import unknowns

HEAD = "var K : {a, b, c}; var X, W, Y, Z : real\nK ~ ?\n(X, W) ~ ?\n"


def rows(count=60, offset=0.0):
    rng = np.random.default_rng(1)
    k = np.sort(rng.integers(3, size=count))
    x, w, y, z = rng.normal(size=(4, count))
    return pl.DataFrame(
        {
            "K": np.array(list("abc"))[k],
            "X": x + offset,
            "W": w + x,
            "Y": k + (k + 1) * x + y + offset,
            "Z": y * k + z - w,
        }
    )


def numbers(network, name="Y"):
    normal = network.nodes[name].distribution
    return np.concatenate([array.ravel() for array in (normal.intercepts, normal.slopes, normal.covariances)])


@pytest.mark.parametrize("shared", [False, True])
@pytest.mark.parametrize("diagonal", [False, True])
def test_maximum_likelihood_is_least_squares(shared, diagonal):
    data, flags = rows(), f"shared: {shared}, diagonal: {diagonal}".lower()
    learned = learn(HEAD + f"(Y, Z) | K, X, W ~ normal(mean: ?, cov: ?, {flags})", data, estimate="ml")
    normal, residuals = learned.nodes["Y"].distribution, []
    for at, part in enumerate(data.partition_by("K")):
        design, targets = np.c_[np.ones(len(part)), part["X", "W"]], part["Y", "Z"].to_numpy()
        coefficients = np.linalg.lstsq(design, targets)[0]
        assert np.c_[normal.intercepts[at], normal.slopes[at]] == approx(coefficients.T)
        residuals.append(targets - design @ coefficients)
    for covariance, own in zip(normal.covariances, residuals, strict=True):
        expected = np.cov((np.concatenate(residuals) if shared else own).T, bias=True)
        assert covariance == approx(np.diag(expected) if diagonal else expected)


@pytest.mark.parametrize("cut", [1, 25])
@pytest.mark.parametrize(
    "statement",
    [
        "Y, Z | K ~ normal(mean: ?, sd: ?)",
        "Y, Z | X ~ ?",
        "(Y, Z) | K, X, W ~ normal(mean: ?, cov: ?)",
        "(Y, Z) | K, X ~ normal(mean: ?, cov: ?, shared: true)",
        "(Y, Z) | K ~ normal(mean: ? + ? * W, cov: ?, diagonal: true, shared: true)",
        "Y, Z | K ~ normal(mean: 2 * X + (K == b), sd: ?)",
        "(Y, Z) | K, X ~ normal(mean: ?, cov: [1, 2], diagonal: true)",
        "Y, Z | K ~ table { a -> normal(0, 1); b -> normal(1, 2) worth 3; else -> normal(0 worth 1, 2 worth 4) }",
        "Y, Z ~ normal(mean: 1 + 2 * X, sd: 1, parents: normal(0, 1)) worth 5",
    ],
)
def test_two_batches_equal_one(statement, cut):
    """The first batch lacks a class, or is a single row."""
    data = rows()
    whole = learn(HEAD + statement, data)
    with warnings.catch_warnings(action="ignore", category=bnlang.Notice):
        second = learn(learn(HEAD + statement, data[:cut]), data[cut:])
    for name in "XYZ":
        assert numbers(second, name) == approx(numbers(whole, name), rel=2e-9, abs=2e-9)


def test_a_prior_is_pooled_with_the_data():
    learned = learn("var X : real\nX ~ normal(mean: 0, sd: 1) worth 2", {"X": [3.0, 5.0]})
    assert numbers(learned, "X") == approx([2, np.var([-1, 1, 3, 5])])
    known = learn("var X : real\nX ~ normal(mean: 0 worth 2, sd: 1/2)", {"X": [3.0, 5.0]})
    assert known.source.text.endswith("normal(mean: 2 worth 4, sd: 1/2)")


def test_the_log_likelihood_is_that_of_the_written_model():
    data = rows(20)
    learned = learn(HEAD + "Y | K, X ~ ?\nZ ~ normal(mean: Y, sd: 2)", data)
    each = [bnlang.infer(learned, [], given=row).log_evidence for row in data.to_dicts()]
    assert learned.report.log_likelihood == approx(sum(each))


def test_a_large_offset_costs_no_digits():
    model = HEAD + "(Y, Z) | K, X ~ ?"
    plain, far = (
        learn(learn(model, data[:30]), data[30:]).nodes["Y"].distribution for data in (rows(), rows(offset=1e9))
    )
    assert far.slopes == approx(plain.slopes, abs=1e-5) and far.covariances == approx(plain.covariances, abs=1e-5)


def test_a_loop_learns_one_regression():
    walk = np.random.default_rng(0).normal(size=(50, 3)).cumsum(axis=1)
    model = "var X[3] : real\nX[1] ~ ?\nfor t in 2..3 { X[t] | X[t - 1] ~ ? }"
    learned = learn(model, {f"X[{t + 1}]": walk[:, t] for t in range(3)})
    assert numbers(learned, "X[3]")[1::-1] == approx(np.polyfit(walk[:, :2].ravel(), walk[:, 1:].ravel(), 1))
    assert "* X[t - 1]" in learned.source.text


@pytest.mark.parametrize("last", [0.1, None])
def test_a_constant_column_favours_no_class(last):
    data = {"C": [False] * 4 + [True] * 2, "X": [0.1] * 5 + [last]}
    with pytest.warns(bnlang.Notice, match="no spread in X"):
        learned = learn("var C : bool; var X : real\nC ~ 0.25\nX | C ~ ?", data)
    assert bnlang.infer(learned, ["C"], given={"X": 7})["C"]["true"] == approx(0.25, abs=1e-4)


@pytest.mark.parametrize(
    "column, message",
    [
        (pl.when(pl.col("K") == "b").then(1e9).otherwise("Z"), "variance of Z would be 0 when K = b"),
        (2 * pl.col("Y") + 1, "Y, Z are collinear when K = a"),
    ],
)
def test_degenerate_classes_are_smoothed_or_else_named(column, message):
    model, data = HEAD + "(Y, Z) | K ~ ?", rows().with_columns(Z=column)
    assert np.isfinite(learn(model, data).report.log_likelihood)
    with pytest.raises(bnlang.Error, match=message):
        learn(model, data, estimate="ml")


def test_refit_learns_a_fixed_normal_afresh():
    learned = learn("var X, Y : real\nX ~ normal(5, 5)\nY ~ normal(9 * X, 1)", rows(), refit=True)
    assert numbers(learned)[1::-1] == approx(np.polyfit(rows()["X"], rows()["Y"], 1))


@pytest.mark.parametrize("last_class", [True, None])
def test_a_narrow_class_stays_narrow_beside_a_wide_one(last_class):
    x = np.random.default_rng(0).normal(size=100) * np.repeat([1e-3, 1e3], 50)
    learned = learn(
        "var C : bool; var X : real\nC ~ ?\nX | C ~ ?", {"C": [False] * 50 + [True] * 49 + [last_class], "X": x}
    )
    assert learned.nodes["X"].distribution.covariances[:, 0] == approx([x[50:].var(), x[:50].var()], rel=0.05)


def test_a_normal_that_no_data_reaches_is_never_made_up():
    with pytest.raises(bnlang.Error, match="says nothing about U"):
        learn("var X, U : real\nX, U ~ ?", rows())
    refitted = learn("var X, U : real\nX, U ~ normal(3, 4)", rows(), refit=True)
    assert refitted.source.text.endswith("U ~ normal(3, 4)") and refitted.report.fixed == ("U",)


@pytest.mark.parametrize("estimate", ["posterior", "mean"])
@pytest.mark.parametrize(
    "rest",
    [
        "~ ?",
        "| K ~ normal(mean: ?, sd: ?)",
        "| K, X ~ normal(mean: ?, cov: ?, shared: true)",
        "| K ~ normal(mean: 2 * X, sd: ?)",
        "| K ~ normal(mean: ?, cov: 4)",
        "| K ~ table { a -> normal(0, 1); b -> normal(1, 2, smoothing: 3) worth 3; c -> ? }",
        "~ normal(mean: 1 + 2 * X, sd: 1, parents: normal(0, 1)) worth 5",
    ],
)
def test_like_variables_learn_as_they_would_alone(rest, estimate, monkeypatch):
    """Among them are a constant one and one with blanks, and no row has the class c."""
    head, names = "var K : {a, b, c}; var X, W, Flat, Y, Z : real\nK, X ~ ?\n", ["W", "Flat", "Y", "Z"]
    data = rows().filter(pl.col("K") != "c").with_columns(Flat=0.1, Y=pl.when(pl.col("X") > 0).then("Y"))
    models = [f"{head}{', '.join(names)} {rest}", head + "\n".join(f"{name} {rest}" for name in names)]
    with warnings.catch_warnings(action="ignore", category=bnlang.Notice):
        stacked = [learn(model, data, estimate=estimate) for model in models]
        forbid_stacks(monkeypatch)
        alone = learn(models[1], data, estimate=estimate)
    for together in stacked:
        assert together.source.text.split() == alone.source.text.split()
        assert together.report.bic == approx(alone.report.bic)
        assert sorted(together.report.unreached) == sorted(alone.report.unreached)


def forbid_stacks(monkeypatch):
    monkeypatch.setattr(unknowns, "stacks_of", lambda marks: [[site] for site in marks.sites.values()])


def test_statements_of_one_form_keep_their_own_priors(monkeypatch):
    head = "var K : {a, b, c}; var X, W, Y, Z : real\nK ~ ?\n"
    first = learn(head + "X, W, Y, Z | K ~ ?", rows(40).with_columns(Y=pl.when(pl.col("X") > 0).then("Y")))
    stacks = [[site.target for site in each.sites] for each in unknowns.Unknowns(first).parameters]
    assert stacks == [["K"], ["X", "W", "Z"], ["Y"]]
    together = learn(first.source.text, rows(offset=3))
    forbid_stacks(monkeypatch)
    assert together.source.text == learn(first.source.text, rows(offset=3)).source.text


@pytest.mark.parametrize("seed", range(4))
def test_like_variables_are_smoothed_as_they_would_be_alone_under_em(seed, monkeypatch):
    rng = np.random.default_rng(seed)
    data = {"K": [*"aabbb", None], **{name: rng.normal(size=6) * 10.0 ** rng.normal(size=6) for name in "XYZ"}}
    model = "var K : {a, b}; var X, Y, Z : real\nK ~ ?\nX, Y, Z | K ~ ?"
    together = learn(model, data, iterations=5)
    forbid_stacks(monkeypatch)
    alone = learn(model, data, iterations=5)
    assert all(numbers(together, name) == approx(numbers(alone, name)) for name in "XYZ")


def test_a_fault_in_one_of_like_statements_is_shown_there():
    with pytest.raises(bnlang.Error, match=r":3:5: error: the variance of Y would be 0"):
        learn("var X, Y : real\nX ~ ?\nY ~ ?", {"X": [1.0, 2.0], "Y": [3.0, 3.0]}, estimate="ml")


def test_variables_of_one_statement_in_a_loop_are_tied_by_pass_only():
    model = "var A[2], B[2] : real\nfor t in 1..2 { A[t], B[t] ~ ? }"
    learned = learn(model, {"A[1]": [1.0, 2.0], "A[2]": [3.0, 6.0], "B[1]": [0.0, 0.0], "B[2]": [4.0, 4.0]})
    assert (numbers(learned, "A[2]"), numbers(learned, "B[1]")) == (approx([3, 3.5]), approx([2, 4]))
