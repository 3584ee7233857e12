"""Seeded random networks with every kind of discrete distribution, and findings for them."""

import numpy as np

from bnlang.model.distributions.base import Part
from bnlang.model.distributions.cases import Cases
from bnlang.model.distributions.function import Function
from bnlang.model.distributions.noisy import Cause, NoisyMax, NoisyOr
from bnlang.model.distributions.table import Table
from bnlang.model.network import Network, Node
from bnlang.model.variable import BOOL, Domain, Variable

ALL_KINDS = ("table", "table", "table", "function", "noisy", "noisy", "cases")


def random_rows(rng, shape, zeros):
    rows = rng.random(shape) ** 2 + 0.01
    rows[rng.random(shape) < zeros] = 0
    rows[..., 0] += rows.sum(-1) == 0
    return rows / rows.sum(-1, keepdims=True)


def random_distribution(rng, kind, parent_sizes, size, zeros):
    if kind == "table" or not parent_sizes:
        return Table(random_rows(rng, (*parent_sizes, size), zeros))
    if kind == "function":
        return Function(rng.integers(size, size=parent_sizes), size)
    if kind == "cases":
        patterns = [{p: frozenset({int(rng.integers(parent_sizes[p]))})} for p in range(len(parent_sizes))] + [{}]
        inner = random_distribution(rng, "noisy", parent_sizes[-1:], size, zeros)
        rows = [Part((), Table(random_rows(rng, (size,), zeros))) for _ in parent_sizes]
        return Cases(parent_sizes, tuple(patterns), (*rows, Part((len(parent_sizes) - 1,), inner)))
    causes = tuple(Cause(p, (s,)) for p, states in enumerate(parent_sizes) for s in range(max(1, states - 1)))
    chances = random_rows(rng, (len(causes) + 1, size), zeros)
    if size == 2:
        return NoisyOr(parent_sizes, causes, chances[:, 0].copy())
    return NoisyMax(parent_sizes, causes, chances, tuple(rng.permutation(size).tolist()))


def random_network(seed, count=9, zeros=0.2, sizes=(1, 2, 2, 2, 3, 4), most_parents=3, kinds=ALL_KINDS):
    rng = np.random.default_rng(seed)
    variables, nodes = [], []
    for number in range(count):
        size = int(rng.choice(sizes))
        parents = [variables[p] for p in rng.permutation(number)[: rng.integers(most_parents + 1)]]
        parent_sizes = tuple(len(parent.domain) for parent in parents)
        distribution = random_distribution(rng, rng.choice(kinds), parent_sizes, size, zeros)
        variables.append(Variable(f"V{number}", BOOL if size == 2 else Domain(tuple("abcdefgh"[:size]))))
        nodes.append(Node(f"V{number}", tuple(parent.name for parent in parents), distribution))
    return Network([variables[number] for number in rng.permutation(count)], nodes)


def possible_findings(net, rng, share=0.3):
    """Part of one forward draw, so that it has a chance."""
    states = {}
    for name in net.order:
        node = net.nodes[name]
        row = node.distribution.probabilities([np.array(states[parent]) for parent in node.parents])
        states[name] = rng.choice(len(row), p=row / row.sum())
    return {name: net.variables[name].states[state] for name, state in states.items() if rng.random() < share}


def flat(posteriors):
    return {(name, state): chance for name, row in posteriors.items() for state, chance in row.items()}
