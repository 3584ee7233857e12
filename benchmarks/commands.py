"""Every command and its function, on tiny and large inputs: python benchmarks/commands.py FOLDER [CASE...]

Times are of one run, in CPU seconds, threads and child processes included. A function is timed on a freshly loaded
network, with its imports done. Growth is its time over that at a tenth of the size, so 10 is linear.
pyAgrum does the same work at that tenth, on a network built beforehand, where it has the function and no other
benchmark compares them.
"""

import argparse
import gc
import multiprocessing
import os
import resource
import signal
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl
from peers import spell_time, to_agrum

import bnlang

MODEL, UNKNOWN, ROWS = "model.bn", "unknown.bn", "rows.csv"
PEER_SECONDS = 10


class Job(NamedTuple):
    """A command line, and the same work in Python. `call` gets the loaded network where there is a `model`.

    `peer` does it in pyAgrum, given that module, its copy of the network and the model's own findings.
    """

    line: str
    call: Callable
    model: str | None = MODEL
    peer: Callable | None = None


def check():
    return Job(f"check {MODEL}", partial(bnlang.check, MODEL), None)


def convert(suffix):
    return Job(f"convert {MODEL} out.{suffix}", partial(bnlang.convert, MODEL, f"out.{suffix}"), None)


def infer(name, value):
    line, peer = f"infer {MODEL} --given {name}={value}", partial(peer_marginals, {name: str(value)})
    return Job(line, partial(bnlang.infer, given={name: value}), peer=None if isinstance(value, float) else peer)


def most_likely(name, value):
    line = f"infer {MODEL} --most-likely --given {name}={value}"
    return Job(
        line,
        partial(bnlang.infer, given={name: value}, most_likely=True),
        peer=partial(peer_most_likely, {name: value}),
    )


def explain(target, name, value):
    line = f"explain {MODEL} {target} --given {name}={value}"
    return Job(line, partial(bnlang.explain, target=target, given={name: value}))


def draw():
    return Job(f"draw {MODEL} -o out.svg", partial(bnlang.draw, path="out.svg"))


def sample(count):
    line = f"sample {MODEL} -n {count} -o out.csv"
    return Job(line, partial(bnlang.sample, n=count, output="out.csv"), peer=partial(peer_sample, count))


def learn(iterations=None):
    options = {"iterations": iterations, "restarts": 1} if iterations else {}
    line = f"learn {UNKNOWN} {ROWS} -o out.bn" + "".join(f" --{name} {value}" for name, value in options.items())
    return Job(line, lambda net: bnlang.save(bnlang.learn(net, ROWS, **options), "out.bn"), UNKNOWN)


def scoring(target):
    predict = partial(bnlang.predict, data=ROWS, targets=target, output="out.csv")
    return [
        Job(f"predict {MODEL} {ROWS} {target} -o out.csv", predict),
        Job(f"evaluate {MODEL} {ROWS} {target}", partial(bnlang.evaluate, data=ROWS, target=target)),
    ]


def discover(kind, target=None):
    line = f"discover {ROWS} -o out.bn --kind {kind}" + f" --target {target}" * bool(target)
    return Job(line, lambda: bnlang.save(bnlang.discover(ROWS, kind, target), "out.bn"), None)


def plot(name):
    return Job(f"plot {MODEL} {name} -o out.png", lambda net: bnlang.plot(net, [name], "out.png"))


def peer_marginals(given, pyagrum, net, observed):
    engine = pyagrum.LazyPropagation(net)
    engine.setEvidence(observed | given)
    engine.makeInference()
    return [engine.posterior(node) for node in net.nodes()]


def peer_most_likely(given, pyagrum, net, observed):
    engine = pyagrum.LazyPropagation(net)
    engine.setEvidence(observed | given)
    return engine.mpe()


def peer_sample(count, pyagrum, net, _observed):
    generator = pyagrum.BNDatabaseGenerator(net)
    generator.drawSamples(count)
    generator.toCSV("peer.csv")


