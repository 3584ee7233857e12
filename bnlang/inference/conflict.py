"""Explains impossible evidence by a set of findings that conflict, none of which can be left out."""

import math
from collections.abc import Callable
from contextlib import suppress

from bnlang.base.errors import Error, fault, listing
from bnlang.base.progress import task
from bnlang.inference.findings import Findings
from bnlang.inference.numbered import Numbered
from bnlang.inference.outcome import Impossible, TooLarge
from bnlang.inference.planning.reduction import Reduced
from bnlang.inference.tailored import Tailored


def conflict_error(model: Numbered, findings: Findings, memory: int) -> Error:
    plans_fit = True

    def is_possible(evidence: list[int]) -> bool:
        nonlocal plans_fit
        some = findings.only(evidence)
        reduced = Reduced.of(model, some, some.relevant(model, []))
        try:
            if plans_fit:
                with suppress(TooLarge):
                    return Tailored(reduced, [], memory).log_total() > -math.inf
            from bnlang.inference.gibbs.starts import Starts

            plans_fit = False
            Starts(reduced, keep_time=lambda: None)
        except Impossible:
            return False
        return True

    with task("Finding the findings that conflict"):
        conflict = _minimal([], findings.evidence, is_possible)
    spelt = [findings.spell(variable, model) for variable in conflict]
    if len(spelt) == 1:
        message = f"the evidence is impossible: the model gives {spelt[0]} probability 0"
    else:
        message = f"the evidence is impossible: {listing(spelt[:-1], 50)} and {spelt[-1]} cannot hold together"
    forced = findings.forced.intersection(model.ancestry(conflict, findings.forced))
    if forced:
        message += f" under {listing([findings.spell(variable, model) for variable in sorted(forced)])}"
    withdraw = "that finding" if len(spelt) == 1 else "one of those findings"
    return fault(message, hint=f"withdraw {withdraw}, or replace a zero in the model with a small probability")


def _minimal(held: list[int], candidates: list[int], is_possible: Callable[[list[int]], bool]) -> list[int]:
    """Junker's QuickXplain. `held` is possible alone and impossible with all the candidates."""
    if len(candidates) == 1:
        return candidates
    first, second = candidates[: len(candidates) // 2], candidates[len(candidates) // 2 :]
    if not is_possible(held + first):
        return _minimal(held, first, is_possible)
    from_second = _minimal(held + first, second, is_possible)
    if not is_possible(held + from_second):
        return from_second
    return _minimal(held + from_second, first, is_possible) + from_second
