"""Tracker and track(), on an engine and through a client."""

import dataclasses
import gc
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pytest

import scenes
from cornerd import CornerdError, CornerdWarning, Engine, ServerError, Tracker

WIDE = scenes.texture(3, 800, 520)
STEP = np.array([7, 2])
BARREL_RIG = scenes.RIG.replace("[0, 0, 0, 0]", "[-0.2, 0.05, 0, 0]").encode()


def frame(index, disparity=0):
    """A camera that slides over a wall."""
    x, y = STEP * index
    return WIDE[y : y + scenes.HEIGHT, x + disparity : x + disparity + scenes.WIDTH]


def assert_equal(got, wanted):
    for field in dataclasses.fields(wanted):
        a, b = getattr(got, field.name), getattr(wanted, field.name)
        np.testing.assert_array_equal(a, b, field.name, strict=True)


@pytest.fixture(params=["engine", "client"])
def backend(request):
    return request.getfixturevalue(request.param)


def test_ids_and_ages_follow_the_points(backend):
    tracker = Tracker(backend, max_corners=300, min_distance=15)
    born, places, before = {}, {}, set()
    for index in range(8):
        tracks = tracker.update(frame(index))
        assert (len(tracks), tracks.undistorted, tracks.disparities) == (300, None, None)
        assert (np.diff(tracks.ids) > 0).all()
        assert set(tracks.ids[tracks.ages > 0]) <= before
        assert not set(tracks.ids[tracks.ages == 0]) & set(born)
        on_wall = dict(zip(tracks.ids, tracks.positions + STEP * index, strict=True))
        assert [index - born.setdefault(each, index) for each in on_wall] == tracks.ages.tolist()
        drift = [abs(at - places.setdefault(each, at)).max() for each, at in on_wall.items()]
        assert np.quantile(drift, 0.95) < 0.1
        before = set(tracks.ids)
    assert 230 < (tracks.ages == 7).sum() < 300


def test_old_tracks_outlive_the_young_that_they_meet(engine):
    def zoomed_out(index):
        warp = cv2.getRotationMatrix2D((320, 240), 0, 0.96**index)
        return cv2.warpAffine(frame(0), warp, (640, 480), borderMode=cv2.BORDER_REFLECT)

    tracker = Tracker(engine, min_distance=20)
    tracks = [tracker.update(zoomed_out(index)) for index in range(10)]
    last = tracks[-1]
    gaps = np.linalg.norm(last.positions[:, None] - last.positions, axis=2)
    assert gaps[np.triu_indices(len(last), 1)].min() > 17.5
    assert last.ages.max() == 9
    flow = engine.track(zoomed_out(8), zoomed_out(9), points=tracks[-2].positions)
    ended = (flow.lost == "") & ~np.isin(tracks[-2].ids, last.ids)
    assert ended.any()
    for track, end in zip(tracks[-2].ids[ended], flow.tracked[ended], strict=True):
        assert np.hypot(*(last.positions[last.ids < track] - end).T).min() < 20.5


def in_one_buffer(index, buffer=np.empty((scenes.HEIGHT, scenes.WIDTH), np.uint8)):  # noqa: B008
    buffer[:] = frame(index)
    return buffer


SEQUENCES = {
    "one buffer": (in_one_buffer, False, {"grid": (8, 6), "subpixel": True}),
    "JPEG": (lambda index: scenes.jpeg(frame(index)), False, {"equalize": "clahe", "window": 15}),
    "colour": (lambda index: np.dstack([frame(index)] * 3), False, {"detector": "fast"}),
    "16 bits": (lambda index: frame(index) * np.uint16(9), False, {"range": "auto"}),
    "mask": (frame, False, {"mask": frame(0) > 100, "thin": False}),
    "stereo": (frame, True, {}),
    "rig": (frame, True, {"calibration": BARREL_RIG}),
    "rectifying rig": (frame, True, {"calibration": BARREL_RIG, "undistort": "image"}),
}


@pytest.mark.parametrize("name", SEQUENCES)
def test_an_engine_and_a_client_agree(engine, client, name):
    image_at, is_stereo, settings = SEQUENCES[name]
    trackers = [Tracker(each, max_corners=200, **settings) for each in (engine, client)]
    for index in range(5):
        right = frame(index, 9) if is_stereo and index != 3 else None
        got, wanted = (tracker.update(image_at(index), right) for tracker in trackers)
        assert_equal(got, wanted)
        assert got.ages.max() == index
        assert (got.disparities is None) == (right is None)
        assert (got.undistorted is not None) == (name == "rig")
        for tracker, tracks in zip(trackers, (got, wanted), strict=True):
            tracker.drop(tracks.ids[1::7])
            tracks.positions[:] = tracks.ids[:] = tracks.ages[:] = 0


