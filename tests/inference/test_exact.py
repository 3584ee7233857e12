"""Exact answers, against closed forms and against enumeration."""

import contextlib
import itertools
import math
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import random_networks
from pytest import approx
from random_networks import flat, possible_findings, random_network

import bnlang
from bnlang.inference import tailored
from bnlang.inference.planning import reduction
from bnlang.model.distributions import cases
from bnlang.model.distributions.table import Table
from bnlang.model.network import Network, Node
from bnlang.model.variable import Domain, Variable

PAIR = "var A, B : bool\nA ~ 0.2\nB | A ~ table { true -> 0.9; false -> 0.1 }\n"


def test_the_textbook_burglary(ask):
    answer = ask(bnlang.load("burglary"), "Burglary", given={"JohnCalls": True, "MaryCalls": "yes"})
    assert answer["Burglary"]["true"] == approx(0.2841718354)
    assert answer.log_evidence == approx(math.log(0.002084100239))


def test_moments_of_numeric_states(ask):
    moments = ask(bnlang.load("dice")).moments
    assert moments["Roll"] == approx({"mean": 3.5, "sd": math.sqrt(35 / 12)})
    assert moments["Heads"] == approx({"mean": 1.75, "sd": math.sqrt(3.5 / 4 + 35 / 48)})
    assert "AllHeads" not in moments


def test_likelihoods_and_sets_of_states(ask):
    answer = ask(PAIR, "A", given={"A": {"true": 8, "false": 2}})
    assert (answer["A"]["true"], answer.log_evidence) == approx((0.5, math.log(3.2)))
    assert ask(bnlang.load("commute"), given={"Weather": ["sunny", "snow"]})["Weather"]["snow"] == approx(1 / 7)


def test_an_intervention_says_nothing_of_causes(ask):
    assert ask(PAIR, do={"B": True})["A"]["true"] == approx(0.2)
    assert ask(PAIR, do={"A": True})["B"]["true"] == approx(0.9)


@pytest.mark.parametrize("seed", range(60))
def test_plans_equal_enumeration(seed, monkeypatch):
    if seed % 2:  # Take the paths that only large tables and costly plans would.
        monkeypatch.setattr(reduction, "_SMALL_LINK", 0)
        monkeypatch.setattr(cases, "_ALWAYS_DENSE", 0)
        monkeypatch.setattr(tailored, "PRODUCTS_PER_FACTOR", 0)
    net, rng = random_network(seed), np.random.default_rng(seed)
    for _ in range(6):
        given = possible_findings(net, rng)
        free = [name for name in net.variables if name not in given]
        if free and rng.random() < 0.4:
            given[free[0]] = {state: rng.random() for state in net.variables[free[0]].states}
        targets = [name for name in net.variables if rng.random() < 0.3] if rng.random() < 0.5 else None
        expected = bnlang.infer(net, targets, given, method="enumerate")
        for candidate in (net, pickle.loads(pickle.dumps(net))):  # A copy has no standing plan.
            answer = bnlang.infer(candidate, targets, given, method="exact")
            assert flat(answer) == approx(flat(expected), abs=1e-12)
            assert answer.log_evidence == approx(expected.log_evidence, abs=1e-10)


@pytest.mark.parametrize("seed", range(15))
def test_the_order_of_variables_states_and_parents_changes_nothing(seed):
    net, rng = random_network(seed), np.random.default_rng(seed)
    shuffle = {name: rng.permutation(len(variable.domain)) for name, variable in net.variables.items()}
    variables = [Variable(n, Domain(tuple(v.states[s] for s in shuffle[n]))) for n, v in net.variables.items()]
    nodes = []
    for name, node in net.nodes.items():
        table = node.distribution.dense(net.parent_sizes(name))[np.ix_(*map(shuffle.get, (*node.parents, name)))]
        axes = rng.permutation(len(node.parents))
        nodes.append(Node(name, tuple(node.parents[a] for a in axes), Table(table.transpose(*axes, -1))))
    given = possible_findings(net, rng)
    shuffled = bnlang.infer(Network(variables[::-1], nodes), given=given, method="exact")
    assert flat(shuffled) == approx(flat(bnlang.infer(net, given=given, method="exact")), abs=1e-12)


def test_a_thousand_causes(ask_plan):
    model = "var X[1000], Y : bool\nX ~ 0.01\nY | X ~ noisy_or(0.3, leak: 0.01)"
    expected = 0.01 * (1 - 0.99 * 0.7 * 0.997**999) / (1 - 0.99 * 0.997**1000)
    assert ask_plan(model, "X[1]", given={"Y": True})["X[1]"]["true"] == approx(expected)


