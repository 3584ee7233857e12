"""The wheel is whole: unpacked far from the checkout, it answers and draws."""

import json
import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder], cwd=ROOT, check=True)
    with zipfile.ZipFile(next(folder.glob("*.whl"))) as wheel:
        wheel.extractall(folder)
    return folder


def python(site, folder, *arguments):
    environment = os.environ | {"PYTHONPATH": str(site)}
    done = subprocess.run([sys.executable, *arguments], cwd=folder, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.parametrize("folder, pattern", [("grammars", "*.lark"), ("models", "*.bn")])
def test_the_wheel_holds_the_data_files(site, folder, pattern):
    in_checkout = sorted(path.name for path in (ROOT / folder).glob(pattern))
    assert in_checkout
    assert sorted(path.name for path in (site / "bnlang" / folder).glob(pattern)) == in_checkout


def test_the_wheel_holds_one_typed_package_and_its_command(site):
    (metadata,) = site.glob("*.dist-info")
    assert {path.name for path in site.iterdir() if path.is_dir()} == {"bnlang", metadata.name}
    assert (site / "bnlang" / "py.typed").exists()
    assert "bnlang = bnlang.cli.main:start" in (metadata / "entry_points.txt").read_text()


def test_the_wheel_answers_and_draws(site, tmp_path):
    assert python(site, tmp_path, "-c", "import bnlang; print(bnlang.__file__)").startswith(str(site))
    answer = json.loads(python(site, tmp_path, "-m", "bnlang", "infer", "burglary", "Burglary", "--json"))
    assert answer["posteriors"]["Burglary"]["true"] == pytest.approx(0.001)
    python(site, tmp_path, "-m", "bnlang", "draw", "burglary", "-o", "burglary.png")
    assert (tmp_path / "burglary.png").read_bytes().startswith(b"\x89PNG")
