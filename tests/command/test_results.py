"""One input gives the route's bytes, wherever they go."""

import json
import re
import shlex
import stat
from pathlib import Path

import pytest

PHOTOS = "image=photos/1.jpg image=photos/2.jpg image=photos/10.jpg"
EYES = "left=left.jpg right=right.jpg"


@pytest.mark.parametrize(
    ("line", "parts", "parameters"),
    [
        ("detect a.jpg", "image=a.jpg", "detector=sift format=npz"),
        ("detect a.jpg --mask mask.png", "image=a.jpg mask=mask.png", ""),
        ("detect a.jpg mask=mask.png", "image=a.jpg mask=mask.png", "detector=orb"),
        ("detect --camera=lens.yaml a.jpg", "image=a.jpg camera=lens.yaml", ""),
        ("detect a.jpg camera=lens.yaml", "image=a.jpg camera=lens.yaml", "undistort=points"),
        ("detect a.jpg --points points.json", "image=a.jpg points=points.json", ""),
        ("detect a.jpg --points [[100,120],[300,200.5]]", "image=a.jpg points=points.json", ""),
        ("match a.jpg b.jpg", "a=a.jpg b=b.jpg", "detector=sift"),
        ("match a.jpg b.jpg", "a=a.jpg b=b.jpg", "model=homography guided=true format=npz"),
        (
            "match photos/1.jpg photos/2.jpg --camera lens.yaml",
            "a=photos/1.jpg b=photos/2.jpg camera=lens.yaml",
            "model=essential",
        ),
        ("pairs photos/1.jpg photos/2.jpg photos/10.jpg", PHOTOS, "model=fundamental"),
        ("pairs photos/1.jpg photos/2.jpg photos/10.jpg", PHOTOS, "neighbors=1 format=npz"),
        (
            "pairs photos/1.jpg photos/2.jpg photos/10.jpg --pairs pairs.json",
            f"{PHOTOS} pairs=pairs.json",
            "",
        ),
        ("track a.jpg b.jpg --mask mask.png", "a=a.jpg b=b.jpg mask=mask.png", "refill=true"),
        (
            "track a.jpg left.jpg --right right.jpg --points points.json --guesses points.json",
            "a=a.jpg b=left.jpg right=right.jpg points=points.json guesses=points.json",
            "",
        ),
        ("stereo left.jpg right.jpg --camera rig.yaml", f"{EYES} camera=rig.yaml", ""),
        ("stereo both.jpg --mask mask.png", "image=both.jpg mask=mask.png", "format=npz"),
        ("disparity left.jpg right.jpg", EYES, "disparities=32"),
        ("disparity both.jpg", "image=both.jpg", "disparities=32 format=png"),
        ("disparity left.jpg right.jpg camera=rig.yaml", f"{EYES} camera=rig.yaml", "format=ply"),
    ],
)
def test_a_result_is_the_routes(cornerd, route, line, parts, parameters):
    ended = cornerd(f"{line} {parameters}")
    assert ended.stdout == route(line.split()[0].replace("detect", "features"), parts, parameters)
    assert not ended.stderr


@pytest.mark.parametrize(
    ("line", "output", "form"),
    [
        ("detect a.jpg", "new/folders/a.JSON", "json"),
        ("match a.jpg b.jpg", "out.npz", "npz"),
        ("disparity both.jpg disparities=32", "out.npy", "npy"),
        ("disparity both.jpg disparities=32", "out.png", "png"),
        ("disparity both.jpg disparities=32 --camera rig.yaml", "out.ply", "ply"),
    ],
)
def test_the_outputs_name_picks_its_format(cornerd, line, output, form):
    assert not cornerd(f"{line} -o {output}").stdout
    assert Path(output).read_bytes() == cornerd(f"{line} format={form}").stdout


def test_a_file_may_be_a_pipe(cornerd):
    wanted = cornerd("match a.jpg b.jpg").stdout
    photo = Path("a.jpg").read_bytes()
    assert cornerd("match - b.jpg", input=photo).stdout == wanted
    assert cornerd("match /dev/stdin b.jpg -o /dev/stdout", input=photo).stdout == wanted


@pytest.mark.parametrize("name", ["-q", "--help", "quality=1", "match", "a b*.jpg", "[1]", "Süd"])
def test_a_photo_may_have_any_name(cornerd, name):
    wanted = cornerd("detect a.jpg").stdout
    Path("a.jpg").rename(name)
    assert cornerd("detect --", name).stdout == wanted


def test_a_camera_of_the_folder_goes_by_its_name(cornerd):
    wanted = cornerd("detect a.jpg --camera lens.yaml").stdout
    Path("cameras").mkdir()
    Path("lens.yaml").rename("cameras/lens.yaml")
    assert cornerd("detect a.jpg --cameras cameras camera=lens.yaml").stdout == wanted


def test_stored_features_match_as_their_photos_do(cornerd):
    cornerd("detect a.jpg detector=sift -o a.npz")
    cornerd("detect b.jpg detector=sift -o b.json")
    fresh = json.loads(cornerd("match a.jpg b.jpg detector=sift").stdout)["matches"]
    assert json.loads(cornerd("match a.npz b.json").stdout)["matches"] == fresh
    assert len(fresh) > 200


def test_a_replaced_file_keeps_its_link_and_its_mode(cornerd):
    Path("real.json").write_text("old " * 100_000)
    Path("real.json").chmod(0o600)
    Path("link.json").symlink_to("real.json")
    before = set(Path().iterdir())
    cornerd("detect a.jpg -o link.json")
    assert Path("real.json").read_bytes() == cornerd("detect a.jpg").stdout
    assert stat.S_IMODE(Path("real.json").stat().st_mode) == 0o600
    assert Path("link.json").is_symlink()
    assert set(Path().iterdir()) == before


def test_a_new_file_follows_the_umask(cornerd):
    cornerd("detect a.jpg -o new.json", umask=0o027)
    assert stat.S_IMODE(Path("new.json").stat().st_mode) == 0o640


@pytest.mark.parametrize("name", ["detect", "match", "pairs", "track", "stereo", "disparity"])
def test_each_has_its_own_help_whose_examples_run(cornerd, name):
    text = cornerd(f"{name} --help").stdout.decode()
    assert text == cornerd(f"help {name}").stdout.decode()
    assert text.startswith(f"cornerd {name}: ")
    assert "--port" not in text
    assert f"cornerd {name} " in cornerd("--help").stdout.decode()

    links = {"photo.jpg": "a.jpg", "0.png": "a.jpg", "1.png": "b.jpg", "left": "frames"}
    for link, target in (links | {"right": "right-frames"}).items():
        Path(link).symlink_to(target)
    cornerd("detect photos -o features")
    examples = re.search(r"Examples:\n(.*?)\n\n", text, re.DOTALL)[1].splitlines()
    assert examples
    for example in examples:
        cornerd("", *shlex.split(example)[1:])