def test_the_sum_of_a_thousand_parents_is_binomial():
    net = bnlang.parse("var X[1000] : bool\nvar N : 0..1000\nX ~ 1/4\nN = sum(X)")
    counts = bnlang.infer(net, "N")["N"]
    for k in (0, 3, 250, 600):
        assert counts[str(k)] == approx(math.comb(1000, k) * 3 ** (1000 - k) / 4**1000, rel=1e-9, abs=0)
    answer = bnlang.infer(net, "X[7]", given={"N": 990})
    assert answer["X[7]"]["true"] == approx(0.99)
    assert answer.log_evidence == approx(math.log(math.comb(1000, 990) * 3**10) - 1000 * math.log(4))


def test_tiny_chances_keep_their_digits(ask):
    model = "var Part[8], Any, Noisy : bool\nPart ~ 1e-18\nAny = any(Part)\nNoisy | Part ~ noisy_or(0.5)"
    answer = ask(model)
    assert (answer["Any"]["true"], answer["Noisy"]["true"]) == approx((8e-18, 4e-18), rel=1e-12, abs=0)
    assert ask(model, given={"Noisy": True})["Part[3]"]["true"] == approx(1 / 8)


def test_thousands_of_findings_that_nearly_cancel(ask):
    model = "var Y, F[3000] : bool\nY ~ 0.5\nF | Y ~ table { true -> 0.9; false -> 0.1 }"
    answer = ask(model, "Y", given={f"F[{i}]": i <= 1501 for i in range(1, 3001)})
    assert answer["Y"]["true"] == approx(81 / 82)
    assert answer.log_evidence == approx(1499 * math.log(0.09) + math.log(0.41))


def test_a_posterior_of_1e_minus_250(ask):
    model = "var Y, F[250] : bool\nY ~ 0.5\nF | Y ~ table { true -> 0.01; false -> 0.1 }"
    answer = ask(model, "Y", given={f"F[{i}]": True for i in range(1, 251)})
    assert answer["Y"]["true"] == approx(1e-250, rel=1e-9, abs=0)


def test_an_effect_absent_against_a_thousand_strong_causes(ask):
    model = "var X[1000], Z, Y : bool\nX, Z ~ 0.5\nY | X, Z ~ noisy_or(0.9)"
    answer = ask(model, "Z", given={"Y": False} | {f"X[{i}]": True for i in range(1, 1001)})
    assert answer["Z"]["true"] == approx(1 / 11)


def test_evidence_that_swings_back_along_a_chain(ask_plan):
    model = """
    var S[1200], O[1200] : bool
    S[1] ~ 0.3
    for t in 2..1200 { S[t] = S[t - 1] }
    for t in 1..1200 { O[t] | S[t] ~ table { true -> 0.9; false -> 0.1 } }
    """
    answer = ask_plan(model, "S", given={f"O[{t}]": t <= 600 for t in range(1, 1201)})
    assert [row["true"] for row in answer.values()] == approx([0.3] * 1200)


def test_a_deep_chain():
    model = "var X[9000] : bool\nX[1] ~ 1\nfor t in 2..9000 { X[t] | X[t-1] ~ table { true -> 0.9999; false -> 1e-4 } }"
    assert bnlang.infer(bnlang.parse(model), "X[9000]")["X[9000]"]["true"] == approx((1 + 0.9998**8999) / 2)


def test_impossible_evidence_names_only_what_conflicts(ask):
    model = "var Source, Left, Right, Other, Spare : bool\nSource, Other, Spare ~ 0.5\nLeft = Source\nRight = Source"
    with pytest.raises(bnlang.Error, match="Left = true and Right = false cannot hold together"):
        ask(model, "Other", given={"Left": True, "Spare": True, "Right": False})


@pytest.mark.parametrize("seed", range(25))
def test_a_conflict_is_minimal(seed):
    net, rng = random_network(seed, zeros=0.5), np.random.default_rng(seed)

    def conflict(given):
        try:
            bnlang.infer(net, given=given, method="enumerate")
        except bnlang.Error as error:
            return {name: state for name, state in given.items() if f"{name} = {state}" in str(error)}
        return None

    guesses = ({name: str(rng.choice(v.states)) for name, v in net.variables.items()} for _ in range(200))
    named = next(filter(None, map(conflict, guesses)))
    assert conflict(named) == named
    assert not any(conflict(dict(rest)) for rest in itertools.combinations(named.items(), len(named) - 1))


