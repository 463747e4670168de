"""Runs every command in the guides, as a reader would, on photos of known scenes."""

import json
import os
import re
import sqlite3
import subprocess
import sys
from contextlib import closing

import cv2
import numpy as np
import pytest

import recordings
import scenes
from processes import BINARY, ROOT, require
from reconstructions import summary

INTERPRETERS = {"sh": ["sh", "-ec"], "python": [sys.executable, "-c"]}


def code_blocks(page):
    text = (ROOT / "docs" / page).read_text()
    return re.findall(r"^```(\w+)\n(.*?)^```$", text, re.MULTILINE | re.DOTALL)


@pytest.fixture
def follow(server, tmp_path):
    """follow(page) runs a page's blocks in tmp_path, and returns what they print.

    It leaves out fragments, which are marked `py` or `text`. follow.run(language, code) runs those.
    """
    command = tmp_path / "cornerd-colmap"
    command.write_text(f'#!/bin/sh\nexec "{sys.executable}" -m cornerd.colmap "$@"\n')
    command.chmod(0o755)
    (tmp_path / "python3").write_text(f'#!/bin/sh\nexec "{sys.executable}" "$@"\n')
    (tmp_path / "python3").chmod(0o755)
    (tmp_path / "cornerd").symlink_to(BINARY)
    environment = {
        **os.environ,
        "PATH": f"{tmp_path}:{os.environ['PATH']}",
        "PYTHONPATH": str(ROOT / "python"),
    }

    def run(language, code):
        code = code.replace("localhost:8080", f"127.0.0.1:{server.port}")
        words = [*INTERPRETERS[language], code]
        return subprocess.check_output(words, cwd=tmp_path, env=environment, text=True)

    def run_page(page):
        return "".join(run(*each) for each in code_blocks(page) if each[0] in INTERPRETERS)

    run_page.run = run
    return run_page


def fragments(page, language):
    return [code for kind, code in code_blocks(page) if kind == language]


def test_the_readme_without_a_server(follow, tmp_path):
    """CI runs its other commands: those of a checkout, and those of the wheel in a clean root."""
    (tmp_path / "docs").symlink_to(ROOT / "docs")
    follow.run("sh", fragments("../README.md", "sh")[-1])
    assert np.load(tmp_path / "rocket.npz")["descriptors"].shape[1] == 128
    assert cv2.imread(str(tmp_path / "rocket.png")).shape == (427, 640, 3)
    (code,) = fragments("../README.md", "python")
    assert re.fullmatch(r"docs/samples/rocket.jpg [1-9]\d+\n", follow.run("python", code))


def test_every_request_of_the_api_page_succeeds(follow, tmp_path):
    (a, b), (left, right) = scenes.tilted_pair(), scenes.wall_pair()
    names = ["photo.jpg", "one.jpg", "two.jpg", "left.jpg", "right.jpg"]
    scenes.write_photos(tmp_path, names, [a, a, b, left, right])
    for number in range(3):
        cv2.imwrite(str(tmp_path / f"{number}.png"), np.roll(a, number, axis=1))
    (tmp_path / "rig.yaml").write_text(scenes.RIG)
    (tmp_path / "camera.yaml").write_text(f"cam0:\n{scenes.LENS}")
    stored = "curl --data-binary @two.jpg 'localhost:8080/v1/features?detector=sift&format=npz'"
    follow.run("sh", f"{stored} -so three.npz")
    requests = "".join(fragments("api.md", "sh")).splitlines()
    assert len(requests) > 10
    for request in requests:
        output = "" if " -o " in request else "-o reply"
        assert follow.run("sh", f"{request} {output} -sw '%{{http_code}}'") == "200", request


def test_match_two_photos(follow, tmp_path):
    a, b = scenes.tilted_pair()
    scenes.write_photos(tmp_path, ["a.jpg", "b.jpg"], [a, b])
    assert "matches fit" in follow("guides/match-two-photos.md")
    fresh, stored = (json.loads((tmp_path / n).read_text()) for n in ("matches.json", "again.json"))
    assert fresh["matches"] == stored["matches"]
    assert sum(stored["model"]["inliers"]) > 200
    overlay = cv2.imread(str(tmp_path / "a-on-b.png"), cv2.IMREAD_GRAYSCALE)
    assert cv2.absdiff(overlay, b).mean() < 2


