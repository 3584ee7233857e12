"""The variables on the two sides of a definition, as far as they can be found without building it."""

from collections import Counter
from collections.abc import Callable, Iterator

from bnlang.base.errors import Error, fault
from bnlang.language.formulas.resolver import Resolver
from bnlang.language.formulas.states import variable_in
from bnlang.language.mistakes import each
from bnlang.language.syntax import tree
from bnlang.model.variable import Variable

Check = Callable[[Variable, tree.Reference, tree.Definition], None]


def targets_of(statement: tree.Definition, resolver: Resolver, check: Check) -> Iterator[tuple[str, list[Variable]]]:
    """Each group that gets a distribution of its own, once `check` passes it. For learning, its text comes too."""
    found = zip(statement.targets, each(resolver.variables, statement.targets), strict=True)
    if statement.kind == "joint":
        yield from _joint_group(statement, list(found), check)
        return
    for target, children in found:
        texts = resolver.elements_as_written(target) if resolver.symbols.marks else None
        for at, child in enumerate(children):
            check(child, target, statement)
            yield texts[at] if texts else "", [child]


def _joint_group(
    statement: tree.Definition, found: list[tuple[tree.Reference, list[Variable]]], check: Check
) -> Iterator[tuple[str, list[Variable]]]:
    group = [child for _, children in found for child in children]
    times = Counter(child.name for child in group)
    for target, children in found:
        for child in children:
            check(child, target, statement)
            if not child.domain.is_real:
                hint = "without the parentheses, each variable gets a distribution of its own"
                raise fault(
                    f"only real variables can be jointly normal, but {child.name} is discrete", target.span, hint
                )
            if times[child.name] > 1:
                raise fault(f"{child.name} is listed twice in this group", target.span)
    if group:
        yield f"({', '.join(target.span.text for target in statement.targets)})", group


def name_parents(statement: tree.Definition, resolver: Resolver) -> None:
    """Give the resolver every variable that the statement seems to read."""
    each(resolver.as_parents, statement.given)
    arrays_indexed = set()
    for part in tree.parts_of(statement.value):
        if isinstance(part, tree.Indexed):
            arrays_indexed.add(part.name)
        if isinstance(part, tree.Reference) and part not in arrays_indexed and variable_in(resolver, part):
            # A branch that this pass does not take may name an element that does not exist.
            try:
                resolver.as_parents(part)
            except Error:
                continue
