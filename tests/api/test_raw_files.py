"""PGM and PPM files are read where they lie, and still give what a decoded file gives."""

import cv2
import numpy as np
import pytest
import urllib3

REQUESTS = [
    ("features", {}),
    ("features", {"filter": "blue", "detector": "orb"}),
    ("features", {"range": "auto", "equalize": "clahe"}),
    ("image", {"format": "png"}),
    ("image", {"format": "pnm"}),
    ("batch", {}),
    ("match", {"model": "homography"}),
    ("pairs", {"model": "homography"}),
    ("track", {"refill": "true"}),
    ("stereo", {}),
    ("disparity", {"disparities": 16, "format": "ply"}),
]


def saved_as(body, suffix, flags):
    if not isinstance(body, bytes):
        return [(name, saved_as(part, suffix, flags)) for name, part in body]
    if not body.startswith(b"\x89PNG"):
        return body
    return cv2.imencode(suffix, cv2.imdecode(np.frombuffer(body, np.uint8), flags))[1].tobytes()


@pytest.mark.parametrize(
    ("suffix", "flags"), [(".pgm", cv2.IMREAD_GRAYSCALE), (".ppm", cv2.IMREAD_COLOR)]
)
@pytest.mark.parametrize(("route", "parameters"), REQUESTS)
def test_a_raw_file_gives_what_its_png_gives(post, bodies, route, parameters, suffix, flags):
    raw, png = (saved_as(bodies[route], each, flags) for each in (suffix, ".png"))
    assert post(route, raw, **parameters).data == post(route, png, **parameters).data


def test_raw_files_count_as_the_hosts(start_server, wall):
    server = start_server("--backend", "cpu")
    grey = saved_as(wall[0], ".pgm", cv2.IMREAD_GRAYSCALE)
    fields = [(name, (name, grey)) for name in ("a", "b")]
    target = f"http://127.0.0.1:{server.port}/v1/match?model=homography"
    assert urllib3.request("POST", target, fields=fields).status == 200
    assert server.metrics()['cornerd_images_total{path="host"}'] == 2
