"""Limits on the work that a short text can ask for."""

from bnlang.base import limits
from bnlang.base.errors import fault
from bnlang.base.source import Span

_LIMITS = {
    "variables": limits.MOST_VARIABLES,
    "states": 5 * limits.MOST_STATES,
    "loop passes": limits.MOST_LOOP_PASSES,
    "links": limits.MOST_LINKS,
    "computed entries": limits.MOST_COMPUTED_ENTRIES,
}


class Budget:
    """What one model has used so far. Once any limit is passed, reading stops."""

    def __init__(self) -> None:
        self.left = dict(_LIMITS)
        self.is_spent = False

    def spend(self, what: str, amount: int, span: Span) -> None:
        self.left[what] -= amount
        if self.left[what] < 0:
            self.is_spent = True
            raise fault(f"this takes the model past the limit of {_LIMITS[what]:,} {what}", span)
