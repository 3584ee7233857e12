"""What an engine gives back, before it is put in the user's words."""

from typing import NamedTuple

from bnlang.model.arrays import Floats


class Beliefs(NamedTuple):
    """The posterior over each scope that was asked for."""

    log_evidence: float
    tables: list[Floats]


class Impossible(Exception):
    """The findings have probability 0."""


class TooLarge(Exception):
    """The work would pass the memory limit. Nothing has been allocated."""

    def __init__(self, needed: float, is_lower_bound: bool = False, evidence_fits: bool = False) -> None:
        super().__init__(needed, is_lower_bound, evidence_fits)
        self.evidence_fits = evidence_fits
        self.needed = needed
        self.is_lower_bound = is_lower_bound
