"""Learning from complete rows, where one count settles every number."""

from bnlang.base.progress import task
from bnlang.learning.starts import Start
from bnlang.learning.steps import Count, Steps

_MOST_CANCELLED = 1e4


def by_counting(steps: Steps) -> tuple[Count, float | None]:
    """The count under the best values, and the log marginal likelihood if it has a closed form."""
    start = Start(steps.survey)
    with task("Counting"):
        first = steps.count([each.start(start) for each in steps.parameters])
        fits = steps.estimate(first, within_em=False)
        before, after = steps.learned_share(first, first.fits), steps.learned_share(first, fits)
        fixed = first.log_likelihood - before
        # Under a start that was far off, the share of the fixed numbers is lost in rounding.
        if not abs(before) < _MOST_CANCELLED * max(abs(after), steps.survey.count):
            fixed = steps.count(fits).log_likelihood - after
    shares = [each.log_marginal_likelihood(n) for each, n in zip(steps.parameters, first.statistics, strict=True)]
    marginal = None if None in shares else fixed + sum(filter(None, shares))
    return Count(fits, first.statistics, fixed + after), marginal
