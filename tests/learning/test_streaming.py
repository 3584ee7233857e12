"""Rows give the same result wherever they are kept between passes."""

import errno
import tempfile

import numpy as np
import polars as pl
import pytest
from pytest import approx

import bnlang
from bnlang.data import reading
from bnlang.learning import learn
from bnlang.learning.survey import Survey

NET = bnlang.parse("var A, B, C : bool\nA ~ ?\nB | A ~ ?\nC | B ~ ?")
CELLS = np.random.default_rng(0).choice(["true", "false", "false", ""], (3, 1000))
ROWS = pl.DataFrame(dict(zip("ABC", CELLS, strict=True)))


@pytest.fixture
def reads(monkeypatch):
    """Cuts the data into chunks of 100 rows, and notes each pass over it."""
    passes = []
    monkeypatch.setattr(reading, "block_length", lambda width: passes.append(width) or 100)
    return passes


def learned():
    net = bnlang.learn(NET, ROWS, iterations=4)
    return net.report.trace


def test_rows_past_the_memory_are_not_read_again(reads, monkeypatch):
    in_memory = learned()
    monkeypatch.setattr(learn, "_SHARE_FOR_ROWS", 2 * 10**9 // 700)
    assert (learned(), len(reads)) == (approx(in_memory, rel=1e-12), 2)


def test_with_a_full_disk_they_are(reads, monkeypatch):
    def refuse(**options):
        raise OSError(errno.ENOSPC, "No space left on device")

    in_memory = learned()
    monkeypatch.setattr(learn, "_SHARE_FOR_ROWS", 2 * 10**9 // 700)
    monkeypatch.setattr(tempfile, "TemporaryFile", refuse)
    assert learned() == approx(in_memory, rel=1e-12)
    assert len(reads) > 4


def test_a_row_kept_on_disk_still_has_its_place(reads, monkeypatch):
    monkeypatch.setattr(learn, "_SHARE_FOR_ROWS", 10**12)
    net = bnlang.parse("var A, B : bool\nA ~ ?\nB ~ 0")
    with pytest.raises(bnlang.Error, match="row 251"):
        bnlang.learn(net, pl.DataFrame({"A": [1] * 300, "B": [0] * 250 + [1] + [0] * 49}))


def test_a_glob_gives_what_one_file_does(tmp_path):
    for number, part in enumerate(ROWS.iter_slices(300)):
        part.write_csv(tmp_path / f"{number}.csv")
    parts, whole = (bnlang.learn(NET, data, iterations=4) for data in (tmp_path / "*.csv", ROWS))
    assert parts.report.trace == approx(whole.report.trace, rel=1e-12)


def test_a_survey_adds_up_what_its_chunks_show():
    net = bnlang.parse("var Few : 0..2\nvar Many : 0..49\nvar X, Y : real\nFew ~ ?\nMany ~ ?\nX ~ ?\nY ~ ?")
    first = pl.DataFrame({"Few": [0] * 999 + [2], "Many": [7] * 999 + [40], "X": 1.0, "Y": 5.0})
    second = pl.DataFrame({"Few": [0, None], "Many": [3, None], "X": 2.0, "Y": [None, 5.0]})
    survey = Survey(reading.open_data([first, second], net.variables.values()), 10**6)
    seen = {name: np.flatnonzero(mask).tolist() for name, mask in survey.seen.items()}
    assert (survey.count, survey.with_blanks, survey.measured) == (1002, {"Few", "Many", "Y"}, ["X", "Y"])
    assert survey.scales.is_constant[:2].tolist() == [False, True]
    assert seen == {"Few": [0, 2], "Many": [3, 7, 40]}
