"""The distribution of real variables: a `normal(...)`, or a table or `if` of them."""

import math
from collections.abc import Sequence

import numpy as np

from bnlang.base.errors import fault
from bnlang.base.limits import MOST_TABLE_ENTRIES
from bnlang.language.distributions.combinations import Choice, Combinations
from bnlang.language.distributions.family import Family
from bnlang.language.distributions.normal_call import NormalCall, NormalReader, Spread
from bnlang.language.distributions.plain_normals import plain_normal
from bnlang.language.formulas.resolver import Resolver
from bnlang.language.formulas.states import variable_in
from bnlang.language.formulas.terms import Parent
from bnlang.language.marks import NormalMark
from bnlang.language.syntax import tree
from bnlang.model.arrays import Floats, Ints
from bnlang.model.distributions.normal import SINGULAR, Normal, least_eigenvalues
from bnlang.model.variable import Variable

_Covered = Sequence[tuple[NormalCall, Ints]]


def normal_of(statement: tree.Definition, group: Sequence[Variable], resolver: Resolver) -> Normal:
    """Its parents are the resolver's: first the discrete ones, and then the real ones."""
    value = statement.value
    if statement.operator == "=":
        hint = "write ~ normal(mean: ..., sd: ...), with a small sd for a close fit"
        raise fault(f"{group[0].name} is real, so it cannot be defined without noise", value.span, hint)
    real = [given for given in statement.given if (named := variable_in(resolver, given)) and named.domain.is_real]
    family = Family(group[0], [given for given in statement.given if given not in real], resolver)
    real_given = list(dict.fromkeys(parent for given in real for parent in resolver.as_parents(given)))
    needs_tokens = real_given or (family.marks and family.marks.refit)
    if isinstance(value, tree.TableText) and not needs_tokens and (plain := plain_normal(value, family, len(group))):
        return plain
    choice = Choice(value, family, NormalReader(family, len(group), real_given).call)
    combinations = Combinations(family, value.span, "give the variable fewer discrete parents")
    covered = list(combinations.covered(choice))
    reals = [parent for parent in resolver.parents.values() if parent.variable.domain.is_real]
    column = {parent: at for at, parent in enumerate(reals)}
    intercepts, slopes, covariances = _arrays(covered, combinations, group, column, family)
    _require_one_shared(covered, covariances)
    has_prior = any(min(call.bell.mean.worth, call.bell.spread.worth) < math.inf for call, _ in covered)
    normal = Normal(combinations.sizes, intercepts, slopes, covariances, has_prior)
    if family.marks and has_prior:
        over = tuple(parent.variable for parent in family.given) if choice.leaves else ()
        family.marks.normal[normal] = [
            NormalMark(call.bell, chosen, [column[parent] for parent in call.mean.slopes], call.when, over)
            for call, chosen in covered
        ]
    return normal


def _arrays(
    covered: _Covered, combinations: Combinations, group: Sequence[Variable], column: dict[Parent, int], family: Family
) -> list[Floats]:
    """Intercepts, slopes and covariances. Where all combinations are alike, these are views of one row."""
    shapes = _counted_shapes(covered, combinations.count, len(group), len(column), family)
    is_alike = len(covered) == 1 and covered[0][0].is_constant
    intercepts, slopes, covariances = arrays = [np.zeros((1, *shape[1:]) if is_alike else shape) for shape in shapes]
    for (mean, spread, bell, _), chosen in [(covered[0][0], covered[0][1][:1])] if is_alike else covered:
        intercepts[chosen] = combinations.values(mean.intercepts, chosen, bell.span)
        for parent, entries in mean.slopes.items():
            slopes[chosen, :, column[parent]] = combinations.values(entries, chosen, bell.span)
        values = _covariances(spread, chosen, combinations, group)
        covariances[chosen] = values[..., None] * np.eye(len(group)) if values.ndim < covariances.ndim else values
    return [np.broadcast_to(a, shape) if a.shape != shape else a for a, shape in zip(arrays, shapes, strict=True)]


def _counted_shapes(covered: _Covered, count: int, members: int, reals: int, family: Family) -> list[tuple[int, ...]]:
    span = covered[0][0].bell.span
    square = () if all(call.spread.is_diagonal for call, _ in covered) else (members,)
    shapes = [(count, members), (count, members, reals), (count, members, *square)]
    if (entries := sum(map(math.prod, shapes))) > MOST_TABLE_ENTRIES:
        hint = "add diagonal: true" if square else "give the variable fewer parents"
        raise fault(f"this normal is past the limit of {MOST_TABLE_ENTRIES:,} entries", span, hint)
    family.budget.spend("table entries", entries, span)
    return shapes


def _covariances(spread: Spread, chosen: Ints, combinations: Combinations, group: Sequence[Variable]) -> Floats:
    """Variances or squares, for each chosen combination or once for all."""
    span, members = spread.written.span, len(group)
    if isinstance(spread.written, tree.Unknown):
        return np.full((1, members) if spread.is_diagonal else (1, members, members), np.nan)
    values = combinations.values(spread.entries, chosen, span)

    def refuse(row: int, message: str, hint: str | None = None) -> None:
        raise combinations.fault(chosen[row] if len(values) > 1 else None, message, span, hint)

    diagonal = values if spread.is_diagonal else values[:, :: members + 1]
    with np.errstate(over="ignore"):
        variances = diagonal**2 if spread.is_sd else diagonal
    for row, member in np.argwhere(~((diagonal > 0) & (variances > 1e-300) & (variances < 1e300)))[:1]:
        what, number = "the sd" if spread.is_sd else "the variance", diagonal[row, member]
        fault_of_number = f"must be above 0, but is {number:.10g}" if number <= 0 else "is too extreme to compute with"
        refuse(row, f"{what} of {group[member].name} {fault_of_number}")
    if spread.is_diagonal:
        return variances
    squares = values.reshape(-1, members, members)
    scales = np.sqrt(variances[:, :, None]) * np.sqrt(variances[:, None, :])
    for row, first, second in np.argwhere(np.abs(squares - squares.swapaxes(1, 2)) > 1e-12 * scales)[:1]:
        both = f"{squares[row, first, second]:.10g} and {squares[row, second, first]:.10g}"
        refuse(row, f"this covariance is not symmetric: {group[first].name} and {group[second].name} have {both}")
    for row, first, second in np.argwhere((np.abs(squares) >= scales) & ~np.eye(members, dtype=bool))[:1]:
        correlation = squares[row, first, second] / scales[row, first, second]
        hint = f"{group[first].name} and {group[second].name} would have a correlation of {correlation:.4g}"
        refuse(row, "this covariance is not positive definite", hint)
    for row in np.flatnonzero(least_eigenvalues(squares) <= SINGULAR)[:1]:
        refuse(row, "this covariance is not positive definite", "some weighted sum of these would have no variance")
    return (squares + squares.swapaxes(1, 2)) / 2


def _require_one_shared(covered: _Covered, covariances: Floats) -> None:
    first: Floats | None = None
    for call, chosen in covered:
        if call.bell.is_shared:
            first = covariances[chosen[0]] if first is None else first
            if not np.allclose(covariances[chosen], first, rtol=1e-12, atol=0, equal_nan=True):
                span = call.spread.written.span
                raise fault("the rows that say shared: true must have one covariance, but this differs", span)
