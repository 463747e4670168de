"""Calibrations as tools write them and people keep them: read rightly, or refused by name."""

import gzip
import io
import json
import re
import struct
import zipfile

import cv2
import numpy as np
import pytest
import yaml

from processes import ROOT, require_module

REPORTED = ROOT / "tests/calibration/reported"
CASES = json.loads((REPORTED / "calibrations.json").read_text())
# What the refusal of each reported file that does not load must mention.
REFUSED = {
    "opencv_base64.yml": "base64",
    "pyyaml_numpy.yaml": "tolist()",
    "zed.conf": "fx is given twice",
    "realsense.json": "rectified.2.fx",
    "open3d.json": "transposed",
    "depthai.json": "cameraData",
    "nerfstudio.json": "fl_x",
}
EXAMPLE = "camera_matrix: [fx, 0, cx, 0, fy, cy, 0, 0, 1]\ndistortion_coefficients: ["

K = np.array([[500.5, 0, 322], [0, 501.25, 238], [0, 0, 1]])
FOUR = [-0.28, 0.07, 0.002, -0.004]
FIVE = [*FOUR, 0.01]
MATRIX = f"camera_matrix: {K.ravel().tolist()}\n"
FOUR_TERMS = f"{MATRIX}distortion_coefficients: {FOUR}\n"
FIVE_TERMS = f"{MATRIX}distortion_coefficients: {FIVE}\n"
PLAIN = "fx: 500.5\nfy: 501.25\ncx: 322\ncy: 238\n"
TURN = cv2.Rodrigues(np.array([0.01, -0.02, 0.005]))[0]
SHIFT = np.array([-0.1, 0.002, 0.001])


def parts(*files):
    return [("camera", file.encode() if isinstance(file, str) else file) for file in files]


@pytest.fixture
def read(post):
    return lambda *files, **query: post("camera", parts(*files), **query).json()


@pytest.fixture
def refusal(post):
    def detail(file):
        text = post("camera", parts(file), status=400).json()["detail"]
        assert EXAMPLE in text
        return text

    return detail


@pytest.fixture
def undistort(post):
    """Where a few pixels of a 640x480 image land, which shows the lens and the projection."""

    def send(*files, size=(640, 480), points=((150, 100), (200, 140), (260, 90)), **query):
        image = cv2.imencode(".png", np.zeros(size[::-1], np.uint8))[1].tobytes()
        body = [("image", image), ("points", json.dumps(points).encode()), *parts(*files)]
        reply = post("features", body, undistort="points", descriptor="none", **query)
        return np.array(reply.json()["undistorted"], float)

    return send


def assert_lens(found, model="pinhole", terms=FIVE):
    assert found["model"] == model
    assert found["camera_matrix"] == K.tolist()
    assert np.trim_zeros(found["distortion"], "b") == terms


def opencv_file(extension, **values):
    storage = cv2.FileStorage(extension, cv2.FILE_STORAGE_WRITE | cv2.FILE_STORAGE_MEMORY)
    for key, value in values.items():
        storage.write(key, np.array(value) if isinstance(value, list) else value)
        storage.writeComment("a note: 100% {sure}")
    return storage.releaseAndGetString()


def npz_file(save=np.savez, **values):
    file = io.BytesIO()
    save(file, **values)
    return file.getvalue()


def as_lists(values):
    return {key: np.asarray(value).tolist() for key, value in values.items()}


WRITERS = {
    "opencv-xml": lambda **values: opencv_file(".xml", **values),
    "opencv-yaml": lambda **values: opencv_file(".yml", **values),
    "opencv-json": lambda **values: opencv_file(".json", **values),
    "pyyaml": lambda **values: yaml.dump(as_lists(values)),
    "json": lambda **values: json.dumps(as_lists(values), indent="\t"),
    "npz": npz_file,
    "compressed": lambda **values: npz_file(np.savez_compressed, **values),
}
every_writer = pytest.mark.parametrize("write", WRITERS.values(), ids=WRITERS)


