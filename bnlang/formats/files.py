"""Loading and saving a network, in the format that the file's name gives."""

import os
import re
from collections.abc import Callable, Iterable
from importlib import import_module
from typing import NamedTuple

from bnlang.base.collector import collector_paused
from bnlang.base.errors import Error, did_you_mean, fault
from bnlang.base.files import PathLike, bundled_folder, path_text, plain_suffix, read_bytes, read_source, write_bytes
from bnlang.model.arguments import require_network
from bnlang.model.network import Network


class Format(NamedTuple):
    """A module of this package, imported when it is used. It has `read(path)`, and perhaps `write(network)`.

    `opening` matches the start of such a file, after any comments.
    """

    module: str
    suffixes: tuple[str, ...]
    opening: bytes


FORMATS = (
    Format("bif", (".bif",), rb'network\s*+(?:"[^"]*+"|[^\s{"]*+)\s*+\{'),
    Format("xdsl", (".xdsl",), rb"<(?s:.*?)(?<=<)smile\b"),
    Format("xmlbif", (".xml", ".xmlbif", ".bifxml"), rb"<(?s:.*?)(?<=<)(?i:bif)\b"),
    Format("net", (".net", ".oobn", ".hugin"), rb"(?:net|class\s++\w++)\s*+\{"),
    Format("dne", (".dne", ".dnet"), rb"bnet\s++\w"),
    Format("uai", (".uai",), rb"(?:BAYES|MARKOV)\s++[\d#]"),
)
_MODULE_OF_SUFFIX = {suffix: entry.module for entry in FORMATS for suffix in entry.suffixes}
_COMMENTS = rb"(?:\xef\xbb\xbf|\s++|(?://|%|#)[^\n]*+|/\*(?s:.*?)\*/)*+"


def load(model: PathLike) -> Network:
    """The network in a file of any readable format, gzipped or not, or the bundled model of that name."""
    path = _path_of(path_text(model))
    module = _MODULE_OF_SUFFIX.get(plain_suffix(path))
    try:
        return _read(path, module)
    except Error:
        # Extensions mislead: programs save XML as .bif, and BIF as .xml.
        actual = _module_for_content(path)
        if actual in (None, module):
            raise
    return _read(path, actual)


def save(network: Network, path: PathLike) -> None:
    """Write the network in the format that the extension names, packed if `.gz` follows it."""
    require_network(network)
    write_bytes(path, "".join(writer_for(path)(network)).encode())


def writer_for(path: PathLike) -> Callable[[Network], Iterable[str]]:
    suffix = plain_suffix(path)
    if suffix == ".bn":
        from bnlang.language.writer import write

        return write
    module = import_module(f"bnlang.formats.{_MODULE_OF_SUFFIX[suffix]}") if suffix in _MODULE_OF_SUFFIX else None
    if module is None or not hasattr(module, "write"):
        hint = "end the name in .bn, .bif, .xdsl, .net, .xml or .uai"
        raise fault(f"cannot write {path}: its extension names no format that bnlang writes", hint=hint)
    writer: Callable[[Network], Iterable[str]] = module.write
    return writer


def convert(source: PathLike, destination: PathLike) -> None:
    """Load a model and save it in the destination's format."""
    save(load(source), destination)


def _path_of(model: str) -> str:
    if os.path.exists(model) and not os.path.isdir(model):
        return model
    bundled = {path.stem: path for path in bundled_folder("models").glob("*.bn")}
    if model.removesuffix(".bn") in bundled:
        return str(bundled[model.removesuffix(".bn")])
    if os.path.isdir(model):
        raise fault(f"{model} is a folder, not a model")
    raise fault(f"there is no file or bundled model called '{model}'", hint=_nearest(model, list(bundled)))


def _nearest(model: str, bundled: list[str]) -> str | None:
    folder = os.path.dirname(model)
    try:
        names = [name for name in os.listdir(folder or ".") if plain_suffix(name) in (".bn", *_MODULE_OF_SUFFIX)]
    except (OSError, ValueError):
        names = []
    return did_you_mean(model, [*bundled, *(os.path.join(folder, name) for name in names)])


@collector_paused()
def _read(path: str, module: str | None) -> Network:
    if module is None:
        from bnlang.language.reader import read

        return read(read_source(path))
    network: Network = import_module(f"bnlang.formats.{module}").read(path)
    return network


def _module_for_content(path: str) -> str | None:
    content = read_bytes(path) if os.path.isfile(path) else b""  # A pipe can be read only once.
    return next((entry.module for entry in FORMATS if re.match(_COMMENTS + entry.opening, content)), None)
