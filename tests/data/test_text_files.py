import csv
import gzip
import io
import os
import random
import threading
import warnings

import pytest
from data_samples import LOANS, read, variables

from bnlang import Error, Notice
from bnlang.data import delimited
from bnlang.data.reading import open_data
from bnlang.model.variable import BOOL, OPEN, REAL

CLEAN = "NewJob,Grade,Income\ntrue,1,1.5\nfalse,,-20\n,3,\n"
EXPECTED = {"NewJob": ["true", "false", None], "Grade": ["1", None, "3"], "Income": [1.5, -20, None]}
LINES = CLEAN.splitlines()

FORMS = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";").replace(".", ","),
    "tabs": CLEAN.replace(",", "\t"),
    "tabs and decimal commas": CLEAN.replace(",", "\t").replace(".", ","),
    "bars": CLEAN.replace(",", "|"),
    "windows": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "doubled line ends": CLEAN.replace("\n", "\r\r\n"),
    "no last line end": CLEAN.rstrip(),
    "spaces and case": CLEAN.replace(",", " , ").upper(),
    "names as words": CLEAN.replace("NewJob", "new job"),
    "title": "Loans; first quarter,\n,,\n" + CLEAN,
    "title that names a variable": "Income,,\n" + CLEAN,
    "quoted title": '"Loans" by quarter\n\n' + CLEAN,
    "separator line": "sep=;\n" + CLEAN.replace(",", ";"),
    "empty rows": CLEAN.replace("\nfalse", "\n\n  \n , ,\nfalse") + ",,\n\n",
    "quoted": "\n".join(",".join(f'"{cell}"' for cell in line.split(",")) for line in LINES),
    "quoted and spaced": "\n".join(" ,  ".join(f'"{cell}"' for cell in line.split(",")) for line in LINES),
    "row numbers": "".join(f"{number or ''},{line}\n" for number, line in enumerate(LINES)),
    "notes": "".join(f'"a, ""b""\nc",{line}\n' for line in LINES),
    "stray quotes": "".join(f'5" nail,{line}\n' for line in LINES),
    "rows end in a separator": CLEAN.replace("\n", ",\n").replace("Income,", "Income"),
    "header ends in a separator": CLEAN.replace("Income", "Income,"),
    "other spellings": "NewJob,Grade,Income\nY,1.0,15e-1\n0,?,\u221220\nNA,03,n/a\n",
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("length", [None, 1])
def test_however_it_was_saved(saved, form, length):
    assert read(saved(FORMS[form]), length=length) == EXPECTED


def test_gzipped(saved):
    assert read(saved(gzip.compress(CLEAN.encode()), "data.CSV.gz")) == EXPECTED


def test_one_column_with_blank_lines(saved):
    assert read(saved("NewJob\n1\n\n0\n?\n\n")) == {"NewJob": ["true", "false", None]}
    assert read(saved("Income\n1,5\n2\n")) == {"Income": [1.5, 2]}


def test_declared_states_win_over_words_for_missing(saved):
    assert read(saved("Pain\nNA\nNone\n?\n"), variables(Pain=["None", "NA"])) == {"Pain": ["NA", "None", None]}


def test_a_row_spelt_like_the_variables_is_not_the_header(saved):
    assert read(saved("A,note\nb,a\na,b\n"), variables(A="ab", B="ab")) == {"A": ["b", "a"]}