def chosen(case):
    several = ("orbslam3", "basalt", "kitti", "middlebury")
    return {"camera_id": case["camera_id"]} if case["file"].startswith(several) else {}


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["file"])
def test_a_reported_file_loads_or_says_why(case, read, refusal):
    file = (REPORTED / case["file"]).read_bytes()
    if case["file"] in REFUSED:
        assert not case["must_load"]
        assert REFUSED[case["file"]] in refusal(file)
        return
    found = read(file, **chosen(case))
    (fx, _, cx), (_, fy, cy), _ = found["camera_matrix"]
    assert [fx, fy, cx, cy] == pytest.approx(case["intrinsics"])
    assert np.trim_zeros(found["distortion"], "b") == np.trim_zeros(case["distortion"], "b")
    assert (found["model"] == "fisheye") == case["fisheye"]
    assert [found["width"], found["height"]] == (case["size"] or [None, None])


def commented(text):
    if text.startswith("<"):
        return text.replace(">\n", "> <!-- für: 'x -->\n")
    mark = "//" if text.startswith("{") else "#"
    return f"{mark} it's \"a: [\n" + text.replace("\n", f" {mark} für: 'x\n")


def in_capitals(text):
    kept = r"<\?xml.*\?>|\\u\w+|narrow_stereo|nose|roof|cam\d:|[a-z]"
    return re.sub(kept, lambda found: found[0].upper() if len(found[0]) == 1 else found[0], text)


def respelled(spell):
    number = r'(?<![\w."])(?<!YAML:)-?\d+\.\d*(e[-+]?\d+)?(?![\w."])'
    return lambda text: re.sub(number, lambda found: spell(float(found[0])), text)


SAVINGS = {
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "mark": lambda text: "\ufeff" + text,
    "utf-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "blank-lines": lambda text: "\n" + text.replace("\n", " \t\n\n"),
    "comments": commented,
    "capitals": in_capitals,
    "exponents": respelled(lambda value: f"{value:+.17E}"),
    "bare-points": respelled(lambda value: re.sub(r"\b0\.(?=\d*[1-9])|\.0$", ".", repr(value))),
}
TEXTS = sorted(
    path.name
    for path in REPORTED.iterdir()
    if path.suffix not in (".bin", ".npz") and path.name not in (*REFUSED, "calibrations.json")
)


@pytest.mark.parametrize("name", TEXTS)
def test_every_saving_gives_the_same_camera(name, read):
    text = (REPORTED / name).read_text()
    query = chosen({"file": name, "camera_id": "cam1"})
    wanted = read(text, **query)
    for saving, change in SAVINGS.items():
        # The escapes of this file need a reader of strict JSON, which has no such numbers.
        if name != "json_emoji_escape.json" or saving not in ("exponents", "bare-points"):
            assert read(change(text), **query) == wanted, saving


@every_writer
@pytest.mark.parametrize(
    ("matrix", "terms"),
    [
        ("camera_matrix", "distortion_coefficients"),
        ("Camera_Matrix", "Distortion_Coefficients"),
        ("cameraMatrix", "distCoeffs"),
        ("camera_matrix", "dist_coefs"),
        ("mtx", "dist"),
        ("K", "D"),
    ],
)
def test_the_names_of_tutorials_work_in_every_syntax(write, matrix, terms, read):
    values = {"ret": 0.2, matrix: K, terms: [FIVE], "rvecs": np.ones((40, 3)), "DIM": [640, 480]}
    found = read(write(**values))
    assert_lens(found)
    assert (found["name"], found["width"], found["height"]) == ("cam0", 640, 480)
    assert "warnings" not in found


@every_writer
def test_a_model_and_a_name_work_in_every_syntax(write, read):
    name = "it's #1 a:b // <c>"
    found = read(write(K=K, D=FOUR, camera_model="fisheye", camera_name=name))
    assert_lens(found, "fisheye", FOUR)
    assert found["name"] == name


@pytest.mark.parametrize("name", ["Kamera #1 Süd", "Süß%1", "前方 📷", "a\u00a0b"])
def test_a_name_keeps_its_characters(name, read):
    values = {"K": K.tolist(), "D": FIVE, "camera_name": name}
    ost = (REPORTED / "ros_ini.txt").read_text().replace("narrow_stereo", name)
    quoted = f'{FIVE_TERMS}camera_name: "{name}"'
    for file in (quoted, json.dumps(values), opencv_file(".xml", **values), ost):
        assert read(file, camera_id=name)["name"] == name


