"""Joins the words of each finding, which the shell may have split, before argparse sees them."""

import re
from collections import deque
from collections.abc import Sequence

_OPTIONS = ("--given", "--do")


def regrouped(arguments: Sequence[str]) -> list[str]:
    """`--given A = b C=d Target` becomes `--given=A=b --given=C=d Target`, which argparse cannot misread."""
    pending, result = deque(arguments), []
    while pending:
        word = pending.popleft()
        option, attached, first = word.partition("=")
        if option not in _OPTIONS:
            result.append(word)
            continue
        words = _take_findings([first] if attached else [], pending)
        # Bare words are the command's own arguments only after a finding: `--given Smoker` must not pass as a question.
        end = max((index + 1 for index, text in enumerate(words) if "=" in text), default=len(words))
        result += [f"{option}={text}" for text in words[:end]] + words[end:] or [option]
    return result


def _take_findings(words: list[str], pending: deque[str]) -> list[str]:
    """Move the words up to the next option from `pending` to `words`, joining those on either side of an `=`."""
    while pending:
        last, following = words[-1] if words else "", pending[0]
        lacks_value = last.endswith("=") and "=" not in last.rstrip("=")
        if following.startswith("-") and not (lacks_value and re.match(r"-[\d.]", following)):
            break
        if lacks_value or (words and "=" not in last and following.startswith("=")):
            words[-1] += pending.popleft()
        else:
            words.append(pending.popleft())
    return words
