import re
import struct
import xml.etree.ElementTree as ET

import numpy as np
import pytest

import bnlang
from bnlang.model.distributions.table import Table
from bnlang.model.network import Node
from bnlang.model.variable import Variable, domain_of
from bnlang.views.diagram.cards import BAR_LENGTH

TOOLTIP = "{http://www.w3.org/1999/xlink}title"
ODD_NAMES = ["a<b> & c:d", r"\N\G\n \\", "end\\", "&amp; &#65;", "\"q\" 'r'", "]]> --> [1]", "<b>x</b>", "Ω 日本", " "]


@pytest.fixture
def svg(tmp_path):
    """Draws, and gives the picture's groups by id."""

    def svg(network, **options):
        bnlang.draw(network, tmp_path / "net.svg", **options)
        return {group.get("id"): group for group in ET.parse(tmp_path / "net.svg").iterfind(".//*[@id]")}

    return svg


def texts(group):
    return [element.text.replace("\xa0", " ") for element in group.iterfind(".//{*}text")]


def tooltips(group):
    return [element.get(TOOLTIP).replace("\xa0", " ") for element in group.iterfind(".//{*}a")]


def width(group):
    xs = [float(point.split(",")[0]) for point in group.find(".//{*}polygon").get("points").split()]
    return max(xs) - min(xs)


def outlines(group):
    return group.findall(".//{*}path")


def test_bars_and_numbers_show_the_posterior(svg):
    groups = svg(bnlang.load("burglary"), given={"JohnCalls": True, "MaryCalls": True})
    assert texts(groups["v0"]) == ["Burglary", "true", "28.4%", "false", "71.6%"]
    assert texts(groups["a_v0s1p"]) == ["71.6%"]
    assert width(groups["a_v0s0bar"]) == pytest.approx(0.284 * BAR_LENGTH, abs=0.5)
    assert "P(evidence): 0.002084" in texts(groups["graph0"])
    assert tooltips(groups["v2"])[0] == "Alarm: The bell is ringing"


@pytest.mark.parametrize("style", ["bars", "plain"])
def test_findings_and_interventions_stand_out(svg, style):
    groups = svg(bnlang.load("burglary"), given={"JohnCalls": "yes"}, do={"Alarm": False}, style=style)
    assert len({outlines(groups[node])[0].get("fill") for node in ("v0", "v2", "v3")}) == 3
    assert outlines(groups["v0-v2"])[0].get("stroke-dasharray")
    assert not outlines(groups["v2-v3"])[0].get("stroke-dasharray")
    assert {"Do Alarm = false", "Given JohnCalls = true"} <= set(texts(groups["graph0"]))


def test_noisy_or_links_carry_their_weights(svg):
    groups = svg(bnlang.load("cold"))
    assert texts(groups["v0-v3"]) == ["0.5"]
    assert texts(groups["v5-v4"]) == ["light: 0.1", "heavy: 0.4"]
    assert "noisy-OR, leak 0.02" in texts(groups["v4"])


def test_determined_and_numeric_variables(svg):
    groups = svg(bnlang.load("dice"))
    assert ["determined" in texts(groups[node]) for node in ("v0", "v1", "v2")] == [False, False, True]
    assert "mean 3.5, sd 1.708" in texts(groups["v0"])


def test_many_states_stay_legible(svg):
    states = ", ".join(f"s{number}" for number in range(100))
    groups = svg(bnlang.parse(f"var N : 1..1000\nvar S : {{{states}}}\nN ~ uniform\nS ~ [s70: 0.9, s3: 0.1]"))
    assert texts(groups["v0"]) == ["N", "1", "1000", "mean 500.5, sd 288.7"]
    assert "1 to 25: 0.025" in tooltips(groups["v0"])
    assert texts(groups["v1"]) == ["S", "s3", "10.0%", "s70", "90.0%", "(98 others)", "0%"]


