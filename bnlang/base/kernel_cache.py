"""Compiled kernels on disk. A cache that is damaged, shared or cannot be written costs only time.

Numba's own files have no checksum, and it numbers them through an index: two processes that compile different
signatures at once can take one number. Here each signature has a file of its own, which is whole or else ignored.
"""

import hashlib
import pickle
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba
from numba.core.caching import FunctionCache
from numba.core.serialize import dumps
from numba.extending import is_jitted

from bnlang.base.errors import Error
from bnlang.base.files import replacing

_SEAL_BYTES = hashlib.sha256().digest_size


class KernelCache(FunctionCache):  # type: ignore[misc]
    """Raises RuntimeError where no folder is writable."""

    def __init__(self, function: Any) -> None:
        super().__init__(function)
        version = repr((numba.__version__, [*map(_digest, sorted(_source_files(function)))]))
        self._cache_file = _SealedFiles(Path(self.cache_path, self._impl.filename_base), version)

    def save_overload(self, signature: object, compiled: object) -> None:
        with suppress(OSError, Error):
            super().save_overload(signature, compiled)


def _source_files(function: Any) -> set[str]:
    """Its own, and those of the compiled functions that it may call, whose edits Numba itself would miss."""
    files: set[str] = set()
    pending = [function]
    while pending:
        found = pending.pop()
        if found.__code__.co_filename not in files:
            files.add(found.__code__.co_filename)
            pending += [value.py_func for value in found.__globals__.values() if is_jitted(value)]
    return files


@cache
def _digest(path: str) -> str:
    return hashlib.sha256(Path(path).read_bytes()).hexdigest()


class _SealedFiles:
    """Each file starts with a hash of its content and of the `version` of the code that it came from."""

    def __init__(self, stem: Path, version: str) -> None:
        self._stem = stem
        self._version = version.encode()

    def load(self, key: object) -> object:
        # A class among the arguments may have moved or gone since the file was written.
        with suppress(OSError, ImportError, AttributeError):
            content = self._path(key).read_bytes()
            seal, pickled = content[:_SEAL_BYTES], content[_SEAL_BYTES:]
            if seal == self._seal(pickled):
                saved_key, kernel = pickle.loads(pickled)
                return kernel if saved_key == key else None
        return None

    def save(self, key: object, kernel: object) -> None:
        pickled = dumps((key, kernel))
        with replacing(self._path(key)) as file:
            file.write(self._seal(pickled) + pickled)

    def _path(self, key: object) -> Path:
        return Path(f"{self._stem}.{hashlib.sha256(repr(key).encode()).hexdigest()[:16]}.nbi")

    def _seal(self, pickled: bytes) -> bytes:
        return hashlib.sha256(self._version + pickled).digest()
