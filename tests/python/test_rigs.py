"""Rigs as people have them, through the server and the library, sparse and dense."""

import warnings

import cv2
import numpy as np
import pytest

import scenes
from cornerd import CornerdWarning, ServerError, Tracker
from scenes import HEIGHT, WIDTH

FOCAL, BASELINE, DEPTH = 500, 0.1, 5
SCENE = scenes.texture(3, WIDTH + 60, HEIGHT + 60)
FEW = {"max_corners": 300, "levels": 1}


def view(across=0, down=0):
    return SCENE[30 + down : 30 + down + HEIGHT, 30 + across : 30 + across + WIDTH]


WALL = view(), view(10)


def projection(x, cx=320, y=0):
    return f"{FOCAL} 0 {cx} {-FOCAL * x} 0 {FOCAL} 240 {-FOCAL * y} 0 0 1 0"


def chain(*shifts):
    text = f"cam0:\n{scenes.LENS}"
    for n, (x, y) in enumerate(shifts, 1):
        link = [[1, 0, 0, -x], [0, 1, 0, -y], [0, 0, 1, 0], [0, 0, 0, 1]]
        text += f"cam{n}:\n{scenes.LENS}  T_cn_cnm1: {link}\n"
    return text.encode()


def sensor(x):
    pose = [1, 0, 0, x, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1]
    return f"{scenes.LENS}  camera_id: camera\n  T_BS: {pose}\n".encode()


def middlebury(doffs):
    matrices = (f"[{FOCAL} 0 {cx}; 0 {FOCAL} 240; 0 0 1]" for cx in (300, 300 + doffs))
    return "cam0={}\ncam1={}\ndoffs={}\nbaseline=0.1\n".format(*matrices, doffs).encode()


KITTI = "".join(f"P{n}: {projection(x)}\n" for n, x in enumerate([0, 0.3, -0.06, 0.04])).encode()
RIGS = {
    "two of KITTI's four": (WALL, KITTI, ("cam2", "cam3")),
    "P1 and P2 alone": (WALL, f"P1: {projection(0)}\nP2: {projection(0.1)}".encode(), None),
    "infinity below 0": ((view(), view(-20)), middlebury(30), None),
    "infinity above 0": ((view(), view(25)), middlebury(-15), None),
    "one name": (WALL, [sensor(0), sensor(0.1)], None),
    "two of a chain": (WALL, chain((0.03, 0), (0.07, 0)), "cam0,cam2"),
    "turned round": (WALL, chain((-0.1, 0)), "cam1,cam0"),
    "vertical": ((view(), view(0, 10)), chain((0, 0.1)), None),
    "side by side": ((np.hstack(WALL),), chain((0.1, 0)), None),
}


@pytest.fixture(autouse=True)
def no_stray_warning():
    with warnings.catch_warnings():
        warnings.simplefilter("error", CornerdWarning)
        yield


@pytest.mark.parametrize("name", RIGS)
def test_a_wall_stands_where_it_should(either, name):
    images, calibration, camera_id = RIGS[name]
    rig = {"calibration": calibration, "camera_id": camera_id}
    found = either.stereo(*images, **rig, **FEW)
    assert len(found) > 100
    assert np.median(found.points[:, 2]) == pytest.approx(DEPTH, rel=0.01)
    depths = either.disparity(*images, **rig, output="depth", disparities=32)
    assert np.nanmedian(depths) == pytest.approx(DEPTH, rel=0.01)
    assert np.isfinite(depths).mean() > 0.8


@pytest.mark.parametrize("name", [name for name in RIGS if name != "side by side"])
def test_a_tracker_takes_the_same_rigs(engine, name):
    (left, right), calibration, camera_id = RIGS[name]
    tracker = Tracker(engine, calibration=calibration, camera_id=camera_id, max_corners=100)
    wanted = {"infinity below 0": -20, "infinity above 0": 25}.get(name, 10)
    assert np.nanmedian(tracker.update(left, right).disparities) == pytest.approx(wanted, abs=0.1)
    assert len(tracker.update(left)) > 50


def test_with_no_calibration_a_pair_counts_as_rectified(either):
    found = either.stereo(*WALL, **FEW)
    assert np.median(found.disparities) == pytest.approx(10, abs=0.05)
    assert found.points is None
    assert found.rectification is None


def test_a_mask_limits_the_left_corners_alone(either):
    mask = np.zeros((HEIGHT, WIDTH), np.uint8)
    mask[:, 300:] = 255
    found = either.stereo(np.hstack(WALL), mask=mask, **FEW)
    assert found.left.corners[:, 0].min() >= 300 > found.right.corners[:, 0].min()
    assert len(found) > 50


