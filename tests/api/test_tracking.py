"""/v1/track on frames whose motion is known."""

import io
import json

import cv2
import numpy as np
import pytest

import scenes
from scenes import HEIGHT, WIDTH, npy

SHIFT = np.array([6.5, -3.25])
BARREL = scenes.LENS.replace("[0, 0, 0, 0]", "[-0.2, 0.05, 0.001, -0.002]")


def png(picture):
    return cv2.imencode(".png", picture)[1].tobytes()


def warped(picture, scale=1, shift=(0, 0)):
    warp = np.c_[np.eye(2) * scale, shift]
    return cv2.warpAffine(picture, warp, (WIDTH, HEIGHT), borderMode=cv2.BORDER_REFLECT)


FIRST = scenes.texture()
SECOND = warped(FIRST, shift=SHIFT)


def rows(listed):
    return np.array([row or [np.nan] * 2 for row in listed], float).reshape(-1, 2)


def survivors(reply):
    return rows([row for row in reply["tracked"] if row])


def distances(a, b):
    return np.linalg.norm(a[:, None] - b, axis=2)


def least_gap(points):
    return distances(points, points)[np.triu_indices(len(points), 1)].min()


@pytest.fixture
def send(post):
    """Keywords are parts if they are arrays, lists or bytes, and otherwise parameters."""

    def content(value):
        if isinstance(value, np.ndarray):
            return npy(value) if value.dtype.kind == "f" else png(value)
        return value if isinstance(value, bytes) else json.dumps(value).encode()

    def request(a=FIRST, b=SECOND, status=200, **given):
        given = {"a": a, "b": b, **given}
        parts = [name for name in given if isinstance(given[name], np.ndarray | list | bytes)]
        return post("track", [(name, content(given.pop(name))) for name in parts], status, **given)

    return request


@pytest.fixture
def track(send):
    return lambda *frames, **given: send(*frames, **given).json()


@pytest.mark.parametrize(
    "query", [{}, {"detector": "fast", "grid": "4x3"}, {"detector": "harris", "subpixel": "true"}]
)
def test_without_points_it_follows_the_corners_of_the_first_frame(track, post, query):
    reply = track(**query)
    found = post("features", png(FIRST), descriptor="none", **query).json()
    assert reply["corners"] == found["corners"]
    assert set(reply) == {"width", "height", "corners", "tracked", "lost"}
    errors = np.hypot(*(rows(reply["tracked"]) - rows(reply["corners"]) - SHIFT).T)
    assert np.mean(errors < 0.2) > 0.9


def test_rows_never_shift(track):
    whole = track(max_corners=30)
    sent = [[-50, 20], None, *whole["corners"], [5000, 5000], [1e300, 0]]
    reply = track(points=sent)
    assert reply["corners"] == [*sent[:-1], None]
    assert reply["tracked"] == [None, None, *whole["tracked"], None, None]
    assert reply["lost"] == ["outside", "missing", *whole["lost"], "outside", "missing"]
    assert track(points=[])["tracked"] == []


def test_npz_has_the_same_members(send, track):
    given = {"points": [None, [-9, 0], [100, 120]], "refill": "true", "max_corners": 9}
    reply, arrays = track(**given), np.load(io.BytesIO(send(format="npz", **given).data))
    assert list(arrays) == list(reply)
    assert arrays["lost"].tolist() == ["missing", "outside", ""]
    for name in ("corners", "tracked", "added"):
        np.testing.assert_allclose(arrays[name], rows(reply[name]), atol=1e-3)


@pytest.mark.parametrize("stored_as", ["json", "npz"])
def test_a_reply_is_the_next_requests_points(send, track, stored_as):
    query = {"refill": "true", "max_corners": 900}
    reply = track(**query)
    assert None in reply["tracked"]
    assert reply["added"]
    following = track(SECOND, FIRST, points=send(format=stored_as, **query).data, **query)
    assert following == track(SECOND, FIRST, points=reply["tracked"] + reply["added"], **query)


