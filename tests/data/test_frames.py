import subprocess
import sys
import zipfile

import numpy as np
import pandas as pd
import polars as pl
import pytest
import xlsxwriter
from data_samples import LOANS, read, variables

from bnlang import Error
from bnlang.data.reading import open_data
from bnlang.model.variable import OPEN, REAL

GRADES = ["3", None, "1", "3"]
NUMBERS = [3, None, 1, 3]


@pytest.mark.parametrize(
    "frame",
    [
        *(pl.DataFrame({"Grade": GRADES}, {"Grade": t}) for t in (pl.String, pl.Categorical, pl.Enum(["x", "3", "1"]))),
        *(pl.DataFrame({"Grade": NUMBERS}, {"Grade": t}) for t in (pl.UInt8, pl.Int64, pl.Float32, pl.Float64)),
        pl.LazyFrame({"Grade": [3.0, np.nan, 1.0, 3.0]}),
        *(pd.DataFrame({"Grade": GRADES}, dtype=t) for t in (object, "string", "category")),
        *(pd.DataFrame({"Grade": NUMBERS}, dtype=t) for t in (object, float, "Int8", "Float64", "category", "Sparse")),
        pd.DataFrame({"Grade": pd.Categorical(GRADES, ["unused", "3", "1"])}),
        pd.DataFrame({"Grade": [3.0, pd.NA, "1", 3], "other": 0}).set_index("Grade"),
    ],
)
@pytest.mark.parametrize("length", [None, 1])
def test_each_type_of_column(frame, length):
    assert read(frame, length=length) == {"Grade": GRADES}
    assert read(frame, variables(Grade=LOANS[2].domain), length) == {"Grade": NUMBERS}
    assert open_data(frame, variables(Grade=OPEN)).distinct_states({"Grade": ["Grade"]}) == {"Grade": ("1", "3")}


@pytest.mark.parametrize("make", [pl.DataFrame, pd.DataFrame, lambda cells: pd.DataFrame(cells, dtype="boolean")])
def test_truth_values(make):
    assert read(make({"NewJob": [True, None, False]})) == {"NewJob": ["true", None, "false"]}


def test_strings_that_are_all_separate_objects():
    cells = np.random.default_rng(0).choice(["low", "high"], 3000)
    assert read(pd.DataFrame({"X": cells}), variables(X=["low", "high"])) == {"X": cells.tolist()}


def test_categories_numbered_differently_in_each_file(tmp_path):
    for name, cells in (("a", ["1", "2"]), ("b", ["2", "1"])):
        pl.DataFrame({"Grade": cells}, {"Grade": pl.Categorical}).write_parquet(tmp_path / f"{name}.parquet")
    assert read(tmp_path / "*.parquet", length=1) == {"Grade": ["1", "2", "2", "1"]}


@pytest.mark.parametrize("make", [pl.DataFrame, pd.DataFrame])
def test_faults_name_the_row(make):
    with pytest.raises(Error, match="row 3, column 'Grade': '7' is not a state of Grade"):
        read(make({"Grade": [1, 2, 7]}), length=2)


def test_what_is_not_data():
    with pytest.raises(Error, match="not text or numbers"):
        read(pl.DataFrame({"Grade": [[1]]}))
    with pytest.raises(Error, match=r"'\[0\]' is not a state"):
        read(pd.DataFrame({"Grade": [[row] for row in range(500)]}))
    with pytest.raises(Error, match="cannot read data from a value of type int"):
        read(3)


def test_a_pandas_frame_keeps_its_own_columns():
    frame = pd.DataFrame(
        {"id": ["007", None], "n": [1, 2], "day": pd.to_datetime(["2020-01-02", None]), "Grade": [1, 2]}
    )
    (rows,) = open_data(frame, LOANS).chunks(original=True)
    assert rows.original.rows() == [("007", 1, pd.Timestamp("2020-01-02"), 1), (None, 2, None, 2)]


def test_rows_remain_when_every_variable_is_ignored():
    data = open_data(pl.DataFrame({"Grade": ["bad", "worse"]}), LOANS, ignore=["Grade"])
    assert [(rows.count, rows.states) for rows in data.chunks()] == [(2, {})]


def test_a_workbook_with_notes_and_a_title(tmp_path):
    def workbook(last_grade):
        with xlsxwriter.Workbook(tmp_path / "book.xlsx") as book:
            book.add_worksheet("Notes").write(0, 0, "About these loans")
            sheet = book.add_worksheet("Loans")
            rows = [["Loans"], [], ["NewJob", "Grade", "Income"], [True, 1, 1.234567890123e-12], [], ["no", last_grade]]
            for number, row in enumerate(rows):
                sheet.write_row(number + 1, 1, row)
        return tmp_path / "book.xlsx"

    assert read(workbook("2")) == {
        "NewJob": ["true", "false"],
        "Grade": ["1", "2"],
        "Income": [1.234567890123e-12, None],
    }
    with pytest.raises(Error, match="sheet Loans, cell C7: '9' is not a state"):
        read(workbook(9))


def workbook_with(tmp_path, fill):
    with xlsxwriter.Workbook(tmp_path / "book.xlsx") as book:
        sheet = book.add_worksheet()
        for number, row in enumerate([["NewJob", "Grade", "Income"], ["y", 1, 10], [None, 2, 20], [None, 3, 40]]):
            sheet.write_row(number, 0, row)
        fill(sheet)
    return tmp_path / "book.xlsx"


