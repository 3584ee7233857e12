"""Each question beyond marginals, against a joint table multiplied out by hand."""

import dataclasses
import itertools
import pickle

import numpy as np
import pytest
from mixed_networks import mixed_network
from pytest import approx
from random_networks import flat, possible_findings, random_network
from scipy import integrate, stats

import bnlang
from bnlang.inference.planning import reduction
from bnlang.inference.questions import explain, posteriors, sensitivity
from bnlang.model.distributions import cases
from bnlang.model.distributions.table import Table

PAIR = "var A, B : bool\nA ~ 0.2\nB | A ~ table { true -> 0.9; false -> 0.1 }\n"


def posterior(net, names, given, do=()):
    """The joint posterior of some variables, with an axis for each."""
    axis = {name: number for number, name in enumerate(net.variables)}
    operands = []
    for name, node in net.nodes.items():
        if name not in do:
            operands += [node.distribution.dense(net.parent_sizes(name)), [axis[v] for v in (*node.parents, name)]]
    for name, value in {**given, **dict(do)}.items():
        weights = value if isinstance(value, dict) else {value: 1.0}
        operands += [np.array([weights.get(state, 0) for state in net.variables[name].states]), [axis[name]]]
    table = np.einsum(*operands, [axis[name] for name in names], optimize="greedy")
    return table / table.sum()


@pytest.fixture(params=range(24))
def case(request, monkeypatch):
    """A network, findings of every kind, and the unobserved variables in a random order."""
    seed = request.param
    if seed % 2:
        monkeypatch.setattr(reduction, "_SMALL_LINK", 0)
        monkeypatch.setattr(cases, "_ALWAYS_DENSE", 0)
        monkeypatch.setattr(posteriors, "_WORTH_COMPILING", 0)
    if seed % 4 > 1:
        monkeypatch.setattr(explain, "_MOST_ASKED_IN_TURN", 0)
    kinds = {"kinds": ("table", "table", "function")} if seed % 3 == 0 else {}
    net, rng = random_network(seed, **kinds), np.random.default_rng(seed)
    given = dict(list(possible_findings(net, rng).items())[:4])
    free = [str(name) for name in rng.permutation([name for name in net.variables if name not in given])]
    given[free[-1]] = {state: rng.uniform(0.1, 2) for state in net.variables[free[-1]].states}
    return net, given, free


@pytest.mark.parametrize("method", ["enumerate", "exact"])
def test_joint(case, method):
    net, given, free = case
    names = [*free[:3], next(iter(given))][: 3 + (len(given) > 1)]
    rows = bnlang.infer(net, names, given, method=method, joint=True).joint
    assert [tuple(row["states"].values()) for row in rows] == [
        *itertools.product(*(net.variables[n].states for n in names))
    ]
    assert [row["p"] for row in rows] == approx(posterior(net, names, given).ravel(), abs=1e-12)


def test_joint_by_sampling():
    net = bnlang.load("asia")
    names = list(net.variables)[:3]
    given = {list(net.variables)[-1]: net.variables[list(net.variables)[-1]].states[0]}
    rows = bnlang.infer(net, names, given, method="gibbs", joint=True, seed=1).joint
    for row, chance in zip(rows, posterior(net, names, given).ravel(), strict=True):
        assert row["p"] == approx(chance, abs=4 * row["error"])


@pytest.mark.parametrize("method", ["enumerate", "exact"])
def test_most_likely(case, method):
    net, given, free = case
    for targets in (free[:1], free[:3], None, None, None):  # Repeats bring in the standing plan.
        found = bnlang.infer(net, targets, given, method=method, most_likely=True).most_likely
        assert sorted(found["states"]) == sorted(targets or free)
        table = posterior(net, list(found["states"]), given)
        at = tuple(net.variables[name].state_index(state) for name, state in found["states"].items())
        assert (found["p"], table[at]) == approx((table.max(), table.max()))


def test_most_likely_where_the_chance_underflows():
    model = (
        "var X[3000] : bool\nX[1] ~ 0.5\nfor i in 2..3000 { X[i] | X[i - 1] ~ table { true -> 0.6; false -> 0.45 } }"
    )
    net = bnlang.parse(model)
    for _ in range(2):
        found = bnlang.infer(net, most_likely=True).most_likely
        assert set(found["states"].values()) == {"true"}
        assert found["log_p"] == approx(np.log(0.5) + 2999 * np.log(0.6))


