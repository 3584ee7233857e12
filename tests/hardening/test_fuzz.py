"""Any input gives a sound result or a `bnlang.Error`."""

import random
from pathlib import Path

import pytest
from format_samples import SAMPLES
from fuzzing import check_data, check_evidence, check_model, mutated

import bnlang

MODELS = [path.read_text(encoding="utf-8") for path in sorted((Path(__file__).parents[2] / "models").glob("*.bn"))]
MIXED = """
var A : bool; var B : {x, "y z", w}; var N : 1..3; var R : real
A ~ 0.3; N ~ uniform; R ~ normal(mean: 2 * A, sd: 1)
B | A ~ table { true -> [0.2, 0.3, 0.5]; else -> uniform }
"""
EVIDENCE = ['{"A": true, "B": ["x", "y z"], "N": {"1": 0.5, "2": 2}, "R": 1.5}', "2 0 1 2 2"]
ROWS = 'A,B,N,R\ntrue,x,1,0.5\nno,"y z",2,-1e2\n,w,,3\n1,?,3,NA\n'


def survivors(check, texts, path, tries):
    """How many of the mutated texts were accepted. After a failure, the culprit is at `path`."""
    chance, accepted = random.Random(path.name), 0
    for _ in range(tries):
        path.write_bytes(mutated(chance.choice(texts), chance.choice(texts), chance).encode())
        accepted += check(path)
    return accepted


def test_the_language(tmp_path):
    assert 0 < survivors(check_model, MODELS, tmp_path / "model.bn", 400) < 400


@pytest.mark.parametrize("suffix", SAMPLES)
def test_imported_formats(suffix, tmp_path):
    assert 0 < survivors(check_model, [SAMPLES[suffix]], tmp_path / f"model.{suffix}", 150) < 150


def test_evidence(tmp_path):
    network = bnlang.parse(MIXED)
    assert 0 < survivors(lambda path: check_evidence(path, network), EVIDENCE, tmp_path / "given.json", 400) < 400


def test_data(tmp_path):
    network, texts = bnlang.parse(MIXED), [ROWS, ROWS.replace(",", ";")]
    assert 0 < survivors(lambda path: check_data(path, network), texts, tmp_path / "rows.csv", 80) < 80


def test_an_empty_name_is_reported():
    with pytest.raises(bnlang.Error, match="is not declared"):
        bnlang.parse('var X : 1..3\nX ~ uniform\ndecision Pay : {5, 20}\nloss Pay = if "" < X then 30 else Pay')
