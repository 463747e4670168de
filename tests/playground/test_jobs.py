"""Each job shows what the server found, and its command and downloads give the same."""

import json
import re

import cv2
import numpy as np
import pytest

from playground_page import BASELINE, CAMERA, FOCAL, HEIGHT, RIG, STEP, WIDTH, expect

DEPTH = FOCAL * BASELINE / STEP


def marks_in(picture):
    """The x and y of the green pixels, which the sample photo does not have."""
    blue, green, red = picture[..., :3].astype(int).transpose(2, 0, 1)
    return np.argwhere((green - red > 70) & (green - blue > 15))[:, ::-1]


def test_corners_come_with_timings_downloads_and_a_command(playground, photos):
    playground.drop(photos[0])
    reply = playground.run_curl()
    expect(playground.summary).to_have_text(f"{reply['count']} corners in 320 by 240 pixels")
    expect(playground.page.locator("#timings dd").first).to_contain_text(" ms")
    assert json.loads(playground.download("JSON").read_text()) == reply
    assert np.load(playground.download("npz"))["corners"].tolist() == reply["corners"]

    playground.set(upsample=2, max_corners=1)
    (corner,) = playground.run_curl()["corners"]
    picture = cv2.imread(str(playground.download("Picture as PNG")))
    assert picture.shape == (HEIGHT, WIDTH, 3)
    assert marks_in(picture).mean(axis=0) == pytest.approx(corner, abs=0.5)
    playground.point_at(*corner)
    expect(playground.readout).to_contain_text(f"Corner 0 at x {corner[0]:g}, y {corner[1]:g}")


def test_a_sift_ring_has_the_points_size_and_angle(playground, tmp_path):
    y, x = np.mgrid[:HEIGHT, :WIDTH]
    blob = 120 * np.exp(-((x - 150) ** 2 + (y - 110) ** 2) / 800) + 0.25 * (x + y)
    cv2.imwrite(str(tmp_path / "blob.png"), blob.clip(0, 255).astype(np.uint8))
    playground.drop(tmp_path / "blob.png")
    playground.set(detector="sift", max_corners=1)
    reply = playground.run_curl()
    (corner,), (size,), (angle,) = reply["corners"], reply["sizes"], reply["angles"]
    offsets = marks_in(cv2.imread(str(playground.download("Picture as PNG")))) - corner
    radii = np.linalg.norm(offsets, axis=1)
    assert np.median(radii) == pytest.approx(size / 2, abs=1)
    across, down = offsets[radii < size / 2 - 3].mean(axis=0)
    assert np.degrees(np.arctan2(down, across)) % 360 == pytest.approx(angle, abs=8)


def test_matches_come_with_their_model(playground, photos):
    playground.drop(photos[0])
    playground.drop(photos[1])
    playground.set(model="homography")
    reply = playground.run_curl()
    expect(playground.summary).to_contain_text(f"{len(reply['matches']):,} matches")
    expect(playground.summary).to_contain_text(f"{sum(reply['model']['inliers']):,} fit")
    cells = playground.page.locator("#matrices td").all_inner_texts()
    assert list(map(float, cells)) == pytest.approx(np.ravel(reply["model"]["matrix"]), rel=0.01)


def test_tracks_last_through_frames_in_the_order_of_their_numbers(playground, photos):
    playground.drop(*reversed(photos))
    assert "a=@frame10.png -F b=@frame11.png" in playground.command()
    reply = playground.run_curl()
    moves = [(a, b) for a, b in zip(reply["corners"], reply["tracked"], strict=True) if b]
    expect(playground.summary).to_contain_text(f"Frame 4 of 4: {len(moves)} points followed")
    assert np.median([np.subtract(b, a) for a, b in moves], axis=0) == pytest.approx(
        [-STEP, 0], abs=0.1
    )
    playground.point_at(*moves[0][1])
    expect(playground.readout).to_contain_text("followed for 3 frames")


def test_a_pair_gives_disparities_and_with_its_rig_depths(playground, photos):
    playground.go_to("Stereo")
    playground.drop(*photos[:2])
    expect(playground.page.locator("#legend")).to_contain_text("Disparity")
    playground.drop(playground.write("rig.yaml", RIG))
    expect(playground.summary).to_contain_text(f"{len(playground.run_curl()['matches']):,} matches")
    ticks = playground.page.locator(".scale span").all_inner_texts()
    assert list(map(float, ticks)) == pytest.approx([DEPTH] * 5, rel=0.05)

    playground.go_to("Depth")
    playground.run_curl()
    commanded = np.load(playground.folder / "disparity.npy")
    depths = np.load(playground.download("npy"))
    np.testing.assert_array_equal(depths, commanded)
    assert depths[150, 180] == pytest.approx(DEPTH, rel=0.05)
    playground.point_at(180, 150)
    expect(playground.readout).to_have_text(f"x 180, y 150 · depth {depths[150, 180]:.3f}")
    playground.point_at(1, 150)
    expect(playground.readout).to_have_text("x 1, y 150 · depth unknown")
    millimetres = cv2.imread(str(playground.download("16-bit PNG")), cv2.IMREAD_UNCHANGED)
    assert millimetres[150, 180] == pytest.approx(1000 * depths[150, 180], abs=1)
    vertices = f"element vertex {np.isfinite(depths).sum()}\n"
    assert vertices.encode() in playground.download("PLY").read_bytes()[:200]


