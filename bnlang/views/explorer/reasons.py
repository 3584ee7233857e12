"""What `explain` says of a target, as small tables for the side panel."""

from itertools import islice
from typing import Any

from bnlang.inference.questions.explain import explain
from bnlang.model.network import Network
from bnlang.views.explanation import distinct_numbers
from bnlang.views.explorer.engine import Assignments
from bnlang.views.unqueried import unqueried
from bnlang.views.wording import assignments, finding, percentage, risk

_MOST_LINES = 6


def reasons_for(
    network: Network, target: str, state: str | None, given: Assignments, do: Assignments
) -> dict[str, Any]:
    """Each line of a table is a variable, some detail about it, and a figure."""
    # On a copy, `explain` holds no lock that a click could need.
    explanation = explain(unqueried(network), target, state, given=given, do=do)
    found, numbers = explanation.to_dict(), islice(distinct_numbers(explanation), _MOST_LINES)
    tables = {
        ("Without this finding", "chance"): [
            (f["variable"], f"= {finding(f['value'])}", _chance(f["without"])) for f in found["findings"]
        ],
        ("Best to observe next", "bits"): [(n["variable"], _saving(n), f"{n['bits']:.3g}") for n in found["next"]],
        ("Numbers that matter most", "slope"): [(s["variable"], _entry(s), f"{s['derivative']:+.3g}") for s in numbers],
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


def _chance(chance: float) -> str:
    """A chance of 1.0 may be a rounded one, so it is never called certain."""
    return percentage(chance, certain=False)


def _saving(candidate: dict[str, Any]) -> str:
    return f"saves a loss of {risk(candidate['loss_saved'])}" if candidate.get("loss_saved") else ""


def _entry(entry: dict[str, Any]) -> str:
    row = "else" if entry["is_else"] else assignments(entry["row"])
    number = f"= {entry['state']}" if entry["kind"] == "probability" else entry["kind"]
    return number + f" | {row}" * bool(row)
