"""The sampler's options, and what it says of a run. Importing this does not import Numba."""

import math
from collections.abc import Iterable
from numbers import Integral, Real
from typing import NamedTuple

from bnlang.base.errors import Error, Problem, fault
from bnlang.base.options import require_whole_numbers
from bnlang.model.arrays import Floats

MOST_R_HAT = 1.01
MOST_CHAINS = 256


class Settings(NamedTuple):
    tolerance: float = 0.003
    time: float = 60.0
    chains: int = 8
    seed: int | None = None

    def checked(self) -> "Settings":
        for name in ("tolerance", "time"):
            value = getattr(self, name)
            if not isinstance(value, Real) or not 0 < float(value) <= math.inf:
                raise fault(f"{name} must be a number above 0, not {value!r}")
        if not isinstance(self.chains, Integral) or not 2 <= self.chains <= MOST_CHAINS:
            raise fault(f"chains must be a whole number from 2 to {MOST_CHAINS}, not {self.chains!r}")
        require_whole_numbers(seed=(self.seed, 0))
        return self


DEFAULTS = Settings()


class Diagnostics(NamedTuple):
    """`r_hat` and `effective_samples` are the worst over all states. `seed` repeats the run."""

    r_hat: float
    effective_samples: float
    samples: int
    chains: int
    seed: int


class Estimates(NamedTuple):
    """As `Beliefs`, with standard errors. ln P(evidence) is known only where an exact plan held the evidence."""

    log_evidence: float | None
    tables: list[Floats]
    errors: list[Floats]
    diagnostics: Diagnostics


class NotConverged(Error):
    """The sampler ran out of time. `variables` names those that failed its checks."""

    exit_status = 3
    variables: tuple[str, ...] = ()

    @classmethod
    def of(cls, variables: Iterable[str], message: str, hint: str) -> "NotConverged":
        error = cls(Problem(message, hint=hint))
        error.variables = tuple(variables)
        return error