def test_most_likely_through_a_formula_over_many_parents():
    priors = "\n".join(f"X[{i}] ~ {i / 1000}" for i in range(1, 101))
    net = bnlang.parse(f"var X[100], Y : bool\n{priors}\nY = sum(X) >= 2")
    states = bnlang.infer(net, given={"Y": True}, most_likely=True).most_likely["states"]
    assert [name for name, state in states.items() if state == "true"] == ["X[99]", "X[100]"]


def test_interventions_with_evidence(case):
    net, given, free = case
    do = {free[0]: net.variables[free[0]].states[-1]}
    with np.errstate(invalid="ignore"):
        expected = {name: posterior(net, [name], given, do) for name in free[1:]}
    for candidate in (pickle.loads(pickle.dumps(net)), net, net, net):
        if np.isnan(expected[free[1]]).any():
            with pytest.raises(bnlang.Error, match="impossible"):
                bnlang.infer(candidate, given=given, do=do, method="exact")
        else:
            answer = bnlang.infer(candidate, free[1:], given, do, method="exact")
            assert list(flat(answer).values()) == approx(np.concatenate(list(expected.values())), abs=1e-12)


@pytest.mark.parametrize("seed", range(12))
def test_independence_and_blankets(seed):
    net = random_network(seed, count=7, zeros=0, sizes=(2, 3), most_parents=2, kinds=("table",))
    rng = np.random.default_rng(seed)

    def is_independent(first, second, known):
        table = posterior(net, [*known, first, second], {})
        product = table.sum(-1, keepdims=True) * table.sum(-2, keepdims=True) / table.sum((-1, -2), keepdims=True)
        return np.abs(table - product).max() < 1e-14

    for _ in range(10):
        first, second, *known = map(str, rng.permutation(list(net.variables))[: rng.integers(2, 6)])
        assert bnlang.independent(net, first, second, known) == is_independent(first, second, known)
    for name in net.variables:
        others = [other for other in net.variables if other != name]
        needed = [other for other in others if not is_independent(name, other, [o for o in others if o != other])]
        assert bnlang.blanket(net, name) == needed


def test_jointly_normal_variables_and_the_models_own_findings_count():
    petals = bnlang.load("petals")
    assert not bnlang.independent(petals, "Length", "Width", ["Kind"])
    assert bnlang.independent(petals, "Weight", "Width", ["Length"])
    assert bnlang.blanket(petals, "Width") == ["Kind", "Length"]
    assert not bnlang.independent(bnlang.load("coffee"), "Weakest", "Strongest")


def test_findings_and_next_tests(case):
    net, given, (target, *candidates) = case
    report = bnlang.explain(net, target, net.variables[target].states[0], given)
    assert report.probability == approx(posterior(net, [target], given)[0])
    assert {finding["variable"]: finding["without"] for finding in report.findings} == approx(
        {name: posterior(net, [target], {n: v for n, v in given.items() if n != name})[0] for name in given}
    )

    def entropy(*names):
        chances = posterior(net, names, given)
        return -(chances[chances > 0] * np.log2(chances[chances > 0])).sum()

    assert {test["variable"]: test["bits"] for test in report.next} == approx(
        {name: entropy(target) + entropy(name) - entropy(target, name) for name in candidates}, abs=1e-10
    )
    assert [test["bits"] for test in report.next] == sorted((test["bits"] for test in report.next), reverse=True)


