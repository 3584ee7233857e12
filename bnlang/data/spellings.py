"""What the text of a cell means: a blank, a declared state, or one of the states that a column implies."""

import re
import unicodedata
import warnings
from collections import Counter, defaultdict
from collections.abc import Mapping
from decimal import Decimal

from bnlang.base.errors import Notice, fault, listing
from bnlang.data.rows import MISSING
from bnlang.model.variable import BOOL, Domain, number_of

WORDS_FOR_MISSING = ("", "?", "na", "n/a", "#n/a", "nan", "null")
FORMULA = r"^\s*[=+\-@]\s*\S"
"""The start of a cell that a spreadsheet would run. It is written behind an apostrophe."""
DECIMAL_COMMA = r"^[-+]?[0-9]*,[0-9]+(?:[eE][-+]?[0-9]+)?$"
SPREADSHEET_ERROR = re.compile(r"#(?:DIV/0!|[A-Z]{3,}[!?]|GETTING_DATA|ERR|#{2,})|Err:\d{3}")
"""A failed formula, or a cell too narrow to show. `#N/A` is how a spreadsheet says that a value is missing."""
TOTAL = r"(?:grand )?totals?:?"
_FEW_ROWS = 5
_REGIONS = frozenset(["anz", "apac", "apj", "emea", "eu", "latam", "mea", "mena"])
_FEWEST_COUNTRIES = 10
_DECIMAL = re.compile(r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d{1,2})?", re.ASCII)


def thousands(mark: str) -> str:
    """A pattern for numbers such as 1,234, in which the mark might be a decimal one or might group thousands."""
    return rf"^[-+]?[1-9][0-9]{{0,2}}[{mark}][0-9]{{3}}$"


def text_of(value: object) -> str:
    """A typed cell as a text file would hold it."""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e16:
        return str(int(value))
    return "" if value is None else str(value)


def cleaned(text: str) -> str:
    """The text without stray spaces or the apostrophe that guards a formula."""
    text = unicodedata.normalize("NFC", text.strip())
    return text[1:].strip() if text.startswith("'") and re.match(FORMULA, text[1:]) else text


def is_missing(text: str) -> bool:
    return text.strip().lower() in WORDS_FOR_MISSING


def with_decimal_point(text: str, expects_decimal_commas: bool) -> str:
    is_decimal = re.match(DECIMAL_COMMA, text) and (expects_decimal_commas or not re.match(thousands(","), text))
    return text.replace(",", ".") if is_decimal else text


def state_of(value: object, domain: Domain, expects_decimal_commas: bool) -> int | None:
    """The index of the state that a cell spells, `MISSING` for a blank, or None for a bad cell."""
    if value is None or value != value:
        return MISSING
    if isinstance(value, bool) and (truth := domain.find(value)) is not None:
        return truth
    text = text_of(value)
    if (exact := domain.index.get(text)) is not None:
        return exact
    plain = cleaned(text)
    for spelling in (plain, with_decimal_point(plain, expects_decimal_commas)):
        if (found := domain.find(spelling)) is not None:
            return found
    return MISSING if is_missing(text) else None


def states_implied(name: str, counts: Mapping[str, int]) -> tuple[str, ...]:
    """The states of a column with these cleaned spellings, each in its commonest form, in natural order."""
    variants: defaultdict[str | Decimal, Counter[str]] = defaultdict(Counter)
    for text, count in counts.items():
        if _DECIMAL.fullmatch(text):
            variants[Decimal(text)][re.sub(r"(?<=\d)\.0*$", "", text)] += count
        elif not is_missing(text):
            variants[text.casefold()][text] += count
    states = [min(forms, key=lambda form: (-forms[form], form)) for forms in variants.values()]
    if variants.keys() & BOOL.states and all(BOOL.find(state) is not None for state in states):
        return BOOL.states
    _question(name, [forms for key, forms in variants.items() if isinstance(key, str)])
    if counts.get("NA"):
        _question_na(name, states)
    return tuple(sorted(states, key=natural_order))


def _question_na(name: str, states: list[str]) -> None:
    """R writes `NA` for a blank, but among codes for places it may be one of them."""
    if regions := sorted(state for state in states if state.casefold() in _REGIONS):
        hint = "write it as 'North America' or leave those cells empty; or declare the states, with or without NA"
        raise fault(f"{name} has 'NA' beside {listing(regions)}, so it may be a region or a blank", hint=hint)
    if sum(bool(re.fullmatch("[A-Z]{2}", state)) for state in states) >= _FEWEST_COUNTRIES:
        text = f"in {name}, 'NA' counts as blank; if it is a code like the others, declare the states"
        warnings.warn(text, Notice, stacklevel=3)


def _question(name: str, words: list[Counter[str]]) -> None:
    """Nothing declared checks these states, so look for the usual accidents. `words` has the forms of each."""
    rows = sum(forms.total() for forms in words)
    alike = defaultdict(list)
    for forms in words:
        text = min(forms)
        if forms.total() == 1 and rows > _FEW_ROWS and re.fullmatch(TOTAL, text.casefold()):
            hint = "delete that row or, if it is data, declare the variable's states or reword the cell"
            raise fault(f"{name} is '{text}' in just one row, which looks like a row of totals", hint=hint)
        alike[unicodedata.normalize("NFKC", text).casefold().rstrip(".,;\0")].append(text)
    if merged := sorted(" = ".join(sorted(forms)) for forms in words if len(forms) > 1):
        text = f"in {name}, letter case is ignored ({listing(merged, 3)}); declare its states to keep them apart"
        warnings.warn(text, Notice, stacklevel=3)
    if twins := sorted(" and ".join(map(repr, sorted(texts))) for texts in alike.values() if len(texts) > 1):
        warnings.warn(f"in {name}, {listing(twins, 3)} look alike but count as different states", Notice, stacklevel=3)


def natural_order(text: str) -> tuple[float, list[str | tuple[int, str]], str]:
    """A sort key: numbers by value, then words, with `a2` before `a10`."""
    number = number_of(text)
    parts = re.split(r"([0-9]+)", text.casefold())
    runs = [(len(part.lstrip("0")), part.lstrip("0")) if at % 2 else part for at, part in enumerate(parts)]
    return (float("inf") if number is None else number), runs, text
