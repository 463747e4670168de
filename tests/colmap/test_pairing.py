"""Which pairs are matched, and how they are grouped into calls."""

from contextlib import closing
from itertools import combinations, pairwise

import numpy as np
import pytest

import scenes
from cornerd.colmap import command, neighbors
from cornerd.colmap.command import main
from cornerd.colmap.grouping import groups_of
from cornerd.colmap.pairing import nearest_by_gps, read_pair_list, union, within_window
from cornerd.colmap.photos import DETECTION, Detector
from cornerd.colmap.reports import CannotExportError
from cornerd.colmap.servers import Servers
from cornerd.colmap.store import Store
from workspaces import NAMES, gps_tags, match_list, matrices, pairs_matched, tag

RING = [f"{number}.jpg" for number in range(12)]


@pytest.fixture
def ring(tmp_path):
    """Views that go once round a closed wall. Each shares most with the next, and so on."""
    wall = np.tile(scenes.texture(width=len(RING) * 80, height=240), 2)
    views = (wall[:, start : start + 320] for start in range(0, len(RING) * 80, 80))
    return scenes.write_photos(tmp_path / "ring", RING, views)


def ring_pairs(steps):
    ends = (sorted([n, (n + step) % len(RING)]) for n in range(len(RING)) for step in steps)
    return {(RING[a], RING[b]) for a, b in ends}


def test_a_window_pairs_each_photo_with_the_next(arguments, workspace):
    assert main([*arguments, "--window", "1"]) == 0
    assert list(match_list(workspace)) == list(pairwise(NAMES))
    assert main([*arguments, "--window", "9" * 30]) == 0
    assert list(match_list(workspace)) == list(combinations(NAMES, 2))


def test_neighbours_are_those_that_overlap_most(ring, arguments, workspace, relay):
    arguments = [str(ring), *arguments[1:], "--neighbors", "2"]
    assert main(arguments) == 0
    assert set(match_list(workspace)) == ring_pairs([1])
    assert pairs_matched(workspace) == len(RING)
    relay.routes.clear()
    assert main(arguments) == 0
    assert relay.routes == ["info"]


def test_neighbours_close_the_loop_that_a_window_leaves_open(ring, arguments, workspace):
    # The camera comes back to its start, but sees it less well than it sees the frames just past.
    (ring / RING[-1]).unlink()
    arguments = [str(ring), *arguments[1:]]
    assert main([*arguments, "--neighbors", "1"]) == 0
    assert ("0.jpg", "10.jpg") not in match_list(workspace)
    assert main([*arguments, "--neighbors", "1", "--window", "2"]) == 0
    assert set(match_list(workspace)) >= {*pairwise(RING[:-1]), ("0.jpg", "10.jpg")}


@pytest.mark.parametrize("detector", ["sift", "orb"])
def test_blocks_of_previews_choose_as_one_call_does(
    detector, ring, url, client, tmp_path, monkeypatch
):
    (ring / "12.jpg").write_bytes((ring / "3.jpg").read_bytes())
    names = [*RING, "12.jpg"]
    expected = client.pairs(
        [ring / name for name in names], neighbors=6, match_neighbors=False, **DETECTION[detector]
    )
    assert max(map(len, expected.features)) > neighbors.PREVIEW_CORNERS
    monkeypatch.setattr(Servers, "images_per_call", lambda *_: 5)
    with closing(Servers([url], False, 2)) as servers, closing(Store(tmp_path / "store")) as store:
        photos = Detector(servers, store, DETECTION[detector], {}).detect(ring, names)
        found = neighbors.likeliest_partners(servers, store, photos, 6, 0)
    np.testing.assert_array_equal(found, expected.neighbors)


def test_a_large_database_gets_neighbours_by_itself(ring, arguments, workspace, monkeypatch):
    monkeypatch.setattr(command, "MAX_PHOTOS_FOR_ALL_PAIRS", len(RING) - 1)
    monkeypatch.setattr(command, "DEFAULT_NEIGHBORS", 2)
    arguments = [str(ring), *arguments[1:], "--database", "--replace-database"]
    assert main(arguments) == 0
    assert set(matrices(workspace, "matches", "<u4")) == ring_pairs([1])
    assert main([*arguments, "--all-pairs"]) == 0
    assert set(matrices(workspace, "matches", "<u4")) >= ring_pairs([1, 2, 3])
    assert pairs_matched(workspace) == 66


