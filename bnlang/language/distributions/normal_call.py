"""The arguments of one `normal(...)`, for a group of real variables."""

import math
from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from bnlang.base.errors import did_you_mean, fault
from bnlang.language.distributions import priors
from bnlang.language.distributions.arguments import named_arguments
from bnlang.language.distributions.family import Family
from bnlang.language.formulas.grids import Grid
from bnlang.language.formulas.linear import linear, real_parents_in
from bnlang.language.formulas.operators import numeric
from bnlang.language.formulas.resolver import constant_number
from bnlang.language.formulas.states import variable_in
from bnlang.language.formulas.terms import Parent, Term, flattened
from bnlang.language.marks import Argument, Bell
from bnlang.language.mistakes import counted
from bnlang.language.syntax import tree
from bnlang.language.syntax.tree import Expression
from bnlang.model.arrays import Floats
from bnlang.model.distributions.normal import least_eigenvalues

_PARAMETERS = ("mean", "sd", "cov", "shared", "diagonal", "smoothing", "parents")
_USAGE = "write normal(mean: ..., sd: ...), or normal(mean: [...], cov: [[...], ...]) for a group"

Entries = list[Grid | float]


class Mean(NamedTuple):
    """Each list has an entry for each member, which is NaN for `?`."""

    intercepts: Entries
    slopes: dict[Parent, Entries]


class Spread(NamedTuple):
    """`entries` are standard deviations, variances, or else a full covariance row by row."""

    entries: Entries
    is_sd: bool
    is_diagonal: bool
    written: Expression


class NormalCall(NamedTuple):
    mean: Mean
    spread: Spread
    bell: Bell
    when: str

    @property
    def is_constant(self) -> bool:
        return _are_constant([*chain(self.mean.intercepts, *self.mean.slopes.values()), *self.spread.entries])


def _are_constant(entries: Entries) -> bool:
    return not any(isinstance(entry, Grid) for entry in entries)


