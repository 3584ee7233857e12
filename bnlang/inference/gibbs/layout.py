"""The flat arrays that the sampler's kernels read and write. `first` and `last` bound a range of another array."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bnlang.inference.sparse.program import Records, Slots
from bnlang.model.arrays import Floats, Ints, Mask


def _record(names: str) -> np.dtype[np.void]:
    return np.dtype([(name, np.int64) for name in names.split()])


# A site is a variable with the tables, causes and own gate that weigh on it. Site v has all of variable v's.
SITE = _record("variable size at first_touch last_touch first_cause last_cause gate is_reported")
TOUCH = _record("table stride")
CAUSE = _record("gate parent effect")
GATE = _record("child level_map levels leak at first_cause last_cause")

BLOCK = _record(
    "first_site last_site first_gate last_gate first_slice last_slice first_tensor last_tensor"
    " first_product last_product in_logs"
)
# A slice copies the row of a table that the states outside the block pick.
SLICE = _record("start first_pick last_pick reach")
PICK = _record("variable stride")


class Sites(NamedTuple):
    """`numbers` holds the tables, effects and leaks; `logs` and `cumulative` have the same layout."""

    sites: Records
    touches: Records
    causes: Records
    gates: Records
    level_maps: Ints
    table_starts: Ints
    numbers: Floats
    logs: Floats
    cumulative: Floats
    singles: Ints


class Blocks(NamedTuple):
    blocks: Records
    gates: Ints
    slices: Records
    picks: Records
    numbers: Floats
    logs: Floats
    tensors: Records
    products: Slots


class Chain(NamedTuple):
    """One chain's state.

    `cells` is the entry of each table that the states pick, and `at_most` each gate's chance of at most each level.
    `chances` holds each variable's distribution at its latest move, whose mean is the Rao-Blackwellised estimate.
    """

    states: Ints
    clamped: Mask
    in_block: Mask
    cells: Ints
    at_most: Floats
    levels: Floats
    chances: Floats
    random: NDArray[np.uint64]
    values: Floats
    gradients: Floats
    scales: Records
    chosen: Ints
