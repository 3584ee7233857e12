"""Time each reader beside pyAgrum's, in one process.

    python benchmarks/reading.py NETWORKS [NAME...]

NETWORKS is a folder of the bnlearn repository's networks, as NAME.bif or NAME.bif.gz. Each is written in every other
format, and both programs read the same file; for `.bn`, pyAgrum reads the BIF. The timings of imported formats include
building their grammar. Times are the best of several.
"""

import argparse
import math
import tempfile
import time
import warnings
from collections.abc import Callable
from pathlib import Path

import pyagrum

import bnlang
from bnlang.base.files import read_bytes
from bnlang.base.grammar import parser_for

SUFFIXES = ("bif", "bn", "xdsl", "net", "bifxml", "uai")
REPEATS = 5


def seconds(read: Callable[[str], object], path: Path) -> float:
    parser_for.cache_clear()
    start = time.perf_counter()
    read(str(path))
    return time.perf_counter() - start


def compare(original: Path, suffix: str) -> str:
    path = original.with_suffix(f".{suffix}")
    if path != original:
        bnlang.convert(original, path)
    ours = theirs = math.inf
    for _ in range(REPEATS):
        ours = min(ours, seconds(bnlang.load, path))
        theirs = min(theirs, seconds(pyagrum.loadBN, original if suffix == "bn" else path))
    size = path.stat().st_size / 1e6
    return f"{size:6.1f} {ours * 1e3:10.0f} {theirs * 1e3:11.0f} {theirs / ours:6.1f}x"


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    options.add_argument("networks", type=Path)
    options.add_argument("names", nargs="*", default=["munin", "barley", "diabetes", "mildew"])
    arguments = options.parse_args()
    warnings.simplefilter("ignore", bnlang.Notice)
    print(f"{'network':10} {'format':7} {'MB':>6} {'bnlang ms':>10} {'pyAgrum ms':>11} {'ratio':>7}")
    with tempfile.TemporaryDirectory() as folder:
        for name in arguments.names:
            plain = arguments.networks / f"{name}.bif"
            original = Path(folder) / plain.name
            original.write_bytes(read_bytes(plain if plain.exists() else f"{plain}.gz"))
            for suffix in SUFFIXES:
                try:
                    result = compare(original, suffix)
                except (bnlang.Error, pyagrum.GumException) as error:
                    result = f"not compared: {str(error).strip().splitlines()[0][-70:]}"
                print(f"{name:10} {suffix:7} {result}", flush=True)


if __name__ == "__main__":
    main()
