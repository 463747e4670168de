"""Arguments in the forms in which a program has them: arrays, text, and other methods' results."""

import dataclasses
import json
from pathlib import Path

import cv2
import numpy as np
import PIL.Image
import pytest

import scenes
from cornerd import Camera, CornerdWarning, Rig, ServerError, Tracker

GREY = scenes.texture()
K = scenes.CAMERA_MATRIX
D = np.array([[-0.2, 0.05, 1e-05, -2e-4, 0.01]])
FILE = json.dumps({"camera_matrix": K.tolist(), "distortion_coefficients": D[0].tolist()}).encode()
TURN, SHIFT = np.array([0.01, -0.02, 0.005]), np.array([[-0.1], [0.001], [0.002]])
CAMERAS = {
    "no distortion": Camera.from_arrays(K),
    "five terms": Camera.from_arrays(K, D, size=(640, 480), name='Kamera #1: "Süd"'),
    "rational": Camera.from_arrays(K, [0.3, 0.1, 0, 0, 0.01, 0.5, 0.1, 0.02], name="2"),
    "fisheye": Camera.from_arrays(K, D[:, :4].T, model="fisheye", size=np.array([640, 480])),
    "omni": Camera.from_arrays(K, D[0, :4], model="omni", xi=0.9),
    "eucm": Camera.from_arrays(K, model="eucm", alpha=0.6, beta=1.1),
    "ds": Camera.from_arrays(K, model="ds", xi=-0.2, alpha=0.6),
}


def undistorted(cornerd, calibration):
    found = cornerd.features(
        GREY, calibration=calibration, undistort="points", max_corners=30, descriptor="none"
    )
    return found.undistorted


@pytest.mark.parametrize(
    "calibration",
    [
        (K, D),
        [K.tolist(), D[0].tolist()],
        (np.asfortranarray(K, np.float32), D.T),
        (K, np.hstack([D, np.zeros((1, 9))])),
        (list(K), D),
        Camera.from_arrays(K, D),
        {"camera_matrix": K, "distortion_coefficients": D},
        FILE.decode(),
        f"camera_matrix: {K.ravel().tolist()}\ndistortion_coefficients: {D[0].tolist()}",
    ],
    ids=range(9),
)
def test_arrays_and_text_are_the_calibration_of_their_file(either, calibration):
    np.testing.assert_array_equal(undistorted(either, calibration), undistorted(either, FILE))
    tracks = Tracker(either, calibration=calibration, max_corners=30).update(GREY)
    np.testing.assert_array_equal(tracks.undistorted, undistorted(either, FILE))


@pytest.mark.parametrize("calibration", [K, (K, None), (K, np.zeros(4))], ids=range(3))
def test_a_camera_matrix_alone_has_no_distortion(either, calibration):
    found = either.camera(calibration)
    np.testing.assert_array_equal(found.camera_matrix, K)
    assert not found.distortion.any()


@pytest.mark.filterwarnings("error::cornerd.CornerdWarning")
@pytest.mark.parametrize("name", CAMERAS)
def test_a_camera_comes_back_as_it_went(each, name):
    given = CAMERAS[name]
    read = each.camera(given)
    padded = np.pad(given.distortion, (0, len(read.distortion) - len(given.distortion)))
    wanted = dataclasses.replace(given, name=given.name or "cam0", distortion=padded)
    np.testing.assert_equal(vars(read), vars(wanted))
    np.testing.assert_equal(vars(each.camera(read)), vars(read))
    np.testing.assert_array_equal(undistorted(each, read), undistorted(each, given))


def test_a_fisheye_undistorts_as_opencvs_does(either):
    camera = CAMERAS["fisheye"]
    corners = either.features(GREY, max_corners=30, descriptor="none").corners
    wanted = cv2.fisheye.undistortPoints(corners[None], K, camera.distortion, P=K)[0]
    np.testing.assert_allclose(undistorted(either, camera), wanted, atol=0.01)


def test_four_terms_with_no_model_warn_once(either):
    with pytest.warns(CornerdWarning, match='ambiguous-lens.*model="fisheye"') as caught:
        assert either.camera((K, D[0, :4])).model == "pinhole"
    assert [warning.filename for warning in caught] == [__file__]


def test_a_stated_size_is_checked(either):
    with pytest.raises(ServerError) as raised:
        either.features(GREY, calibration=Camera.from_arrays(K, D, size=(480, 640)))
    assert raised.value.kind == "size-mismatch"