def test_sensitivity_of_tables(case):
    net, given, (target, *_) = case
    report = bnlang.explain(net, target, net.variables[target].states[0], given)
    for entry in report.sensitivity[:: 1 + len(report.sensitivity) // 12]:
        node = net.nodes[entry["variable"]]
        if isinstance(node.distribution, Table):
            values = node.distribution.values.copy()
            row = values[tuple(net.variables[parent].state_index(entry["row"][parent]) for parent in node.parents)]
            state = net.variables[node.name].state_index(entry["state"])
            rest = np.where(np.arange(len(row)) == state, 0, row if row[state] < 1 else 1)
            row += 1e-8 * (np.eye(len(row))[state] - rest / rest.sum())
            moved = net.with_nodes([dataclasses.replace(node, distribution=Table(values))])
            slope = (posterior(moved, [target], given)[0] - report.probability) / 1e-8
            assert entry["derivative"] == approx(slope, abs=1e-6, rel=1e-3)


def test_sensitivity_of_weights_and_wildcard_rows():
    model = """
    var A, B, C, D : bool
    var S : {{x, y, z}}
    A ~ 0.3; B ~ 0.6; S ~ [0.2, 0.3, 0.5]
    C ~ noisy_or(A: {0}, S != x: {1}, leak: {2})
    D | S, C ~ table {{ x, * -> {3}; *, true -> noisy_or(B: {4}); else -> {5} }}
    """
    numbers = np.array([0.71, 0.42, 0.03, 0.24, 0.85, 0.16])

    def chance(values):
        return bnlang.infer(bnlang.parse(model.format(*values)), given={"D": True})["A"]["true"]

    report = bnlang.explain(bnlang.parse(model.format(*numbers)), "A", given={"D": True})
    found = {entry["value"]: entry for entry in report.sensitivity if entry["state"] == "true"}
    for number, step in zip(numbers, np.eye(6) * 1e-6, strict=True):
        assert found[number]["derivative"] == approx((chance(numbers + step) - chance(numbers - step)) / 2e-6, abs=1e-7)
    assert (found[0.42]["row"], found[0.42]["kind"], found[0.24]["row"]) == ({"S": ["y", "z"]}, "weight", {"S": "x"})


def test_sensitivity_of_an_event_too_rare_for_its_reciprocal():
    net = bnlang.parse("var A, B : bool\nA ~ 1e-305\nB | A ~ table { true -> 0.5; false -> 0 }")
    slopes = [e["derivative"] for e in bnlang.explain(net, "B").sensitivity if e["state"] == "true"]
    assert slopes[:2] == approx([1, 0.5])


def test_of_too_many_numbers_the_most_sensitive_are_listed(monkeypatch):
    net = bnlang.load("commute")
    whole = bnlang.explain(net, "Late").sensitivity
    monkeypatch.setattr(sensitivity, "MOST_LISTED", 4)
    listed = bnlang.explain(net, "Late").sensitivity
    assert [abs(entry["derivative"]) for entry in listed] == [abs(entry["derivative"]) for entry in whole[:4]]


def test_sensitivity_of_the_branches_of_a_formula():
    model = """
    var A, B, C, D : bool
    var N : 0..2
    A ~ 0.3; N ~ [0.2, 0.3, 0.5]
    B ~ if A then {0} else {1}
    C ~ if A and N > 0 then {2} else if B then {3} else {4}
    D ~ if C or B then 0.95 else 0.15
    """
    numbers = np.array([0.71, 0.42, 0.03, 0.24, 0.85])

    def chance(values):
        return bnlang.infer(bnlang.parse(model.format(*values)), given={"D": True, "N": 1})["A"]["true"]

    report = bnlang.explain(bnlang.parse(model.format(*numbers)), "A", given={"D": True, "N": 1})
    found = {round(entry["value"], 9): entry for entry in report.sensitivity if entry["state"] == "true"}
    for number, step in zip(numbers, np.eye(5) * 1e-6, strict=True):
        assert found[number]["derivative"] == approx((chance(numbers + step) - chance(numbers - step)) / 2e-6, abs=1e-7)
    assert [(found[n]["kind"], found[n]["row"]) for n in (0.42, 0.85)] == [
        ("formula", {"A": "false"}),
        ("formula", {"B": "false"}),
    ]


@pytest.mark.parametrize("seed", range(12))
def test_measurements_are_withdrawn_as_a_query_without_them_says(seed, monkeypatch):
    monkeypatch.setattr(explain, "_MOST_ASKED_IN_TURN", 0)
    net = mixed_network(seed)
    target = next(name for name, variable in net.variables.items() if len(variable.domain) > 1)
    given = {n: v for n, v in bnlang.sample(net, 1, seed=seed).row(0, named=True).items() if n != target}
    given = dict(list(given.items())[seed % 3 :])
    report = bnlang.explain(net, target, given=given)
    for finding in report.findings:
        others = {name: value for name, value in given.items() if name != finding["variable"]}
        assert finding["without"] == approx(bnlang.infer(net, target, others, method="enumerate")[target][report.state])
    assert len(report.findings) == len(given)


def test_each_of_thousands_of_findings_is_withdrawn():
    net = bnlang.parse("""
    var Y, X[2001] : bool
    var Z[3] : real
    Y ~ 0.5
    X | Y ~ table { true -> 0.9; false -> 0.1 }
    Z | Y ~ table { true -> normal(mean: 1, sd: 1); false -> normal(mean: -1, sd: 1) }
    """)
    given = {f"X[{at}]": at % 2 == 1 for at in range(1, 2002)} | {"Z[1]": 0.5, "Z[2]": -0.5}
    without = {finding["variable"]: finding["without"] for finding in bnlang.explain(net, "Y", given=given).findings}
    odds = {"X[1]": 1, "X[2]": 81, "X[2001]": 1, "Z[1]": 9 / np.e, "Z[2]": 9 * np.e}
    assert {name: without[name] for name in odds} == approx({name: o / (1 + o) for name, o in odds.items()}, rel=1e-9)
    outlier = bnlang.explain(net, "Y", given=given | {"Z[3]": -1e7}).findings[0]
    assert (outlier["variable"], outlier["without"]) == ("Z[3]", approx(0.9))


def test_the_loss_that_an_observation_saves():
    net = bnlang.parse(PAIR + "decision Act : {go, stay}\nloss Act | A = table { true -> [0, 10]; false -> [2, 0] }")
    (test,) = bnlang.explain(net, "A").next
    assert (test["bits"], test["loss_saved"]) == approx((0.357751, 1.6 - (0.08 * 2 + 0.02 * 10)), abs=1e-6)


@pytest.mark.parametrize(
    "ask, message",
    [
        (lambda net: bnlang.infer(net, most_likely=True, method="gibbs"), "cannot prove"),
        (lambda net: bnlang.infer(net, most_likely=True, joint=True), "not both"),
        (lambda net: bnlang.infer(net, joint=True), "combinations"),
        (lambda net: bnlang.infer(net, "X", most_likely=True, memory="1MB"), "needs .* of memory"),
        (lambda net: bnlang.explain(net, "Y", given={"Y": True}), "already known"),
        (lambda net: bnlang.independent(net, "X", "X[2]"), "both sides"),
    ],
)
def test_refusals(ask, message):
    net = bnlang.parse("var H, X[40], Y : bool\nH ~ 0.5\nX, Y | H ~ table { true -> 0.7; false -> 0.2 }")
    with pytest.raises(bnlang.Error, match=message):
        ask(net)


def test_questions_with_real_variables():
    net = bnlang.parse("""
    var C : bool
    var X, Y : real
    C ~ 0.3
    X | C ~ table { true -> normal(mean: 2, sd: 0.2); false -> normal(mean: 0, sd: 3) }
    Y ~ normal(mean: X, sd: 1)
    """)

    def surprise(x):
        density = 0.3 * stats.norm.pdf(x, 2, 0.2) + 0.7 * stats.norm.pdf(x, 0, 3)
        return -density * np.log(density)

    nats = integrate.quad(surprise, -30, 30, points=[1, 2, 3])[0]
    nats -= 0.3 * stats.norm(2, 0.2).entropy() + 0.7 * stats.norm(0, 3).entropy()
    first, second = bnlang.explain(net, "C").next
    assert (first["variable"], second["variable"], first["bits"]) == ("X", "Y", approx(nats / np.log(2), abs=1e-4))

    answer, report = bnlang.infer(net, given={"Y": 1.5}), bnlang.explain(net, "C", given={"Y": 1.5})
    chance = answer["C"]["true"]
    assert report.findings == [{"variable": "Y", "value": 1.5, "without": approx(0.3)}]
    assert abs(report.sensitivity[0]["derivative"]) == approx(chance * (1 - chance) / 0.21)
    for method in ("enumerate", "exact"):
        best = bnlang.infer(net, given={"Y": 1.5}, most_likely=True, method=method)
        assert (best.most_likely["p"], best.log_evidence) == approx((max(chance, 1 - chance), answer.log_evidence))
    with pytest.raises(bnlang.Error, match="X has no states"):
        bnlang.infer(net, ["C", "X"], joint=True)


RARE = """
var Fault, Warning, Seen : bool
decision Act : {go, stop}
Fault ~ CHANCE
Warning | Fault ~ table { true -> 0.9; false -> 0.3 }
Seen | Warning ~ table { true -> 0.9; false -> 0.3 }
loss Act = if Act == stop then 10 else COST * (Seen and Warning and Fault)
"""


def test_sampling_does_not_advise_where_an_undrawn_outcome_decides():
    net = bnlang.parse(RARE.replace("CHANCE", "1e-7").replace("COST", "1e10"))
    assert bnlang.infer(net, "Act", {"Seen": True}).decisions["Act"]["best"] == "stop"
    with pytest.raises(bnlang.NotConverged, match="cannot settle Act"):
        bnlang.infer(net, "Act", {"Seen": True}, method="gibbs", seed=1)


def test_sampling_gives_no_mean_that_an_undrawn_outcome_decides():
    level = "var Level : real\nLevel ~ normal(mean: 1e7 * (Fault and Warning), sd: 1)"
    net = bnlang.parse(RARE.replace("CHANCE", "1e-7").replace("COST", "1") + level)
    with pytest.raises(bnlang.NotConverged, match="cannot settle Level"):
        bnlang.infer(net, "Level", {"Seen": True}, method="gibbs", seed=1)


def test_sampling_advises_on_a_tie():
    # P(Warning, Fault | Seen) = 0.405 / 0.66, so both actions risk 10.
    net = bnlang.parse(RARE.replace("CHANCE", "0.5").replace("COST", "6.6 / 0.405"))
    risks = bnlang.infer(net, "Act", {"Seen": True}, method="gibbs", seed=1).decisions["Act"]["risks"]
    assert risks == approx({"go": 10, "stop": 10}, abs=0.2)


def test_sampled_means_and_risks_lie_within_their_errors():
    more = """
    var Level : real
    var Count : 0..5
    Level ~ normal(mean: 3 * Fault + Count, sd: 1)
    Count ~ binomial(5, if Warning then 0.7 else 0.2)
    """
    net = bnlang.parse(RARE.replace("CHANCE", "0.3").replace("COST", "50") + more)
    exact, scores = bnlang.infer(net, given={"Seen": True}), []
    assert exact.mean_errors is exact.risk_errors is None
    for seed in range(30):
        parts = bnlang.infer(net, given={"Seen": True}, method="gibbs", seed=seed, tolerance=0.01).to_dict()
        gaps = [parts["moments"][name]["mean"] - exact.moments[name]["mean"] for name in ("Level", "Count")]
        gaps.append(parts["decisions"]["Act"]["risks"]["go"] - exact.decisions["Act"]["risks"]["go"])
        errors = [parts["mean_errors"]["Level"], parts["mean_errors"]["Count"], parts["risk_errors"]["Act"]["go"]]
        scores.append(np.divide(gaps, errors))
        assert parts["risk_errors"]["Act"]["stop"] == approx(0, abs=1e-12)
    assert all(0.3 < spread < 1.3 for spread in np.sqrt(np.mean(np.square(scores), axis=0)))


def test_else_rows_and_compound_conditions_are_told_apart():
    from bnlang.views.explanation import explanation_text

    net = bnlang.parse("""
    var A, B, C, D : bool
    A, B ~ 0.3
    C | A ~ table { true -> 0.9; else -> 0.2 }
    D ~ noisy_or(A and B: 0.5, B or C: 0.2)
    """)
    text = explanation_text(bnlang.explain(net, "A", given={"D": True}), 20)
    assert all(label in text for label in ("| else)", "weight of condition 1", "weight of condition 2"))


def test_each_result_of_a_formula_is_shown():
    from bnlang.views.explanation import explanation_text

    net = bnlang.parse("var A, B, C : bool\nA, B ~ 0.3\nC ~ if A == B then 0.9 else 0.2")
    lines = explanation_text(bnlang.explain(net, "C"), 20).splitlines()
    # P(C) = 0.58 * 0.9 + 0.42 * 0.2
    assert sorted(line.split()[1].lstrip("+-") for line in lines if "formula for C" in line) == ["0.42", "0.58"]


def test_a_sampled_mean_and_risk_are_shown_with_their_errors():
    from bnlang.views.table import plain_table

    level = "var Level : real\nLevel ~ normal(mean: 3 * Fault, sd: 1)"
    net = bnlang.parse(RARE.replace("CHANCE", "0.3").replace("COST", "50") + level)
    sampled = bnlang.infer(net, given={"Seen": True}, method="gibbs", seed=1)
    assert [text.count("standard error up to") for text in (plain_table(sampled), sampled._repr_html_())] == [2, 2]
    assert "standard error" not in plain_table(bnlang.infer(net, given={"Seen": True}))
