"""`table { ... }` and `if` between distributions: which row each combination of parent states falls to."""

import math
from collections.abc import Callable, Sequence
from typing import TypeVar

import numpy as np

from bnlang.base.errors import Error, Problem, fault, listing
from bnlang.base.limits import MOST_PROBLEMS_SHOWN
from bnlang.base.source import Span
from bnlang.language.distributions.family import MOST_AXES, Family, numbered
from bnlang.language.formulas.operators import live_branches, unlabelled
from bnlang.language.formulas.resolver import single
from bnlang.language.formulas.states import constant_state, variable_in
from bnlang.language.mistakes import counted, each
from bnlang.language.syntax import tree
from bnlang.language.syntax.parser import rows_of
from bnlang.language.syntax.tree import Expression, Row
from bnlang.model.distributions.base import Part
from bnlang.model.distributions.cases import Cases, Pattern, regions
from bnlang.model.distributions.function import Function
from bnlang.model.distributions.table import Table
from bnlang.model.variable import Variable

_Row = TypeVar("_Row")
RowBuilder = Callable[[Expression, Family], _Row]
_MOST_GAPS_SHOWN = 8
_TERMS_FOR_A_ROW = 10


def table(written: tree.TableText, family: Family, build: RowBuilder[Part]) -> Part:
    patterns, parts = table_rows(written, family, build)
    return _full_table(patterns, parts, family) or _cases(patterns, parts, family)


def branches(written: tree.Conditional, family: Family, build: RowBuilder[Part]) -> Part:
    patterns, parts = branch_rows(written, family, build)
    return _cases(patterns, parts, family) if len(parts) > 1 else parts[0]


def table_rows(written: tree.TableText, family: Family, build: RowBuilder[_Row]) -> tuple[list[Pattern], list[_Row]]:
    entries, syntax_problems = rows_of(written)
    rows = [row for row in entries if isinstance(row, Row)]
    keyword = Span(written.span.source, written.span.start, written.span.start + len("table"))
    if not entries:
        raise fault("this table has no rows", keyword)
    if problems := _wrong_widths(rows, family):
        raise Error(*syntax_problems, *problems)
    if family.resolver.counters:
        family.budget.spend("terms", _TERMS_FOR_A_ROW * len(rows), keyword)
    errors = [Error(*syntax_problems)] if len(rows) < len(entries) else []
    patterns: list[Pattern] = []
    # While the patterns are in doubt, rows are checked only for mistakes that hold wherever they apply.
    reach: list[list[Pattern]] = [[] for _ in rows]
    try:
        patterns = each(lambda row: _pattern(row, family), rows)
        if not errors:
            reach = _coverage(patterns, rows, keyword, family)
    except Error as error:
        errors.append(error)
    try:
        parts = _built([row.value for row in rows], reach, family, build)
    except Error as error:
        errors.append(error)
    if errors:
        raise Error(*(problem for error in errors for problem in error.problems))
    return patterns, parts


def branch_rows(written: tree.Conditional, family: Family, build: RowBuilder[_Row]) -> tuple[list[Pattern], list[_Row]]:
    conditions, results = live_branches(family.resolver, written)
    if not conditions:
        return [{}], [build(results[0], family)]
    tests = [family.condition_slot(family.grids.of(single(condition, written.span))) for condition in conditions]
    patterns: list[Pattern] = [*({slot: frozenset(states)} for slot, states in tests), {}]
    position = numbered([slot for slot, _ in tests])
    slots = list(position)
    reach: list[list[Pattern]] = [[] for _ in results]
    for pattern, row in regions([_renumbered(pattern, slots) for pattern in patterns], family.sizes_of(slots)):
        reach[row or 0].append({slots[at]: states for at, states in pattern.items()})
    return patterns, _built(results, reach, family, build)


def _built(values: list[Expression], reach: list[list[Pattern]], family: Family, build: RowBuilder[_Row]) -> list[_Row]:
    def built(row: int) -> _Row:
        with family.only_in(reach[row]):
            return build(values[row], family)

    return each(built, range(len(values)))


def _wrong_widths(rows: Sequence[Row], family: Family) -> list[Problem]:
    names = [parent.variable.name for parent in family.given]
    wrong = [row.patterns for row in rows if row.patterns and len(row.patterns) != len(names)]
    problems = []
    # When every row is off, the list of parents is the one mistake.
    for patterns in wrong[:1] if len(wrong) == sum(row.patterns is not None for row in rows) else wrong:
        parents = counted(len(names), "parent") + f" ({listing(names)})" * bool(names)
        message = f"this row has {counted(len(patterns), 'state')}, but {family.child.name} has {parents} after |"
        hint = "write * for a parent that makes no difference" if len(patterns) < len(names) else None
        if family.child.domain.is_real and len(patterns) > len(names):
            hint = "a row lists the states of the discrete parents only"
        if not names:
            hint = f"list the parents before the table, as in {family.child.name} | Parent ~ table {{ ... }}"
        problems.append(Problem(message, tree.joined(patterns[0].span, patterns[-1].span), hint))
    return problems


def _pattern(row: Row, family: Family) -> Pattern:
    return {
        parent.slot: _states(written, parent.variable, family)
        for written, parent in zip(row.patterns or (), family.given, strict=False)
        if not isinstance(written, tree.Wildcard)
    }