def test_a_failed_formula_is_no_blank(tmp_path):
    path = workbook_with(tmp_path, lambda sheet: sheet.write_formula("C3", "=1/0", None, "#DIV/0!"))
    with pytest.raises(Error, match="cell C3: '#DIV/0!' is a spreadsheet's error"):
        read(path)
    with pytest.raises(Error, match="cell C3: '#DIV/0!' is a spreadsheet's error"):
        open_data(path, variables(Income=OPEN)).spellings(["Income"])
    assert read(path, LOANS[1:2]) == {"Grade": ["1", "2", "3"]}
    path = workbook_with(tmp_path, lambda sheet: sheet.write_formula("C3", "=NA()", None, "#N/A"))
    assert read(path)["Income"] == [10, None, 40]


def open_document(path, *cells):
    rows = "".join(f"<table:table-row><table:table-cell {cell}</table:table-cell></table:table-row>" for cell in cells)
    return packed_document(path, f'<table:table table:name="Loans">{rows}</table:table>')


def packed_document(path, tables, doctype=""):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        archive.writestr("content.xml", f"{doctype}<office:spreadsheet>{tables}</office:spreadsheet>")
    return path


def test_an_open_document_sheet(tmp_path):
    cells = 'office:value-type="string"><text:p>Income</text:p>', 'office:value-type="float" office:value="2.5">'
    assert read(open_document(tmp_path / "a.ods", *cells)) == {"Income": [2.5]}
    failed = 'office:value-type="string" office:string-value="" calcext:value-type="error"><text:p>#DIV/0!</text:p>'
    with pytest.raises(Error, match="spreadsheet's error"):
        read(open_document(tmp_path / "b.ods", *cells, failed))


def test_a_cell_merged_down_fills_its_rows(tmp_path):
    path = workbook_with(tmp_path, lambda sheet: sheet.merge_range("A2:A3", "y"))
    assert read(path)["NewJob"] == ["true", "true", None]


def test_a_cell_merged_down_in_an_open_document(tmp_path):
    def cell(text, rows=1):
        kind = f'office:value-type="string" table:number-rows-spanned="{rows}"'
        return f"<table:table-cell {kind}><text:p>{text}</text:p></table:table-cell>"

    def row(*cells, times=1):
        margin = '<table:table-cell table:number-columns-repeated="2"/>'
        return f'<table:table-row table:number-rows-repeated="{times}">{margin}{"".join(cells)}</table:table-row>'

    covered, empty = "<table:covered-table-cell/>", "<table:table-cell/>"
    loans = [
        row(times=3),
        row(cell("Grade"), cell("NewJob"), cell("Id")),
        row(cell(1, rows=4), cell("n"), cell("a")),
        row(covered, cell("y", rows=3), cell("b")),
        row(covered, covered, cell("c"), times=2),
        row(empty, empty, cell("d")),
    ]
    sheets = {"Notes": [row(times=7), row(cell("A note", rows=2))], "Loans": loans}
    tables = [f'<table:table table:name="{title}">{"".join(rows)}</table:table>' for title, rows in sheets.items()]
    assert read(packed_document(tmp_path / "a.ods", "".join(tables)), LOANS[:2]) == {
        "NewJob": ["false", "true", "true", "true", None],
        "Grade": ["1", "1", "1", "1", None],
    }
    defaults = '<!DOCTYPE a [<!ATTLIST table:table-cell table:number-rows-spanned CDATA "9">]>'
    assert read(packed_document(tmp_path / "b.ods", "".join(tables), defaults)) == read(tmp_path / "a.ods")
    with pytest.raises(Error, match="the XML entity 'laugh' is not expanded"):
        read(packed_document(tmp_path / "c.ods", "".join(tables), '<!DOCTYPE a [<!ENTITY laugh "ha">]>'))


@pytest.mark.parametrize("dtype", [pl.String, pl.Categorical])
def test_a_small_parquet_file_of_long_texts_comes_in_small_blocks(tmp_path, dtype):
    pl.select(Note=pl.repeat("x" * 10**5, 3000, dtype=dtype), Grade=1).write_parquet(tmp_path / "a.parquet")
    counts = [rows.count for rows in open_data(tmp_path / "a.parquet", LOANS).chunks(original=True)]
    assert sum(counts) == 3000 and max(counts) * 10**5 < 10**8


@pytest.mark.parametrize("make", [pl.DataFrame, pd.DataFrame])
def test_many_columns_of_mixed_types_keep_their_own_cells(make):
    rng = np.random.default_rng(0)
    numbers = {f"X{at}": rng.integers(1, 4, 3000).tolist() for at in range(90)}
    frame = make({name: list(map(rng.choice([int, float, str]), own)) for name, own in numbers.items()})
    assert read(frame, variables(**dict.fromkeys(numbers, REAL))) == numbers
    assert read(frame, variables(**dict.fromkeys(numbers, "321"))) == {n: [*map(str, v)] for n, v in numbers.items()}


def test_rows_do_not_import_polars():
    subprocess.run(
        [sys.executable, "-c", "import bnlang.data.rows, sys; assert 'polars' not in sys.modules"], check=True
    )


def test_a_wide_pandas_frame_keeps_each_column_under_its_name():
    columns = {f"X{at}": [at + 0.5, None] if at % 3 else ["low", "high"] for at in range(100)} | {"X1": [1, 2]}
    domains = {name: ["low", "high"] if cells[0] == "low" else REAL for name, cells in columns.items()}
    assert read(pd.DataFrame(columns), variables(**domains)) == columns


def test_true_in_one_column_is_not_one_in_the_next():
    columns = {"Id": [f"s{row}" for row in range(600)], "Count": [0, 1, 2] * 200, "Flag": [True, False, None] * 200}
    opened = open_data(pd.DataFrame(columns, dtype=object), variables(Id=OPEN, Count=OPEN, Flag=OPEN))
    states = opened.distinct_states({name: [name] for name in columns})
    assert (states["Count"], states["Flag"]) == (("0", "1", "2"), ("true", "false"))
