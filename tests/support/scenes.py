"""Photos of scenes whose geometry is known, for the Python tests."""

import io

import cv2
import numpy as np

WIDTH, HEIGHT, FOCAL = 640, 480, 500
CAMERA_MATRIX = np.array([[FOCAL, 0, 319.5], [0, FOCAL, 239.5], [0, 0, 1]])
TILT = np.array([[0.9, 0.12, 10], [-0.1, 0.95, 40], [1e-4, -5e-5, 1]])
LENS = """\
  camera_model: pinhole
  intrinsics: [500, 500, 319.5, 239.5]
  distortion_model: radtan
  distortion_coeffs: [0, 0, 0, 0]
  resolution: [640, 480]
"""
RIG = f"""\
cam0:
{LENS}cam1:
{LENS}  T_cn_cnm1: [[1, 0, 0, -0.1], [0, 1, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1]]
"""


def npy(array):
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()


def npz(**arrays):
    file = io.BytesIO()
    np.savez(file, **arrays)
    return file.getvalue()


def texture(seed=0, width=WIDTH, height=HEIGHT):
    """Overlapping grey rectangles."""
    random = np.random.default_rng(seed)
    picture = np.full((height, width), 128, np.uint8)
    for _ in range(width * height // 150):
        x, y, across, down = random.integers((0, 0, 5, 5), (width, height, 30, 30))
        picture[y : y + down, x : x + across] = random.integers(256)
    return cv2.GaussianBlur(picture, (0, 0), 0.8)


def tilted_pair():
    """Two views that TILT maps onto each other."""
    return texture(), cv2.warpPerspective(texture(), TILT, (WIDTH, HEIGHT))


def wall_pair():
    """What RIG sees of a wall at depth 4: a disparity of 12.5."""
    wide = cv2.resize(texture(width=WIDTH + 13), None, fx=2, fy=1)
    crops = (wide[:, shift : shift + 2 * WIDTH] for shift in (0, 25))
    return [cv2.resize(crop, (WIDTH, HEIGHT), interpolation=cv2.INTER_AREA) for crop in crops]


def room_views(count):
    """Two walls that meet, from a camera that moves sideways and turns towards their edge."""
    walls = [texture(seed, 700, 700) for seed in (1, 2)]
    for x in np.linspace(-0.8, 0.8, count):
        turn = cv2.Rodrigues(np.array([0, x / 6, 0]))[0]
        view = np.zeros((HEIGHT, WIDTH), np.uint8)
        for side, wall in zip((-1, 1), walls, strict=True):
            to_world = np.array([[side * 0.006, 0, -x], [0, 0.008, -2.8], [-0.004, 0, 6]])
            warp = CAMERA_MATRIX @ turn @ to_world
            cv2.warpPerspective(
                wall, warp, (WIDTH, HEIGHT), view, borderMode=cv2.BORDER_TRANSPARENT
            )
        yield view


def jpeg(picture):
    return cv2.imencode(".jpg", picture)[1].tobytes()


def write_photos(folder, names, pictures):
    for name, picture in zip(names, pictures, strict=True):
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(jpeg(picture))
    return folder