def test_opencvs_liberties(read):
    file = (
        f"%YAML:1.0\n# f\xfcr\nK:!!opencv-matrix\n  rows:3\n  cols :3\n"
        f"  data:{K.ravel().tolist()}\n"
        f"features:\n  - {{ x:167, y:49, lbp:[ 1, 0 ] }}\nD:{{rows:1, cols:5, data:{FIVE}}}\n"
        "image_width:640#px\nimage_height:480"
    )
    found = read(file.encode("latin-1"))
    assert_lens(found)
    assert found["width"] == 640
    assert_lens(read(f'/* a\n */{{"K":{K.tolist()},/*"*/ "a": .Nan//"\n,"D":{FIVE},}}'))


def test_arrays_of_any_type_and_order_load(read):
    extra = {"map": np.zeros((4000, 4000)), "views": np.array([[1], [2, 3]], object)}
    values = {"mtx": np.asfortranarray(K.astype(">f4")), "dist": np.array(FOUR), "fisheye": True}
    assert_lens(read(npz_file(np.savez_compressed, **values, **extra)), "fisheye", FOUR)


@pytest.mark.parametrize(
    "line",
    [
        "camera_model: fisheye",
        "cameraModel: OPENCV_FISHEYE",
        "camera_model: pinhole-equi",
        "camera_model: pinhole\ndistortion_model: equidistant",
        "model: cv2.fisheye",
        "model_type: KANNALA_BRANDT",
        "lens_type: Fish-Eye",
        "distortion_type: kb4",
        "camera: {type: fisheye}",
        "fisheye: true",
        "is_fisheye: Yes",
        "fisheye_model: 1.0",
    ],
)
def test_every_way_of_saying_fisheye(line, read):
    found = read(FOUR_TERMS + line)
    assert_lens(found, "fisheye", FOUR)
    assert "warnings" not in found


@pytest.mark.parametrize(
    ("line", "is_ambiguous"),
    [
        ("", True),
        ("camera_model: Logitech C920\ntype: webcam", True),
        ("camera_model: Acme", True),
        ("lens_model: Zoomar\nmode: none", True),
        ("distortion_model: plumb_bob\ncamera_model: Acme fisheye", False),
        ("distortion_model: opencv_plumb_bob_4", False),
        ("fisheye_model: 0", False),
        ("distortion_model: radtan\ncamera_model: ZED", False),
        ("camera_model: pinhole", False),
    ],
)
def test_four_terms_are_ambiguous_until_a_model_is_named(line, is_ambiguous, read):
    found = read(FOUR_TERMS + line)
    assert_lens(found, terms=FOUR)
    assert [each["type"] for each in found.get("warnings", [])] == ["ambiguous-lens"] * is_ambiguous


@pytest.mark.parametrize(
    "line",
    [
        "camera_model: ZED",
        "xi: 0",
        "alpha: 1\nroi: [3, 4, 600, 400]",
        "size: [9, 6]\nrows: 6\ncols: 9\nheight: 1.2\nshape: round",
        "P: [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12]\nR: [0, 1, 0]\nT: [1, 2, 3]\nt: 4",
        "cameraMatrix: [1, 2]\nK: [3]\nname: front",
        "camera_model: None",
        "type: rectified\nlens: spherical",
        "fisheye: {balance: 0.5}\nxi: None",
        "xi: {rows: 0, cols: 0, data: []}",
        "new_camera_matrix: [400, 0, 300, 0, 400, 250, 0, 0, 1]",
        "projection: {type: pinhole}\nrectification: {enabled: true}",
        "projection: [1, 2]",
        "image_size: 416\ndim: 3\ncamera_height: 1.4",
        "camera_resolution: HD\nframe_width: 640",
        "img_size: [224, 224]\nsize: [1000, 1400]",
        "sensor_size: [3280, 2464]\ninput_size: [640, 640]",
        "image: {width: 0.3, height: 0.2}\ncamera: {resolution: HD}",
        "//: a note\n//old: !!opencv-matrix\n  rows: 1\n  data: [2]",
        "// old:\n- 1\n//older: [1,\n  2]",
        "// Notes:\n// none",
    ],
)
@pytest.mark.parametrize("last_term", [0, 0.01])
def test_keys_about_something_else_change_nothing(line, last_term, read, undistort):
    clean = f"{MATRIX}distortion_coefficients: {[*FOUR, last_term]}\n"
    assert read(clean + line) == read(clean)
    assert (undistort(clean + line) == undistort(clean)).all()


