"""Short forms of replies and results, member by member, so that a new member breaks nothing."""

import dataclasses
import hashlib
import io
import json
import re
from pathlib import Path

import numpy as np
import PIL.Image
import pytest

RELEASES = sorted((Path(__file__).parent / "releases").glob("*"))
LONGEST_LITERAL = 16
# These may change from release to release, so only their type is kept.
FREE = r"(.*/)?detail|model/(matrix|inliers)"
FREE_IN_STEREO = "matches|distances|disparities|points|row_error_px"


def recorded(name):
    """Runs a test for each entry of this recording in each release, as `key` and `released`."""
    entries = [
        pytest.param(key, value, id=f"{release.name} {key}")
        for release in RELEASES
        for key, value in recording(release, name).items()
    ]
    return pytest.mark.parametrize(("key", "released"), entries)


def recording(release, name):
    return json.loads((release / f"{name}.json").read_text())


def digest(content):
    return hashlib.sha256(content).hexdigest()[:8]


def members(value, name=""):
    """The leaves of nested dictionaries, dataclasses and lists of them, under npz's names."""
    if dataclasses.is_dataclass(value):
        value = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    elif isinstance(value, list) and value and isinstance(value[0], dict):
        value = dict(enumerate(value))
    if not isinstance(value, dict):
        return {name: value}
    prefix = f"{name}/" if name else ""
    return {
        path: leaf
        for key, inner in value.items()
        for path, leaf in members(inner, f"{prefix}{key}").items()
    }


def _type_of(value):
    if isinstance(value, np.ndarray):
        return f"{value.dtype.name}{list(value.shape[1:])}"
    if isinstance(value, list):
        return f"[{_type_of(value[0])}]"
    return "number" if type(value) in (int, float) else type(value).__name__


def _short(name, value):
    if name.startswith("rectification/"):
        # The last digits follow the system's trigonometry. Adding zero turns -0 into 0.
        return _type_of(value) + digest((np.round(np.array(value, float), 6) + 0).tobytes())
    if isinstance(value, np.ndarray) and value.ndim:
        shape = "x".join(map(str, value.shape))
        return f"{value.dtype.name}:{shape}:{digest(json.dumps(value.tolist()).encode())}"
    if isinstance(value, np.ndarray):
        return f"{value.dtype.kind}:{value.item()}"
    text = json.dumps(value, separators=(",", ":")).replace('"', "'")
    return text if len(text) <= LONGEST_LITERAL and " " not in text else digest(text.encode())


def summary(value):
    """A word for each member."""
    leaves = members(value)
    free = f"{FREE}|{FREE_IN_STEREO}" if "disparities" in leaves else FREE
    return " ".join(
        f"{name}={_type_of(leaf) if re.fullmatch(free, name) else _short(name, leaf)}"
        for name, leaf in leaves.items()
    ).replace(", ", ",")


def assert_kept(released, current):
    lost = set(released.split()) - set(current.split())
    assert not lost, f"{sorted(lost)} changed; the members are now {current}"


def opened(body):
    """What a program reads from a body. Compressed bytes follow the compressor's version."""
    if body.startswith(b"{"):
        return json.loads(body)
    if body.startswith(b"PK"):
        return dict(np.load(io.BytesIO(body)))
    if body.startswith(b"\x93NUMPY"):
        return {"array": np.load(io.BytesIO(body))}
    picture = PIL.Image.open(io.BytesIO(body))
    heading = {"format": picture.format, "mode": picture.mode, "size": picture.size}
    return heading if picture.format == "JPEG" else heading | {"pixels": np.array(picture)}
