"""Where the work is done: on one server, on several, or in process."""

import json

import pytest

from cornerd import client
from cornerd.colmap.command import main
from processes import free_port
from relay import Relay
from workspaces import match_list

PROBLEM = {"Content-Type": "application/problem+json"}


@pytest.fixture
def run(arguments, tmp_path):
    """run(flags) names no server of its own, and returns the matches of a new workspace."""
    made = []

    def run(*flags):
        made.append(tmp_path / f"work{len(made)}")
        assert main([arguments[0], str(made[-1]), *arguments[4:], *flags]) == 0
        return {pair: matches.tolist() for pair, matches in match_list(made[-1]).items()}

    return run


def refusal(status, kind):
    return status, PROBLEM, json.dumps({"type": f"urn:cornerd:{kind}", "detail": kind}).encode()


def test_the_engine_steps_in_for_a_missing_default_server(run, relay, monkeypatch, capsys):
    in_process = run()
    assert "Working in this process" in capsys.readouterr().err
    monkeypatch.setattr(client, "DEFAULT_URL", relay.url)
    assert run("--in-process") == in_process
    assert not relay.routes
    assert run() == in_process
    assert "pairs" in relay.routes


@pytest.mark.parametrize(
    "reply", [(404, {}, b""), (200, {}, b"<html>"), (200, {}, b"[1]")], ids=str
)
def test_another_program_on_the_default_port_gets_no_photos(reply, run, relay, monkeypatch):
    monkeypatch.setattr(client, "DEFAULT_URL", relay.url)
    relay.intercept = lambda _: reply
    assert run("--window", "1")
    assert relay.routes == ["info"]


def test_a_server_that_cannot_serve_is_an_error(arguments, relay, monkeypatch, capsys):
    def complaint(*flags):
        assert main([*arguments[:2], *flags]) == 1
        return capsys.readouterr().err

    assert "No reply" in complaint("--url", client.DEFAULT_URL)
    relay.intercept = lambda _: (200, {}, b'{"limits": {}}')
    assert "Upgrade" in complaint("--url", relay.url)
    relay.intercept = lambda _: refusal(401, "unauthorized")
    monkeypatch.setattr(client, "DEFAULT_URL", relay.url)
    assert "unauthorized" in complaint()
    relay.intercept = lambda route: None if route == "info" else (502, {}, b"")
    assert "502" in complaint("--url", relay.url, "--url", relay.url)
    monkeypatch.setenv("CORNERD_URL", f"127.0.0.1:{free_port()}")
    assert "No reply" in complaint()


def test_servers_share_the_work_and_stand_in_for_each_other(run, server, relay, capsys):
    alone = run("--url", server.url)
    with Relay(server) as second:
        assert run("--url", relay.url, "--url", second.url) == alone
        assert set(relay.routes) == set(second.routes) == {"info", "features", "pairs"}
        second.intercept = lambda route: (502, {}, b"") if route == "pairs" else None
        assert run("--url", f"{client.DEFAULT_URL}, {relay.url},{second.url}") == alone
    assert capsys.readouterr().err.count("Going on without one server") == 2


@pytest.mark.parametrize(
    "limit",
    [("--max-pair-images", 2), ("--max-pairs", 1), ("--max-body-bytes", "400KiB")],
    ids=str,
)
def test_calls_keep_to_a_servers_limits(limit, run, url, start_server):
    small = start_server(*map(str, limit))
    flags = ("--neighbors", "2", "--jobs", "1")
    assert run("--url", small.url, *flags) == run("--url", url, *flags)


@pytest.mark.parametrize("problem", [(413, "too-large"), (504, "deadline")], ids=str)
def test_a_call_that_proves_too_large_is_split(problem, run, url, relay):
    relay.intercept = lambda route: refusal(*problem) if relay.routes.count("pairs") == 1 else None
    assert run("--url", relay.url, "--jobs", "1") == run("--url", url)
    assert relay.routes.count("pairs") == 4