def _states(written: Expression, variable: Variable, family: Family) -> frozenset[int]:
    """One state, a set `{a, b}` or a range `1..3`."""
    if isinstance(written, tree.StateSet):
        return frozenset().union(*(_states(member, variable, family) for member in unlabelled(written.items)))
    if bounds := tree.pair(written, ".."):
        numbers = variable.domain.numbers
        if numbers is None:
            raise fault(f"the states of {variable.name} are not numbers", written.span, "list them, as in {a, b}")
        low, high = (float(family.resolver.number(bound)) for bound in bounds)
        within = np.flatnonzero((numbers >= low) & (numbers <= high))
        # A state in a set takes the room of a few terms.
        family.budget.spend("terms", 4 * len(within), written.span)
        return frozenset(within.tolist())
    if (sides := tree.pair(written, "==")) and variable_in(family.resolver, sides[0]):
        raise fault("a row lists only states, in the order of the parents", written.span, f"write {sides[1].span.text}")
    return frozenset([constant_state(family.resolver, written, variable)])


def _coverage(patterns: list[Pattern], rows: Sequence[Row], keyword: Span, family: Family) -> list[list[Pattern]]:
    """The parent states that reach each row. Every combination must reach one, and every row be reached."""
    if _is_full(patterns, family):
        return [[pattern] for pattern in patterns]
    reach: list[list[Pattern]] = [[] for _ in rows]
    gaps: list[Pattern] = []
    try:
        for pattern, row in regions(patterns, family.given_sizes):
            (gaps if row is None else reach[row]).append(pattern)
    except Error as error:
        raise fault(error.problems[0].message, keyword) from None
    sorted_states = sum(family.given_sizes) + sum(len(region) for found in reach for region in found)
    family.budget.spend("terms", sorted_states, keyword)
    dead = [row for row, found in enumerate(reach) if not found]
    problems = [_dead_row(row, patterns, rows) for row in dead[: MOST_PROBLEMS_SHOWN + 1]]
    if gaps:
        shown = [family.spelt(gap) for gap in gaps[:_MOST_GAPS_SHOWN]]
        more = [f"...and {len(gaps) - len(shown):,} more"] * (len(gaps) > len(shown))
        missing = f" {shown[0]}" if len(gaps) == 1 else "".join([":", *(f"\n    {gap}" for gap in shown + more)])
        hint = "add what is missing, or end the table with an 'else' row"
        problems.append(Problem(f"the table of {family.child.name} has no row for{missing}", keyword, hint))
    if problems:
        raise Error(*problems)
    return reach


def _dead_row(row: int, patterns: list[Pattern], rows: Sequence[Row]) -> Problem:
    pattern, span = patterns[row], rows[row].span
    if not all(pattern.values()):
        return Problem("this row can never match: it lists no state that its parent has", span)
    for earlier, other in zip(rows[:row], patterns, strict=False):
        if all(slot in pattern and pattern[slot] <= states for slot, states in other.items()):
            hint = None if other == pattern else "the first match wins, so put the more specific row first"
            return Problem(
                f"this row can never match: the row on line {earlier.span.line} takes all its cases", span, hint
            )
    return Problem("this row can never match: the rows before it take all its cases", span, "remove it")


def _cells(patterns: Sequence[Pattern], family: Family) -> list[tuple[int, ...]]:
    """The combination of states of each row that names exactly one."""
    count = len(family.given)
    return [
        tuple(state for states in pattern.values() for state in states)
        for pattern in patterns
        if len(pattern) == count and all(len(states) == 1 for states in pattern.values())
    ]


def _is_full(patterns: Sequence[Pattern], family: Family) -> bool:
    return len(patterns) == math.prod(family.given_sizes) == len(set(_cells(patterns, family)))


def _full_table(patterns: Sequence[Pattern], parts: Sequence[Part], family: Family) -> Part | None:
    """One array, if every combination has a constant row of its own."""
    sizes = family.given_sizes
    if any(part.inputs for part in parts) or len(sizes) >= MOST_AXES or not _is_full(patterns, family):
        return None
    cells = _cells(patterns, family)
    rows = [parts[row].distribution for row in sorted(range(len(parts)), key=cells.__getitem__)]
    inputs = tuple(range(len(sizes)))
    if len(outcomes := [row.outcome for row in rows if isinstance(row, Function)]) == len(rows):
        return Part(inputs, Function(np.reshape(outcomes, sizes), family.size))
    if len(tables := [row for row in rows if isinstance(row, Table)]) < len(rows):
        return None
    values = np.reshape([row.values for row in tables], (*sizes, family.size))
    if all(row.worth is None for row in tables):
        return Part(inputs, Table(values))
    whole = Table(values, np.reshape([np.inf if row.worth is None else row.worth for row in tables], sizes))
    if family.marks:
        marked = [(at, mark) for at, row in enumerate(tables) for mark in family.marks.discrete.pop(row, ())]
        family.marks.discrete[whole] = [mark._replace(positions=range(at, at + 1)) for at, mark in marked]
    return Part(inputs, whole)


def _cases(patterns: Sequence[Pattern], parts: Sequence[Part], family: Family) -> Part:
    read = [slot for pattern in patterns for slot in pattern] + [slot for part in parts for slot in part.inputs]
    position = numbered([*range(len(family.given)), *read])
    slots = tuple(position)
    placed = tuple({position[slot]: states for slot, states in pattern.items()} for pattern in patterns)
    rows = tuple(Part(tuple(position[slot] for slot in inputs), distribution) for inputs, distribution in parts)
    return Part(slots, Cases(family.sizes_of(slots), placed, rows))


def _renumbered(pattern: Pattern, slots: list[int]) -> Pattern:
    return {slots.index(slot): states for slot, states in pattern.items()}
