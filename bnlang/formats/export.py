"""What the writers of other programs' formats share: the checks on what a format can hold, and rows as text."""

import math
import re
import warnings
from collections import Counter
from collections.abc import Iterator

import numpy as np

from bnlang.base.errors import Error, Notice, Problem, fault, listing, raise_all
from bnlang.base.limits import MOST_MODEL_ENTRIES, MOST_TABLE_ENTRIES
from bnlang.language.digits import spell_rows
from bnlang.language.filled_in import filled_in
from bnlang.model.distributions.base import Distribution
from bnlang.model.distributions.cases import Cases
from bnlang.model.distributions.noisy import Noisy
from bnlang.model.distributions.normal import Normal
from bnlang.model.distributions.staged import Staged
from bnlang.model.distributions.table import Table
from bnlang.model.network import Network


class Export:
    """A network on its way to a format. What would change an answer is refused, and any other loss gets a notice."""

    def __init__(
        self,
        network: Network,
        format_name: str,
        holds_table_worth: bool = False,
        holds_reals: bool = False,
        holds_gates: bool = False,
    ) -> None:
        self.network = network
        self.format_name = format_name
        self._rows: dict[tuple[Distribution, tuple[int, ...], str], list[str]] = {}
        self._refuse_changed_answers(holds_reals)
        self._refuse_too_many_entries(holds_gates)
        # No other format could say that a worth counts cases that EM filled in.
        self.with_worth = network.nodes.keys() - filled_in(network) if holds_table_worth else set()
        priors = [n for n, node in network.nodes.items() if _loses_prior(node.distribution, n in self.with_worth)]
        if priors:
            self.notice(f"keeps the means of these priors, but not their worth: {listing(priors)}")

    def _refuse_changed_answers(self, holds_reals: bool) -> None:
        network, format_name = self.network, self.format_name
        if network.observed:
            hint = "remove the `observe` statements, and give these findings with each query"
            raise fault(f"{format_name} cannot hold the findings on {listing(list(network.observed))}", hint=hint)
        reals = [name for name, variable in network.variables.items() if variable.domain.is_real]
        if reals and not holds_reals:
            message = f"{format_name} cannot hold real variables: {listing(reals)}"
            raise fault(message, network.variables[reals[0]].span, "save it as .bn or .net")
        raise_all(
            Problem(f"{format_name} cannot hold the decision {name}", decision.span, "remove it, or save as .bn")
            for name, decision in network.decisions.items()
        )
        raise_all(
            Problem(f"{format_name} cannot hold the `?` in the distribution of {name}", node.span, "learn it first")
            for name, node in network.nodes.items()
            if not node.distribution.is_learned
        )

    def _refuse_too_many_entries(self, holds_gates: bool) -> None:
        """Each node gets a full table of its own. One that is too large alone is refused by name, in `rows`."""
        network, entries = self.network, 0
        for name, node in network.nodes.items():
            if isinstance(node.distribution, Distribution) and not (
                holds_gates and isinstance(node.distribution, Noisy)
            ):
                own = math.prod(network.parent_sizes(name)) * node.distribution.size
                entries += own if own <= MOST_TABLE_ENTRIES else 0
        if entries > MOST_MODEL_ENTRIES:
            message = f"as {self.format_name}, this model is past the limit of {MOST_MODEL_ENTRIES:,} table entries"
            raise fault(message, hint="save it as .bn")

    def notice(self, text: str) -> None:
        warnings.warn(f"{self.format_name} {text}", Notice, stacklevel=2)

    def misspelt(self, name_rule: re.Pattern[str], state_rule: re.Pattern[str]) -> Iterator[tuple[str, str]]:
        """Each variable with a name or a state that breaks its rule, and the words for that name or state."""
        for name, variable in self.network.variables.items():
            if not name_rule.fullmatch(name):
                yield name, f"the name '{name}'"
            elif bad := [state for state in variable.states if not state_rule.fullmatch(state)]:
                yield name, f"the state '{bad[0]}' of {name}"

    def check_names(self, name_rule: re.Pattern[str], state_rule: re.Pattern[str], hint: str) -> None:
        raise_all(
            Problem(f"{self.format_name} cannot hold {what}", self.network.variables[name].span, hint)
            for name, what in self.misspelt(name_rule, state_rule)
        )

    def positions(self) -> dict[str, tuple[int, int]]:
        """A place for each node, below its parents, so that an editor does not open them in one heap."""
        depths: dict[str, int] = {}
        taken: Counter[int] = Counter()
        places = {}
        for name in self.network.order:
            depth = depths[name] = max((depths[parent] + 1 for parent in self.network.nodes[name].parents), default=0)
            places[name] = (20 + 150 * taken[depth], 20 + 100 * depth)
            taken[depth] += 1
        return places

    def rows(self, name: str, separator: str = " ") -> list[str]:
        """The rows of the full table, with the last parent changing fastest. A shared table is spelt once."""
        node, sizes = self.network.nodes[name], self.network.parent_sizes(name)
        assert not isinstance(node.distribution, Normal)
        key = node.distribution, sizes, separator
        if key not in self._rows:
            try:
                table = node.distribution.dense(sizes)
            except Error as error:
                raise fault(f"{self.format_name} cannot hold the distribution of {name}: {error}", node.span) from None
            self._rows[key] = [separator.join(row) for row in spell_rows(table)]
        return self._rows[key]


def _loses_prior(distribution: Distribution | Normal, holds_table_worth: bool) -> bool:
    if isinstance(distribution, Normal):
        return distribution.has_prior
    if isinstance(distribution, Staged):
        return _loses_prior(distribution.result.distribution, False)
    if isinstance(distribution, Cases):
        return any(_loses_prior(row.distribution, False) for row in distribution.rows)
    if holds_table_worth and isinstance(distribution, Table):
        return False
    worth = getattr(distribution, "worth", None)
    return worth is not None and bool(np.isfinite(worth).any())
