"""The omni, extended unified and double sphere lenses, against the formulas of Usenko, Demmel and
Cremers, "The Double Sphere Camera Model" (2018)."""

from dataclasses import dataclass

import cv2
import numpy as np
import pytest

import scenes
from cornerd import Tracker
from scenes import HEIGHT, WIDTH

pytestmark = pytest.mark.filterwarnings("error::cornerd.CornerdWarning")

GREY = scenes.texture()
PIXELS = np.dstack(np.meshgrid(np.arange(WIDTH), np.arange(HEIGHT))).reshape(-1, 2)
CENTRE = (322.5, 236.25)


@dataclass
class Lens:
    model: str
    shape: dict
    focal: tuple
    terms: tuple = ()

    def kalibr(self):
        return (
            f"  camera_model: {self.model}\n"
            f"  intrinsics: {[*self.shape.values(), *self.focal, *CENTRE]}\n"
            f"  distortion_model: {'radtan' if self.terms else 'none'}\n"
            f"  distortion_coeffs: {list(self.terms)}\n"
            f"  resolution: {[WIDTH, HEIGHT]}\n"
        )

    def file(self):
        return f"cam0:\n{self.kalibr()}".encode()

    def matrix(self, shrink=1):
        fx, fy = np.divide(self.focal, shrink)
        return np.array([[fx, 0, CENTRE[0]], [0, fy, CENTRE[1]], [0, 0, 1]])

    def output_matrix(self):
        return self.matrix(1 + self.shape.get("xi", 0))

    def project(self, rays):
        xi, alpha, beta = map(self.shape.get, ("xi", "alpha", "beta"))
        x, y, z = rays.T
        length = np.linalg.norm(rays, axis=1)
        if self.model == "omni":
            depth = z + xi * length
        elif self.model == "eucm":
            depth = alpha * np.sqrt(beta * (x * x + y * y) + z * z) + (1 - alpha) * z
        else:
            moved = xi * length + z
            depth = alpha * np.sqrt(x * x + y * y + moved * moved) + (1 - alpha) * moved
        x, y = x / depth, y / depth
        k1, k2, p1, p2 = self.terms or (0, 0, 0, 0)
        q = x * x + y * y
        gain = 1 + k1 * q + k2 * q * q
        across = x * gain + 2 * p1 * x * y + p2 * (q + 2 * x * x)
        down = y * gain + 2 * p2 * x * y + p1 * (q + 2 * y * y)
        return np.c_[across, down] * self.focal + CENTRE


LENSES = {
    "omni": Lens("omni", {"xi": 1.78}, (565.1, 564.8), (-0.11, 0.42, 0.0002, -0.0005)),
    "mirror": Lens("omni", {"xi": 0.9}, (330, 331)),
    "eucm": Lens("eucm", {"alpha": 0.63, "beta": 1.04}, (191.1, 190.4)),
    "mild eucm": Lens("eucm", {"alpha": 0.4, "beta": 0.8}, (200, 201)),
    "ds": Lens("ds", {"xi": -0.18, "alpha": 0.59}, (158.3, 157.6)),
    "ds with xi over 0": Lens("ds", {"xi": 0.3, "alpha": 0.45}, (250, 251)),
}
each_lens = pytest.mark.parametrize("lens", LENSES.values(), ids=LENSES)


def rays_of(pixels, matrix):
    return np.insert(np.float64(pixels), 2, 1, axis=1) @ np.linalg.inv(matrix).T


def rays_at(degrees):
    off_axis, around = np.radians(degrees), np.arange(len(degrees)) * 2.4
    return np.c_[np.cos(around), np.sin(around), 1 / np.tan(off_axis)]


def resampled(picture, sources):
    fixed = np.rint(32 * sources).astype(int).reshape(HEIGHT, WIDTH, 2)
    fractions = fixed[..., 1] % 32 * 32 + fixed[..., 0] % 32
    return cv2.remap(picture, np.int16(fixed >> 5), np.uint16(fractions), cv2.INTER_LINEAR)


def undistorted(cornerd, points, calibration, **settings):
    settings |= {"undistort": "points", "descriptor": "none"}
    return cornerd.features(GREY, points=points, calibration=calibration, **settings).undistorted


@each_lens
def test_a_camera_is_reported_and_serves_as_a_calibration(either, lens):
    read = either.camera(lens.file())
    assert read.model == lens.model
    assert vars(read).items() >= ({"xi": None, "alpha": None, "beta": None} | lens.shape).items()
    np.testing.assert_array_equal(read.camera_matrix, lens.matrix())
    assert tuple(read.distortion) == (lens.terms or (0,) * 4 * (lens.model == "omni"))
    np.testing.assert_equal(vars(either.camera(read)), vars(read))


@each_lens
def test_the_picture_is_the_formulas(either, lens):
    wanted = resampled(GREY, lens.project(rays_of(PIXELS, lens.output_matrix())))
    np.testing.assert_array_equal(either.image(GREY, calibration=lens.file()), wanted)


