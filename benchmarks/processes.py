"""Whole `bnlang infer` processes beside their yardsticks: python benchmarks/processes.py FOLDER

Each is the best of several runs. The pyAgrum script loads the same unpacked BIF and prints every marginal as JSON.
"""

import gzip
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from peers import repository, seconds, spell_time

PEER_SCRIPT = """
import json, sys, pyagrum
net = pyagrum.loadBN(sys.argv[1])
engine = pyagrum.LazyPropagation(net)
engine.makeInference()
print(json.dumps({name: engine.posterior(name).tolist() for name in net.names()}))
"""


def run(*arguments, repeats=5):
    """Seconds, and peak memory in megabytes."""
    peaks = []

    def once():
        process = subprocess.Popen([sys.executable, *map(str, arguments)], stdout=subprocess.DEVNULL)
        _, process.returncode, usage = os.wait4(process.pid, 0)
        assert process.returncode == 0
        peaks.append(usage.ru_maxrss / 1000)

    return seconds(once, repeats), max(peaks)


def infer(model, **options):
    return run("-m", "bnlang", "infer", model, "--json", **options)


def main():
    paths = repository(__doc__)
    print("| Process | bnlang | Yardstick | Ratio |\n|---|--:|--:|--:|")
    own, floor = infer("burglary", repeats=15)[0], run("-c", "import numpy, lark, networkx", repeats=15)[0]
    print(f"| burglary | {spell_time(own)} | {spell_time(floor)} to import | {own / floor:.2f} of the time |")
    with tempfile.TemporaryDirectory() as folder:
        for name in ("munin", "barley"):
            plain = Path(folder, f"{name}.bif")
            content = paths[name].read_bytes()
            plain.write_bytes(gzip.decompress(content) if paths[name].suffix == ".gz" else content)
            own, peer = infer(plain)[0], run("-c", PEER_SCRIPT, plain, repeats=3)[0]
            print(f"| {name} | {spell_time(own)} | {spell_time(peer)} in pyAgrum | {peer / own:.1f}x as fast |")
    for name in ("munin1", "link"):
        own, peak = infer(paths[name], repeats=3)
        print(f"| {name} | {spell_time(own)}, {peak:.0f} MB | | |")


if __name__ == "__main__":
    main()