def test_stereo_depth(follow, tmp_path):
    page = "guides/stereo-depth.md"
    scenes.write_photos(tmp_path, ["left.jpg", "right.jpg"], scenes.wall_pair())
    (tmp_path / "rig.yaml").write_text(dict(code_blocks(page))["yaml"])
    printed = follow(page)
    assert "median depth 4.0 m" in printed
    assert "row error 0.0" in printed
    depth, disparity, coloured = (
        cv2.imread(str(tmp_path / f"{name}.png"), cv2.IMREAD_UNCHANGED)
        for name in ("depth", "disparity", "depth-coloured")
    )
    assert np.median(depth) == pytest.approx(4000, rel=0.02)
    assert np.median(disparity) / 256 == pytest.approx(12.5, rel=0.02)
    assert coloured.any(axis=2)[depth > 0].all()
    cloud = (tmp_path / "cloud.ply").read_bytes().partition(b"end_header\n")[2]
    assert np.median(np.frombuffer(cloud, "3f4,3u1")["f0"][:, 2]) == pytest.approx(4, rel=0.02)
    assert np.nanmedian(np.loadtxt(tmp_path / "points.xyz")[:, 2]) == pytest.approx(4, rel=0.02)
    assert cv2.imread(str(tmp_path / "left-rectified.png")).shape[:2] == (480, 640)


@pytest.mark.parametrize("write", [recordings.write_kitti, recordings.write_euroc])
def test_stereo_odometry(follow, tmp_path, write):
    write(tmp_path / "sequence")
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    printed = follow("guides/stereo-odometry.md")
    assert printed.startswith(f"{len(recordings.POSES)} frames, 1.5")
    assert ("from the truth" in printed) == (write is recordings.write_kitti)
    poses = np.loadtxt(tmp_path / "odometry.txt").reshape(-1, 3, 4)
    np.testing.assert_allclose(poses, recordings.POSES, atol=0.02)
    blue, _, red = cv2.split(cv2.imread(str(tmp_path / "odometry.png")).astype(int))
    rows = np.nonzero(blue - red > 150)[0]
    assert np.ptp(rows[rows > 55]) > 650


def test_the_odometry_guides_tracker(follow, tmp_path):
    recordings.write_kitti(tmp_path)
    before = """\
import glob, cornerd, numpy
engine = cornerd.Engine()
frames = zip(*(sorted(glob.glob(f"image_{eye}/*")) for eye in (0, 1)))
"""
    after = "print(numpy.isfinite(tracks.disparities).sum())"
    code = fragments("guides/stereo-odometry.md", "py")[0]
    assert int(follow.run("python", before + code + after)) > 100


ROS_STAND_INS = """\
import sys
from unittest.mock import Mock

import cv2

ros = Mock()
for name in ("rclpy", "rclpy.node", "rclpy.qos", "cv_bridge", "sensor_msgs.msg",
             "sensor_msgs_py.point_cloud2"):
    sys.modules[name] = ros


class Node:
    def __init__(self, name):
        self.create_publisher = lambda *topic: Mock(publish=print)
        self.create_subscription = ros.create_subscription


def spin(node):
    receive = ros.create_subscription.call_args.args[2]
    for name in ("0.png", "1.png"):
        receive(Mock(frame=cv2.imread(name, cv2.IMREAD_GRAYSCALE)))


ros.Node, ros.spin = Node, spin
ros.CvBridge().imgmsg_to_cv2 = lambda message, encoding: message.frame
ros.create_cloud = lambda header, fields, rows: [[float(n) for n in row] for row in rows]
"""


def test_the_ros_node_with_stand_ins_for_ros(follow, tmp_path):
    for number in range(2):
        cv2.imwrite(str(tmp_path / f"{number}.png"), np.roll(scenes.texture(), 3 * number, axis=1))
    (tmp_path / "camera.yaml").write_text(f"cam0:\n{scenes.LENS}")
    code = fragments("guides/stereo-odometry.md", "py")[1]
    before, after = (
        {name: x for x, _, name in json.loads(line)}
        for line in follow.run("python", ROS_STAND_INS + code).splitlines()
    )
    moves = [after[name] - before[name] for name in before.keys() & after.keys()]
    assert len(moves) > 150
    assert np.median(moves) == pytest.approx(3, abs=0.05)


