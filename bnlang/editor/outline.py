"""What a text declares, read by the checker's first pass alone: it is quick, and survives mistakes."""

import math
from bisect import bisect_right
from collections.abc import Iterable
from contextlib import suppress

from bnlang.base.errors import Error
from bnlang.base.source import Source, Span
from bnlang.language.declarations import declare
from bnlang.language.formulas.resolver import Resolver
from bnlang.language.mistakes import Mistakes
from bnlang.language.symbols import Symbols
from bnlang.language.syntax import tree
from bnlang.language.syntax.parser import syntax_of
from bnlang.model.variable import Variable


class Outline:
    def __init__(self, source: Source) -> None:
        self.source = source
        self.statements: tuple[tree.Statement, ...] = ()
        self.symbols = Symbols("")
        # Past the most mistakes that one run reports, what was read so far must do.
        with suppress(Error):
            self.statements = syntax_of(source).statements
            declare(self.statements, self.symbols, Mistakes([], self.symbols.budget), {})

    def statement_before(self, offset: int) -> tree.Statement | None:
        """The last statement outside any loop that starts at or before this place."""
        count = bisect_right(self.statements, offset, key=lambda statement: statement.span.start)
        return self.statements[count - 1] if count else None

    def declaration(self, name: str) -> tree.Statement | None:
        span = self.symbols.declared.get(name)
        return self.statement_before(span.start) if span else None

    def variables(self, name: str) -> list[Variable]:
        """The variable or the array's elements; nothing for any other name."""
        return self.symbols.named(tree.Name(name, False, self._nowhere)) if self.symbols.is_variable(name) else []

    def elements(self, written: str) -> list[Variable]:
        """What a reference such as `Rain[2..days]` names, or nothing where that depends on a loop or is a mistake."""
        reference = _reference(written)
        if isinstance(reference, tree.Indexed):
            with suppress(Error):
                return self.symbols.elements(reference, self._indices(reference, ()))
        return self.variables(reference.text) if isinstance(reference, tree.Name) else []

    def width(self, written: str, counters: Iterable[str]) -> int:
        """How many of a table's columns a parent takes."""
        reference = _reference(written)
        if isinstance(reference, tree.Indexed):
            with suppress(Error):
                return math.prod(map(len, self._indices(reference, counters)))
        return len(self.elements(written)) or 1

    def state_span(self, name: str, state: str) -> Span | None:
        """Where a state of this variable or array is listed."""
        statement = self.declaration(name)
        domain = statement.domain if isinstance(statement, tree.Declaration) else None
        if isinstance(domain, tree.Name) and isinstance(constant := self.declaration(domain.text), tree.Constant):
            domain = constant.value
        members = domain.items if isinstance(domain, tree.StateSet) else ()
        return next((item.value.span for item in members if tree.state_text(item.value) == state), None)

    def _indices(self, reference: tree.Indexed, counters: Iterable[str]) -> list[range]:
        resolver = Resolver(self.symbols, dict.fromkeys(counters, 1))
        return [resolver.indices(index) for index in reference.indices]

    @property
    def _nowhere(self) -> Span:
        return Span(self.source, 0, 0)


def _reference(written: str) -> tree.Expression | None:
    """The grammar reads whole statements, so the reference is made the value of one."""
    with suppress(Error):
        statement = syntax_of(Source("", f"x = {written}")).statements[0]
        return statement.value if isinstance(statement, tree.Definition) else None
    return None