@each_lens
def test_a_projection_matrix_widens_the_view(either, lens):
    wider = np.array([[70.5, 0, 320], [0, 70.5, 240], [0, 0, 1]])
    file = lens.file() + f"  projection_matrix: {np.c_[wider, [0, 0, 0]].tolist()}\n".encode()
    wanted = resampled(GREY, lens.project(rays_of(PIXELS, wider)))
    np.testing.assert_array_equal(either.image(GREY, calibration=file), wanted)


@each_lens
def test_points_come_back_to_their_rays(either, lens):
    rays = rays_at(np.linspace(0.1, 80, 200))
    found = rays_of(undistorted(either, lens.project(rays), lens.file()), lens.output_matrix())
    np.testing.assert_allclose(found, rays / rays[:, 2:], atol=2e-4)


@each_lens
def test_points_behind_the_camera_or_outside_the_image_circle_are_null(either, lens):
    points = np.r_[lens.project(rays_at(np.linspace(90.5, 110, 40))), [[-3000, 2000]]]
    assert np.isnan(undistorted(either, points, lens.file())).all()


@each_lens
def test_a_tracker_undistorts_alike(engine, lens):
    tracks = Tracker(engine, calibration=lens.file(), max_corners=200).update(GREY)
    wanted = undistorted(engine, tracks.positions, lens.file())
    assert np.isfinite(wanted).mean() > 0.5
    np.testing.assert_allclose(tracks.undistorted, wanted, rtol=1e-4, atol=0.002)


TURN, SHIFT = cv2.Rodrigues(np.array([0.02, -0.05, 0.01]))[0], np.array([-0.3, 0.01, 0.02])
WALL, WALL_DEPTH, WALL_SCALE = scenes.texture(5, 1200, 1200), 3, 80


def rig_file(left, right, turn=TURN):
    link = np.r_[np.c_[turn, SHIFT], [[0, 0, 0, 1]]]
    return f"cam0:\n{left.kalibr()}cam1:\n{right.kalibr()}  T_cn_cnm1: {link.tolist()}\n".encode()


def photo_of_wall(lens, turn, shift):
    """Each raw pixel's place on the wall comes from a search through the forward formula alone."""

    def miss(places):
        points = np.insert((places - 600) / WALL_SCALE, 2, WALL_DEPTH, axis=1)
        return lens.project(points @ turn.T + shift) - PIXELS

    places = np.full(PIXELS.shape, 600.0)
    for _ in range(8):
        now = miss(places)
        (a, c), (b, d) = ((miss(places + step) - now).T for step in np.eye(2))
        x, y = now.T
        steps = np.c_[d * x - b * y, a * y - c * x] / (a * d - b * c)[:, None]
        places = np.clip(places - steps, -10, 1210)
    return resampled(WALL, places)


@pytest.fixture(scope="module", params=[("omni", "omni"), ("eucm", "ds")], ids=" and ".join)
def rig(request):
    left, right = map(LENSES.get, request.param)
    photos = photo_of_wall(left, np.eye(3), 0), photo_of_wall(right, TURN, SHIFT)
    return left, right, photos


def test_a_rig_is_rectified_and_measures_a_wall(either, rig):
    left, right, photos = rig
    calibration = rig_file(left, right)
    found = either.stereo(*photos, calibration=calibration, max_corners=400, levels=1)
    matrices = found.rectification
    turns = cv2.stereoRectify(np.eye(3), None, np.eye(3), None, (WIDTH, HEIGHT), TURN, SHIFT)[:2]
    np.testing.assert_allclose([matrices["R1"], matrices["R2"]], turns, atol=1e-12)
    assert matrices["P1"][0, 0] == min(lens.output_matrix()[1, 1] for lens in (left, right))
    assert len(found) > 100
    assert np.median((found.points @ matrices["R1"])[:, 2]) == pytest.approx(WALL_DEPTH, rel=0.01)

    rays = rays_of(PIXELS, matrices["P2"][:, :3]) @ matrices["R2"]
    picture = either.image(photos[1], calibration=calibration, view="right")
    np.testing.assert_array_equal(picture, resampled(photos[1], right.project(rays)))


@each_lens
def test_cameras_that_face_apart_use_rays_from_behind(either, lens):
    calibration = rig_file(lens, lens, cv2.Rodrigues(np.array([0, 1.5, 0]))[0])
    with_rig = {"calibration": calibration, "view": "left"}
    matrices = either.stereo(GREY, GREY, calibration=calibration, max_corners=1).rectification
    rays = rays_at(np.linspace(91, 105, 60))
    rays = rays[(rays @ matrices["R1"].T)[:, 2] > 0.4]
    found = rays_of(undistorted(either, lens.project(rays), **with_rig), matrices["P1"][:, :3])
    wanted = rays @ matrices["R1"].T
    assert len(rays) > 5
    np.testing.assert_allclose(found, wanted / wanted[:, 2:], atol=1e-3)
