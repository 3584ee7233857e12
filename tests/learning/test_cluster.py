"""On a cluster of two worker processes, every result is that of one process."""

import json
import re
import socket
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from distributed import Client, LocalCluster
from polars.testing import assert_frame_equal
from worker_plugins import DieOnce

import bnlang
from bnlang.cli.main import main
from bnlang.data import reading
from bnlang.learning import cluster, e_steps

MODEL = """
var A, B, C : bool
var X : real
A ~ ?
B | A ~ ?
C | B ~ ?
X | A ~ normal(mean: ?, sd: ?)
"""
TRUTH = bnlang.parse("""
var A, B, C : bool
var X : real
A ~ 0.3
B | A ~ table { true -> 0.9; false -> 0.2 }
C | B ~ table { true -> 0.7; false -> 0 }
X | A ~ table { true -> normal(mean: 2, sd: 1); false -> normal(mean: 0, sd: 1) }
""")
NET = bnlang.parse(MODEL)
DISCRETE = bnlang.parse("var A, B, C : bool\nA ~ ?\nB | A ~ ?\nC | B ~ ?")
COMPLETE = bnlang.sample(TRUTH, 1200, seed=0)
GIVEN = np.random.default_rng(0).random((3, len(COMPLETE))) > 0.2
BLANKED = COMPLETE.with_columns(pl.when(pl.Series(g)).then(n).alias(n) for n, g in zip("ABX", GIVEN, strict=True))
LOOPBACK = {"host": "127.0.0.1", "dashboard_address": None, "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"}}


@pytest.fixture(scope="module")
def client():
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **LOOPBACK) as local,
        Client(local, set_as_default=False) as client,
    ):
        yield client


