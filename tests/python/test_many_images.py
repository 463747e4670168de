"""`pairs`, which is the same from a client and from an engine."""

import numpy as np
import pytest

import scenes
from cornerd import CornerdWarning, Features, ServerError

CAMERA = b"1 PINHOLE 640 480 500 500 320 240"
SIFT = {"detector": "sift", "max_corners": 900, "first_octave": 0}


@pytest.fixture(params=["client", "engine"])
def methods(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(scope="module")
def views():
    return list(scenes.room_views(3))


def test_every_kind_of_image_gives_what_match_gives(methods, views, tmp_path):
    found = [methods.features(view, **SIFT) for view in views]
    (tmp_path / "stored.npz").write_bytes(found[2].to_npz())
    images = [found[0], b"GIF89a", views[1], tmp_path / "absent.jpg", tmp_path / "stored.npz"]
    settings = {"model": "essential", "calibration": CAMERA, "guided": True, **SIFT}
    many = methods.pairs(images, neighbors=3, **settings)

    kinds = [type(None), ServerError, Features, FileNotFoundError, type(None)]
    assert [type(each) for each in many.features] == kinds
    assert (many.features[1].kind, many.features[1].status) == ("unsupported-image", 415)
    assert many.neighbors[[0, 1, 4]].tolist() == [[2, 4, -1], [-1, -1, -1], [2, 0, -1]]
    assert many.votes[0, 0] > many.votes[0, 1] > many.votes[0, 2] == 0
    assert [(pair.a, pair.b) for pair in many.pairs] == [(0, 2), (0, 4), (2, 4)]
    for pair in many.pairs:
        single = methods.match(images[pair.a], images[pair.b], **settings)
        np.testing.assert_array_equal(pair.matches, single.matches)
        np.testing.assert_array_equal(pair.distances, single.distances)
        np.testing.assert_equal(vars(pair.model), vars(single.model))


@pytest.mark.parametrize("listed", [[(2, 0)], np.array([[2, 0]], np.uint8), []])
def test_a_list_may_be_any_array(methods, views, listed):
    many = methods.pairs(iter(views), pairs=listed, max_corners=100)
    assert [[pair.a, pair.b, pair.model] for pair in many.pairs] == [[2, 0, None]] * len(listed)
    assert (many.neighbors, many.votes) == (None, None)


def test_mistakes_are_named(methods, views):
    with pytest.raises(TypeError, match="a list of images"):
        methods.pairs("photos")
    with pytest.raises(ServerError, match="names image 3"):
        methods.pairs(views, pairs=[[0, 3]])
    with pytest.raises(ServerError, match="'image'"):
        methods.pairs([])


def test_wrong_features_cost_only_their_pairs(methods, views):
    found = [methods.features(view, detector="orb", max_corners=50) for view in views]
    found[1].corners[3] = np.inf
    many = methods.pairs(found)
    assert "entry 3 of 'corners'" in many.features[1].detail
    assert [(pair.a, pair.b) for pair in many.pairs] == [(0, 2)]


def test_an_images_warning_arrives(methods, views):
    with pytest.warns(CornerdWarning, match="narrow-range"):
        methods.pairs([views[0], views[1].astype(np.uint16)], max_corners=50)
