"""The explorer's server, with no browser."""

import json
import shlex
import socket
import sys

import pytest

import bnlang
from bnlang.cli.main import main
from bnlang.language.spelling import quoted
from bnlang.views.explorer import engine
from bnlang.views.explorer.app import app_for
from bnlang.views.explorer.command import infer_command
from bnlang.views.explorer.watch import WatchedModel


def client_for(model):
    return app_for(WatchedModel(model)).test_client()


def printed_by(command, capsys):
    assert main([*shlex.split(command)[1:], "--json"]) == 0
    return json.loads(capsys.readouterr().out)


@pytest.fixture
def client(rain):
    return client_for(rain)


@pytest.mark.parametrize(
    "headers, status",
    [
        ({"Host": "127.0.0.1:8763", "Origin": "http://127.0.0.1:8763"}, 200),
        ({"Host": "localhost:9000"}, 200),
        ({"Host": "other.test:8763"}, 400),
        ({"Host": "127.0.0.1:8763", "Origin": "http://other.test"}, 403),
        ({"Host": "127.0.0.1:8763", "Origin": "http://127.0.0.1:8764"}, 403),
        ({"Host": "127.0.0.1:8763", "Origin": "null"}, 403),
    ],
)
def test_only_its_own_host_and_origin_are_answered(client, headers, status):
    for path in ("/", "/static/main.js", "/api/diagram"):
        assert client.get(path, headers=headers).status_code == status
    assert client.post("/api/answer", json={}, headers=headers).status_code == status


@pytest.mark.parametrize("path", ["/rain.bn", "/static/../app.py", "/static/%2e%2e/app.py", "/static/"])
def test_nothing_else_is_served(client, path):
    assert client.get(path).status_code == 404


@pytest.mark.parametrize("body", [[], {"given": []}, {"do": {"Rain": None}}])
def test_a_malformed_question_is_refused(client, body):
    assert client.post("/api/answer", json=body).status_code == 400


def test_a_file_that_goes_missing_is_reported_until_it_returns(client, rain):
    first = client.get("/api/status").json
    away = rain.rename(rain.with_name("away"))
    missing = client.get("/api/status").json
    assert "rain.bn" in missing["mistake"]
    assert missing["revision"] == first["revision"]
    away.rename(rain)
    assert client.get("/api/status").json["mistake"] is None


def test_an_imported_distribution_is_put_into_the_language(rain):
    bnlang.convert(rain, rain.with_suffix(".bif"))
    text = client_for(rain.with_suffix(".bif")).get("/api/definition?name=Wet").json["text"]
    network = bnlang.parse(f"var Rain, Wet : bool\nRain ~ 0.2\n{text}")
    assert bnlang.infer(network)["Wet"]["true"] == pytest.approx(0.26)


def test_a_model_not_yet_learned_is_drawn_without_bars(rain):
    rain.write_text("var Rain : bool\nvar Kind : ?\nRain ~ ?\nKind | Rain ~ ?")
    client = client_for(rain)
    assert [card["name"] for card in client.get("/api/diagram").json["cards"]] == ["Rain", "Kind"]
    reply = client.post("/api/answer", json={}).json
    assert "learn" in reply["error"]
    assert reply["beliefs"] == [{}, {}]
    assert client.post("/api/picture.png", json={}).data.startswith(b"\x89PNG")


def test_many_states_become_a_histogram_and_the_files_own_findings_are_fixed(rain):
    rain.write_text("var Day : 1..101\nvar Rain : bool\nDay ~ uniform\nRain ~ 0.2\nobserve Rain = true")
    day, fixed = client_for(rain).post("/api/answer", json={}).json["beliefs"]
    assert day["bars"] == pytest.approx([1] * 34)
    assert day["note"].startswith("mean 51,")
    assert (fixed["role"], fixed["bars"]) == ("fixed", [1, 0])


@pytest.mark.parametrize("name", ["A", "A=b", "-A", "--do", "two words", " A ", "A,B", "it's", '"A"', "A[1, 2]", "é$x"])
@pytest.mark.parametrize("state", ["b=c", "c", "=", "-1", "x=", "x, A=y", "'", '"c"', " "])
def test_the_command_reads_back_any_name_and_state(rain, capsys, name, state):
    rain.write_text(
        f"var {quoted(name)} : {{{quoted(state)}, other}}\nvar Wet, Last : bool\n{quoted(name)} ~ uniform\nLast ~ 0.5\n"
        f"Wet | {quoted(name)} ~ table {{ other -> 0.1; * -> 0.9 }}",
        encoding="utf-8",
    )
    answer = printed_by(infer_command(str(rain), {name: state, "Last": "true"}, {}), capsys)
    assert answer["posteriors"] == {"Wet": pytest.approx({"true": 0.9, "false": 0.1})}


def test_a_sampled_answer_is_repeated_by_its_command(client, monkeypatch, capsys):
    monkeypatch.setattr(engine, "infer", lambda network, **asked: bnlang.infer(network, **asked | {"method": "gibbs"}))
    reply = client.post("/api/answer", json={"given": {"Wet": "true"}}).json
    again = printed_by(reply["command"] + " --method gibbs", capsys)
    assert "--seed" in reply["command"]
    assert reply["beliefs"][0]["bars"] == list(again["posteriors"]["Rain"].values())


def test_it_listens_on_loopback(start_server, rain):
    assert start_server(rain).startswith("http://127.0.0.1:")


def test_a_port_in_use_is_named(rain):
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(bnlang.Error, match="it is in use"):
        bnlang.serve(rain, taken.getsockname()[1])


@pytest.mark.parametrize(
    "arguments, message", [(["asia", "--port", "70000"], "no port 70000"), (["aisa", "--port", "0"], "'asia'?")]
)
def test_a_bad_start_is_refused(arguments, message, capsys):
    assert main(["serve", *arguments]) == 1
    assert message in capsys.readouterr().err


def test_a_missing_extra_says_how_to_install_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "flask", None)
    with pytest.raises(bnlang.Error, match=r"pip install .*\[serve\]"):
        bnlang.serve("asia")