@pytest.fixture(autouse=True)
def short_chunks_in_a_folder_of_their_own(client, monkeypatch, tmp_path):
    """The workers were started elsewhere, so a relative path means nothing to them."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(reading, "block_length", lambda width: 400)


def files(frame, suffix="csv"):
    for number, part in enumerate(frame.iter_slices(200)):
        getattr(part, f"write_{suffix}")(f"part-{number}.{suffix}")
    return f"part-*.{suffix}"


def one_file(frame):
    frame.write_csv("all.csv")
    return "all.csv"


SOURCES = {"files": files, "parquet": lambda frame: files(frame, "parquet"), "one": one_file, "frame": lambda f: f}


def assert_same(first, second):
    """In print, but for rounding: each process moves from NumPy to the compiled kernels in its own time."""
    first, second = (re.split(r"(\d+(?:\.\d+)?(?:e-?\d+)?)", str(each)) for each in (first, second))
    assert first[::2] == second[::2]
    assert list(map(float, first[1::2])) == pytest.approx(list(map(float, second[1::2])), rel=1e-11)


def assert_same_learning(client, net, data, **options):
    here, there = (bnlang.learn(net, data, cluster=where, **options) for where in (None, client))
    assert_same((there.source.text, there.report), (here.source.text, here.report))
    return there.report


@pytest.fixture
def sent(monkeypatch):
    """The length of each batch that this process sends."""
    lengths, bare = [], cluster._bare
    monkeypatch.setattr(cluster, "_bare", lambda batch: lengths.append(batch.rows.count) or bare(batch))
    return lengths


@pytest.mark.parametrize("source", SOURCES)
@pytest.mark.parametrize(
    ("net", "frame", "method"), [(NET, COMPLETE, "counting"), (NET, BLANKED, "em"), (DISCRETE, BLANKED, "em")]
)
def test_learning_agrees_and_sends_no_row_twice(client, sent, source, net, frame, method):
    report = assert_same_learning(client, net, SOURCES[source](frame), iterations=3)
    assert (report.method, report.rows) == (method, 1200)
    assert sum(sent) == (0 if source in ("files", "parquet") else 1200)


def test_random_starts_agree(client):
    assert_same_learning(client, NET, files(COMPLETE.drop("A")), iterations=2, restarts=2, seed=3)


def test_files_with_different_columns_agree(client):
    COMPLETE.drop("A").head(50).write_csv("part-9.csv")
    with pytest.warns(bnlang.Notice, match="no column for A"):
        assert_same_learning(client, NET, files(COMPLETE), iterations=2)


@pytest.mark.parametrize("source", ["files", "frame"])
def test_scoring_agrees(client, source):
    data = SOURCES[source](BLANKED)
    assert_frame_equal(*(bnlang.predict(TRUTH, data, "A", cluster=where) for where in (None, client)), rel_tol=1e-11)
    assert_same(*(bnlang.evaluate(TRUTH, data, "A", cluster=where) for where in (None, client)))
    data = SOURCES[source](COMPLETE)
    assert_same(*(bnlang.evaluate(NET, data, "A", folds=2, cluster=where) for where in (None, client)))


def test_the_commands_take_an_address(client, capsys):
    Path("model.bn").write_text(MODEL)
    data, printed = files(COMPLETE), []
    for where in ([], ["--cluster", client.scheduler.address]):
        assert main(["learn", "model.bn", data, "-o", "out.bn", *where]) == 0
        assert main(["predict", "out.bn", data, "A", *where]) == 0
        assert main(["evaluate", "out.bn", data, "A", "--json", *where]) == 0
        printed.append(capsys.readouterr().out)
    assert_same(*printed)
    assert json.loads(printed[1].splitlines()[-1])["rows"] == 1200


@pytest.mark.skipif(sys.platform != "linux", reason="needs paths that only this process can open")
def test_files_that_the_workers_cannot_see_are_sent(client, sent):
    with ExitStack() as stack:
        opened = [stack.enter_context(path.open()) for path in Path().glob(files(BLANKED))]
        assert_same_learning(client, NET, [f"/proc/self/fd/{file.fileno()}" for file in opened], iterations=2)
    assert sum(sent) == 1200


JOBS = {
    "learn": lambda data, where: bnlang.learn(bnlang.parse(TRUTH.source.text.replace("0.3", "?")), data, cluster=where),
    "predict": lambda data, where: bnlang.predict(TRUTH, data, "A", cluster=where),
    "evaluate": lambda data, where: bnlang.evaluate(TRUTH, data, "A", cluster=where),
}


@pytest.mark.parametrize("job", JOBS)
@pytest.mark.parametrize(("source", "place"), [("files", "part-4.csv:102"), ("one", "all.csv:902"), ("frame", "901")])
@pytest.mark.parametrize("cell", ["maybe", "false"], ids=["not a state", "impossible"])
def test_a_bad_row_gives_the_same_located_error(client, job, source, place, cell):
    frame = COMPLETE.cast(pl.String)
    frame[900, "B"], frame[900, "C"] = cell, "true"
    data, messages = SOURCES[source](frame), []
    for where in (None, client):
        with pytest.raises(bnlang.Error, match=place) as caught:
            JOBS[job](data, where)
        messages.append(str(caught.value))
    assert messages[0] == messages[1]


@pytest.mark.parametrize("source", ["files", "frame"])
def test_a_worker_killed_in_the_middle_of_em_changes_nothing(client, source, tmp_path):
    client.wait_for_workers(2)
    client.register_plugin(DieOnce(15, tmp_path / "grave"), name="die")
    try:
        assert_same_learning(client, NET, SOURCES[source](BLANKED), iterations=10)
    finally:
        client.wait_for_workers(2)
        client.unregister_worker_plugin("die")
    assert (tmp_path / "grave").exists()


def test_a_sampled_e_step_says_where_it_runs(client, monkeypatch):
    monkeypatch.setattr(e_steps.ESteps, "_products_for_a_row", lambda _: 1)
    with pytest.warns(bnlang.Notice, match="not on the cluster"):
        learned = bnlang.learn(DISCRETE, BLANKED, iterations=2, cluster=client)
    assert learned.source.text == bnlang.learn(DISCRETE, BLANKED, iterations=2).source.text


def test_an_address_where_nothing_listens(monkeypatch):
    monkeypatch.setattr(cluster, "_SECONDS_TO_CONNECT", 0.2)
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        with pytest.raises(bnlang.Error, match="no Dask scheduler answers at 127"):
            bnlang.learn(NET, COMPLETE, cluster=f"127.0.0.1:{reserved.getsockname()[1]}")


def test_a_cluster_with_no_workers(monkeypatch):
    monkeypatch.setattr(cluster, "_SECONDS_FOR_WORKERS", 0.2)
    with LocalCluster(n_workers=0, **LOOPBACK) as empty, pytest.raises(bnlang.Error, match="no workers"):
        bnlang.learn(NET, COMPLETE, cluster=empty.scheduler_address)


def test_a_connection_that_closes_in_the_middle(client, monkeypatch):
    own, bare = Client(client.scheduler.address, set_as_default=False), cluster._bare
    monkeypatch.setattr(cluster, "_bare", lambda batch: own.close() or bare(batch))
    for _ in ("closing", "closed"):
        with pytest.raises(bnlang.Error, match="was closed"):
            bnlang.learn(NET, COMPLETE, cluster=own)


@pytest.mark.parametrize("address", ["", 8786, "pigeon://127.0.0.1", "127.0.0.1:port"])
def test_what_is_no_address(address):
    with pytest.raises(bnlang.Error, match="dask scheduler"):
        bnlang.learn(NET, COMPLETE, cluster=address)


def test_one_machine_never_imports_dask():
    script = """
import sys, bnlang, polars
rows = polars.DataFrame({"Heads": [True, False]})
coin = bnlang.learn(bnlang.load("coin"), rows)
bnlang.predict(coin, rows), bnlang.evaluate(coin, rows, "Heads")
assert not {"dask", "distributed"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], check=True)
