"""Stored features as npz, in the forms that numpy saves."""

import io
import zipfile

import numpy as np
import pytest

import scenes


@pytest.fixture(scope="module", params=["orb", "sift"])
def stored(request, post, wall):
    """A reply as npz, its arrays, and what /v1/match makes of the same reply as JSON."""
    settings = {"detector": request.param, "max_corners": 200}
    file = post("features", wall[0], format="npz", **settings).data
    as_json = post("features", wall[0], **settings).data
    return file, dict(np.load(io.BytesIO(file))), match(post, as_json, wall)


def match(post, file, wall, status=200):
    sides = [("a", file), ("b", wall[1])]
    return post("match", sides, status, model="homography", max_corners=200).json()


def compressed(arrays):
    file = io.BytesIO()
    np.savez_compressed(file, **arrays)
    return file.getvalue()


def test_it_gives_what_json_gives(post, wall, stored):
    file, arrays, wanted = stored
    changed = arrays | {
        "corners": arrays["corners"].astype(">f8").reshape(-1, 1, 2),
        "descriptors": np.asfortranarray(arrays["descriptors"]),
        "descriptor": np.bytes_(arrays["descriptor"].item().upper()),
        "width": np.array([640.0]),
        "notes": np.array([{"any": "object"}]),
    }
    assert wanted["model"]
    for each in (file, file + b"\r\n", scenes.npz(**arrays), compressed(changed)):
        assert match(post, each, wall) == wanted


def test_rows_that_are_not_valid_match_nothing(post, wall, stored):
    _, arrays, _ = stored
    valid = np.arange(len(arrays["corners"])) % 2 == 0
    reply = match(post, scenes.npz(**arrays, valid=valid), wall)
    assert [row is not None for row in reply["a"]["descriptors"]] == valid.tolist()
    assert {first % 2 for first, _ in reply["matches"]} == {0}


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"descriptor": None}, "need 'corners', 'descriptors' and a 'descriptor'"),
        ({"descriptor": 7}, "need 'corners', 'descriptors' and a 'descriptor'"),
        ({"detector": "surf"}, "'detector' must be"),
        ({"width": -1}, "'width' must be a whole number"),
        ({"corners": np.zeros((3, 3))}, "'corners' must be numbers of shape (n, 2)"),
        ({"corners": np.full((3, 2), np.nan)}, "entry 0 of 'corners'"),
        ({"corners": np.zeros((3, 2), np.float16)}, "'corners': the array must hold"),
        ({"descriptors": np.zeros((3, 32), np.float32)}, "'descriptors' must be uint8"),
        ({"descriptors": np.zeros((4, 32), np.uint8)}, "each of the 3 corners"),
        ({"descriptors": np.zeros((3, 20), np.uint8)}, "must be 32 for orb"),
        ({"levels": [0, 1, 0.5]}, "entry 2 of 'levels'"),
        ({"scores": np.zeros(10**6)}, "'scores' must be numbers of shape (3,)"),
    ],
)
def test_a_wrong_member_is_named(post, wall, change, words):
    good = {"descriptor": "orb", "corners": np.ones((3, 2)), "descriptors": np.ones((3, 32), "u1")}
    arrays = {name: value for name, value in (good | change).items() if value is not None}
    detail = match(post, compressed(arrays), wall, 400)["detail"]
    assert detail.startswith("part 'a'")
    assert words in detail


def test_damage_is_noticed(post, wall, stored):
    file, arrays, _ = stored
    for whole in (file, compressed(arrays)):
        with zipfile.ZipFile(io.BytesIO(whole)) as archive:
            inside = archive.getinfo("descriptors.npy").header_offset + 1000
        flipped = whole[:inside] + bytes([whole[inside] ^ 1]) + whole[inside + 1 :]
        for damaged in (flipped, whole[:-10], whole[:200] + whole[300:]):
            assert "damaged or cut off" in match(post, damaged, wall, 400)["detail"]


@pytest.mark.parametrize("count", [100_001, 5_000_000])
def test_too_many_corners_are_refused(post, wall, count):
    arrays = {"descriptor": "orb", "corners": np.zeros((count, 2), "u1"), "descriptors": 0}
    assert "--max-points" in match(post, compressed(arrays), wall, 413)["detail"]
