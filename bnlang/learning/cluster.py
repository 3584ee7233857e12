"""Partitions on a Dask cluster. Dask itself makes good what a lost worker held or was doing."""

from __future__ import annotations

import itertools
import os
import pickle
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager, suppress
from functools import lru_cache
from typing import Any

from distributed import Client, Future, KilledWorker
from distributed.comm import CommClosedError

import bnlang
from bnlang.base.errors import Error, fault
from bnlang.data.reading import Data
from bnlang.data.rows import Rows
from bnlang.learning.batches import Batch
from bnlang.learning.partitions import Cluster, Partitions, Result

_SECONDS_TO_CONNECT = 3
_SECONDS_FOR_WORKERS = 20
_TASKS_FOR_EACH_THREAD = 3


@contextmanager
def client_for(cluster: Cluster) -> Iterator[Client]:
    with ExitStack() as stack:
        client = cluster if isinstance(cluster, Client) else stack.enter_context(_connect(cluster))
        try:
            _require_workers(client)
            _require_same_version(client)
            yield client
        except KilledWorker:
            hint = "they may be out of memory: give them more, lower --memory, or cut the data into smaller files"
            raise fault("several workers died on the same rows", hint=hint) from None
        except Exception as error:  # Dask has many ways to say that its scheduler is gone.
            if client.status == "running" and not isinstance(error, CancelledError | CommClosedError):
                raise
            raise fault("the connection to the cluster was closed before the work was done") from None


def _connect(address: object) -> Client:
    hint = "give the address that `dask scheduler` prints, such as tcp://127.0.0.1:8786"
    if not isinstance(address, str) or not address.strip():
        raise fault(f"a cluster is an address or a distributed.Client, not {address!r}", hint=hint)
    try:
        return Client(address.strip(), timeout=_SECONDS_TO_CONNECT, set_as_default=False)
    except OSError:
        raise fault(f"no Dask scheduler answers at {address}", hint=hint) from None
    except (ValueError, TypeError, RuntimeError, OverflowError) as error:
        raise fault(f"cannot use the cluster at {address}: {error}", hint=hint) from None


def _require_workers(client: Client) -> None:
    try:
        client.wait_for_workers(1, timeout=_SECONDS_FOR_WORKERS)
    except TimeoutError:
        raise fault("the cluster has no workers", hint=f"start one: dask worker {client.scheduler.address}") from None


def _require_same_version(client: Client) -> None:
    for worker, version in client.run(_version, on_error="return").items():
        if version != _version() and not isinstance(version, OSError):  # One that has just died needs none.
            hint = "install the same version on the scheduler and on every worker"
            raise fault(f"the worker at {worker} does not have bnlang {_version()}", hint=hint)


class Spread(Partitions):
    """Workers read the `files` if they all see them and each can have one. Else batches are read here, and sent."""

    is_local = False

    def __init__(
        self, batches: Callable[[], Iterable[Batch]], room: int | None, client: Client, files: Sequence[Data]
    ) -> None:
        super().__init__(batches, room)
        threads = client.nthreads()
        self._client, self._lead = client, _TASKS_FOR_EACH_THREAD * sum(threads.values())
        self._source = batches
        self._files = files if len(files) >= len(threads) and _are_shared(client, files) else []
        self._keeps = room is not None
        self._held: list[Future] | None = None

    def map(self, function: Callable[[Batch], Result]) -> Iterator[Result]:
        pickled = pickle.dumps(function)
        tasks = (self._submit(_apply, pickled, piece) for piece in self._pieces())
        for number, task in enumerate(_ahead(tasks, max(self._lead, len(self._held or ())))):
            yield from self._results(task, function, () if self._files else itertools.islice(self, number, number + 1))

    def beside(self, function: Callable[[Batch], Result]) -> Iterator[tuple[Batch, Result]]:
        pickled = pickle.dumps(function)
        tasks = ((batch, self._submit(_apply, pickled, _Held([_bare(batch)]))) for batch in self)
        for batch, task in _ahead(tasks, self._lead):
            yield batch, self._results(task, function, [batch])[0]

    def change(self, function: Callable[[Batch], Batch], room: int) -> None:
        pickled = pickle.dumps(function)
        self._held = [self._submit(_changed, pickled, piece) for piece in self._pieces()]
        super().change(function, room)

    def _pieces(self) -> Iterator[_File | _Held | Future]:
        """What each task works on. Those that are kept stay on the workers, and later tasks go to them."""
        if self._held is not None:
            yield from self._held
            return
        pieces = map(_File, self._files) if self._files else (_Held([_bare(batch)]) for batch in self._source())
        if not self._keeps:
            yield from pieces
            return
        held = []
        for piece in pieces:
            held.append(self._submit(_Held, piece))
            yield held[-1]
        self._held = held

    def _submit(self, function: Callable[..., object], *arguments: object) -> Future:
        with warnings.catch_warnings():
            # Rows go through the scheduler on purpose: it can then give them to another worker.
            warnings.filterwarnings("ignore", "Sending large graph")
            return self._client.submit(function, *arguments, pure=False)

    def _results(self, task: Future, function: Callable[[Batch], Result], sent: Iterable[Batch]) -> list[Result]:
        try:
            while True:
                with suppress(TimeoutError):
                    return list(task.result(timeout=1))
                _require_workers(self._client)
        except Error:
            for batch in sent:  # Only here is it known where its rows came from, so the fault is met again.
                function(batch)
            raise


class _File:
    """A file that a worker reads for itself."""

    def __init__(self, data: Data) -> None:
        self._data = data

    def __iter__(self) -> Iterator[Batch]:
        return map(Batch, self._data.chunks())


class _Held:
    """Batches in memory. Their size tells Dask to bring tasks to them, and when to move them to disk."""

    def __init__(self, batches: Iterable[Batch]) -> None:
        self._batches = list(batches)

    def __iter__(self) -> Iterator[Batch]:
        return iter(self._batches)

    def __sizeof__(self) -> int:
        return sum(batch.nbytes for batch in self._batches)


@lru_cache(maxsize=1)
def _function(pickled: bytes) -> Any:
    """The tasks of a pass share one network, and so its plans."""
    return pickle.loads(pickled)


def _apply(pickled: bytes, batches: Iterable[Batch]) -> list[Any]:
    return list(map(_function(pickled), batches))


def _changed(pickled: bytes, batches: Iterable[Batch]) -> _Held:
    return _Held(_apply(pickled, batches))


def _bare(batch: Batch) -> Batch:
    return batch._replace(rows=Rows(batch.rows.count, batch.rows.states, batch.rows.measurements))


def _ahead(items: Iterable[Result], lead: int) -> Iterator[Result]:
    """The items, each given out once `lead` more have been made."""
    waiting: deque[Result] = deque()
    for item in items:
        waiting.append(item)
        if len(waiting) > lead:
            yield waiting.popleft()
    while waiting:
        yield waiting.popleft()


def _are_shared(client: Client, files: Sequence[Data]) -> bool:
    paths = [part.table.path for file in files for part in file.parts if part.table.path]
    ours = _stamps(paths)
    return all(theirs == ours for theirs in client.run(_stamps, paths, on_error="return").values())


def _stamps(paths: Sequence[str]) -> list[tuple[int, int] | None]:
    """A worker may have another file of the same name, so sizes and times are compared."""
    found = (os.stat(path) if os.access(path, os.R_OK) else None for path in paths)
    return [(status.st_size, status.st_mtime_ns) if status else None for status in found]


def _version() -> str:
    return bnlang.__version__
