"""Finding hidden causes with default settings."""

import itertools
import signal
import threading

import numpy as np
import pytest
from learning_samples import learn

import bnlang
from bnlang.learning.causes import run, search

GATES = "Pixel | Unit ~ noisy_or(?, leak: ?)"


def names(network, array):
    return [variable.name for variable in network.variables_named(array)]


def patterns(truth, seed=0, rows=2000):
    return bnlang.sample(truth, rows, seed=seed).select(names(truth, "Pixel"))


def features(network, causes, children, least=0.6):
    """For each cause, the children that it turns on when it acts alone."""

    def off(chosen):
        answer = bnlang.infer(network, children, do={cause: cause == chosen for cause in causes})
        return np.array([answer[child]["false"] for child in children])

    return {cause: frozenset(np.array(children)[1 - off(cause) / off(None) > least].tolist()) for cause in causes}


def pixel_features(network, *arrays):
    return features(network, [name for array in arrays for name in names(network, array)], names(network, "Pixel"))


def test_five_causes_are_found():
    truth = bnlang.load("causes")
    learned = bnlang.learn(bnlang.load("causes_unknown"), patterns(truth))
    assert {*pixel_features(learned, "Unit").values()} == {*pixel_features(truth, "Cause").values()}
    assert (learned.report.e_step, learned.report.searched) == ("exact", tuple(names(learned, "Unit")))


def test_lines_and_their_shapes_are_found():
    truth = bnlang.load("lines")
    learned = bnlang.learn(bnlang.load("lines_unknown"), patterns(truth, 11), seed=11)
    lines, units = pixel_features(truth, "Row", "Column"), pixel_features(learned, "Unit")
    assert {*units.values()} == {*lines.values()}

    def shapes(network, tops, below):
        return {frozenset(map(below.get, own)) for own in features(network, tops, [*below]).values()}

    assert shapes(learned, names(learned, "Top"), units) >= shapes(truth, ["Plus", "Equals", "Bars", "Box"], lines)


def test_the_top_of_the_shifter_tells_left_from_right():
    rows = bnlang.sample(truth := bnlang.load("shifter"), 2000, seed=12)
    learned = bnlang.learn(bnlang.load("shifter_unknown"), rows.select(names(truth, "Pixel")), seed=12)
    units, sides = pixel_features(learned, "Unit"), []
    for driven in features(learned, names(learned, "Top"), [*units], least=0.1).values():
        columns = [[int(pixel[-2]) for pixel in sorted(units[unit])] for unit in driven if len(units[unit]) == 4]
        sides.append({(first, (last - first) % 8) for first, _, _, last in columns})
    assert sorted(sides, key=min) == [{(bit, shift) for bit in range(1, 9)} for shift in (1, 7)]


def test_blanks_and_an_observed_cause_do_not_mislead_the_search():
    rng = np.random.default_rng(0)
    sets = np.repeat(np.eye(4), 3, axis=1) + np.roll(np.repeat(np.eye(4), 3, axis=1), 1, axis=1) > 0
    on = rng.random((3000, 4)) < 0.3
    pixels = np.where(rng.random((3000, 12)) < 0.2, np.nan, rng.random((3000, 12)) > 0.98 * 0.1 ** (on * 1 @ sets))
    data = {f"Pixel[{at + 1}]": column for at, column in enumerate(pixels.T)} | {"Lamp": on[:, 3]}
    model = "var Unit[3], Lamp, Pixel[12] : bool\nUnit, Lamp ~ ?\nPixel | Unit, Lamp ~ noisy_or(beta(1, 2), leak: ?)"
    found = pixel_features(learn(model, data), "Unit", "Lamp")
    expected = [frozenset(f"Pixel[{at + 1}]" for at in np.flatnonzero(own)) for own in sets]
    assert (found["Lamp"], {*found.values()}) == (expected[3], {*expected})


@pytest.mark.parametrize(
    "statements, searched",
    [
        (f"Unit ~ 0.25\n{GATES}", 2),
        (f"var Kind : 1..2\nKind ~ ?\nUnit | Kind ~ ?\n{GATES}", 2),
        ("var Top : bool\nTop ~ ?\nUnit | Top ~ noisy_or(?)\nPixel | Unit, Top ~ noisy_or(?, leak: ?)", 3),
        (f"Unit[1] ~ 0.1\nUnit[2] ~ 0.4\n{GATES}", 0),
        ("Unit ~ ?\nPixel | Unit ~ noisy_or(0.5, leak: ?)", 0),
        ("Unit ~ ?\nPixel ~ noisy_or(Unit[1]: beta(5, 1), Unit[2]: beta(1, 5), leak: ?)", 0),
        ("Unit ~ ?\nfor p in 1..8 { Pixel[p] | Unit ~ noisy_or(?, leak: ?) }", 0),
    ],
)
def test_only_causes_that_nothing_tells_apart_are_searched_for(statements, searched):
    model = bnlang.parse(f"var Unit[2], Pixel[8] : bool\n{statements}")
    report = bnlang.learn(model, patterns(bnlang.load("causes"), rows=100), iterations=2, restarts=1).report
    assert len(report.searched) == searched


def test_a_seed_repeats_on_any_number_of_cores(monkeypatch):
    def text(cores, seed):
        monkeypatch.setattr(search, "cores", lambda: cores)
        rows = patterns(bnlang.load("causes"), rows=100)
        return bnlang.learn(bnlang.load("causes_unknown"), rows, iterations=3, seed=seed).source.text

    assert text(1, seed=5) == text(3, seed=5) != text(3, seed=6)


def test_ctrl_c_ends_the_search_and_its_threads(monkeypatch):
    ticks, finished, threads = itertools.count(), [], set(threading.enumerate())

    def endless_run(problem, base, rng, tick):
        def interrupting_tick():
            if next(ticks) == 20:
                signal.raise_signal(signal.SIGINT)  # In this thread, not the main one.
            tick()

        finished.append(run.run_once(problem, base, rng, interrupting_tick))

    monkeypatch.setattr(run, "_GROWING", 200_000)
    monkeypatch.setattr(search, "run_once", endless_run)
    with pytest.raises(KeyboardInterrupt):
        bnlang.learn(bnlang.load("causes_unknown"), patterns(bnlang.load("causes"), rows=100))
    for thread in set(threading.enumerate()) - threads:
        thread.join()
    assert not finished
