"""An explanation as text."""

from collections.abc import Iterator
from typing import Any

from bnlang.inference.questions.explain import Explanation
from bnlang.views.columns import aligned
from bnlang.views.wording import assignments, decimal, one_line

# Less than this share of the answer is rounding.
_NEGLIGIBLE = 1e-10


def explanation_text(explanation: Explanation, top: int) -> str:
    chance, asked = explanation.probability, f"{explanation.target} = {explanation.state}"
    lines = [one_line(f"P({asked}) = {decimal(chance, False)}")]
    moved = [
        [assignments({f["variable"]: f["value"]}), decimal(f["without"], False), _signed(chance - f["without"], chance)]
        for f in explanation.findings
    ]
    lines += _section("What moved it", ["finding", "without it", "its effect"], moved, top)

    has_loss = any("loss_saved" in test for test in explanation.next)
    tests = [
        [test["variable"], f"{test['bits']:.4g}", *([f"{test['loss_saved']:.4g}"] if has_loss else [])]
        for test in explanation.next
        if test["bits"] > 1e-14 or test.get("loss_saved", 0) > 1e-14
    ]
    lines += _section("What to observe next", ["variable", "bits", *["loss saved"] * has_loss], tests, top)

    numbers = [
        [number_name(entry), f"{entry['value']:.4g}", f"{entry['derivative']:+.4g}"]
        for entry in distinct_numbers(explanation)
    ]
    return "\n".join(lines + _section("Which numbers matter", ["number", "value", "derivative"], numbers, top))


def distinct_numbers(explanation: Explanation) -> Iterator[dict[str, Any]]:
    """The entry of each row that matters most. The others mostly mirror it."""
    seen = set()
    conditional = {e["variable"] for e in explanation.sensitivity if e["kind"] == "probability" and e["row"]}
    for entry in explanation.sensitivity:
        row = id(entry["row"])  # The entries of one row share it, and two results of a formula may have equal ones.
        if row not in seen and abs(entry["derivative"]) > _NEGLIGIBLE * explanation.probability:
            seen.add(row)
            yield entry | {"is_else": not entry["row"] and entry["variable"] in conditional}


def number_name(entry: dict[str, Any]) -> str:
    outcome, row = f"{entry['variable']} = {entry['state']}", assignments(entry["row"], 6)
    if entry["kind"] == "probability":
        row = "else" if entry["is_else"] else row
        return f"P({outcome} | {row})" if row else f"P({outcome})"
    if entry["kind"] == "weight":
        return f"weight of {row} on {outcome}"
    if entry["kind"] == "formula":
        return f"formula for {outcome}" + f" (in cases with {row})" * bool(row)
    return f"leak of {outcome}" + f" if {row}" * bool(row)


def _signed(change: float, chance: float) -> str:
    return f"{change:+.4g}" if abs(change) > _NEGLIGIBLE * chance else "none"


def _section(title: str, captions: list[str], rows: list[list[str]], top: int) -> list[str]:
    if not rows:
        return []
    # The longest column goes last, so that the figures stay aligned in a narrow terminal.
    table = aligned([[*row[1:], row[0]] for row in (captions, *rows[:top])], "  ")
    return ["", title, *table, *[f"  and {len(rows) - top:,} more"] * (len(rows) > top)]