class NormalReader:
    """Reads the calls of one statement. `given` holds its real parents after `|`."""

    def __init__(self, family: Family, members: int, given: Sequence[Parent]) -> None:
        self._family, self._resolver, self._members, self._given = family, family.resolver, members, given

    def call(self, written: Expression) -> NormalCall:
        call, worth = self._weighed(written, math.inf)
        found = self._arguments(call)
        spread_name = "sd" if "sd" in found else "cov"
        start = len(self._resolver.reads)
        mean_text, mean_worth = self._weighed(found["mean"], worth)
        mean = self._mean(mean_text)
        mean_worth = self._worth(mean_worth, [*chain(mean.intercepts, *mean.slopes.values())], mean_text, start)
        start = len(self._resolver.reads)
        spread_text, spread_worth = self._weighed(found[spread_name], worth)
        spread = self._spread(spread_text, spread_name == "sd", self._flag(found.get("diagonal")), self._members)
        spread_worth = self._worth(spread_worth, spread.entries, spread_text, start)
        bell = Bell(
            written.span,
            Argument(f"mean: {mean_text.span.text}", mean_worth),
            Argument(f"{spread_name}: {spread_text.span.text}", spread_worth),
            spread.is_diagonal,
            self._flag(found.get("shared")),
            tuple(self._resolver.spelt(parent) for parent in mean.slopes) if self._family.marks else (),
            self._parents(found.get("parents"), mean, mean_worth, mean_text),
            self._smoothing(found.get("smoothing"), spread_worth),
        )
        return NormalCall(mean, spread, bell, self._family.when if self._family.marks else "")

    def _arguments(self, call: Expression) -> dict[str, Expression]:
        if isinstance(call, tree.Unknown):
            return {"mean": call, "cov": call}
        if not (isinstance(call, tree.Call) and call.name.text == "normal"):
            hint = did_you_mean(call.name.text, ["normal"]) if isinstance(call, tree.Call) else None
            raise fault(
                f"{self._family.child.name} is real, so its distribution is a normal", call.span, hint or _USAGE
            )
        found = named_arguments(call, _PARAMETERS, _USAGE, in_order=2)
        if "sd" in found and "cov" in found:
            raise fault("normal takes 'sd' or 'cov', but not both", found["cov"].span)
        if "mean" not in found or not found.keys() & {"sd", "cov"}:
            missing = "'sd' or 'cov'" if "mean" in found else "'mean'"
            raise fault(f"normal needs {missing}", call.span, _USAGE)
        return found

    def _weighed(self, written: Expression, worth: float) -> tuple[Expression, float]:
        """What stands before any `worth`, and its cases. A learned class that had no rows is worth 0."""
        if not (sides := tree.pair(written, "worth")):
            return written, worth
        if worth < math.inf:
            raise fault("the whole normal already has a worth", sides[1].span, "keep one of the two")
        is_zero = self._resolver.number(sides[1]) == 0
        return sides[0], 0.0 if is_zero else float(priors.cases_behind(sides[1], self._resolver))

    def _worth(self, worth: float, entries: Entries, written: Expression, reads_before: int) -> float:
        is_constant = _are_constant(entries)
        if entries[0] is math.nan:
            if worth < math.inf:
                raise fault("? has no numbers to give a worth to", written.span, "write numbers, or drop the worth")
            return 0.0
        if worth < math.inf and not is_constant:
            raise fault("a prior's numbers are constants", written.span, "use a table, with a normal in each row")
        return 0.0 if worth == math.inf and is_constant and self._family.refits(reads_before) else worth

    def _flag(self, written: Expression | None) -> bool:
        value = False if written is None else self._resolver.value(written)
        if written is not None and not isinstance(value, bool):
            raise fault("true or false is needed here", written.span)
        return bool(value)

    def _mean(self, written: Expression) -> Mean:
        unknown: Entries = [math.nan] * self._members
        if (regressors := self._unknown_regressors(written)) is not None:
            return Mean(unknown, dict.fromkeys(regressors, unknown))
        terms = self._one_each(written, self._members)
        form_of = {term: linear(term) for term in dict.fromkeys(terms)}
        keys = dict.fromkeys(key for form in form_of.values() for key in (None, *form))
        self._family.budget.spend("terms", len(keys) * len(terms), written.span)
        forms = [form_of[term] for term in terms]
        columns = {key: [self._family.grids.entry(form.get(key, 0)) for form in forms] for key in keys}
        return Mean(columns[None], {key: column for key, column in columns.items() if key is not None})

    def _unknown_regressors(self, written: Expression) -> Sequence[Parent] | None:
        """`?` reads every real parent after `|`, and `? + ? * X + ? * Y` those that it names."""
        if isinstance(written, tree.Unknown):
            return self._given
        if not any(isinstance(part, tree.Unknown) for part in tree.parts_of(written)):
            return None
        terms = written.operands if isinstance(written, tree.Chain) and set(written.operators) == {"+"} else ()
        products = [tree.pair(term, "*") or (term, term) for term in terms if not isinstance(term, tree.Unknown)]
        factors = [[side for side in sides if not isinstance(side, tree.Unknown)] for sides in products]
        named = [variable_in(self._resolver, sides[0]) if len(sides) == 1 else None for sides in factors]
        if len(products) != len(terms) - 1 or not all(variable and variable.domain.is_real for variable in named):
            hint = "write mean: ? to learn an intercept and a slope for each real parent after |"
            raise fault("a mean is learned as a whole, or not at all", written.span, hint)
        return [
            parent
            for (side,) in factors
            for term in flattened(self._resolver.value(side))
            for parent in real_parents_in(term)
        ]

    def _one_each(self, written: Expression, count: int) -> list[Term]:
        value = numeric(self._resolver.value(written), written.span)
        terms = flattened(value) if isinstance(value, list) else [value] * count
        if len(terms) != count or (isinstance(value, list) and isinstance(value[0], list)):
            what = f"{counted(len(terms), 'entry', 'entries')} for {counted(count, 'variable')}"
            hint = "for jointly normal variables, put them in parentheses before the |" if count == 1 else None
            raise fault(f"this list has {what}", written.span, hint)
        return terms

    def _spread(self, written: Expression, is_sd: bool, wants_diagonal: bool, count: int) -> Spread:
        is_diagonal = is_sd or wants_diagonal or count == 1
        if isinstance(written, tree.Unknown):
            return Spread([math.nan], is_sd, is_diagonal, written)
        value = numeric(self._resolver.value(written), written.span)
        is_square = isinstance(value, list) and len(value) == count and len(flattened(value)) == count * count
        if is_sd or (is_diagonal and not is_square):
            terms = self._one_each(written, count)
        elif not is_square:
            hint = "for independent variables, give sd: [...] in place of cov"
            raise fault(f"a covariance of {count} variables is {count} lists of {count} numbers", written.span, hint)
        else:
            terms = flattened(value)
            if is_diagonal and any(term != 0 for at, term in enumerate(terms) if at % (count + 1)):
                raise fault("this covariance is not diagonal", written.span, "remove diagonal: true")
            terms = terms[:: count + 1] if is_diagonal else terms
        if reals := [parent.variable.name for term in terms for parent in real_parents_in(term)]:
            raise fault(f"only a normal's mean can depend on {reals[0]}, which is real", written.span)
        return Spread([self._family.grids.entry(term) for term in terms], is_sd, is_diagonal, written)

    def _constants(self, written: Expression, count: int) -> Floats:
        return np.array([float(constant_number(term, written.span)) for term in self._one_each(written, count)])

    def _smoothing(self, written: Expression | None, worth: float) -> Floats | None:
        if written is None or worth == 0:
            return np.zeros(self._members) if worth == 0 else None
        with np.errstate(over="ignore"):
            return self._constants(written, self._members) ** 2

    def _parents(
        self, written: Expression | None, mean: Mean, worth: float, text: Expression
    ) -> tuple[Floats, Floats] | None:
        count = len(mean.slopes)
        if written is None:
            if count and 0 < worth < math.inf:
                hint = "add the real parents' own mean and spread in those cases: parents: normal(mean: ..., sd: ...)"
                raise fault("a prior on slopes must say where its cases lay", text.span, hint)
            return None
        if not count:
            raise fault("this mean reads no real parent", written.span, "remove 'parents'")
        found = self._arguments(written)
        spread = self._spread(found.get("sd") or found["cov"], "sd" in found, False, count)
        values = np.array([math.nan if isinstance(entry, Grid) else entry for entry in spread.entries])
        with np.errstate(over="ignore"):
            square = np.diag(values ** (1 + spread.is_sd)) if spread.is_diagonal else values.reshape(count, -1)
        if not (np.isfinite(square).all() and np.array_equal(square, square.T) and least_eigenvalues(square) > -1e-9):
            raise fault("this is not a covariance of constant numbers", spread.written.span)
        return self._constants(found["mean"], count), square
