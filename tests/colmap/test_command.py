"""cornerd-colmap against the real server: its text files, its reports and its stored progress."""

import errno
import os
import shlex
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import PIL.Image
import pytest

import scenes
from cornerd.colmap.command import main
from cornerd.colmap.photos import DETECTION
from cornerd.colmap.store import FORMAT_VERSION
from processes import ROOT, restore_endings
from workspaces import NAMES, keypoint_table, listed, match_list, matrices, pairs_matched, query

SIFT = DETECTION["sift"] | {"max_corners": 1000}


def test_the_files_hold_the_servers_answers(arguments, client, photos, workspace, capsys):
    assert main(arguments) == 0
    first, second = (client.features(photos / name, **SIFT) for name in NAMES[:2])
    table = keypoint_table(workspace, "1.jpg")
    shapes = np.column_stack([first.corners + 0.5, first.sizes / 2, np.radians(first.angles)])
    np.testing.assert_allclose(table[:, :4], shapes, atol=0.001)
    np.testing.assert_array_equal(table[:, 4:], first.descriptors)
    matches = match_list(workspace)
    assert len(matches) == 6
    np.testing.assert_array_equal(matches["1.jpg", "2.jpg"], client.match(first, second).matches)
    printed = capsys.readouterr()
    steps = [line.split()[1] for line in printed.out.splitlines()]
    assert steps == ["feature_importer", "matches_importer", "mapper"]
    assert "Features: 100%" in printed.err
    assert "Matches: 100%" in printed.err
    assert "4 of 4 photos are ready" in printed.err


@pytest.mark.parametrize("switch", ["--SiftMatching.use_gpu", "--FeatureMatching.use_gpu"])
def test_the_script_suits_the_colmap_that_runs_it(switch, arguments, workspace, tmp_path, capsys):
    assert main([*arguments, "--window", "1"]) == 0
    printed = [shlex.split(line)[1:] for line in capsys.readouterr().out.splitlines()]
    printed[1][-2] = switch
    (tmp_path / "colmap").write_text(
        f'#!/bin/sh\n[ "$2" != --help ] || exec echo "  {switch} arg (=1)" >&2\necho "$@"\n'
    )
    (tmp_path / "colmap").chmod(0o755)
    path = {"PATH": f"{tmp_path}:{os.environ['PATH']}"}
    called = subprocess.check_output(["sh", workspace / "reconstruct.sh"], env=path, text=True)
    assert called.splitlines() == [" ".join(words) for words in printed]


def test_orb_corners_of_one_spot_become_one_keypoint(arguments, client, photos, workspace):
    def distances(a, b):
        return np.linalg.norm(a[:, None] - b, axis=2)

    assert main([*arguments, "--detector", "orb", "--window", "1"]) == 0
    orb = DETECTION["orb"] | {"max_corners": 1000}
    raw = client.match(*(client.features(photos / name, **orb) for name in NAMES[:2]))
    first, second = (keypoint_table(workspace, name)[:, :2] - 0.5 for name in NAMES[:2])
    assert len(first) < 0.9 * len(raw.a)
    assert np.sort(distances(first, first))[:, 1].min() > 0.998
    assert distances(raw.a.corners, first).min(axis=1).max() < 1.002
    matches = match_list(workspace)["1.jpg", "2.jpg"]
    assert len(matches) == len(set(matches[:, 0])) == len(set(matches[:, 1])) > len(raw) / 2
    both = np.hstack([first[matches[:, 0]], second[matches[:, 1]]])
    assert distances(both, np.hstack(raw.positions())).min(axis=1).max() < 1.5


def test_the_orientation_tag_is_ignored(arguments, photos, workspace, views):
    picture, tags = PIL.Image.fromarray(views[0]), PIL.Image.Exif()
    picture.save(photos / "1.jpg")
    tags[0x0112] = 6
    picture.save(photos / "2.jpg", exif=tags)
    assert main(arguments) == 0
    plain, tagged = ((workspace / f"keypoints/{name}.txt").read_text() for name in NAMES[:2])
    assert plain == tagged


