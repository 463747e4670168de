"""The soak and the overload pass against the real server, and notice each thing that they judge."""

import itertools
import subprocess
import sys

import cv2
import pytest
import yaml

import scenes
from processes import ROOT

BENCH = ROOT / "bench"


@pytest.fixture(scope="module")
def photo(tmp_path_factory):
    path = tmp_path_factory.mktemp("photos") / "small.jpg"
    cv2.imwrite(str(path), scenes.texture(0, 160, 120))
    return path


@pytest.fixture
def bench(monkeypatch):
    monkeypatch.syspath_prepend(BENCH)
    return __import__


def run(script, url, photo, server, *more):
    command = [sys.executable, BENCH / script, url, photo, "--pid", str(server.process.pid), *more]
    result = subprocess.run(command, capture_output=True, text=True)
    return result.returncode, result.stdout + result.stderr


def test_a_short_soak_passes(start_server, photo):
    server = start_server()
    status, output = run("soak.py", server.url, photo, server, "-n1000", "-c8", "--processes=2")
    assert status == 0, output
    assert "1,000 requests" in output
    assert "x abandoned" in output


def test_the_soak_covers_every_route_and_a_tenth_is_bad(bench, url, photo):
    mixes = bench("mixes")
    scene = mixes.Scene(bench("traffic").Server(url), photo)
    good, bad = mixes.good_kinds(scene), mixes.bad_kinds(scene)
    routes = yaml.safe_load((ROOT / "openapi.yaml").read_text())["paths"]
    assert {kind.target.partition("?")[0] for kind in good} == set(routes)
    assert sum(kind.weight for kind in good) == 9 * sum(kind.weight for kind in bad)


def test_the_soak_fails_where_nothing_is_served(relay, server, photo):
    refusal = (503, {"Retry-After": "1"}, b"full")
    relay.intercept = lambda route: None if route == "/metrics" else refusal
    options = ("--twin", server.url, "-n100", "-c1", "--processes=1")
    status, output = run("soak.py", relay.url, photo, server, *options)
    assert status == 1
    assert "FAIL every kind of request was answered" in output
    assert "FAIL few were refused" in output


RIGHT_BODY = bytes(range(256)) * 10_000


@pytest.mark.parametrize(
    ("answer", "outcome"),
    [
        ((200, {}, RIGHT_BODY), "right"),
        ((200, {}, RIGHT_BODY[:-1] + b"?"), "a wrong body"),
        ((200, {}, RIGHT_BODY[:-1]), "a wrong body"),
        ((200, {}, RIGHT_BODY + b"?"), "a wrong body"),
        ((200, {}, b""), "a wrong body"),
        ((500, {}, RIGHT_BODY), "a wrong 500"),
        ((504, {}, b""), "a wrong 504"),
        ((503, {}, b""), "a wrong 503"),
        ((503, {"Retry-After": "1", "Connection": "close"}, b"full"), "503"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_every_reply_is_judged(bench, relay, answer, outcome):
    traffic = bench("traffic")
    server = traffic.Server(relay.url)
    relay.intercept = lambda _: answer
    case = traffic.Case("case", server.request("/v1/features", bytes(5 << 20)), 200, RIGHT_BODY)
    sender = traffic.Traffic(server)
    sender.keep_busy(itertools.repeat(case, 6), 2)
    assert sender.finish() == {("case", outcome): 6}


@pytest.mark.parametrize(
    ("last", "grown"),
    [
        ((510, 20, 4000), []),
        ((600, 20, 4000), ["resident"]),
        ((500, 21, 4000), ["open"]),
        ((500, 20, 4002), ["GPU"]),
    ],
)
def test_growth_counts_only_after_warm_up(bench, last, grown):
    rows = [(100, 10, 3000), *[(500, 20, 4000)] * 18, last]
    checks = bench("soak").flatness([bench("footprint").Footprint(*row) for row in rows])
    assert [name.split()[0] for name, holds in checks.items() if not holds] == grown


def test_an_overloaded_server_gives_right_replies_and_503(start_server, photo):
    server = start_server("--backend", "cpu", "--threads", 1, "--max-requests", 4)
    _, output = run("overload.py", server.url, photo, server, "-d2", "-c2", "--processes=1")
    # Its other checks are of speed.
    for line in ("x right", "x 503", "ok   no wrong reply", "ok   requests held", "ok   at most"):
        assert line in output, output
