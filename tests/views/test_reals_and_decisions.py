import xml.etree.ElementTree as ET

import pytest

import bnlang
from bnlang.views.table import plain_table
from bnlang.views.terminal import print_bars

NET = """
var C : bool
var X, Y : real
decision Act : {"<go>", stay}
C ~ 0.25
X ~ normal(mean: 1, sd: 2)
Y ~ normal(mean: 3 * X, sd: 0.5)
loss Act | C = table { true -> [0, 4]; false -> [2, 0] }
"""


def test_tables_show_moments_and_mark_the_best_action(capsys):
    answer = bnlang.infer(bnlang.parse(NET), given={"X": 2})
    print_bars(answer)
    for text in (plain_table(answer), capsys.readouterr().out):
        (best,) = [line.split() for line in text.splitlines() if "best" in line]
        assert "X = 2" in text and "6 ± 0.5" in text and "stay" in best and "1" in best


@pytest.mark.parametrize(("style", "shown"), [("bars", {"6 ± 0.5", "<go>", "1.5", "best"}), ("plain", {"Act", "= 2"})])
def test_diagrams_show_reals_and_decisions(tmp_path, style, shown):
    bnlang.draw(bnlang.parse(NET), tmp_path / "net.svg", given={"X": 2}, style=style)
    texts = {element.text.replace("\xa0", " ") for element in ET.parse(tmp_path / "net.svg").iterfind(".//{*}text")}
    assert shown <= texts


def test_a_measurement_is_drawn_on_a_model_that_is_not_learned(tmp_path):
    bnlang.draw(bnlang.load("iris"), tmp_path / "net.dot", given={"PetalLength": 3})
    assert "PetalLength = 3" in (tmp_path / "net.dot").read_text()