def crowded_gates(causes, effects):
    rng = np.random.default_rng(0)
    weights = rng.uniform(0.01, 0.3, (effects, causes)).round(3)
    lines = [f"var C[{causes}], E[{effects}] : bool\nC ~ 0.1"]
    lines += [f"E[{j + 1}] ~ noisy_or(C: {row.tolist()}, leak: 0.01)" for j, row in enumerate(weights)]
    return bnlang.parse("\n".join(lines)), weights


def test_a_plan_past_the_limit_is_refused_with_its_size():
    net, _ = crowded_gates(22, 22)
    given = {f"E[{j}]": True for j in range(1, 23)}
    with pytest.raises(bnlang.Error, match=r"the exact plan needs .*[MG]B of memory, and the limit is 1 MB"):
        bnlang.infer(net, given=given, method="exact", memory="1MB")
    with pytest.raises(bnlang.Error, match="enumeration needs 168 MB"):
        bnlang.infer(net, given=given, method="enumerate", memory="1MB")


@pytest.mark.parametrize("causes", [20, 40])
def test_targets_too_many_for_one_plan_stay_exact(causes):
    net, weights = crowded_gates(causes, 30)
    answer = bnlang.infer(net, given={"E[1]": True}, memory="2MB")
    first_off = 0.99 * np.prod(1 - 0.1 * weights[0])
    off = 0.99 * np.prod(1 - 0.1 * weights[1:], axis=1)
    both_off = 0.99**2 * np.prod(0.9 + 0.1 * (1 - weights[0]) * (1 - weights[1:]), axis=1)
    assert answer.method == "exact"
    assert [answer[f"E[{j}]"]["false"] for j in range(2, 31)] == approx((off - both_off) / (1 - first_off))


def test_tables_too_many_for_one_plan_stay_exact():
    pairs = list(itertools.combinations(range(1, 17), 2))
    lines = [f'var "{i} {j}" : bool\n"{i} {j}" = C[{i}] and C[{j}]' for i, j in pairs]
    answer = bnlang.infer(bnlang.parse("\n".join(["var C[16] : bool\nC ~ 0.3", *lines])), memory="100kB")
    assert answer.method == "exact"
    assert [answer[f"{i} {j}"]["true"] for i, j in pairs] == approx([0.09] * len(pairs))


def test_threads_share_a_network():
    net, rng = random_network(3, count=12), np.random.default_rng(0)
    queries = [possible_findings(net, rng) for _ in range(200)]
    with ThreadPoolExecutor(4) as pool:
        answers = list(pool.map(lambda given: bnlang.infer(net, given=given, method="exact"), queries))
    for given, answer in list(zip(queries, answers, strict=True))[::10]:
        assert flat(answer) == approx(flat(bnlang.infer(net, given=given, method="enumerate")), abs=1e-12)


def test_a_first_query_imports_no_compiler():
    script = "import bnlang, sys; bnlang.infer(bnlang.load('coffee')); print({'numba', 'networkx'} & {*sys.modules})"
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "set()\n"


@pytest.mark.parametrize("seed", range(20))
def test_numbers_of_every_magnitude_keep_their_digits(seed, monkeypatch):
    def extreme_rows(rng, shape, zeros):
        rows = 10.0 ** -rng.choice([0, 1, 20, 120, 300], shape) * (rng.random(shape) > zeros)
        rows[..., 0] += rows.sum(-1) == 0
        return rows / rows.sum(-1, keepdims=True)

    monkeypatch.setattr(random_networks, "random_rows", extreme_rows)
    monkeypatch.setattr(reduction, "_SMALL_LINK", seed % 2 * 1000)
    net = random_network(seed, count=11, zeros=0.05, kinds=("table", "table", "table", "function"))
    rng = np.random.default_rng(seed)
    for _ in range(8):
        given = {name: str(rng.choice(v.states)) for name, v in net.variables.items() if rng.random() < 0.4}
        answers = []
        for candidate, method in ((net, "enumerate"), (net, "exact"), (pickle.loads(pickle.dumps(net)), "exact")):
            with contextlib.suppress(bnlang.Error):
                answers.append(bnlang.infer(candidate, given=given, method=method))
        assert len(answers) in (0, 3)
        for answer in answers[1:]:
            assert flat(answer) == approx(flat(answers[0]), rel=1e-9, abs=1e-305)
            assert answer.log_evidence == approx(answers[0].log_evidence, abs=1e-9)
