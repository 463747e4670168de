"""What a Python program can see of the package: its signatures, and the results of its calls."""

import inspect
import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np

import cornerd
from exact_inputs import FOLDER, colour, files, npy, texture
from summaries import digest, summary

# These take a type that the package does not export.
INTERNAL = ("from_reply", "from_json")
SPECIAL = ("__init__", "__len__", "__enter__", "__exit__")
PHOTOS = ("plain", "right", "tilted")
COLMAP_FLAGS = ("--max-corners", "100")


def signatures():
    """The parameters of every public method, as [name, kind] or [name, kind, default]."""

    def described(parameter):
        default = [] if parameter.default is parameter.empty else [parameter.default]
        return [parameter.name, parameter.kind.name, *default]

    return {
        f"{owner}.{name}": list(map(described, inspect.signature(method).parameters.values()))[1:]
        for owner in cornerd.__all__
        for name, method in inspect.getmembers(getattr(cornerd, owner), inspect.isfunction)
        if name in SPECIAL or not (name.startswith("_") or name in INTERNAL)
    }


def write_photos(folder):
    folder.mkdir()
    for name in PHOTOS:
        (folder / f"{name}.pgm").write_bytes(files()[name])
    return folder


def _error(error):
    bases = {base.__name__: True for base in type(error).__mro__}
    return bases | {"status": error.status, "kind": error.kind, "detail": error.detail}


def _raised(call, *arguments, **keywords):
    try:
        call(*arguments, **keywords)
    except cornerd.CornerdError as error:
        return _error(error)
    return "nothing"


def _folder(client, scratch):
    photos = write_photos(scratch / "photos")
    (photos / "cut.jpg").write_bytes(files()["cut"])
    return [
        {"name": path.name, "result": _error(found) if isinstance(found, Exception) else found}
        for path, found in client.folder(photos, max_corners=10)
    ]


def _conversions(client):
    found = client.match(texture(), files()["tilted"], max_corners=100)
    return {
        "lengths": [len(found), len(found.a)],
        "positions": np.array(found.positions()),
        "dmatches": [(m.queryIdx, m.trainIdx, m.distance) for m in found.dmatches()],
        "keypoints": [
            (*k.pt, round(k.size, 3), k.angle, k.response, k.octave) for k in found.a.keypoints()
        ],
        "json": json.loads(found.a.to_json()),
    }


def result_summaries(client, scratch):
    plain, tilted, right, still = (files()[n] for n in ("plain", "tilted", "right", "still.npy"))
    rig = [FOLDER / "intrinsics.yml", FOLDER / "extrinsics.yml"]
    orb = client.features(plain, detector="orb")
    (scratch / "orb.json").write_text(orb.to_json())
    points = np.array([[[100, 120]], [[3, 4]]], np.float32)
    shear = np.dstack(np.mgrid[:200, :280][::-1]) * 0.875
    results = {
        "path": client.features(FOLDER / "turned.jpg"),
        "path as text": client.features(str(FOLDER / "turned.jpg"), orientation="stored"),
        "bytes": orb,
        "grey array": client.features(texture()[::-1, 7:], descriptor="none"),
        "BGR array": client.features(colour(), filter="red"),
        "BGRA array": client.features(np.dstack([colour(), texture(3)])),
        "keywords": client.features(
            plain, grid=(4, 3), roi=[40, 50, 200, 120], subpixel=True, quality=0.05, view=None
        ),
        "mask array": client.features(plain, mask=texture(1) > 128),
        "mask file": client.features(plain, mask=files()["mask"]),
        "points": client.features(plain, points=points, descriptor="orb"),
        "calibration": client.features(plain, calibration=FOLDER / "ros.yaml", undistort="points"),
        "calibrations": client.features(plain, calibration=rig, view="left"),
        "lookup map": client.features(plain, calibration=shear),
        "lookup map file": client.features(plain, calibration=npy(shear)),
        "named camera": client.features(plain, camera="kalibr.yaml", camera_id="cam1"),
        "features_or_error": client.features_or_error(FOLDER / "turned.jpg"),
        "folder": _folder(client, scratch),
        "match": client.match(plain, tilted, model="homography", ratio=0.7),
        "match features": client.match(orb, tilted, cross_check=False),
        "match stored": client.match(scratch / "orb.json", orb.to_json().encode()),
        "conversions": _conversions(client),
        "stereo": client.stereo(plain, right, calibration=rig),
        "stereo maps": client.stereo(plain, right, left_map=still, right_map=still),
        "grey image": client.image(plain, calibration=files()["opencv.yml"]),
        "colour image": client.image(colour(), color=True, draw=True, format="pnm"),
        "dense": client.dense(plain, stride=8, descriptor_bytes=16),
        "camera": client.camera(FOLDER / "kalibr.yaml", camera_id="cam0"),
        "camera without a size": client.camera(camera="rational.json"),
        "info": dict.fromkeys(client.info()),
        "damaged": _raised(client.features, files()["cut"]),
        "bad value": _raised(client.features, plain, quality=7),
    }
    return {name: summary(result) for name, result in results.items()}


def run_colmap(*arguments):
    """Runs the cornerd-colmap of the package that was imported."""
    command = [sys.executable, "-m", "cornerd.colmap", *map(str, arguments)]
    package_folder = Path(cornerd.__file__).parents[1]
    return subprocess.run(command, capture_output=True, text=True, cwd=package_folder, check=False)


def workspace_summary(workspace):
    names = ["photos.txt", "matches.txt", *(f"keypoints/{name}.pgm.txt" for name in PHOTOS)]
    return " ".join(f"{name}={digest((workspace / name).read_bytes())}" for name in names)


def colmap_summaries(url, scratch, progress=None):
    """The exit status and the files of a run with each of the flags, resuming any `progress`."""
    photos = write_photos(scratch / "scene")

    def outcome(name, *flags):
        if progress:
            (scratch / name).mkdir(exist_ok=True)
            shutil.copyfile(progress, scratch / name / "progress.sqlite")
        result = run_colmap(photos, scratch / name, "--url", url, *flags)
        written = workspace_summary(scratch / name) if result.returncode == 0 else ""
        camera = (word for word in result.stdout.split() if word.isupper() or "," in word)
        return f"exit={result.returncode} {written} {' '.join(camera)}".strip()

    (scratch / "used").mkdir()
    (scratch / "used/database.db").touch()
    camera = ("--camera", FOLDER / "kalibr.yaml", "--camera-id", "cam1")
    return {
        "defaults": outcome("defaults"),
        "few corners": outcome("few", *COLMAP_FLAGS),
        "tuned": outcome("tuned", "--window", 1, "--ratio", 0.7, "--jobs", 2, *camera),
        "old database": outcome("used"),
        "replaced database": outcome("used", "--replace-database"),
        "bad flag": outcome("bad", "--window", 0),
    }
