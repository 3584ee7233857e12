"""Kills, full disks, closed streams, damaged caches, and work done at once."""

import os
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

import bnlang
from bnlang.base.files import bundled_folder

pytest.importorskip("resource")

START = "from bnlang.cli.main import start; start()"
FULL_DISK = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))"
KILLED_WHILE_WRITING = "import os, signal; os.fsync = lambda _: os.kill(os.getpid(), signal.SIGKILL)"
NO_WRITABLE_FOLDER = "import tempfile; tempfile.TemporaryFile = lambda **_: open('/', 'w')"
KERNEL = """
from bnlang.base.compiling import kernel

@kernel
def doubled(number):
    return 2 * number
"""
LEARN_IN_PLACE = "learn coin.bn coin.csv -o coin.bn"


@pytest.fixture
def folder(tmp_path):
    for name in ("coin.bn", "coin.csv"):
        shutil.copy(bundled_folder("models") / name, tmp_path)
    for name in ("old.bif.gz", "old.svg", "old.parquet", "old.xlsx"):
        (tmp_path / name).write_text("old")
    return tmp_path


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def python(script, folder, arguments="", **options):
    command = [sys.executable, "-B", "-c", script, *arguments.split()]
    return subprocess.run(command, cwd=folder, text=True, **({"capture_output": True} | options))


@pytest.mark.parametrize(
    "command",
    [
        LEARN_IN_PLACE,
        "convert asia old.bif.gz",
        "draw asia -o old.svg",
        "sample asia -n 500 -o coin.csv",
        "sample asia -n 500 -o old.parquet",
        "sample asia -n 500 -o old.xlsx",
    ],
)
def test_a_full_disk_changes_nothing(command, folder):
    before = contents(folder)
    done = python(f"{FULL_DISK}\n{START}", folder, command)
    assert done.returncode == 1 and "too large" in done.stderr and "Traceback" not in done.stderr
    assert contents(folder) == before


def test_a_kill_leaves_the_input_whole(folder):
    before = contents(folder)
    assert python(f"{KILLED_WHILE_WRITING}\n{START}", folder, LEARN_IN_PLACE).returncode == -signal.SIGKILL
    assert before.items() <= contents(folder).items()


def test_learning_is_saved_though_nobody_reads_the_report(folder):
    reader, writer = os.pipe()
    os.close(reader)
    python(START, folder, LEARN_IN_PLACE, capture_output=False, stdout=writer, stderr=writer)
    os.close(writer)
    assert "worth" in (folder / "coin.bn").read_text() and bnlang.load(folder / "coin.bn").variables


def test_a_process_with_no_standard_output(folder):
    done = python(f"import sys; sys.stdout = None\n{START}", folder, "sample asia -n 5")
    assert (done.returncode, done.stderr) == (0, "")


def test_a_read_only_file_is_not_replaced(folder, monkeypatch):
    monkeypatch.setattr(os, "access", lambda path, mode: False)  # A mode would not bind the superuser.
    with pytest.raises(bnlang.Error, match="read-only"):
        bnlang.save(bnlang.load("asia"), folder / "coin.bn")


@pytest.fixture
def cache_hits(tmp_path):
    """Runs a kernel in a new process, and says whether it came from the cache."""
    (tmp_path / "twice.py").write_text(KERNEL)

    def run(before="", number=21):
        script = f"{before}\nfrom twice import doubled\nprint(doubled({number}), len(doubled.stats.cache_hits))"
        done = python(script, tmp_path, env=os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")})
        assert done.stderr == "" and done.stdout.split()[0] == str(2 * number)
        return int(done.stdout.split()[1])

    return run


def test_a_damaged_cache_is_mended(cache_hits, tmp_path):
    assert cache_hits() == 0
    (path,) = tmp_path.rglob("*.nbi")
    whole = path.read_bytes()
    for damaged in (whole[:500], whole[:1000] + bytes(byte ^ 1 for byte in whole[1000:1100]) + whole[1100:]):
        path.write_bytes(damaged)
        assert cache_hits() == 0
    assert cache_hits() == 1


def test_an_edited_kernel_is_compiled_again(cache_hits, tmp_path):
    cache_hits()
    (tmp_path / "twice.py").write_text(KERNEL + "# edited\n")
    assert cache_hits() == 0


def test_a_kernel_is_compiled_again_when_its_subroutine_is_edited(cache_hits, tmp_path):
    callee = "from bnlang.base.compiling import subroutine\n@subroutine\ndef one():\n    return 1\n"
    (tmp_path / "callee.py").write_text(callee)
    (tmp_path / "twice.py").write_text("from callee import one\n" + KERNEL)
    assert [cache_hits(), cache_hits()] == [0, 1]
    (tmp_path / "callee.py").write_text(callee + "# edited\n")
    assert cache_hits() == 0


@pytest.mark.parametrize("trouble", [FULL_DISK, NO_WRITABLE_FOLDER], ids=["full", "read-only"])
def test_kernels_run_without_a_cache(trouble, cache_hits, tmp_path):
    assert cache_hits(f"import numba\n{trouble}") == 0 and not list(tmp_path.rglob("*.nbi"))


def test_processes_compile_different_signatures_at_once(cache_hits):
    with ThreadPoolExecutor() as pool:
        for hits in (0, 1):
            assert list(pool.map(lambda number: cache_hits(number=number), [21, 1.25])) == [hits, hits]


def test_threads_get_what_one_thread_gets(folder):
    asia, coin = bnlang.load("asia"), bnlang.load("coin")
    rows = bnlang.sample(asia, 300, seed=1)
    jobs = [
        lambda: [round(bnlang.infer(asia, given={"Dyspnoea": k % 2 == 0}).log_evidence, 12) for k in range(50)],
        lambda: dict(bnlang.infer(asia, method="gibbs", seed=1, tolerance=0.05)),
        lambda: bnlang.sample(asia, 300, seed=2).rows(),
        lambda: bnlang.predict(asia, rows, ["Dyspnoea"])["log_evidence"].round(10).to_list(),
        lambda: bnlang.learn(coin, folder / "coin.csv").report.log_likelihood,
        lambda: (bnlang.draw(asia, folder / "asia.dot"), (folder / "asia.dot").read_text())[1],
    ]
    with ThreadPoolExecutor(12) as pool:
        together = list(pool.map(lambda job: job(), jobs * 2))
    assert together == [job() for job in jobs] * 2
