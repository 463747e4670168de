"""openapi.yaml and the running server say the same."""

import subprocess
import sys
from pathlib import Path

import pytest
import urllib3

from processes import ROOT

ROUTES = [
    *("features", "batch", "image", "dense", "match", "stereo", "camera", "pairs", "track"),
    "disparity",
]
NEED_A_CAMERA = {"camera", "camera_id", "view", "undistort"}


def parameters_of(spec, route):
    shared = spec["components"]["parameters"]
    listed = spec["paths"][f"/v1/{route}"]["post"]["parameters"]
    entries = [shared[entry["$ref"].split("/")[-1]] for entry in listed]
    return {entry["name"]: entry["schema"] for entry in entries}


def edge_values(schema):
    """Values at the edge of what a schema allows, and values just past it."""
    if "enum" in schema:
        return schema["enum"], ["7"]
    if schema["type"] == "boolean":
        return ["true", "false"], ["2"]
    if schema["type"] == "string":
        return schema.get("examples", []), ["", "x" * 256]
    step = 1 if schema["type"] == "integer" else 0.001
    low = schema["minimum"] if "minimum" in schema else schema["exclusiveMinimum"] + step
    return [low, schema["maximum"]], [low - step, schema["maximum"] + step]


def test_the_binary_serves_this_file_and_version(url, spec):
    served = urllib3.request("GET", f"{url}/openapi.yaml").data
    assert served == (ROOT / "openapi.yaml").read_bytes()
    assert urllib3.request("GET", f"{url}/v1/info").json()["version"] == spec["info"]["version"]


def test_every_path_answers_as_described(url, spec, check_reply, post, bodies):
    for path, methods in spec["paths"].items():
        if "post" in methods:
            route = path.removeprefix("/v1/")
            assert route in ROUTES
            assert "dur=" in post(route, bodies[route]).headers["Server-Timing"]
            post(route, b"", status=400)
        else:
            reply = urllib3.request("GET", url + path)
            assert reply.status == 200, path
            check_reply(path, "get", reply)


@pytest.mark.parametrize("route", ROUTES)
def test_the_table_of_options_is_the_one_described(url, spec, post, route):
    table = urllib3.request("GET", f"{url}/v1/options").json()
    assert list(table["routes"]) == ROUTES
    described = parameters_of(spec, route)
    assert set(table["routes"][route]) == set(described)
    varying = {name for detector in table["detectors"].values() for name in detector["defaults"]}
    for name, option in table["routes"][route].items():
        schema = described[name]
        choices, allowed = set(option.get("choices", [])), set(schema.get("enum", []))
        assert allowed <= choices, name
        for choice in choices - allowed:  # it makes no sense on this route, and is told why
            assert f"{name}={choice}" in post(route, b"", 400, **{name: choice}).json()["detail"]
        for bound in ("minimum", "exclusiveMinimum", "maximum"):
            assert option.get(bound) == schema.get(bound), name
        if name not in varying and option["type"] != "text":
            assert option.get("default") == schema.get("default"), name


@pytest.mark.parametrize("route", ROUTES)
def test_ranges_and_choices_end_where_described(spec, post, bodies, route):
    for name, schema in parameters_of(spec, route).items():
        allowed, refused = edge_values(schema)
        for value in refused:
            assert name in post(route, bodies[route], 400, **{name: value}).json()["detail"]
        for value in [] if name in NEED_A_CAMERA else allowed:
            also = {"detector": "fast"} if value == "brief" else {}
            also |= {"model": "homography"} if name == "guided" else {}
            camera = [("camera", bodies["camera"])] if value == "essential" else None
            body = bodies[route] + camera if camera else bodies[route]
            reply = post(route, body, None, **{name: value}, **also)
            assert reply.status == 200 or (name, reply.status) == ("timeout_ms", 504), reply.data


@pytest.mark.parametrize("route", ROUTES)
def test_described_defaults_are_the_servers(spec, post, bodies, route):
    listed = parameters_of(spec, route)
    defaults = {name: schema["default"] for name, schema in listed.items() if "default" in schema}
    assert post(route, bodies[route], **defaults).data == post(route, bodies[route]).data


def test_schemathesis_finds_no_fault(url, tmp_path):
    settings = Path(__file__).with_name("schemathesis.toml")
    command = [sys.executable, "-m", "schemathesis.cli", "--config-file", settings, "run"]
    result = subprocess.run(
        [*command, f"{url}/openapi.yaml"], cwd=tmp_path, capture_output=True, text=True
    )
    assert result.returncode == 0, result.stdout + result.stderr
    assert "passed" in result.stdout
