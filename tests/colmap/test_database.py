"""The database.db that --database writes."""

import cv2
import numpy as np
import pytest

import scenes
from cornerd.colmap.command import main
from cornerd.colmap.photos import DETECTION
from workspaces import NAMES, gps_tags, matrices, query, tag


@pytest.fixture
def arguments(arguments):
    return [*arguments, "--database"]


def geometries(workspace):
    """For each pair: its inliers' positions as rows of x, y and 1, then config, F, E, q and t."""
    keypoints = matrices(workspace, "keypoints", "<f4")
    rows = query(
        workspace / "database.db", "SELECT config, F, E, qvec, tvec FROM two_view_geometries"
    )
    pairs = matrices(workspace, "two_view_geometries", "<u4").items()
    for (names, inliers), (config, *blobs) in zip(pairs, rows, strict=True):
        points = (
            np.column_stack([keypoints[name][side, :2], np.ones(len(side))])
            for name, side in zip(names, inliers.T, strict=True)
        )
        yield *points, config, *map(np.frombuffer, blobs)


def offsets_from_lines(a, b, fundamental):
    lines = a @ fundamental.reshape(3, 3).T
    return (lines * b).sum(axis=1) / np.hypot(*lines[:, :2].T)


def test_it_holds_the_servers_answers(arguments, client, photos, workspace, capsys):
    assert main(arguments) == 0
    sift = DETECTION["sift"] | {"max_corners": 1000}
    first, second = (client.features(photos / name, **sift) for name in NAMES[:2])
    turned = first.sizes / 2 * np.exp(1j * np.radians(first.angles))
    frames = [first.corners + 0.5, turned.real, -turned.imag, turned.imag, turned.real]
    keypoints = matrices(workspace, "keypoints", "<f4")
    np.testing.assert_allclose(keypoints["1.jpg"], np.column_stack(frames), atol=1e-4)
    descriptors = matrices(workspace, "descriptors", "u1")
    np.testing.assert_array_equal(descriptors["1.jpg"], first.descriptors)
    assert list(keypoints) == list(descriptors) == NAMES
    found = client.match(first, second, model="fundamental")
    matches, inliers = (
        matrices(workspace, table, "<u4")["1.jpg", "2.jpg"]
        for table in ("matches", "two_view_geometries")
    )
    np.testing.assert_array_equal(matches, found.matches)
    np.testing.assert_array_equal(inliers, found.matches[found.model.inliers])
    a, b, config, fundamental, *_ = next(geometries(workspace))
    assert config == 3
    shift = [0.5, 0.5, 0]
    expected = offsets_from_lines(a - shift, b - shift, found.model.matrix)
    np.testing.assert_allclose(offsets_from_lines(a, b, fundamental), expected, atol=1e-4)
    assert [line.split()[1] for line in capsys.readouterr().out.splitlines()] == ["mapper"]
    written = {path.name for path in workspace.iterdir()}
    assert written == {"database.db", "photos.txt", "progress.sqlite", "reconstruct.sh", "sparse"}


def test_a_calibration_gives_the_true_poses(arguments, photos, workspace, views):
    (photos / "camera.txt").write_text("1 PINHOLE 640 480 500 500 320 240\n")
    (photos / "10.jpg").write_bytes(scenes.jpeg(views[3][::-1, ::-1].copy()))
    assert main([*arguments, "--camera", str(photos / "camera.txt")]) == 0
    places = np.linspace(-0.8, 0.8, 4)
    turns = [cv2.Rodrigues(np.array([0, x / 6, 0]))[0] for x in places]
    turns[3] = np.diag([-1, -1, 1]) @ turns[3]
    pairs = zip(*np.triu_indices(4, 1), geometries(workspace), strict=True)
    for first, second, (a, b, config, fundamental, essential, quaternion, translation) in pairs:
        assert config == 2
        assert np.median(abs(offsets_from_lines(a, b, fundamental))) < 0.6
        axis = quaternion[1:] / np.linalg.norm(quaternion[1:])
        rotation = cv2.Rodrigues(axis * 2 * np.arccos(quaternion[0]))[0]
        np.testing.assert_allclose(rotation, turns[second] @ turns[first].T, atol=0.02)
        np.testing.assert_allclose(translation, turns[second] @ [-1, 0, 0], atol=0.05)
        np.testing.assert_allclose(
            essential, np.cross(translation, rotation.T).T.ravel(), atol=1e-6
        )


def test_a_camera_that_only_turned_keeps_its_matches(arguments, photos, workspace, views):
    (photos / "camera.txt").write_text("1 PINHOLE 640 480 500 500 320 240\n")
    turn = cv2.Rodrigues(np.array([0, 0.1, 0.05]))[0]
    warp = scenes.CAMERA_MATRIX @ turn @ np.linalg.inv(scenes.CAMERA_MATRIX)
    scenes.write_photos(photos, ["0.jpg"], [cv2.warpPerspective(views[0], warp, (640, 480))])
    assert main([*arguments, "--camera", str(photos / "camera.txt"), "--window", "1"]) == 0
    assert [config for _, _, config, *_ in geometries(workspace)] == [3, 2, 2, 2]


def test_positions_are_priors_for_old_and_new_colmaps(arguments, photos, workspace):
    tag(photos / "2.jpg", gps=gps_tags(48.5, -2.25, 30))
    tag(photos / "3.jpg", gps=gps_tags(48.5, -2.25))
    assert main(arguments) == 0
    database = workspace / "database.db"
    old = "SELECT image_id, prior_tx, prior_ty, prior_tz FROM images WHERE prior_tx"
    assert query(database, old) == [(2, 48.5, -2.25, 30)]
    new = "SELECT image_id, position, coordinate_system FROM pose_priors"
    assert query(database, new) == [(2, np.array([48.5, -2.25, 30]).tobytes(), 0)]


def test_it_is_kept_while_it_is_up_to_date(arguments, photos, workspace, capsys):
    assert main(arguments) == 0
    query(workspace / "database.db", "CREATE TABLE added_by_the_user (x)")
    before = (workspace / "database.db").read_bytes()
    (workspace / "sparse/0").mkdir()
    assert main(arguments) == 0
    assert "up to date" in capsys.readouterr().err
    for change in (["--window", "1"], ["--single-camera"], ["--ratio", "0.7"]):
        assert main([*arguments, *change]) == 1
    assert main(arguments[:-1]) == 1
    (photos / "10.jpg").rename(photos / "11.jpg")
    assert main(arguments) == 1
    assert capsys.readouterr().err.count("--replace-database") == 5
    assert (workspace / "database.db").read_bytes() == before
    assert (workspace / "sparse/0").exists()
