"""Repeated exact queries beside pyAgrum: python benchmarks/queries.py FOLDER [NETWORK...]

Each query observes a fresh random half of the leaves and reads every posterior out. Both sides answer two queries
before the clock starts. pyAgrum gets the best of its two engines at one and two threads, with the engine reused.
A first query gets all marginals from a network, or an engine, that has answered none.
"""

import itertools
import random
import statistics
import time

import pyagrum
from peers import leaf_findings, repository, seconds, spell_time, to_agrum

import bnlang

QUERIES = 400
SECONDS = 0.6
WARM_UP = 2
ENGINES = list(itertools.product((pyagrum.LazyPropagation, pyagrum.ShaferShenoyInference), (1, 2)))
# pyAgrum needs many gigabytes for these; processes.py times them alone.
LEFT_OUT = ("munin1", "link")


def ours(net):
    def ask(given, targets, everything):
        answer = bnlang.infer(net, None if everything else targets, given=given)
        return [answer[name] for name in targets]

    return ask


def theirs(peer, kind, threads):
    engine = kind(peer)
    engine.setNumberOfThreads(threads)

    def ask(given, targets, everything):
        engine.setEvidence(given)
        if not everything:
            engine.setTargets(set(targets))
        engine.makeInference()
        return [engine.posterior(name).toarray() for name in targets]

    return ask


def time_each(ask, queries, most=QUERIES):
    """Seconds for each query, for as many as the time allows."""
    for query in queries[:WARM_UP]:
        ask(*query)
    times, deadline = [], time.perf_counter() + SECONDS
    for query in queries[WARM_UP : WARM_UP + most]:
        start = time.perf_counter()
        ask(*query)
        times.append(time.perf_counter() - start)
        if len(times) >= 8 and start > deadline:
            break
    return times


def compare(path, everything):
    net, rng = bnlang.load(path), random.Random(0)
    peer = to_agrum(net)
    queries = []
    for given in leaf_findings(net, QUERIES + WARM_UP):
        free = [name for name in net.variables if name not in given]
        queries.append((given, free if everything else [rng.choice(free)], everything))
    best = min((time_each(theirs(peer, *engine), queries) for engine in ENGINES), key=statistics.mean)
    own = time_each(ours(net), queries, len(best))
    for mine, other in zip(ours(net)(*queries[0]), theirs(peer, pyagrum.LazyPropagation, 1)(*queries[0]), strict=True):
        assert max(abs(other - list(mine.values()))) < 1e-9
    return statistics.mean(own), statistics.mean(best[: len(own)])


def compare_first(path):
    net = bnlang.load(path)
    peer, (given,) = to_agrum(net), leaf_findings(net, 1)
    query = given, [name for name in net.variables if name not in given], True
    fresh = [bnlang.Network(net.variables.values(), net.nodes.values()) for _ in range(3)]
    best = min(seconds(lambda engine=engine: theirs(peer, *engine)(*query)) for engine in ENGINES)
    return seconds(lambda: ours(fresh.pop())(*query), len(fresh)), best


def main():
    heads = [f"{work} | pyAgrum | Ratio" for work in ("All marginals", "One target", "First query")]
    print(f"| Network | {' | '.join(heads)} |\n|---" + "|--:" * 9 + "|")
    ratios = []
    for name, path in repository(__doc__).items():
        if name not in LEFT_OUT:
            pairs = [compare(path, everything) for everything in (True, False)] + [compare_first(path)]
            ratios.append([peer / own for own, peer in pairs])
            cells = [f"{spell_time(own)} | {spell_time(peer)} | {peer / own:.1f}x" for own, peer in pairs]
            print(f"| {name} | {' | '.join(cells)} |", flush=True)
    for label, summary in (("Geometric mean", statistics.geometric_mean), ("Worst", min)):
        cells = [f" | | **{summary(column):.1f}x** |" for column in zip(*ratios, strict=True)]
        print(f"| **{label}** |{''.join(cells)}")


if __name__ == "__main__":
    main()
