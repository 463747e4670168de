"""What tracking does for the matches of /v1/stereo, and for a homography."""

import cv2
import numpy as np
import pytest

import scenes
from scenes import HEIGHT, LENS, RIG, TILT, WIDTH


def png(picture):
    return cv2.imencode(".png", picture)[1].tobytes()


@pytest.fixture
def stereo(post):
    def send(left, right, camera=None, **settings):
        parts = [("left", png(left)), ("right", png(right))]
        rig = [("camera", camera.encode())] if camera else []
        return post("stereo", parts + rig, **settings).json()

    return send


def two_walls(near=30, far=-10):
    """The upper half has the first disparity, and the lower half the second."""
    left = scenes.texture()
    halves = np.split(left, 2)
    moved = [np.roll(half, -by, 1) for half, by in zip(halves, (near, far), strict=True)]
    return left, np.vstack(moved)


def warnings_of(reply):
    return [warning["type"] for warning in reply.get("warnings", [])]


@pytest.mark.parametrize("settings", [{}, {"upsample": 2}, {"detector": "sift"}], ids=str)
def test_disparities_are_finer_than_corners(stereo, settings):
    reply = stereo(*scenes.wall_pair(), **settings)
    assert len(reply["matches"]) == len(reply["disparities"]) > 500
    assert np.quantile(np.abs(np.array(reply["disparities"]) - 12.5), 0.95) < 0.15
    assert reply["row_error_px"] < 0.05
    assert not {"points", "rectification", "warnings"} & set(reply)


def test_matches_that_no_other_test_weeds_out_are_dropped(stereo):
    """The right eye sees something else in the lower half, where each corner has a nearest one."""
    left, right = two_walls()
    right[HEIGHT // 2 :] = cv2.GaussianBlur(
        np.random.default_rng(0).integers(0, 256, (HEIGHT // 2, WIDTH), np.uint8), (0, 0), 0.6
    )
    reply = stereo(left, right, ratio=1, cross_check="false", grid="4x4")
    assert len(reply["matches"]) > 300
    assert np.mean(np.abs(np.array(reply["disparities"]) - 30) > 1) < 0.03


@pytest.mark.parametrize(
    ("limits", "walls"),
    [
        ({}, {30}),
        ({"min_disparity": -20}, {30, -10}),
        ({"min_disparity": -20, "max_disparity": 20}, {-10}),
        ({"max_disparity": 29}, set()),
    ],
    ids=str,
)
def test_the_limits_of_disparity_choose_the_walls(stereo, limits, walls):
    found = np.array(stereo(*two_walls(), **limits)["disparities"])
    assert {each for each in (30, -10) if np.sum(np.abs(found - each) < 0.1) > 200} == walls
    assert np.all(found > limits.get("min_disparity", 0))
    assert np.all(found <= limits.get("max_disparity", np.inf))


def test_the_search_starts_at_infinity_where_principal_points_differ(stereo):
    camera = (
        "cam0=[500 0 300; 0 500 240; 0 0 1]\ncam1=[500 0 330; 0 500 240; 0 0 1]\n"
        "doffs=30\nbaseline=0.1\nwidth=640\nheight=480\n"
    )
    reply = stereo(*two_walls(-20, -20), camera)
    assert len(reply["points"]) > 500
    assert np.median(np.array(reply["points"])[:, 2]) == pytest.approx(5, rel=0.005)
    assert not warnings_of(reply)


def test_a_vertical_rig_matches_along_columns(stereo):
    pose = "[[1, 0, 0, 0], [0, 1, 0, -0.1], [0, 0, 1, 0], [0, 0, 0, 1]]"
    upper = scenes.texture()
    reply = stereo(
        upper, np.roll(upper, (-10, 2), (0, 1)), f"cam0:\n{LENS}cam1:\n{LENS}  T_cn_cnm1: {pose}\n"
    )
    assert len(reply["points"]) > 500
    assert np.median(np.array(reply["points"])[:, 2]) == pytest.approx(5, rel=0.005)
    assert reply["row_error_px"] == pytest.approx(2, abs=0.05)


@pytest.mark.parametrize("camera", [None, RIG], ids=["rectified", "rig"])
def test_swapped_eyes_are_warned_of_unless_their_disparities_were_asked_for(stereo, camera):
    right, left = scenes.wall_pair()
    assert warnings_of(stereo(left, right, camera)) == ["swapped-eyes"]
    assert not warnings_of(stereo(left, right, camera, min_disparity=-20))
    assert not warnings_of(stereo(left, left, camera))


@pytest.mark.parametrize("upsample", [1, 2])
@pytest.mark.parametrize("zoom", [0.6, 1, 1.7])
def test_a_homography_of_two_images_is_right_to_a_fraction_of_a_pixel(post, zoom, upsample):
    truth = np.vstack([cv2.getRotationMatrix2D((WIDTH / 2, HEIGHT / 2), 0, zoom), [0, 0, 1]]) @ TILT
    first = cv2.GaussianBlur(scenes.texture(), (0, 0), 0.8)
    pictures = first, cv2.warpPerspective(first, truth, (WIDTH, HEIGHT), flags=cv2.INTER_CUBIC)
    files = [png(each) for each in pictures]
    settings = {"model": "homography", "upsample": upsample}
    model = post("match", list(zip("ab", files, strict=True)), **settings).json()["model"]
    frame = np.float64([[[160, 120], [480, 120], [160, 360], [480, 360]]])
    found, wanted = (
        cv2.perspectiveTransform(frame, np.array(each)) for each in (model["matrix"], truth)
    )
    assert np.abs(found - wanted).max() < 0.05
    listed = post("pairs", [("image", each) for each in files], **settings).json()["pairs"]
    assert [pair["model"] for pair in listed] == [model]