def test_gps_pairs_photos_that_were_taken_close_together(arguments, photos, workspace, capsys):
    for name, east in zip(NAMES, (179.9999, 179.99, -179.9999, 179.9899), strict=True):
        tag(photos / name, gps=gps_tags(-16.5, east))
    assert main([*arguments, "--gps", "1"]) == 0
    assert list(match_list(workspace)) == [("1.jpg", "3.jpg"), ("2.jpg", "10.jpg")]
    tag(photos / "10.jpg")
    assert main([*arguments, "--gps", "1"]) == 0
    assert list(match_list(workspace)) == [
        ("1.jpg", "2.jpg"),
        ("1.jpg", "3.jpg"),
        ("3.jpg", "10.jpg"),
    ]
    assert "paired by their looks: 10.jpg" in capsys.readouterr().err


@pytest.mark.parametrize(("total", "count"), [(1, 3), (2, 3), (700, 5), (300, 280)])
def test_the_nearest_are_exact(total, count):
    places = np.random.default_rng(0).normal(size=(total, 2)) ** 3 * 1e-4 + (60, 10)
    found = nearest_by_gps(dict(enumerate(places)), count)
    flat = places * (1, 0.5)
    distances = np.linalg.norm(flat[:, None] - flat, axis=2)
    for photo in range(total):
        chosen = distances[photo, found[found[:, 0] == photo, 1]]
        np.testing.assert_allclose(chosen, np.sort(distances[photo])[1 : count + 1], rtol=1e-3)


def test_photos_from_one_spot_go_by_their_order():
    found = union(nearest_by_gps(dict.fromkeys(range(600), (60.0, 10.0)), 2))
    assert {*map(tuple, found.tolist())} == {*pairwise(range(600)), (0, 2), (597, 599)}


def test_a_list_names_the_pairs(arguments, photos, workspace, tmp_path, relay, capsys):
    (photos / "empty.jpg").touch()
    (pairs := tmp_path / "pairs.txt").write_text("10.jpg 1.jpg\n1.jpg 1.jpg\n1.jpg empty.jpg\n")
    assert main([*arguments, "--pairs", str(pairs)]) == 0
    assert list(match_list(workspace)) == [("1.jpg", "10.jpg")]
    assert main([*arguments, "--pairs", str(pairs), "--window", "1"]) == 0
    assert set(match_list(workspace)) == {*pairwise(NAMES), ("1.jpg", "10.jpg")}
    relay.routes.clear()
    pairs.write_text("1.jpg 2.jpg\n1.jpg 4.jpg\n")
    assert main([*arguments, "--pairs", str(pairs)]) == 1
    assert "line 2: '1.jpg 4.jpg'" in capsys.readouterr().err
    assert not relay.routes


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_list_is_read_as_people_write_it(encoding, tmp_path):
    a, b = "day 1/é, 2.jpg", "#b.jpg"
    lines = [f"{a} {b}", f" {a}\t{b} ", f'"{a}","{b}"', f"./{a}, {b}", f"day 1\\é, 2.jpg {b}"]
    text = "\r\n".join(["# a comment", "", *lines, f"{b} {a}"])
    (tmp_path / "pairs").write_bytes(text.encode(encoding))
    assert read_pair_list(tmp_path / "pairs", {a: a, b: b}) == [(a, b)] * len(lines) + [(b, a)]


def test_an_ambiguous_line_is_refused(tmp_path):
    (tmp_path / "pairs").write_text("a b c")
    with pytest.raises(CannotExportError, match="quotes"):
        read_pair_list(tmp_path / "pairs", {name: name for name in ("a", "a b", "b c", "c")})


def scattered_survey():
    places = np.random.default_rng(0).uniform(size=(2000, 2))
    return union(nearest_by_gps(dict(enumerate(places)), 20))


@pytest.mark.parametrize(
    ("pairs", "max_photos", "max_pairs", "max_uploads"),
    [
        (within_window(1000, 5), 80, 1024, 1100),
        (within_window(200, 200), 80, 10_000, 1200),
        (scattered_survey(), 80, 1024, 5000),
        (within_window(9, 9), 2, 1024, 72),
        (within_window(9, 9), 80, 1, 72),
        (within_window(9, 0), 80, 1, 0),
    ],
)
def test_groups_hold_each_pair_once_and_upload_little(pairs, max_photos, max_pairs, max_uploads):
    groups = list(groups_of(pairs, max_photos, max_pairs))
    assert sorted(pair for group in groups for pair in group.tolist()) == pairs.tolist()
    assert all(0 < len(each) <= max_pairs and len(np.unique(each)) <= max_photos for each in groups)
    assert sum(len(np.unique(group)) for group in groups) <= max_uploads