@pytest.mark.parametrize(
    "line",
    [
        "imageSize: [640, 480]",
        "image_size: [480, 640]",
        "image_size: {height: 480, width: 640}",
        "image_shape: [480, 640, 3]",
        "img_shape: [640, 480]",
        "resolution: 640x480",
        "cameraResolution: (640, 480)",
        "frame_width: 640\nframe_height: 480",
        "w: 640\nh: 480",
        "size: [640, 480]",
        "calibImageSize: [640, 480]",
        "image_size_px: [640, 480]",
        "original_width: 640\noriginal_height: 480",
        "sensor_resolution: [640, 480]",
        "image: {width: 640, height: 480}",
        "width: 9\nheight: 6\nimage_size: [640, 480]",
    ],
)
def test_every_way_of_stating_the_size(line, read):
    found = read(FIVE_TERMS + line)
    assert (found["width"], found["height"]) == (640, 480)


def test_a_matrixs_rows_and_cols_are_no_size(read):
    matrix = "camera_matrix: {rows: 3, cols: 3, data: [1, 0, 0.5, 0, 1, 0.5, 0, 0, 1]}"
    assert read(f"{matrix}\nD: {FIVE}")["width"] is None


def prefixed(prefix, text):
    return "".join(prefix + line for line in text.splitlines(keepends=True))


def nested(key, text):
    return f"{key}:\n{prefixed('  ', text)}"


def named(names, values):
    return "".join(f"{name}: {value}\n" for name, value in zip(names.split(), values, strict=True))


def vins(model, **groups):
    body = "".join(f"{name}_parameters:\n{prefixed('  ', text)}" for name, text in groups.items())
    return f"%YAML:1.0\nmodel_type: {model}\nfisheye: 1\nmin_dist: 30\n{body}"


SENSOR = [500.5, 501.25, 322, 238]
RADIAL = named("k1 k2 p1 p2", FOUR)
ANGULAR = named("k1 k2 k3 k4", FOUR)


@pytest.mark.parametrize(
    ("file", "model", "terms", "shape"),
    [
        (PLAIN.replace(": ", " = "), "pinhole", [], {}),
        (PLAIN + RADIAL + "k3: 0.01", "pinhole", FIVE, {}),
        (PLAIN + f"coeffs: {FIVE}\nmodel: Brown Conrady", "pinhole", FIVE, {}),
        (MATRIX + f"distortion: {{model: equidistant, coeffs: {FOUR}}}", "fisheye", FOUR, {}),
        (prefixed("Camera.", "type: KannalaBrandt8\n" + PLAIN + ANGULAR), "fisheye", FOUR, {}),
        (vins("PINHOLE", projection=PLAIN, distortion=RADIAL), "pinhole", FOUR, {}),
        (FIVE_TERMS + "lens: fisheye", "pinhole", FIVE, {}),
        (PLAIN + RADIAL + "model: none", "pinhole", FOUR, {}),
        (
            PLAIN + "coeffs: [0, 0, 0, 0, 0]\nmodel: distortion.inverse_brown_conrady",
            "pinhole",
            [],
            {},
        ),
        (prefixed("cam_", "model: EquidistantCamera\n" + PLAIN) + ANGULAR, "fisheye", FOUR, {}),
        (prefixed("Camera.", PLAIN) + f"dist: {FIVE}", "pinhole", FIVE, {}),
        (
            nested("camera", nested("intrinsics", PLAIN) + nested("distortion", RADIAL)),
            "pinhole",
            FOUR,
            {},
        ),
        (nested("driver", nested("ros__parameters", FIVE_TERMS)), "pinhole", FIVE, {}),
        (
            f"('D = ', {FIVE})\nNone\n# oST\n[image]\n[front]\ncamera matrix\n"
            f"{' '.join(map(str, K.ravel()))}\ndistortion\n{' '.join(map(str, FIVE))}"
            "\n('Wrote', 'it')",
            "pinhole",
            FIVE,
            {},
        ),
        (
            vins("KANNALA_BRANDT", projection=named("k2 k3 k4 k5 mu mv u0 v0", FOUR + SENSOR)),
            "fisheye",
            FOUR,
            {},
        ),
        (
            vins(
                "MEI",
                mirror="xi: 2.1\n",
                distortion=RADIAL,
                projection=named("gamma1 gamma2 u0 v0", SENSOR),
            ),
            "omni",
            FOUR,
            {"xi": 2.1},
        ),
        (FOUR_TERMS + "xi: {rows: 1, cols: 1, data: [1.1]}", "omni", FOUR, {"xi": 1.1}),
        (PLAIN + "model: ds\nxi: -0.2\nalpha: 0.6", "ds", [], {"xi": -0.2, "alpha": 0.6}),
        (PLAIN + "camera_type: ucm\nalpha: 0.6", "eucm", [], {"alpha": 0.6, "beta": 1}),
        (f"camera_model: omni\nintrinsics: {[1.5, *SENSOR]}\nD: {FOUR}", "omni", FOUR, {"xi": 1.5}),
        (
            f"cam0: {{camera_model: eucm, intrinsics: {[0.6, 1.1, *SENSOR]}}}",
            "eucm",
            [],
            {"alpha": 0.6, "beta": 1.1},
        ),
        ("1 FISHEYE 640 480 500.5 501.25 322.5 238.5", "fisheye", [], {}),
        (
            "1 EUCM 640 480 500.5 501.25 322.5 238.5 0.6 1.1",
            "eucm",
            [],
            {"alpha": 0.6, "beta": 1.1},
        ),
    ],
)
def test_each_dialect_puts_its_numbers_in_place(file, model, terms, shape, read):
    found = read(file)
    assert_lens(found, model, terms)
    assert {key: found[key] for key in ("xi", "alpha", "beta") if key in found} == shape
    assert "warnings" not in found


