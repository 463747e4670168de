"""Folders, and several files at once."""

import json
import os
import resource
import shutil
from pathlib import Path

import cv2
import numpy as np
import pytest

import scenes
from cornerd import Tracker
from cornerd.folders import PHOTO_SUFFIXES, photos_in

NAMES = ["1.jpg", "2.jpg", "10.jpg"]


def lines(ended):
    return [json.loads(line) for line in ended.stdout.splitlines()]


def files_in(folder):
    return {str(p.relative_to(folder)) for p in Path(folder).rglob("*") if p.is_file()}


@pytest.mark.parametrize("form", ["json", "npz"])
def test_each_photo_gets_a_file_of_the_routes_bytes(cornerd, route, form):
    Path("photos/below").mkdir()
    shutil.copy("a.jpg", "photos/below/1.jpg")
    shutil.copy("mask.png", "photos/1.png")
    names = [*NAMES, "below/1.jpg", "1.png"]
    for _ in range(2):
        assert not cornerd(f"detect photos format={form} -o photos/out --draw photos/seen").stdout
    assert files_in("photos/out") == {f"{name}.{form}" for name in names}
    assert files_in("photos/seen") == {f"{name}.jpg" for name in names}
    for name in names:
        wanted = route("features", f"image=photos/{name}", f"format={form}")
        assert Path(f"photos/out/{name}.{form}").read_bytes() == wanted


def test_a_line_is_the_routes_reply_with_a_path(cornerd, route):
    ended = cornerd("detect photos")
    assert lines(ended) == [
        {"path": f"photos/{name}"} | json.loads(route("features", f"image=photos/{name}"))
        for name in NAMES
    ]
    cornerd("detect photos -o all.jsonl")
    assert Path("all.jsonl").read_bytes() == ended.stdout


def test_files_of_one_name_keep_their_folders(cornerd):
    cornerd("detect photos/1.jpg frames/1.jpg -o out")
    assert files_in("out") == {"photos/1.jpg.json", "frames/1.jpg.json"}


def test_it_lists_what_python_lists(cornerd):
    names = ["f2.jpg", "F10.JPG", "f02b.png", "f.jpg", "sub/9.pgm", "sub.jpg", ".hidden.jpg"]
    names += [".git/1.jpg", "notes.txt", *(f"kinds/x{suffix}" for suffix in PHOTO_SUFFIXES)]
    scenes.write_photos(Path("tree"), names, [np.zeros((8, 8), np.uint8)] * len(names))
    Path("tree/sub/loop").symlink_to("..")
    Path("tree/elsewhere").symlink_to("../photos")
    listed = [line["path"] for line in lines(cornerd("detect tree"))]
    assert listed == [str(path) for path in photos_in(Path("tree"))]
    assert "tree/elsewhere/10.jpg" in listed


def test_lines_keep_their_order_when_a_slow_photo_is_overtaken(cornerd, crowd):
    """Together they are also more than may wait for their turn."""
    crowd(250)
    Path("crowd/0.jpg").unlink()
    Path("crowd/0.jpg").write_bytes(scenes.jpeg(np.tile(scenes.texture(), (10, 10))))
    ended = cornerd("detect crowd detector=fast max_corners=3000 descriptor_bytes=64 --threads 8")
    assert len(ended.stdout) > 48 << 20
    paths = [line.split(b'"', 4)[3].decode() for line in ended.stdout.splitlines()]
    assert paths == [f"crowd/{number}.jpg" for number in range(250)]


def test_photos_wait_for_memory(cornerd, crowd):
    crowd(24)
    found = lines(cornerd("detect crowd upsample=2 --threads 16 --host-memory 64M --mask mask.png"))
    alone = json.loads(cornerd("detect a.jpg upsample=2 --mask mask.png").stdout)
    assert [line["descriptors"] for line in found] == [alone["descriptors"]] * 24


def test_photos_wait_for_a_file_descriptor(cornerd, crowd):
    def limit_files():
        resource.setrlimit(resource.RLIMIT_NOFILE, (32, 32))

    crowd(100)
    cornerd("detect crowd --threads 64 --backend cpu -o out", preexec_fn=limit_files)
    assert len(files_in("out")) == 100


