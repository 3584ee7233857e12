"""NAME=VALUE, as people type it. Either side may itself hold `=`, spaces or commas, so the model settles the cuts."""

from __future__ import annotations

import re
import unicodedata
from collections import deque
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from bnlang.base.errors import fault
from bnlang.model.variable import Variable, number_of

if TYPE_CHECKING:
    from bnlang.model.network import Network

_OPTIONS = ("--given", "--do")
_SEPARATOR = re.compile(r"[,;\s]")


class Finding(NamedTuple):
    """The value is a state, a list of possible states, or likelihoods by state."""

    name: str
    value: Any


def regrouped(arguments: Sequence[str]) -> list[str]:
    """`--given A = b C=d Target` becomes `--given=A=b --given=C=d Target`, which argparse cannot misread."""
    pending, result = deque(arguments), []
    while pending:
        word = pending.popleft()
        option, attached, first = word.partition("=")
        if option not in _OPTIONS:
            result.append(word)
            continue
        words = [first] if attached else []
        while pending and (
            not pending[0].startswith("-") or (words and _lacks_value(words[-1]) and _is_number(pending[0]))
        ):
            following = pending.popleft()
            if words and (_lacks_value(words[-1]) or ("=" not in words[-1] and following.startswith("="))):
                words[-1] += following
            else:
                words.append(following)
        # Bare words are the command's own arguments only after a finding: `--given Smoker` must not pass as a question.
        end = max((index + 1 for index, text in enumerate(words) if "=" in text), default=len(words))
        result += [f"{option}={text}" for text in words[:end]] + words[end:] or [option]
    return result


def _lacks_value(word: str) -> bool:
    return word.endswith("=") and "=" not in word.rstrip("=")


def _is_number(word: str) -> bool:
    return re.match(r"-[\d.]", word) is not None


def read_findings(texts: Iterable[str], network: Network) -> list[Finding]:
    return [finding for text in texts for finding in _read(text, network)]


def variable_name(text: str, network: Network) -> str:
    """The name without the quotes and spaces that may come with it, unless they are part of it."""
    if text in network.variables:
        return text
    bare = unicodedata.normalize("NFC", _bare(text))
    return bare if bare in network.variables else re.sub(r"\s*(\[[^\]]*\])$", lambda m: m[1].replace(" ", ""), bare)


def _bare(text: str) -> str:
    text = text.strip().strip(",;").strip()
    return text[1:-1] if len(text) > 1 and text[0] + text[-1] in ('""', "''", "“”") else text


def _read(text: str, network: Network) -> list[Finding]:
    if "=" not in text:
        name = variable_name(text, network)
        example = (
            f"{name}={next(iter(network.variables[name].states), 1.5)}" if name in network.variables else "NAME=VALUE"
        )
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
    named = [cut for cut in cuts if variable_name(cut[1], network) in network.variables]
    valued = [cut for cut in named or cuts if _finding(name, cut[0], network)]
    if named and len({variable_name(following, network) for _, following in valued}) > 1:
        raise fault(f"'{middle}' can be cut into a state and a name in two ways", hint="give each finding on its own")
    # With no sound cut, the likeliest one gives the most telling error.
    return (valued or named or cuts)[0]


def _finding(name: str, value: str, network: Network) -> Finding | None:
    variable = network.variables.get(variable_name(name, network))
    if variable is not None and variable.domain.is_real:
        return None if number_of(_bare(value)) is None else Finding(variable.name, _bare(value))
    if variable is not None:
        for spelling in (value, _bare(value)):
            if (index := variable.domain.find(spelling)) is not None:
                return Finding(variable.name, variable.states[index])
        if partial := _partial(value, variable):
            return Finding(variable.name, partial)
    elif (
        name.endswith("!") and (negated := _finding(name[:-1], value, network)) and not isinstance(negated.value, dict)
    ):
        excluded = negated.value if isinstance(negated.value, list) else [negated.value]
        return Finding(negated.name, [s for s in network.variables[negated.name].states if s not in excluded])
    return None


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
    variable = network.variable(variable_name(name.removesuffix("!"), network))
    if variable.domain.is_real:
        return Finding(variable.name, str(variable.measurement(_bare(value))))
    return Finding(variable.name, variable.states[variable.state_index(_bare(value))])
