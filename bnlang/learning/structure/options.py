"""The options of `discover`. The command line reads them from here without loading the search."""

from bnlang.base.errors import fault
from bnlang.base.options import require_choice, require_whole_numbers

KINDS = ("search", "naive", "tan", "tree")
SCORES = ("bic", "bdeu")


def check_options(
    kind: str, target: str | None, score: str, has_links: bool, seed: int | None, restarts: int | None
) -> None:
    require_choice("kind", kind, KINDS)
    require_choice("score", score, SCORES)
    require_whole_numbers(seed=(seed, 0), restarts=(restarts, 1))
    if kind != "search" and target is None:
        raise fault(f"the kind {kind} needs a target", hint="name the column to predict, with --target or target=")
    if kind != "search" and (has_links or score != SCORES[0] or restarts is not None):
        raise fault(f"score, require, forbid and restarts apply to the kind search, and not to {kind}")