@pytest.mark.parametrize(
    "tail, message",
    [
        ("true,4,1\n", r"data.csv:7:6: error: '4' is not a state of Grade"),
        ("true,1,12 kg\n", r"data.csv:7:8: error: '12 kg' is not a number"),
        ("true,1,inf\n", r"data.csv:7:8: error: 'inf' is not a finite number"),
        ("true,1\n", r"data.csv:7:7: error: this row has 2 cells, but the header has 3"),
        ("true,1,1,5\n", r"data.csv:7:10: error: this row has 4 cells"),
        ('true,1,"1\ntrue,1,2\n', r"data.csv:7:1: error: a quote in this row is not closed"),
        ('true,1,"1,234"\n', r"data.csv:7:8: error: '1,234' could be a decimal or thousands"),
        ("tr\udce9,1,1\n", r"data.csv is not UTF-8 text, near '.*tr\ufffd,1,1"),
        ("true,1,#DIV/0!\n", r"data.csv:7:8: error: '#DIV/0!' is a spreadsheet's error"),
    ],
)
@pytest.mark.parametrize("length", [None, 2])
def test_faults_are_located(saved, tail, message, length):
    with pytest.raises(Error, match=message):
        read(saved(("Title\n" + CLEAN + "\n" + tail).encode(errors="surrogateescape")), length=length)


def test_thousands_are_not_taken_for_decimals(saved):
    model = variables(X=REAL, Y=REAL)
    assert read(saved("X;Y\n1,234;2\n"), model)["X"] == [1.234]
    for text in ("X;Y\n1.234;2,5\n", "X;Y\n1,234;2.5\n", "X\tY\n1,234\t2\n"):
        with pytest.raises(Error, match="decimal or thousands"):
            read(saved(text), model)


@pytest.mark.parametrize(
    "content, name, message",
    [
        ("", "a.csv", "is empty"),
        (CLEAN.encode("utf-16"), "a.csv", "not UTF-8"),
        (gzip.compress(CLEAN.encode())[:-9], "a.csv.gz", "cannot read"),
        (CLEAN, "a.parquet", "cannot read"),
        (CLEAN, "a.xlsx", "cannot read"),
        ("true,1,1.5\n", "a.csv", "no column is named after a variable"),
    ],
)
def test_unreadable_files(saved, content, name, message):
    with pytest.raises(Error, match=message):
        read(saved(content, name))


def test_rows_know_their_place_and_their_cells_as_typed(saved):
    path = saved('id,NewJob,id\n007,Y,"two\nlines"\n\n008,N,\n')
    (rows,) = open_data(path, LOANS).chunks(original=True)
    assert rows.original.to_dict(as_series=False) == {
        "id": ["007", "008"],
        "NewJob": ["Y", "N"],
        "id_2": ["two\nlines", None],
    }
    last = rows.take(rows.states["NewJob"] == 1)
    assert [str(last.place_of(0, name)) for name in (None, "NewJob")] == [f"{path}:5:1", f"{path}:5:5"]
    assert last.original["id"].to_list() == ["008"]