NARROW = [each[:200, :301] for each in WALL]
FORMS = {
    "grey": (NARROW, {}),
    "colour": ([np.dstack([each, each // 2, ~each]) for each in NARROW], {"filter": "blue"}),
    "deep": ([each.astype(np.uint16) * 9 + n for n, each in enumerate(NARROW)], {"range": "auto"}),
    "equalized": (NARROW, {"equalize": "clahe", "upsample": 2}),
}


@pytest.mark.parametrize("name", FORMS)
def test_a_side_by_side_frame_equals_its_halves(either, name):
    eyes, settings = FORMS[name]
    apart = either.stereo(*eyes, **settings, **FEW)
    assert len(apart) > 20
    for whole in (np.hstack(eyes), cv2.imencode(".png", np.hstack(eyes))[1].tobytes()):
        joined = either.stereo(whole, **settings, **FEW)
        np.testing.assert_array_equal(joined.right.descriptors, apart.right.descriptors)
        np.testing.assert_array_equal(joined.disparities, apart.disparities)


@pytest.mark.parametrize("route", ["stereo", "disparity"])
def test_the_longest_plan_for_a_side_by_side_frame_equals_that_for_its_halves(engine, route):
    eyes = [np.dstack([each, each // 2, ~each, each]).astype(np.uint16) * 9 for each in NARROW]
    settings = {"range": "auto", "filter": "red", "equalize": "clahe"}
    settings["calibration"] = middlebury(0)

    def run(*images):
        if route == "disparity":
            return engine.disparity(*images, format="ply", disparities=16, **settings)
        mask = np.ones((200, 301, 3), np.uint16)
        return engine.stereo(*images, mask=mask, upsample=2, **settings, **FEW).points.tobytes()

    joined = run(np.hstack(eyes))
    assert len(joined) > 500
    assert joined == run(*eyes)


def test_a_side_by_side_jpeg_equals_its_decoded_halves(either):
    file = cv2.imencode(".jpg", np.hstack(NARROW))[1].tobytes()
    apart = either.stereo(*np.hsplit(either.image(file), 2), **FEW)
    np.testing.assert_array_equal(either.stereo(file, **FEW).disparities, apart.disparities)


def test_a_deep_side_by_side_file_warns_only_of_its_own_range(either):
    def file(gain):
        return cv2.imencode(".png", np.hstack(NARROW).astype(np.uint16) * gain)[1].tobytes()

    assert len(either.stereo(file(257), **FEW)) > 20
    with pytest.warns(CornerdWarning, match="range=") as caught:
        either.stereo(file(4), **FEW)
    assert len(caught) == 1


@pytest.mark.parametrize(
    ("calibration", "mention"),
    [
        (chain((-0.1, 0)), "left of its first; give camera_id=cam1,cam0"),
        (chain((0, -0.1)), "above its first"),
        ([sensor(0.1), sensor(0)], "send its calibration first"),
    ],
    ids=["horizontal", "vertical", "one name"],
)
def test_a_reversed_rig_is_named(either, calibration, mention):
    left, right = WALL
    for call in (
        lambda: either.stereo(left, right, calibration=calibration, **FEW),
        lambda: either.disparity(left, right, calibration=calibration, disparities=16),
        lambda: either.track(left, left, right=right, calibration=calibration, max_corners=9),
    ):
        with pytest.warns(CornerdWarning) as caught:
            call()
        (warning,) = (each.message for each in caught if each.message.kind == "reversed-rig")
        assert mention in str(warning)


@pytest.mark.parametrize(
    ("images", "given", "kind", "mention"),
    [
        ([view()[:, :-1]], {}, "size-mismatch", "639 pixels wide"),
        ([view()], {"calibration": chain((0.1, 0))}, "size-mismatch", "320x480.*each half"),
        ([view(), view()[1:]], {}, "size-mismatch", "a rectified pair has one size"),
        (WALL, {"calibration": KITTI}, "bad-request", "camera_id=cam0,cam1"),
        (WALL, {"camera_id": "cam0,cam1"}, "bad-request", "needs a calibration"),
        (
            WALL,
            {"calibration": [sensor(0), sensor(0.1)], "camera_id": "camera,camera"},
            "bad-request",
            "defined twice",
        ),
        (WALL, {"min_disparity": 9, "max_disparity": 8}, "bad-request", "above max_disparity"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_mistake_is_named(either, images, given, kind, mention):
    with pytest.raises(ServerError, match=mention) as caught:
        either.stereo(*images, **given)
    assert caught.value.kind == kind
