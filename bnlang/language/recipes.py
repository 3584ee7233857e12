"""Passes of a loop that read the same constants, and parents in the same pattern, share one distribution."""

from typing import NamedTuple

from bnlang.language.formulas.resolver import CounterRead, ParentsRead, Resolver
from bnlang.model.distributions.base import Distribution
from bnlang.model.distributions.normal import Normal

_Reads = tuple[ParentsRead | CounterRead, ...]


class Built(NamedTuple):
    """`parents` are in the order of their slots."""

    parents: tuple[str, ...]
    distribution: Distribution | Normal


class Recipes:
    """What one statement has built so far, for children of one kind."""

    def __init__(self) -> None:
        self._by_reads: dict[_Reads, Distribution | Normal] = {}
        self._latest: tuple[_Reads, Distribution | Normal] | None = None

    def repeated(self, resolver: Resolver) -> Built | None:
        """The latest distribution, if this pass reads the same. An array's elements all have one domain."""
        if self._latest is None:
            return None
        reads, distribution = self._latest
        slot_of: dict[str, int] = {}
        for read in reads:
            if isinstance(read, CounterRead):
                if resolver.value(read.expression) != read.value:
                    return None
                continue
            variables = resolver.parent_variables(read.reference)
            if tuple([slot_of.setdefault(variable.name, len(slot_of)) for variable in variables]) != read.slots:
                return None
        return Built(tuple(slot_of), distribution)

    def keep(self, resolver: Resolver, distribution: Distribution | Normal) -> Distribution | Normal:
        """The distribution that the resolver has just helped to build, or its equal from any earlier pass."""
        reads = tuple(resolver.reads)
        self._latest = reads, self._by_reads.setdefault(reads, distribution)
        return self._latest[1]
