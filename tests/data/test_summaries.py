import pandas as pd
import polars as pl
import pytest
from data_samples import read, variables

from bnlang import Error
from bnlang.data.column_types import open_typed
from bnlang.data.reading import open_data
from bnlang.model.variable import OPEN, REAL

REALS = variables(X=REAL, Y=REAL)
ROWS = "id,X,Y\na,1,-2\nb,2.5,3\nc,3,1\nd,4,-7\ne,2,0\nf,6,1\n"


@pytest.mark.parametrize("tail", ["Total,18.5,-4", "MEAN:,3.1,", "Std. dev.,1.8,3.6\nMin,1,-7\nMax,6,3"])
def test_a_labelled_summary_is_refused(saved, tail):
    with pytest.raises(Error, match=r"data.csv:8:1: error: '.*' seems to label a summary row"):
        read(saved(ROWS + tail), REALS)


def test_a_label_in_a_frame_or_with_no_model(saved):
    path = saved(ROWS + "Average,3.1,-0.7")
    with pytest.raises(Error, match="row 7, column 'id': 'Average' seems"):
        read(pd.read_csv(path), REALS)
    with pytest.warns(UserWarning, match="left out"), pytest.raises(Error, match="'Average' seems"):
        list(open_typed(path).chunks())


def test_a_label_is_no_state_from_the_data(saved):
    opened = open_data(saved(ROWS + "Mean,3.1,-0.7"), variables(id=OPEN, X=REAL))
    with pytest.raises(Error, match="'Mean' seems"):
        list(opened.with_variables(variables(id=[*"abcdef", "Mean"], X=REAL)).chunks())


@pytest.mark.parametrize("length", [None, 2])
@pytest.mark.parametrize("tail", [",18.5,-4", ",18.5,", "Yhteensä,18.5,-4"])
def test_sums_need_no_label(saved, tail, length):
    with pytest.raises(Error, match=r"data.csv:8:1: error: this row holds the sums"):
        read(saved(ROWS + tail), REALS, length)


@pytest.mark.parametrize("tail", ["Max,5,1", "average,5,1\naverage,2,2", "Mean,5,1\ng,2,2", "g,18.5,1", "g,,-4"])
def test_data_that_only_resembles_a_summary(saved, tail):
    assert len(read(saved(ROWS + tail), REALS)["X"]) == 7 + tail.count("\n")


def test_a_declared_state_is_no_label(saved):
    model = variables(id=[*"abcdef", "average"], X=REAL)
    for ignore in ((), ["id"]):
        assert len(read(saved(ROWS + "average,5,1"), model, ignore=ignore)["X"]) == 7


def test_a_letter_or_a_truth_value_beside_a_label_shows_a_case(saved):
    assert len(read(saved("id,Sex\nAL,M\nCA,F\nNY,M\nSD,F"), variables(Sex=["M", "F"]))["Sex"]) == 4
    columns = {"id": ["AL", "CA", "NY", "SD"], "Won": [True, False, True, False]}
    for frame in (pd.DataFrame(columns), pl.DataFrame(columns)):
        assert len(read(frame, variables(Won=["true", "false"]))["Won"]) == 4


def test_an_extra_column_may_end_in_a_date_that_python_cannot_hold():
    until = pl.Series([1, 2, 3, 2**31 - 1]).cast(pl.Date)
    assert len(read(pl.DataFrame({"X": [1, 2, 3, 4], "until": until}), variables(X=REAL))["X"]) == 4
