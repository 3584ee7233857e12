"""What both ways of running a layout read and write."""

from typing import NamedTuple

from bnlang.data.rows import States
from bnlang.model.arrays import Floats


class Slab(NamedTuple):
    """`rows` rows of `states`, from `start` on. The other arrays hold just these rows, padded to whole lanes.

    A run reads `weights` and `logs`, fills `log_evidence` and `beliefs`, and adds to `tallies`, which is shaped like
    the layout's tables.
    """

    states: States
    start: int
    rows: int
    weights: Floats
    log_evidence: Floats
    logs: Floats
    beliefs: Floats
    tallies: Floats