def learned_from(columns, text):
    pl.DataFrame(columns).write_csv(ROWS)
    Path(UNKNOWN).write_text(text)
    bnlang.save(bnlang.learn(bnlang.load(UNKNOWN), ROWS), MODEL)


def classifier(count, width, is_real):
    rng = np.random.default_rng(0)
    labels = rng.permutation(np.arange(count) % 3)
    values = rng.normal(size=(width, count)) + rng.normal(size=(width, 3))[:, labels]
    cells = values.round(4) if is_real else np.array(["low", "mid", "high"])[np.digitize(values, [-0.5, 0.5])]
    columns = {f"X[{at}]": column for at, column in enumerate(cells, 1)} | {"Y": np.array(["a", "b", "c"])[labels]}
    domain, value = ("real", "normal(mean: ?, sd: ?)") if is_real else ("{low, mid, high}", "?")
    learned_from(columns, f"var Y : {{a, b, c}}\nvar X[{width}] : {domain}\nY ~ ?\nX | Y ~ {value}\n")


def tiny(size):
    classifier(10, size, is_real=False)
    asking = [infer("X[1]", "low"), explain("Y", "X[1]", "low"), draw(), convert("bif"), sample(10)]
    return [check(), *asking, learn(), *scoring("Y"), discover("search"), plot("Y")]


def chain(size):
    step = "X[t] | X[t - 1] ~ table { true -> 0.9; false -> 0.2 }"
    Path(MODEL).write_text(f"var X[{size}] : bool\nX[1] ~ 0.5\nfor t in 2..{size} {{\n    {step}\n}}\n")
    last = f"X[{size}]", "true"
    return [check(), infer(*last), explain("X[1]", *last), convert("bif"), sample(100)]


def star(size):
    Path(MODEL).write_text(f"var Y, X[{size}] : bool\nY ~ 0.5\nX | Y ~ table {{ true -> 0.9; false -> 0.2 }}\n")
    return [infer("X[1]", "true")]


def naive_bayes(size):
    classifier(300, size, is_real=False)
    asking = [infer("X[1]", "low"), explain("Y", "X[1]", "low"), draw()]
    return [check(), *asking, learn(), *scoring("Y"), discover("naive", "Y")]


def gaussian(size):
    classifier(300, size, is_real=True)
    return [check(), infer("X[1]", 0.5), sample(300), learn(), *scoring("Y"), plot("X[1]")]


def states(size):
    rng = np.random.default_rng(0)
    causes = rng.integers(size, size=10_000)
    columns = {"A": causes + 1, "B": (causes + rng.integers(3, size=len(causes))) % 10 + 1}
    learned_from(columns, f"var A : 1..{size}\nvar B : 1..10\nA ~ ?\nB | A ~ ?\n")
    asking = [infer("B", 1), explain("A", "B", 1), draw(), convert("bif"), sample(1000)]
    return [check(), *asking, learn(), *scoring("A"), discover("search")]


def hmm(size):
    text = f"""var Worn[{size}], Jam[{size}] : bool
    Worn[1] ~ 0.5 worth 2
    for t in 2..{size} {{ Worn[t] | Worn[t - 1] ~ table {{ true -> 0.8 worth 5; false -> 0.1 worth 5 }} }}
    for t in 1..{size} {{ Jam[t] | Worn[t] ~ table {{ true -> 0.7 worth 5; false -> 0.1 worth 5 }} }}
    """
    Path(UNKNOWN).write_text(text)
    jams = bnlang.sample(bnlang.load(UNKNOWN), 10, seed=0).select(pl.col("^Jam.*$"))
    jams.write_csv(ROWS)
    seen = [f"observe {name} = {state}\n" for name, state in jams.row(0, named=True).items() if name != "Jam[1]"]
    Path(MODEL).write_text(text + "".join(seen))
    return [check(), infer("Jam[1]", "true"), most_likely("Jam[1]", "true"), learn(iterations=10)]


