"""What each picture shows, and how plots are refused."""

import sys
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pytest
from scipy.stats import beta

import bnlang
from bnlang.base.files import bundled_folder
from bnlang.cli.main import main

IRIS = str(bundled_folder("models") / "iris.csv")


def words_in(path):
    return " ".join(ElementTree.parse(path).getroot().itertext())


@pytest.mark.parametrize(
    "command, shown",
    [
        ("plot petals Length -o", "Bayes error 0.1001"),
        ("plot petals Length Width -o", "Length and Width by Kind"),
        ("plot coin Heads --level 0.9 -o", "true: 0.5 (0.05 to 0.95)"),
        ("learn mixture IRIS --restarts 1 -o out.bn --plot", "EM's objective"),
        ("learn iris IRIS -o out.bn --plot", "counted in one step"),
        ("evaluate iris IRIS Species --folds 2 --plot", "150 rows in 2 folds"),
        ("explain burglary Burglary --given JohnCalls=true --plot", "P(JohnCalls = true | Alarm = false)"),
    ],
)
def test_commands(command, shown, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert main([*(IRIS if word == "IRIS" else word for word in command.split()), "out.svg"]) == 0
    assert shown in words_in("out.svg")


def test_data_is_drawn_where_it_lies(tmp_path):
    (tmp_path / "rows.csv").write_text("Width,Length,Kind\n1,4,small\n2,6,\n,5,large\n")
    figure = bnlang.plot(bnlang.load("petals"), ["Length", "Width"], data=tmp_path / "rows.csv")
    assert sorted(figure.axes[0].collections[-1].get_offsets().tolist()) == [[4, 1], [6, 2]]
    assert "2 of 3 rows" in " ".join(text.get_text() for text in figure.texts)


def test_an_ellipse_holds_its_share():
    outline = bnlang.plot(bnlang.load("petals"), ["Length", "Width"]).axes[0].lines[0].get_xydata() - [4.3, 1.3]
    distances = (outline @ np.linalg.inv([[0.22, 0.07], [0.07, 0.04]]) * outline).sum(axis=1)
    assert distances == pytest.approx(2 * np.log(2))


def test_a_prior_is_its_beta_density():
    xs, ys = bnlang.plot(bnlang.parse("var A : bool; A ~ beta(3, 7)"), "A").axes[0].lines[-1].get_data()
    assert ys == pytest.approx(beta.pdf(xs, 3, 7) / beta.pdf(0.25, 3, 7), rel=1e-3)


def test_tiles_hold_each_causes_weights():
    loops = "for i in 1..2 { for j in 1..3 { P[i, j] ~ noisy_or(C[i]: j / 10, leak: 0.01) } }"
    figure = bnlang.plot(bnlang.parse(f"var C[2], P[2, 3] : bool; C ~ 0.5\n{loops}"), "P")
    on, off = [0.1, 0.2, 0.3], [0, 0, 0]
    assert np.allclose([tile.get_array() for tile in figure.axes[0].images], [[on, off], [off, on], [[0.01] * 3] * 2])


def test_names_stay_text_whatever_the_users_settings(tmp_path):
    network = bnlang.parse(r"""var C : {"$\\frac$", "_<b>"}; var "$x$" : real
        C ~ uniform; "$x$" | C ~ table { "_<b>" -> normal(0, 1); else -> normal(1, 1) }""")
    with matplotlib.rc_context({"text.usetex": True}):
        bnlang.plot(network, "$x$", tmp_path / "odd.svg")
        assert matplotlib.rcParams["text.usetex"]
    assert {"$x$", r"$\frac$", "_<b>"} <= set(words_in(tmp_path / "odd.svg").split())


@pytest.mark.parametrize(
    "command, message",
    [
        ("plot petals Length -o old.txt", "what kind of picture"),
        ("plot petals Lenght -o old.png", "did you mean 'Length'"),
        ("plot petals Length Width Weight -o old.png", "one or two real variables"),
        ("plot burglary Alarm -o old.png", "no Beta or Dirichlet"),
        ("plot iris PetalLength -o old.png", "learn"),
        ("plot coin Heads --data rows.csv -o old.png", "only with real variables"),
        ("learn iris IRIS -o out.bn --plot trace.txt", "what kind of picture"),
    ],
)
def test_a_refusal_writes_nothing(command, message, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "old.png").write_text("kept")
    assert main([IRIS if word == "IRIS" else word for word in command.split()]) == 1
    assert message in capsys.readouterr().err
    assert [path.read_text() for path in tmp_path.iterdir()] == ["kept"]


def test_a_missing_extra_gives_the_command_that_installs_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    with pytest.raises(bnlang.Error, match=r'pip install "bnlang\[plot\]"'):
        bnlang.plot(bnlang.load("coin"), "Heads")
