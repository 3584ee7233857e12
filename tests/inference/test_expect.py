import itertools
import math
import pickle

import numpy as np
import pytest
from mixed_networks import combination_of, findings_of, mixed_network, random_rows_for, reals_of, worlds
from pytest import approx
from random_networks import random_network

import bnlang
from bnlang.data.rows import Rows
from bnlang.inference.outcome import TooLarge
from bnlang.inference.rows import noisy, runners
from bnlang.inference.rows.expectations import expect
from bnlang.model.distributions.noisy import Noisy


@pytest.fixture(autouse=True, params=["numpy", "compiled"])
def executor(request, monkeypatch):
    monkeypatch.setattr(runners, "_repays_compiling", lambda spent: request.param == "compiled")


def column(*states):
    return np.array(states, np.int8)


def add_levels(gate, parents, child, weight, leak, effects):
    """Lists every way that the leak and the causes can draw levels whose highest is the child's."""
    draws = [gate.levels[-1], *(effect[parents[at]] for at, effect in gate.effects.items())]
    ways = [way for way in itertools.product(range(gate.size), repeat=len(draws)) if max(way) == child]
    chances = np.array([math.prod(draw[level] for draw, level in zip(draws, way, strict=True)) for way in ways])
    for way, share in zip(ways, weight * chances / chances.sum(), strict=True):
        leak[way[0]] += share
        for at, counts, level in zip(gate.effects, effects, way[1:], strict=True):
            counts[parents[at], level] += share


@pytest.mark.parametrize("seed", range(30))
def test_counts_match_enumeration(seed, monkeypatch):
    if seed % 2:
        monkeypatch.setattr(noisy, "_MOST_ENTRIES", 0)
    net, rng = random_network(seed, 7), np.random.default_rng(seed)
    rows, weights = random_rows_for(net, rng, 35), rng.random(35)
    names = [name for name in net.variables if rng.random() < 0.7]
    found = expect(net, rows, names, weights)
    posteriors = [worlds(net, findings_of(rows, row)) for row in range(rows.count)]
    assert found.log_likelihood == approx(weights @ [total for total, _ in posteriors])
    for name in names:
        node, (counts,) = net.nodes[name], found.counts[name]
        table = np.zeros((*net.parent_sizes(name), node.distribution.size))
        for weight, (_, own) in zip(weights, posteriors, strict=True):
            for states, chance, *_ in own:
                table[tuple(states[each] for each in (*node.parents, name))] += weight * chance
        if not isinstance(gate := node.distribution, Noisy):
            assert counts == approx(table, abs=1e-11)
            continue
        leak, effects = np.zeros(gate.size), [np.zeros(effect.shape) for effect in gate.effects.values()]
        for *parents, state in np.argwhere(table):
            add_levels(gate, parents, gate.level_of_state[state], table[(*parents, state)], leak, effects)
        for got, expected in zip([counts.leak, *counts.effects], [leak, *effects], strict=True):
            assert got == approx(expected, abs=1e-11)


@pytest.mark.parametrize("seed", range(30))
def test_moments_match_dense_normals(seed):
    net, rng = mixed_network(seed), np.random.default_rng(seed)
    rows, weights, reals = random_rows_for(net, rng, 12), rng.random(12), reals_of(net)
    names = [name for name in reals if rng.random() < 0.7]
    halves = [expect(net, rows.take(part), names, weights[part]) for part in np.split(np.arange(12), [8])]
    found = pickle.loads(pickle.dumps(halves[0] + halves[1]))
    posteriors = [worlds(net, findings_of(rows, row)) for row in range(rows.count)]
    assert found.log_likelihood == approx(weights @ [total for total, _ in posteriors])
    for node in (net.nodes[name] for name in names):
        lines = [reals.index(name) for name in (*node.parents, *node.group) if name in reals]
        moments, inputs = found.moments[node.group[0]], node.distribution.slopes.shape[2]
        for at in range(len(moments.weight)):
            cases = [
                (weight * chance, mean[lines], covariance[np.ix_(lines, lines)])
                for weight, (_, own) in zip(weights, posteriors, strict=True)
                for states, chance, mean, covariance in own
                if combination_of(node, states) == at
            ]
            total = sum(case[0] for case in cases)
            assert moments.weight[at] == approx(total, abs=1e-10)
            if total > 1e-9:
                centre = sum(weight * mean for weight, mean, _ in cases) / total
                scatter = sum(weight * (own + np.outer(mean - centre, mean - centre)) for weight, mean, own in cases)
                yy = scatter[inputs:, inputs:]
                assert [*moments.x[at], *moments.y[at]] == approx(centre, abs=1e-8)
                assert np.hstack([moments.xx[at], moments.xy[at]]) == approx(scatter[:inputs], abs=1e-8)
                assert moments.yy[at] == approx(np.diag(yy) if node.distribution.is_diagonal else yy, abs=1e-8)