def test_pairs_may_take_half_the_memory_unless_it_is_set(cornerd):
    def mebibytes(words, **variables):
        line = f"pairs photos -o out.json --log-level debug {words}"
        return int(cornerd(line, env=os.environ | variables).stderr.split()[-2])

    half = os.sysconf("SC_PHYS_PAGES") // 2 * os.sysconf("SC_PAGESIZE") >> 20
    assert mebibytes("", CORNERD_HOST_MEMORY="") == max(half, 2048)
    assert mebibytes("--host-memory=2GiB") == mebibytes("", CORNERD_HOST_MEMORY="2GiB") == 2048


@pytest.mark.parametrize("command", ["detect", "match a.jpg", "stereo", "track", "pairs"])
def test_a_bad_file_harms_no_other(cornerd, command):
    good = lines(cornerd(f"{command} frames"))
    Path("frames/0 cut.jpg").write_bytes(Path("a.jpg").read_bytes()[:5000])
    Path("frames/1 empty.jpg").touch()
    Path("frames/1 gone.jpg").symlink_to("nowhere")
    os.mkfifo("frames/2 pipe.jpg")
    Path("frames/3 photo.gif").write_bytes(b"GIF89a" + bytes(100))
    ended = cornerd(f"{command} frames", status=1)
    *messages, total = ended.stderr.splitlines()
    causes = {"cut": "cut off", "empty": "is empty", "gone": "No such", "pipe": "regular"}
    for name, cause in (causes | {"photo": "GIF"}).items():
        assert sum(f" {name}." in each and cause in each for each in messages) == 1
    assert total.startswith("cornerd: 5 of 9 ")
    results = lines(ended)
    if command == "pairs":
        results, good = results[0]["features"], good[0]["features"]
    kept = [each | {"frame": 0} for each in results if "error" not in each]
    assert kept == [each | {"frame": 0} for each in good]
    assert len(results) == 9


def test_odd_names_stay_text(cornerd):
    names = [b'quote" \\.jpg', b"line\nbreak.jpg", b"latin\xe4.jpg", "Süd 東.jpg".encode()]
    Path("odd").mkdir()
    for name in names:
        shutil.copy(b"a.jpg", b"odd/" + name)
    listed = {line["path"] for line in lines(cornerd("detect odd"))}
    assert listed == {f"odd/{name.decode(errors='replace')}" for name in names}

    Path("odd/\x1b[2Jsend it.jpg").write_text("no photo")
    shutil.copy("a.jpg", f"odd/{'n' * 250}.jpg")
    said = cornerd("detect odd -o out", status=1).stderr
    assert files_in("out") == {f"{os.fsdecode(name)}.json" for name in names}
    assert "odd/\\x1b[2Jsend it.jpg: " in said
    assert "too long a name" in said


def write_mask(kind):
    mask = cv2.imread("mask.png", cv2.IMREAD_GRAYSCALE)
    faint = mask // 255
    name, pixels = {
        "grey": ("m.png", mask),
        "16-bit ones": ("m.png", faint.astype(np.uint16)),
        "faint blue": ("m.png", np.dstack([faint, 0 * faint, 0 * faint])),
        "jpeg": ("m.jpg", mask),
        "pgm": ("m.pgm", mask),
        "white": ("m.png", mask | 255),
        "no black": ("m.png", mask | 1),
    }[kind]
    cv2.imwrite(name, pixels)
    return name


@pytest.mark.parametrize(
    "kind", ["grey", "16-bit ones", "faint blue", "jpeg", "pgm", "white", "no black"]
)
def test_a_shared_mask_does_what_it_does_in_a_request(cornerd, route, kind):
    mask = write_mask(kind)
    said = cornerd(f"detect photos --mask {mask} -o out").stderr
    for name in NAMES:
        wanted = route("features", f"image=photos/{name} mask={mask}")
        assert Path(f"out/{name}.json").read_bytes() == wanted
    assert said.count("mask-allows-all: m.png") == (kind == "no black")


def test_each_photo_may_have_its_own_mask(cornerd):
    Path("masks").mkdir()
    shutil.copy("mask.png", "masks/1.jpg.png")
    cv2.imwrite("masks/2.png", ~cv2.imread("mask.png"))
    first, second, third = lines(cornerd("detect photos --mask masks", status=1))
    assert min(x for x, _ in first["corners"]) >= 320 > max(x for x, _ in second["corners"])
    assert "masks/10.jpg.png" in third["error"]["detail"]


