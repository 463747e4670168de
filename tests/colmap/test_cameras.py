"""The cameras that COLMAP is given: from calibrations, and from EXIF."""

import io
import math
import shlex
from pathlib import Path

import numpy as np
import PIL.Image
import pytest
from PIL.TiffImagePlugin import IFDRational

import scenes
from cornerd.colmap.command import main
from cornerd.colmap.headers import Header, read_header
from workspaces import NAMES, gps_tags, listed, query, tag

MAKER = {0x010F: "Maker", 0x0110: "Model"}


def options_of(command):
    words = shlex.split(command)
    return dict(zip(words[::2], words[1::2], strict=True))


def cameras_of(workspace):
    """Each photo's camera id, model, parameters and whether its focal length is known."""
    statement = (
        "SELECT name, camera_id, model, params, prior_focal_length FROM images NATURAL JOIN cameras"
    )
    return {
        name: (number, model, np.frombuffer(params).tolist(), known)
        for name, number, model, params, known in query(workspace / "database.db", statement)
    }


@pytest.mark.parametrize(
    ("number", "camera"),
    [
        (1, "PINHOLE 640 480 500 501 320 240"),
        (4, "OPENCV 640 480 500 501 320 240 -0.1 0.02 0.001 0.002"),
        (6, "FULL_OPENCV 640 480 500 501 320 240 -0.1 0.02 0.001 0.002 0.003 0 0 0.004"),
        (5, "OPENCV_FISHEYE 640 480 500 501 320 240 0.1 0.02 0.003 0.004"),
    ],
)
def test_a_calibration_is_passed_on(number, camera, arguments, photos, workspace, tmp_path, capsys):
    (tmp_path / "a=b.txt").write_text(f"1 {camera}\n")
    (photos / "small.jpg").write_bytes(scenes.jpeg(scenes.texture(width=320, height=240)))
    arguments += ["--window", "1", "--camera", str(tmp_path / "a=b.txt")]
    assert main(arguments) == 0
    printed = capsys.readouterr()
    importer, _, mapper = map(options_of, printed.out.splitlines())
    model, _, _, *values = camera.split()
    values = list(map(float, values))
    assert importer["--ImageReader.camera_model"] == model
    assert list(map(float, importer["--ImageReader.camera_params"].split(","))) == values
    assert mapper["--Mapper.ba_refine_focal_length"] == "0"
    assert "It is 320x240, and the camera is 640x480" in printed.err
    assert listed(workspace) == NAMES
    assert main([*arguments, "--database"]) == 0
    assert cameras_of(workspace) == dict.fromkeys(NAMES, (1, number, values, 1))


@pytest.mark.parametrize("one_file", [False, True])
def test_subfolders_have_their_own_calibrations(one_file, arguments, photos, workspace, capsys):
    moved = ["a=1/1.jpg", "b/2.jpg", "b/deeper/3.jpg", "c/10.jpg"]
    for name, new_name in zip(NAMES, moved, strict=True):
        (photos / new_name).parent.mkdir()
        (photos / name).rename(photos / new_name)
    lines = {
        "a=1": "1 PINHOLE 640 480 500 500 320 240\n",
        "b/": "2 PINHOLE 640 480 501 501 320 240\n",
    }
    (photos / "both.txt").write_text("".join(lines.values()))
    arguments += ["--camera", str(photos / "both.txt")] if one_file else []
    for subfolder, line in lines.items():
        (file := photos / subfolder / "camera.txt").write_text(line)
        flag, value = ("--camera-id", line[0]) if one_file else ("--camera", file)
        arguments += [flag, f"{subfolder}={value}"]
    assert main(arguments) == 0
    *importers, _, mapper = map(options_of, capsys.readouterr().out.splitlines())
    assert [
        (
            Path(each["--image_list_path"]).read_text().split(),
            each.get("--ImageReader.camera_params"),
        )
        for each in importers
    ] == [
        (moved[:1], "500.0,500.0,320.0,240.0"),
        (moved[1:3], "501.0,501.0,320.0,240.0"),
        (moved[3:], None),
    ]
    assert "--Mapper.ba_refine_focal_length" not in mapper
    assert main([*arguments, "--database"]) == 0
    found = [(number, params[0]) for number, _, params, _ in cameras_of(workspace).values()]
    assert found == [(1, 500), (2, 501), (2, 501), (3, 768)]
    configurations = query(workspace / "database.db", "SELECT config FROM two_view_geometries")
    assert [config for (config,) in configurations] == [2, 2, 3, 2, 3, 3]


def test_a_calibration_that_cannot_serve_is_refused(arguments, photos, capsys):
    def complaint(*words):
        assert main([*arguments, *words]) == 1
        return capsys.readouterr().err.splitlines()[-1]

    (skewed := photos / "skewed.yaml").write_text(
        "camera_matrix: {rows: 3, cols: 3, data: [500, 9, 320, 0, 500, 240, 0, 0, 1]}\n"
        "distortion_coefficients: {rows: 1, cols: 4, data: [0, 0, 0, 0]}\n"
    )
    (rig := photos / "rig.yaml").write_text(scenes.RIG)
    (photos / "empty").mkdir()
    assert "skew of 9" in complaint("--camera", str(skewed))
    assert "camera_id" in complaint("--camera", str(rig))
    assert "no subfolder left" in complaint("--camera", f"left={rig}")
    assert "no --camera" in complaint("--camera", f"empty={rig}", "--camera-id", "cam0")
    assert "no usable photos" in complaint("--camera", str(rig), "--camera-id", "empty=cam0")


