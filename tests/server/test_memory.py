"""The server when memory is short, and over many requests."""

import json
import os
import subprocess
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.client import HTTPConnection, HTTPException
from pathlib import Path

import cv2
import numpy as np
import pytest

from processes import require, wait_until

CAMERA = b"1 OPENCV 160 120 150 150 80 60 -0.1 0.01 0 0\n"
FORM = {"Content-Type": "multipart/form-data; boundary=edge"}


def call(server, path, body=None):
    """The status and body, or (0, b"") if the connection is dropped."""
    with closing(HTTPConnection("127.0.0.1", server.port, timeout=120)) as connection:
        try:
            headers = FORM if body and body.startswith(b"--edge") else {}
            connection.request("POST" if body else "GET", path, body, headers)
            reply = connection.getresponse()
            return reply.status, reply.read()
        except (ConnectionError, HTTPException):
            return 0, b""


def form(**parts):
    head = '--edge\r\nContent-Disposition: form-data; name="{}"\r\n\r\n'
    pieces = (head.format(name).encode() + data + b"\r\n" for name, data in parts.items())
    return b"".join(pieces) + b"--edge--\r\n"


def encode(pixels, suffix=".jpg", *settings):
    return cv2.imencode(suffix, pixels, settings)[1].tobytes()


def peak_mib(server):
    status = Path(f"/proc/{server.process.pid}/status").read_text()
    return int(status.split("VmHWM:")[1].split()[0]) / 1024


def holds_nothing(server):
    return b"\ncornerd_host_memory_used_bytes 0\n" in call(server, "/metrics")[1]


@pytest.fixture
def small(sample_photo):
    return cv2.resize(cv2.imread(str(sample_photo)), (160, 120), interpolation=cv2.INTER_AREA)


def test_failing_allocations_never_give_a_wrong_reply(start_server, small, tmp_path):
    library, trigger = tmp_path / "failing.so", tmp_path / "trigger"
    source = Path(__file__).with_name("failing_allocations.c")
    subprocess.run([require("cc"), "-shared", "-fPIC", source, "-o", library], check=True)
    variables = {"LD_PRELOAD": str(library), "FAIL_WHILE_EXISTS": str(trigger)}
    server = start_server("--backend", "cpu", env=os.environ | variables)
    photo = encode(small)
    requests = [
        ("/v1/features", photo),
        ("/v1/features", encode(small, ".jpg", cv2.IMWRITE_JPEG_PROGRESSIVE, 1)),
        ("/v1/features", photo[:2000]),
        ("/v1/features", form(image=photo, points=b"[[60, 60], [70, 50]]")),
        ("/v1/image", encode(small, ".png")),
        ("/v1/image?format=jpeg", photo),
        ("/v1/match?model=homography&detector=fast", form(a=photo, b=photo)),
    ]
    wanted = [call(server, *request) for request in requests]
    wanted_lens = call(server, "/v1/features", form(image=photo, camera=CAMERA))
    assert [status for status, _ in [*wanted, wanted_lens]] == [200, 200, 422, *[200] * 5]

    trigger.touch()
    statuses = Counter()
    for turn in range(150):
        uncached = ("/v1/features", form(image=photo, camera=CAMERA + b"# %d\n" % turn))
        for request, right in zip([*requests, uncached], [*wanted, wanted_lens], strict=True):
            reply = call(server, *request)
            assert reply == right or reply[0] in (0, 503), (request[0], reply[1][:300])
            statuses[reply[0]] += 1
        status, info = call(server, "/v1/info")
        assert status in (0, 503) or len(json.loads(info)["limits"]) > 10
        assert call(server, "/metrics")[0] in (0, 200, 503)
    trigger.unlink()

    assert statuses[200] and statuses[503] and statuses[0]
    assert [call(server, *request) for request in requests] == wanted
    wait_until(lambda: holds_nothing(server), "all memory to be given back")
    assert server.stop() == 0


def test_a_crowd_of_large_images_stays_inside_a_small_budget(start_server, small):
    server = start_server("--backend", "cpu", "--host-memory", "128M", "--threads", 8)
    pixels = np.tile(small, (20, 20, 1))
    photos = [encode(pixels), encode(pixels, ".jpg", cv2.IMWRITE_JPEG_PROGRESSIVE, 1)]
    wanted = [call(server, "/v1/features", photo) for photo in photos]
    with ThreadPoolExecutor(24) as clients:
        replies = list(clients.map(lambda photo: call(server, "/v1/features", photo), photos * 12))
    for reply, right in zip(replies, wanted * 12, strict=True):
        assert right[0] == 200
        assert reply == right or reply[0] == 503
    assert any(status == 200 for status, _ in replies)
    assert peak_mib(server) < 128


def test_200_megapixels_fit_the_default_budget_and_a_small_one_says_why_not(start_server, small):
    pixels = np.zeros((12500, 16000), np.uint8)
    pixels[-200:-80, -260:-100] = small[..., 1]
    photo = encode(pixels)
    status, body = call(start_server(), "/v1/features", photo)
    corners = np.array(json.loads(body)["corners"])
    assert status == 200
    assert len(corners) and (corners >= (15730, 12290)).all()

    server = start_server("--backend", "cpu", "--host-memory", "128M")
    status, body = call(server, "/v1/features", photo)
    assert status == 413
    assert b"--host-memory" in body
    assert peak_mib(server) < 64
