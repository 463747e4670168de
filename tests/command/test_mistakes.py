"""A refusal names its cause in the command line's terms, and leaves all files as they were."""

import re
import resource
from pathlib import Path

import pytest

SERVER_TERMS = r"part '|' part|camera part|/v1/|curl|request|server|\bsend\b"


def snapshot():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    ("line", "status", "mention"),
    [
        ("match a.jpg", 2, "two files"),
        ("match a.jpg b.jpg left.jpg", 2, "'left.jpg'"),
        ("match a.jpg missing.jpg", 1, "missing.jpg: No such file"),
        ("match a.jpg rig.yaml", 1, "rig.yaml"),
        ("match a.jpg points.json", 2, "points.json"),
        ("match - -", 2, "only one input"),
        ("match a.jpg b.jpg model=essential", 2, "--camera"),
        ("match a.jpg b.jpg --mask mask.png", 2, "cornerd detect --mask"),
        ("match a.jpg b.jpg --detector sift", 2, "give detector=VALUE"),
        ("detect a.jpg --max-corners=5", 2, "give max_corners=VALUE"),
        ("detect a.jpg detecter=sift", 2, "'detecter'"),
        ("detect a.jpg detector sift", 2, "'detector'"),
        ("detect a.jpg view=left", 2, "--camera FILE"),
        ("detect a.jpg camera=missing.yaml", 1, "missing.yaml"),
        ("detect a.jpg --mask both.jpg", 1, "1280x480"),
        ("detect a.jpg --mask mask.png --mask mask.png", 2, "twice"),
        ("detect a.jpg --camera", 2, "needs a value"),
        ("detect both.jpg detector=sift upsample=2 --host-memory 64M", 1, "raise --host-memory"),
        ("detect photos --camera rig.yaml -o out.jsonl", 2, "camera_id"),
        ("detect photos --mask rig.yaml -o out", 1, "rig.yaml"),
        ("track frames --camera rig.yaml", 2, "(in rig.yaml)"),
        ("track frames --points points.json", 2, "two frames"),
        ("track a.jpg both.jpg", 1, "one size"),
        ("track a.jpg frames", 2, "two folders"),
        ("pairs a.jpg", 2, "folder"),
        ("pairs a.jpg b.jpg --pairs [[0,5]]", 2, "--pairs: entry 0 names image 5"),
        ("pairs photos --max-pairs 2", 1, "--max-pairs"),
        ("pairs photos --draw out.png", 2, "cornerd match"),
        ("stereo left.jpg right.jpg --camera lens.yaml", 2, "lens.yaml"),
        ("disparity both.jpg -o out.ply", 2, "--camera FILE"),
        ("serve -o out.json", 2, "-o"),
        ("detect a.jpg -o out.json format=npz", 2, "format=npz"),
        ("detect a.jpg -o out.csv", 2, ".json, .npz"),
        ("disparity both.jpg -o out.pfm", 2, ".npy"),
        ("disparity both.jpg -o out.json", 2, ".npy"),
        ("detect a.jpg --draw out.txt", 2, ".png"),
        ("track frames --draw out.mp4", 2, "--draw FOLDER"),
        ("detect photos --draw detector=orb", 2, "--draw needs"),
        ("detect photos -o out.json", 2, "FILE.jsonl"),
        ("detect photos format=npz", 2, "-o FOLDER"),
        ("disparity both.jpg -o out.png --draw out.png", 2, "both"),
        ("detect a.jpg -o b.jpg/out.json", 1, "b.jpg/out.json: Not a directory"),
        ("detect a.jpg -o /dev/full", 1, "No space left"),
        ("detect photos -o /dev/full", 1, "No space left"),
        ("detect a.jpg -o a.jpg", 2, "a.jpg is an input"),
        ("match a.jpg b.jpg --draw photos/../b.jpg", 2, "b.jpg is an input"),
        ("detect a.jpg --mask mask.png -o mask.png", 2, "mask.png is an input"),
        ("pairs photos --pairs pairs.json -o pairs.json", 2, "pairs.json is an input"),
    ],
)
def test_a_mistake_is_named_once(cornerd, line, status, mention):
    before = snapshot()
    ended = cornerd(line, status=status, input=b"")
    (message,) = ended.stderr.splitlines()
    assert mention in message
    assert not re.search(SERVER_TERMS, message)
    assert not ended.stdout
    assert snapshot() == before


def test_an_input_is_known_under_another_name(cornerd):
    before = Path("a.jpg").read_bytes()
    Path("link.jpg").symlink_to("a.jpg")
    assert "a.jpg is an input" in cornerd("detect a.jpg -o link.jpg", status=2).stderr
    with Path("a.jpg").open("rb") as photo:
        assert "overwritten" in cornerd("detect - -o a.jpg", status=2, stdin=photo).stderr
    assert Path("a.jpg").read_bytes() == before


def test_features_of_two_kinds_are_named_by_their_files(cornerd):
    cornerd("detect a.jpg -o features/brief.npz")
    cornerd("detect b.jpg detector=orb -o features/orb.npz")
    said = cornerd("pairs features", status=2).stderr
    assert "features/brief.npz has 32-byte brief descriptors, but features/orb.npz has" in said


@pytest.mark.parametrize(
    "line", ["detect a.jpg -o points.json", "detect photos -o out", "track frames -o out.jsonl"]
)
def test_a_write_that_fails_midway_leaves_no_part_of_a_file(cornerd, line):
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))

    before = snapshot()
    (message,) = cornerd(line, status=1, preexec_fn=limit_files).stderr.splitlines()
    assert re.fullmatch(f"cornerd: cannot write to {line.split()[-1]}.*: File too large", message)
    assert snapshot() == before
