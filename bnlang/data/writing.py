"""Rows as frames and files."""

import sys
from collections.abc import Iterable, Mapping

import polars as pl

from bnlang.base.files import PathLike, replacing
from bnlang.data.rows import States
from bnlang.model.arrays import Floats
from bnlang.model.variable import Variable


def frame_of(
    variables: Iterable[Variable], states: Mapping[str, States], measurements: Mapping[str, Floats]
) -> pl.DataFrame:
    """A column for each variable: an Enum of its states, or its measurements. -1 and NaN become null."""
    return pl.DataFrame(
        [
            pl.Series(v.name, measurements[v.name], nan_to_null=True)
            if v.name in measurements
            else pl.Series(v.name, [*v.states, None], pl.Enum(v.states)).gather(states[v.name])
            for v in variables
        ]
    )


def write_rows(frames: Iterable[pl.DataFrame], path: PathLike | None) -> None:
    """Stream frames with the same columns to a file, in the format that its name gives, or to standard output."""
    if path is None:
        for number, frame in enumerate(frames):
            sys.stdout.write(frame.write_csv(include_header=not number))
        return
    with replacing(path) as file:
        for number, frame in enumerate(frames):
            file.write(frame.write_csv(include_header=not number).encode())