def test_a_warning_is_shown_for_a_few_and_counted_for_the_rest(cornerd):
    Path("dark").mkdir()
    for number in range(10):
        cv2.imwrite(f"dark/{number}.png", scenes.texture(0, 64, 64).astype(np.uint16))
    ended = cornerd("detect dark")
    *shown, rest = ended.stderr.splitlines()
    assert len(shown) == 3
    assert all("narrow-range: dark/" in each and "range=auto" in each for each in shown)
    assert "7 more" in rest
    assert [line["warnings"][0]["type"] for line in lines(ended)] == ["narrow-range"] * 10


def test_one_photo_is_matched_with_each(cornerd, route):
    cornerd("match photos/1.jpg photos -o out")
    for name in NAMES:
        wanted = route("match", f"a=photos/1.jpg b=photos/{name}")
        assert Path(f"out/{name}.json").read_bytes() == wanted


def test_pairs_of_a_folder_say_which_photos_they_are_of(cornerd, route):
    paths = [f"photos/{name}" for name in NAMES]
    wanted = json.loads(route("pairs", " ".join(f"image={path}" for path in paths)))
    assert lines(cornerd("pairs photos")) == [{"paths": paths} | wanted]
    cornerd("detect photos detector=orb max_corners=2000 format=npz -o features")
    assert lines(cornerd("pairs features"))[0]["pairs"] == wanted["pairs"]
    cornerd("pairs photos -o pairs.npz")
    assert np.load("pairs.npz")["paths/2"] == paths[2]


def test_a_dropped_frame_shifts_no_other(cornerd, route):
    Path("right-frames/1.jpg").unlink()
    said = cornerd("disparity frames right-frames disparities=32 -o out", status=1).stderr
    assert "frames/1.jpg has no partner" in said
    assert files_in("out") == {"0.jpg.npy", "2.jpg.npy", "3.jpg.npy"}
    wanted = route("disparity", "left=frames/2.jpg right=right-frames/2.jpg", "disparities=32")
    assert Path("out/2.jpg.npy").read_bytes() == wanted


def test_folders_that_share_no_name_go_by_their_order(cornerd):
    for path in list(Path("right-frames").iterdir()):
        path.rename(path.with_stem(f"right{path.stem}"))
    paired = [line["paths"] for line in lines(cornerd("stereo frames right-frames"))]
    assert paired == [[f"frames/{n}.jpg", f"right-frames/right{n}.jpg"] for n in range(4)]
    Path("frames/3.jpg").unlink()
    assert "share no name" in cornerd("stereo frames right-frames", status=1).stderr


@pytest.mark.parametrize(
    ("words", "keywords"),
    [
        ("", {}),
        ("--mask mask.png", {"mask": "mask.png"}),
        ("range=20,200 max_corners=50", {"range": (20, 200), "max_corners": 50}),
        ("right-frames --camera rig.yaml", {"calibration": "rig.yaml"}),
    ],
)
def test_a_sequence_has_the_trackers_tracks(cornerd, client, words, keywords):
    tracker = Tracker(client, **keywords)
    found = lines(cornerd(f"track frames {words}"))
    assert [line["frame"] for line in found] == [0, 1, 2, 3]
    for number, line in enumerate(found):
        right = f"right-frames/{number}.jpg" if "right" in words else None
        wanted = tracker.update(f"frames/{number}.jpg", right)
        for name in ("ids", "ages", "positions", "undistorted", "disparities"):
            if getattr(wanted, name) is None:
                assert name not in line
            else:
                own = np.array(line[name], float)
                np.testing.assert_allclose(own, getattr(wanted, name), atol=2e-3, rtol=0)
    assert found[3]["ages"].count(3) > 0.8 * found[0]["count"]


def test_a_long_sequence_is_tracked_in_order(cornerd, crowd):
    crowd(40)
    cornerd("track crowd max_corners=20 format=npz --threads 16 -o out")
    for number in range(40):
        assert np.load(f"out/{number}.jpg.npz")["ages"].tolist() == [number] * 20
