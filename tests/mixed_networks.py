"""Seeded networks with real variables, rows for them, and their posteriors by enumeration and dense normals."""

import itertools

import numpy as np
from random_networks import possible_findings, random_network

from bnlang.data.rows import Rows
from bnlang.model.distributions.normal import Normal
from bnlang.model.network import Network, Node
from bnlang.model.variable import REAL, Variable


def mixed_network(seed, discrete=4, groups=4, **options):
    rng = np.random.default_rng(seed)
    base = random_network(seed, discrete, **options)
    variables, nodes, reals = list(base.variables.values()), list(base.nodes.values()), []
    for group in range(groups):
        members = tuple(f"X{group}{letter}" for letter in "abc"[: rng.choice([1, 1, 2, 3])])
        switches = [str(name) for name in rng.permutation(list(base.variables))[: rng.integers(3)]]
        inputs = [str(name) for name in rng.permutation(reals)[: rng.integers(3)]]
        sizes = tuple(len(base.variables[name].domain) for name in switches)
        shape = int(np.prod(sizes)), len(members)
        mixing = rng.normal(size=(*shape, len(members)))
        is_diagonal = len(members) == 1 or rng.random() < 0.4
        spread = rng.random(shape) + 0.2 if is_diagonal else mixing @ mixing.swapaxes(1, 2) + 0.2 * np.eye(shape[1])
        normal = Normal(sizes, rng.normal(size=shape), rng.normal(size=(*shape, len(inputs))), spread)
        variables += [Variable(name, REAL) for name in members]
        nodes += [Node(name, (*switches, *inputs), normal, group=members) for name in members]
        reals += members
    return Network([variables[at] for at in rng.permutation(len(variables))], nodes)


def reals_of(net):
    return [name for name in net.order if net.variables[name].domain.is_real]


def random_rows_for(net, rng, count):
    """Possible rows, with columns that are absent, complete, or blank here and there."""
    reals = reals_of(net)
    discrete = Network(*([part[n] for n in part if n not in reals] for part in (net.variables, net.nodes)))
    drawn = [possible_findings(discrete, rng, share=2) for _ in range(count)]
    states, measurements = {}, {}
    for name, variable in net.variables.items():
        blanks = rng.random(count) < rng.choice([0, 0, 0.4, 0.4, 1])
        if blanks.all():
            continue
        if name in reals:
            measurements[name] = np.where(blanks, np.nan, 2 * rng.normal(size=count))
        else:
            states[name] = np.where(blanks, -1, [variable.domain.index[row[name]] for row in drawn]).astype(np.int8)
    return Rows(count, states, measurements)


def findings_of(rows, row):
    states = {name: int(column[row]) for name, column in rows.states.items() if column[row] >= 0}
    return states | {name: column[row] for name, column in rows.measurements.items() if not np.isnan(column[row])}


def worlds(net, known, forced=()):
    """ln P(known), and for each combination of states: its posterior, and the mean and covariance of `reals_of`."""
    reals = reals_of(net)
    names = [name for name in net.variables if name not in reals]
    choices = [[known[name]] if name in known else range(len(net.variables[name].domain)) for name in names]
    found = []
    for combination in itertools.product(*choices):
        states, chance = dict(zip(names, combination, strict=True)), 1.0
        for node in (net.nodes[name] for name in names if name not in forced):
            chance *= node.distribution.probabilities([np.array(states[p]) for p in node.parents])[states[node.name]]
        if chance > 0:
            density, mean, covariance = _conditioned(net, reals, states, known, forced) if reals else (0, None, None)
            found.append((states, np.log(chance) + density, mean, covariance))
    total = np.logaddexp.reduce([world[1] for world in found])
    return total, [(states, np.exp(log - total), *rest) for states, log, *rest in found]


def combination_of(node, states):
    return int(node.distribution.combination([states[p] for p in node.parents if p in states]))


def _conditioned(net, reals, states, known, forced):
    size = len(reals)
    intercepts, slopes, noise = np.zeros(size), np.zeros((size, size)), np.zeros((size, size))
    for line, name in enumerate(reals):
        node = net.nodes[name]
        normal, at, member = node.distribution, combination_of(node, states), node.group.index(name)
        intercepts[line] = known[name] if name in forced else normal.intercepts[at, member]
        slopes[line, [reals.index(p) for p in node.parents if p in reals]] = normal.slopes[at, member]
        full = np.diag(normal.covariances[at]) if normal.is_diagonal else normal.covariances[at]
        noise[line, [reals.index(other) for other in node.group]] = full[member]
    cut = [line for line, name in enumerate(reals) if name in forced]
    slopes[cut], noise[cut], noise[:, cut] = 0, 0, 0
    effect = np.linalg.inv(np.eye(size) - slopes)
    mean, covariance = effect @ intercepts, effect @ noise @ effect.T
    seen = [line for line, name in enumerate(reals) if name in known and name not in forced]
    gap, among = np.array([known[reals[line]] for line in seen]) - mean[seen], covariance[np.ix_(seen, seen)]
    gain = np.linalg.solve(among, covariance[seen]).T
    density = -(gap @ np.linalg.solve(among, gap) + np.linalg.slogdet(2 * np.pi * among)[1]) / 2
    return density, mean + gain @ gap, covariance - gain @ covariance[seen]


def mixed_moments(net, found, name):
    line = reals_of(net).index(name)
    mean = sum(chance * means[line] for _, chance, means, _ in found)
    variance = sum(chance * (own[line, line] + (means[line] - mean) ** 2) for _, chance, means, own in found)
    return {"mean": mean, "sd": np.sqrt(max(variance, 0))}
