"""Real variables that are defined alike, as in `X | Class ~ ?`, taken as the members of one diagonal normal.

Each member of such a normal learns just what it would alone, and the work on thousands is done in whole arrays.
"""

import functools
import math
from collections.abc import Hashable, Iterable, Iterator, Sequence

import numpy as np

from bnlang.base.source import Span
from bnlang.language.marks import Marks, NormalMark, Site
from bnlang.model.distributions.normal import Normal
from bnlang.model.network import Node


def stacks_of(marks: Marks) -> Iterable[list[Site]]:
    """Lone real variables with the same parents and form in every pass go together. Any other site is alone."""
    form_of = functools.cache(lambda normal: _form(normal, marks.normal.get(normal, ())))
    stacks: dict[Hashable, list[Site]] = {}
    for site in marks.sites.values():
        first = site.nodes[0]
        key: Hashable
        if not isinstance(first.distribution, Normal) or len(first.group) > 1:
            key = id(site)
        elif len(site.nodes) > 1 or first.distribution.slopes.size:
            key = tuple([(node.distribution, node.parents) for node in site.nodes])
        else:
            key = form_of(first.distribution), first.parents
        stacks.setdefault(key, []).append(site)
    return stacks.values()


def _form(normal: Normal, marks: Iterable[NormalMark]) -> Hashable:
    """All that a normal with no real parent says, but for the numbers that are learned."""
    return tuple(
        (
            *(argument if argument.worth == math.inf else argument.worth for argument in (bell.mean, bell.spread)),
            math.isnan(normal.intercepts.item(combinations[0])),
            math.isnan(normal.covariances.item(combinations[0])),
            (bell.is_shared, bell.smoothing is None, combinations.tobytes(), when, len(over)),
        )
        for bell, combinations, _, when, over in marks
    )


def stacked(sites: Sequence[Site]) -> Site:
    """One site under the first one's name, with a group in each pass."""
    if len(sites) == 1:
        return sites[0]
    widened, nodes = functools.cache(_side_by_side), []
    for members in zip(*(site.nodes for site in sites), strict=True):
        first, group = members[0], tuple([node.name for node in members])
        nodes.append(Node(first.name, first.parents, widened(tuple(map(normal_of, members))), first.span, group))
    return sites[0]._replace(nodes=nodes)


def stacked_marks(nodes: Iterable[Node], marks: Marks) -> Iterator[tuple[NormalMark, list[Span]]]:
    """From each site's node in one pass: a mark for each row of the stack, and where each site has that row."""
    for alike in zip(*(marks.normal.get(normal_of(node), ()) for node in nodes), strict=True):
        first = alike[0]
        if len(alike) > 1 and first.bell.smoothing is not None:
            smoothing = np.concatenate([each for mark in alike if (each := mark.bell.smoothing) is not None])
            first = first._replace(bell=first.bell._replace(smoothing=smoothing))
        yield first, [mark.bell.span for mark in alike]


def unstacked(normal: Normal, sites: int) -> Iterator[Normal]:
    """Each site's own part of the normal."""
    if sites == 1:
        return iter([normal])
    arrays = (array.swapaxes(0, 1)[:, :, None] for array in (normal.intercepts, normal.slopes, normal.covariances))
    return (
        Normal(normal.parent_sizes, intercepts, slopes, variances, normal.has_prior)
        for intercepts, slopes, variances in zip(*arrays, strict=True)
    )


def normal_of(node: Node) -> Normal:
    assert isinstance(node.distribution, Normal)
    return node.distribution


def _side_by_side(normals: tuple[Normal, ...]) -> Normal:
    first = normals[0]
    # The variables of one statement share a normal, which is quicker to repeat than to join.
    distinct, times = (normals[:1], len(normals)) if normals.count(first) == len(normals) else (normals, 1)
    arrays = zip(*((normal.intercepts, normal.slopes, normal.covariances) for normal in distinct), strict=True)
    intercepts, slopes, variances = (np.concatenate(each, axis=1).repeat(times, axis=1) for each in arrays)
    return Normal(first.parent_sizes, intercepts, slopes, variances, first.has_prior)