def test_many_files_in_natural_order(saved, tmp_path):
    saved("Grade,NewJob\n2,N\n", "part10.csv")
    saved("NewJob;Grade\nY;1\n", "part9.csv")
    assert read(tmp_path / "part*.csv") == {"NewJob": ["true", "false"], "Grade": ["1", "2"]}
    with pytest.warns(Notice, match="has no column for NewJob"):
        assert read([tmp_path / "part9.csv", saved("Grade\n3\n")])["NewJob"] == ["true", None]
    with pytest.raises(Error, match="no file matches"):
        read(tmp_path / "other*.csv")


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe_can_be_read_twice(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    threading.Thread(target=pipe.write_text, args=[CLEAN], daemon=True).start()
    data = open_data(pipe, LOANS)
    assert [rows.count for _ in range(2) for rows in data.chunks()] == [3, 3]


@pytest.mark.parametrize("seed", range(30))
def test_agrees_with_the_csv_module(saved, seed):
    rng = random.Random(seed)
    notes = rng.sample(["", "", "x", "a,b", 'say "hi"', "two\nlines", "\n\n", ";", "é", "\ufeffz", "x^2"], 3)
    rows = [[rng.choice(notes), rng.choice("YN?"), rng.choice(notes)] for _ in range(40)]
    text = io.StringIO()
    csv.writer(text, delimiter=rng.choice(",;\t")).writerows([["a", "B", "c"], *rows])
    chunks = open_data(saved(text.getvalue()), variables(B=BOOL)).chunks(rng.choice([1, 3, 100]), original=True)
    assert [[cell or "" for cell in row] for chunk in chunks for row in chunk.original.rows()] == rows


def test_thousands_of_states(saved):
    states = [f"s{number}" for number in range(3000)]
    cells = random.Random(0).choices(states, k=20_000)
    assert read(saved("\n".join(["X", *cells])), variables(X=states), length=7000) == {"X": cells}


@pytest.mark.parametrize(
    "cells, states",
    [
        (["b10", "b9", " b9 ", "NA", "A"], ("A", "b9", "b10")),
        (["10", "9.0", "9", "-1", "2,5", "2.50", "2.5"], ("-1", "2.5", "9", "10")),
        (["FALSE", "True", "?"], ("true", "false")),
        (["false"], ("true", "false")),
        (["yes", "no"], ("no", "yes")),
        (["9007199254740993", "9007199254740992"], ("9007199254740992", "9007199254740993")),
    ],
)
def test_states_from_the_data(saved, cells, states):
    for order in (cells, cells[::-1]):
        path = saved("\n".join(["X", *order]))
        assert open_data(path, variables(X=OPEN)).distinct_states({"X": ["X"]}) == {"X": states}
        assert len(read(path, variables(X=states))["X"]) == len(cells)


def test_merging_letter_case_is_noted(saved):
    with pytest.warns(Notice, match="RED = red"):
        assert open_data(saved("X\nRED\nred\nred"), variables(X=OPEN)).distinct_states({"X": ["X"]}) == {"X": ("red",)}


def test_no_states_to_be_had(saved):
    data = open_data(saved("X,Y\n?,1\n"), variables(X=OPEN, H=OPEN))
    for name, message in (("X", "its column is blank"), ("H", "it has no column")):
        with pytest.raises(Error, match=message):
            data.distinct_states({name: [name]})


def test_accidental_states_are_questioned(saved):
    with pytest.warns(Notice, match=r"'red' and 'red\.' look alike"):
        open_data(saved("X\nred\nred."), variables(X=OPEN)).distinct_states({"X": ["X"]})
    with pytest.raises(Error, match="a row of totals"):
        open_data(saved("X\n" + "red\n" * 9 + "Total"), variables(X=OPEN)).distinct_states({"X": ["X"]})


def test_na_among_codes_for_places_is_questioned(saved):
    def states(*cells):
        return open_data(saved("\n".join(["X", *cells])), variables(X=OPEN)).distinct_states({"X": ["X"]})["X"]

    with pytest.raises(Error, match="X has 'NA' beside APAC, EMEA"):
        states("EMEA", "NA", "APAC")
    assert read(saved("X\nEMEA\nNA"), variables(X=("EMEA", "NA"))) == {"X": ["EMEA", "NA"]}
    with pytest.warns(Notice, match="'NA' counts as blank"):
        states("NA", "ZA", "BW", "AO", "ZM", "ZW", "MZ", "LS", "SZ", "MW", "TZ")
    with warnings.catch_warnings(action="error"):
        assert states("AA", "AB", "NA", "BB") == ("AA", "AB", "BB")
        assert states("EMEA", "N/A", "APAC") == ("APAC", "EMEA")


def test_a_stretch_read_in_pieces_keeps_its_rows_and_their_places(saved, monkeypatch):
    monkeypatch.setattr(delimited, "_PIECE_CHARACTERS", 50)
    monkeypatch.setattr(delimited, "_LEAST_PIECE_LINES", 1)
    text = "NewJob,Grade,Income,Note\n" + 'true,1,1.5,\nfalse,,-20,"two\nlines"\n\n,3,,plain\n' * 40
    assert read(saved(text), LOANS) == {name: cells * 40 for name, cells in EXPECTED.items()}
    with pytest.raises(Error, match=":202:6: error: '9' is not a state"):
        read(saved(text + "true,9,0,\n"), LOANS)
