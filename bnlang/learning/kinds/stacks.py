"""Real variables that one statement defines alike, as in `X | Class ~ ?`, taken as the members of one diagonal normal.

Each member of such a normal learns just what it would alone, and the work on thousands is done in whole arrays.
"""

from collections.abc import Hashable, Iterable, Iterator, Sequence

import numpy as np

from bnlang.language.marks import Site
from bnlang.model.distributions.normal import Normal
from bnlang.model.network import Node


def stacks_of(sites: Iterable[Site]) -> Iterable[list[Site]]:
    """Lone real variables that share a distribution and parents in every pass go together. Any other site is alone."""
    stacks: dict[Hashable, list[Site]] = {}
    for site in sites:
        is_lone_real = isinstance(site.nodes[0].distribution, Normal) and len(site.nodes[0].group) == 1
        key = tuple([(node.distribution, node.parents) for node in site.nodes]) if is_lone_real else id(site)
        stacks.setdefault(key, []).append(site)
    return stacks.values()


def stacked(sites: Sequence[Site]) -> Site:
    """One site under the first one's name, with a group in each pass."""
    if len(sites) == 1:
        return sites[0]
    wide = {normal: _repeated(normal, len(sites)) for normal in {normal_of(node) for node in sites[0].nodes}}
    groups = zip(*([node.name for node in site.nodes] for site in sites), strict=True)
    nodes = [
        Node(node.name, node.parents, wide[normal_of(node)], node.span, group)
        for node, group in zip(sites[0].nodes, groups, strict=True)
    ]
    return sites[0]._replace(nodes=nodes)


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


def _repeated(normal: Normal, times: int) -> Normal:
    arrays = normal.intercepts, normal.slopes, normal.covariances
    intercepts, slopes, variances = (np.repeat(array, times, axis=1) for array in arrays)
    return Normal(normal.parent_sizes, intercepts, slopes, variances, normal.has_prior)
