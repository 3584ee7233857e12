"""Cases that EM guessed never pass for cases seen."""

import polars
import pytest

import bnlang

MODEL = "var C, X[2], Seen : bool\nC, Seen ~ ?\nX | C ~ ?"
ROWS = polars.DataFrame({"C": [1, None, 0, None], "X[1]": [1, 1, 0, 0], "X[2]": [1, 0, 0, 0], "Seen": [1, 1, 1, 0]})


def test_no_interval_rests_on_them_even_after_more_learning(tmp_path):
    bnlang.save(bnlang.learn(bnlang.parse(MODEL), ROWS), tmp_path / "learned.bn")
    with pytest.warns(bnlang.Notice, match=r"the worth of C, X\[1\], X\[2\] counts cases that EM filled in"):
        again = bnlang.learn(bnlang.load(tmp_path / "learned.bn"), ROWS.drop_nulls())
    assert again.source.text.count('worth of: "C", "X"\n') == 1
    with pytest.raises(bnlang.Error, match="no honest interval for C"):
        bnlang.intervals(again, "C")
    with pytest.warns(bnlang.Notice, match="no honest interval"):
        assert [(found.variable, found.worth) for found in bnlang.intervals(again)] == [("Seen", 8)]


def test_their_worth_is_not_exported_as_experience(tmp_path):
    learned = bnlang.learn(
        bnlang.parse("var C, D, Seen : bool\nC, Seen ~ ?\nD | C ~ ?"), ROWS.rename({"X[1]": "D"}).drop("X[2]")
    )
    with pytest.warns(bnlang.Notice, match="not their worth: C, D$"):
        bnlang.save(learned, tmp_path / "learned.net")
    found = bnlang.intervals(bnlang.load(tmp_path / "learned.net"))
    assert [(each.variable, each.worth) for each in found] == [("Seen", 6)]


def test_the_comment_goes_when_their_worth_does():
    learned = bnlang.learn(bnlang.parse(MODEL), ROWS)
    assert "EM" not in bnlang.learn(learned, ROWS, estimate="ml").source.text
    afresh = bnlang.parse(f"{MODEL}\n{learned.source.text.splitlines()[-1]}")
    assert bnlang.intervals(bnlang.learn(afresh, ROWS.drop_nulls()), "C")[0].worth == 4


def test_counted_rows_leave_no_comment():
    assert "EM" not in bnlang.learn(bnlang.parse(MODEL), ROWS.drop_nulls()).source.text
