"""Refuses to cross-validate a model whose priors may already hold the rows that would test it."""

from typing import Any

from bnlang.base.errors import fault
from bnlang.data.reading import Data
from bnlang.learning.kinds.base import Parameters
from bnlang.learning.unknowns import Unknowns
from bnlang.model.network import Network

_SUSPECT_SHARE = 0.5
# An expert gives every row of a table the same small worth, which does not grow with the table as counted cases do.
_SMALL_WORTH = 20


def refuse_leaks(network: Network, data: Data, target: str, folds: int) -> None:
    if any(variable.domain.is_open for variable in network.variables.values()):
        return  # Learning would have filled in the states.
    heaviest = max(Unknowns(network).parameters, key=_cases, default=None)
    if heaviest is None or not (cases := _cases(heaviest)):
        return
    rows = data.spellings([target])[target].total()
    if rows >= folds and cases >= _SUSPECT_SHARE * rows:  # Too few rows are a fault of their own.
        message = (
            f"the priors of {heaviest.site.target} are worth {cases:,.0f} cases and the data has {rows:,} rows, "
            "so every fold may start from the rows that test it"
        )
        hint = "give the model as it was before learning, with ? or small priors; or, for new rows, leave out --folds"
        raise fault(message, heaviest.site.statement.span, hint)


def _cases(parameters: Parameters[Any, Any]) -> float:
    """How many rows of data the priors of one statement stand for."""
    worths = parameters.worths
    common = min(*worths, _SMALL_WORTH)
    return common + sum(worth - common for worth in worths) / len(parameters.site.nodes)
