"""Every call gives what its route gives, refusals included, whatever the program's locale."""

import io
import os
import re
import subprocess
from contextlib import contextmanager
from urllib.parse import parse_qsl

import numpy as np
import PIL.Image
import pytest

import exchanges
from exact_inputs import FOLDER, files
from processes import BINARY, Server, require
from summaries import RELEASES, members, opened

# Turkish has a decimal comma, and its I is not the capital of i.
LOCALES = {"C": "0.5", "tr_TR.ISO-8859-9": "0,5"}
FILES = files() | {path.name: path.read_bytes() for path in RELEASES[0].glob("stored/*.json")}
FILES["bad.json"] = b'{"descriptor": "orb", "corners": [[1.5, 2]], "descriptors": ["x"]}'
FILES["capitals.yaml"] = files()["ros.yaml"].upper()
FILES["bad.yaml"] = b"camera_matrix: [-0.5, 0, 1.5, 0, 1, 1, 0, 0, 1]\nD: [0.5, 0, 0, 0]"
for model, shape in {"omni": "1.5", "eucm": "0.6, 1.1", "ds": "-0.2, 0.6"}.items():
    FILES[f"{model}.yaml"] = (
        f"cam0:\n  camera_model: {model}\n  intrinsics: [{shape}, 150, 150, 160, 120]\n"
        "  distortion_model: none\n  distortion_coeffs: []\n  resolution: [320, 240]\n"
    ).encode()
# Mistakes that only a request can hold.
ONLY_HTTP = re.compile(
    r"GET|/v1/(absent|info)|quality=0.1&quality|image=plain image=plain$|no_such_part"
    r"|/v1/match (a=)?plain$|empty|format=(npz|json)|timeout_ms=1 |camera text"
)
MORE = """\
/v1/match?model=homography a=orb.json b=tilted
/v1/match?model=essential a=plain b=right camera=ros.yaml
/v1/features?detector=sift&max_corners=100 plain
/v1/match a=brief.json b=brief.json
/v1/match a=points.json b=points.json
/v1/match a=brief.json b=orb.json
/v1/match a=plain b=bad.json
/v1/features?detector=SHI-TOMASI&descriptor=BRIEF&orientation=EXIF plain
/v1/features?harris_k=0.3 plain
/v1/features?quality=0,5 plain
/v1/features?scale_factor=1.01 plain
/v1/features?detector=orb&descriptor=brief plain
/v1/features?stride=2 plain
/v1/features image=plain mask=cut
/v1/camera camera=capitals.yaml
/v1/camera camera=bad.yaml
/v1/camera camera=omni.yaml
/v1/camera camera=eucm.yaml
/v1/camera camera=ds.yaml
/v1/image image=plain camera=omni.yaml
/v1/features?undistort=points image=plain camera=ds.yaml
/v1/camera camera=text
/v1/camera?camera=ros.yaml
/v1/stereo left=plain right=right
/v1/stereo image=plain
/v1/disparity?disparities=16 image=plain
/v1/stereo left=plain right=blank camera=ideal_rig.yaml"""
OPEN = [line for line in exchanges.open_requests() if not ONLY_HTTP.search(line)]
# A call has no body, and so no limit on one.
LIMITED = [
    line for line in exchanges.GUARDED.splitlines() if exchanges.TOKEN in line and "ppm" not in line
]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    written = tmp_path_factory.mktemp("files")
    for name, content in FILES.items():
        (written / name).write_bytes(content)
    return written


@pytest.fixture(scope="module", params=LOCALES)
def environment(request, tmp_path_factory):
    locales = tmp_path_factory.mktemp("locales")
    if request.param != "C":
        source, charmap = request.param.split(".")
        command = [require("localedef"), "-i", source, "-f", charmap, locales / request.param]
        subprocess.run(command, check=True)
    return os.environ | {"LOCPATH": str(locales), "LC_ALL": request.param}


