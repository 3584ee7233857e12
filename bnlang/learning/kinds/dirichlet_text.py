"""Learned probabilities as text: a short decimal, or else an exact fraction of counts, or else rounded digits."""

from bnlang.language.digits import spell_number, spell_within
from bnlang.language.marks import Mark
from bnlang.language.spelling import spell_state
from bnlang.language.table_text import Rows, all_labels, in_columns, spell_list, spell_table
from bnlang.model.arrays import Floats
from bnlang.model.variable import Domain

_SHORT_DECIMALS = 4
_TINY = 1e-4
_ROUNDING = 1e-13


def spell_mark(mark: Mark, counts: Floats, domain: Domain, keeps_worth: bool, precision: float) -> str:
    """What replaces the marked text, for rows in proportion to `counts`."""
    rows = counts.tolist()
    cells = [_chances(row, precision) for row in rows]
    endings = [f" worth {spell_within(sum(row), sum(row) * precision)}" if keeps_worth else "" for row in rows]
    heading, states = "", [spell_state(state) for state in domain.states]
    if domain.is_bool:
        # The digits of a tiny chance of false would be lost in those of true.
        is_nearly_sure = [0 < false < _TINY * true for true, false in rows]
        texts = [
            f"1 - {no}" if sure and "/" not in no else yes
            for (yes, no), sure in zip(cells, is_nearly_sure, strict=True)
        ]
    elif mark.over:
        heading, *lines = in_columns([states, *cells])
        texts = [f"[{line}]" for line in lines]
    elif ":" in mark.span.text or (mark.span.text == "?" and not mark.when):
        texts = [spell_list([f"{state}: {cell}" for state, cell in zip(states, cells[0], strict=True)])]
    else:
        texts = [spell_list(cells[0])]
    texts = [text + ending for text, ending in zip(texts, endings, strict=True)]
    if mark.over:
        return spell_table(all_labels([parent.domain for parent in mark.over]), Rows(texts, heading))
    if mark.is_unnamed and len(texts) > 1:
        return ",\n".join(f"{cause}: {text}" for cause, text in zip(mark.causes, texts, strict=True))
    return texts[0] if len(texts) == 1 else spell_list(texts)


def _chances(counts: list[float], precision: float) -> list[str]:
    total = sum(counts)
    chances = [count / total for count in counts]
    if all(map(_is_short, chances)):
        return [spell_number(round(chance, _SHORT_DECIMALS)) for chance in chances]
    if all(map(_is_short, counts)):
        *above, below = [spell_number(round(count, _SHORT_DECIMALS)) for count in (*counts, total)]
        return [count if count == "0" else f"{count}/{below}" for count in above]
    # A bool is written as one number, which has to carry the digits of its complement too.
    return [spell_within(chance, precision * min(chance, 1 - chance)) for chance in chances]


def _is_short(number: float) -> bool:
    return abs(round(number, _SHORT_DECIMALS) - number) <= _ROUNDING * min(number, abs(1 - number) or 1)
