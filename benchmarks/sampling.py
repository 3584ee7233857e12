"""Sampling beside JAGS, pyAgrum and bnlearn: python benchmarks/sampling.py FOLDER

`jags` and `Rscript` (with bnlearn) are found on PATH; a peer that is missing is left out.
"""

import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pyagrum
from peers import leaf_findings, repository, seconds, spell_time, to_agrum

import bnlang
from bnlang.inference.findings import FindingsReader
from bnlang.inference.gibbs.chains import Chains
from bnlang.inference.gibbs.field import Field
from bnlang.inference.gibbs.schedule import Schedule
from bnlang.inference.gibbs.starts import Starts
from bnlang.inference.numbered import Numbered
from bnlang.inference.planning.reduction import Reduced

PEER_SAMPLERS = ("GibbsSampling", "ImportanceSampling", "WeightedSampling", "LoopyImportanceSampling")
ROWS = 1_000_000


def leaves_observed(net):
    """Every leaf of one forward draw, so that each other variable needs a Gibbs move in both programs."""
    row = bnlang.sample(net, 1, seed=0).row(0, named=True)
    return row, {name: state for name, state in row.items() if not net.graph.out_degree(name)}


def our_updates(net, given):
    """Single-variable moves a second on one chain, with no blocks, estimates included."""
    model = net.derived(Numbered)
    reduced = Reduced.of(model, net.derived(FindingsReader).read(given), range(len(model.sizes)))
    field = Field(reduced, range(len(model.sizes)), 10**9)
    start = Starts(reduced, lambda: None).dispersed(field.originals, np.random.default_rng(0))
    chains = Chains(Schedule(field, []), reduced, [start], np.random.SeedSequence(0))
    sweeps = 10**7 // len(field.free)
    return sweeps * len(field.free) / seconds(lambda: chains.run(0, sweeps, []))


def jags_updates(net, row, given, folder):
    """The time of a run with no sweeps is subtracted."""
    symbol = {name: f"v{number}" for number, name in enumerate(net.variables)}
    model, data, starts = [], [], []
    for name, node in net.nodes.items():
        table = node.distribution.dense(net.parent_sizes(name))
        model.append(f"{symbol[name]} ~ dcat(p{symbol[name]}[{''.join(f'{symbol[p]},' for p in node.parents)}])")
        numbers, shape = ",".join(map(repr, table.ravel("F").tolist())), ",".join(map(str, table.shape))
        data.append(f"p{symbol[name]} <- structure(c({numbers}), .Dim = c({shape}))")
        (data if name in given else starts).append(
            f"{symbol[name]} <- {net.variables[name].state_index(row[name]) + 1}"
        )
    for file, lines in (("model", ["model {", *model, "}"]), ("data", data), ("starts", starts)):
        Path(folder, file).write_text("\n".join(lines) + "\n")

    def run(sweeps):
        script = f"model in model\ndata in data\ncompile\nparameters in starts\ninitialize\nupdate {sweeps}\nexit\n"
        Path(folder, "script").write_text(re.sub(r" in (\w+)", r' in "\1"', script))
        return seconds(lambda: subprocess.run(["jags", "script"], cwd=folder, check=True, capture_output=True), 2)

    sweeps = 3 * 10**6 // len(starts)
    return sweeps * len(starts) / (run(sweeps) - run(1))


def worst_error(posterior, exact):
    return max(np.abs(np.array(posterior(name)) - list(row.values())).max() for name, row in exact.items())


def our_error(net, given, exact):
    """The tightest tolerance that converges within the two seconds."""
    error = None
    for tolerance in 0.003 / np.sqrt(2) ** np.arange(12):
        try:
            answer = bnlang.infer(net, given=given, method="gibbs", seed=1, time=2, tolerance=tolerance)
        except bnlang.NotConverged:
            break
        error = worst_error(lambda name, answer=answer: list(answer[name].values()), exact)
    return error


def peer_error(peer, kind, given, exact):
    engine = getattr(pyagrum, kind)(peer)
    engine.setEvidence(given)
    engine.setEpsilon(1e-300)
    engine.setMinEpsilonRate(1e-300)
    engine.setMaxIter(2**31 - 1)
    engine.setMaxTime(2)
    engine.makeInference()
    return worst_error(lambda name: engine.posterior(name).tolist(), exact)


def rbn_seconds(net, folder):
    bnlang.save(net, Path(folder, "net.bif"))
    script = f'net <- bnlearn::read.bif("net.bif"); cat(min(replicate(3, system.time(bnlearn::rbn(net, {ROWS}))[[3]])))'
    return float(subprocess.run(["Rscript", "-e", script], cwd=folder, check=True, capture_output=True).stdout)


def main(folder):
    nets = {
        name: bnlang.load(path) for name, path in repository(__doc__, ("alarm", "hepar2", "win95pts", "andes")).items()
    }
    print("| Work | bnlang | Peer | Ratio |\n|---|--:|--:|--:|")
    for name in ("alarm", "hepar2", "andes") if shutil.which("jags") else ():
        row, given = leaves_observed(nets[name])
        own, peer = our_updates(nets[name], given), jags_updates(nets[name], row, given, folder)
        rates = f"{own / 1e6:.0f} million | {peer / 1e6:.1f} million, JAGS"
        print(f"| Updates a second, {name} | {rates} | {own / peer:.1f}x |")
    for name, net in nets.items():
        given = leaf_findings(net, 1)[0]
        exact, copy = bnlang.infer(net, given=given, method="exact"), to_agrum(net)
        own = our_error(net, given, exact)
        peer, kind = min((peer_error(copy, kind, given, exact), kind) for kind in PEER_SAMPLERS)
        print(f"| Worst error in 2 s, {name} | {own:.4f} | {peer:.4f}, {kind} | {peer / own:.0f}x |", flush=True)
    alarm = nets["alarm"]
    own, copy = seconds(lambda: bnlang.sample(alarm, ROWS), 5), to_agrum(alarm)
    peers = {"pyAgrum": seconds(lambda: pyagrum.BNDatabaseGenerator(copy).drawSamples(ROWS), 1)}
    if shutil.which("Rscript"):
        peers["bnlearn"] = rbn_seconds(alarm, folder)
    for kind, peer in peers.items():
        print(f"| A million rows of alarm | {spell_time(own)} | {spell_time(peer)}, {kind} | {peer / own:.1f}x |")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(scratch)
