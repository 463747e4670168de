"""The command's output in the real COLMAP and pycolmap."""

import importlib.util
import os

import cv2
import numpy as np
import pytest

import scenes
from cornerd.colmap.command import main
from processes import require, require_module
from reconstructions import reconstruct
from workspaces import NAMES, gps_tags, matrices, query, tag


@pytest.mark.parametrize("flags", [[], ["--database"]], ids=str)
def test_colmap_keeps_awkward_photos_and_the_calibration(
    flags, arguments, photos, workspace, views, tmp_path
):
    require("colmap")
    (photos / "day 2").mkdir()
    awkward = ["a b.jpg", os.fsdecode(b"a%20b\xe9.jpg"), "day 2/it's\tcafé.jpg"]
    for name, new_name in zip(NAMES, awkward, strict=False):
        (photos / name).rename(photos / new_name)
    (photos / NAMES[3]).unlink()
    cv2.imwrite(str(photos / "back\\slash $HOME.png"), views[3].astype(np.uint16) << 8)
    (tmp_path / "rig.yaml").write_text(scenes.RIG)
    arguments += ["--camera", str(tmp_path / "rig.yaml"), "--camera-id", "cam1", *flags]
    assert main(arguments) == 0
    assert reconstruct(workspace)["Registered images"] == 4
    assert query(workspace / "database.db", "SELECT count(*) FROM matches") == [(6,)]
    model = (workspace / "sparse/0/cameras.bin").read_bytes()
    assert np.frombuffer(model[-32:]).tolist() == [500, 500, 320, 240]


def test_pycolmap_makes_the_model(arguments, photos, workspace, capsys):
    pycolmap = require_module("pycolmap")
    (photos / "known").mkdir()
    for name in NAMES[:2]:
        (photos / name).rename(photos / "known" / name)
    (photos / "camera.txt").write_text("1 PINHOLE 640 480 500 500 320 240\n")
    tag(photos / "3.jpg", gps=gps_tags(48.5, -2.25, 30))
    arguments += ["--camera", f"known={photos / 'camera.txt'}"]
    assert main([*arguments, "--database"]) == 0
    written = (workspace / "database.db").read_bytes()
    for _ in range(2):
        assert main([*arguments, "--reconstruct"]) == 0
        assert "sparse/0 has 4 of 4 photos" in capsys.readouterr().err
    model = pycolmap.Reconstruction(workspace / "sparse/0")
    assert model.compute_mean_reprojection_error() < 0.5
    assert model.cameras[3].params.tolist() == [500, 500, 320, 240]
    assert model.cameras[1].focal_length == pytest.approx(500, rel=0.05)
    assert (workspace / "database.db").read_bytes() == written
    inliers = matrices(workspace, "two_view_geometries", "<u4")["known/1.jpg", "known/2.jpg"]
    with pycolmap.Database.open(workspace / "database.db") as database:
        geometry = database.read_two_view_geometry(3, 4)
        (prior,) = database.read_all_pose_priors()
    np.testing.assert_array_equal(geometry.inlier_matches, inliers)
    essential = pycolmap.essential_matrix_from_pose(geometry.cam2_from_cam1)
    np.testing.assert_allclose(geometry.E, essential, atol=1e-6)
    assert prior.position.tolist() == [48.5, -2.25, 30]
    (workspace / "database.db").unlink()
    assert main([*arguments, "--reconstruct"]) == 1
    assert "earlier model" in capsys.readouterr().err


def test_a_missing_pycolmap_is_named_before_any_work(arguments, relay, monkeypatch, capsys):
    monkeypatch.setattr(importlib.util, "find_spec", lambda _: None)
    assert main([*arguments, "--reconstruct"]) == 1
    assert "pip install pycolmap" in capsys.readouterr().err
    assert not relay.routes


def test_a_real_scene_reconstructs_with_the_defaults(data, url, workspace):
    require("colmap")
    assert main([str(data / "scene"), str(workspace), "--url", url, "--database"]) == 0
    figures = reconstruct(workspace)
    print(figures)
    assert figures["Registered images"] == 11
    assert figures["Points"] >= 6500
    assert figures["Mean reprojection error"] <= 0.45
