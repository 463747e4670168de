"""A drawn result marks the places that the result names."""

import json
import shutil
from pathlib import Path

import cv2
import numpy as np
import pytest

import scenes

GREEN, YELLOW, RED = (0, 255, 0), (0, 255, 255), (40, 40, 255)


def draw(cornerd, line):
    ended = cornerd(f"{line} -o - --draw drawn.png")
    return json.loads(ended.stdout), cv2.imread("drawn.png")


def colours_at(picture, points, shift=(0, 0)):
    x, y = np.rint(np.add(points, shift)).astype(int).T
    return picture[y.clip(0, len(picture) - 1), x.clip(0, picture.shape[1] - 1)].astype(int)


def share_of(colour, colours):
    return (abs(colours - colour).max(axis=1) < 60).mean()


def assert_shows(picture, view):
    unmarked = np.ptp(picture, axis=2) == 0
    assert (picture == view).all(axis=2)[unmarked].mean() > 0.9


@pytest.mark.parametrize("lens", ["", "camera=lens.yaml"])
def test_corners_are_ringed_on_the_picture_that_they_are_of(cornerd, route, lens):
    found, picture = draw(cornerd, f"detect a.jpg max_corners=50 upsample=2 {lens}")
    view = route("image", f"image=a.jpg {lens}", "color=true")
    assert_shows(picture, cv2.imdecode(np.frombuffer(view, np.uint8), cv2.IMREAD_COLOR))
    assert share_of(GREEN, colours_at(picture, found["corners"], (3, 0))) > 0.7


def test_a_picture_as_the_output_is_the_drawing(cornerd):
    cornerd("detect a.jpg --draw drawn.png")
    for name, start in (("out.png", b"\x89PNG"), ("out.JPG", b"\xff\xd8"), ("out.ppm", b"P6")):
        assert not cornerd(f"detect a.jpg -o {name}").stdout
        assert Path(name).read_bytes().startswith(start)
        assert cv2.absdiff(cv2.imread(name), cv2.imread("drawn.png")).mean() < 10


@pytest.mark.parametrize("first", ["a.jpg", "a.npz"])
def test_inliers_are_green_in_both_photos(cornerd, first):
    cornerd("detect a.jpg detector=orb -o a.npz")
    found, picture = draw(cornerd, f"match {first} b.jpg model=homography")
    assert picture.shape == (scenes.HEIGHT, 2 * scenes.WIDTH, 3)
    inliers = np.array(found["matches"])[np.array(found["model"]["inliers"], bool)]
    a, b = (np.array(found[side]["corners"])[inliers[:, n]] for n, side in enumerate("ab"))
    assert share_of(GREEN, colours_at(picture, a)) > 0.7
    assert share_of(GREEN, colours_at(picture, b, (scenes.WIDTH, 0))) > 0.7


def test_matches_that_no_model_fits_are_red(cornerd):
    scenes.write_photos(Path(), ["other.jpg"], [scenes.texture(7)])
    found, picture = draw(cornerd, "match a.jpg other.jpg model=homography")
    assert found["model"] is None
    matched = [found["a"]["corners"][a] for a, _ in found["matches"]]
    assert share_of(RED, colours_at(picture, matched)) > 0.7


@pytest.mark.parametrize("inputs", ["left.jpg right.jpg --camera rig.yaml", "both.jpg"])
def test_stereo_matches_are_marked_in_both_views(cornerd, inputs):
    found, picture = draw(cornerd, f"stereo {inputs} max_corners=100")
    assert_shows(picture[:, scenes.WIDTH :], cv2.imread("right.jpg"))
    matched = [found["right"]["corners"][b] for _, b in found["matches"]]
    assert (np.ptp(colours_at(picture, matched, (scenes.WIDTH, 0)), axis=1) > 50).mean() > 0.8


def test_tracked_points_are_green_and_new_ones_yellow(cornerd):
    found, picture = draw(cornerd, "track frames/0.jpg frames/3.jpg refill=true min_distance=30")
    assert_shows(picture, cv2.imread("frames/3.jpg"))
    assert share_of(GREEN, colours_at(picture, [p for p in found["tracked"] if p])) == 1
    assert share_of(YELLOW, colours_at(picture, found["added"])) == 1


def test_a_sequence_draws_trails_on_frames_in_colour(cornerd):
    for path in Path("frames").iterdir():
        cv2.imwrite(str(path), cv2.imread(str(path)) // np.uint8([1, 4, 4]))
    cornerd("track frames max_corners=20 -o out --draw drawn")
    last = json.loads(Path("out/3.jpg.json").read_text())
    picture = cv2.imread("drawn/3.jpg.jpg")
    assert np.median(picture[..., 0]) > 3 * np.median(picture[..., 2])
    oldest = np.array(last["positions"])[np.array(last["ages"]) == 3]
    on_trail = colours_at(picture, oldest, (7, 0))[:, 1]
    assert (on_trail > 110).mean() > 0.8


@pytest.mark.parametrize("words", ["", "output=depth --camera rig.yaml"])
def test_near_is_red_far_is_blue_and_unknown_is_black(cornerd, words):
    shutil.copy("frames/0.jpg", "left.jpg")
    far, near = (cv2.imread(f"{name}/1.jpg") for name in ("frames", "right-frames"))
    cv2.imwrite("right.jpg", np.vstack([far[:240], near[240:]]))
    cornerd(f"disparity left.jpg right.jpg disparities=32 {words} -o out.npy --draw drawn.png")
    picture = cv2.imread("drawn.png")
    assert (~picture.any(axis=2) == np.isnan(np.load("out.npy"))).all()
    blue, _, red = picture.astype(int).transpose(2, 0, 1)
    assert np.median((red - blue)[:200]) < -100 < 100 < np.median((red - blue)[280:])
