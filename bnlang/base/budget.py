"""Limits on the work that a short text can ask for."""

from collections.abc import Iterator

from bnlang.base import limits
from bnlang.base.errors import Error, Problem
from bnlang.base.source import Span

_LIMITS = {
    "variables": limits.MOST_VARIABLES,
    "states": limits.MOST_MODEL_STATES,
    "distinct states": limits.MOST_DISTINCT_STATES,
    "characters in names": limits.MOST_NAME_CHARACTERS,
    "loop passes": limits.MOST_LOOP_PASSES,
    "links": limits.MOST_LINKS,
    "terms": limits.MOST_TERMS,
    "computed entries": limits.MOST_COMPUTED_ENTRIES,
    "table entries": limits.MOST_MODEL_ENTRIES,
}
# A loop's pace is judged once it has used this share of a limit, and refused if it heads this far past it.
_TELLING_SHARE = 0.005
_OVERSHOOT = 2


class Budget:
    """What one model has used so far. Once any limit is passed, reading stops."""

    def __init__(self) -> None:
        self.left = dict(_LIMITS)
        self._first_refusal: Problem | None = None

    @property
    def is_spent(self) -> bool:
        return self._first_refusal is not None

    def for_a_trial(self) -> "Budget":
        """It spends from this one, but its refusals are not remembered here."""
        trial = Budget()
        trial.left = self.left
        return trial

    def spend(self, what: str, amount: int, span: Span) -> None:
        self.left[what] -= amount
        if self.left[what] < 0:
            raise self._refusal("this takes", what, span)

    def paced(self, passes: range, span: Span) -> Iterator[int]:
        """A loop's passes, cut short if they are bound far past a limit. The first few may be unlike the rest."""
        before = self.left
        for done, value in enumerate(passes):
            if done >= 4 and done.bit_count() == 1:
                for what, limit in _LIMITS.items():
                    used = before[what] - self.left[what]
                    if used > _TELLING_SHARE * limit and used / (done / 2) * (len(passes) - done) > _OVERSHOOT * limit:
                        raise self._refusal("this loop would take", what, span)
                before = dict(self.left)
            yield value

    def _refusal(self, cause: str, what: str, span: Span) -> Error:
        problem = Problem(f"{cause} the model past the limit of {_LIMITS[what]:,} {what}", span)
        self._first_refusal = self._first_refusal or problem
        return Error(self._first_refusal)