def test_guesses_bridge_a_jump(track):
    points = rows(track(roi="30,30,300,400", max_corners=50)["corners"])
    guesses = np.add(points, (248, 2))
    guesses[0] = np.nan
    jumped = np.roll(FIRST, 250, axis=1)
    ends = rows(track(b=jumped, points=points, guesses=guesses)["tracked"])
    arrived = np.hypot(*(ends - points - (250, 0)).T) < 0.1
    assert arrived.tolist() == [False] + [True] * 49


@pytest.mark.parametrize("min_distance", [0, 7.5, 15])
def test_refilling_takes_the_strongest_corners_that_keep_their_distance(track, post, min_distance):
    points = track(max_corners=120)["corners"]
    reply = track(points=[*points, None], refill="true", max_corners=300, min_distance=min_distance)
    ranked = post("features", png(SECOND), descriptor="none", min_distance=0, max_corners=99999)
    taken = survivors(reply)
    for corner in rows(ranked.json()["corners"]):
        if len(taken) < 300 and np.hypot(*(taken - corner).T).min() >= max(min_distance, 1):
            taken = np.vstack([taken, corner])
    assert len(taken) == 300
    np.testing.assert_array_equal(reply["added"], taken[len(survivors(reply)) :])


def test_refilling_fills_the_cells_that_lack_points(track):
    points = track(roi="20,20,280,200", max_corners=60)["corners"]
    reply = track(points=points, refill="true", max_corners=150, grid="2x2")
    cells = np.vstack([survivors(reply), reply["added"]]) // (WIDTH / 2, HEIGHT / 2) @ (1, 2)
    assert np.bincount(cells.astype(int)).tolist() == [60, 30, 30, 30]


def test_refilling_adds_nothing_past_max_corners_or_the_mask(track):
    points = track(max_corners=50)["corners"]
    assert track(points=points, refill="true", max_corners=20)["added"] == []
    mask = np.zeros_like(FIRST)
    mask[:, 400:] = 1
    reply = track(mask=mask, refill="true", max_corners=5000)
    assert min(x for x, _ in reply["corners"] + reply["added"]) >= 400
    assert track(points=points, mask=mask)["tracked"] == track(points=points)["tracked"]


def test_thinning_keeps_the_earlier_of_two_that_meet(track):
    given = {"b": warped(FIRST, 0.93, (22, 17)), "min_distance": 20}
    plain, thinned = track(**given), track(thin="true", refill="true", **given)
    ends, kept = np.floor(rows(plain["tracked"]) + 0.5), []
    for row, why in enumerate(plain["lost"]):
        is_crowded = not why and (np.hypot(*(ends[kept] - ends[row]).T) < 19).any()
        assert thinned["lost"][row] == ("crowded" if is_crowded else why)
        assert thinned["tracked"][row] == (None if is_crowded else plain["tracked"][row])
        kept += [] if is_crowded or why else [row]
    assert thinned["lost"].count("crowded") > 10
    assert distances(survivors(thinned), rows(thinned["added"])).min() > 19.999
    assert least_gap(rows(thinned["added"])) >= 20


def test_the_last_frames_points_are_undistorted(track):
    reply = track(camera=f"cam0:\n{BARREL}".encode(), undistort="points", refill="true")
    assert reply["tracked"] == track()["tracked"]
    for raw, name in (("tracked", "undistorted"), ("added", "added_undistorted")):
        rays = np.c_[rows(reply[name]), np.ones(len(reply[name]))]
        rays = rays @ np.linalg.inv(scenes.CAMERA_MATRIX).T
        terms = np.array([-0.2, 0.05, 0.001, -0.002])
        seen = cv2.projectPoints(rays, np.zeros(3), np.zeros(3), scenes.CAMERA_MATRIX, terms)[0]
        np.testing.assert_allclose(seen[:, 0], rows(reply[raw]), atol=0.002)


