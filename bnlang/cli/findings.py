"""NAME=VALUE, as people type it. Either side may itself hold `=`, spaces or commas, so the model settles the cuts."""

import re
import unicodedata
from collections.abc import Iterable
from typing import Any, NamedTuple

from bnlang.base.errors import fault
from bnlang.model.network import Network
from bnlang.model.variable import Variable, number_of

_SEPARATOR = re.compile(r"[,;\s]")
_COMMA_OUTSIDE_BRACKETS = re.compile(r",(?![^\[]*\])")


class Finding(NamedTuple):
    """The value is a state, a list of possible states, or likelihoods by state."""

    name: str
    value: Any


def read_findings(texts: Iterable[str], network: Network) -> list[Finding]:
    """A finding about an array, or a range of one, becomes one for each element."""
    found = (finding for text in texts for finding in _read(text, network))
    return [Finding(variable.name, value) for name, value in found for variable in network.variables_named(name)]


def variable_names(texts: Iterable[str], network: Network) -> list[str]:
    """The names asked about. One word may list several, as in `A,B`."""
    names = []
    for text in texts:
        name = variable_name(text, network)
        if is_named(name, network):
            names.append(name)
        elif "=" in name:
            raise fault(f"'{text}' is a finding, but a name is needed here", hint="findings go after --given")
        else:
            names += [variable_name(piece, network) for piece in _COMMA_OUTSIDE_BRACKETS.split(name)]
    return names


def variable_name(text: str, network: Network) -> str:
    """The name without the quotes and spaces that may come with it, unless they are part of it."""
    if text in network.variables:
        return text
    bare = unicodedata.normalize("NFC", _bare(text))
    return bare if bare in network.variables else re.sub(r"\s*(\[[^\]]*\])$", lambda m: m[1].replace(" ", ""), bare)


def is_named(text: str, network: Network) -> bool:
    return variable_name(text, network) in network.decisions or _first_named(text, network) is not None


def _first_named(text: str, network: Network) -> Variable | None:
    """The variable of that name, or the first element of that array or range."""
    name = variable_name(text, network)
    return network.variables.get(name) or next(iter(network.elements(name)), None)


def _bare(text: str) -> str:
    text = text.strip().strip(",;").strip()
    return text[1:-1] if len(text) > 1 and text[0] + text[-1] in ('""', "''", "“”") else text


def _read(text: str, network: Network) -> list[Finding]:
    if "=" not in text:
        variable = _first_named(text, network)
        example = f"{variable_name(text, network)}={next(iter(variable.states), 1.5)}" if variable else "NAME=VALUE"
        raise fault(f"'{text}' has no value", hint=f"write {example}, in quotes if it holds a space")
    cuts = ((text[: sign.start()], text[sign.end() :]) for sign in re.finditer("=", text))
    readings = list({str(found): found for cut in cuts if (found := _finding(*cut, network))}.values())
    if len(readings) > 1:
        options = " or as ".join(f"'{name}' = '{state}'" for name, state in readings)
        raise fault(f"'{text}' can be read as {options}", hint="an --evidence file can say which is meant")
    return readings or _read_list(text, network)


def _read_list(text: str, network: Network) -> list[Finding]:
    """In `A=b,C=d`, what stands between two signs is a value, a separator and the next name."""
    name, *pieces = re.split("==?", text)
    findings = []
    while len(pieces) > 1 and _SEPARATOR.search(pieces[0].strip()):
        value, following = _cut(name, pieces.pop(0).strip(), network)
        findings.append(_required(name, value, network))
        name = following
    return [*findings, _required(name, "=".join(pieces), network)]


def _cut(name: str, middle: str, network: Network) -> tuple[str, str]:
    cuts = [(middle[: gap.start()], middle[gap.end() :]) for gap in _SEPARATOR.finditer(middle)]
    named = [cut for cut in cuts if _first_named(cut[1], network)]
    valued = [cut for cut in named or cuts if _finding(name, cut[0], network)]
    if named and len({variable_name(following, network) for _, following in valued}) > 1:
        raise fault(f"'{middle}' can be cut into a state and a name in two ways", hint="give each finding on its own")
    # With no sound cut, the likeliest one gives the most telling error.
    return (valued or named or cuts)[0]


def _finding(text: str, value: str, network: Network) -> Finding | None:
    """None if the name or the value is not the model's."""
    if (variable := _first_named(text, network)) is None:
        return _all_but(text[:-1], value, network) if text.endswith("!") else None
    name = variable_name(text, network)
    if variable.domain.is_real:
        return None if number_of(_bare(value)) is None else Finding(name, _bare(value))
    for spelling in (value, _bare(value)):
        if (index := variable.domain.find(spelling)) is not None:
            return Finding(name, variable.states[index])
    partial = _partial(value, variable)
    if isinstance(partial, list) and name != variable.name:
        hint = f"name the elements one by one, as in '{variable.name}={partial[0]}'"
        raise fault(f"'{value}' could be a state for each element of {name}, or a choice for all", hint=hint)
    return Finding(name, partial) if partial else None


def _all_but(text: str, value: str, network: Network) -> Finding | None:
    found = _finding(text, value, network)
    if found is None or isinstance(found.value, dict):
        return None
    excluded = found.value if isinstance(found.value, list) else [found.value]
    domain, *others = (variable.domain for variable in network.variables_named(found.name))
    if any(other.states != domain.states for other in others):
        raise fault(f"the elements of {found.name} have different states", hint="give each its own finding")
    return None if domain.is_real else Finding(found.name, [state for state in domain.states if state not in excluded])


def _partial(value: str, variable: Variable) -> list[str] | dict[str, float] | None:
    """`a,b` or `a|b` lists the states still possible, and `a:0.8,b:0.2` gives their likelihoods."""
    pieces = [_bare(piece) for piece in re.split("[,|]", _bare(value).strip("{}[]"))]
    if all(variable.domain.find(piece) is not None for piece in pieces):
        if variable.domain.numbers is not None and re.fullmatch(r"-?\d+,\d+", _bare(value)):
            one_of = value.replace(",", "|")
            raise fault(
                f"'{value}' could be a decimal or two states", hint=f"write {value.replace(',', '.')} or '{one_of}'"
            )
        return [variable.states[variable.state_index(piece)] for piece in pieces]
    likelihoods = {}
    for piece in pieces:
        state, _, weight = piece.rpartition(":")
        index, likelihood = variable.domain.find(_bare(state)), number_of(weight.strip())
        if index is None or likelihood is None or variable.states[index] in likelihoods:
            return None
        likelihoods[variable.states[index]] = likelihood
    return likelihoods


def _required(name: str, value: str, network: Network) -> Finding:
    if found := _finding(name, value, network):
        return found
    # Looking up the name, and then the value, raises the error that says which is wrong.
    variable = network.variables_named(variable_name(name.removesuffix("!"), network))[0]
    (variable.measurement if variable.domain.is_real else variable.state_index)(_bare(value))
    raise fault(f"cannot read '{name}={value}'", hint="!= takes states, and no measurement")
