"""Queries for a page, where no click may wait for the compiler."""

import threading
from collections.abc import Mapping
from contextlib import suppress

from bnlang.base.errors import Error
from bnlang.inference.answer import Answer
from bnlang.inference.query import infer
from bnlang.model.network import Network
from bnlang.views.unqueried import unqueried

SEED = 1
"""Sampling is seeded, so that the copied command gives the page's numbers."""

Assignments = Mapping[str, str]


class Engine:
    """A network's second query stops to compile a plan. A thread gets that over with, while copies answer."""

    def __init__(self, network: Network) -> None:
        self._network = network
        self._is_warm = False
        threading.Thread(target=self._warm, daemon=True).start()

    def infer(self, given: Assignments, do: Assignments) -> Answer:
        # Each set of interventions would need a compiled plan of its own.
        network = self._network if self._is_warm and not do else unqueried(self._network)
        return infer(network, given=given, do=do, seed=SEED)

    def _warm(self) -> None:
        with suppress(Error):  # The page's own query will meet the fault, and show it.
            for _ in range(2):
                infer(self._network, method="exact")
        self._is_warm = True
