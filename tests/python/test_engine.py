"""Engine and AsyncClient give what Client gives: the same results, and the same errors."""

import dataclasses
import json
import os
import threading

import cv2
import numpy as np
import PIL.Image
import pytest

import scenes
from cornerd import Engine, Features, ServerError
from processes import SAMPLE_PHOTO

GREY = scenes.texture(width=320, height=240)
COLOUR = np.dstack([scenes.texture(seed, 320, 240) for seed in range(3)])
BGRA = np.dstack([COLOUR, GREY[::-1]])
BLANK = np.zeros((scenes.HEIGHT, scenes.WIDTH), np.uint8)
TILTED, WALL = scenes.tilted_pair(), scenes.wall_pair()
JPEG, RIG = scenes.jpeg(GREY), scenes.RIG.encode()
BARREL = b"1 SIMPLE_RADIAL 320 240 150 160 120 -0.3"
UNCHANGED = np.dstack(np.meshgrid(range(scenes.WIDTH), range(scenes.HEIGHT)))
ALLOWED = np.broadcast_to(np.arange(320) > 150, GREY.shape)
POINTS = [(100.25, 120), (1, 1), (200, 60)]
BARE = json.dumps({"descriptor": "brief", "corners": [[1, 2]], "descriptors": ["0f" * 32]}).encode()


def assert_same(found, wanted, where="result"):
    assert type(found) is type(wanted), where
    if dataclasses.is_dataclass(wanted):
        assert_same(vars(found), vars(wanted), where)
    elif isinstance(wanted, dict):
        assert list(found) == list(wanted), where
        for name in wanted:
            assert_same(found[name], wanted[name], f"{where}.{name}")
    elif isinstance(wanted, np.ndarray):
        assert (found.dtype, found.shape) == (wanted.dtype, wanted.shape), where
        np.testing.assert_array_equal(found, wanted, where)
        assert found.flags.writeable and found.flags.c_contiguous and found.flags.aligned, where
    elif isinstance(wanted, Exception):
        assert (str(found), found.args) == (str(wanted), wanted.args), where
    else:
        assert found == wanted, where


def changed(cornerd, **changes):
    """Matches features with a copy in which each named member went through its function."""
    found = cornerd.features(GREY, detector="orb", max_corners=50)
    members = {name: change(getattr(found, name)) for name, change in changes.items()}
    return cornerd.match(dataclasses.replace(found, **members), found)


def rematched(cornerd, found):
    return cornerd.match(found, found)


def edited_in_place(cornerd):
    first, second = (cornerd.features(GREY, max_corners=50) for _ in range(2))
    cornerd.match(first, second)
    first.descriptors[:] = first.descriptors[::-1].copy()
    first.corners[0] = 7
    return cornerd.match(first, second)


