"""Amounts of memory, as people write them."""

import re

from bnlang.base.errors import fault

_UNITS = "kMGTPE"
_SIZE = re.compile(r"\s*(\d{1,20}(?:\.\d*)?(?:e\d{1,2})?)\s*(?:([kmgtpe])(i?))?b?\s*", re.IGNORECASE)


def parse_size(size: str | float) -> int:
    """Bytes from a number, or from text such as `500MB` or `2 GiB`."""
    match = _SIZE.fullmatch(str(size).replace("+", ""))
    if not match or float(match[1]) == 0:
        raise fault(f"'{size}' is not an amount of memory", hint="write it like 500MB or 2GB")
    power = _UNITS.lower().index(match[2].lower()) + 1 if match[2] else 0
    return int(float(match[1]) * (1024 if match[3] else 1000) ** power)


def spell_size(size: float) -> str:
    unit = ""
    for larger in _UNITS:
        if size < 999.5:
            break
        size, unit = size / 1000, larger
    return f"{size:.3g} {unit}B"