def test_a_right_frame_gives_disparities(backend, tmp_path):
    (tmp_path / "rig.yaml").write_text(scenes.RIG)
    tracker = Tracker(backend, calibration=tmp_path / "rig.yaml")
    (tmp_path / "rig.yaml").unlink()
    for index, disparity in enumerate([9, 14]):
        tracks = tracker.update(frame(index), frame(index, disparity))
        assert np.mean(abs(tracks.disparities - disparity) < 0.1) > 0.9
        np.testing.assert_allclose(tracks.undistorted, tracks.positions, atol=0.01)


def test_guesses_keep_their_rows_when_tracks_are_dropped(backend):
    tracker = Tracker(backend, max_corners=50, roi=(300, 60, 300, 380), levels=1)
    first = tracker.update(frame(0))
    tracker.drop([first.ids[3], 10**12, -1])
    tracker.drop([])
    second = tracker.update(frame(5), guesses=first.positions - 5 * STEP + 1)
    np.testing.assert_array_equal(second.ids, [*np.delete(first.ids, 3), 50])
    with pytest.raises(TypeError, match="integers"):
        tracker.drop(first.ages == 0)


def test_a_refused_frame_changes_nothing(backend):
    tracker, undisturbed = Tracker(backend), Tracker(backend)
    assert_equal(tracker.update(frame(0)), undisturbed.update(frame(0)))
    with pytest.raises(ServerError, match="640x480, but the later one is 640x99"):
        tracker.update(frame(1)[:99])
    with pytest.raises(ServerError) as refusal:
        tracker.update(scenes.jpeg(frame(1))[:5000])
    assert refusal.value.kind == "damaged-image"
    with pytest.raises(ServerError, match="2 guesses"):
        tracker.update(frame(1), guesses=[None, [1, 2]])
    assert_equal(tracker.update(frame(1)), undisturbed.update(frame(1)))


def test_it_starts_again_after_darkness_or_a_reset(backend):
    tracker = Tracker(backend, max_corners=20)
    assert tracker.update(frame(0)).ids.tolist() == list(range(20))
    for _ in range(2):
        assert tracker.update(np.zeros_like(frame(0))).positions.shape == (0, 2)
    assert tracker.update(frame(0)).ids.tolist() == list(range(20, 40))
    tracker.reset()
    assert tracker.update(WIDE).ids.tolist() == list(range(40, 60))
    assert tracker.update(WIDE).ages.tolist() == [1] * 20


def test_a_narrow_range_is_warned_of(backend):
    with pytest.warns(CornerdWarning, match="range="):
        Tracker(backend).update(frame(0) * np.uint16(4))


def test_cameras_on_different_threads_do_not_disturb_each_other(engine):
    def run(first):
        tracker = Tracker(engine, max_corners=100)
        return [tracker.update(frame(index)) for index in range(first, first + 4)][-1]

    with ThreadPoolExecutor(4) as cameras:
        for first, tracks in enumerate(list(cameras.map(run, range(4)))):
            assert_equal(tracks, run(first))


def test_a_tracker_may_outlive_its_engine():
    with Engine(backend="cpu") as engine:
        tracker = Tracker(engine)
        tracks = tracker.update(frame(0))
        with pytest.raises(ServerError, match="detector=orb"):
            Tracker(engine, detector="orb")
    with pytest.raises(CornerdError, match="closed"):
        tracker.update(frame(1))
    del tracker
    gc.collect()
    assert tracks.ids[-1] == len(tracks) - 1


def test_track_takes_points_in_any_form(engine, client, tmp_path):
    earlier = engine.track(frame(0), frame(1), max_corners=900, refill=True)
    points = np.concatenate([earlier.tracked, earlier.added])
    assert "left" in earlier.lost
    listed = [None if np.isnan(x) else [[x, y]] for x, y in points]
    np.save(tmp_path / "points.npy", points)
    wanted = engine.track(frame(1), frame(2), points=points, right=frame(2, 9), refill=True)
    for backend in (engine, client):
        for form in (earlier, points[:, None], listed, tmp_path / "points.npy"):
            got = backend.track(frame(1), frame(2), points=form, right=frame(2, 9), refill=True)
            assert_equal(got, wanted)