@pytest.mark.parametrize(
    ("file", "cause"),
    [
        (FOUR_TERMS + "distortion_type: wobbly", "distortion_type 'wobbly'"),
        (PLAIN + "camera_model: wobbly", "camera_model 'wobbly'"),
        (PLAIN + f"coeffs: {FIVE}\nmodel: Inverse Brown Conrady", "model 'Inverse Brown"),
        (prefixed("Camera.", PLAIN) + "radial: [0.1, 0.2]", "radial is not understood"),
        ("Camera:\n" + prefixed(" ", PLAIN) + "StereoRectifier: {K_left: [1]}", "StereoRectifier"),
        ("500.5 501.25 322 238", "numbers with no names"),
        ("intrinsics: {views: 8}", "it holds the keys intrinsics"),
        (FIVE_TERMS + "camera_model: scaramuzza", "camera_model 'scaramuzza'"),
        (FOUR_TERMS + "model: THIN_PRISM_FISHEYE", "model 'THIN_PRISM_FISHEYE'"),
        (FIVE_TERMS + "camera_model: fisheye", "4 numbers for a fisheye"),
        (FOUR_TERMS + "fisheye: 1\ndistortion_model: plumb_bob", "contradicts distortion_model"),
        (FOUR_TERMS + "fisheye: perhaps", "fisheye must be true or false"),
        (FOUR_TERMS + "camera_model: omni", "xi is missing"),
        (FOUR_TERMS + "camera_model: fisheye\nxi: 1", "xi is 1"),
        (FOUR_TERMS + "xi: -1", "xi must be"),
        (FIVE_TERMS + "xi: 1", "a lens with xi"),
        (FOUR_TERMS + "model: ds\nxi: 0\nalpha: 0.5", "must be empty"),
        (PLAIN + "model: eucm\nalpha: 2\nbeta: 1", "alpha must be"),
        (PLAIN + "xi: 0.2\nalpha: 0.6", "alpha is not understood"),
        (PLAIN + "radialDistortion: [0.1, 0.2]", "radialDistortion"),
        (PLAIN + "distorsion: [0.1, 0.2, 0, 0]", "distorsion"),
        (PLAIN + ANGULAR, "k4 without k5"),
        ("fx: 0.53\nfy: 0.66\ncx: 0.49\ncy: 0.5", "in pixels"),
        (gzip.compress(FIVE_TERMS.encode(), mtime=0), "gunzip"),
        (PLAIN + RADIAL + "s1: 0.1", "s1 is not 0"),
        (PLAIN + RADIAL + "model: fisheye", "p1 is not 0"),
        (prefixed("Camera.", PLAIN + "type: Fish9"), "Camera.type 'Fish9'"),
        (vins("SCARAMUZZA", poly="p0: 1\n"), "model_type 'SCARAMUZZA'"),
        (f"mtx: {K.tolist()}\ndist: {FIVE}\nmtx2: {K.tolist()}\ndist2: {FIVE}", "number both"),
        (FIVE_TERMS + "image_size: [640.5, 480]", "image_size"),
        (FIVE_TERMS + "frame_width: 640\nframe_height: 480.5", "frame_height is 480.5"),
        (FIVE_TERMS + "image_width: 640", "image_height is missing"),
        (FIVE_TERMS + "binning_x: 1.5", "binning_x"),
        (FIVE_TERMS + "DIM: [640, 480]\nroi: {x_offset: 600, width: 64, height: 48}", "roi"),
        ("<calibration><f>500</f></calibration>", "<calibration>"),
        ("<opencv_storage>\n<a></b>", "line 2: mismatched tag"),
        ('{"K": [1, 2}', "not valid JSON"),
        (npz_file(arr_0=K, arr_1=FIVE), "the keys arr_0, arr_1"),
        (npz_file(mtx=K, dist=FIVE)[:-30], "damaged"),
    ],
    ids=lambda value: value[-30:] if isinstance(value, str) else "binary",
)
def test_what_cannot_be_used_is_refused_by_name(file, cause, refusal):
    assert cause in refusal(file)


