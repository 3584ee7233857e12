"""The real variables of one query: its measurements as factors over discrete parents, and the moments of the rest."""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass

import numpy as np

from bnlang.base.errors import fault, listing
from bnlang.base.limits import MOST_TABLE_ENTRIES
from bnlang.inference.gaussian.piece import Piece
from bnlang.inference.gaussian.reals import Reals
from bnlang.inference.gaussian.solved import CONFLICT, LEAST_LOG_EVIDENCE, Solved, TooFar
from bnlang.inference.gaussian.splitting import pieces_for
from bnlang.inference.numbered import Numbered
from bnlang.inference.planning.plan import Scope
from bnlang.model.arrays import Floats
from bnlang.model.factor import LogFactor
from bnlang.model.network import Network


@dataclass(frozen=True)
class Measured:
    """`values` holds every real variable that is known; those in `forced` were set by an intervention."""

    network: Network
    values: Mapping[str, float]
    forced: Collection[str] = ()

    def likelihood(self, states: Mapping[int, int]) -> tuple[float, list[LogFactor]]:
        """The measurements' log-density: a constant, plus factors over unknown parents whose largest entries are 0."""
        sizes = self.network.derived(Numbered).sizes
        constants: list[float] = []
        sums: dict[Scope, Floats] = {}
        for part in self.solved(states):
            constants.append(part.base.item())
            sums[part.scope] = sums.get(part.scope, 0.0) + part.logs.reshape([sizes[v] for v in part.scope])
        constants += [float(logs.max()) for logs in sums.values()]
        return math.fsum(constants), [LogFactor(scope, logs - logs.max()) for scope, logs in sums.items() if scope]

    def weighable(self, log_evidence: float) -> float:
        """What an engine found from those factors, unless it shows that they lost their digits."""
        if log_evidence < LEAST_LOG_EVIDENCE:
            raise fault(f"{CONFLICT}: {listing(list(self.values), 5)}", hint=TooFar.HINT)
        return log_evidence

    def solved(self, states: Mapping[int, int], wanted: Collection[str] | None = None) -> list[Solved]:
        """The pieces that hold the wanted variables, or else those that hold the measurements."""
        reals, sizes = self.network.derived(Reals), self.network.derived(Numbered).sizes
        values = {reals.number[name]: value for name, value in self.values.items()}
        asked, forced = ({reals.number[name] for name in names} for names in (wanted or (), self.forced))
        solved = []
        for piece in pieces_for(reals, values, values, asked, forced):
            if wanted is None or piece.wanted:
                known = {parent: np.array([states[parent]]) for parent in piece.discrete if parent in states}
                self._require_room(piece, math.prod(sizes[parent] for parent in piece.discrete if parent not in known))
                try:
                    solved.append(
                        Solved(piece, sizes, known, np.array([[values.get(v, math.nan)] for v in piece.reals]))
                    )
                except TooFar as far:
                    raise fault(far.message(reals.names), hint=far.HINT) from None
        return solved

    def _require_room(self, piece: Piece, cells: int) -> None:
        if cells > 1 and cells * piece.floats > MOST_TABLE_ENTRIES:
            names = [self.network.derived(Reals).names[variable] for variable in piece.reals]
            message = f"the exact answer for {listing(names, 5)} mixes more normals than the limit allows"
            raise fault(message, hint="there is one for each combination of discrete parents: observe some of those")
