"""`predict`: rows in, and the same rows out with what the model infers from each."""

from __future__ import annotations

import warnings
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from bnlang.base.errors import Notice, listing
from bnlang.base.files import PathLike
from bnlang.base.progress import task
from bnlang.base.sizes import parse_size
from bnlang.data.names import distinct_names
from bnlang.data.reading import Data, DataLike, open_data
from bnlang.data.rows import Rows
from bnlang.data.sources import is_pandas_frame
from bnlang.data.table import block_length
from bnlang.data.writing import write_rows
from bnlang.inference.decisions import least
from bnlang.inference.engine import engine_of
from bnlang.inference.methods import DEFAULT_MEMORY
from bnlang.inference.rows.scores import Scores, note_sampled, score
from bnlang.inference.selection import Selection
from bnlang.learning.batches import Batch
from bnlang.learning.partitions import Cluster, connected, partitions_of
from bnlang.model.arguments import names_in
from bnlang.model.arrays import Floats, Ints
from bnlang.model.network import Network

_Scored = Iterator[tuple[Rows, Scores]]


class _Choices(NamedTuple):
    names: tuple[str, ...]
    chosen: Ints


def predict(
    network: Network,
    data: DataLike,
    targets: str | Iterable[str] | None = None,
    output: PathLike | None = None,
    memory: str | int = DEFAULT_MEMORY,
    cluster: Cluster = None,
) -> Any:
    """The rows, each with the targets' posteriors, the decisions' risks and its log-evidence.

    A target's own column is no evidence. With no targets, they are the variables that have no column. The result is a
    pandas frame for a pandas frame, and else a Polars one; with `output` it streams to that file, or `-` for stdout.
    `cluster` is a Dask client or a scheduler's address.
    """
    engine, limit = engine_of(network), parse_size(memory)
    asked = names_in(targets)
    named = engine.select(asked).names if asked else []
    opened = open_data(data, network.variables.values(), ignore=named)
    decisions = () if network.decisions.keys() & named else network.decisions
    selection = Selection(network, [*(named or opened.absent), *decisions], empty_means_all=False)
    with connected(cluster) as client:
        if output is None and is_pandas_frame(data):
            return _pandas_frame(data, selection, _scored(selection, opened, limit, client, original=False))
        frames = _polars_frames(selection, opened.columns, _scored(selection, opened, limit, client, original=True))
        if output is None:
            return pl.concat(frames, how="vertical_relaxed", rechunk=False)
        write_rows(frames, None if output == "-" else output)
    return None


def _scored(selection: Selection, data: Data, memory: int, client: Cluster, original: bool) -> _Scored:
    """With no rows there is still one chunk, so that the result has its columns."""
    done, sampled, length = 0, 0, block_length(selection.entries + len(selection.names))
    partitions = partitions_of(data, client, length=length, original=original)
    scorer = partial(_scores, selection.network, tuple(selection.names), memory)
    with task("Scoring rows") as progress:
        for (rows, _), scores in partitions.beside(scorer):
            yield rows, scores
            done += rows.count
            sampled += int(np.count_nonzero(scores.is_sampled))
            progress.update(done, f"{done:,} rows")
    note_sampled(sampled)
    if not done:
        yield (
            Rows(0, {}, {}, pl.DataFrame(schema=dict.fromkeys(data.columns, pl.String))),
            Scores.room_for(selection, 0),
        )


def _scores(network: Network, names: tuple[str, ...], memory: int, batch: Batch) -> Scores:
    engine = engine_of(network)
    return score(engine.select(names) if names else engine.no_selection, batch.rows, memory)


def _added_columns(selection: Selection, scores: Scores) -> dict[str, Floats | _Choices]:
    network = selection.network
    columns: dict[str, Floats | _Choices] = {}
    for name in selection.names:
        if name in scores.moments:
            columns[f"mean({name})"], columns[f"sd({name})"] = scores.moments[name]
        elif name in scores.posteriors:
            states, chances = network.variables[name].states, scores.posteriors[name]
            columns |= {f"P({name}={state})": own for state, own in zip(states, chances, strict=True)}
            columns[f"best({name})"] = _Choices(states, least(-chances))
        else:
            actions, risks = network.decisions[name].actions.states, scores.risks[name]
            columns |= {f"risk({name}={action})": own for action, own in zip(actions, risks, strict=True)}
            columns[f"best({name})"] = _Choices(actions, least(risks))
    return columns | {"log_evidence": scores.log_evidence}


def _renamed(own: Sequence[Any], added: Iterable[str]) -> dict[str, str]:
    """New names for the input's columns that an added one would hide, as when a scored file is scored again."""
    taken = dict.fromkeys(added)
    fresh = distinct_names([*taken, *map(str, own)])[len(taken) :]
    renamed = {old: new for old, new in zip(own, fresh, strict=True) if old in taken}
    if renamed:
        text = f"the input's own {listing(list(renamed), 3)} will be named {listing(list(renamed.values()), 3)}"
        warnings.warn(text, Notice, stacklevel=4)
    return renamed


def _polars_frames(selection: Selection, columns: Sequence[str], scored: _Scored) -> Iterator[pl.DataFrame]:
    renamed = _renamed(columns, _added_columns(selection, Scores.room_for(selection, 0)))
    for rows, scores in scored:
        assert rows.original is not None
        added = [
            pl.Series(name, own.names, dtype=pl.Enum(own.names)).gather(own.chosen)
            if isinstance(own, _Choices)
            else pl.Series(name, own, nan_to_null=name == "log_evidence")
            for name, own in _added_columns(selection, scores).items()
        ]
        yield (rows.original.rename(renamed) if renamed else rows.original).hstack(added)


def _pandas_frame(frame: Any, selection: Selection, scored: _Scored) -> Any:
    """The input keeps its index and its types, since it never passes through Polars."""
    import pandas

    chunks = [_added_columns(selection, scores) for _, scores in scored]
    added = {}
    for name, first in chunks[0].items():
        parts: list[Any] = [chunk[name] for chunk in chunks]
        if isinstance(first, _Choices):
            added[name] = pandas.Categorical.from_codes(np.concatenate([part.chosen for part in parts]), first.names)
        else:
            added[name] = np.concatenate(parts)
    kept = frame.rename(columns=renamed) if (renamed := _renamed(list(frame.columns), added)) else frame
    return pandas.concat([kept, pandas.DataFrame(added, index=frame.index, copy=False)], axis=1)
