"""A request that a release answered gets the same members, or else ones that are true."""

import io
import socket
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPResponse

import numpy as np
import PIL.Image
import pytest

from exact_inputs import DEPTH_TIMES_DISPARITY, HEIGHT, TILT, true_disparity
from exchanges import reply_summary, send
from processes import wait_until
from summaries import assert_kept, members, opened, recorded

FORMATS = pytest.mark.parametrize("form", ["json", "npz"])


@recorded("replies")
def test_a_reply_keeps_its_members(open_url, key, released):
    assert_kept(released, reply_summary(open_url, key))


@recorded("guarded_replies")
def test_tokens_and_limits_refuse_alike(guarded_url, key, released):
    assert_kept(released, reply_summary(guarded_url, key))


def arrays(url, line):
    return {name: np.array(value) for name, value in members(opened(send(url, line).data)).items()}


def homogeneous(points):
    return np.column_stack([points, np.ones(len(points))])


def mapped(matrix, points):
    images = homogeneous(points) @ matrix.T
    return images[:, :2] / images[:, 2:]


@FORMATS
@pytest.mark.parametrize("inlier_px", [1, 3])
def test_a_homography_is_true(open_url, form, inlier_px):
    query = f"model=homography&format={form}&inlier_px={inlier_px}"
    reply = arrays(open_url, f"/v1/match?{query} a=tilted b=plain")
    a, b = reply["a/corners"][reply["matches"][:, 0]], reply["b/corners"][reply["matches"][:, 1]]
    assert np.abs(mapped(reply["model/matrix"], a) - mapped(TILT, a)).max() < 0.1
    errors = np.linalg.norm(mapped(TILT, a) - b, axis=1)
    inliers = reply["model/inliers"]
    assert inliers.sum() > 200
    assert inliers[errors < inlier_px - 0.2].all()
    assert not inliers[errors > inlier_px + 0.2].any()


@FORMATS
def test_a_fundamental_matrix_is_true(open_url, form):
    reply = arrays(open_url, f"/v1/match?model=fundamental&format={form} a=plain b=right")
    a = reply["a/corners"][reply["matches"][:, 0]]
    partners = a - np.outer(true_disparity(a[:, 1]), [1, 0])
    lines = homogeneous(a) @ reply["model/matrix"].T
    errors = np.abs((lines * homogeneous(partners)).sum(1)) / np.hypot(*lines[:, :2].T)
    assert errors.max() < 0.5
    assert reply["model/inliers"].sum() > 300


@FORMATS
@pytest.mark.parametrize(
    "parts", ["camera=ideal_rig.yaml", "left_map=still.npy right_map=still.npy"]
)
def test_stereo_matches_are_true(open_url, form, parts):
    reply = arrays(open_url, f"/v1/stereo?format={form} left=plain right=right {parts}")
    left = reply["left/corners"][reply["matches"][:, 0]]
    right = reply["right/corners"][reply["matches"][:, 1]]
    truth = true_disparity(left[:, 1])
    assert len(left) == len(reply["distances"]) > 300
    assert np.abs(left[:, 1] - right[:, 1]).max() <= 3
    assert np.mean(np.abs(reply["disparities"] - truth) < 0.25) > 0.8
    assert reply["row_error_px"] < 0.2
    if "camera" in parts:
        rays = homogeneous((left - [159.5, (HEIGHT - 1) / 2]) / 300)
        points = rays * (DEPTH_TIMES_DISPARITY / truth)[:, None]
        assert np.median(np.linalg.norm(reply["points"] - points, axis=1)) < 0.02


def test_a_jpeg_picture_shows_the_picture(open_url):
    lossy, exact = (
        np.array(PIL.Image.open(io.BytesIO(send(open_url, line).data)), int)
        for line in ("/v1/image?format=jpeg rocket", "/v1/image rocket")
    )
    assert np.abs(lossy - exact).mean() < 2


def test_a_stalled_upload_is_a_408(start_server):
    server = start_server("--client-timeout", "200ms")
    with socket.create_connection(("127.0.0.1", server.port)) as stalled:
        stalled.sendall(b"POST /v1/features HTTP/1.1\r\nHost: a\r\nContent-Length: 9\r\n\r\nP5")
        reply = HTTPResponse(stalled)
        reply.begin()
        assert (reply.status, opened(reply.read())["type"]) == (408, "urn:cornerd:upload-timeout")


def test_a_full_server_is_a_503(start_server):
    server = start_server("--max-connections", 1)
    # Two clients that keep sending cannot both have the one slot for long.
    with ThreadPoolExecutor(2) as clients:
        for _ in range(1000):
            replies = clients.map(send, [server.url] * 2, ["/v1/features rocket"] * 2)
            reply = max(replies, key=lambda each: each.status)
            if reply.status != 200:
                break
    assert (reply.status, reply.json()["type"]) == (503, "urn:cornerd:overloaded")
    assert reply.headers["Retry-After"] == "1"


def test_a_draining_server_is_not_ready_but_serves(start_server):
    server = start_server("--drain-delay", "10m")
    server.process.terminate()
    wait_until(lambda: send(server.url, "GET /readyz").status == 503, "the drain to begin")
    assert send(server.url, "GET /healthz").status == 200
    assert send(server.url, "/v1/features plain").status == 200
    server.process.kill()
