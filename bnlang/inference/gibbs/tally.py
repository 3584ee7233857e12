"""Means, standard errors and R-hat, from sums over equal segments of each chain."""

from typing import NamedTuple

import numpy as np

from bnlang.model.arrays import Floats

_MOST_SEGMENTS = 10
# A quantity that varies less than this cannot move a reported digit, whatever its R-hat.
_NEGLIGIBLE_VARIANCE = 1e-9


class Summary(NamedTuple):
    mean: Floats
    error: Floats
    r_hat: Floats
    effective: Floats
    samples: int


class Tally:
    """Memory stays constant: ten segments merge into five of twice the length. The first is warm-up, left unused."""

    def __init__(self, length: int) -> None:
        self.length = length
        self._segments: list[Floats] = []

    @property
    def sweeps(self) -> int:
        return self.length * len(self._segments)

    @property
    def is_ready(self) -> bool:
        """Whether there are enough segments to judge, and those after the first split evenly in two."""
        return len(self._segments) >= _MOST_SEGMENTS // 2 and len(self._segments) % 2 == 1

    def add(self, moments: Floats) -> None:
        """`moments[chain]` holds the sums and the sums of squares over one segment."""
        self._segments.append(moments)
        if len(self._segments) == _MOST_SEGMENTS:
            self._segments = [a + b for a, b in zip(self._segments[::2], self._segments[1::2], strict=True)]
            self.length *= 2

    def summary(self) -> Summary:
        means, squares = np.moveaxis(np.array(self._segments[1:]) / self.length, 2, 0)
        segments, chains, entries = means.shape
        samples = segments * chains * self.length
        # Batch means: segments far longer than the chain's memory are as good as independent.
        error = means.reshape(segments * chains, entries).std(axis=0, ddof=1) / np.sqrt(segments * chains)

        def halves(values: Floats) -> Floats:
            return np.reshape(values.reshape(2, segments // 2, chains, entries).mean(axis=1), (2 * chains, entries))

        within = np.maximum(halves(squares) - halves(means) ** 2, 0).mean(axis=0)
        between = halves(means).var(axis=0, ddof=1)
        r_hat = np.sqrt(1 + between / (within + _NEGLIGIBLE_VARIANCE))
        effective = np.minimum((within + between + _NEGLIGIBLE_VARIANCE) / np.maximum(error**2, 1e-300), samples)
        # An event too rare to have been drawn can still move a probability by about 2 / samples.
        return Summary(means.mean(axis=(0, 1)), np.hypot(error, 2 / samples), r_hat, effective, samples)
