"""What the replies hold, in each format."""

import io
import json

import cv2
import numpy as np
import pytest
import urllib3

from scenes import jpeg, npy, room_views

POINTS = b"[[100, 100], [3, 200], [120.25, 90.75, 45]]"


def flattened(value, path=""):
    """A JSON reply under the names that npz gives its members."""
    if isinstance(value, dict) or path == "results/":
        members = value.items() if isinstance(value, dict) else enumerate(value)
        return {
            k: v for key, inner in members for k, v in flattened(inner, f"{path}{key}/").items()
        }
    return {} if value is None else {path[:-1]: value}


def decoded(reply):
    return cv2.imdecode(np.frombuffer(reply.data, np.uint8), cv2.IMREAD_UNCHANGED)


@pytest.mark.parametrize(
    ("route", "parameters"),
    [
        ("features", {"subpixel": True, "descriptor_bytes": 64}),
        ("features", {"detector": "orb"}),
        ("features", {"roi": "0,0,1,1", "descriptor": "none"}),
        ("batch", {}),
        ("match", {}),
        ("match", {"model": "homography"}),
        ("stereo", {}),
    ],
)
def test_npz_holds_what_json_does(post, bodies, route, parameters):
    wanted = flattened(post(route, bodies[route], **parameters).json())
    arrays = np.load(io.BytesIO(post(route, bodies[route], format="npz", **parameters).data))
    assert list(arrays) == list(wanted)
    for name, value in wanted.items():
        if name.endswith("descriptors"):
            assert [row.tobytes().hex() for row in arrays[name]] == value
        elif arrays[name].dtype == np.float32 and np.size(value):
            places = 0 if name.endswith(("scores", "points")) else 0.00051
            np.testing.assert_allclose(arrays[name], value, rtol=6e-6, atol=places)
        else:
            assert arrays[name].tolist() == value, name


def test_points_keep_their_order_and_mark_what_has_no_descriptor(post, wall):
    parts = [("image", wall[0]), ("points", POINTS)]
    reply = post("features", parts, descriptor="orb").json()
    assert reply["corners"] == [[100, 100], [3, 200], [120.25, 90.75]]
    assert [text is None for text in reply["descriptors"]] == [False, True, False]
    assert reply["angles"][2] == 45
    assert "scores" not in reply
    arrays = np.load(io.BytesIO(post("features", parts, format="npz").data))
    assert arrays["valid"].tolist() == arrays["descriptors"].any(1).tolist() == [True, False, True]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be"])
def test_json_parts_are_read_as_people_save_them(post, wall, encoding):
    def saved(data):
        text = "\n" + json.dumps(json.loads(data), indent=4, sort_keys=True) + "\n\n"
        mark = "\ufeff" if encoding.endswith("be") else ""
        return (mark + text.replace("\n", "\r\n")).encode(encoding)

    left, right = wall
    described = [
        post("features", [("image", left), ("points", p)]) for p in (POINTS, saved(POINTS))
    ]
    assert described[0].data == described[1].data
    stored = saved(post("features", left, detector="orb", max_corners=2000).data)
    from_images = post("match", [("a", left), ("b", right)])
    assert post("match", [("a", stored), ("b", right)]).data == from_images.data


def test_stored_sides_bring_their_own_descriptor(post, wall):
    settings = {"detector": "harris", "descriptor_bytes": 64, "max_corners": 300}
    stored = [post("features", view, **settings).data for view in wall]
    wanted = post("match", list(zip("ab", wall, strict=True)), **settings)
    assert len(wanted.json()["matches"]) > 100
    assert post("match", list(zip("ab", stored, strict=True))).data == wanted.data
    mixed = [("a", stored[0]), ("b", wall[1])]
    assert post("match", mixed, max_corners=300).data == wanted.data
    for setting in ({"detector": "orb"}, {"descriptor": "orb"}, {"descriptor_bytes": 32}):
        assert "64-byte brief" in post("match", mixed, 400, **setting).json()["detail"]


def test_a_shift_is_found_as_a_homography(post, bodies):
    reply = post("match", bodies["match"], model="homography").json()
    matrix = np.array(reply["model"]["matrix"])
    assert len(reply["model"]["inliers"]) == len(reply["matches"])
    np.testing.assert_allclose(matrix / matrix[2, 2], [[1, 0, -12], [0, 1, 0], [0, 0, 1]], atol=0.1)