@pytest.mark.parametrize(
    "rig",
    [
        (K, D, K, D / 2, cv2.Rodrigues(TURN)[0], SHIFT),
        Rig(Camera.from_arrays(K, D), Camera.from_arrays(K, D / 2), TURN[:, None], SHIFT[:, 0]),
    ],
    ids=["arrays", "Rig"],
)
def test_a_rig_is_rectified_as_by_opencv(either, rig):
    found = either.stereo(GREY, GREY, calibration=rig, max_corners=9).rectification
    wanted = cv2.stereoRectify(K, D, K, D / 2, (640, 480), cv2.Rodrigues(TURN)[0], SHIFT)
    for name, matrix in zip(("R1", "R2", "P1", "P2", "Q"), wanted, strict=False):
        np.testing.assert_allclose(found[name], matrix, atol=0.01)


def test_each_image_may_have_its_own_camera(either):
    views = list(scenes.room_views(2))
    one = either.match(*views, model="essential", calibration=K)
    two = either.match(*views, model="essential", calibration=[(K, None), Camera.from_arrays(K)])
    np.testing.assert_array_equal(two.model.rotation, one.model.rotation)


@pytest.mark.parametrize(
    ("calibration", "words"),
    [
        ((K, D, K), "not 3 arrays"),
        ((K, K), "a row or a column"),
        ((K[:2].tolist(), D), r"not \(2, 3\)"),
        (7, "not int"),
        (Rig(K, K, TURN, SHIFT), "must each be a Camera"),
        ((K, D[0, :3]), "distortion_coefficients"),
        ((K * np.nan, D), "camera_matrix"),
        (Camera.from_arrays(K, D, model="bent"), "bent"),
        ((D, K), r"shape \(1, 5\) is neither a camera matrix"),
        (np.eye(3, 4), r"shape \(3, 4\) is neither a camera matrix"),
    ],
    ids=range(10),
)
def test_what_is_no_calibration_is_refused_by_name(either, calibration, words):
    with pytest.raises((ServerError, ValueError, TypeError), match=words):
        either.camera(calibration)


@pytest.mark.parametrize("form", [str, json.loads, lambda text: f"\ufeff {text}\r\n"], ids=range(3))
def test_json_may_be_text_or_parsed(either, form):
    found = either.features(GREY, detector="orb", max_corners=40)
    stored, wanted = form(found.to_json()), either.match(found, found).matches
    np.testing.assert_array_equal(either.match(stored, found).matches, wanted)
    (pair,) = either.pairs([stored, stored, stored], pairs=form("[[0, 2]]")).pairs
    assert (pair.b, pair.matches.tolist()) == (2, wanted.tolist())
    assert either.features(GREY, points=form("[[90, 70]]")).corners.tolist() == [[90, 70]]
    for points in (stored, found):
        followed = either.track(GREY, GREY, points=points)
        np.testing.assert_allclose(followed.corners, found.corners, atol=0.001)


def test_json_has_the_order_of_a_reply(either):
    found = either.features(GREY, detector="orb", calibration=K, undistort="points")
    arrays = [name for name, value in json.loads(found.to_json()).items() if type(value) is list]
    assert arrays == ["corners", "scores", "angles", "levels", "undistorted", "descriptors"]


def test_features_or_error_takes_a_path_as_text(each, sample_photo):
    assert len(each.features_or_error(str(sample_photo), max_corners=5)) == 5
    assert isinstance(each.features_or_error(f"{sample_photo}.absent"), FileNotFoundError)


def test_a_name_like_json_is_still_a_path(either, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("[1]").write_bytes(scenes.jpeg(GREY))
    assert either.features("[1]").width == 640
    for missing in ("[2020] trip/1.jpg", "{uuid}.jpg", "1.jpg\n"):
        with pytest.raises(FileNotFoundError):
            either.features(missing)


@pytest.mark.parametrize(
    "data", [GREY, GREY[0], b"P5", [[1, 2]], PIL.Image.fromarray(GREY), {}], ids=range(6)
)
def test_an_input_that_a_method_lacks_never_enters_the_query(each, data):
    for call in (each.match, each.disparity):
        with pytest.raises(TypeError, match="takes no input called mask"):
            call(GREY, GREY, mask=data)
    with pytest.raises(TypeError, match="takes no input called points"):
        each.dense(GREY, points=data)


@pytest.mark.parametrize("calibration", [(K, D), K, FILE, CAMERAS["fisheye"]], ids=range(4))
def test_a_calibration_passed_as_camera_names_the_keyword(each, calibration):
    with pytest.raises(TypeError, match="as calibration="):
        each.features(GREY, camera=calibration)
