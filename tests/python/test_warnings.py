"""Warnings reach Python's own mechanism, from a server and in process."""

import pickle
import warnings

import cv2
import numpy as np
import pytest

import scenes
from cornerd import CornerdWarning, Tracker

GREY = scenes.texture()
NARROW = GREY.astype(np.uint16) * 16


def warned_by(call):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        call()
    return caught


@pytest.mark.parametrize("method", ["features", "image", "dense"])
def test_a_warning_points_at_the_callers_line(either, method):
    (caught,) = warned_by(lambda: getattr(either, method)(NARROW))
    assert (caught.category, caught.filename) == (CornerdWarning, __file__)
    assert caught.message.kind == "narrow-range"
    assert "range=auto" in caught.message.detail
    assert str(pickle.loads(pickle.dumps(caught.message))) == str(caught.message)


def test_a_warning_names_its_side(either):
    (caught,) = warned_by(lambda: either.match(GREY, NARROW))
    assert caught.message.detail.startswith("part 'b': ")
    both = warned_by(lambda: either.stereo(NARROW, NARROW, calibration=scenes.RIG.encode()))
    assert [each.message.detail.split(":")[0] for each in both] == ["part 'left'", "part 'right'"]


def test_each_narrow_image_of_many_warns(either):
    assert len(warned_by(lambda: either.pairs([NARROW, GREY, NARROW]))) == 2


def test_tracking_warns(either):
    (caught,) = warned_by(lambda: either.track(NARROW, GREY))
    assert caught.message.detail.startswith("part 'a': ")
    tracker = Tracker(either)
    tracker.update(GREY)
    (caught,) = warned_by(lambda: tracker.update(NARROW))
    assert (caught.message.kind, caught.filename) == ("narrow-range", __file__)


def test_a_picture_that_is_read_twice_warns_once(either):
    assert len(warned_by(lambda: either.image(NARROW, color=True, draw=True))) == 1


def test_frames_that_differ_give_one_text_so_that_python_shows_it_once(either):
    caught = warned_by(lambda: [either.features(NARROW // share) for share in (1, 2, 3)])
    assert len({str(each.message) for each in caught}) == 1


@pytest.mark.parametrize("name", ["thermal.png", "thermal.tif"])
def test_a_folder_warns_at_the_callers_line(either, tmp_path, name):
    cv2.imwrite(str(tmp_path / name), NARROW)
    (caught,) = warned_by(lambda: list(either.folder(tmp_path)))
    assert (caught.message.kind, caught.filename) == ("narrow-range", __file__)


@pytest.mark.parametrize(("span", "warns"), [(0, True), (8191, True), (8192, False)])
@pytest.mark.parametrize("channels", [1, 3, 4])
def test_narrow_is_under_an_eighth_of_the_scale(either, channels, span, warns):
    samples = np.full((5, 41, channels), 30000, np.uint16)
    samples[..., 3:] = 65535
    samples[4, 40 if channels == 1 else 2, min(channels - 1, 2)] += span
    for form in samples, cv2.imencode(".png", samples)[1].tobytes():
        assert len(warned_by(lambda form=form: either.features(form))) == warns


@pytest.mark.parametrize(("top", "warns"), [(511, True), (512, False)])
def test_a_pgms_scale_is_its_maxval(either, top, warns):
    file = b"P5 2 1 4095\n" + np.array([0, top], ">u2").tobytes()
    assert len(warned_by(lambda: either.features(file))) == warns


def test_a_range_a_mask_and_8_bits_need_no_warning(either):
    assert not warned_by(lambda: either.features(NARROW, range=(0, 65535)))
    assert not warned_by(lambda: either.features(GREY // 100))
    assert not warned_by(lambda: either.features(GREY, mask=cv2.imencode(".png", NARROW)[1].data))
