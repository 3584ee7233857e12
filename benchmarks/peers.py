"""What the benchmarks share: the repository networks, pyAgrum's copy of a network, and timing."""

import argparse
import math
import time
from pathlib import Path

import numpy as np


def repository(description, default=()):
    """The networks named on the command line, smallest file first, as {name: path}."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("folder", type=Path, help="holds the bnlearn repository's networks as NAME.bif.gz")
    parser.add_argument("names", nargs="*", default=default)
    arguments = parser.parse_args()
    paths = sorted(arguments.folder.glob("*.bif*"), key=lambda path: path.stat().st_size)
    named = {path.name.split(".")[0]: path for path in paths}
    return {name: path for name, path in named.items() if not arguments.names or name in arguments.names}


def to_agrum(net):
    """Built through the API, since pyAgrum's reader rounds to float32 and rejects some of the files."""
    import pyagrum

    peer = pyagrum.BayesNet()
    for name, variable in net.variables.items():
        peer.add(pyagrum.LabelizedVariable(name, "", list(variable.states)))
    for name, node in net.nodes.items():
        for parent in reversed(node.parents):
            peer.addArc(parent, name)
        peer.cpt(name).fillWith(node.distribution.dense(net.parent_sizes(name)).ravel().tolist())
    return peer


def leaf_findings(net, count, seed=0):
    """Findings on a fresh random half of the leaves, each drawn from the network so that it is possible."""
    rng = np.random.default_rng(seed)
    leaves = [name for name in net.variables if not net.graph.out_degree(name)]
    drawn = {}
    for name in net.order:
        node = net.nodes[name]
        rows = node.distribution.probabilities([drawn[parent] for parent in node.parents])
        drawn[name] = (np.cumsum(rows, -1)[..., :-1] < rng.random((count, 1))).sum(-1)
    halves = (rng.permutation(len(leaves))[: max(1, len(leaves) // 2)] for _ in range(count))
    return [
        {leaves[i]: net.variables[leaves[i]].states[drawn[leaves[i]][row]] for i in half}
        for row, half in enumerate(halves)
    ]


def seconds(work, repeats=3):
    """The best of a few runs."""
    best = math.inf
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        best = min(best, time.perf_counter() - start)
    return best


def spell_time(duration):
    scale, unit = (1, "s") if duration >= 0.9995 else (1e3, "ms") if duration >= 0.9995e-3 else (1e6, "µs")
    return f"{duration * scale:.3g} {unit}"
