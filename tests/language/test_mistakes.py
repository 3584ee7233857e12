"""Bad models and their recorded messages, in mistakes/*.txt. Run this file as a script to record them afresh."""

import random
import re
from pathlib import Path

import pytest

import bnlang
from bnlang.base.files import bundled_folder
from bnlang.base.source import Source
from bnlang.language.syntax.parser import syntax_of
from bnlang.language.syntax.tree import Broken

CORPUS = sorted((Path(__file__).parent / "mistakes").glob("*.txt"))


def cases(path):
    return re.findall(r"^=== (.*?)\n(.*?)\n---\n(.*?)\n(?==== |\Z)", path.read_text("utf-8"), re.S | re.M)


def message_for(model):
    with pytest.raises(bnlang.Error) as caught:
        bnlang.parse(model, "model.bn")
    return f"{caught.value}\n"


@pytest.mark.parametrize(
    "model, recorded", [pytest.param(*case, id=title) for path in CORPUS for title, *case in cases(path)]
)
def test_recorded_message(model, recorded):
    assert message_for(model) == recorded


@pytest.mark.parametrize(
    "formula",
    ["- " * 5000 + "0.5", "if true then " * 3000 + "1" + " else 0" * 3000, "A ^ " * 5000 + "1"],
    ids=["signs", "ifs", "powers"],
)
def test_deep_nesting_is_refused(formula):
    assert "nests too deeply" in message_for(f"var A, B : bool\nA ~ 0.5\nB ~ {formula}")


@pytest.mark.parametrize("declaration", ["const k = 3", "var Z : bool"])
@pytest.mark.parametrize(
    "statement",
    [
        "B | A, C ~ table {\n true, {a, b} -> [0.9, rest] worth 3\n else -> if A then table { x -> 1 } else 0\n}",
        "for i in 1..3 {\n X[i] | A ~ table { true -> noisy_or(A: 0.1); false -> 0.2 }\n}",
    ],
)
def test_an_unfinished_statement_leaves_the_next_declaration_whole(statement, declaration):
    for length in range(len(statement)):
        found = syntax_of(Source("", f"{statement[:length]}\n{declaration}\nW ~ 0.5\n")).statements
        assert [each.span.text for each in found[-2:] if not isinstance(each, Broken)] == [declaration, "W ~ 0.5"]


def test_too_many_links_are_refused():
    assert "links" in message_for("var X[20000], Y[20000] : bool\nX ~ 0.5\nY | X ~ noisy_or(0.1)")


def test_a_sum_with_too_many_values_is_refused():
    weights = ", ".join(str(random.Random(i).random()) for i in range(60))
    assert "different values" in message_for(f"var X[60], Y : bool\nX ~ 0.5\nY ~ logistic(sum([{weights}] * X))")


@pytest.mark.parametrize("path", sorted(bundled_folder("models").glob("*.bn")), ids=lambda path: path.stem)
def test_a_damaged_model_is_read_or_gets_a_located_error(path):
    rng = random.Random(path.stem)
    pieces = re.findall(r"\w+|\s+|->|.", re.sub("#.*", "", path.read_text("utf-8")))
    strays = [*pieces, *'{}[]()"?*;,~=|^', " .. ", " worth ", " in ", " else ", " for ", "0", "1e999", "\n"]
    for _ in range(60):
        damaged = list(pieces)
        for _ in range(rng.randint(1, 3)):
            damaged[rng.randrange(len(damaged))] = rng.choice(["", rng.choice(strays)])
        try:
            assert bnlang.parse("".join(damaged)).variables
        except bnlang.Error as error:
            assert error.problems and all(problem.span for problem in error.problems)


if __name__ == "__main__":
    for path in CORPUS:
        recorded = [f"=== {title}\n{model}\n---\n{message_for(model)}\n" for title, model, _ in cases(path)]
        path.write_text("".join(recorded), "utf-8")
