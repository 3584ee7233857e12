"""The sampler is right within its error bars, or refuses."""

import itertools
import math

import numpy as np
import pytest
from pytest import approx
from random_networks import flat, possible_findings, random_network

import bnlang
from bnlang.inference.gibbs.starts import Starts

XOR = bnlang.parse("var A, B, X : bool\nA ~ 0.3\nB ~ 0.6\nX = A != B")


def gibbs(net, *targets, seed=1, **options):
    net = bnlang.parse(net) if isinstance(net, str) else net
    answer = bnlang.infer(net, targets or None, method="gibbs", seed=seed, **options)
    assert answer.method == "gibbs"
    return answer


def test_error_bars_are_honest():
    """Networks with and without zeros, with blocks as large as they like or held to a few variables."""
    scores = []
    for seed in range(60):
        zeros, memory = (0, 0.15)[seed % 2], ("2GB", "4kB", "4kB")[seed % 3]
        kinds = ("table", "table", "noisy", "cases") + ("function",) * (seed % 2)
        net = random_network(seed, count=22, zeros=zeros, sizes=(2, 2, 3), kinds=kinds)
        given = possible_findings(net, np.random.default_rng(seed), share=0.35)
        answer = gibbs(net, given=given, memory=memory, seed=seed)
        exact, errors = flat(bnlang.infer(net, given=given, method="exact")), flat(answer.errors)
        assert flat(answer) == approx(exact, abs=0.015)
        assert max(errors.values()) < 0.003 and answer.diagnostics.r_hat < 1.01
        least = 3 / answer.diagnostics.samples
        scores += [
            abs(chance - exact[key]) / errors[key] for key, chance in flat(answer).items() if errors[key] > least
        ]
    assert len(scores) > 500
    assert 0.92 < np.mean(np.array(scores) < 2) < 0.975


def test_it_crosses_an_exclusive_or():
    assert gibbs(XOR, given={"X": True})["A"]["true"] == approx(2 / 9, abs=0.01)


def test_rare_evidence():
    model = "var A, B : bool\nA ~ 0.5\nB | A ~ table { true -> 3e-90; false -> 1e-90 }"
    assert gibbs(model, given={"B": True})["A"]["true"] == approx(0.75, abs=0.01)


@pytest.mark.parametrize("copy", ["Y", "Z"])
def test_findings_whose_product_no_float_holds(copy):
    model = f"""
    var Y, Z, F[900], G[900] : bool
    Y ~ 0.3; Z = Y
    F | Y ~ table {{ true -> 0.9; false -> 0.1 }}
    G | {copy} ~ table {{ true -> 0.1; false -> 0.9 }}
    """
    given = {f"{name}[{i}]": True for name in "FG" for i in range(1, 901)}
    assert gibbs(model, "Y", given=given)["Y"]["true"] == approx(0.3, abs=0.01)


def test_gates_with_tiny_leaks_and_certain_weights():
    model = """
    var C[6], E[4] : bool
    C ~ 0.3
    E[1] ~ noisy_or(C: [1, 0.5, 1e-12, 0, 0.2, 0.9], leak: 1e-15)
    E[2] ~ noisy_or(C: [1e-14, 1e-13, 2e-14, 1e-14, 3e-14, 1e-14])
    E[3], E[4] | C ~ noisy_or(0.4, leak: 0.1)
    """
    net, given = bnlang.parse(model), {"E[1]": True, "E[2]": True, "E[3]": True}
    assert flat(gibbs(net, given=given)) == approx(flat(bnlang.infer(net, given=given)), abs=0.01)


def too_wide(copies):
    """Thirty interchangeable causes behind each of thirty findings, and the chance of one cause."""
    heard = "Copy" if copies else "Cause"
    model = f"""
    var Cause[30], Copy[30], F[30] : bool
    Cause ~ 0.05
    for i in 1..30 {{ Copy[i] = Cause[i] }}
    F | {heard} ~ noisy_or(0.3, leak: 0.01)
    """
    weights = [math.comb(30, k) * 0.05**k * 0.95 ** (30 - k) * (1 - 0.99 * 0.7**k) ** 30 for k in range(31)]
    return bnlang.parse(model), {f"F[{j}]": True for j in range(1, 31)}, np.average(range(31), weights=weights) / 30


