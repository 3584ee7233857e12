import numpy as np
import polars as pl
import pytest
from data_samples import read, variables

from bnlang import Error
from bnlang.data.writing import frame_of, write_rows
from bnlang.model.variable import REAL

STATES = ["=1+1", "-3", "@home", "-x", 'a, "b"', "+", "NA", "\t=2"]
MODEL = variables(**{"=Name": STATES, "Size": REAL})
INDICES = np.array([*range(len(STATES)), -1], np.int8)
SIZES = [-0.1, 1e-300, None, 1 / 3, 5, 6, 7, 8, 9]


def sample():
    return frame_of(MODEL, {"=Name": INDICES}, {"Size": np.array(SIZES, float)})


@pytest.mark.parametrize("name", ["a.csv", "a.tsv", "a.csv.gz", "a.parquet", "a.xlsx"])
def test_what_is_written_reads_back(tmp_path, name):
    write_rows([sample(), sample()], tmp_path / name)
    assert read(tmp_path / name, MODEL) == {"=Name": [*STATES, None] * 2, "Size": SIZES * 2}


def test_formulas_stay_text_and_numbers_stay_numbers(capsys):
    write_rows([pl.DataFrame({"=A": ["=1+1", "-3", "-1+1", " @x", None], "B": [-1.5] * 5})], None)
    assert capsys.readouterr().out == "'=A,B\n'=1+1,-1.5\n-3,-1.5\n'-1+1,-1.5\n' @x,-1.5\n,-1.5\n"


@pytest.mark.parametrize("name", ["a.csv", "a.parquet", "a.xlsx"])
def test_a_failure_leaves_the_earlier_file(saved, tmp_path, name):
    def frames():
        yield sample()
        raise Error("a bad row")

    path = saved("earlier work", name)
    with pytest.raises(Error, match="a bad row"):
        write_rows(frames(), path)
    assert (path.read_text(), list(tmp_path.iterdir())) == ("earlier work", [path])


def test_an_unknown_format_is_refused(tmp_path):
    with pytest.raises(Error, match=r"cannot write rows to a \.bn file"):
        write_rows([sample()], tmp_path / "model.bn")
