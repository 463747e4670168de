"""The scheduler and HTTP on the kernels, against the CPU back end.

`make test` runs this on a real GPU if there is one, and `make test-emulated` on the emulator.
"""

from concurrent.futures import ThreadPoolExecutor

import cv2
import pytest
import urllib3
import yaml

import scenes
from exchanges import UNRELEASED, open_flags, open_requests, send
from processes import ROOT, Server, require_gpu

PATHS = yaml.safe_load((ROOT / "openapi.yaml").read_text())["paths"]
ROUTES = [path for path, methods in PATHS.items() if "post" in methods]
# Whether a deadline of a millisecond passes depends on the back end's speed.
REQUESTS = [line for line in open_requests() if "timeout_ms=1 " not in line] + UNRELEASED
# The emulator is slow, and the default limits are for a real GPU.
PATIENCE = ("--lane-timeout", "10m", "--max-queue-wait", "10m")
CLIENTS = 6


def serve(folder, *flags):
    server = Server(folder / "log", *open_flags(), *PATIENCE, *flags)
    yield server
    assert server.stop() == 0, server.log.read_text()[-4000:]


@pytest.fixture(scope="module")
def on_gpu(tmp_path_factory):
    require_gpu()
    yield from serve(tmp_path_factory.mktemp("gpu"), "--backend", "cuda", "--lanes", "2")


@pytest.fixture(scope="module")
def on_cpu(tmp_path_factory):
    yield from serve(tmp_path_factory.mktemp("cpu"), "--backend", "cpu")


def with_patience(line):
    target, rest = line.split(" ", 1)
    if "timeout_ms" in target:
        return line
    return f"{target}{'&' if '?' in target else '?'}timeout_ms=600000 {rest}"


def replies(server, lines):
    """Sends them side by side, so that unlike requests share a batch."""
    with ThreadPoolExecutor(CLIENTS) as clients:
        sent = clients.map(lambda line: send(server.url, with_patience(line)), lines)
        return [(reply.status, reply.headers["Content-Type"], reply.data) for reply in sent]


def info(server):
    return urllib3.request("GET", f"{server.url}/v1/info").json()


@pytest.mark.parametrize("route", ROUTES)
def test_a_route_sends_the_same_bytes(on_gpu, on_cpu, route):
    lines = [line for line in REQUESTS if line.split()[0].split("?")[0] == route]
    tasks_before = on_gpu.metrics()["cornerd_batch_size_sum"]
    got, wanted = replies(on_gpu, lines), replies(on_cpu, lines)
    assert [line for line, a, b in zip(lines, got, wanted, strict=True) if a != b] == []

    answered = sum(status == 200 for status, _, _ in got)
    assert answered > 0, f"tests/compatibility/exchanges.py has no good request for {route}"
    if route != "/v1/camera":
        assert on_gpu.metrics()["cornerd_batch_size_sum"] - tasks_before >= answered
    assert info(on_gpu)["cpu_fallbacks"] == 0


@pytest.mark.parametrize(
    "query", ["range=auto&equalize=clahe", "range=40,90&equalize=global", "equalize=clahe&color=1"]
)
def test_contrast_settings_send_the_same_bytes(on_gpu, on_cpu, sample_photo, query):
    deep = b"P6 40 30 65535\n" + sample_photo.read_bytes()[: 40 * 30 * 6]
    for body in sample_photo.read_bytes(), deep:
        got, wanted = (
            urllib3.request("POST", f"{server.url}/v1/image?format=pnm&{query}", body=body)
            for server in (on_gpu, on_cpu)
        )
        assert (got.status, got.data) == (200, wanted.data)


@pytest.mark.parametrize(
    ("kinds", "query"),
    [((".jpg", ".jpg"), "equalize=global&guided=true"), ((".png", ".jpg"), "upsample=2")],
)
def test_a_homography_is_the_same_however_its_pictures_are_kept(on_gpu, on_cpu, kinds, query):
    files = [
        cv2.imencode(kind, picture[:200, :240])[1].tobytes()
        for kind, picture in zip(kinds, scenes.tilted_pair(), strict=True)
    ]

    def ask(server, route, names):
        target = f"{server.url}/v1/{route}?model=homography&max_corners=300&timeout_ms=600000"
        parts = [(name, (name, file)) for name, file in zip(names, files, strict=True)]
        return urllib3.request("POST", f"{target}&{query}", fields=parts, timeout=600).json()

    wanted = ask(on_cpu, "match", "ab")
    assert wanted["model"]
    assert ask(on_gpu, "match", "ab") == wanted
    assert ask(on_gpu, "pairs", ["image"] * 2)["pairs"][0]["model"] == wanted["model"]


def test_a_warning_follows_the_text_that_the_device_wrote(on_gpu, on_cpu):
    dim = cv2.imencode(".png", scenes.tilted_pair()[0][:100, :120].astype("uint16") * 16)[1]
    got, wanted = (
        urllib3.request("POST", f"{server.url}/v1/features", body=dim.tobytes())
        for server in (on_gpu, on_cpu)
    )
    assert wanted.json()["warnings"]
    assert wanted.json()["count"]
    assert got.data == wanted.data


def test_the_kernels_decode_a_jpeg(on_gpu, on_cpu):
    before = info(on_gpu)["images_decoded"]
    assert send(on_gpu.url, "/v1/features rocket").status == 200
    assert info(on_gpu)["images_decoded"] == before | {"gpu": before["gpu"] + 1}
    assert (info(on_gpu)["backend"], info(on_cpu)["backend"]) == ("cuda", "cpu")