def test_evidence_that_drifts_past_the_range_of_floats_and_returns():
    net = bnlang.parse("""
        var A, B, Up[400], Down[400] : bool
        A ~ 0.3
        B = A
        Up | A ~ table { true -> 0.999; false -> 0.001 }
        Down | B ~ table { true -> 0.001; false -> 0.999 }
    """)
    states = {name: column(0, -1) for name in net.variables if "[" in name} | {"Up[1]": column(0, 0)}
    found = expect(net, Rows(2, states), ["A"])
    assert found.counts["A"][0][0] == approx(0.3 + 0.2997 / 0.3004)
    assert found.log_likelihood == approx(400 * math.log(0.999 * 0.001) + math.log(0.3004))


def test_a_long_hidden_chain():
    net = bnlang.parse("""
        var H[600], O[600] : bool
        H[1] ~ 0.5
        for t in 2..600 { H[t] | H[t - 1] ~ table { true -> 0.7; false -> 0.2 } }
        for t in 1..600 { O[t] | H[t] ~ table { true -> 0.01; false -> 0.002 } }
    """)
    found = expect(net, Rows(1, {f"O[{t}]": column(0) for t in range(1, 601)}), ["H[300]"])
    answer = bnlang.infer(net, "H[300]", {f"O[{t}]": True for t in range(1, 601)})
    assert found.log_likelihood == approx(answer.log_evidence)
    assert found.counts["H[300]"][0].sum(axis=0) == approx(list(answer["H[300]"].values()))


def test_complete_families_are_counted_before_learning():
    net = bnlang.parse("var A, B : bool\nvar X : real\nA ~ ?\nB | A ~ ?\nX | A ~ normal(mean: ?, sd: ?)")
    measured = 1e15 + np.array([1.0, 3, 8])
    found = expect(net, Rows(3, {"A": column(0, 0, 1), "B": column(0, 1, 1)}, {"X": measured}), ["B", "X"])
    assert found.counts["B"][0].tolist() == [[1, 1], [0, 1]]
    assert (found.moments["X"].y - 1e15).tolist() == [[2], [8]] and found.moments["X"].yy.tolist() == [[2], [0]]
    assert math.isnan(found.log_likelihood)


def test_a_zero_that_learning_changes_is_not_pruned():
    text, rows = "var A, B : bool\nA ~ {}\nB | A ~ table {{ true -> 0.9; false -> 0.1 }}", Rows(1, {"B": column(0)})
    assert expect(bnlang.parse(text.format(0)), rows, ["A"]).counts["A"][0] == approx([0, 1])
    assert expect(bnlang.parse(text.format(0.5)), rows, ["A"]).counts["A"][0] == approx([0.9, 0.1])


def test_an_impossible_row_is_located():
    net = bnlang.parse("var A, B, C : bool\nA ~ 0.5\nB = A\nC = A")
    with pytest.raises(bnlang.Error, match=r"row 3.*impossible"):
        expect(net, Rows(3, {"B": column(0, 1, 0), "C": column(0, -1, 1)}), ["A"])


def test_a_plan_past_the_memory_limit_is_refused():
    with pytest.raises(TooLarge):
        expect(random_network(1), Rows(1, {}), ["V8"], memory=100)
