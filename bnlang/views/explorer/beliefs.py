"""What the page shows for one question. Numbers are spelt here, so that they read as in every other view."""

from collections.abc import Mapping
from typing import Any

from bnlang.base.errors import Error
from bnlang.inference.answer import Answer
from bnlang.model.network import Network
from bnlang.model.variable import Domain
from bnlang.views.explorer.cards import Card
from bnlang.views.explorer.command import infer_command
from bnlang.views.explorer.engine import Assignments
from bnlang.views.explorer.watch import Revision
from bnlang.views.histogram import histogram
from bnlang.views.table import heading
from bnlang.views.wording import is_certain, mean_and_sd, percentage, risk

_MOST_COLUMNS = 50

Belief = dict[str, Any]
"""For one card, each where it applies: `bars` from 0 to 1, their `labels`, a `note`, and a `value` with its `role`."""


def reply_to(revision: Revision, model: str, given: Assignments, do: Assignments) -> dict[str, Any]:
    """A question with no answer gets its findings and an `error`, and no bars."""
    findings = [_finding(revision.network, card.name, given, do) for card in revision.cards]
    reply = {"revision": revision.id, "beliefs": findings, "command": infer_command(model, given, do)}
    try:
        answer = revision.engine.infer(given, do)
    except Error as error:
        return reply | {"error": str(error)}
    parts = answer.to_dict()
    return reply | {
        "beliefs": [
            finding | _belief(card, finding, answer, parts)
            for card, finding in zip(revision.cards, findings, strict=True)
        ],
        "facts": [(caption, text) for caption, text in heading(answer) if caption not in ("Given", "Do")],
        "decisions": [(name, _best(choice)) for name, choice in parts.get("decisions", {}).items()],
        "command": infer_command(model, given, do, sampled=answer.errors is not None),
    }


def _finding(network: Network, name: str, given: Assignments, do: Assignments) -> Belief:
    for role, values in (("fixed", network.observed), ("do", do), ("given", given)):
        if name in values and name in network.variables:
            domain = network.variables[name].domain
            index = domain.find(values[name])
            return {"role": role, "value": str(values[name]) if index is None else domain.states[index]}
    return {}


def _belief(card: Card, finding: Belief, answer: Answer, parts: dict[str, Any]) -> Belief:
    if card.kind == "decision":
        return _losses(card, parts["decisions"][card.name])
    moments = parts.get("moments", {}).get(card.name)
    note = {"note": mean_and_sd(moments)} if moments and not finding else {}
    if card.kind == "real":
        return note or {"note": "" if finding["role"] == "fixed" else "empty it to withdraw"}
    domain = answer.network.variables[card.name].domain
    chances = parts["posteriors"].get(card.name) or {s: float(s == finding["value"]) for s in domain.states}
    if card.kind == "histogram":
        return _histogram(chances, domain) | note
    return _rows(chances, parts.get("errors", {}).get(card.name, {})) | note


def _rows(chances: Mapping[str, float], errors: Mapping[str, float]) -> Belief:
    certain = is_certain(chances)
    return {
        "bars": list(chances.values()),
        "labels": ["≈" * bool(errors.get(state)) + percentage(p, certain) for state, p in chances.items()],
        "errors": list(errors.values()),
    }


def _histogram(chances: Mapping[str, float], domain: Domain) -> Belief:
    likeliest = max(chances, key=chances.__getitem__)
    note = f"likeliest: {likeliest}, {percentage(chances[likeliest], is_certain(chances))}"
    return {"bars": [column.height for column in histogram(chances, domain.numbers, _MOST_COLUMNS)], "note": note}


def _losses(card: Card, choice: dict[str, Any]) -> Belief:
    """Bars start at 0 or, where gains are written as negative losses, at the least loss."""
    losses = [choice["risks"][action] for action in card.rows]
    least, most = min([0, *losses]), max(losses, default=0)
    return {
        "bars": [(loss - least) / ((most - least) or 1) for loss in losses],
        "labels": [risk(loss) for loss in losses],
        "value": choice["best"],
        "note": "expected loss" if losses else _best(choice),
    }


def _best(choice: dict[str, Any]) -> str:
    return f"{choice['best']} (expected loss {risk(choice['risks'][choice['best']])})"
