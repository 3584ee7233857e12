"""The noisy-OR sampler against enumeration."""

import itertools
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from pytest import approx

from bnlang.data.rows import MISSING
from bnlang.learning.causes import circuit as circuit_module
from bnlang.learning.causes.circuit import Chains, Circuit

CHAINS = 20_001


def circuit_of(matrix):
    """From [parent, child] weights, in which row 0 has the leaks."""
    parents, children = map(np.ascontiguousarray, np.nonzero(matrix))
    return Circuit(len(matrix), parents, children), matrix[parents, children]


def enumerated(matrix, row):
    """Every way to fill in the row, its log joint, and each unit's chance of being on."""
    blanks = np.flatnonzero(row == MISSING)
    states = np.tile(row, (2 ** len(blanks), 1)).astype(float)
    states[:, blanks] = list(itertools.product((0, 1), repeat=len(blanks)))
    log_off = (states @ np.log1p(-matrix))[:, 1:]
    logs = np.where(states[:, 1:], np.log(-np.expm1(log_off)), log_off).sum(axis=1)
    return states, logs, np.column_stack([np.ones(len(states)), -np.expm1(log_off)])


def posterior(logs):
    chances = np.exp(logs - logs.max())
    return chances / chances.sum()


def settled(matrix, row, count=CHAINS):
    (circuit, weights), rng = circuit_of(matrix), np.random.default_rng(1)
    chains = Chains(np.tile(row, (count, 1)))
    chains.warm_up(circuit, weights, rng)
    return chains, chains.sweep(circuit, weights, 40, rng)


def random_problem(seed):
    """Any sparse graph, with skip links, and with any cells given."""
    rng = np.random.default_rng(seed)
    matrix = np.triu(rng.uniform(0.05, 0.9, (10, 10)) * (rng.random((10, 10)) < 0.5), 1)
    matrix[0, 1:] = rng.uniform(0.05, 0.3, 9)
    return matrix, np.append(1, rng.choice([MISSING, 0, 1], 9, p=[0.6, 0.2, 0.2])).astype(np.int8)


@pytest.mark.parametrize("seed", range(6))
def test_chains_and_their_counts_follow_the_posterior(seed):
    matrix, row = random_problem(seed)
    states, logs, chance_on = enumerated(matrix, row)
    chains, (trials, fired) = settled(matrix, row)
    weighted, (parents, children) = states.T * posterior(logs), np.nonzero(matrix)
    drawn = chains.states().astype(float)
    margin = 4.5 * 0.5 / CHAINS**0.5
    assert drawn.T @ drawn / CHAINS == approx(weighted @ states, abs=margin)
    assert trials / CHAINS == approx(weighted.sum(axis=1)[parents], abs=margin)
    assert fired / CHAINS == approx((matrix * (weighted @ (states / chance_on)))[parents, children], abs=margin)


def test_log_joints():
    matrix, row = random_problem(0)
    states, logs, _ = enumerated(matrix, row)
    assert Chains(states.astype(np.int8)).log_joints(*circuit_of(matrix)) == approx(logs)


def test_thousands_of_children_do_not_underflow():
    """The children that are on favour the cause by 10^2000 and more, and those that are off take it all back."""
    leak, weight, lit = 0.01, 0.5, 1500
    dark = round(lit * np.log((leak + weight - leak * weight) / leak) / -np.log1p(-weight))
    count = lit + dark
    parents, children = np.repeat([0, 1], [count + 1, count]), np.append(np.arange(1, count + 2), np.arange(count) + 2)
    weights = np.repeat([0.5, leak, weight], [1, count, count])
    chains = Chains(np.tile(np.repeat(np.int8([1, MISSING, 1, 0]), [1, 1, lit, dark]), (2000, 1)))
    chains.sweep(Circuit(count + 2, parents, children), weights, 2, np.random.default_rng(0))
    odds = np.exp(lit * np.log((leak + weight - leak * weight) / leak) + dark * np.log1p(-weight))
    assert chains.states()[:, 1].mean() == approx(odds / (1 + odds), abs=0.05)


def test_hundreds_of_strong_parents_do_not_underflow():
    matrix = np.zeros((402, 402))
    matrix[0, 1:], matrix[1:-1, -1] = 0.6, 0.999999
    chains, firings = settled(matrix, np.int8([1, *[MISSING] * 400, 1]), 200)
    assert chains.states()[:, 1:-1].mean() == approx(0.6, abs=0.01)
    assert np.isfinite(firings.fired).all()


def test_threads_change_nothing(monkeypatch):
    monkeypatch.setattr(circuit_module, "_WORK_IN_A_CALL", 5000)
    matrix, row = random_problem(1)
    with ThreadPoolExecutor(3) as pool:
        alone, shared = (
            Chains(np.tile(row, (999, 1))).sweep(*circuit_of(matrix), 3, np.random.default_rng(0), mapper)
            for mapper in (map, pool.map)
        )
    assert np.array_equal(alone, shared)