def test_an_essential_matrix_is_made_of_its_rotation_and_translation(post):
    a, b = map(jpeg, room_views(2))
    parts = [("a", a), ("b", b), ("camera", b"1 PINHOLE 640 480 500 500 320 240")]
    model = post("match", parts, model="essential").json()["model"]
    product = np.cross(model["translation"], model["rotation"], axisb=0, axisc=0)
    np.testing.assert_allclose(model["matrix"], product, atol=1e-12)
    assert model["translation"][0] < -0.98


@pytest.mark.parametrize("upsample", [1, 2])
def test_stereo_gives_the_depth_of_a_wall(post, bodies, upsample):
    reply = post("stereo", bodies["stereo"], upsample=upsample).json()
    assert len(reply["points"]) == len(reply["disparities"]) == len(reply["matches"]) > 100
    assert np.median(np.array(reply["points"])[:, 2]) == pytest.approx(500 * 0.1 / 12, rel=0.01)
    assert reply["row_error_px"] < 0.2


def test_stereo_through_lookup_maps_has_no_points(post, wall):
    identity = np.indices((480, 640), np.float32)[::-1].transpose(1, 2, 0).copy()
    shifted = npy(identity + np.float32([2, 0]))
    maps = [("left_map", npy(identity)), ("right_map", shifted), ("right_map", shifted)]
    reply = post("stereo", [("left", wall[0]), ("right", wall[1]), *maps]).json()
    assert np.median(reply["disparities"]) == pytest.approx(16, abs=0.1)
    assert not {"points", "rectification"} & set(reply)


def test_a_batch_holds_each_images_own_reply(post, bodies, wall):
    first, refused, last = post("batch", bodies["batch"], detector="fast").json()["results"]
    assert [first, last] == [post("features", view, detector="fast").json() for view in wall]
    assert refused == {"error": post("features", b"GIF89a", 415).json()}


def test_a_batch_may_have_256_images_and_no_more(post):
    parts = [("image", b"P5 1 1 255 x")] * 256
    assert len(post("batch", parts).json()["results"]) == 256
    for extra in (1, 1000):
        assert "256" in post("batch", parts + parts[:1] * extra, 413).json()["detail"]


def test_dense_entries_are_what_points_give(post, wall):
    field = np.load(io.BytesIO(post("dense", wall[0], stride=7, filter="red").data))
    assert field.shape == (69, 92, 32)
    points = json.dumps([[7 * i, 7 * j] for j in range(69) for i in range(92)]).encode()
    reply = post("features", [("image", wall[0]), ("points", points)], filter="red", format="npz")
    assert np.array_equal(field.reshape(-1, 32), np.load(io.BytesIO(reply.data))["descriptors"])


@pytest.mark.parametrize(("color", "ink"), [(False, 255), (True, [0, 255, 0])])
@pytest.mark.parametrize("upsample", [1, 2])
def test_draw_rings_the_corners_and_nothing_else(post, wall, color, ink, upsample):
    settings = {"max_corners": 20, "upsample": upsample}
    corners = np.array(post("features", wall[0], **settings).json()["corners"])
    x, y = np.rint((corners + 0.5) * upsample - 0.5).astype(int).T
    plain, drawn = (
        decoded(post("image", wall[0], color=color, draw=draw, **settings)) for draw in (0, 1)
    )
    assert (drawn[y, x + 3] == ink).all()
    for column, row in zip(x, y, strict=True):
        near = np.s_[row - 5 : row + 6, column - 5 : column + 6]
        drawn[near] = plain[near]
    assert np.array_equal(drawn, plain)


def test_a_colour_picture_is_the_image_in_every_format(post, wall):
    wanted = cv2.imdecode(np.frombuffer(wall[0], np.uint8), cv2.IMREAD_COLOR)
    for name, tolerance in (("png", 0), ("pnm", 0), ("jpeg", 10)):
        picture = decoded(post("image", wall[0], color=True, format=name))
        assert cv2.absdiff(picture, wanted).mean() <= tolerance


def test_a_camera_is_told_in_opencv_terms(post):
    colmap = b"7 OPENCV_FISHEYE 640 480 400 410 320.5 240.5 0.5 0.25 0 -0.125\n"
    assert post("camera", colmap).json() == {
        "name": "7",
        "width": 640,
        "height": 480,
        "model": "fisheye",
        "camera_matrix": [[400, 0, 320], [0, 410, 240], [0, 0, 1]],
        "distortion": [0.5, 0.25, 0, -0.125],
    }


def test_a_named_camera_needs_no_body(start_server, tmp_path, post, bodies):
    (tmp_path / "Front.yaml").write_bytes(bodies["camera"])
    own = start_server("--cameras", tmp_path)
    named = urllib3.request("POST", f"{own.url}/v1/camera?camera=Front.yaml")
    assert named.data == post("camera", bodies["camera"]).data
