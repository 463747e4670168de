"""The load scripts pass against the real server, and fail against one that misbehaves."""

import itertools
import os
import re
import shutil
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import cv2
import pytest

import scenes
from processes import HANG_SECONDS, ROOT, require, require_module

PATIENT = ("RATE=10", "DURATION=1", "P50_MS=5000", "P99_MS=5000")


def run(script, *arguments, **options):
    python = [sys.executable] if script.endswith(".py") else []
    command = [*python, ROOT / "bench" / script, *arguments]
    return subprocess.run(command, capture_output=True, text=True, timeout=HANG_SECONDS, **options)


@pytest.fixture
def photos(tmp_path, sample_photo):
    require("wrk")
    folder = tmp_path / "my photos"
    folder.mkdir()
    shutil.copy(sample_photo, folder / "it's a.JPG")
    cv2.imwrite(str(folder / "b.jpeg"), cv2.imread(str(sample_photo))[20:, 30:])
    (folder / "._b.jpeg").write_text("macOS leaves these")
    (folder / "notes.txt").write_text("not a photo")
    return folder


@pytest.fixture
def fickle_url():
    """A server that never gives the same reply twice."""
    counter = itertools.count()

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"

        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            self.send_response(200)
            self.send_header("Content-Length", "9")
            self.end_headers()
            self.wfile.write(b"%09d" % next(counter))

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.mark.parametrize("route", ["", "/v1/features?detector=fast", "/v1/match?max_corners=200"])
def test_wrk_measures_a_route(url, photos, route):
    result = run("load.py", url + route, photos, "-d", "2", "-c", "1", "-c", "16")
    assert result.returncode == 0, result.stdout + result.stderr
    assert "2 bodies" in result.stdout
    assert (
        len(re.findall(r"0 error replies, 0 socket errors, 0 wrong of [1-9]", result.stdout)) == 2
    )


@pytest.mark.parametrize(("query", "points"), [("refill=true", "json"), ("format=npz", "npy")])
def test_wrk_measures_tracking(url, photos, query, points):
    frames = [photos / "b.jpeg"] * 2
    result = run("load.py", f"{url}/v1/track?{query}", *frames, "--points", points, "-d1", "-c2")
    assert result.returncode == 0, result.stdout + result.stderr
    assert re.search(r"0 error replies, 0 socket errors, 0 wrong of [1-9]", result.stdout)


@pytest.mark.parametrize(
    "route", ["stereo?max_corners=200", "disparity?disparities=16&output=depth"]
)
def test_wrk_measures_stereo(url, tmp_path, route):
    require("wrk")
    scenes.write_photos(tmp_path, ["left.jpg", "right.jpg"], scenes.wall_pair())
    (tmp_path / "rig.yaml").write_text(scenes.RIG)
    target = f"{url}/v1/{route}"
    result = run("load.py", target, tmp_path, "--camera", tmp_path / "rig.yaml", "-d2", "-c1")
    assert result.returncode == 0, result.stdout + result.stderr
    assert re.search(r"0 error replies, 0 socket errors, 0 wrong of [1-9]", result.stdout)
    assert "even number" in run("load.py", target, tmp_path / "left.jpg").stderr


def test_wrk_reports_wrong_replies(fickle_url, photos):
    result = run("load.py", fickle_url, photos, "-d", "1", "-c", "1")
    assert result.returncode == 1
    assert re.search(r" ([1-9]\d*) wrong of \1 checked", result.stdout)


def test_wrk_passes_on_the_servers_complaint_and_sends_a_key(start_server, photos, tmp_path):
    (tmp_path / "key").write_text("open-sesame-0123456789\n")
    locked = start_server("--api-key-file", tmp_path / "key")
    arguments = ("load.py", locked.url, photos, "-d", "2", "-c", "1")
    assert "urn:cornerd:unauthorized" in run(*arguments).stderr
    assert (
        run(*arguments, env=os.environ | {"CORNERD_API_KEY": "open-sesame-0123456789"}).returncode
        == 0
    )


def test_a_sweep_is_plotted(url, photos, tmp_path):
    require_module("matplotlib")
    servers = ("-s", "plain", url, "-s", "with FAST", f"{url}/v1/features?detector=fast")
    run("sweep.py", photos, *servers, "-c", "1,2", "-d", "1", cwd=tmp_path, check=True)
    assert len((tmp_path / "sweep.csv").read_text().splitlines()) == 5
    run("plot.py", "sweep.csv", cwd=tmp_path, check=True)
    assert "with FAST, p99" in (tmp_path / "sweep.svg").read_text()


def test_k6_passes_right_replies_only(url, fickle_url, photos):
    require("k6")
    good = run("arrivals", url, photos, *PATIENT)
    assert good.returncode == 0, good.stdout + good.stderr
    assert "'checks' have been crossed" in run("arrivals", fickle_url, photos, *PATIENT).stderr


def test_k6_enforces_its_latency_threshold(url, photos):
    require("k6")
    result = run("arrivals", url, photos, *PATIENT, "P50_MS=0.001")
    assert result.returncode != 0
    assert "http_req_duration" in result.stderr


def test_the_python_clients_are_measured(url, tmp_path):
    scenes.write_photos(tmp_path, ["1.jpg"], [scenes.texture(0, 96, 80)])
    options = ("--url", url, "--fill=40", "--runs=1", "--calls=2", "--paused-calls=1")
    variables = os.environ | {"PYTHONPATH": str(ROOT / "python")}
    result = run("python_client.py", tmp_path, *options, env=variables)
    assert result.returncode == 0, result.stdout + result.stderr
    assert len(re.findall(r"photos/s .* us of CPU each", result.stdout)) == 3