def test_bad_photos_are_reported_and_skipped(arguments, photos, workspace, capsys):
    (photos / "cut.jpg").write_bytes((photos / "1.jpg").read_bytes()[:5000])
    (photos / "empty.jpg").touch()
    (photos / "gone.jpg").symlink_to("nowhere")
    (photos / "blank.jpg").write_bytes(scenes.jpeg(np.zeros((99, 99), np.uint8)))
    PIL.Image.new("L", (9, 9)).save(photos / "moving.gif")
    PIL.Image.new("L", (9, 9)).save(photos / "raw.DNG", "TIFF")
    assert main(arguments) == 0
    assert listed(workspace) == NAMES
    report = capsys.readouterr().err
    for name in ("cut.jpg", "empty.jpg", "gone.jpg", "blank.jpg", "moving.gif", "raw.DNG"):
        assert f"Skipped {photos / name}: " in report
    assert "4 of 10 photos" in report


def test_a_small_file_of_a_huge_picture_is_skipped_unread(arguments, photos, workspace, capsys):
    PIL.Image.new("L", (9, 9)).save(photos / "huge.bmp")
    with (photos / "huge.bmp").open("r+b") as file:
        file.seek(18)
        file.write(np.int32([60_000, 60_000]).tobytes())
    assert main(arguments) == 0
    assert listed(workspace) == NAMES
    assert "too many pixels" in capsys.readouterr().err


@pytest.mark.parametrize("flags", [[], ["--database"], ["--detector", "orb"]], ids=str)
def test_what_does_not_connect_is_named(flags, arguments, photos, workspace, capsys):
    strangers = [scenes.texture(7), *scenes.tilted_pair()]
    scenes.write_photos(photos, ["alone.jpg", "x1.jpg", "x2.jpg"], strangers)
    assert main([*arguments, *flags]) == 0
    pairs = (
        matrices(workspace, "matches", "<u4") if "--database" in flags else match_list(workspace)
    )
    assert [pair for pair in pairs if not set(pair) < set(NAMES)] == [("x1.jpg", "x2.jpg")]
    report = capsys.readouterr().err
    assert report.count("Unconnected") == 1
    assert f"Unconnected {photos / 'alone.jpg'}" in report
    assert "4 with 1.jpg, 2 with x1.jpg" in report
    assert "6 of 7 photos are ready" in report


@pytest.mark.parametrize("flags", [[], ["--database"]], ids=str)
def test_unrelated_photos_are_not_ready(flags, arguments, photos, workspace, capsys):
    scenes.write_photos(photos, NAMES, map(scenes.texture, range(4)))
    assert main([*arguments, *flags]) == 1
    assert "No two photos match" in capsys.readouterr().err
    assert [path.name for path in workspace.iterdir()] == ["progress.sqlite"]


@pytest.mark.parametrize(
    ("detector", "remedy"),
    [("sift", ["--equalize", "clahe"]), ("orb", ["--fast-threshold", "2"])],
    ids=str,
)
def test_low_contrast_is_reported_with_its_remedy(
    detector, remedy, arguments, photos, workspace, views, capsys
):
    faint = views[0] // 40 + 120
    faint[:80, :80] = views[0][:80, :80]
    (photos / "1.jpg").write_bytes(scenes.jpeg(faint))
    arguments += ["--detector", detector, "--window", "1"]
    assert main(arguments) == 0
    before = len(keypoint_table(workspace, "1.jpg"))
    (line,) = (line for line in capsys.readouterr().err.splitlines() if "few corners" in line)
    assert "1.jpg" in line
    assert "2.jpg" not in line
    assert remedy[0] in line
    assert main([*arguments, *remedy]) == 0
    assert len(keypoint_table(workspace, "1.jpg")) > 2 * before


