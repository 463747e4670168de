"""Requests that are wrong, or nearly so: what is said of them, and how soon."""

import json
import subprocess

import cv2
import numpy as np
import pytest
import urllib3

from processes import require
from scenes import HEIGHT, RIG, WIDTH, npy

CAMERA = (
    b"camera_matrix: [500, 0, 320, 0, 500, 240, 0, 0, 1]\ndistortion_coefficients: [0.1, 0, 0, 0]"
)
SIZELESS_RIG = b"""
M1: [500, 0, 320, 0, 500, 240, 0, 0, 1]
M2: [500, 0, 320, 0, 500, 240, 0, 0, 1]
D1: [0, 0, 0, 0]
D2: [0, 0, 0, 0]
R: [0, 0, 0]
T: [-0.1, 0, 0]
"""


def blank(width, height):
    return b"P5 %d %d 255\n" % (width, height) + bytes(width * height)


def stored(count, **more):
    corners, descriptors = [[1, 2]] * count, ["ab" * 32] * count
    reply = {**more, "descriptor": "orb", "corners": corners, "descriptors": descriptors}
    return json.dumps(reply).encode()


def send(server, route, parts):
    fields = [(name, (name, content)) for name, content in parts]
    return urllib3.request("POST", f"{server.url}/v1/{route}", fields=fields)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["-d", "@PHOTO"], "curl -d"),
        (["-d", "@photo.jpg"], "JPEG was sent as text, as by curl -d"),
        (["-d", "@photo.ppm"], "PPM was sent as text, as by curl -d"),
        (["-d", "image=@PHOTO"], "URL-encoded"),
        (["--data-urlencode", "@PHOTO"], "URL-encoded"),
        (["--data-urlencode", "photo@photo.jpg"], "URL-encoded"),
        (["-F", "image=PHOTO"], "-F image=@"),
        (["-F", "image=@PHOTO", "-H", "Content-Type: image/jpeg"], "another Content-Type"),
        (["-F", "image=@PHOTO", "-F", "camera=rig.yaml"], "-F camera=@"),
        (["-F", "image=@PHOTO", "-F", "points=points.json"], "after an @"),
    ],
)
def test_slips_with_curl_are_named(url, tmp_path, wall, arguments, words):
    (tmp_path / "PHOTO").write_bytes(wall[0])
    for name in "photo.jpg", "photo.ppm":
        cv2.imwrite(str(tmp_path / name), cv2.imread(str(tmp_path / "PHOTO")))
    command = [require("curl"), "-s", *arguments, f"{url}/v1/features"]
    reply = subprocess.run(command, cwd=tmp_path, capture_output=True, check=True)
    assert words in json.loads(reply.stdout)["detail"]


@pytest.mark.parametrize("route", ["camera", "match"])
def test_other_routes_name_a_url_encoded_form(url, route):
    form = {"fields": {"camera": CAMERA}, "encode_multipart": False}
    reply = urllib3.PoolManager().request("POST", f"{url}/v1/{route}", **form)
    assert reply.status == 400
    assert "URL-encoded" in reply.json()["detail"]


@pytest.mark.parametrize("suffix", [".png", ".pnm"])
@pytest.mark.parametrize("depth", [np.uint8, np.uint16])
@pytest.mark.parametrize("colour", [[1], [1, 0, 0]])
def test_the_faintest_mask_allows_corners(post, wall, suffix, depth, colour):
    mask = np.zeros((HEIGHT, WIDTH, len(colour)), depth)
    mask[:, :300] = colour
    parts = [("image", wall[0]), ("mask", cv2.imencode(suffix, mask)[1].tobytes())]
    assert post("features", parts).data == post("features", wall[0], roi=f"0,0,300,{HEIGHT}").data


def test_points_are_counted_before_anything_is_parsed(start_server):
    server = start_server("--max-points", 3)
    decoys = {"note": '\\"[1,2,3,4,5]\\', "extra": dict.fromkeys("abcde", 0)}
    assert send(server, "match", [("a", stored(3, **decoys)), ("b", stored(1))]).status == 200
    unparsable = stored(4, **decoys)[:-1]
    reply = send(server, "match", [("a", b"{ not JSON"), ("b", unparsable)])
    assert (reply.status, reply.json()["detail"][:8]) == (413, "part 'b'")
    for count, status in ((3, 200), (4, 413)):
        points = json.dumps([[1, 2, 3]] * count).encode()
        assert (
            send(server, "features", [("image", blank(9, 9)), ("points", points)]).status == status
        )


def test_no_map_is_built_for_a_request_past_a_limit(start_server):
    limits = ["--max-dense-bytes", 100 * 100 * 32, "--max-pixels", 200 * 200, "--max-points", 1]
    server = start_server(*limits)
    fitting, large, huge = blank(100, 100), blank(101, 100), blank(201, 200)
    small_map, large_map = (npy(np.zeros((100, side, 2), np.float32)) for side in (100, 101))
    for route, parts in [
        ("dense", [("image", large), ("camera", CAMERA)]),
        ("dense", [("image", fitting), ("camera", large_map)]),
        ("features", [("image", fitting), ("camera", CAMERA), ("mask", huge)]),
        ("features", [("image", fitting), ("camera", CAMERA), ("points", b"[[1, 1], [2, 2]]")]),
        ("match", [("a", fitting), ("b", huge), ("camera", CAMERA)]),
        ("stereo", [("left", fitting), ("right", huge), ("camera", RIG.encode())]),
    ]:
        assert send(server, route, parts).status == 413
    assert server.metrics()["cornerd_map_cache_builds_total"] == 0
    assert send(server, "dense", [("image", fitting), ("camera", CAMERA)]).status == 200
    assert send(server, "dense", [("image", large), ("camera", small_map)]).status == 200


@pytest.mark.parametrize(("cache", "builds"), [("8M", 2), ("1M", 4)])
def test_metrics_show_maps_that_are_built_again(start_server, wall, cache, builds):
    server = start_server("--map-cache-memory", cache)
    small = ("a", blank(80, 80))
    send(server, "features", [("image", small[1]), ("camera", CAMERA)])
    parts = [small, ("b", wall[0]), ("camera", CAMERA)]
    replies = {send(server, "match", parts).data for _ in range(3)}
    assert [json.loads(reply)["b"]["count"] > 100 for reply in replies] == [True]
    assert server.metrics()["cornerd_map_cache_builds_total"] == builds


def test_a_calibration_fails_a_batch_and_a_size_only_its_image(post, wall, bodies):
    images = [("image", wall[0]), ("image", blank(9, 9))]
    too_long = CAMERA.ljust(2**20 + 1)
    assert "calibration" in post("batch", [*images, ("camera", too_long)], 413).json()["detail"]
    post("batch", [*images, ("camera", too_long[:-1])])
    good, other = post("batch", [*images, ("camera", bodies["camera"])]).json()["results"]
    assert good["count"] > 100
    assert other["error"]["type"] == "urn:cornerd:size-mismatch"


def test_a_rig_with_no_sizes_needs_two_images_of_one_size(post, wall):
    rig = ("camera", SIZELESS_RIG)
    post("stereo", [("left", wall[0]), ("right", wall[1]), rig])
    reply = post("stereo", [("left", wall[0]), ("right", blank(320, 240)), rig], 422)
    assert "640x480 and the right one 320x240" in reply.json()["detail"]
