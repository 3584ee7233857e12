import pytest
from format_samples import BIF

import bnlang
from bnlang.formats.evidence import read_evidence


@pytest.fixture
def read(load, tmp_path):
    def read_text(text):
        (tmp_path / "findings").write_text(text)
        return read_evidence(tmp_path / "findings", load("bif", BIF))

    return read_text


def test_json_values_pass_through(read):
    text = '{"A": true, "B": ["b0", "{"], "C": {"A": 1, "B": 0.5}, "D": {"A": null}}'
    assert read(text) == {"A": True, "B": ["b0", "{"], "C": {"A": 1, "B": 0.5}, "D": {"A": None}}


@pytest.mark.parametrize("text", ["2 2 1 1 0", "1\n2\n2 1\n1 0\n", "# seen\n2 2 1 1 0"])
def test_uai_findings_go_by_declared_order(read, text):
    assert read(text) == {"C": "c1", "B": "b0"}


@pytest.mark.parametrize("text", ["0", "1\n0\n", "{}"])
def test_no_findings(read, text):
    assert read(text) == {}


@pytest.mark.parametrize(
    "text, message",
    [
        ('{"A": 1,\n "\\u0041": 2}', ":2:2: error: 'A' is given twice"),
        ('{"A": {"x": 1, "x": 2}}', ":1:16: error: 'x' is given twice"),
        ('{"A": yes}', ":1:7: error: this is not valid JSON"),
        ('["A"]', "not an object"),
        ("[" * 100_000, "nested too deeply"),
        ("1 3 0", "a variable from 0 to 2"),
        ("1 0 2", "a state from 0 to 1"),
        ("2 0 0 0 1", "given twice"),
        ("2 0 0", "the end of the file"),
        ("1 0 0 1 1", "expected the end of the file"),
        ("2\n1 0 0\n2 0 1 1 1\n0", "expected the end|single sample"),
    ],
    ids=lambda value: value[:20],
)
def test_bad_evidence(read, text, message):
    with pytest.raises(bnlang.Error, match=message):
        read(text)