def test_cameras_under_any_keys_have_those_names(read):
    file = nested("head", FIVE_TERMS) + nested("wrist", FOUR_TERMS + "fisheye: 1\n")
    assert_lens(read(file, camera_id="head"))
    assert_lens(read(file, camera_id="wrist"), "fisheye", FOUR)


def test_the_example_in_a_refusal_works(read, refusal):
    example = refusal("a: b").split("\n", 1)[1]
    for name, value in yaml.safe_load(PLAIN + RADIAL + "k3: 0.01").items():
        example = example.replace(name, str(value))
    assert_lens(read(example))


def test_a_projection_is_used_under_any_name(undistort):
    points = np.array([[150.0, 100], [300, 200]])
    ideal = np.array([[400.0, 0, 300], [0, 400, 250], [0, 0, 1]])
    wanted = cv2.undistortPoints(points, K, np.array(FOUR), P=ideal).reshape(-1, 2)
    kalibr = (
        f"cam0:\n  intrinsics: {SENSOR}\n  distortion_model: radtan\n  distortion_coeffs: {FOUR}"
    )
    for start in (f"{kalibr}\n  projection_matrix", f"{FOUR_TERMS}projection", f"{FOUR_TERMS}P"):
        found = undistort(f"{start}: {ideal.tolist()}", points=points.tolist())
        assert found == pytest.approx(wanted, abs=0.01)


def test_a_binned_region_is_a_part_of_the_whole_view(read, undistort):
    whole = (
        FIVE_TERMS + "width: 640\nheight: 480\nP: [400, 0, 300, 0, 0, 400, 250, 0, 0, 0, 1, 0]\n"
    )
    mode = "binning_x: 2\nbinning_y: 4\nroi: {x_offset: 100, y_offset: 40, width: 400, height: 400}"
    points = np.array([[150, 100], [300, 200]])
    binned = ((points - (100, 40)) / (2, 4)).tolist()
    found = undistort(whole + mode, size=(200, 100), points=binned)
    wanted = (undistort(whole, points=points.tolist()) - (100, 40)) / (2, 4)
    assert found == pytest.approx(wanted, abs=1e-3)
    unused = "binning_x: 0\nbinning_y: 0\nroi: {x_offset: 0, y_offset: 0, width: 0, height: 0}"
    assert read(whole + unused) == read(whole)


