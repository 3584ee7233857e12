"""Networks at and past the edge of exact inference: python benchmarks/wide.py [FOLDER]

FOLDER holds UAI instances as NAME.uai, with NAME.evid and their published marginals NAME.MAR.
"""

import sys
import time
from pathlib import Path

import numpy as np
from peers import seconds, spell_time

import bnlang
from bnlang.formats.evidence import read_evidence


def diagnosis(seed, diseases=600, findings=4000):
    """Two layers of noisy-OR in the proportions of QMR-DT, and its findings in the order that a patient shows them.

    The patient has three diseases, so the findings that those cause come first.
    """
    rng = np.random.default_rng(seed)
    lines = [f"var D[{diseases}], F[{findings}] : bool"]
    lines += [f"D[{d + 1}] ~ {10 ** rng.uniform(-4, -1.7):.6f}" for d in range(diseases)]
    caused, others = [], []
    for f in range(1, findings + 1):
        causes = rng.choice(diseases, rng.integers(2, 19), replace=False) + 1
        weights = ", ".join(f"D[{d}]: {rng.choice([0.025, 0.2, 0.5, 0.8, 0.985])}" for d in causes)
        lines.append(f"F[{f}] ~ noisy_or({weights}, leak: {10 ** rng.uniform(-5, -2):.7f})")
        (caused if causes.min() <= 3 else others).append(f"F[{f}]")
    return bnlang.parse("\n".join(lines)), caused, others


def crowded(through_copies):
    """Sixty causes, each linked to all of 45 positive findings."""
    rng = np.random.default_rng(1)
    lines = ["var Cause[60], Copy[60], F[45] : bool", "for i in 1..60 { Copy[i] = Cause[i] }"]
    lines += [f"Cause[{i + 1}] ~ {(0.03, 0.08, 0.15)[i // 20]}" for i in range(60)]
    for f in range(1, 46):
        weights = np.repeat(rng.uniform(0.02, 0.5, 3).round(3), 20).tolist()
        lines.append(f"F[{f}] ~ noisy_or({'Copy' if through_copies else 'Cause'}: {weights}, leak: 0.01)")
    return bnlang.parse("\n".join(lines)), {f"F[{f}]": True for f in range(1, 46)}


def timed_query(net, *targets, **options):
    start = time.perf_counter()
    answer = bnlang.infer(net, targets or None, seed=1, **options)
    return answer, spell_time(time.perf_counter() - start)


def main():
    print("| Query | Method | Time | Note |\n|---|---|--:|---|")
    for path in sorted(Path(sys.argv[1]).glob("*.uai")) if sys.argv[1:] else ():
        net = bnlang.load(path)
        answer, spent = timed_query(net, given=read_evidence(path.with_suffix(".evid"), net))
        numbers = iter(path.with_suffix(".MAR").read_text().split()[2:])
        published = {name: [float(next(numbers)) for _ in range(int(next(numbers)))] for name in net.variables}
        gap = max(np.abs(np.array(published[name]) - list(row.values())).max() for name, row in answer.items())
        print(f"| {path.stem} | {answer.method} | {spent} | within {gap:.0e} of the published marginals |")
    for copies in (False, True):
        net, given = crowded(copies)
        seconds(lambda net=net, given=given: bnlang.infer(net, given=given), 1)  # Compile first.
        answer, spent = timed_query(net, given=given)
        print(f"| 60 causes, 45 findings{', through copies' * copies} | {answer.method} | {spent} | |")
    limits = []
    for seed in range(3):
        net, caused, others = diagnosis(seed)
        for positives in (18, *range(26, len(caused), 2)):
            given = dict.fromkeys(caused[:positives], True) | dict.fromkeys(others[:100], False)
            answer, spent = timed_query(net, "D", given=given)
            if seed == 0 and (positives in (18, 30) or answer.method != "exact"):
                note = f"{timed_query(net, 'D', given=given)[1]} when asked again " if positives == 18 else ""
                print(f"| 600 diseases, {positives} positive findings | {answer.method} | {spent} | {note}|")
            if answer.method != "exact":
                limits.append(positives - 2)
                break
    print(f"\nThree such networks stay exact up to {limits} positive findings.")


if __name__ == "__main__":
    main()