def test_masks_keep_keypoints_out(arguments, photos, workspace, capsys):
    def leftmost(name):
        return keypoint_table(workspace, name)[:, 0].min()

    def save_mask(path, left, size=(480, 640)):
        cv2.imwrite(str(path), np.broadcast_to(np.arange(size[1]) >= left, size).astype(np.uint8))

    (masks := photos / "masks").mkdir()
    save_mask(masks / "1.jpg.png", 100)
    save_mask(masks / "2.png", 200)
    save_mask(masks / "10.png", 0, size=(9, 9))
    assert main([*arguments, "--masks", str(masks)]) == 0
    assert [leftmost(name) // 100 for name in listed(workspace)] == pytest.approx([1, 2, 0])
    report = capsys.readouterr().err
    assert "no mask, and are used whole: 3.jpg." in report
    assert f"Skipped {photos / '10.jpg'}" in report
    assert "3 of 4 photos" in report
    save_mask(masks / "2.png", 150)
    assert main([*arguments, "--masks", str(masks)]) == 0
    assert 149 < leftmost("2.jpg") < 200
    shutil.rmtree(masks)
    save_mask(photos / "mask.png", 250)
    assert main([*arguments, "--masks", str(photos / "mask.png")]) == 0
    assert listed(workspace) == NAMES
    assert min(map(leftmost, NAMES)) > 249


def test_an_interrupted_run_resumes(arguments, relay, workspace):
    def interrupt_at_the_second_call(_):
        if relay.routes.count("pairs") == 2:
            process.send_signal(signal.SIGINT)

    relay.intercept = interrupt_at_the_second_call
    process = subprocess.Popen(
        [sys.executable, "-m", "cornerd.colmap", *arguments, "--jobs", "1", "--database"],
        env={**os.environ, "PYTHONPATH": str(ROOT / "python")},
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=restore_endings,
    )
    assert process.communicate()[1].endswith("again to resume.\n")
    assert process.returncode == 130
    assert [path.name for path in workspace.iterdir()] == ["progress.sqlite"]
    assert pairs_matched(workspace) == 3
    relay.routes.clear()
    relay.intercept = lambda _: None
    assert main(arguments) == 0
    assert "features" not in relay.routes
    fresh = workspace.with_name("fresh")
    assert main([arguments[0], str(fresh), *arguments[2:]]) == 0
    assert (workspace / "matches.txt").read_text() == (fresh / "matches.txt").read_text()


def test_only_what_changed_is_done_again(arguments, photos, relay, workspace):
    def work_for(*more):
        relay.routes.clear()
        before = pairs_matched(workspace) if workspace.exists() else 0
        assert main([*arguments, *more]) == 0
        new_pairs = pairs_matched(workspace) - before
        assert relay.routes.count("pairs") <= new_pairs
        return relay.routes.count("features"), new_pairs

    assert work_for() == (4, 6)
    assert work_for() == (0, 0)
    (photos / "2.jpg").write_bytes(scenes.jpeg(scenes.texture()))
    assert work_for() == (1, 3)
    assert work_for() == (0, 0)
    assert work_for("--ratio", "0.7") == (0, 6)
    assert work_for("--max-corners", "500") == (4, 6)
    assert work_for("--detector", "ORB") == (4, 6)
    assert work_for() == (0, 0)
    assert keypoint_table(workspace, "1.jpg")[:, 4:].max() == 0
    assert work_for("--detector", "sift", "--database") == (0, 0)


def test_guided_matching_adds_matches(arguments, workspace):
    def count(*more):
        assert main([*arguments, "--window", "1", *more]) == 0
        return len(match_list(workspace)["1.jpg", "2.jpg"])

    assert count("--guided") > count()


def test_a_store_of_a_newer_format_is_left_alone(arguments, workspace, capsys):
    assert main([*arguments, "--window", "1"]) == 0
    progress = workspace / "progress.sqlite"
    assert query(progress, "PRAGMA user_version") == [(FORMAT_VERSION,)]
    query(progress, f"PRAGMA user_version = {FORMAT_VERSION + 1}")
    before = progress.read_bytes()
    assert main(arguments) == 1
    assert "from a newer cornerd" in capsys.readouterr().err
    assert progress.read_bytes() == before


def test_real_released_progress_is_reused(data, relay, workspace, tmp_path):
    (photos := tmp_path / "three").mkdir()
    for name in ("0000.jpg", "0001.jpg", "0002.jpg"):
        shutil.copyfile(data / "poses" / name, photos / name)
    workspace.mkdir()
    shutil.copyfile(data / "released/progress.sqlite", workspace / "progress.sqlite")
    arguments = [str(photos), str(workspace), "--url", relay.url, "--max-corners", "300"]
    assert main(arguments) == 0
    assert [len(matches) for matches in match_list(workspace).values()] == [35, 31, 47]
    assert relay.routes == ["info"]
    assert main([*arguments, "--database"]) == 0
    assert "features" not in relay.routes
    assert matrices(workspace, "two_view_geometries", "<u4")


@pytest.mark.parametrize("flags", [[], ["--database"]], ids=str)
def test_an_old_database_is_refused_or_replaced(flags, arguments, relay, workspace, capsys):
    for name in ("database.db", "sparse/0/images.bin", "sparse/1/images.bin", "sparse/mine/notes"):
        (workspace / name).parent.mkdir(parents=True, exist_ok=True)
        (workspace / name).write_text("old")
    assert main([*arguments, *flags]) == 1
    assert "--replace-database" in capsys.readouterr().err
    assert (workspace / "database.db").read_text() == "old"
    assert not relay.routes
    assert main([*arguments, *flags, "--replace-database"]) == 0
    assert (workspace / "database.db").exists() == bool(flags)
    assert [path.name for path in (workspace / "sparse").iterdir()] == ["mine"]


@pytest.mark.parametrize("inside", ["work", "."])
def test_a_workspace_among_the_photos_is_not_read_as_photos(inside, arguments, photos):
    (photos / "1.jpg").rename(photos / "0 1.jpg")
    for _ in range(2):
        assert main([arguments[0], str(photos / inside), *arguments[2:]]) == 0
        assert listed(photos / inside) == ["0%201.jpg", *NAMES[1:]]


@pytest.mark.parametrize("can_link", [True, False])
def test_linked_photos_reach_colmap_as_plain_files(
    can_link, arguments, photos, workspace, tmp_path, monkeypatch, capsys
):
    def refuse(*_):
        raise OSError(errno.EXDEV, os.strerror(errno.EXDEV))

    if not can_link:
        monkeypatch.setattr(Path, "hardlink_to", refuse)
    (tmp_path / "card").mkdir()
    (photos / "10.jpg").rename(tmp_path / "card/10.jpg")
    (photos / "more").symlink_to(tmp_path / "card")
    (photos / "1.jpg").symlink_to((photos / "1.jpg").rename(tmp_path / "1.jpg"))
    assert main(arguments) == 0
    assert listed(workspace) == [*NAMES[:3], "more/10.jpg"]
    assert str(workspace / "photo-links") in capsys.readouterr().out
    for name in listed(workspace):
        link = workspace / "photo-links" / name
        assert link.resolve() == link
        assert link.samefile(photos / name) == can_link
        assert link.read_bytes() == (photos / name).read_bytes()


def test_deep_photos_reach_colmap_in_8_bits(arguments, photos, workspace, views):
    colour = np.dstack([views[1], views[1], views[1] // 2])
    shallow = {"grey.png": views[0], "colour.png": colour, "grey.pgm": views[2]}
    shallow |= {"grey.tif": views[0], "colour.tiff": colour}
    for name, pixels in shallow.items():
        cv2.imwrite(str(photos / name), pixels.astype(np.uint16) * 257)
    before = {name: (photos / name).read_bytes() for name in shallow}
    for _ in range(2):
        assert main([*arguments, "--window", "1"]) == 0
    for name, pixels in shallow.items():
        copy = cv2.imread(str(workspace / "photo-links" / name), cv2.IMREAD_UNCHANGED)
        assert copy.dtype == np.uint8
        assert (workspace / "photo-links" / name).read_bytes()[:1] == before[name][:1]
        assert (np.atleast_3d(copy) == np.atleast_3d(pixels)).all()
        assert (photos / name).read_bytes() == before[name]


def test_a_narrow_range_is_reported_once_and_can_be_stretched(url, workspace, views, capsys):
    (thermal := workspace.with_name("thermal")).mkdir()
    for number, view in enumerate(views):
        cv2.imwrite(str(thermal / f"{number}.png"), view.astype(np.uint16) + 7000 + number)
    arguments = [str(thermal), str(workspace), "--url", url, "--max-corners", "1000"]
    assert main(arguments) == 1
    assert capsys.readouterr().err.count("narrow-range") == 1
    assert main([*arguments, "--range", "7000,7255"]) == 0
    copy = cv2.imread(str(workspace / "photo-links/0.png"), cv2.IMREAD_GRAYSCALE)
    np.testing.assert_array_equal(copy, views[0])


def test_failures_are_one_line(arguments, photos, workspace, capsys):
    def complaint(*words):
        assert main(words) == 1
        return capsys.readouterr().err.splitlines()[-1]

    assert "No such file" in complaint(str(photos / "missing"), *arguments[1:])
    assert "max_corners" in complaint(*arguments, "--max-corners", "999999")
    assert "ratio" in complaint(*arguments, "--ratio", "7")
    assert "--detector orb" in complaint(*arguments, "--fast-threshold", "5")
    assert "neither a file nor" in complaint(*arguments, "--masks", str(photos / "missing"))
    assert "such as 1.jpg.png" in complaint(*arguments, "--masks", str(workspace))
    assert "no photo has one" in complaint(*arguments, "--gps", "2")
    for name in NAMES[1:]:
        (photos / name).unlink()
    assert "Two usable photos" in complaint(*arguments)
    (workspace / "progress.sqlite").write_text("This is not a database, but it is long enough.")
    assert "progress.sqlite" in complaint(*arguments)