OTHER_K = K + np.array([[3, 0, -5], [0, 2, 4], [0, 0, 0]])
OTHER_SENSOR = named("fx fy cx cy", OTHER_K[[0, 1, 0, 1], [0, 1, 2, 2]])
RIG = {"M1": K, "D1": FOUR, "M2": OTHER_K, "D2": FOUR, "R": TURN, "T": SHIFT}
TO_FIRST = np.linalg.inv(np.block([[TURN, SHIFT[:, None]], [0, 0, 0, 1]]))


def renamed_rig(names):
    return WRITERS["json"](**dict(zip(names.split(), RIG.values(), strict=True)))


def rectified_rig(template):
    """The rig as two cameras that have their R and P."""
    terms = np.array(FOUR)
    r1, r2, p1, p2 = cv2.stereoRectify(K, terms, OTHER_K, terms, (640, 480), TURN, SHIFT)[:4]
    return "".join(
        template.format(side, *(" ".join(map(str, each.ravel())) for each in (k, terms, r, p)))
        for side, k, r, p in (("left", K, r1, p1), ("right", OTHER_K, r2, p2))
    )


def basalt_rig():
    turn = cv2.Rodrigues(TO_FIRST[:3, :3])[0].ravel()
    angle = np.linalg.norm(turn)
    second = [*TO_FIRST[:3, 3], *(turn / angle * np.sin(angle / 2)), np.cos(angle / 2)]
    names = ["px", "py", "pz", "qx", "qy", "qz", "qw"]
    lists = {
        "T_imu_cam": [dict(zip(names, pose, strict=True)) for pose in ([0] * 6 + [1], second)],
        "intrinsics": [
            {"camera_type": "pinhole-radtan8", "intrinsics": yaml.safe_load(sensor + RADIAL)}
            for sensor in (PLAIN, OTHER_SENSOR)
        ],
        "resolution": [[640, 480]] * 2,
    }
    return json.dumps({"value0": lists})


ORB_SECOND = prefixed("Camera2.", OTHER_SENSOR + RADIAL)
RIGS = {
    "numbered": [renamed_rig("cameraMatrix1 distCoeffs1 cameraMatrix2 distCoeffs2 R T")],
    "from-zero": [renamed_rig("K0 D0 K1 D1 R t")],
    "suffixed": [renamed_rig("mtxL distL mtxR distR rotation translation")],
    "prefixed": [renamed_rig("left_K left_D right_K right_D R T")],
    "nested": [
        f"left: {{K: {K.tolist()}, D: {FOUR}}}\nright: {{K: {OTHER_K.tolist()}, D: {FOUR}}}\n"
        f"R: {TURN.tolist()}\nT: {SHIFT.tolist()}"
    ],
    "grouped": [
        nested("camera_0", nested("intrinsics", PLAIN + RADIAL))
        + nested("camera_1", nested("intrinsics", OTHER_SENSOR + RADIAL))
        + f"rotation: {TURN.tolist()}\ntranslation_m: {SHIFT.tolist()}"
    ],
    "orb-slam-2": [
        prefixed("Camera.", PLAIN + "bf: 47\n")
        + rectified_rig("{0}.K: {1}\n{0}.D: {2}\n{0}.R: {3}\n{0}.P: {4}\n").upper()
    ],
    "early-orb-slam-3": [
        prefixed("Camera.", PLAIN + RADIAL) + ORB_SECOND + f"Tlr: {TO_FIRST[:3].tolist()}"
    ],
    "orb-slam-3": [
        prefixed("Camera1.", PLAIN + RADIAL) + ORB_SECOND + f"Stereo.T_c1_c2: {TO_FIRST.tolist()}"
    ],
    "ost": [
        rectified_rig(
            "# oST\n[image]\nwidth\n640\nheight\n480\n[narrow_stereo/{}]\ncamera matrix\n{}\n"
            "distortion\n{}\nrectification\n{}\nprojection\n{}\n"
        )
    ],
    "vins-fusion": [
        f"body_T_cam0: {np.eye(4).tolist()}\nbody_T_cam1: {TO_FIRST.tolist()}",
        vins("PINHOLE", projection=PLAIN, distortion=RADIAL),
        vins("PINHOLE", projection=OTHER_SENSOR, distortion=RADIAL),
    ],
    "basalt": [basalt_rig()],
}