@pytest.mark.parametrize(
    ("model", "shape"), [("omni", "1.5"), ("eucm", "0.6, 1.1"), ("ds", "-0.2, 0.6")]
)
def test_a_lens_model_that_colmap_lacks_is_refused_by_name(model, shape, arguments, photos, capsys):
    (file := photos / "wide.yaml").write_text(
        f"cam0:\n  camera_model: {model}\n  intrinsics: [{shape}, 300, 300, 320, 240]\n"
        "  distortion_model: none\n  distortion_coeffs: []\n  resolution: [640, 480]\n"
    )
    assert main([*arguments, "--camera", str(file)]) == 1
    assert f"wide.yaml has the lens model {model}, which COLMAP" in capsys.readouterr().err


def test_photos_share_a_camera_by_their_exif_or_on_request(arguments, photos, workspace):
    for name, film_mm in zip(NAMES, (27, 50, 27), strict=False):
        tag(photos / name, MAKER, {0xA405: film_mm})
    arguments += ["--database", "--replace-database"]
    assert main(arguments) == 0
    wide = (1, 2, [pytest.approx(499.2, abs=0.1), 320, 240, 0], 1)
    long = (2, 2, [pytest.approx(924.5, abs=0.1), 320, 240, 0], 1)
    unknown = (3, 2, [768, 320, 240, 0], 0)
    assert cameras_of(workspace) == dict(zip(NAMES, (wide, long, wide, unknown), strict=True))
    assert main([*arguments, "--single-camera"]) == 0
    assert cameras_of(workspace) == dict.fromkeys(NAMES, wide)


@pytest.mark.parametrize(
    ("exif", "focal_px"),
    [
        ({0x920A: 5.0, 0xA20E: 2540.0}, 500),
        ({0x920A: 5.0, 0xA20E: 4000.0, 0xA210: 3, 0xA002: 2560, 0xA003: 1920}, 500),
        ({0xA405: 0, 0x920A: 5.0, 0xA20E: 100.0, 0xA210: 4}, 500),
        ({0x920A: 5.0}, None),
        ({0x920A: IFDRational(0, 0), 0xA20E: 100.0}, None),
        ({0x920A: 5.0, 0xA20E: 100.0, 0xA210: 1}, None),
    ],
)
def test_the_focal_length_may_come_from_the_sensor(exif, focal_px, photos):
    tag(photos / "1.jpg", MAKER, exif)
    assert read_header((photos / "1.jpg").read_bytes()).focal_px == pytest.approx(focal_px)


@pytest.mark.parametrize(
    ("gps", "position"),
    [
        (gps_tags(48.5, 2.25, 30.5), (48.5, 2.25, 30.5)),
        (gps_tags(-33.8568, -70.6483, -4), (-33.8568, -70.6483, -4)),
        (gps_tags(1, 2), (1, 2, math.nan)),
        (gps_tags(0, 0, 0), None),
        (gps_tags(91, 2), None),
        ({2: (IFDRational(0, 0),) * 3, 4: (1, 2, 3)}, None),
        ({6: 12.0}, None),
    ],
)
def test_positions_are_read(gps, position, photos):
    tag(photos / "1.jpg", gps=gps)
    found = read_header((photos / "1.jpg").read_bytes()).position
    assert found == pytest.approx(position, nan_ok=True)


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_damaged_tags_never_raise(photos):
    tag(photos / "1.jpg", MAKER, {0x920A: 5.0, 0xA20E: 100.0, 0xA210: 4}, gps_tags(1, 2, 3))
    clean, random = (photos / "1.jpg").read_bytes(), np.random.default_rng(0)
    headers = set()
    for _ in range(1000):
        damaged = np.frombuffer(clean, np.uint8).copy()
        damaged[random.integers(30, 300, 3)] = random.integers(256, size=3)
        headers.add(read_header(damaged.tobytes()))
    assert {Header(), read_header(clean)} < headers


@pytest.mark.parametrize(
    ("start", "deep"),
    [(b"P5 1 1 255\n", False), (b"P5\r\n# 9 9 999\n1 1 255\n", False), (b"P6 1#c\n1 1023\n", True)],
)
def test_the_depth_of_a_pnm_is_its_maximum(start, deep):
    assert read_header(start + bytes(6)).sixteen_bits == deep


@pytest.mark.parametrize("file_format", ["JPEG", "TIFF", "WEBP"])
def test_each_format_tells_its_lens_and_place(file_format):
    exif, file = PIL.Image.Exif(), io.BytesIO()
    exif.update(
        {**MAKER, 0x8769: {0xA405: 36}, 0x8825: {2: (10.0, 30.0, 0.0), 4: (20.0, 0.0, 0.0)}}
    )
    PIL.Image.new("RGB", (60, 40)).save(file, file_format, exif=exif.tobytes())
    found = read_header(file.getvalue())
    assert (found.sixteen_bits, found.position[:2]) == (False, (10.5, 20))
    assert found.focal_px == pytest.approx(60)
    assert "Maker" in found.lens
