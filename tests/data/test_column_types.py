import numpy as np
import polars as pl
import pytest

from bnlang import Error, Notice
from bnlang.data.column_types import open_typed


def domains(data, discrete=None):
    return {
        name: "real" if v.domain.is_real else len(v.domain) for name, v in open_typed(data, discrete).variables.items()
    }


@pytest.mark.parametrize("rows", [100, 3000])
def test_each_kind_of_column(rows):
    rng, count = np.random.default_rng(0), np.arange(rows)
    frame = pl.DataFrame(
        {
            "n": count + 100,
            "customer_id": rng.integers(10**6, size=rows),
            "name": [f"p{n}" for n in count],
            "nothing": [None] * rows,
            "salary": rng.integers(10**6, size=rows),
            "height": rng.random(rows),
            "stars": count % 5,
            "town": [f"t{n % 40}" for n in count],
            "area": [f"0{n % 30}" for n in count],
        }
    )
    with pytest.warns(Notice) as notices:
        assert domains(frame) == {"salary": "real", "height": "real", "stars": 5, "town": 40, "area": 30}
    assert [str(n.message) for n in notices] == [
        "left out (like an id): n, customer_id, name",
        "left out (blank): nothing",
    ]


def test_a_target_of_many_numbered_classes():
    assert domains(pl.DataFrame({"letter": np.arange(260) % 26}), "Letter") == {"letter": 26}


@pytest.mark.parametrize("above", ["", "Survey\n", "Survey, 2020;\n;\n", "Exported;today\n\n"])
def test_a_header_is_found_with_no_model(saved, above):
    text = "Size;Kind;Note\n" + "".join(f"{n},5;{'ab'[n % 2]};x\n" for n in range(30))
    assert domains(saved(above + text)) == {"Size": "real", "Kind": 2, "Note": 1}


def test_a_bad_cell_among_numbers_is_pointed_out(saved):
    data = open_typed(saved("X\n" + "".join(f"{n}.5\n" for n in range(30)) + "1O.5\n"))
    with pytest.raises(Error, match=r"32:1: error: '1O\.5' is not a number"):
        list(data.chunks())


@pytest.mark.parametrize(
    "text, message", [("A,B\n", "no rows"), ("5.1,a\n4.9,b\n", "seems to be data"), ("A,A\n1,2\n", "both named")]
)
def test_tables_that_cannot_be_typed(saved, text, message):
    with pytest.raises(Error, match=message):
        open_typed(saved(text))
