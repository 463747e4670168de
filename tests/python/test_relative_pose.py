"""model=essential from photos to a pose, with each way of giving the cameras."""

import cv2
import numpy as np
import pytest

import scenes
from cornerd import ServerError

PLAIN = b"1 PINHOLE 640 480 500 500 320 240"
BARREL = b"1 SIMPLE_RADIAL 560 420 450 280 210 -0.15"
TURN = cv2.Rodrigues(np.array([0, 0.8 / 6, 0]))[0]
ROTATION, TRANSLATION = TURN @ TURN, TURN @ [-1, 0, 0]


@pytest.fixture(scope="module")
def views():
    """The first view, the second, and the second as BARREL sees it."""
    first, second = scenes.room_views(2)
    pixels = np.dstack(np.meshgrid(np.arange(560.0), np.arange(420.0))).reshape(-1, 1, 2)
    matrix = np.array([[450, 0, 279.5], [0, 450, 209.5], [0, 0, 1]])
    sources = cv2.undistortPoints(pixels, matrix, (-0.15, 0, 0, 0), P=scenes.CAMERA_MATRIX)
    bent = cv2.remap(second, np.float32(sources).reshape(420, 560, 2), None, cv2.INTER_LINEAR)
    return first, second, bent


def assert_true_pose(model):
    assert model.type == "essential"
    assert np.degrees(np.linalg.norm(cv2.Rodrigues(model.rotation @ ROTATION.T)[0])) < 0.5
    assert np.degrees(np.linalg.norm(model.translation - TRANSLATION)) < 1


def test_one_camera_serves_both_sides(client, views):
    found = client.match(*views[:2], model="essential", calibration=PLAIN)
    assert_true_pose(found.model)
    inverse = np.linalg.inv(scenes.CAMERA_MATRIX)
    a, b = (np.insert(np.float64(side), 2, 1, axis=1) for side in found.positions())
    lines = a @ (inverse.T @ found.model.matrix @ inverse).T
    errors = np.abs((lines * b).sum(1)) / np.hypot(*lines.T[:2])
    assert errors[found.model.inliers].max() < 3.01
    assert found.model.inliers.mean() > 0.8


@pytest.mark.parametrize("undistort", ["image", "points"])
def test_each_side_has_its_camera_whether_fresh_or_stored(client, views, undistort):
    settings = {"model": "essential", "calibration": [PLAIN, BARREL], "undistort": undistort}
    fresh = client.match(views[0], views[2], **settings)
    assert_true_pose(fresh.model)
    for a in (fresh.a, views[0]):
        stored = client.match(a, fresh.b, **settings)
        np.testing.assert_array_equal(stored.model.matrix, fresh.model.matrix)


def test_other_models_have_no_pose(client, views):
    model = client.match(*views[:2], model="fundamental").model
    assert (model.rotation, model.translation) == (None, None)


def test_a_still_camera_has_no_pose(client, views):
    assert client.match(views[0], views[0], model="essential", calibration=PLAIN).model is None


@pytest.mark.parametrize(
    ("calibration", "words"),
    [
        (None, "model=essential needs a calibration"),
        (np.zeros((9, 9, 2), np.float32), "lookup maps"),
        ([PLAIN, np.zeros((9, 9, 2), np.float32)], "lookup maps"),
        ([PLAIN, BARREL], "'b'.*calibrated for 560x420"),
        (scenes.RIG.encode(), "camera_id"),
    ],
    ids=["none", "a map", "a map for b", "another size", "a rig"],
)
def test_an_unfit_calibration_is_refused(client, views, calibration, words):
    stored = client.features(views[0], detector="orb", max_corners=50)
    for side in (views[0], stored):
        with pytest.raises(ServerError, match=words):
            client.match(side, side, model="essential", calibration=calibration)
