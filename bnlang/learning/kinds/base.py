"""What the learning loop asks of every kind of number."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence, Set
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, TypeVar

import numpy as np

from bnlang.base.errors import Error, fault
from bnlang.base.source import Span
from bnlang.language.marks import Site
from bnlang.language.spelling import spell_state
from bnlang.learning.kinds.stacks import stacked
from bnlang.model.network import Node
from bnlang.model.variable import Variable

if TYPE_CHECKING:
    from bnlang.learning.starts import Start

ESTIMATES = ("posterior", "mean", "map", "ml")

Counted = TypeVar("Counted")
Fit = TypeVar("Fit")


class Edit(NamedTuple):
    span: Span
    text: str


class Parameters(ABC, Generic[Counted, Fit]):
    """The numbers that data can update at some alike `sites`, often one, and their prior. A `Fit` gives them values.

    They are counted as the one `site`. `estimate_name` is one of `ESTIMATES`. `is_countable` says whether complete
    data settles them in one step.
    """

    is_countable = True

    def __init__(self, sites: Sequence[Site], estimate_name: str) -> None:
        self.sites, self.site = sites, stacked(sites)
        self.estimate_name = estimate_name
        self.keeps_worth = estimate_name == "posterior"

    def parted(self, never_blank: Set[str]) -> Sequence[Parameters[Counted, Fit]]:
        """In parts whose sites all have the same cases, given the variables that every row has."""
        return [self]

    @property
    def names(self) -> set[str]:
        """Those of all the variables that hold these numbers."""
        return {name for node in self.site.nodes for name in node.group}

    @property
    @abstractmethod
    def is_empty(self) -> bool:
        """Whether all the site's numbers are fixed."""

    @property
    @abstractmethod
    def free(self) -> int:
        """How many numbers can vary on their own."""

    @property
    @abstractmethod
    def worths(self) -> list[float]:
        """The cases behind each prior in the text, however many rows it stands for: 0 for a `?`."""

    @abstractmethod
    def start(self, start: Start) -> Fit:
        """Values under which no row is impossible."""

    @abstractmethod
    def start_from(self, counted: Counted, fit: Fit) -> Fit:
        """A start moved towards what a few rows say, but not so far that any row is impossible."""

    @abstractmethod
    def nodes(self, fit: Fit) -> Iterator[Node]:
        """Those of `site` with these values, for counting."""

    @abstractmethod
    def learned_nodes(self, fit: Fit) -> Iterator[Node]:
        """Those of `sites`, as the text of `edits` would give them, `worth` and all."""

    @abstractmethod
    def count(self, found: Iterable[tuple[Node, Any]], fit: Fit) -> Counted:
        """The sum of what was found under `fit` for nodes of the site: counts, or moments by combination."""

    @abstractmethod
    def blended(self, first: Counted, second: Counted, share: float) -> Counted:
        """A weighted mean of two counts of the same rows, in which the second has this share."""

    def kept_open(self, counted: Counted) -> Counted:
        """Counts of drawn rows, raised so that what was not drawn this time may still be drawn the next."""
        return counted

    @abstractmethod
    def estimate(self, counted: Counted, previous: Fit | None = None) -> Fit:
        """The best values. Within EM, they never do worse than the `previous` ones."""

    @abstractmethod
    def log_likelihood(self, counted: Counted, fit: Fit) -> float:
        """The share of the log-likelihood that these numbers decide, were the statistics those of complete rows."""

    @abstractmethod
    def log_prior(self, fit: Fit) -> float:
        """What EM's objective adds to the log-likelihood, up to a constant."""

    def log_marginal_likelihood(self, counted: Counted) -> float | None:
        """`log_likelihood` with the numbers integrated out, if that has a closed form."""
        return None

    @abstractmethod
    def unreached(self, counted: Counted) -> tuple[int, Iterable[str]]:
        """How many rows no data reached, and words for each, which are made as they are asked for."""

    def can_do_without_data(self) -> bool:
        """Whether the prior alone gives values. If not, the numbers stay as they are written."""
        return True

    def notices(self, fit: Fit) -> Iterator[str]:
        yield from ()

    @abstractmethod
    def edits(self, fit: Fit, precision: float) -> Iterator[tuple[Site, Edit]]:
        """The text of each site's values, with relative errors below `precision`."""

    def differs_by_pass(self, span: Span) -> Error:
        message = "the passes of a loop learn one set of numbers, but this is not the same in every pass"
        return fault(message, span, "write the statements out, and each will learn its own")


def described(site: Site, when: str) -> str:
    return f"{site.target} when {when}" if when else site.target


def condition(parents: Sequence[Variable], combination: int) -> str:
    states = np.unravel_index(combination, [len(parent.domain) for parent in parents])
    return ", ".join(f"{p.name} = {spell_state(p.states[state])}" for p, state in zip(parents, states, strict=True))