@pytest.mark.parametrize("files", RIGS.values(), ids=RIGS)
def test_every_dialect_gives_the_same_rig(files, undistort):
    for view in ("left", "right"):
        found = undistort(*files, view=view, camera_id="cam0,cam1")
        assert found == pytest.approx(undistort(WRITERS["json"](**RIG), view=view), abs=0.01)


@every_writer
def test_opencvs_rig_keeps_its_names_and_takes_its_size_from_any_file(write, read):
    cameras = write(**{key: RIG[key] for key in ("M1", "D1", "M2", "D2")}, fisheye=1)
    found = read(cameras, write(R=TURN, T=SHIFT, imageSize=[640, 480]), camera_id="1")
    assert_lens(found, "fisheye", FOUR)
    assert found["width"] == 640


@pytest.mark.parametrize(
    "file",
    [
        prefixed("Camera.", PLAIN + "k1: 0\nbf: 50.05\n"),
        prefixed("Camera1.", PLAIN) + "Camera.type: Rectified\nStereo.b: 0.1",
    ],
)
def test_one_camera_and_a_baseline_are_also_a_rectified_pair(file, read, post, wall):
    assert_lens(read(file), terms=[])
    left = np.c_[K, np.zeros(3)]
    right = np.c_[K, [-0.1 * 500.5, 0, 0]]
    images = [("left", wall[0]), ("right", wall[1])]
    found = post("stereo", images + parts(file)).json()
    wanted = post("stereo", images + parts(f"P0: {left.tolist()}\nP1: {right.tolist()}")).json()
    assert found["points"]
    assert np.allclose(found["points"], wanted["points"])


def colmap_binary(*cameras):
    return struct.pack("<Q", len(cameras)) + b"".join(
        struct.pack(f"<IiQQ{len(numbers)}d", camera_id, model, 640, 480, *numbers)
        for camera_id, model, numbers in cameras
    )


def test_cameras_bin_equals_cameras_txt(read, tmp_path):
    pycolmap = require_module("pycolmap")
    models = [
        name
        for name in pycolmap.CameraModelId.__members__
        if not re.search("INVALID|FOV|PRISM|DIVISION|EQUIRECTANGULAR", name)
    ]
    scene = pycolmap.Reconstruction()
    for number, model in enumerate(models, 1):
        camera = pycolmap.Camera.create_from_model_name(number, model, 500, 640, 480)
        camera.params = camera.params + 0.01 * np.arange(len(camera.params))
        scene.add_camera(camera)
    scene.write_binary(tmp_path)
    scene.write_text(tmp_path)
    assert len(models) >= 12
    for number, model in enumerate(models, 1):
        found = read((tmp_path / "cameras.bin").read_bytes(), camera_id=number)
        assert found == read((tmp_path / "cameras.txt").read_bytes(), camera_id=number)
        assert (found["model"] == "fisheye") == ("FISHEYE" in model)


def test_a_faulty_cameras_bin_is_named(read, refusal):
    good = colmap_binary((7, 14, [500, 320, 240]), (9, 1, [500.5, 501.25, 322.5, 238.5]))
    assert_lens(read(good, camera_id=9), terms=[])
    assert read(good, camera_id=7)["model"] == "fisheye"
    assert "cut off" in refusal(good[:-1])
    assert "goes on" in refusal(good + good)
    assert "'FOV'" in refusal(colmap_binary((1, 7, [1] * 5)))
    assert "unknown number" in refusal(colmap_binary((1, -1, [])))
    assert "not finite" in refusal(colmap_binary((1, 0, [np.nan, 1, 1])))


def test_nothing_expands(refusal):
    assert "too large" in refusal(
        npz_file(np.savez_compressed, mtx=np.zeros(20_000_000), dist=FIVE)
    )
    members = io.BytesIO()
    with zipfile.ZipFile(members, "w") as archive:
        for number in range(5000):
            archive.writestr(f"{number}.npy", b"")
    assert "members" in refusal(members.getvalue())

    entities = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9))
    xml = f'<!DOCTYPE a [<!ENTITY e0 "1 ">{entities}]><opencv_storage><K>&e9;</K></opencv_storage>'
    assert "DOCTYPE" in refusal(xml)

    aliases = f"a: &a {[[]] * 5000}\nb: &b [{'*a,' * 25}]\ncamera_matrix: [*a, {'*b,' * 25}]"
    assert "too many values" in refusal(aliases)
