"""Several chains on one schedule, and the probes that tell a frozen state from a rare one."""

import time
from collections.abc import Callable, Iterable, Sequence
from functools import partial

import numpy as np

from bnlang.base.compiling import entry_point
from bnlang.base.errors import fault
from bnlang.base.progress import task
from bnlang.inference.gibbs.layout import Chain
from bnlang.inference.gibbs.schedule import Schedule
from bnlang.inference.gibbs.starts import Choice, Starts
from bnlang.inference.gibbs.sweep import sweep
from bnlang.inference.planning.reduction import Reduced
from bnlang.model.arrays import Floats, Ints, Mask

_PROBES_IN_EACH_ROUND = (16, 4, 1)
_PROBE_WINDOW = 12
_NOTHING = np.empty(0, np.intp)


class Chains:
    """Their tallied entries are the states of the field's variables."""

    def __init__(self, schedule: Schedule, reduced: Reduced, starts: Iterable[Ints], seed: np.random.SeedSequence):
        self.field = schedule.field
        self.work = schedule.work
        self.entries = int(self.field.starts[-1])
        self._schedule = schedule
        self._reduced = reduced
        self._seed = seed
        self._chains = [schedule.chain(states, seed.spawn(1)[0]) for states in starts]
        example = (self._chains[0], np.empty((2, 0)), _NOTHING, np.empty((0, 0), np.intp))
        started = time.monotonic()
        with task("Compiling the sampler, which is needed only once"):
            self._sweep = partial(
                entry_point(sweep, schedule.sites, schedule.blocks, *example), schedule.sites, schedule.blocks
            )
        self.seconds_compiling = time.monotonic() - started

    @property
    def states(self) -> list[Ints]:
        return [chain.states for chain in self._chains]

    def run(self, chain: int, sweeps: int, recorded: Sequence[int]) -> tuple[Floats, dict[int, Ints]]:
        """The sums and sums of squares of the entries, and the recorded variables' states after each sweep."""
        columns = np.array([self.field.local[variable] for variable in recorded], np.intp)
        moments, draws = self._advance(self._chains[chain], sweeps, columns)
        return moments, {v: self._reduced.states_of(v)[draws[:, column]] for column, v in enumerate(recorded)}

    def frozen(self, visits: Floats, patience: int, starts: Starts, keep_time: Callable[[], None]) -> list[int]:
        """The variables with a state that the chains never reach, yet which a chain put there does not leave.

        Such a state may hold any share of the probability. `visits` counts the chains' expected visits to each entry.
        """
        field, rng = self.field, np.random.default_rng(self._seed.spawn(1)[0])
        unseen = visits < 3
        owners = np.repeat(field.originals, field.sizes)
        states = np.arange(self.entries) - np.repeat(field.starts[:-1], field.sizes)
        suspects = [(int(owners[entry]), int(states[entry])) for entry in rng.permutation(np.flatnonzero(unseen))]
        # Some hidden modes are reached only by many changes at once, and others only by few.
        for probes in _PROBES_IN_EACH_ROUND:
            pending, share = suspects, len(suspects) // probes + 1
            while pending:
                keep_time()
                wishes = list(dict(pending[:share]).items())
                start, granted, impossible = starts.near(field.originals, self._chains[0].states, wishes)
                pending, suspects = _without(pending, granted + impossible), _without(suspects, impossible)
                if granted and (stuck := self._probe(start, granted, unseen, patience, keep_time)).size:
                    return sorted(set(owners[stuck].tolist()))
        return []

    def _probe(
        self, start: Ints, held: list[Choice], unseen: Mask, patience: int, keep_time: Callable[[], None]
    ) -> Ints:
        """Holds some states while the rest settle around them, then lets go. Gives the unseen entries that persist."""
        chain = self._schedule.chain(start, self._seed.spawn(1)[0])
        chain.clamped[[self.field.local[variable] for variable, _ in held]] = True
        self._advance(chain, _PROBE_WINDOW, _NOTHING)
        chain.clamped[:] = False
        stuck = _NOTHING
        for _ in range(1 + patience // _PROBE_WINDOW):
            keep_time()
            moments, _draws = self._advance(chain, _PROBE_WINDOW, _NOTHING)
            stuck = np.flatnonzero(unseen * moments[0] > _PROBE_WINDOW / 4)
            if not stuck.size:
                break
        return stuck

    def _advance(self, chain: Chain, sweeps: int, columns: Ints) -> tuple[Floats, Ints]:
        moments, draws = np.zeros((2, self.entries)), np.empty((sweeps, len(columns)), np.intp)
        if not self._sweep(chain, moments, columns, draws):
            raise fault("the chances in this model are too extreme for the sampler", hint="use --method exact")
        return moments, draws


def _without(choices: list[Choice], settled: list[Choice]) -> list[Choice]:
    gone = set(settled)
    return [choice for choice in choices if choice not in gone]
