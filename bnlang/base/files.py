"""Reading and replacing users' files, and finding the package's own."""

import os
import stat
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from itertools import islice
from pathlib import Path
from typing import BinaryIO

from bnlang.base.errors import fault
from bnlang.base.limits import MOST_FILE_BYTES
from bnlang.base.source import Source, Span

PathLike = str | os.PathLike[str]

_MEGABYTE = 10**6
_drafts: set[Path] = set()


def bundled_folder(name: str) -> Path:
    """`grammars` or `models`: inside the package in a wheel, beside it in a checkout."""
    package = Path(__file__).parent.parent
    return package / name if (package / name).is_dir() else package.parent / name


def path_text(path: PathLike) -> str:
    if not isinstance(path, str | os.PathLike):
        raise fault(f"expected a file's path, but this is of type {type(path).__name__}")
    return os.fspath(path)


def plain_suffix(path: PathLike) -> str:
    """The extension that names the format: `.bif` for `Alarm.BIF.gz`."""
    return os.path.splitext(path_text(path).lower().removesuffix(".gz"))[1]


def format_named(path: PathLike, formats: Sequence[str], noun: str) -> str:
    """Which of the formats the extension names, as in `svg`."""
    if (named := plain_suffix(path).removeprefix(".")) not in formats:
        hint = f"end its name in .{', .'.join(formats[:-1])} or .{formats[-1]}"
        raise fault(f"cannot tell what kind of {noun} {path} is", hint=hint)
    return named


def _is_gzipped(path: PathLike) -> bool:
    return os.fspath(path).lower().endswith(".gz")


def read_bytes(path: PathLike) -> bytes:
    """The file's content, unpacked if its name ends in `.gz`."""
    import gzip

    try:
        with gzip.open(path) if _is_gzipped(path) else open(path, "rb") as file:
            # One read would set aside room for the whole limit, however small the file.
            pieces = list(islice(iter(partial(file.read, _MEGABYTE), b""), MOST_FILE_BYTES // _MEGABYTE + 1))
    except (OSError, EOFError, zlib.error) as error:
        raise fault(f"cannot read {path}: {getattr(error, 'strerror', None) or error}") from None
    if sum(map(len, pieces)) > MOST_FILE_BYTES:
        raise fault(f"{path} holds more than the limit of {MOST_FILE_BYTES // _MEGABYTE} MB")
    return b"".join(pieces)


def source_of(text: str, path: str) -> Source:
    text = text.removeprefix("\ufeff")
    return Source(path, text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text)


def read_source(path: PathLike) -> Source:
    content = read_bytes(path)
    try:
        return source_of(content.decode(), os.fspath(path))
    except UnicodeDecodeError as error:
        source = source_of(content.decode(errors="replace"), os.fspath(path))
        at = source.text.index("\ufffd")
        raise fault("this is not UTF-8 text", Span(source, at, at + 1), "save the file as UTF-8") from error


def write_bytes(path: PathLike, content: bytes) -> None:
    with replacing(path) as file:
        file.write(content)


@contextmanager
def replacing(path: PathLike) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` only once it is whole. A name ending in `.gz` is packed."""
    import gzip

    if os.path.isfile(path) and not os.access(path, os.W_OK):
        raise fault(f"cannot write {path}: it is read-only")
    # A device or pipe, such as /dev/stdout, is written to and never replaced.
    is_device = os.path.exists(path) and not os.path.isfile(path)
    try:
        with open(path, "wb") if is_device else _drafting(Path(os.path.realpath(path))) as file:
            if _is_gzipped(path):
                with gzip.GzipFile("", "wb", compresslevel=6, fileobj=file, mtime=0) as packed:
                    yield packed  # type: ignore[misc]
            else:
                yield file
    except BrokenPipeError:
        raise
    except OSError as error:
        raise fault(f"cannot write {path}: {error.strerror or error}") from None


@contextmanager
def _drafting(target: Path) -> Iterator[BinaryIO]:
    draft = target.with_name(f".{target.name[:100]}.{os.urandom(6).hex()}.part")
    _drafts.add(draft)
    try:
        with open(draft, "xb") as file:
            if target.is_file():
                draft.chmod(stat.S_IMODE(target.stat().st_mode))
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    finally:
        _discard(draft)


def discard_drafts() -> None:
    """For a process about to end abruptly: remove the files that are not yet whole."""
    for draft in list(_drafts):
        _discard(draft)


def _discard(draft: Path) -> None:
    with suppress(OSError):
        draft.unlink()
    _drafts.discard(draft)
