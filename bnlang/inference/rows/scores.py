"""Scoring: the posteriors, moments and risks that each row of a chunk gives."""

import math
import warnings
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from bnlang.base.collector import collector_paused
from bnlang.base.errors import Error, Notice
from bnlang.base.progress import task
from bnlang.data.rows import MISSING, Rows
from bnlang.inference.answer import Answer
from bnlang.inference.decisions import parents_of, risks_of
from bnlang.inference.findings import FindingsReader
from bnlang.inference.gaussian.reals import Reals
from bnlang.inference.gibbs.settings import Settings
from bnlang.inference.mixed import mixed_answer
from bnlang.inference.outcome import TooLarge
from bnlang.inference.rows.batch import Batch, Outcome
from bnlang.inference.rows.prepared import Question
from bnlang.inference.selection import Selection
from bnlang.model.arrays import Floats, Mask

_SAMPLING = Settings(seed=0)
_ANSWERS_KEPT = 64

# Rough times in nanoseconds, for a row that gets a plan of its own.
_ALONE_SETUP = 1e6
_ALONE_VARIABLE = 30e3
_ALONE_STATE = 200.0


class Scores(NamedTuple):
    """Each array has a last axis of rows. The first counts states in `posteriors`, and actions in `risks`.

    In `moments` it holds the mean and then the standard deviation. A row that `is_sampled` may have NaN for its
    `log_evidence`.
    """

    log_evidence: Floats
    posteriors: dict[str, Floats]
    moments: dict[str, Floats]
    risks: dict[str, Floats]
    is_sampled: Mask

    @classmethod
    def room_for(cls, selection: Selection, count: int) -> "Scores":
        model = selection.model
        return cls(
            np.empty(count),
            {model.names[variable]: np.empty((model.sizes[variable], count)) for variable in selection.variables},
            {name: np.empty((2, count)) for name in selection.reals},
            {decision.name: np.empty((len(decision.actions), count)) for decision in selection.decisions},
            np.zeros(count, bool),
        )


def score(selection: Selection, rows: Rows, memory: int) -> Scores:
    """The scores of the selected variables and decisions, given each row. They are exact wherever `infer` would be."""
    scores = Scores.room_for(selection, rows.count)
    if batch := _batch_for(selection, rows, memory):
        _score_together(selection, batch, scores)
    else:
        for row, answer in enumerate(_answers(selection, rows, memory)):
            _record_answer(answer, row, scores)
    return scores


def note_sampled(count: int) -> None:
    """Tells the user how many rows of a whole job were sampled, if any."""
    if count:
        text = (
            f"{count:,} row{'s' * (count > 1)} had no exact plan within --memory, so the scores there are sampled, "
            f"with standard errors up to {_SAMPLING.tolerance}"
        )
        warnings.warn(text, Notice, stacklevel=3)


@collector_paused()
def _batch_for(selection: Selection, rows: Rows, memory: int) -> Batch | None:
    """None if one plan for all the rows does not fit, or is slower than a plan for each."""
    model, reals = selection.model, selection.network.derived(Reals)
    losses = [parents_of(decision, model) for decision in selection.decisions]
    asked = (*((variable,) for variable in selection.variables), *losses)
    question = Question(asked=asked, wanted=frozenset(reals.number[name] for name in selection.reals))
    alone = _ALONE_SETUP + _ALONE_VARIABLE * len(selection.network.variables) + _ALONE_STATE * selection.entries
    with suppress(TooLarge):
        batch = Batch(selection.network, rows, question, memory)
        if batch.runner.per_row < alone:
            return batch
    return None


def _score_together(selection: Selection, batch: Batch, scores: Scores) -> None:
    model, reals, columns = selection.model, selection.network.derived(Reals), batch.columns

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
        for decision in selection.decisions:
            parents = parents_of(decision, model)
            risks = risks_of(decision, model, columns.known(parents, span), beliefs[columns.coverage.free(parents)])
            scores.risks[decision.name][:, span] = risks

    for _ in batch.map(record):
        pass


def _answers(selection: Selection, rows: Rows, memory: int) -> Iterator[Answer]:
    """A plan for one row leaves out its blanks and slices out the rest, so it is often far smaller than one for all."""
    network = selection.network

    @lru_cache(maxsize=_ANSWERS_KEPT)
    def answer(cells: tuple[tuple[str, object], ...]) -> Answer:
        return mixed_answer(selection, network.derived(FindingsReader).read(dict(cells)), "auto", memory, _SAMPLING)

    with task("Scoring row by row", rows.count) as progress:
        for row in range(rows.count):
            states = [(n, network.variables[n].states[c[row]]) for n, c in rows.states.items() if c[row] != MISSING]
            values = [(name, column[row]) for name, column in rows.measurements.items() if not np.isnan(column[row])]
            try:
                yield answer((*states, *values))
            except Error as error:
                hint = "correct the row, or give it to `bnlang infer`, which says more and has more options"
                raise type(error)(*rows.fault(row, error.problems[0].message, hint=hint).problems) from None
            progress.update(row)


def _record_answer(answer: Answer, row: int, scores: Scores) -> None:
    scores.is_sampled[row] = answer.method == "gibbs"
    scores.log_evidence[row] = math.nan if answer.log_evidence is None else answer.log_evidence
    for name, chances in scores.posteriors.items():
        chances[:, row] = list(answer[name].values())
    moments = answer.moments
    for name, own in scores.moments.items():
        own[:, row] = moments[name]["mean"], moments[name]["sd"]
    for name, advice in answer.decisions.items():
        scores.risks[name][:, row] = list(advice["risks"].values())
