"""Points, in every form in which people save them, on every route that takes them."""

import io
import json

import numpy as np
import pytest

from scenes import npy

POINTS = np.array([[100, 120], [250, 61], [3, 4], [200, 200]])


def text(value):
    return json.dumps(value).encode()


def npy_of_version(array, version):
    file = io.BytesIO()
    np.lib.format.write_array(file, array, version)
    return file.getvalue()


def npz(save=np.savez, **members):
    file = io.BytesIO()
    save(file, **members)
    return file.getvalue()


FORMS = {
    "OpenCV's JSON": text(POINTS[:, None].tolist()),
    "laid out": json.dumps(POINTS.astype(float).tolist(), indent="\t")
    .replace("\n", "\r\n")
    .encode(),
    "long numbers": b"[[1e2, 1.2E+2], [2500e-1, 61.000000000000000001], [3, 4], [200, 200]] \n",
    "other members": text({'a"]': [{"b": [True, {}]}, [], "\\"], "corners": POINTS.tolist()}),
    "UTF-16": json.dumps(POINTS.tolist()).encode("utf-16"),
    **{kind: npy(POINTS.astype(kind)) for kind in ("f4", "f8", ">f4", "i4", "i8", "i2", "u1")},
    "OpenCV's array": npy(POINTS[:, None].astype("f4")),
    "Fortran order": npy(np.array([POINTS[:, 0], POINTS[:, 1]], float).T),
    "both": npy(np.asfortranarray(POINTS[:, None])),
    "version 2": npy_of_version(POINTS, (2, 0)),
    "version 3": npy_of_version(POINTS, (3, 0)),
    "features": text({"count": 4, "corners": POINTS.tolist()}),
    "tracks": text({"corners": [], "tracked": POINTS[:1].tolist(), "added": POINTS[1:].tolist()}),
    "npz of features": npz(np.savez_compressed, corners=POINTS),
    "npz of tracks": npz(corners=POINTS[::-1], tracked=POINTS[:3], added=POINTS[3:]),
}


@pytest.fixture(params=["features", "image", "track"])
def send(request, post, wall):
    route = request.param
    frames = [("a", wall[0]), ("b", wall[1])] if route == "track" else [("image", wall[0])]
    query = {"draw": "true", "format": "pnm"} if route == "image" else {}
    return lambda points, status=200: post(route, [*frames, ("points", points)], status, **query)


def test_every_form_gives_the_same(send):
    wanted = send(text(POINTS.tolist())).data
    assert [name for name, form in FORMS.items() if send(form).data != wanted] == []
    assert send(text(POINTS[1:].tolist())).data != wanted


def test_decimals_are_rounded_as_numpy_rounds_them(post, wall):
    random = np.random.default_rng(0)
    values = random.uniform(-9, 600, (18, 10, 2))
    points = [[round(x, places), y] for places, rows in enumerate(values) for x, y in rows.tolist()]
    parts = [("image", wall[0]), ("points", text(points))]
    reply = np.load(io.BytesIO(post("features", parts, format="npz").data))
    np.testing.assert_array_equal(reply["corners"], np.float32(points))


def test_every_empty_list_gives_the_same(send):
    wanted = send(b"[]").data
    for shape in [(0,), (0, 2), (0, 1, 2)]:
        assert send(npy(np.zeros(shape))).data == wanted


def test_every_null_gives_the_same(send):
    wanted = send(b"[null, [100, 120]]").data
    for form in (b"[[null, null], [100, 120]]", b"[[null], [[100, 120]]]"):
        assert send(form).data == wanted
    assert send(npy(np.array([[np.nan, np.nan], [100, 120]]))).data == wanted


@pytest.mark.parametrize(
    ("points", "mention"),
    [
        (b"[[1, 2], [3]]", "entry 1 must be [x, y]"),
        (b'[[1, "2"]]', "entry 0 must be [x, y]"),
        (b"[[[1, 2], [3, 4]]]", "entry 0 must be [x, y]"),
        (b"[[]]", "entry 0 must be [x, y]"),
        (b"[[1, 2, 3, 4, 5]]", "entry 0 must be [x, y]"),
        (b"[[1, 2],]", "not JSON"),
        (b"[[1, 2]] [", "not JSON"),
        (b"[[01, 2]]", "not JSON"),
        (b"[[1., 2]]", "not JSON"),
        (b"[[NaN, NaN]]", "not JSON"),
        (b'{"corners": [], "corners": []}', "duplicate"),
        (b"[" * 70 + b"]" * 70, "must be a list"),
        (b"{}", "must be a list"),
        (b"[1, 2]", "entry 0 must be [x, y]"),
        (b'{"points": []}', "must be a list"),
        (b'{"tracked": [], "added": 3}', "must be a list"),
        (npz(points=POINTS), "must be a list"),
        (npy(np.zeros((2, 40))), "(2,40)"),
        (npy(np.zeros(2)), "shape (n, 2)"),
        (npy(np.float32(1)), "shape (n, 2)"),
        (npy(np.array([["1", "2"]])), "must hold numbers"),
        (npy(POINTS.astype(complex)), "float32 or float64"),
        (npy(POINTS)[:-1], "cut off"),
        (npy(POINTS)[:20], "cut off"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_wrong_list_is_told_why(send, points, mention):
    detail = send(points, 400).json()["detail"]
    assert detail.startswith("part 'points'")
    assert mention in detail


def test_too_many_are_refused(send):
    many = np.zeros((100_001, 2), np.uint8)
    halves = npz(np.savez_compressed, tracked=many[:60_000], added=many[60_000:])
    for form in (npy(many), halves, npz(np.savez_compressed, corners=np.zeros((10**6, 2)))):
        assert "--max-points" in send(form, 413).json()["detail"]


@pytest.mark.parametrize("descriptor", ["brief", "orb", "sift"])
@pytest.mark.parametrize("stored_as", ["json", "npz"])
def test_a_null_point_keeps_its_row_and_matches_nothing(post, wall, descriptor, stored_as):
    rows = [[*point, 0, 8] if descriptor == "sift" else point for point in POINTS.tolist()]

    def describe(points, **query):
        parts = [("image", wall[0]), ("points", text(points))]
        return post("features", parts, descriptor=descriptor, **query)

    plain, found = describe(rows[:2]).json(), describe([None, *rows[:2]]).json()
    assert found["corners"] == [None, *plain["corners"]]
    assert found["descriptors"] == [None, *plain["descriptors"]]
    stored = describe([None, *rows[:2]], format=stored_as).data
    matched = post("match", [("a", stored), ("b", stored)], model="homography").json()
    assert matched["matches"] == [[1, 1], [2, 2]]
