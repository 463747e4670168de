"""Lens models that fold back inside the picture, and so mirror it at the edges."""

import cv2
import numpy as np
import pytest

import scenes
from cornerd import Camera
from scenes import HEIGHT, WIDTH

GREY = scenes.texture()
K = np.array([[300, 0, 320], [0, 300, 240], [0, 0, 1.0]])
LENSES = {
    "radial": ("pinhole", [-0.35, 0.17, 0, 0, -0.09]),
    "rising again": ("pinhole", [-0.9, 0.3, 0, 0, 0]),
    "tangential": ("pinhole", [-0.15, 0, 0.06, -0.12, 0]),
    "rational": ("pinhole", [0, 0, 0, 0, 0, 1.2, 0, 0]),
    "fisheye": ("fisheye", [-0.6, 0, 0, 0]),
}


def camera(name):
    model, terms = LENSES[name]
    return Camera.from_arrays(K, terms, model=model)


def opencv_maps(name, kind):
    model, terms = LENSES[name]
    build = (cv2.fisheye if model == "fisheye" else cv2).initUndistortRectifyMap
    return build(K, np.array(terms, float), np.eye(3), K, (WIDTH, HEIGHT), kind)


def unfolded(name):
    """The pixels around the centre up to where OpenCV's map turns the picture over."""
    (xy, xx), (yy, yx) = map(np.gradient, opencv_maps(name, cv2.CV_32FC1))
    _, areas = cv2.connectedComponents(np.uint8((xx * yy > xy * yx) & (xx > 0)), connectivity=4)
    inside = areas == areas[240, 320]
    assert 0.2 < inside.mean() < 0.95
    return inside


@pytest.mark.parametrize("name", LENSES)
def test_the_picture_stays_opencvs(either, name):
    wanted = cv2.remap(GREY, *opencv_maps(name, cv2.CV_16SC2), cv2.INTER_LINEAR)
    assert (either.image(GREY, calibration=camera(name)) == wanted).mean() > 0.9999


@pytest.mark.parametrize("detector", ["shi-tomasi", "fast", "orb", "sift"])
@pytest.mark.parametrize("name", LENSES)
def test_no_corner_lies_past_the_fold(either, name, detector):
    plenty = {"descriptor": "none", "quality": 0.001, "max_corners": 8000}
    found = either.features(GREY, calibration=camera(name), detector=detector, **plenty)
    x, y = np.rint(found.corners).astype(int).T
    room = cv2.distanceTransform(np.uint8(unfolded(name)), cv2.DIST_C, 3)[y, x]
    assert len(found) > 50
    assert room.min() > 0
    # FAST reads the fewest pixels, so it comes nearest, though the fold smears the picture.
    assert detector != "fast" or room.min() < 40


def test_no_disparity_lies_past_the_fold(either):
    outputs = {"R1": np.eye(3), "R2": np.eye(3), "P1": np.c_[K, [0, 0, 0]]}
    outputs["P2"] = np.c_[K, [-30, 0, 0]]
    terms = LENSES["radial"][1]
    rig = {"M1": K, "D1": terms, "M2": K, "D2": terms, **outputs}
    known = np.isfinite(either.disparity(GREY, GREY, calibration=rig, disparities=16))
    assert known[unfolded("radial")].mean() > 0.5
    assert not known[~unfolded("radial")].any()