@pytest.mark.parametrize("copies", [False, True])
def test_auto_samples_what_is_too_wide(copies):
    net, given, expected = too_wide(copies)
    answer = bnlang.infer(net, "Cause", given=given, seed=2)
    assert (answer.method, answer.log_evidence) == ("gibbs", None)
    assert [row["true"] for row in answer.values()] == approx([expected] * 30, abs=0.012)
    assert {"errors", "diagnostics"} <= answer.to_dict().keys() and "log_evidence" not in answer.to_dict()


def test_a_run_repeats_from_its_seed():
    net, given, _ = too_wide(True)
    first = gibbs(net, given=given, seed=None)
    assert dict(gibbs(net, given=given, seed=first.diagnostics.seed)) == dict(first)
    assert dict(gibbs(net, given=given, seed=first.diagnostics.seed + 1)) != dict(first)


def agreeing(count, agreement):
    """Every pair of variables is seen to agree, so all true and all false are the only likely states."""
    pairs = list(itertools.combinations(range(1, count + 1), 2))
    lines = [f"var X[{count}] : bool\nX ~ 0.5"]
    for i, j in pairs:
        lines.append(
            f"var A{i}_{j} : bool\nA{i}_{j} ~ bernoulli(if X[{i}] == X[{j}] then {agreement} else 1 - {agreement})"
        )
    return bnlang.parse("\n".join(lines)), {f"A{i}_{j}": True for i, j in pairs}


@pytest.mark.parametrize("agreement", [1, 0.9])
@pytest.mark.parametrize("same_start", [False, True])
def test_frozen_chains_give_no_answer(agreement, same_start, monkeypatch):
    if same_start:
        monkeypatch.setattr(Starts, "dispersed", lambda _, variables, rng: np.zeros(len(variables), int))
    net, given = agreeing(16, agreement)
    with pytest.raises(bnlang.NotConverged, match="frozen" if same_start else "R-hat") as caught:
        gibbs(net, given=given, memory="4kB", time=1.5)
    assert "X[1]" in caught.value.variables and caught.value.exit_status == 3


def test_slow_chains_give_way_to_a_block_that_fits():
    net, given = agreeing(12, 0.9)
    assert gibbs(net, given=given)["X[1]"]["true"] == approx(0.5, abs=0.01)


def test_impossible_evidence_that_takes_search_to_see():
    """Five pigeons in four holes: no single table shows the conflict, and no plan fits."""
    pairs = list(itertools.combinations(range(1, 6), 2))
    lines = [f"var D{i}{j} : bool\nD{i}{j} = P[{i}] != P[{j}]" for i, j in pairs]
    net = bnlang.parse("\n".join(["var P[5] : 1..4\nvar Spare : bool\nSpare ~ 0.5\nP ~ uniform", *lines]))
    with pytest.raises(bnlang.Error, match="impossible") as caught:
        gibbs(net, given={"Spare": True} | {f"D{i}{j}": True for i, j in pairs}, memory="2kB")
    assert "Spare" not in str(caught.value) and "D45" in str(caught.value)


def test_the_command_exits_3_and_prints_no_number(tmp_path, capsys):
    from bnlang.cli.main import main

    net, given = agreeing(16, 1)
    bnlang.save(net, tmp_path / "model.bn")
    findings = [f"{name}=true" for name in given]
    assert main(["infer", str(tmp_path / "model.bn"), "--memory", "4kB", "--time", "0.5", "--given", *findings]) == 3
    printed = capsys.readouterr()
    assert printed.out == "" and "did not converge" in printed.err and "--time" in printed.err
