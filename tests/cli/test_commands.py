import json
import warnings
from pathlib import Path

import pytest

import bnlang

CALLS = ["JohnCalls=true", "MaryCalls=true"]


@pytest.mark.parametrize(
    "arguments",
    [
        ["burglary", "Burglary", "--given", *CALLS, "--json"],
        ["burglary", "--given", *CALLS, "Burglary", "--json"],
        ["--json", "--given", *CALLS, "burglary", "Burglary"],
        ["burglary", "--given", CALLS[0], "--json", "Burglary", "--given", CALLS[1], "JohnCalls=yes"],
    ],
)
def test_json_is_the_python_answer_in_any_order_of_arguments(run, arguments):
    printed = json.loads(run("infer", *arguments).out)
    given = {"JohnCalls": True, "MaryCalls": True}
    assert printed == bnlang.infer(bnlang.load("burglary"), ["Burglary"], given).to_dict()
    assert printed["posteriors"]["Burglary"]["true"] == pytest.approx(0.2841718354)


def test_piped_table(run):
    assert run("infer", "burglary", "Burglary", "--given", *CALLS, "--method", "exact") == (
        0,
        "Given: JohnCalls = true, MaryCalls = true\nP(evidence): 0.002084\nMethod: exact\n\n"
        "Burglary  true   0.2842\nBurglary  false  0.7158\n",
        "",
    )


def test_an_intervention_says_nothing_about_causes(run):
    out = run("infer", "burglary", "Burglary", "--do", "Alarm=true").out
    assert "Do: Alarm = true" in out and "true   0.0010" in out


def test_moments_are_shown(run):
    assert "mean 3.5, sd 1.708" in run("infer", "dice", "Roll").out


def test_an_evidence_file_combines_with_given_unless_they_disagree(run):
    Path("seen.json").write_text('{"JohnCalls": true}')
    assert "0.2842" in run("infer", "burglary", "--evidence", "seen.json", "--given", *CALLS).out
    status, out, err = run("infer", "burglary", "--evidence", "seen.json", "--given", "JohnCalls=no")
    assert (status, out) == (1, "") and "JohnCalls is given as both" in err


def test_two_states_for_one_variable(run):
    assert run("infer", "burglary", "--given", "Alarm=true", "Alarm=false") == (
        1,
        "",
        "error: Alarm is given as both 'true' and 'false'\n",
    )


def test_check_goes_on_after_a_bad_model(run):
    Path("bad.bn").write_text("var A : bool\nA ~ 1.5")
    Path("blank.bn").write_text("var A : bool\nA ~ ?")
    status, out, err = run("check", "bad.bn", "burglary", "blank.bn")
    assert status == 1 and err.startswith("bad.bn:2:")
    assert out == "burglary: ok (5 variables, 4 links)\nblank.bn: ok (1 variable, 0 links; not learned yet: A)\n"


def test_convert_and_draw_write_their_files_in_silence(run):
    assert run("convert", "burglary", "copy.bn") == (0, "", "")
    assert run("draw", "copy.bn", "--given", *CALLS, "-o", "copy.dot") == (0, "", "")
    assert "28.4%" in Path("copy.dot").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    "arguments, words",
    [
        ([], "commands:"),
        (["infr"], "did you mean 'infer'"),
        (["infer"], "MODEL"),
        (["infer", "burglary", "--given"], "--given"),
        (["infer", "burglary", "--memory", "lots"], "500MB"),
        (["infer", "burglary", "--method", "guess"], "enumerate"),
        (["draw", "burglary"], "-o"),
    ],
)
def test_wrong_usage(run, arguments, words):
    status, out, err = run(*arguments)
    assert (status, out) == (2, "") and words in err


def test_help_and_version(run):
    assert run("--version") == (0, f"bnlang {bnlang.__version__}\n", "")
    for arguments in (["--help"], ["infer", "--help"]):
        status, out, _ = run(*arguments)
        assert status == 0 and "umbrella" in out


def test_an_error_may_carry_its_own_status(run, monkeypatch):
    class Unsettled(bnlang.Error):
        exit_status = 3

    def refuse(*_, **__):
        warnings.warn("mind \x1b[2Jthis", bnlang.Notice, stacklevel=1)
        raise Unsettled("no answer")

    monkeypatch.setattr(bnlang, "infer", refuse)
    assert run("infer", "burglary") == (3, "", "notice: mind \ufffd[2Jthis\nerror: no answer\n")


def test_ctrl_c_is_quiet(run, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(bnlang, "load", interrupt)
    assert run("infer", "burglary") == (130, "", "")
