"""Hugin's conditional Gaussians: `normal(mean, variance)` for each combination of the discrete parents."""

import math
import re
from collections.abc import Sequence

import numpy as np

from bnlang.base.errors import fault
from bnlang.base.source import Span
from bnlang.formats.builder import Family, unsupported
from bnlang.formats.text import Block
from bnlang.language.digits import spell_number
from bnlang.language.normal_text import spell_linear
from bnlang.model.arrays import Floats
from bnlang.model.distributions.normal import Normal
from bnlang.model.network import Node
from bnlang.model.variable import number_of

_ENTRY = re.compile(r"normal\s*+\(([^(),]*+),([^(),]*+)\)|[^\s(),]++")
_TERM = re.compile(
    r"\s*+(?P<signs>[-+\s]*+)(?:(?P<number>(?:\d++\.?\d*+|\.\d++)(?:[eE][-+]?\d++)?)(?:\s*+\*\s*+(?P<scaled>\w++))?"
    r"|(?P<bare>\w++))\s*+(?=[-+]|$)"
)


def read_normal(family: Family, data: Block) -> Normal:
    """The family lists its discrete parents first."""
    name, source, offset = family.child.name, data.span.source, data.span.start
    reals = [parent.name for parent in family.parents if parent.domain.is_real]
    sizes = family.parent_sizes[: len(family.parents) - len(reals)]
    entries = [
        (entry, Span(source, offset + entry.start(), offset + entry.end())) for entry in _ENTRY.finditer(data.text)
    ]
    means, variances = [], []
    for entry, span in entries:
        if entry[1] is None or (variance := number_of(entry[2].strip())) is None or variance < 0:
            raise fault(f"expected normal(mean, variance) for {name}", span)
        if variance == 0:
            raise unsupported(name, "a continuous node with no variance", span)
        means.append(_coefficients(entry[1].strip(), reals, name, span))
        variances.append(variance)
    family.check_count(len(entries), math.prod(sizes), "normal distributions", data.span)
    coefficients = np.array(means)[:, None, :]
    return Normal(sizes, coefficients[..., 0], coefficients[..., 1:], np.array(variances)[:, None])


def _coefficients(mean: str, reals: Sequence[str], name: str, span: Span) -> list[float]:
    """The intercept, and then a slope for each real parent."""
    found = dict.fromkeys([None, *reals], 0.0)
    at = 0
    while at < len(mean) or not mean:
        term = _TERM.match(mean, at)
        if not term or (parent := term["scaled"] or term["bare"]) not in found:
            raise fault(f"the mean of {name} is not a linear function of its continuous parents", span)
        found[parent] += (-1) ** term["signs"].count("-") * float(term["number"] or 1)
        at = term.end()
    if not all(map(math.isfinite, found.values())):
        raise fault(f"a number in the mean of {name} is too large", span)
    return list(found.values())


def written_normals(node: Node, normal: Normal) -> tuple[tuple[str, ...], list[str]]:
    """The parents and entries of one member. NET has no groups, so a member depends on those before it."""
    member = node.group.index(node.name)
    earlier = 0 if normal.is_diagonal else member
    parents = (*node.parents, *node.group[:earlier])
    entries = []
    for intercepts, slopes, covariance in zip(normal.intercepts, normal.slopes, normal.covariances, strict=True):
        weights, variance = _regression(covariance, member)
        intercept = intercepts[member] - weights @ intercepts[:earlier]
        all_slopes = np.append(slopes[member] - weights @ slopes[:earlier], weights)
        mean = spell_linear(intercept, all_slopes, parents[len(normal.parent_sizes) :])
        entries.append(f"normal({mean}, {spell_number(variance)})")
    return parents, entries


def _regression(covariance: Floats, member: int) -> tuple[Floats, float]:
    """The member's weight on each earlier one, and the variance that is left."""
    if covariance.ndim == 1:
        return np.empty(0), float(covariance[member])
    weights = np.linalg.solve(covariance[:member, :member], covariance[:member, member]).astype(np.float64)
    return weights, float(covariance[member, member] - weights @ covariance[:member, member])