def test_a_cloud_needs_a_rig_and_turns(playground, photos):
    def width_drawn():
        return (playground.drawn()[..., 3].sum(axis=0) > 255 * 100).sum()

    playground.go_to("Cloud")
    playground.drop(*photos[:2])
    expect(playground.page.locator("#welcome")).to_contain_text("Now add the rig's calibration")
    playground.drop(playground.write("rig.yaml", RIG))
    count = re.search(rb"vertex (\d+)", playground.download("PLY").read_bytes())[1]
    expect(playground.summary).to_have_text(f"{int(count):,} points")
    facing = width_drawn()
    mouse = playground.page.mouse
    mouse.move(500, 300)
    mouse.down()
    mouse.move(330, 300)
    mouse.up()
    assert 0 < width_drawn() < facing / 2  # the scene is flat, and now seen from its side
    playground.press("Fit")
    assert width_drawn() == facing


def test_lookup_maps_rectify_a_pair(playground, photos, tmp_path):
    y, x = np.mgrid[:200, :300].astype(np.float32)
    np.save(tmp_path / "left.npy", np.dstack([x, y]))
    np.save(tmp_path / "right.npy", np.dstack([x + 3, y]))
    playground.go_to("Depth")
    playground.drop(*photos[:2], tmp_path / "right.npy", tmp_path / "left.npy")
    expect(playground.summary).to_contain_text("300 by 200 pixels have a disparity")
    assert np.nanmedian(np.load(playground.download("npy"))) == pytest.approx(STEP + 3, abs=0.2)


def test_warnings_show_from_bodies_and_headers(playground, photos, tmp_path):
    warnings = playground.page.locator("#warnings p")
    for name, photo in zip(["thermal0.png", "thermal1.png"], photos, strict=False):
        samples = cv2.imread(str(photo), cv2.IMREAD_GRAYSCALE).astype(np.uint16) * 4
        cv2.imwrite(str(tmp_path / name), samples)
    playground.drop(tmp_path / "thermal0.png")
    expect(warnings).to_contain_text(["range=auto"])
    playground.drop(tmp_path / "thermal1.png")
    playground.go_to("Depth")
    expect(warnings).to_have_text(
        [re.compile(f"^narrow-range: .*{side}") for side in ("left", "right")]
    )
    with playground.page.expect_request(re.compile("v1/image.*range=auto")):
        playground.set(range="auto")
    expect(warnings).to_have_count(0)


def test_a_camera_on_the_server_can_be_named(playground, start_server, photos, tmp_path):
    (tmp_path / "cameras").mkdir()
    playground.write("cameras/<b>front.yaml", CAMERA)
    playground.open(start_server("--cameras", tmp_path / "cameras").url)
    playground.drop(photos[0])
    raw = playground.run_curl()
    playground.set(camera="<b>front.yaml")
    assert playground.run_curl()["corners"] != raw["corners"]


def test_every_sample_works_and_the_room_is_as_its_calibration_says(playground):
    """A sample gives way to the next job's first, so that one click is enough to see them all."""
    page = playground.page
    playground.press("Rocket")
    expect(page.locator("#credit")).to_contain_text("SpaceX")
    assert playground.run_curl()["width"] == 640
    playground.press("Rocket, with SIFT")
    assert "sizes" in playground.run_curl()
    playground.press("Room")
    expect(playground.summary).to_contain_text("1,000 corners")

    playground.go_to("Match")
    playground.set(model="essential")
    model = playground.run_curl()["model"]
    assert np.mean(model["inliers"]) > 0.9
    assert np.linalg.norm(cv2.Rodrigues(np.array(model["rotation"]))[0]) == pytest.approx(
        0.28, abs=0.02
    )
    playground.press("Rocket, turned")
    expect(playground.summary).to_contain_text("fit the homography model")

    playground.go_to("Track")
    expect(playground.summary).to_have_text(re.compile(r"Frame (\d+) of \1: 2\d\d points followed"))

    playground.go_to("Stereo")
    reply = playground.run_curl()
    assert reply["row_error_px"] < 0.1
    # The camera stands 1.9 m above the floor, and looks 1.28 m down over 4.8 m.
    down = np.array([0, 4.8, 1.28]) / np.hypot(4.8, 1.28)
    assert np.percentile(np.array(reply["points"]) @ down, 95) == pytest.approx(1.9, abs=0.03)
    playground.go_to("Depth")
    expect(playground.summary).to_have_text(re.compile(r"9\d% of .* have a depth"))
    playground.go_to("Cloud")
    expect(playground.summary).to_contain_text("points")