@pytest.mark.parametrize("model", ["var A, B : bool\nA ~ ?\nB | A ~ noisy_or(?)", "var A, B[70] : bool\nA, B ~ 0.5"])
def test_unlearned_and_big_networks_are_plain(svg, model):
    assert texts(svg(bnlang.parse(model))["v0"]) == ["A"]


def odd_network(names):
    variables = [Variable(name, domain_of([name, "other"]), description=name) for name in names]
    nodes = [Node(names[0], (), Table(np.full(2, 0.5)))]
    nodes += [Node(name, (names[0],), Table(np.full((2, 2), 0.5))) for name in names[1:]]
    return bnlang.Network(variables, nodes, title=names[1])


def test_names_stay_text(svg):
    groups = svg(odd_network(ODD_NAMES))
    for index, name in enumerate(ODD_NAMES):
        assert texts(groups[f"v{index}"])[:2] == [name, name]
        assert tooltips(groups[f"v{index}"])[:2] == [f"{name}: {name}", f"{name}: 0.5"]
        assert not index or tooltips(groups[f"v0-v{index}"]) == [f"{ODD_NAMES[0]} → {name}"]
    assert texts(groups["graph0"])[0] == ODD_NAMES[1]


def test_control_characters_and_endless_names(svg):
    groups = svg(odd_network(["a\x00\x1b\uffffb", "x" * 50_000 + "end"]))
    assert texts(groups["v0"])[0] == "a\ufffd\ufffd\ufffdb"
    assert texts(groups["v1"])[3].endswith("end")


@pytest.mark.parametrize("links", ["X[i] | X[i - 1]", "X[i] | X[1]"])
def test_a_long_chain_or_wide_star_is_folded_onto_a_page(tmp_path, links):
    network = bnlang.parse(f"var X[600] : bool\nX[1] ~ 0.5\nfor i in 2..600 {{ {links} ~ table {{ * -> 0.5 }} }}")
    bnlang.draw(network, tmp_path / "net.svg")
    picture = ET.parse(tmp_path / "net.svg").getroot()
    *_, across, down = map(float, picture.get("viewBox").split())
    assert 0.5 < across / down < 3
    assert len({(text.get("x"), text.get("y")) for text in picture.iterfind(".//{*}text")}) == 600


def test_letters_are_drawn_on_a_machine_without_fonts(tmp_path, monkeypatch):
    (tmp_path / "fonts.conf").write_text("<fontconfig/>")
    monkeypatch.setenv("FONTCONFIG_FILE", str(tmp_path / "fonts.conf"))
    widths = []
    for name in ("iiiiiiiiii", "WWWWWWWWWW"):  # Boxes in place of letters would all be as wide.
        bnlang.draw(bnlang.parse(f"var {name} : bool\n{name} ~ 0.5"), tmp_path / "net.png", style="plain")
        widths += struct.unpack(">I", (tmp_path / "net.png").read_bytes()[16:20])
    assert widths[1] > 1.5 * widths[0]


@pytest.mark.parametrize("name, start", [("net.PDF", b"%PDF"), ("net.dot", b"digraph")])
def test_other_formats(tmp_path, name, start):
    bnlang.draw(odd_network(ODD_NAMES), tmp_path / name)
    assert (tmp_path / name).read_bytes().startswith(start)


@pytest.mark.parametrize(
    "name, options, words",
    [
        ("net.jpg", {}, ".svg, .png"),
        ("net.svg", {"style": "bar"}, "did you mean 'bars'"),
        ("net.svg", {"style": "plain", "given": {"Alarm": "maybe"}}, "not a state of Alarm"),
    ],
)
def test_a_refusal_leaves_the_old_file(tmp_path, name, options, words):
    (tmp_path / name).write_text("old")
    with pytest.raises(bnlang.Error, match=re.escape(words)):
        bnlang.draw(bnlang.load("burglary"), tmp_path / name, **options)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]
