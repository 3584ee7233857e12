"""Scoring: the posteriors, moments and risks that each row of a chunk gives."""

from contextlib import suppress
from typing import NamedTuple

import numpy as np

from bnlang.base.errors import Error
from bnlang.base.progress import task
from bnlang.data.rows import MISSING, Rows
from bnlang.inference.decisions import parents_of, risks_of
from bnlang.inference.findings import FindingsReader
from bnlang.inference.gaussian.reals import Reals
from bnlang.inference.gibbs.settings import DEFAULTS
from bnlang.inference.mixed import mixed_answer
from bnlang.inference.outcome import TooLarge
from bnlang.inference.rows.batch import Batch, Outcome
from bnlang.inference.selection import Selection
from bnlang.model.arrays import Floats


class Scores(NamedTuple):
    """Each array has a last axis of rows. The first counts states in `posteriors`, and actions in `risks`.

    In `moments` it holds the mean and then the standard deviation.
    """

    log_evidence: Floats
    posteriors: dict[str, Floats]
    moments: dict[str, Floats]
    risks: dict[str, Floats]

    @classmethod
    def room_for(cls, selection: Selection, count: int) -> "Scores":
        model = selection.model
        return cls(
            np.empty(count),
            {model.names[variable]: np.empty((model.sizes[variable], count)) for variable in selection.variables},
            {name: np.empty((2, count)) for name in selection.reals},
            {decision.name: np.empty((len(decision.actions), count)) for decision in selection.decisions},
        )


def score(selection: Selection, rows: Rows, memory: int) -> Scores:
    """Exact scores for the selected variables and decisions, given each row."""
    scores = Scores.room_for(selection, rows.count)
    with suppress(TooLarge):
        _score_together(selection, rows, memory, scores)
        return scores
    with task("Scoring row by row", rows.count) as progress:
        for row in range(rows.count):
            _score_alone(selection, rows, row, memory, scores)
            progress.update(row)
    return scores


def _score_together(selection: Selection, rows: Rows, memory: int, scores: Scores) -> None:
    model, reals = selection.model, selection.network.derived(Reals)
    losses = [parents_of(decision, model) for decision in selection.decisions]
    asked = [*((variable,) for variable in selection.variables), *losses]
    batch = Batch(selection.network, rows, memory, asked=asked, wanted={reals.number[n] for n in selection.reals})
    columns = batch.columns

    def record(outcome: Outcome) -> None:
        span, beliefs = outcome.rows, outcome.beliefs
        scores.log_evidence[span] = outcome.log_evidence
        for variable, chances in zip(selection.variables, scores.posteriors.values(), strict=True):
            known = columns.known((variable,), span)
            chances[:, span] = np.arange(len(chances))[:, None] == known[variable] if known else beliefs[variable,]
        for part in outcome.solved:
            if part.piece.wanted:
                for variable, *moments in zip(part.piece.wanted, *part.mixed(beliefs[part.scope]), strict=True):
                    scores.moments[reals.names[variable]][:, span] = moments
        for decision, parents in zip(selection.decisions, losses, strict=True):
            risks = risks_of(decision, model, columns.known(parents, span), beliefs[columns.free(parents)])
            scores.risks[decision.name][:, span] = risks

    for _ in batch.map(record):
        pass


def _score_alone(selection: Selection, rows: Rows, row: int, memory: int, scores: Scores) -> None:
    """A plan for one row leaves out its blanks and slices out the rest, so it may fit where one for all does not."""
    variables = selection.network.variables
    given: dict[str, object] = {n: variables[n].states[c[row]] for n, c in rows.states.items() if c[row] != MISSING}
    given |= {name: column[row] for name, column in rows.measurements.items() if not np.isnan(column[row])}
    try:
        answer = mixed_answer(
            selection, selection.network.derived(FindingsReader).read(given), "exact", memory, DEFAULTS
        )
    except Error as error:
        hint = "rows are scored exactly: look into this one with `bnlang infer`, which can also sample"
        raise rows.fault(row, error.problems[0].message, hint=hint) from None
    scores.log_evidence[row] = answer.log_evidence
    for name, chances in scores.posteriors.items():
        chances[:, row] = list(answer[name].values())
    moments = answer.moments
    for name, own in scores.moments.items():
        own[:, row] = moments[name]["mean"], moments[name]["sd"]
    for name, advice in answer.decisions.items():
        scores.risks[name][:, row] = list(advice["risks"].values())
