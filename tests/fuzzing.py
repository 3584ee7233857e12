"""Seeded mutation of valid files, and what must hold for whatever comes of it."""

import math
import random
import re
import warnings

import numpy as np

import bnlang
from bnlang.formats.evidence import read_evidence

_TOKEN = re.compile(r'"[^"\n]*"|\d+\.\d+|\w+|\s+|->|\.\.|[=!<>]=|.', re.DOTALL)
_NUMBERS = "0 1 2 3 -1 -0 0.5 1.0 1e-320 1e-18 1e18 1e200 1e308 1e999 nan inf 70 007 ٣ ² 1_0 99999999999999999999"
_ODD_TEXT = [
    '""',
    '"a b"',
    '"\\""',
    '"',
    "\\",
    "\0",
    "\n",
    "\r",
    "\x0c",
    "\u2028",
    "\ufeff",
    "é",
    "&#0;",
    "\\ud800",
    "9" * 5000,
]


def _kind(token):
    return "number" if token[0].isdigit() else "word" if token[0].isalpha() or token[0] == '"' else "mark"


def mutated(text, donor, chance: random.Random):
    """The text after a few edits of its tokens or lines. `donor` is another text, which lends its own."""
    tokens = _TOKEN.findall(text)
    for _ in range(chance.choice([1, 1, 1, 2, 2, 4])):
        solid = [at for at, token in enumerate(tokens) if not token.isspace()]
        if not solid:
            break
        at, lender = chance.choice(solid), _TOKEN.findall(donor) if chance.random() < 0.3 else tokens
        alike = [token for token in lender if _kind(token) == _kind(tokens[at]) and not token.isspace()] or ["x"]
        start = chance.randrange(len(lender))
        run = lender[start : start + chance.randint(1, 12)]
        other = chance.choice(_NUMBERS.split() if _kind(tokens[at]) == "number" else _ODD_TEXT + alike)
        match chance.randrange(10):
            case 0 | 1 | 2:
                tokens[at] = chance.choice(alike)
            case 3 | 4:
                tokens[at] = other
            case 5:
                tokens = [other if token == tokens[at] else token for token in tokens]
            case 6:
                del tokens[at : at + chance.choice([1, 1, 2, 3, 8, 10**6])]
            case 7:
                tokens[at : at + chance.randrange(4)] = run
            case _:
                lines = "".join(tokens).split("\n")
                line = chance.randrange(len(lines))
                lines[line : line + chance.randrange(2)] = chance.sample(
                    [*lines, *donor.split("\n")], chance.randrange(2)
                )
                tokens = _TOKEN.findall("\n".join(lines))
    return "".join(tokens)


def outcome(work):
    """What the work gives, or None if it is refused with a message. Any warning but a notice is a failure."""
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        warnings.simplefilter("ignore", bnlang.Notice)
        try:
            return work()
        except bnlang.Error as error:
            assert str(error).strip()
            return None


def checked_answer(network, given=None):
    answer = outcome(lambda: bnlang.infer(network, given=given or {}, method="exact", memory="50MB"))
    if answer is not None:
        assert not math.isnan(answer.log_evidence)
        for chances in answer.values():
            assert min(chances.values()) >= 0 and abs(sum(chances.values()) - 1) < 1e-9
        for moments in answer.moments.values():
            assert np.isfinite(list(moments.values())).all()
    return answer


def check_model(path):
    """The file is refused, or is a network that answers soundly, and the same once saved as `.bn`. True if it loads."""
    network = outcome(lambda: bnlang.load(path))
    if network is None:
        return False
    answer, copy = checked_answer(network), path.with_name("saved.bn")
    with warnings.catch_warnings(action="ignore", category=bnlang.Notice):
        bnlang.save(network, copy)
        again = checked_answer(bnlang.load(copy))
    if answer is not None:
        for name, chances in answer.items():
            np.testing.assert_allclose(list(again[name].values()), list(chances.values()), atol=1e-9)
    return True


def check_evidence(path, network):
    given = outcome(lambda: read_evidence(path, network))
    return given is not None and checked_answer(network, given) is not None


def check_data(path, network):
    scored = outcome(lambda: bnlang.predict(network, path, [next(iter(network.variables))]))
    return scored is not None
