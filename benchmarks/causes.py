"""Finding hidden causes, and the speed of the noisy-OR sampler: python benchmarks/causes.py [SEEDS]

No other library learns these networks, so there is no peer. A problem counts as solved when every true feature has a
unit of its own, and every group of features has a top unit.
"""

import sys
import time
from itertools import pairwise

import numpy as np
import polars as pl
from scipy.optimize import linear_sum_assignment

import bnlang
from bnlang.data.rows import MISSING
from bnlang.learning.causes.circuit import Chains, Circuit

ROWS = 2000
SIDE, PATCHES = 20, 48


def names(network, array):
    return [variable.name for variable in network.variables_named(array)]


def weights(network, parents, children):
    """[parent, child], with 0 where there is no link."""
    found = np.zeros((len(parents), len(children)))
    for column, child in enumerate(children):
        node = network.nodes[child]
        for cause, weight in zip(node.distribution.causes, node.distribution.weights, strict=False):
            if node.parents[cause.parent] in parents:
                found[parents.index(node.parents[cause.parent]), column] = weight
    return found


def learned_weights(network, parents, children):
    return weights(network, names(network, parents), names(network, children))


def is_close(truth, found, within):
    return np.abs(truth[:, None] - found[None]).max(axis=2) <= within


def matched(truth, found, within=0.2):
    """The unit for each true feature, or None if some feature has none."""
    close = is_close(truth, found, within)
    features, units = linear_sum_assignment(~close)
    return units if close[features, units].all() else None


def bundled(name, seed):
    truth = bnlang.load(name)
    return truth, bnlang.load(f"{name}_unknown"), bnlang.sample(truth, ROWS, seed=seed).select(names(truth, "Pixel"))


def causes(seed):
    truth, unknown, rows = bundled("causes", seed)
    features = learned_weights(truth, "Cause", "Pixel")
    return unknown, rows, lambda net: matched(features, learned_weights(net, "Unit", "Pixel")) is not None


def lines(seed):
    truth, unknown, rows = bundled("lines", seed)
    strokes = names(truth, "Row") + names(truth, "Column")

    def is_solved(net):
        units = matched(weights(truth, strokes, names(truth, "Pixel")), learned_weights(net, "Unit", "Pixel"))
        shapes = weights(truth, ["Plus", "Equals", "Bars", "Box"], strokes)
        return units is not None and matched(shapes, learned_weights(net, "Top", "Unit")[:, units], 0.3) is not None

    return unknown, rows, is_solved


def shifter(seed):
    _, unknown, rows = bundled("shifter", seed)
    bits = np.eye(8)
    features = np.vstack([np.hstack([bits, bits, *[np.roll(bits, way, axis=1)] * 2]) for way in (-1, 1)])

    def is_solved(net):
        holders = is_close(features, learned_weights(net, "Unit", "Pixel"), 0.2)
        drives = (learned_weights(net, "Top", "Unit") @ holders.T).reshape(2, 2, 8)  # [top unit, direction, bit]
        is_tuned = (drives.min(axis=2) > 0.1) & (drives.max(axis=2)[:, ::-1] < 0.05)
        return is_tuned.any(axis=0).all()

    return unknown, rows, is_solved


def patches(seed):
    """Overlapping rectangles of 3 to 6 pixels a side, each on in 8% of the images."""
    rng, boxes = np.random.default_rng(seed), set()
    while len(boxes) < PATCHES:
        height, width = rng.integers(3, 7, 2)
        boxes.add((rng.integers(SIDE - height + 1), rng.integers(SIDE - width + 1), height, width))
    features = np.zeros((PATCHES, SIDE, SIDE))
    for feature, (top, left, height, width) in zip(features, sorted(boxes), strict=True):
        feature[top : top + height, left : left + width] = 0.9
    features = features.reshape(PATCHES, -1)
    images = rng.random((ROWS, SIDE**2)) > 0.99 * np.exp((rng.random((ROWS, PATCHES)) < 0.08) @ np.log1p(-features))
    unknown = bnlang.parse(
        f"var Unit[{PATCHES}], Pixel[{SIDE}, {SIDE}] : bool\nUnit ~ ?\nPixel | Unit ~ noisy_or(?, leak: ?)"
    )
    rows = pl.DataFrame(images, schema=names(unknown, "Pixel"), orient="row")
    return unknown, rows, lambda net: matched(features, learned_weights(net, "Unit", "Pixel"), 0.25) is not None


def recovery(problem, seeds):
    solved, times = 0, []
    for seed in range(seeds):
        unknown, rows, is_solved = problem(seed)
        start = time.perf_counter()
        learned = bnlang.learn(unknown, rows, seed=seed)
        times.append(time.perf_counter() - start)
        solved += bool(is_solved(learned))
    return f"{solved} of {seeds} | {np.median(times):.1f} s | {max(times):.1f} s"


def updates_a_second(*sizes):
    """On one core, in fully linked layers of these sizes from the pixels up, with two sweeps to a count as in EM."""
    rng, bounds = np.random.default_rng(0), np.cumsum([1, *sizes])
    layers = [range(*bounds[at : at + 2]) for at in range(len(sizes))]
    links = [(0, unit) for unit in range(1, bounds[-1])]
    links += [(p, c) for below, above in pairwise(layers) for p in above for c in below]
    circuit = Circuit(bounds[-1], *np.ascontiguousarray(np.transpose(links)))
    known = np.full((ROWS, bounds[-1]), MISSING, np.int8)
    known[:, : bounds[1]] = np.column_stack([np.ones(ROWS), rng.random((ROWS, sizes[0])) < 0.4])
    chains, chances, calls = Chains(known), rng.uniform(0.05, 0.3, len(links)), 200
    start = time.thread_time()
    for _ in range(calls):
        chains.sweep(circuit, chances, 2, rng)
    return calls * 2 * ROWS * sum(sizes[1:]) / (time.thread_time() - start)


def main(seeds):
    bnlang.learn(*causes(0)[:2])  # Compiles.
    print("| Layers | Million unit updates a second |\n|---|---|")
    for sizes in (8, 5), (25, 10, 5), (32, 20, 2):
        print(f"| {'-'.join(map(str, sizes))} | {updates_a_second(*sizes) / 1e6:.0f} |")
    print("\n| Problem | Solved | Median time | Longest |\n|---|---|---|---|")
    for problem in causes, lines, shifter:
        print(f"| {problem.__name__} | {recovery(problem, seeds)} |", flush=True)
    print(f"| {PATCHES} patches in {SIDE**2} pixels | {recovery(patches, max(1, seeds // 3))} |")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 3)
