"""`learn`: a model and data in, and the same model with its numbers out."""

import itertools
import math
import warnings
from collections.abc import Sequence
from functools import partial

from bnlang.base.collector import collector_paused
from bnlang.base.errors import Notice, fault, listing
from bnlang.base.options import require_choice, require_whole_numbers
from bnlang.base.progress import task
from bnlang.base.sizes import parse_size, spell_size
from bnlang.data.reading import Data, DataLike, open_data
from bnlang.inference.methods import DEFAULT_MEMORY
from bnlang.inference.outcome import TooLarge
from bnlang.language.filled_in import filled_in, with_filled_in
from bnlang.learning.counting import by_counting
from bnlang.learning.em import by_em
from bnlang.learning.kinds.base import ESTIMATES
from bnlang.learning.partitions import Cluster, connected
from bnlang.learning.report import MOST_UNREACHED_LISTED, Learned, Report
from bnlang.learning.rewriting import require_rewritable, rewritten
from bnlang.learning.steps import Count, Steps
from bnlang.learning.survey import Survey
from bnlang.learning.unknowns import Fitted, Unknowns, unknowns_of
from bnlang.model.arguments import require_network
from bnlang.model.network import Network

# Counted numbers are written closely enough to go on from. EM's are no surer than its last step.
_PRECISION = {"counting": 1e-10, "em": 1e-6}
_SHARE_FOR_ROWS = 8


def learn(
    network: Network,
    data: DataLike,
    estimate: str = "posterior",
    refit: bool = False,
    iterations: int | None = None,
    restarts: int | None = None,
    seed: int | None = None,
    memory: str | float = DEFAULT_MEMORY,
    cluster: Cluster = None,
) -> Learned:
    """The network with its `?` and priors updated from the rows of a file, of several, or of a frame.

    `estimate` is "posterior", which can be learned further, or "mean", "map" or "ml", which give fixed numbers. `refit`
    learns plain numbers too. Blanks and variables with no column call for EM: it runs to convergence or for at most
    `iterations`, from `restarts` starts drawn with `seed`. The result has a `report`. `cluster` is a Dask client or
    a scheduler's address.
    """
    require_network(network)
    require_choice("estimate", estimate, ESTIMATES)
    require_whole_numbers(iterations=(iterations, 1), restarts=(restarts, 1), seed=(seed, 0))
    room = parse_size(memory)
    opened = open_data(data, network.variables.values())
    unknowns = unknowns_of(network, estimate, refit, _open_states(network, opened))
    if not unknowns.parameters and not unknowns.marks.open_declarations:
        hint = "write ? or a prior for the numbers to learn" + ", or learn them all with --refit" * (not refit)
        raise fault("this model has nothing to learn: all its numbers are fixed", hint=hint)
    require_rewritable(unknowns)
    with connected(cluster) as client:
        survey = Survey(opened.with_variables(unknowns.network.variables.values()), room // _SHARE_FOR_ROWS, client)
        if not survey.observed:
            raise fault("the data has no values to learn from")
        steps = Steps(unknowns, survey, room)
        if steps.is_complete:
            count, report = _counted(steps, estimate)
        else:
            count, report = _climbed(steps, estimate, iterations, restarts, seed or 0)
    return _learned(steps, count, report)


@collector_paused()
def _learned(steps: Steps, count: Count, report: Report) -> Learned:
    unknowns, fitted = steps.unknowns, list(zip(steps.parameters, count.fits, strict=True))
    notices = [text for parameters, fit in fitted for text in parameters.notices(fit)]
    if (earlier := _filled_in_earlier(unknowns)) and report.estimate != "ml":
        notices.append(
            f"the worth of {listing(earlier)} counts cases that EM filled in, so the new rows have less say than "
            "they should: if you still have the earlier rows, learn the first model from all of them together"
        )
    for text in notices:
        warnings.warn(text, Notice, stacklevel=4)
    guessed = [*earlier, *steps.filled_in] if report.estimate == "posterior" else []
    network = unknowns.network.with_nodes(node for each, fit in fitted for node in each.learned_nodes(fit))
    return Learned(network, report, partial(_text, unknowns, fitted, _PRECISION[report.method], guessed))


def _filled_in_earlier(unknowns: Unknowns) -> list[str]:
    """A variable that has since gone back to `?` starts afresh."""
    listed = filled_in(unknowns.network)
    priors = (each for each in unknowns.parameters if any(each.worths)) if listed else ()
    return [name for each in priors for name in sorted(each.names & listed)]


@collector_paused()
def _text(unknowns: Unknowns, fitted: Fitted, precision: float, guessed: Sequence[str]) -> str:
    with task("Writing the numbers"):
        return with_filled_in(rewritten(unknowns, fitted, precision), guessed)


def _open_states(network: Network, data: Data) -> dict[str, tuple[str, ...]]:
    """The states of each name declared with `?`. The elements of an array share theirs."""
    elements: dict[str, list[str]] = {}
    for name, variable in network.variables.items():
        if variable.domain.is_open:
            is_element = variable.span is not None and variable.span.text.endswith("]")
            elements.setdefault(name.rpartition("[")[0] if is_element else name, []).append(name)
    return data.distinct_states(elements)


def _counted(steps: Steps, estimate: str) -> tuple[Count, Report]:
    count, marginal = by_counting(steps)
    return count, _report(steps, count, "counting", estimate)._replace(log_marginal_likelihood=marginal)


def _climbed(
    steps: Steps, estimate: str, iterations: int | None, restarts: int | None, seed: int
) -> tuple[Count, Report]:
    try:
        climb, tried, searched = by_em(steps, iterations, restarts, seed)
    except TooLarge as refusal:
        message = f"counting these rows needs {spell_size(min(refusal.needed, 1e20))} or more, even by sampling"
        raise fault(message, hint="raise --memory") from None
    if iterations is None and not climb.has_converged:
        text = f"EM had not converged after {climb.iterations:,} iterations: allow more, or use fewer hidden states"
        warnings.warn(text, Notice, stacklevel=3)
    count = climb.count
    return count, _report(steps, count, "em", estimate)._replace(
        converged=climb.has_converged,
        iterations=climb.iterations,
        restarts=tried,
        seed=seed,
        trace=tuple(climb.trace),
        e_step="gibbs" if climb.averaged else "exact",
        averaged=climb.averaged,
        searched=searched,
    )


def _report(steps: Steps, count: Count, method: str, estimate: str) -> Report:
    names = steps.unknowns.network.variables
    learned = {name for each in steps.parameters for name in each.names}
    unreached = [each.unreached(counted) for each, counted in zip(steps.parameters, count.statistics, strict=True)]
    words = (row for number, rows in unreached if number for row in rows)
    return Report(
        method=method,
        estimate=estimate,
        rows=steps.survey.count,
        parameters=sum(each.free for each in steps.parameters),
        log_likelihood=None if math.isnan(count.log_likelihood) else float(count.log_likelihood),
        log_marginal_likelihood=None,
        hidden=tuple(name for name in names if name not in steps.survey.observed),
        fixed=tuple(name for name in names if name not in learned),
        unreached=tuple(itertools.islice(words, MOST_UNREACHED_LISTED)),
        unreached_count=sum(number for number, _ in unreached),
    )
