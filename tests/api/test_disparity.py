"""/v1/disparity measures scenes whose depth is known, and sends it in each of its formats."""

import io

import cv2
import numpy as np
import pytest
import urllib3

from scenes import FOCAL, HEIGHT, RIG, WIDTH, npy, texture

FAR, NEAR = 5, 20
BOX = np.s_[160:320, 240:400]
INSIDE_BOX = np.s_[180:300, 260:380]
BESIDE_BOX = np.s_[40:440, 440:600]
# The wall that the box hides from the right camera.
SHADOW = np.s_[180:300, 229:235]
CAMERA = ("camera", RIG.encode())
FOCAL_TIMES_BASELINE = 50
POINT = np.dtype([("position", "<f4", 3), ("rgb", "u1", 3)])


def box_pair():
    """A box at the disparity NEAR, before a wall at FAR."""
    noise = np.random.default_rng(0).integers(0, 32, (2, HEIGHT, WIDTH + FAR), np.uint8)
    wall, box = (texture(seed, WIDTH + FAR) // 8 * 7 + noise[seed] for seed in (0, 1))
    left, right = wall[:, :WIDTH].copy(), wall[:, FAR:].copy()
    left[BOX] = right[BOX[0], 240 - NEAR : 400 - NEAR] = box[BOX]
    return left, right


LEFT, RIGHT = box_pair()


def eyes(left=LEFT, right=RIGHT):
    return [
        (n, cv2.imencode(".png", v)[1].tobytes()) for n, v in (("left", left), ("right", right))
    ]


def values_of(reply):
    return np.load(io.BytesIO(reply.data))


def samples_of(reply):
    return cv2.imdecode(np.frombuffer(reply.data, np.uint8), cv2.IMREAD_UNCHANGED)


def warnings_of(reply):
    return reply.headers.getlist("Cornerd-Warning")


def share_near(values, wanted, tolerance=0.5):
    return np.mean(np.abs(values - wanted) <= tolerance)


@pytest.fixture
def measure(post):
    return lambda parts, status=200, **settings: post(
        "disparity", parts, status, **{"disparities": 32, **settings}
    )


def test_a_box_stands_before_its_wall(measure):
    reply = measure(eyes())
    found = values_of(reply)
    assert (found.dtype, found.shape, warnings_of(reply)) == (np.float32, LEFT.shape, [])
    assert share_near(found[INSIDE_BOX], NEAR) > 0.99
    assert share_near(found[BESIDE_BOX], FAR) > 0.99
    assert np.isnan(found[SHADOW]).mean() > 0.8

    filled = values_of(measure(eyes(), fill="true"))
    known = ~np.isnan(found)
    np.testing.assert_array_equal(filled[known], found[known])
    assert not np.isnan(filled).any()
    assert share_near(filled[SHADOW], FAR, 1.5) > 0.9


def test_the_search_starts_and_ends_where_asked(measure):
    found = values_of(measure(eyes(), min_disparity=NEAR - 3.5, disparities=9))
    assert NEAR - 4 <= np.nanmin(found) <= np.nanmax(found) <= NEAR + 4
    assert share_near(found[INSIDE_BOX], NEAR) > 0.99


def test_depth_is_focal_length_times_baseline_over_disparity(measure):
    disparity = values_of(measure([*eyes(), CAMERA]))
    depth = values_of(measure([*eyes(), CAMERA], output="depth"))
    ahead = disparity > 0
    np.testing.assert_array_equal(np.isfinite(depth), ahead)
    np.testing.assert_allclose(depth[ahead], FOCAL_TIMES_BASELINE / disparity[ahead], rtol=1e-5)
    assert share_near(depth[INSIDE_BOX], 2.5, 0.05) > 0.99


def test_a_vertical_rig_searches_columns(measure):
    rig = RIG.replace("0, -0.1], [0, 1, 0, 0]", "0, 0], [0, 1, 0, -0.1]")
    parts = [*eyes(LEFT, np.roll(LEFT, -10, 0)), ("camera", rig.encode())]
    reply = measure(parts, output="depth")
    assert share_near(values_of(reply)[BESIDE_BOX], 5, 0.2) > 0.95
    assert not warnings_of(reply)
    swapped = [*eyes(np.roll(LEFT, -10, 0), LEFT), parts[2]]
    assert "swapped-eyes" in warnings_of(measure(swapped))[0]


def test_lookup_maps_give_the_size_but_no_depth(measure):
    columns, rows = np.meshgrid(np.arange(0, WIDTH, 2), np.arange(0, HEIGHT, 2))
    halving = np.dstack([columns, rows]).astype(np.float32)
    parts = [*eyes(), ("left_map", npy(halving)), ("right_map", npy(halving))]
    found = values_of(measure(parts))
    assert found.shape == (HEIGHT // 2, WIDTH // 2)
    assert share_near(found[90:150, 130:190], NEAR / 2) > 0.99
    assert "calibration" in measure(parts, 400, output="depth").json()["detail"]
    uneven = [*parts[:3], ("right_map", npy(halving[1:]))]
    assert "320x239" in measure(uneven, 422).json()["detail"]


def test_images_are_prepared_as_on_other_routes(measure):
    wide = eyes(LEFT.astype(np.uint16), RIGHT.astype(np.uint16))
    assert measure(wide, range="0,255").data == measure(eyes()).data
    assert [line.split(":")[0] for line in warnings_of(measure(wide))] == ["narrow-range"] * 2
    evened = eyes(cv2.equalizeHist(LEFT), cv2.equalizeHist(RIGHT))
    assert measure(eyes(), equalize="global").data == measure(evened).data


@pytest.mark.parametrize(
    ("settings", "scale"), [({}, 256), ({"output": "depth"}, 1000), ({"scale": 12.5}, 12.5)]
)
def test_a_png_holds_each_value_times_the_scale(measure, settings, scale):
    parts, settings = [*eyes(), CAMERA], {"min_disparity": 1, **settings}
    values = values_of(measure(parts, **settings)).astype(float)
    reply = measure(parts, format="png", **settings)
    assert (samples_of(reply).dtype, warnings_of(reply)) == (np.uint16, [])
    np.testing.assert_array_equal(samples_of(reply), np.nan_to_num(np.floor(values * scale + 0.5)))


def test_a_png_tells_a_disparity_of_zero_from_none(measure):
    reply = measure(eyes(LEFT, LEFT), format="png")
    assert (np.median(samples_of(reply)), warnings_of(reply)) == (1, [])


def test_what_does_not_fit_a_png_is_zero_and_is_warned_of(measure):
    reply = measure(eyes(), format="png", scale=5000)
    assert np.median(samples_of(reply)[INSIDE_BOX]) == 0
    assert share_near(samples_of(reply)[BESIDE_BOX] / 5000, FAR) > 0.99
    (warning,) = warnings_of(reply)
    assert warning.startswith("out-of-range: disparities above 13.107 ")
    assert "lower scale" in warning

    reply = measure(eyes(RIGHT, LEFT), format="png", min_disparity=-31)
    assert np.median(samples_of(reply)) == 0
    (warning,) = warnings_of(reply)
    assert warning.startswith("out-of-range: negative")


@pytest.mark.parametrize("in_colour", [False, True])
def test_a_cloud_has_each_known_pixel_in_its_place_and_colour(measure, in_colour):
    views = [np.dstack([v, v // 2, 255 - v // 4]) if in_colour else v for v in (LEFT, RIGHT)]
    parts = [*eyes(*views), CAMERA]
    depth = values_of(measure(parts, output="depth"))
    header, body = measure(parts, format="ply").data.split(b"end_header\n", 1)
    rows, columns = np.nonzero(np.isfinite(depth))
    assert header.decode().splitlines() == [
        *("ply", "format binary_little_endian 1.0", f"element vertex {len(rows)}"),
        *(f"property float {axis}" for axis in "xyz"),
        *(f"property uchar {colour}" for colour in ("red", "green", "blue")),
    ]
    points = np.frombuffer(body, POINT)
    rays = np.column_stack([(columns - 319.5) / FOCAL, (rows - 239.5) / FOCAL, np.ones(len(rows))])
    np.testing.assert_allclose(points["position"], rays * depth[rows, columns, None], rtol=1e-4)
    rgb = cv2.cvtColor(views[0], cv2.COLOR_BGR2RGB if in_colour else cv2.COLOR_GRAY2RGB)
    np.testing.assert_array_equal(points["rgb"], rgb[rows, columns])


def test_a_side_by_side_frame_gives_the_same_cloud_however_it_is_prepared(measure):
    """This is also the longest task that the route makes."""
    lens = ("camera", RIG.replace("[0, 0, 0, 0]", "[-0.1, 0, 0, 0]").encode())
    views = [np.dstack([v, v // 2, v // 4]).astype(np.uint16) for v in (LEFT, RIGHT)]
    both = ("image", cv2.imencode(".png", np.hstack(views))[1].tobytes())
    settings = {"format": "ply", "range": "0,300", "filter": "blue", "equalize": "clahe"}
    cloud = measure([both, lens], **settings).data
    assert cloud == measure([*eyes(*views), lens], **settings).data
    assert len(cloud) > LEFT.size / 2 * POINT.itemsize


@pytest.mark.parametrize("settings", [{}, {"fill": "true"}, {"format": "ply"}])
def test_swapped_eyes_are_warned_of(measure, settings):
    (warning,) = warnings_of(measure([*eyes(RIGHT, LEFT), CAMERA], **settings))
    assert warning.startswith("swapped-eyes: ")


@pytest.mark.parametrize("route", ["disparity", "stereo"])
def test_swapped_eyes_show_through_cameras_that_differ(post, route):
    """Each goes through the other's lens, which puts the matches 20 rows apart and in front."""
    start, _, end = RIG.rpartition("319.5, 239.5")
    camera = ("camera", f"{start}339.5, 249.5{end}".encode())
    right = np.roll(RIGHT, (10, 20), (0, 1))
    assert not warnings_of(post(route, [*eyes(LEFT, right), camera]))
    (warning,) = warnings_of(post(route, [*eyes(right, LEFT), camera]))
    assert warning.startswith("swapped-eyes: ")
    drifted = np.roll(right, 20, 0)
    assert not warnings_of(post(route, [*eyes(LEFT, drifted), camera]))


def test_other_pairs_are_not_taken_for_swapped(measure):
    blank = np.zeros_like(LEFT)
    chessboard = (np.indices(LEFT.shape) // 16).sum(0).astype(np.uint8) % 2 * np.uint8(255)
    for left, right in (LEFT, texture(7)), (blank, blank), (chessboard, np.roll(chessboard, -9, 1)):
        assert not warnings_of(measure(eyes(left, right)))
    converging = measure(eyes(RIGHT, LEFT), min_disparity=-31)
    assert share_near(values_of(converging)[BESIDE_BOX], -FAR) > 0.99
    assert not warnings_of(converging)


def test_a_reversed_rig_has_its_own_warning_and_no_false_depth(measure):
    reply = measure([*eyes(), ("camera", RIG.replace("-0.1", "0.1").encode())], output="depth")
    assert [line.split(":")[0] for line in warnings_of(reply)] == ["reversed-rig"]
    assert np.isnan(values_of(reply)).all()


@pytest.mark.parametrize("shape", [(1, 1), (7, 300), (65, 33)])
@pytest.mark.parametrize("form", ["npy", "png"])
def test_any_size_is_served(measure, shape, form):
    reply = measure(eyes(*[np.zeros(shape, np.uint8)] * 2), format=form)
    assert (values_of if form == "npy" else samples_of)(reply).shape == shape


def test_mistakes_are_named(measure):
    def refusal(parts, status, **settings):
        return measure(parts, status, **settings).json()["detail"]

    assert "output=depth needs" in refusal(eyes(), 400, output="depth")
    assert "format=ply needs" in refusal(eyes(), 400, format="ply")
    assert refusal(eyes(), 400, ratio=1).endswith("scale, timeout_ms")
    assert "640x479" in refusal(eyes(LEFT, RIGHT[1:]), 422)
    assert "'right'" in refusal([eyes()[0], ("right", eyes()[1][1][:999])], 422)


def test_a_huge_pair_is_refused_by_its_headers(measure, url):
    limit = urllib3.request("GET", f"{url}/v1/info").json()["limits"]["max_disparity_volume"]
    assert limit >= 4096 * 2160 * 512
    huge = b"P5 4000 4000 255\n" + bytes(4000 * 4000)
    detail = measure([("left", huge), ("right", huge)], 413, disparities=512).json()["detail"]
    assert "4000x4000 pixels times 512" in detail
    assert "--max-disparity-volume" in detail
