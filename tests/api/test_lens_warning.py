"""Four distortion terms with no model, which may be a fisheye's."""

import pytest

LENS = """\
camera_matrix: [500, 0, 319.5, 0, 500, 239.5, 0, 0, 1]
distortion_coefficients: [-0.01, 0.002, 0, 0]
"""
UNNAMED = LENS.encode()
NAMED = f"{LENS}distortion_model: radtan\n".encode()
POSE = b"R: [0, 0, 0]\nT: [-0.1, 0, 0]\n"


def types(result):
    return [warning["type"] for warning in result.get("warnings", [])]


def assert_warns_once(reply):
    (line,) = reply.headers.getlist("Cornerd-Warning")
    assert line.startswith("ambiguous-lens: ")
    assert "distortion_model" in line


@pytest.mark.parametrize("undistort", ["image", "points"])
def test_naming_the_model_changes_only_the_warning(post, wall, undistort):
    unnamed, named = (
        post("features", [("image", wall[0]), ("camera", file)], undistort=undistort).json()
        for file in (UNNAMED, NAMED)
    )
    assert types(unnamed) == ["ambiguous-lens"]
    del unnamed["warnings"]
    assert unnamed == named


@pytest.mark.parametrize("route", ["camera", "image", "dense", "match", "track"])
def test_each_route_warns_once(post, bodies, route):
    parts = [("image", bodies[route])] if isinstance(bodies[route], bytes) else bodies[route]
    assert_warns_once(post(route, [*(parts if route != "camera" else []), ("camera", UNNAMED)]))


@pytest.mark.parametrize("route", ["stereo", "disparity"])
@pytest.mark.parametrize("files", [(UNNAMED, NAMED), (NAMED, UNNAMED)], ids=["left", "right"])
def test_either_camera_of_a_rig_is_warned_of(post, wall, route, files):
    cameras = [("camera", file) for file in (*files, POSE)]
    assert_warns_once(post(route, [("left", wall[0]), ("right", wall[1]), *cameras]))


def test_each_image_of_a_batch_has_the_warning(post, wall):
    reply = post("batch", [*(("image", each) for each in wall), ("camera", UNNAMED)]).json()
    assert [types(result) for result in reply["results"]] == [["ambiguous-lens"]] * 2


@pytest.mark.parametrize(("route", "names"), [("match", "ab"), ("pairs", ["image"] * 2)])
def test_stored_features_are_warned_of_where_the_lens_is_used(post, wall, route, names):
    stored = [(name, post("features", each).data) for name, each in zip(names, wall, strict=True)]
    assert_warns_once(post(route, [*stored, ("camera", UNNAMED)], model="essential"))
