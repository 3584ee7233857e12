"""Time and peak memory of whole commands on ten times the rows: python benchmarks/streaming.py FOLDER [KIND...]

The rows are drawn from alarm. KIND is csv, csv.gz or parquet. The files take up to 1.5 GB, and are deleted afterwards.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

from peers import repository, spell_time
from processes import run

FEW, MANY = 500_000, 5_000_000
KINDS = ("csv", "csv.gz", "parquet")
TARGET = "HYPOVOLEMIA"

# In a process of its own, since a child's peak memory starts from its parent's.
WRITE = """
import sys, numpy, polars, bnlang
from bnlang.data.writing import write_rows
model, path, count, blanks = sys.argv[1:]
net, rng, step = bnlang.load(model), numpy.random.default_rng(0), 100_000
def part(seed):
    rows = bnlang.sample(net, step, seed=seed)
    kept = {name: polars.Series(rng.random(step) >= float(blanks)) for name in rows.columns}
    return rows.select(polars.when(kept[name]).then(polars.col(name)).alias(name) for name in rows.columns)
write_rows(map(part, range(int(count) // step)), path)
"""


def jobs(model, rows, folder):
    """For each share of blank cells, the commands that read such rows."""
    learn = ["learn", model, rows, "--refit", "-o", folder / "learned.bn"]
    return {
        0.0: {
            "learn": learn,
            "predict": ["predict", model, rows, TARGET, "-o", folder / "scored.parquet"],
            "evaluate": ["evaluate", model, rows, TARGET],
        },
        0.1: {"learn, 3 iterations of EM": [*learn, "--iterations", "3"]},
    }


def measured(model, kind, count):
    """Seconds and megabytes for each job."""
    results = {}
    with tempfile.TemporaryDirectory() as folder:
        rows = Path(folder, f"rows.{kind}")
        for blanks, commands in jobs(model, rows, Path(folder)).items():
            subprocess.run([sys.executable, "-c", WRITE, model, rows, str(count), str(blanks)], check=True)
            for name, command in commands.items():
                results[name] = run("-m", "bnlang", *command, repeats=2 if count == FEW else 1)
    return results


def main():
    kinds = sys.argv[2:] or KINDS
    del sys.argv[2:]
    model = repository(__doc__)["alarm"]
    measured(model, "parquet", 2 * FEW)  # Long enough to compile the kernels, which happens once after an install.
    print(f"| Job | File | {FEW:,} rows | {MANY:,} rows | Time | Memory |\n|---|---|--:|--:|--:|--:|")
    for kind in kinds:
        few, many = measured(model, kind, FEW), measured(model, kind, MANY)
        for name in few:
            cells = [f"{spell_time(time)}, {peak:.0f} MB" for time, peak in (few[name], many[name])]
            time, memory = (more / less for less, more in zip(few[name], many[name], strict=True))
            print(f"| {name} | {kind} | {' | '.join(cells)} | {time:.1f}x | {memory:.2f}x |", flush=True)


if __name__ == "__main__":
    main()
