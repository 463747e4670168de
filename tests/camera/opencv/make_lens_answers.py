"""Makes up stereo rigs, and records OpenCV's rectification and maps for them in lens_answers.json.

Run it with OpenCV 4.13; tests/camera/lens_opencv_test.c reads the result.
"""

import json
from pathlib import Path

import cv2
import numpy as np

SIZE = (641, 480)
LEFT = np.array([[421.5, 0, 322.75], [0, 418.25, 236.5], [0, 0, 1]])
RIGHT = np.array([[426.0, 0, 311.25], [0, 424.5, 247.0], [0, 0, 1]])
BARREL = ([-0.28, 0.07, 0.0002, -0.0004, 0.001], [-0.27, 0.06, -0.0003, 0.0001, 0.002])
PINCUSHION = ([0.21, 0.04, 0.001, 0.002], [0.19, 0.05, -0.001, 0.001])
RATIONAL = ([0.5, -0.2, 0.001, -0.0005, 0.02, 0.8, -0.1, 0.01],) * 2
FISHEYE = ([0.03, -0.01, 0.002, -0.0003], [0.02, 0.01, -0.003, 0.0004])
TURN, BESIDE = [0.01, 0.03, -0.02], [-0.1, 0.003, 0.002]

# Each has the lenses' terms, a Rodrigues vector and a translation.
RIGS = {
    "barrel": (BARREL, TURN, BESIDE),
    "pincushion, toed in": (PINCUSHION, [-0.02, 0.25, 0.04], [-300.0, 10.0, 40.0]),
    "rational, swapped": (RATIONAL, TURN, [0.12, -0.004, 0.001]),
    "vertical": (BARREL, TURN, [0.004, -0.2, 0.01]),
    "fisheye": (FISHEYE, TURN, BESIDE),
    "fisheye, swapped": (FISHEYE, [0.05, -0.1, 0.02], [0.06, 0.01, -0.002]),
}


def opencv_yaml(values):
    storage = cv2.FileStorage(".yml", cv2.FILE_STORAGE_WRITE | cv2.FILE_STORAGE_MEMORY)
    for key, value in values.items():
        storage.write(key, value)
    return storage.releaseAndGetString()


def map_samples(fisheye, *camera):
    """Rows of output x and y, then source x and y in 1/32 pixel, where the source is inside."""
    build = (cv2.fisheye if fisheye else cv2).initUndistortRectifyMap
    whole, fraction = build(*camera, SIZE, cv2.CV_16SC2)
    source = whole.astype(int) * 32 + np.dstack([fraction % 32, fraction // 32])
    return [
        [x, y, *source[y, x].tolist()]
        for y in range(2, SIZE[1], 95)
        for x in range(3, SIZE[0], 127)
        if (whole[y, x] >= 0).all() and (whole[y, x] < SIZE).all()
    ]


def answer(name, terms, turn, shift):
    fisheye = name.startswith("fisheye")
    d1, d2 = (np.array([each], float) for each in terms)
    r, t = cv2.Rodrigues(np.array(turn))[0], np.array([shift]).T
    rig = (LEFT, d1, RIGHT, d2, SIZE, r, t)
    values = {"M1": LEFT, "D1": d1, "M2": RIGHT, "D2": d2, "R": r, "T": t}
    if fisheye:
        values["distortion_model"] = "fisheye"
        r1, r2, p1, p2, q = cv2.fisheye.stereoRectify(*rig, cv2.CALIB_ZERO_DISPARITY)
    else:
        r1, r2, p1, p2, q = cv2.stereoRectify(*rig)[:5]
    matrices = {"R1": r1, "R2": r2, "P1": p1, "P2": p2, "Q": q}
    return {
        "name": name,
        "rig": opencv_yaml(values),
        "rectification": opencv_yaml(matrices),
        **{key: matrix.ravel().tolist() for key, matrix in matrices.items()},
        "left": map_samples(fisheye, LEFT, d1, r1, p1),
        "right": map_samples(fisheye, RIGHT, d2, r2, p2),
    }


if __name__ == "__main__":
    rows = ",\n".join(json.dumps(answer(name, *rig)) for name, rig in RIGS.items())
    Path(__file__).with_name("lens_answers.json").write_text(f"[\n{rows}\n]\n")