@pytest.mark.parametrize(("line", "folders"), [(0, ["drone", "ground"]), (1, ["left", "right"])])
def test_a_camera_for_each_subfolder(follow, tmp_path, line, folders):
    names = [f"{folder}/0.jpg" for folder in folders]
    scenes.write_photos(tmp_path / "photos", names, scenes.room_views(2))
    (tmp_path / "chain.yaml").write_text(scenes.RIG)
    for name, focal in (("mavic", "500"), ("nikon", "501")):
        (tmp_path / f"{name}.yaml").write_text(f"cam0:\n{scenes.LENS.replace('500', focal)}")
    command = fragments("guides/reconstruct-a-folder.md", "text")[0].splitlines()[line]
    follow.run("sh", f"{command} --url localhost:8080")
    with closing(sqlite3.connect(tmp_path / "work/database.db")) as database:
        calibrated = "SELECT name FROM images NATURAL JOIN cameras WHERE prior_focal_length"
        assert sorted(name for (name,) in database.execute(calibrated)) == names


def test_reconstruct_a_folder(follow, tmp_path):
    require("colmap")
    scenes.write_photos(tmp_path / "photos", [f"{n}.jpg" for n in range(4)], scenes.room_views(4))
    follow("guides/reconstruct-a-folder.md")
    figures = summary(tmp_path / "work")
    assert figures["Registered images"] == 4
    assert (
        f"element vertex {figures['Points']:.0f}\n".encode()
        in (tmp_path / "points.ply").read_bytes()
    )


def test_python_client(follow, tmp_path):
    scenes.write_photos(tmp_path / "photos", ["1.jpg", "2.jpg"], scenes.tilted_pair())
    scenes.write_photos(tmp_path / "frames", ["0.png", "1.png"], scenes.wall_pair())
    (tmp_path / "camera.yaml").write_text(f"cam0:\n{scenes.LENS}")
    printed = follow("python.md").splitlines()
    assert printed[0] == "(500, 2) (500, 32)"
    assert [line.split()[0] for line in printed[1:3]] == ["photos/1.jpg", "photos/2.jpg"]
    assert printed[3] == "(480, 640) (1000, 2)"
    assert [line.split()[3] for line in printed[4:6]] == ["0", "1"]
    assert int(printed[6].removesuffix(" matches")) > 200
    assert printed[7:] == ["photos/1.jpg 100", "photos/2.jpg 100"]


def test_command_line(follow, tmp_path):
    a, b = scenes.tilted_pair()
    left, right = scenes.wall_pair()
    scenes.write_photos(tmp_path, ["a.jpg", "b.jpg", "left.jpg", "right.jpg"], [a, b, left, right])
    scenes.write_photos(tmp_path / "photos", ["day/1.jpg", "2.jpg"], scenes.room_views(2))
    for name, frame in (("frames", left), ("right-frames", right)):
        scenes.write_photos(tmp_path / name, ["0.jpg", "1.jpg"], [frame, frame])
    (tmp_path / "rig.yaml").write_text(scenes.RIG)
    cv2.imwrite(str(tmp_path / "mask.png"), np.tri(*a.shape, dtype=np.uint8) * 255)

    assert json.loads(follow("command-line.md"))["count"] == 5
    whole, masked, pairs = (
        json.loads((tmp_path / f"{name}.json").read_text())
        for name in ("matches", "masked", "pairs")
    )
    assert sum(whole["model"]["inliers"]) > 1.5 * sum(masked["model"]["inliers"]) > 150
    assert pairs["paths"] == ["features/2.jpg.npz", "features/day/1.jpg.npz"]
    assert len(pairs["pairs"]) == 1
    assert np.nanmedian(np.load(tmp_path / "points.npz")["points"][:, 2]) == pytest.approx(4, 0.02)
    disparities = np.load(tmp_path / "tracks/1.jpg.npz")["disparities"]
    assert np.nanmedian(disparities) == pytest.approx(12.5, 0.02)
    for name in ("matches.jpg", "flow.png", "depth.png", "drawn/2.jpg.jpg", "trails/1.jpg.jpg"):
        assert np.ptp(cv2.imread(str(tmp_path / name)), axis=2).max() > 150
