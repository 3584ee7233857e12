"""What `explain` says of a target, as small tables for the side panel."""

from typing import Any

from bnlang.inference.questions.explain import explain
from bnlang.model.network import Network
from bnlang.views.explorer.engine import Assignments, unqueried
from bnlang.views.wording import finding, percentage, risk

_MOST_LINES = 6


def reasons_for(
    network: Network, target: str, state: str | None, given: Assignments, do: Assignments
) -> dict[str, Any]:
    """Each line of a table is a variable, some detail about it, and a figure."""
    # On a copy, `explain` holds no lock that a click could need.
    found = explain(unqueried(network), target, state, given=given, do=do).to_dict()
    tables = {
        ("Without this finding", "chance"): [
            (f["variable"], f"= {finding(f['value'])}", _chance(f["without"])) for f in found["findings"]
        ],
        ("Best to observe next", "bits"): [(n["variable"], _saving(n), f"{n['bits']:.3g}") for n in found["next"]],
        ("Numbers that matter most", "slope"): [
            (s["variable"], _entry(s), f"{s['derivative']:+.3g}") for s in _one_a_row(found["sensitivity"])
        ],
    }
    return {
        "state": found["state"],
        "probability": _chance(found["probability"]),
        "tables": [
            {"caption": caption, "unit": unit, "lines": lines[:_MOST_LINES]}
            for (caption, unit), lines in tables.items()
            if lines
        ],
    }


def _one_a_row(entries: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """A row's numbers move against each other, so its steepest speaks for the rest."""
    steepest: dict[tuple[Any, ...], dict[str, Any]] = {}
    for entry in entries:
        if len(steepest) == _MOST_LINES or not entry["derivative"]:
            break
        steepest.setdefault((entry["variable"], entry["kind"], *entry["row"].items()), entry)
    return list(steepest.values())


def _chance(chance: float) -> str:
    """A chance of 1.0 may be a rounded one, so it is never called certain."""
    return percentage(chance, certain=False)


def _saving(candidate: dict[str, Any]) -> str:
    return f"saves a loss of {risk(candidate['loss_saved'])}" if candidate.get("loss_saved") else ""


def _entry(entry: dict[str, Any]) -> str:
    row = ", ".join(f"{parent} = {state}" for parent, state in entry["row"].items())
    number = f"= {entry['state']}" if entry["kind"] == "probability" else entry["kind"]
    return number + f" | {row}" * bool(row)
