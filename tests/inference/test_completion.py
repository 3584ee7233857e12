"""Rows filled in by Gibbs moves follow each row's posterior."""

import numpy as np
import pytest
from pytest import approx
from random_networks import possible_findings, random_network

import bnlang
from bnlang.data.rows import Rows
from bnlang.inference.gibbs.completion import complete

COPIES = 1500


@pytest.mark.parametrize("seed", range(6))
def test_each_pattern_of_blanks_gets_its_own_posterior(seed):
    net, rng = random_network(seed, zeros=0.2 * (seed % 2)), np.random.default_rng(seed)
    patterns = [possible_findings(net, rng, 0.5) for _ in range(2)]
    states = {
        name: np.repeat([variable.domain.index.get(given.get(name), -1) for given in patterns], COPIES).astype(np.int8)
        for name, variable in net.variables.items()
    }
    rows, chains = Rows(2 * COPIES, states), None
    for _ in range(2):
        filled, chains = complete(net, rows, chains, 30, rng, 10**9)
    for number, given in enumerate(patterns):
        for name, chances in bnlang.infer(net, list(net.variables), given).items():
            counts = np.bincount(filled.states[name].reshape(2, COPIES)[number], minlength=len(chances))
            assert counts / COPIES == approx(list(chances.values()), abs=0.06)


def test_an_impossible_row_is_located():
    rows = Rows(2, {"Roll": np.array([3, 0], np.int8), "Heads": np.array([2, 2], np.int8)})
    with pytest.raises(bnlang.Error, match=r"row 2.*impossible"):
        complete(bnlang.load("dice"), rows, None, 1, np.random.default_rng(0), 10**9)
