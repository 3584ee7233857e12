"""Rows follow the distribution that they are drawn from."""

import signal
import subprocess
import sys
import time

import numpy as np
import polars
import pytest
from pytest import approx
from random_networks import possible_findings, random_network

import bnlang
from bnlang.inference.planning import reduction


def assert_follows(rows, answer, spread=4.5):
    for name, chances in answer.items():
        for state, chance in chances.items():
            error = np.sqrt(max(chance * (1 - chance), 0) / len(rows))
            assert (rows[name] == state).mean() == approx(chance, abs=spread * error + 1e-12 + (chance > 0) / len(rows))


@pytest.mark.parametrize("seed", range(20))
def test_forward_and_posterior_rows(seed, monkeypatch):
    monkeypatch.setattr(reduction, "_SMALL_LINK", 0)
    net = random_network(seed, sizes=(1, 2, 2, 3, 5))
    given = possible_findings(net, np.random.default_rng(seed)) if seed % 4 else {}
    rows = bnlang.sample(net, 20_000, given=given, seed=seed)
    assert rows.columns == list(net.variables) and len(rows) == 20_000
    assert_follows(rows, bnlang.infer(net, list(net.variables), given, method="enumerate"))
    for row in rows.head(10).iter_rows(named=True):
        assert bnlang.infer(net, given=row, method="enumerate").log_evidence <= 1e-12


def test_rows_from_chains_where_no_plan_fits():
    net = bnlang.parse("var C[10], F[8], G : bool\nC ~ 0.1\nF, G | C ~ noisy_or(0.3, leak: 0.01)")
    given = {f"F[{j}]": True for j in range(1, 9)}
    with pytest.warns(bnlang.Notice, match="Gibbs"):
        rows = bnlang.sample(net, 20_001, given=given, seed=1, memory="4kB")
    assert len(rows) == 20_001
    assert_follows(rows, bnlang.infer(net, list(net.variables), given), spread=5)


def test_a_sum_over_many_parents_holds_in_every_row():
    net = bnlang.parse("var X[300] : bool\nvar N : 0..300\nX ~ 0.01\nN = sum(X)")
    rows = bnlang.sample(net, 50, given={"N": 280}, seed=1).drop("N")
    assert rows.select(polars.sum_horizontal(polars.all() == "true")).to_series().to_list() == [280] * 50


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_a_seed_gives_the_same_rows_in_memory_and_in_a_file(tmp_path, suffix):
    net, path = bnlang.load("commute"), tmp_path / f"rows.{suffix}"
    bnlang.sample(net, 70_000, path, do={"Traffic": "slow"}, seed=3)
    written = polars.read_csv(path, infer_schema=False) if suffix == "csv" else polars.read_parquet(path)
    assert written.cast(str).equals(bnlang.sample(net, 70_000, do={"Traffic": "slow"}, seed=3).cast(str))
    assert set(written["Traffic"]) == {"slow"}


def test_no_rows_and_impossible_rows(tmp_path):
    net = bnlang.load("dice")
    assert bnlang.sample(net, 0, given={"Heads": 2}).shape == (0, 3)
    with pytest.raises(bnlang.Error, match="impossible"):
        bnlang.sample(net, 5, tmp_path / "rows.csv", given={"Roll": 1, "Heads": 2})
    assert not list(tmp_path.iterdir())


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
def test_ctrl_c_leaves_the_old_file_and_no_other(tmp_path):
    path = tmp_path / "rows.csv"
    path.write_text("earlier work")
    process = subprocess.Popen([sys.executable, "-m", "bnlang", "sample", "asia", "-n", "1e9", "-o", path])
    while len(list(tmp_path.iterdir())) < 2 and process.poll() is None:
        time.sleep(0.01)
    process.send_signal(signal.SIGINT)
    assert process.wait() == 130
    assert list(tmp_path.iterdir()) == [path] and path.read_text() == "earlier work"


@pytest.mark.parametrize(
    "known",
    [{}, {"given": {"Weight": 10.5}}, {"given": {"Width": 1.5}, "do": {"Kind": "small"}}, {"do": {"Length": 3}}],
)
def test_real_variables(known):
    net = bnlang.load("petals")
    rows, answer = bnlang.sample(net, 40_000, seed=1, **known), bnlang.infer(net, list(net.variables), **known)
    assert_follows(rows, answer)
    for name, moments in answer.moments.items():
        assert (rows[name].mean(), rows[name].std()) == approx((moments["mean"], moments["sd"]), abs=moments["sd"] / 40)