CALLS = {
    "path": lambda c: c.features(SAMPLE_PHOTO),
    "path as text": lambda c: c.features(str(SAMPLE_PHOTO), detector="orb", filter="blue"),
    "bytearray": lambda c: c.features(bytearray(JPEG), descriptor="none"),
    "memoryview": lambda c: c.features(memoryview(b"??" + JPEG)[2:], detector="harris"),
    "strided memoryview": lambda c: c.features(memoryview(JPEG[::-1])[::-1]),
    "keywords": lambda c: c.features(
        GREY, grid=(4, 3), roi=np.array([40, 50, 200, 120]), subpixel=True, view=None, format="?"
    ),
    "no corners": lambda c: c.features(BLANK, detector="orb"),
    "one pixel": lambda c: c.features(GREY[:1, :1]),
    "bool mask": lambda c: c.features(GREY, mask=ALLOWED),
    "float mask": lambda c: c.features(GREY, mask=ALLOWED * 0.25),
    "faint colour mask": lambda c: c.features(GREY, mask=ALLOWED[..., None] * np.uint8([1, 0, 0])),
    "mask file": lambda c: c.features(GREY, mask=cv2.imencode(".png", GREY // 200)[1].tobytes()),
    "points": lambda c: c.features(GREY, points=POINTS, descriptor="orb"),
    "points with angles": lambda c: c.features(GREY, points=[[[90, 90, 30]]], descriptor="orb"),
    "SIFT": lambda c: c.features(GREY, detector="sift", first_octave=0, pooling=False),
    "SIFT points": lambda c: c.features(
        GREY, points=[[90, 90, 30, 7.3], [50, 60, np.nan, 12], [-9, 0, 0, 5]], descriptor="sift"
    ),
    "SIFT features and an image": lambda c: c.match(
        c.features(GREY, detector="sift", max_corners=200), JPEG, max_corners=200
    ),
    "points alone": lambda c: c.features(GREY, points=POINTS, descriptor="none"),
    "no points": lambda c: c.features(GREY, points=np.zeros((0, 2))),
    "empty list of points": lambda c: c.features(GREY, points=[]),
    "undistorted image": lambda c: c.features(GREY, calibration=BARREL),
    "undistorted points": lambda c: c.features(GREY, calibration=[BARREL], undistort="points"),
    "lookup map": lambda c: c.features(GREY, calibration=UNCHANGED[:200, :300] * 0.9),
    "match": lambda c: c.match(*TILTED, ratio=0.7),
    "homography": lambda c: c.match(*TILTED, model="homography"),
    "fundamental": lambda c: c.match(*WALL, model="fundamental", max_corners=300),
    "essential": lambda c: c.match(
        *scenes.room_views(2), model="essential", calibration=RIG, camera_id="cam0"
    ),
    "no matches": lambda c: c.match(GREY, BLANK, model="homography"),
    "features and an image": lambda c: c.match(c.features(GREY, detector="orb"), JPEG),
    "features of points": lambda c: rematched(c, c.features(GREY, points=POINTS)),
    "features of nothing": lambda c: rematched(c, c.features(BLANK)),
    "undistorted features": lambda c: rematched(
        c, c.features(GREY, calibration=BARREL, undistort="points")
    ),
    "bare stored features": lambda c: rematched(c, c.match(BARE, BARE).a),
    "features edited in place": edited_in_place,
    "strided features": lambda c: changed(c, descriptors=np.flipud, corners=np.asfortranarray),
    "features of other types": lambda c: changed(c, corners=np.float64, levels=np.int64),
    "track": lambda c: c.track(*WALL, max_corners=50, refill=True),
    "stereo": lambda c: c.stereo(*WALL, calibration=RIG, max_corners=300),
    "stereo with no matches": lambda c: c.stereo(BLANK, BLANK, calibration=RIG),
    "stereo maps": lambda c: c.stereo(*WALL, left_map=UNCHANGED, right_map=[UNCHANGED] * 2),
    "disparity": lambda c: c.disparity(*WALL, disparities=16),
    "depth": lambda c: c.disparity(*WALL, calibration=RIG, disparities=16, output="depth"),
    "disparity maps": lambda c: c.disparity(
        *WALL, left_map=UNCHANGED, right_map=UNCHANGED, disparities=16, fill=True
    ),
    "disparity of one frame": lambda c: c.disparity(np.hstack(WALL), disparities=16),
    "disparity file": lambda c: c.disparity(*WALL, disparities=16, format="png"),
    "cloud": lambda c: c.disparity(*WALL, calibration=RIG, disparities=16, format="ply"),
    "grey picture": lambda c: c.image(COLOUR, upsample=2),
    "colour picture": lambda c: c.image(SAMPLE_PHOTO, color=True, draw=True),
    "picture of a mask": lambda c: c.image(GREY, draw=True, mask=ALLOWED),
    "grey as colour": lambda c: c.image(GREY, color=True, format="pnm"),
    "jpeg picture": lambda c: c.image(COLOUR, color=True, format="JPEG"),
    "grey jpeg picture": lambda c: c.image(GREY, format="jpeg"),
    "dense": lambda c: c.dense(GREY, stride=5, descriptor_bytes=16),
    "camera": lambda c: c.camera(RIG, camera_id="cam1"),
    "fisheye": lambda c: c.camera(b"1 OPENCV_FISHEYE 640 480 300 300 320 240 0.1 0 0 0"),
}

REFUSALS = {
    "no such file": lambda c: c.features("no such photo.jpg"),
    "a folder": lambda c: c.match(GREY, SAMPLE_PHOTO.parent),
    "no such calibration": lambda c: c.camera("no such rig.yaml"),
    "essential with no camera": lambda c: c.match(GREY, GREY, model="essential"),
    "no such mask": lambda c: c.features(GREY, mask="no such mask.png"),
    "null in a path": lambda c: c.features(f"{SAMPLE_PHOTO}\0"),
    "empty file": lambda c: c.features(b""),
    "empty bytearray": lambda c: c.features(bytearray()),
    "empty array": lambda c: c.features(GREY[:0]),
    "gif": lambda c: c.features(b"GIF89a" + bytes(64)),
    "cut off": lambda c: c.features(JPEG[:3000]),
    "second side cut off": lambda c: c.match(JPEG, JPEG[:3000]),
    "floats": lambda c: c.features(GREY / 255),
    "channels first": lambda c: c.features(COLOUR.transpose(2, 0, 1)),
    "no image": lambda c: c.features(None),
    "unknown keyword": lambda c: c.features(GREY, max_corner=5),
    "another method's keyword": lambda c: c.features(GREY, ratio=0.5),
    "bad value": lambda c: c.features(GREY, max_corners=0),
    "equal value of another type": lambda c: [c.features(GREY, levels=n) for n in (1, 1.0)],
    "bad choice": lambda c: c.features(GREY, detector="sürf"),
    "depth with no rig": lambda c: c.disparity(*WALL, output="depth"),
    "bad format": lambda c: c.image(GREY, format="gif"),
    "conflict": lambda c: c.features(GREY, detector="orb", descriptor="brief"),
    "mask of another size": lambda c: c.features(GREY, mask=BLANK),
    "points of one number": lambda c: c.features(GREY, points=[[1], [2]]),
    "points that are no numbers": lambda c: c.features(GREY, points=[[1, np.nan]]),
    "distant points": lambda c: c.features(GREY, points=[[1, 2], [3, 1e12]]),
    "calibration of another size": lambda c: c.features(BLANK, calibration=BARREL),
    "calibration that is none": lambda c: c.camera(SAMPLE_PHOTO),
    "no calibration": lambda c: c.camera(),
    "no such camera": lambda c: c.features(GREY, camera="absent"),
    "stereo with one map": lambda c: c.stereo(*WALL, left_map=UNCHANGED),
    "features for an image": lambda c: c.features(c.features(GREY)),
    "features without descriptors": lambda c: rematched(c, c.features(GREY, descriptor="none")),
    "different descriptors": lambda c: c.match(c.features(GREY), GREY, detector="orb"),
    "SIFT points with no size": lambda c: c.features(GREY, points=POINTS, descriptor="sift"),
    "SIFT points of size 0": lambda c: c.features(GREY, points=[[9, 9, 0, 0]], descriptor="sift"),
    "sizes for ORB": lambda c: c.features(GREY, points=[[9, 9, 0, 4]], descriptor="orb"),
    "too few scores": lambda c: changed(c, scores=lambda scores: scores[:3]),
    "too few descriptors": lambda c: changed(c, descriptors=lambda rows: rows[:3]),
    "short descriptors": lambda c: changed(c, descriptors=lambda rows: rows[:, :7]),
    "wide descriptors": lambda c: changed(c, descriptors=np.float32),
    "impossible levels": lambda c: changed(c, levels=lambda levels: levels + 99),
}

ARRAYS = {
    "grey": GREY,
    "one channel": GREY[..., None],
    "bool": GREY > 128,
    "BGR": COLOUR,
    "BGRA": BGRA,
    "crop": BGRA[11:200, 7:301],
    "every other row": COLOUR[::2],
    "every other column": GREY[:, ::2],
    "upside down": GREY[::-1],
    "mirrored": COLOUR[:, ::-1],
    "reversed channels": COLOUR[5:, 3:, ::-1],
    "reversed with alpha": BGRA[..., ::-1],
    "alpha cut off": BGRA[..., :3],
    "channel of a picture": COLOUR[..., 1],
    "Fortran": np.asfortranarray(COLOUR),
    "broadcast": np.broadcast_to(GREY[0], GREY.shape),
    "one row": COLOUR[::-1][:1],
    "one column": COLOUR[:, ::-1][:, :1],
}


@pytest.mark.parametrize("name", CALLS)
def test_a_result_is_the_clients(engine, client, awaited, name):
    wanted = CALLS[name](client)
    assert_same(CALLS[name](engine), wanted)
    assert_same(CALLS[name](awaited), wanted)


@pytest.mark.parametrize("name", REFUSALS)
def test_an_error_is_the_clients(engine, client, awaited, name):
    def error_of(cornerd):
        with pytest.raises((ServerError, OSError, ValueError, TypeError)) as raised:
            REFUSALS[name](cornerd)
        return raised.value

    assert_same(error_of(engine), error_of(client))
    assert_same(error_of(awaited), error_of(client))


@pytest.mark.parametrize("name", ARRAYS)
def test_an_array_may_have_any_strides(engine, client, name):
    array = ARRAYS[name]
    assert_same(engine.features(array), client.features(array))
    assert_same(engine.image(array, color=True), client.image(array, color=True))


@pytest.mark.parametrize("mode", PIL.Image.MODES)
def test_a_pil_image_may_have_any_mode(engine, client, mode):
    size = (320, 240)
    content = BGRA.tobytes()[: len(PIL.Image.new(mode, size).tobytes())]
    picture = PIL.Image.frombytes(mode, size, GREY.astype("f4") if mode == "F" else content)
    found = engine.image(picture, color=True)
    assert found.shape == COLOUR.shape
    assert_same(found, client.image(picture, color=True))


@pytest.mark.parametrize("mode", ["1", "L", "LA", "P", "RGB", "RGBA", "I;16"])
def test_a_pil_image_is_read_as_its_png_is(engine, tmp_path, mode):
    picture = PIL.Image.fromarray(COLOUR).convert(mode.replace("I;16", "L"))
    if mode == "I;16":
        picture = PIL.Image.fromarray(GREY * np.uint16(250))
    picture.save(path := tmp_path / "picture.png")
    assert_same(engine.image(PIL.Image.open(path), color=True), engine.image(path, color=True))


def test_a_pil_mask_may_be_faint(engine):
    mask = PIL.Image.fromarray(ALLOWED.astype(np.uint16))
    assert_same(engine.features(GREY, mask=mask), engine.features(GREY, mask=ALLOWED))


def test_a_pipe_is_read_like_a_file(engine, tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    threading.Thread(target=pipe.write_bytes, args=[JPEG]).start()
    assert_same(engine.features(pipe), engine.features(JPEG))


@pytest.mark.parametrize("keywords", [{"max_corners": 50}, {"mask": ALLOWED, "format": "json"}])
def test_a_folder_is_the_clients(engine, client, awaited, tmp_path, keywords):
    names = [f"{'deep/' * (n % 3)}frame{n}.jpg" for n in range(40)] + ["caf\udce9.jpg"]
    scenes.write_photos(tmp_path, names, (np.roll(GREY, n, 0) for n in range(41)))
    (tmp_path / "cut.jpg").write_bytes(JPEG[:3000])
    (tmp_path / "empty.jpg").touch()
    (tmp_path / "moving.gif").write_bytes(b"GIF89a" + bytes(64))
    (tmp_path / "other size.jpg").write_bytes(scenes.jpeg(BLANK))
    (tmp_path / "lost.jpg").symlink_to("nowhere")
    (tmp_path / "folder.jpg").symlink_to("deep")
    found = dict(engine.folder(tmp_path, **keywords))
    assert len(found) == 46  # The link leads to photos that are listed already.
    assert_same(found, dict(client.folder(tmp_path, **keywords)))
    assert_same(found, dict(awaited.folder(tmp_path, **keywords)))
    for one in (engine, awaited):
        assert_same({path: one.features_or_error(path, **keywords) for path in found}, found)


def test_real_photos_give_what_the_client_gives(engine, client, data):
    found = dict(engine.folder(data / "cameras", max_corners=100))
    assert any(isinstance(result, Features) for result in found.values())
    assert_same(found, dict(client.folder(data / "cameras", max_corners=100)))


def test_a_folder_raises_what_is_not_a_photos_fault(engine, tmp_path):
    with pytest.raises(FileNotFoundError):
        engine.folder(tmp_path / "missing")
    assert list(engine.folder(tmp_path)) == []
    scenes.write_photos(tmp_path, ["1.jpg"], [GREY])
    for keywords in {"max_corners": 0}, {"ratio": 1}, {"calibration": b"nonsense"}:
        with pytest.raises(ServerError) as raised:
            list(engine.folder(tmp_path, **keywords))
        assert raised.value.kind == "bad-request"


def test_a_relative_folder_survives_a_change_of_directory(engine, tmp_path, monkeypatch):
    scenes.write_photos(tmp_path / "photos", [f"{n}.jpg" for n in range(500)], [GREY[:9]] * 500)
    (tmp_path / "lens.txt").write_text("1 PINHOLE 320 9 300 300 160 4")
    monkeypatch.chdir(tmp_path)
    results = engine.folder("photos", calibration="lens.txt")
    assert str(next(results)[0]) == "photos/0.jpg"
    monkeypatch.chdir("photos")
    assert [type(found) for _, found in results] == [Features] * 499


def test_flags_reach_the_engine_and_its_info_is_the_servers(client, tmp_path):
    (tmp_path / "rig.yaml").write_bytes(RIG)
    with Engine(backend="cpu", threads=3, cameras=tmp_path, max_pixels=9999, lanes=None) as engine:
        info = engine.info()
        assert info.keys() ^ client.info().keys() == {"http_threads"}
        assert (info["backend"], info["threads"], info["cameras"]) == ("cpu", 3, ["rig.yaml"])
        assert engine.camera(camera="rig.yaml", camera_id="cam1").width == 640
        with pytest.raises(ServerError, match="9999 pixels") as raised:
            engine.features(GREY)
        assert (raised.value.status, raised.value.kind) == (413, "too-large")


@pytest.mark.parametrize("flag", [{"threads": 0}, {"backend": "abacus"}, {"port": 80}])
def test_a_wrong_flag_is_named(flag):
    with pytest.raises(ServerError, match=next(iter(flag))):
        Engine(**flag)


def test_a_null_character_cuts_no_option_short(engine):
    with pytest.raises(ValueError, match="detector"):
        engine.features(GREY, detector="orb\0?")


def test_a_deadline_is_a_504(engine):
    with pytest.raises(ServerError) as raised:
        engine.features(np.tile(GREY, (12, 12)), detector="orb", upsample=2, timeout_ms=1)
    assert (raised.value.status, raised.value.kind) == (504, "deadline")
