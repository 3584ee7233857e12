"""The most likely explanation beside pyAgrum's, and the cost of `explain`: python benchmarks/questions.py FOLDER

The queries are those of queries.py. pyAgrum gets the better of one and two threads, with its engine reused.
It fails on some queries ("Empty tensor"), and is then charged only the time until it fails.
"""

import contextlib
import statistics

import pyagrum
from peers import leaf_findings, repository, seconds, spell_time, to_agrum
from queries import LEFT_OUT, QUERIES, WARM_UP, time_each

import bnlang


def theirs(peer, threads):
    engine = pyagrum.LazyPropagation(peer)
    engine.setNumberOfThreads(threads)

    def ask(given):
        engine.setEvidence(given)
        with contextlib.suppress(pyagrum.FatalError):
            engine.mpe().todict(withLabels=True)

    return ask


def compare(net):
    peer, queries = to_agrum(net), [(given,) for given in leaf_findings(net, QUERIES + WARM_UP)]
    best = min((time_each(theirs(peer, threads), queries) for threads in (1, 2)), key=statistics.mean)
    own = time_each(lambda given: bnlang.infer(net, given=given, most_likely=True).most_likely, queries, len(best))
    return statistics.mean(own), statistics.mean(best[: len(own)])


def time_explain(net):
    given = leaf_findings(net, 1)[0]
    target = next(name for name in net.order if name not in given)
    report = bnlang.explain(net, target, given=given)
    spent = seconds(lambda: bnlang.explain(net, target, given=given))
    counts = f"{len(report.sensitivity):,} numbers, {len(report.next):,} tests and {len(report.findings)} findings"
    return f"`explain` on munin covers {counts} in {spell_time(spent)}."


def main():
    print("| Network | Most likely explanation | pyAgrum | Ratio |\n|---|--:|--:|--:|")
    paths, ratios = repository(__doc__), []
    for name, path in paths.items():
        if name not in LEFT_OUT:
            own, peer = compare(bnlang.load(path))
            ratios.append(peer / own)
            print(f"| {name} | {spell_time(own)} | {spell_time(peer)} | {peer / own:.1f}x |", flush=True)
    print(f"| **Geometric mean** | | | **{statistics.geometric_mean(ratios):.1f}x** |")
    print(f"| **Worst** | | | **{min(ratios):.1f}x** |")
    if "munin" in paths:
        print("\n" + time_explain(bnlang.load(paths["munin"])))


if __name__ == "__main__":
    main()
