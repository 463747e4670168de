"""Fixtures for the tests of the HTTP contract."""

from urllib.parse import urlencode

import cv2
import numpy as np
import pytest
import urllib3
import yaml
from jsonschema_rs import Draft202012Validator

from processes import ROOT
from scenes import HEIGHT, LENS, RIG, WIDTH


@pytest.fixture(scope="session")
def spec():
    return yaml.safe_load((ROOT / "openapi.yaml").read_text())


@pytest.fixture(scope="session")
def check_reply(spec):
    """Asserts that openapi.yaml allows a reply's status, type and body."""

    def check(path, method, reply):
        responses = spec["paths"][path][method]["responses"]
        described = responses.get(str(reply.status)) or responses[f"{reply.status // 100}XX"]
        if "$ref" in described:
            described = spec["components"]["responses"][described["$ref"].split("/")[-1]]
        if "content" in described:
            media = described["content"][reply.headers["Content-Type"].split(";")[0]]
            if "json" in reply.headers["Content-Type"]:
                Draft202012Validator(
                    {"components": spec["components"], **media["schema"]}
                ).validate(reply.json())

    return check


@pytest.fixture(scope="session")
def post(url, check_reply):
    """post(route, bytes or [(part, bytes)], **parameters) gives a reply that the spec allows."""
    pool = urllib3.PoolManager(retries=False)

    def send(route, body, status=200, **parameters):
        target = f"{url}/v1/{route}?{urlencode(parameters)}"
        if isinstance(body, bytes):
            reply = pool.request("POST", target, body=body)
        else:
            reply = pool.request("POST", target, fields=[(n, (n, data)) for n, data in body])
        assert status in (None, reply.status), reply.data[:500]
        check_reply(f"/v1/{route}", "post", reply)
        return reply

    return send


@pytest.fixture(scope="session")
def wall():
    """Two colour PNGs for RIG. The second is the first, moved 12 pixels to the left."""
    blocks = np.random.default_rng(1).integers(0, 256, (HEIGHT // 12, 60, 3), np.uint8)
    wide = cv2.GaussianBlur(blocks.repeat(12, 0).repeat(12, 1), (3, 3), 0)
    return [cv2.imencode(".png", wide[:, x : x + WIDTH])[1].tobytes() for x in (0, 12)]


@pytest.fixture(scope="session")
def bodies(wall):
    """A good body for each route."""
    left, right = wall
    return {
        "features": left,
        "batch": [("image", left), ("image", b"GIF89a"), ("image", right)],
        "image": left,
        "dense": left,
        "match": [("a", left), ("b", right)],
        "pairs": [("image", left), ("image", b"GIF89a"), ("image", right)],
        "track": [("a", left), ("b", right)],
        "stereo": [("left", left), ("right", right), ("camera", RIG.encode())],
        "disparity": [("left", left), ("right", right), ("camera", RIG.encode())],
        "camera": f"cam0:\n{LENS}".encode(),
    }
