"""The links that a user requires or forbids."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from bnlang.base.errors import fault, raise_all
from bnlang.data.column_types import column_named
from bnlang.learning.structure.cells import Graph
from bnlang.model.cycles import cycles
from bnlang.model.variable import Variable

Link = str | Sequence[str]
"""`"A->B"` or `("A", "B")`. Either end of a forbidden link may be `*`."""


class Links(NamedTuple):
    """For each variable, the parents that it must have and those that it may not."""

    required: Graph
    forbidden: list[list[int]]


def links_among(variables: Sequence[Variable], require: Iterable[Link], forbid: Iterable[Link]) -> Links:
    names = [variable.name for variable in variables]
    required, forbidden = (_parents(links, names, stars) for links, stars in ((require, False), (forbid, True)))
    for child, parents in enumerate(required):
        for parent in parents:
            link = f"{names[parent]} -> {names[child]}"
            if parent in forbidden[child]:
                raise fault(f"the link {link} is both required and forbidden")
            if variables[parent].domain.is_real and not variables[child].domain.is_real:
                message = f"the link {link} is impossible: a real variable cannot be a parent of a discrete one"
                raise fault(message, hint="reverse the link")
    named = {name: [names[parent] for parent in parents] for name, parents in zip(names, required, strict=True)}
    raise_all(cycles(named, lambda _: None))
    return Links([tuple(parents) for parents in required], forbidden)


def _parents(links: Iterable[Link], names: list[str], takes_stars: bool) -> list[list[int]]:
    def named(end: str) -> Sequence[int]:
        return range(len(names)) if takes_stars and end == "*" else [names.index(column_named(end, names))]

    parents: list[set[int]] = [set() for _ in names]
    for link in [links] if isinstance(links, str) else links:
        ends = re.split(r"\s*->\s*", link.strip()) if isinstance(link, str) else link
        if not isinstance(ends, Sequence) or len(ends) != 2:
            raise fault(f"{link!r} is not a link", hint="write 'Cause->Effect', in quotes")
        for child in named(ends[1]):
            parents[child].update(named(ends[0]))
    return [sorted(each) for each in parents]
