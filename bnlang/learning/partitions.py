"""The one way that work reaches rows: map a function over the chunks, and get its results in order.

`Partitions` does so in this process, and `cluster.Spread` on Dask. Both cut the rows at the same places, so sums agree.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext
from typing import TYPE_CHECKING, Any, TypeVar

from bnlang.base.extras import require_extra
from bnlang.learning.batches import Batch, Shelf

if TYPE_CHECKING:
    from bnlang.data.reading import Data

Result = TypeVar("Result")

Cluster = Any
"""A `distributed.Client`, the address of a Dask scheduler, or None for this machine."""


class Partitions:
    """With `room`, they are kept for further passes, in at most that much memory. Functions must pickle."""

    is_local = True

    def __init__(self, batches: Callable[[], Iterable[Batch]], room: int | None = None) -> None:
        self._batches, self._room = batches, room

    def __iter__(self) -> Iterator[Batch]:
        """In this process, wherever `map` runs."""
        shelf = None if self._room is None else Shelf(self._room)
        for batch in self._batches():
            if shelf and not shelf.add(batch):
                shelf = self._room = None
            yield batch
        if shelf:
            self._batches, self._room = shelf.batches, None

    def map(self, function: Callable[[Batch], Result]) -> Iterator[Result]:
        return map(function, self)

    def beside(self, function: Callable[[Batch], Result]) -> Iterator[tuple[Batch, Result]]:
        """As `map`, for a caller that needs each batch too."""
        return ((batch, function(batch)) for batch in self)

    def change(self, function: Callable[[Batch], Batch], room: int) -> None:
        """From now on, each batch is what the function makes of it."""
        before = self._batches
        self._batches, self._room = lambda: map(function, before()), room


def connected(cluster: Cluster) -> AbstractContextManager[Cluster]:
    """A client for an address, closed afterwards. Dask is imported only here."""
    if cluster is None:
        return nullcontext()
    require_extra("cluster", "distributed", "a cluster")
    from bnlang.learning.cluster import client_for

    return client_for(cluster)


def partitions_of(
    data: Data, client: Cluster, room: int | None = None, length: int | None = None, original: bool = False
) -> Partitions:
    """`client` comes from `connected`. `length` and `original` are as in `Data.chunks`."""

    def batches() -> Iterator[Batch]:
        return map(Batch, data.chunks(length, original))

    if client is None:
        return Partitions(batches, room)
    from bnlang.learning.cluster import Spread

    return Spread(batches, room, client, [] if length or original else data.by_file())