RIGS = {
    "no calibration": {},
    "rectified frames": {"camera": scenes.RIG.encode()},
    "rectified points": {"camera": scenes.RIG.encode(), "undistort": "points"},
}


@pytest.mark.parametrize("rig", RIGS)
def test_a_right_frame_gives_disparities(track, rig):
    left, right = scenes.wall_pair()
    given = {"refill": "true", "points": [None, [320, 240]], **RIGS[rig]}
    reply = track(left, left, right=right, **given)
    assert reply["disparities"][0] is None
    found = np.array(reply["added_disparities"], float)
    assert np.mean(abs(found - 12.5) < 0.2) > 0.9
    for wrong in (track(right, right, right=left, **given), track(right=FIRST, **given)):
        assert np.isfinite(np.array(wrong["added_disparities"], float)).mean() < 0.2


def test_a_vertical_rig_gives_disparities_along_columns(track):
    rig = scenes.RIG.replace("[1, 0, 0, -0.1], [0, 1, 0, 0]", "[1, 0, 0, 0], [0, 1, 0, -0.1]")
    reply = track(b=FIRST, right=warped(FIRST, shift=(0, -9)), camera=rig.encode())
    assert np.nanmedian(np.array(reply["disparities"], float)) == pytest.approx(9, abs=0.05)


def test_frames_are_prepared_as_on_any_route(track, post):
    deep = [frame.astype(np.uint16) * 4 for frame in (FIRST, SECOND)]
    assert {each["type"] for each in track(*deep)["warnings"]} == {"narrow-range"}
    assert track(*deep, range="0,1020") == track()
    clahe = [post("image", png(frame), equalize="clahe").data for frame in (FIRST, SECOND)]
    assert track(equalize="clahe") == track(*clahe)


def test_every_step_at_once_fits_one_task(track):
    left, right = (np.dstack([eye, eye * 0, eye * 0]) * np.uint16(9) for eye in scenes.wall_pair())
    query = {"range": "auto", "filter": "blue", "equalize": "clahe", "refill": 1, "thin": 1}
    reply = track(left, left, right=right, mask=left, camera=scenes.RIG.encode(), **query)
    assert np.nanmedian(np.array(reply["disparities"], float)) == pytest.approx(12.5, abs=0.1)


@pytest.mark.parametrize(
    ("given", "status", "mention"),
    [
        ({"b": SECOND[:100]}, 422, "is 640x480, but the later one is 640x100"),
        ({"right": SECOND[:, :100]}, 422, "is 640x480, but the right one is 100x480"),
        ({"mask": SECOND[:100]}, 422, "mask is 640x100"),
        ({"b": png(SECOND)[:999]}, 422, "part 'b'"),
        ({"right": b"GIF89a"}, 415, "part 'right'"),
        ({"guesses": [[1, 2]]}, 400, "send those too"),
        ({"points": [], "guesses": [[1, 2]]}, 400, "0 points and 1 guesses"),
        ({"points": [[1, 2]], "guesses": [[1, 2, 3]]}, 400, "part 'guesses'"),
        ({"detector": "sift"}, 400, "send its corners as 'points'"),
        ({"right": FIRST, "camera": f"cam0:\n{BARREL}".encode()}, 400, "a rig of two cameras"),
        ({"right": FIRST, "camera": scenes.RIG.encode(), "view": "right"}, 400, "leave out"),
        ({"right": FIRST, "camera": npy(np.zeros((9, 9, 2), "f4"))}, 400, "map"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_mistake_is_named(track, given, status, mention):
    assert mention in track(status=status, **given)["detail"]


@pytest.mark.parametrize("side", [1, 2, 12])
def test_a_tiny_frame_has_nothing_to_follow(track, side):
    flat = np.zeros((side, side), np.uint8)
    reply = track(flat, flat, right=flat, points=[[0, 0]], refill="true", thin="true", grid="8x8")
    assert (reply["lost"], reply["added"]) == (["flat"], [])
