"""Graphs found from 20,000 sampled rows, beside pyAgrum's and, if Rscript is on the PATH, R bnlearn's.

    python benchmarks/discovering.py FOLDER [NETWORK...]

Wrong links are those added or missing, whatever their direction. BIC is counted here, the same way for all, and shown
less the true graph's: higher is better. bnlang's time is from file to learned model; the peers' is for the graph alone.
Each network is run again with its columns shuffled, since their order can give the causes away.
"""

import math
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl
import pyagrum
from peers import repository, spell_time

import bnlang

ROWS = 20_000
QUICK = 1  # A run of fewer seconds is timed as the best of three.
MOST_VARIABLES_FOR_MIIC = 100  # Beyond this it takes minutes.
TABU = """
library(bnlearn)
rows <- read.csv(commandArgs(TRUE)[1], colClasses = "factor", check.names = FALSE)
rows <- rows[sapply(rows, nlevels) > 1]
seconds <- system.time(found <- tabu(rows))[["elapsed"]]
cat(seconds, apply(arcs(found), 1, paste, collapse = ","), sep = "\\n")
"""


def ours(path):
    start = time.perf_counter()
    found = bnlang.discover(path, seed=1)
    return list(found.graph.edges), time.perf_counter() - start


def agrum(path, algorithm):
    start = time.perf_counter()
    learner = pyagrum.BNLearner(str(path))
    if algorithm == "MIIC":
        learner.useMIIC()
    else:
        learner.useGreedyHillClimbing().useScoreBIC()
    arcs = learner.learnDAG().arcs()
    return [(learner.nameFromId(a), learner.nameFromId(b)) for a, b in arcs], time.perf_counter() - start


def tabu(path):
    done = subprocess.run(["Rscript", "-e", TABU, path], capture_output=True, text=True, check=True)
    seconds, *links = done.stdout.split()
    return [tuple(link.split(",")) for link in links], float(seconds)


def bic(frame, links):
    total = 0.0
    for child in frame.columns:
        parents = [parent for parent, other in links if other == child]
        counts = frame.group_by([*parents, child]).len("#")
        shares = counts.select(pl.col("#") / pl.col("#").sum().over(parents or 1)).to_series()
        free = (frame[child].n_unique() - 1) * math.prod(frame[parent].n_unique() for parent in parents)
        total += counts["#"].to_numpy() @ np.log(shares.to_numpy()) - free * math.log(len(frame)) / 2
    return total


def compare(name, frame, truth):
    methods = {"bnlang": ours, "pyAgrum hill climbing": lambda path: agrum(path, "hill climbing")}
    if frame.width <= MOST_VARIABLES_FOR_MIIC:
        methods["pyAgrum MIIC"] = lambda path: agrum(path, "MIIC")
    if shutil.which("Rscript"):
        methods["bnlearn tabu"] = tabu
    with tempfile.TemporaryDirectory() as folder:
        frame.write_csv(path := Path(folder) / "rows.csv")
        for method, find in methods.items():
            links, seconds = find(path)
            if seconds < QUICK:
                seconds = min(seconds, find(path)[1], find(path)[1])
            wrong = len(set(map(frozenset, links)) ^ set(map(frozenset, truth)))
            gap = bic(frame, links) - bic(frame, truth)
            print(f"| {name} | {method} | {wrong} | {gap:+,.0f} | {spell_time(seconds)} |", flush=True)


def main():
    networks = repository(__doc__, ["alarm", "insurance", "hepar2", "andes"])
    bnlang.discover(bnlang.sample(bnlang.load("asia"), 1000, seed=0))  # Loads the compiled kernels.
    print("| Network | Method | Wrong links | BIC | Time |\n|---|---|---|---|---|")
    for name, source in networks.items():
        net = bnlang.load(source)
        frame, truth = bnlang.sample(net, ROWS, seed=1), list(net.graph.edges)
        compare(name, frame, truth)
        compare(f"{name}, shuffled", frame[np.random.default_rng(1).permutation(frame.columns).tolist()], truth)


if __name__ == "__main__":
    main()
