"""Connects a query's scopes to the entries that the sampler tallies.

A variable with a chain is read from the chain's own entries. Entries for the rest follow those: a variable outside
the chains gets its chances given each draw of its parents, and a joint scope gets a count of each combination.
"""

import math
from collections.abc import Iterable, Sequence

import numpy as np

from bnlang.inference.findings import Findings
from bnlang.inference.gibbs.sources import OneBlock, Source
from bnlang.inference.gibbs.tally import Summary
from bnlang.inference.numbered import Numbered
from bnlang.inference.planning.plan import Scope
from bnlang.inference.planning.reduction import Reduced
from bnlang.inference.sampling.forward import draw_forward, parents_first
from bnlang.model.arrays import Floats, Ints, Mask


class Readout:
    """`wanted` are the chain's variables that the answer depends on, and `recorded` those whose draws it needs."""

    def __init__(self, model: Numbered, findings: Findings, reduced: Reduced, scopes: Sequence[Scope]) -> None:
        self._model, self._reduced, self._scopes = model, reduced, scopes
        self.asked = list(dict.fromkeys(variable for scope in scopes for variable in scope))
        chained = {*findings.relevant(model, []), *findings.forced}
        outside = [variable for variable in findings.relevant(model, scopes) if variable not in chained]
        self._own: dict[Scope, slice] = {}
        self._entries = 0
        for scope in dict.fromkeys(scopes):
            if len(scope) > 1 or scope[0] not in chained:
                size = math.prod(model.sizes[variable] for variable in scope)
                self._own[scope] = slice(self._entries, self._entries + size)
                self._entries += size
        read = {parent for variable in outside for parent in model.parents[variable]}
        read.update(variable for scope in self._own if len(scope) > 1 for variable in scope)
        self._forward = parents_first(model, read - chained)
        self._known = {variable: np.array(reduced.known[variable]) for variable in read & reduced.known.keys()}
        self.recorded = sorted(read & chained - reduced.known.keys())
        self.wanted = sorted(chained.intersection([*self.recorded, *self.asked]) - reduced.known.keys())
        self.work = 10.0 * sum(model.sizes[variable] * (1 + len(model.parents[variable])) for variable in outside)

    def moments(self, drawn: dict[int, Ints], count: int, rng: np.random.Generator) -> Floats:
        model, moments = self._model, np.zeros((2, self._entries))
        states = drawn | self._known
        draw_forward(model, self._forward, states, count, rng)
        for scope, entries in self._own.items():
            if len(scope) > 1:
                cells = np.ravel_multi_index([states[v] for v in scope], [model.sizes[v] for v in scope])
                moments[:, entries] = np.bincount(np.broadcast_to(cells, count), minlength=entries.stop - entries.start)
            else:
                chances = model.distributions[scope[0]].probabilities([states[p] for p in model.parents[scope[0]]])
                chances = np.broadcast_to(chances, (count, model.sizes[scope[0]]))
                moments[:, entries] = np.einsum("ds->s", chances), np.einsum("ds,ds->s", chances, chances)
        return moments

    def tables(self, source: Source, summary: Summary) -> tuple[list[Floats], list[Floats]]:
        """The posterior over each scope, and its standard errors."""
        exact = dict(zip(self.wanted, source.beliefs.tables, strict=True)) if isinstance(source, OneBlock) else {}
        tables, errors = [], []
        for scope in self._scopes:
            entries = self._entries_of(scope, source)
            if entries is None:
                tables.append(exact[scope[0]] if scope[0] in exact else self._reduced.restored(scope, np.ones(())))
                errors.append(np.where((tables[-1] > 0) & (scope[0] in exact), 1 / summary.samples, 0))
                continue
            for found, values in ((tables, summary.mean[entries]), (errors, summary.error[entries])):
                whole = values if scope in self._own else self._reduced.restored(scope, values)
                found.append(whole.reshape([self._model.sizes[variable] for variable in scope]))
        return tables, errors

    def is_reported(self, source: Source) -> Mask:
        reported = np.zeros(source.entries + self._entries, bool)
        for scope in self._scopes:
            reported[self._entries_of(scope, source) or slice(0)] = True
        return reported

    def owners(self, source: Source) -> Ints:
        """The variable behind each entry."""
        chained = () if isinstance(source, OneBlock) else np.repeat(source.field.originals, source.field.sizes)
        own = [np.full(entries.stop - entries.start, scope[0]) for scope, entries in self._own.items()]
        return np.concatenate([np.array(chained, np.intp), *own])

    def names(self, variables: Iterable[int]) -> list[str]:
        """Leaves out the helpers inside distributions, which have none."""
        return [self._model.names[v] for v in dict.fromkeys(variables) if v < len(self._model.names)]

    def _entries_of(self, scope: Scope, source: Source) -> slice | None:
        if scope in self._own:
            return slice(source.entries + self._own[scope].start, source.entries + self._own[scope].stop)
        if isinstance(source, OneBlock) or scope[0] in self._reduced.known:
            return None
        local = source.field.local[scope[0]]
        return slice(source.field.starts[local], source.field.starts[local + 1])
