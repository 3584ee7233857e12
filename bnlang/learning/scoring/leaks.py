"""Refuses to cross-validate a model whose priors may already hold the rows that would test it."""

from typing import Any

from bnlang.base.errors import fault
from bnlang.data.reading import Data
from bnlang.learning.kinds.base import Parameters
from bnlang.learning.unknowns import Unknowns
from bnlang.model.network import Network

# An expert may give each row of a table the same small worth. That adds up, but is no sign of counted cases.
_SMALL_WORTH = 20


def refuse_leaks(network: Network, data: Data, target: str, folds: int) -> None:
    if any(variable.domain.is_open for variable in network.variables.values()):
        return  # Learning would have filled in the states.
    heaviest = max(Unknowns(network).parameters, key=_most_rows_held, default=None)
    if heaviest is None or _most_rows_held(heaviest) < folds:
        return
    rows = data.spellings([target])[target].total()
    if folds <= rows <= _most_rows_held(heaviest):  # Fewer rows than folds are a fault of their own.
        message = (
            f"the priors of {heaviest.site.target} are worth {_cases(heaviest):,.0f} cases and the data has "
            f"{rows:,} rows, so every fold may start from the rows that test it"
        )
        hint = "give the model as it was before learning; or, if its priors never saw these rows, add --trust-priors"
        raise fault(message, heaviest.site.statement.span, hint)


def _cases(parameters: Parameters[Any, Any], left_out: float = 0) -> float:
    """The rows of data behind one statement's priors. Each row gives a case to every pass of a loop."""
    return sum(worth - left_out for worth in parameters.worths) / len(parameters.site.nodes)


def _most_rows_held(parameters: Parameters[Any, Any]) -> float:
    """The longest data that these priors could have been learned from, if up to half of its cells were blank."""
    common = min(*parameters.worths, _SMALL_WORTH)
    return max(_cases(parameters), 2 * (_cases(parameters, common) + common / len(parameters.site.nodes)))
