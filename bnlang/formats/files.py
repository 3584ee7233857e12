"""Loading and saving a network, in the format that the file's name gives."""

import os
from importlib import import_module

from bnlang.base.errors import did_you_mean, fault
from bnlang.base.files import PathLike, bundled_folder, plain_suffix, read_source
from bnlang.model.network import Network

FORMATS = {
    ".bif": "bnlang.formats.bif",
    ".uai": "bnlang.formats.uai",
}
"""The module of each extension, imported when it is used. It has `read(path)`, and perhaps `write(network)`."""


def load(model: PathLike) -> Network:
    """The network in a file of any readable format, gzipped or not, or the bundled model of that name."""
    path = _path_of(os.fspath(model))
    if plain_suffix(path) not in FORMATS:
        from bnlang.language.reader import read

        return read(read_source(path))
    network: Network = import_module(FORMATS[plain_suffix(path)]).read(path)
    return network


def _path_of(model: str) -> str:
    if os.path.exists(model) and not os.path.isdir(model):
        return model
    bundled = {path.stem: path for path in bundled_folder("models").glob("*.bn")}
    if model.removesuffix(".bn") in bundled:
        return str(bundled[model.removesuffix(".bn")])
    raise fault(f"there is no file or bundled model called '{model}'", hint=did_you_mean(model, bundled))