def munin(size, path):
    """The first variables in an order that has parents first, so that a part is a network too."""
    whole = bnlang.load(path)
    names = whole.order[:size]
    bnlang.save(bnlang.Network(map(whole.variables.get, names), map(whole.nodes.get, names)), MODEL)
    return [check(), draw()]


def cpu_seconds(work):
    def used():
        return sum(sum(resource.getrusage(who)[:2]) for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))

    start = used()
    work()
    return used() - start


def function_seconds(job):
    work = partial(job.call, bnlang.load(job.model)) if job.model else job.call
    gc.collect()  # Otherwise the job may pay for a collection that earlier work made due.
    return cpu_seconds(work)


def process_seconds(job):
    command = [sys.executable, "-m", "bnlang", *job.line.split()]
    return cpu_seconds(partial(subprocess.run, command, capture_output=True, check=True))


def time_peer(peer, result):
    import pyagrum

    pyagrum.setNumberOfThreads(1)
    net = bnlang.load(MODEL)
    work = partial(peer, pyagrum, to_agrum(net), dict(net.observed))
    signal.setitimer(signal.ITIMER_PROF, PEER_SECONDS)  # The signal ends this process.
    try:
        result.value = cpu_seconds(work)
    except pyagrum.GumException:
        result.value = -1


def beside_peer(job, own):
    if not job.peer or any(variable.domain.is_real for variable in bnlang.load(MODEL).variables.values()):
        return ""
    context = multiprocessing.get_context("spawn")
    result = context.Value("d", PEER_SECONDS)
    process = context.Process(target=time_peer, args=(job.peer, result))
    process.start()
    process.join()
    if result.value < 0 or process.exitcode not in (0, -signal.SIGPROF):
        return "fails"
    cells = spell_time(result.value), f"{result.value / own:.3g}x"
    return ", ".join("over " * bool(process.exitcode) + cell for cell in cells)


def show(name, size, make):
    small = make(size // 10 or size)
    # The first of two runs pays for imports and kernels.
    tenths = [min(function_seconds(job), function_seconds(job)) for job in small]
    peers = [beside_peer(job, tenth) for job, tenth in zip(small, tenths, strict=True)]
    for job, tenth, peer in zip(make(size), tenths, peers, strict=True):
        work = job.line.split()[0] + " --most-likely" * ("--most-likely" in job.line)
        whole = function_seconds(job)
        growth = f"{spell_time(tenth)} | {whole / tenth:.1f}" if size >= 10 else " | "
        times = f"{spell_time(process_seconds(job))} | {spell_time(whole)} | {growth}"
        print(f"| {name}, {size:,} | `{work}` | {times} | {peer} |", flush=True)


def cases(folder):
    """By name: the full size, and what writes the files for a size and lists the jobs."""
    return {
        "tiny": (3, tiny),
        "chain": (50_000, chain),
        "star": (50_000, star),
        "naive-bayes": (5000, naive_bayes),
        "gaussian": (5000, gaussian),
        "states": (1000, states),
        "hmm": (10_000, hmm),
        "munin": (1041, partial(munin, path=folder / "munin.bif.gz")),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds the bnlearn repository's munin.bif.gz")
    parser.add_argument("names", nargs="*", metavar="CASE", help=", ".join(cases(Path())))
    arguments = parser.parse_args()
    known = cases(arguments.folder.resolve())
    if unknown := set(arguments.names) - set(known):
        parser.error(f"no case is called {unknown.pop()}: choose from {', '.join(known)}")
    warnings.simplefilter("ignore", bnlang.Notice)
    print(
        "| Case, size | Command | Process | Function | At a tenth | Growth | pyAgrum at a tenth |\n|---|---"
        + "|--:" * 5
        + "|"
    )
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for name in arguments.names or known:
            show(name, *known[name])


if __name__ == "__main__":
    main()
