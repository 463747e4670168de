"""A client that openapi-python-client generates from openapi.yaml can call every route."""

import importlib
import io
import os
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest
import yaml

from processes import ROOT
from scenes import HEIGHT, RIG, WIDTH, npy

PACKAGE = "generated_cornerd"


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    folder = tmp_path_factory.mktemp("generated")
    command = [sys.executable, "-m", "openapi_python_client", "generate", "--fail-on-warning"]
    command += ["--path", ROOT / "openapi.yaml", "--meta", "none", "--output-path", PACKAGE]
    # It formats its output with ruff, and warns if that is not on the PATH.
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    result = subprocess.run(
        command, cwd=folder, env={**os.environ, "PATH": path}, capture_output=True, text=True
    )
    assert result.returncode == 0, result.stdout + result.stderr
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(folder)
        yield importlib.import_module(PACKAGE)


@pytest.fixture
def models(package):
    return importlib.import_module(f"{PACKAGE}.models")


@pytest.fixture
def file(package):
    types = importlib.import_module(f"{PACKAGE}.types")
    return lambda content: types.File(io.BytesIO(content), "file")


@pytest.fixture
def call(package, url):
    """call(operation, **arguments) gives the parsed reply, and notes the operation in `made`."""

    def send(operation, status=200, **arguments):
        function = importlib.import_module(f"{PACKAGE}.api.default.{operation}").sync_detailed
        reply = function(client=connected, **arguments)
        assert reply.status_code == status, reply.content[:500]
        send.made.add(operation)
        return reply.parsed

    send.made = set()
    with package.Client(url) as connected:
        yield send


def test_it_calls_every_route(call, models, file, wall, spec):
    left, right = wall
    rig = RIG.encode()

    def eyes(body, **more):
        return body(left=file(left), right=file(right), camera=[file(rig)], **more)

    found = call("features", body=file(left), max_corners=50)
    assert (found.count, len(found.descriptors), found.width) == (50, 50, WIDTH)
    batch = call("batch", body=models.BatchBody(image=[file(left), file(b"GIF89a")]))
    assert batch.results[0].corners[:50] == found.corners
    assert batch.results[1].error.status == 415
    matched = call(
        "match",
        body=models.MatchBody(a=file(left), b=file(right)),
        model=models.MatchModel.HOMOGRAPHY,
    )
    assert matched.model.matrix[0][2] / matched.model.matrix[2][2] == pytest.approx(-12, abs=0.5)
    images = [file(left), file(left), file(right)]
    (pair,) = call("pairs", body=models.PairsBody(images, pairs=file(npy([[0, 2]])))).pairs
    assert (pair.b, pair.matches, pair.model) == (2, matched.matches, None)
    points = file(npy(np.float32([found.corners[0], [np.nan] * 2])))
    flow = call("track", body=models.TrackBody(file(left), file(right), points=points))
    assert flow.tracked[0][0] == pytest.approx(found.corners[0][0] - 12, abs=0.1)
    assert flow.tracked[1] is None
    assert np.median(call("stereo", body=eyes(models.StereoBody)).disparities) == pytest.approx(
        12, abs=0.1
    )
    assert call("camera", body=file(rig), camera_id="cam1").width == WIDTH

    picture = call("image", body=file(left), color=True).payload.read()
    decoded = [cv2.imdecode(np.frombuffer(png, np.uint8), -1) for png in (picture, left)]
    np.testing.assert_array_equal(*decoded)
    dense = np.load(call("dense", body=file(left), stride=8).payload)
    assert dense.shape == (HEIGHT // 8, WIDTH // 8, 32)
    disparity = call("disparity", body=eyes(models.DisparityBody), disparities=16)
    assert np.nanmedian(np.load(disparity.payload)) == pytest.approx(12, abs=0.1)
    as_cloud = {"disparities": 16, "format_": models.DisparityFormat.PLY}
    assert call("disparity", body=eyes(models.DisparityBody), **as_cloud).payload.read(3) == b"ply"

    assert call("info").version == spec["info"]["version"]
    assert "max_corners" in call("options").routes["features"]
    assert "# TYPE cornerd_" in call("metrics")
    assert "<title>" in call("playground")
    assert yaml.safe_load(call("specification").payload) == spec
    assert call("specification_json").to_dict() == spec
    assert "<title>" in call("reference")
    call("health")
    call("readiness")
    operations = (each for path in spec["paths"].values() for each in path.values())
    assert call.made == {operation["operationId"] for operation in operations}


def test_it_sends_a_form_where_a_bare_image_would_do(call, models, file, wall):
    form = models.FeaturesFilesBody(
        file(wall[0]), points=file(b"[[90, 70]]"), camera=[file(RIG.encode())]
    )
    assert call("features", body=form, camera_id="cam0").corners == [[90, 70]]
    both = models.StereoBody(image=file(cv2.imencode(".png", np.zeros((90, 200), np.uint8))[1]))
    assert call("stereo", body=both).left.width == 100


def test_it_reads_a_refusal(call, file):
    assert call("features", 415, body=file(b"GIF89a")).type_ == "urn:cornerd:unsupported-image"
