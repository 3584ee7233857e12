"""An answer as a Polars frame."""

from typing import Any

import polars


def frame_of(parts: dict[str, Any]) -> polars.DataFrame:
    """`parts` is what `Answer.to_dict` returns."""
    if "joint" in parts or "most_likely" in parts:
        combinations = parts.get("joint") or [parts["most_likely"]]
        column = f"P({', '.join(combinations[0]['states'])})"
        return polars.DataFrame([row["states"] | {column: row["p"]} for row in combinations])
    posteriors, errors = parts["posteriors"], parts.get("errors", {})
    rows = [
        {"variable": name, "state": state, "probability": chance, "error": errors.get(name, {}).get(state)}
        for name, chances in posteriors.items()
        for state, chance in chances.items()
    ]
    reals = [{"variable": name, **own} for name, own in parts.get("moments", {}).items() if name not in posteriors]
    numbers = ["probability", *["error"] * bool(errors), *["mean", "sd"] * bool(reals)]
    schema = dict.fromkeys(("variable", "state"), polars.String) | dict.fromkeys(numbers, polars.Float64)
    return polars.DataFrame(rows + reals, schema=schema)
