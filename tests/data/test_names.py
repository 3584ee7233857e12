import polars as pl
import pytest

from bnlang import Error
from bnlang.data.reading import open_data
from bnlang.model.variable import BOOL, Variable


def present(columns, names, ignore=()):
    frame = pl.DataFrame({column: [True] for column in columns})
    return list(open_data(frame, [Variable(name, BOOL) for name in names], ignore).present)


@pytest.mark.parametrize(
    "column, name", [("new_job", "NewJob"), ("Pixel3", "Pixel[3]"), ("Cell[1, 12]", "Cell[1,12]"), ("'=A", "=A")]
)
def test_other_spellings_of_a_name(column, name):
    assert present([column], [name, "Cell[11,2]"]) == [name]


@pytest.mark.parametrize(
    "column, name",
    [
        ("NewJbo", "NewJob"),
        ("Rian", "Rain"),
        ("Aeg", "Age"),
        ("Pixle[3]", "Pixel[3]"),
        ("Mass (kg)", "Mass"),
        ("X01", "X1"),
    ],
)
def test_a_slip_is_not_a_hidden_variable(column, name):
    with pytest.raises(Error, match="has no column, but there is one named"):
        present(["Known", column], ["Known", name])
    assert present(["Known", column], ["Known", name], ignore=[name]) == ["Known"]


@pytest.mark.parametrize(
    "column, name",
    [
        ("Pixel[3]", "Unit[3]"),
        ("X1", "X2"),
        ("id", "Kid"),
        ("id", "D"),
        ("SensorA", "SensorB"),
        ("P(Rain=true)", "Rain"),
    ],
)
def test_no_false_alarms(column, name):
    assert present(["Known", column], ["Known", name]) == ["Known"]


def test_columns_that_count_from_zero():
    with pytest.raises(Error, match="counts from 0"):
        present(["X0", "X1"], ["X[1]", "X[2]"])


def test_the_exact_spelling_wins_and_a_tie_is_refused():
    assert present(["a", "A"], ["A", "a"]) == ["A", "a"]
    with pytest.raises(Error, match="both named after Rain"):
        present(["rain", "RAIN"], ["Rain"])
    with pytest.raises(Error, match="could be ab or AB"):
        present(["Ab"], ["ab", "AB"])