def words_of(line, folder):
    target, *inputs = (word for word in line.split() if ":" not in word)
    route, _, query = target.removeprefix("/v1/").partition("?")
    yield route
    yield from (f"{name}={value}" for name, value in parse_qsl(query))
    for word in inputs:
        part, _, name = word.rpartition("=")
        yield f"{part or ('camera' if route == 'camera' else 'image')}@{folder / name}"


@contextmanager
def calling(flags, environment, folder):
    """Yields a function from a request to the members of its call's result."""
    names = (str(flag).removeprefix("--").replace("-", "_") for flag in flags[::2])
    options = [f"{name}={value}" for name, value in zip(names, flags[1::2], strict=True)]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(
        [BINARY.with_name("caller"), *options], env=environment, **pipes
    ) as caller:

        def call(line):
            print(*words_of(line, folder), sep="\t", file=caller.stdin, flush=True)
            result = {}
            while member := caller.stdout.readline().rstrip("\n"):
                name, kind, digits = member.split(" ")
                data = bytes.fromhex(digits)
                result[name] = data.decode() if kind == "text" else np.frombuffer(data, kind)
            return result

        assert caller.stdout.readline().strip() == LOCALES[environment["LC_ALL"]]
        yield call
    assert caller.returncode == 0


def reply_members(url, line):
    """A reply's members, named as the caller names a result's."""
    route = re.match(r"/v1/(\w+)", line)[1]
    if route in ("features", "batch", "match", "pairs", "stereo", "track"):
        line = re.sub(r"^(/v1/\w+)\??", r"\1?format=npz&", line)
    reply = exchanges.send(url, line, **FILES)
    if reply.status != 200:
        found = members({"error": reply.json()})
    elif route == "image":
        picture = PIL.Image.open(io.BytesIO(reply.data))
        found = {"width": picture.width, "height": picture.height, "pixels": np.array(picture)}
        if "format=" in line:
            found["file"] = np.frombuffer(reply.data, np.uint8)
    elif route == "disparity" and "format=" in line:
        found = {"file": np.frombuffer(reply.data, np.uint8)}
    elif route == "disparity":
        values = np.load(io.BytesIO(reply.data))
        found = {"width": values.shape[1], "height": values.shape[0], "values": values}
    else:
        found = opened(reply.data)
    if "lost" in found:
        found["lost"] = ",".join(["", *found["lost"]])
    if "array" in found:
        found["rows"], found["columns"], _ = found["array"].shape
    return {
        name: str(value).removeprefix("urn:cornerd:") if name.endswith("error/type") else value
        for name, value in found.items()
        if value is not None and not name.endswith(("error/title", "error/status"))
    }


def assert_call_equals_route(call, url, line):
    result, reply = call(line), reply_members(url, line)
    assert result.keys() == reply.keys(), result.get("error/detail")
    if "format=jpeg" in line:
        del reply["pixels"]
    for name, value in reply.items():
        if isinstance(result[name], str):
            assert result[name] == str(value)
        else:
            np.testing.assert_array_equal(result[name], np.ravel(value), name)


@contextmanager
def both(flags, environment, folder):
    server = Server(folder / "log", *flags)
    try:
        with calling(flags, environment, folder) as call:
            yield call, server.url
    finally:
        server.stop()


@pytest.fixture(scope="module")
def unlimited(environment, folder):
    with both(["--cameras", FOLDER], environment, folder) as pair:
        yield pair


@pytest.fixture(scope="module")
def limited(environment, folder):
    flags = exchanges.TIGHT_FLAGS.replace("--max-body-bytes 200k", "").split()
    with both(flags, environment, folder) as pair:
        yield pair


@pytest.mark.parametrize("line", OPEN + exchanges.UNRELEASED + MORE.splitlines())
def test_a_call_equals_its_route(unlimited, line):
    assert_call_equals_route(*unlimited, line)


@pytest.mark.parametrize("line", LIMITED)
def test_an_engine_has_the_servers_limits(limited, line):
    assert_call_equals_route(*limited, line)
