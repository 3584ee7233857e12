"""The Bayesian Interchange Format."""

import re

import numpy as np

from bnlang.base.files import PathLike, read_source
from bnlang.base.grammar import parse_source, parser_for
from bnlang.formats.builder import Builder
from bnlang.formats.text import blanked, span_of
from bnlang.model.network import Network

_COMMENT = re.compile(r'("[^"]*")|//[^\n]*|/\*.*?\*/', re.DOTALL)
_NAME = re.compile(r'"([^"]*)"|([^\s,|"]+)')
_ROW = re.compile(r'\(((?:[^"()]++|"[^"]*+")*+)\)([^;]*+);')


def _names(text):
    return [a or b for a, b in _NAME.findall(blanked(text, _COMMENT))]


def read(path: PathLike) -> Network:
    source = read_source(path)
    blocks = parse_source(parser_for("bif"), source).children
    builder = Builder(source)
    for b in blocks:
        if b.data == "variable":
            t = next(t for t in b.children if t.type == "TYPE")
            builder.declare(
                b.children[0].strip('"'), _names(t[t.index("{") + 1 : t.rindex("}")]), span_of(source, b.children[0])
            )
    for b in blocks:
        if b.data == "probability":
            child, *parents = _names(b.children[0][1:-1])
            family = builder.family(child, parents, span_of(source, b.children[0]))
            values = np.full(family.table_shape(), np.nan)
            for t in b.children[1:]:
                text = blanked(t, _COMMENT) if "/" in t else t
                if t.type == "TABLE":
                    values = np.array(text[5:-1].replace(",", " ").split(), float).reshape(values.shape[-1], -1).T
                elif t.type == "ROWS":
                    for label, numbers in _ROW.findall(text):
                        values[tuple(p.domain.index[s] for p, s in zip(family.parents, _names(label), strict=True))] = (
                            numbers.replace(",", " ").split()
                        )
            builder.define(family, family.table(values, family.span))
    return builder.network()
