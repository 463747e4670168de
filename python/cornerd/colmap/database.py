"""Writes COLMAP's database.db.

Each COLMAP adds what it lacks on opening a database, but none can read a later one's tables. So
these are the oldest forms: those of 3.8, with 3.11's GPS priors and 3.12's rigs and frames.
"""

import math
import sqlite3
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from cornerd.colmap.cameras import PIXEL_CENTRE, ColmapCamera
from cornerd.colmap.keypoints import Keypoints
from cornerd.colmap.photos import Photo

_MATRIX = "rows INTEGER NOT NULL, cols INTEGER NOT NULL, data BLOB"
_OF_IMAGE = "image_id INTEGER PRIMARY KEY NOT NULL REFERENCES images(image_id) ON DELETE CASCADE"
_SERIAL = "INTEGER PRIMARY KEY AUTOINCREMENT NOT NULL"
_SCHEMA = f"""
CREATE TABLE cameras (
    camera_id {_SERIAL}, model INTEGER NOT NULL, width INTEGER NOT NULL, height INTEGER NOT NULL,
    params BLOB, prior_focal_length INTEGER NOT NULL);
CREATE TABLE rigs (
    rig_id {_SERIAL}, ref_sensor_id INTEGER NOT NULL, ref_sensor_type INTEGER NOT NULL);
CREATE TABLE frames (
    frame_id {_SERIAL}, rig_id INTEGER NOT NULL REFERENCES rigs(rig_id) ON DELETE CASCADE);
CREATE TABLE frame_data (
    frame_id INTEGER NOT NULL REFERENCES frames(frame_id) ON DELETE CASCADE,
    data_id INTEGER NOT NULL, sensor_id INTEGER NOT NULL, sensor_type INTEGER NOT NULL);
CREATE TABLE images (
    image_id {_SERIAL}, name TEXT NOT NULL UNIQUE,
    camera_id INTEGER NOT NULL REFERENCES cameras(camera_id),
    prior_qw REAL, prior_qx REAL, prior_qy REAL, prior_qz REAL,
    prior_tx REAL, prior_ty REAL, prior_tz REAL);
CREATE TABLE pose_priors (
    {_OF_IMAGE}, position BLOB, coordinate_system INTEGER NOT NULL, position_covariance BLOB);
CREATE TABLE keypoints ({_OF_IMAGE}, {_MATRIX});
CREATE TABLE descriptors ({_OF_IMAGE}, {_MATRIX});
CREATE TABLE matches (pair_id INTEGER PRIMARY KEY NOT NULL, {_MATRIX});
CREATE TABLE two_view_geometries (
    pair_id INTEGER PRIMARY KEY NOT NULL, {_MATRIX}, config INTEGER NOT NULL,
    F BLOB, E BLOB, H BLOB, qvec BLOB, tvec BLOB);
CREATE TABLE cornerd (inputs TEXT NOT NULL);
"""
MODEL_IDS = {"PINHOLE": 1, "SIMPLE_RADIAL": 2, "OPENCV": 4, "OPENCV_FISHEYE": 5, "FULL_OPENCV": 6}
MAX_IMAGES = 2**31 - 1
CAMERA_SENSOR = 0
WGS84 = 0
CALIBRATED, UNCALIBRATED = 2, 3
_FROM_COLMAP_PIXELS = np.array([[1, 0, -PIXEL_CENTRE], [0, 1, -PIXEL_CENTRE], [0, 0, 1]])


def _doubles(values: ArrayLike) -> bytes:
    return np.asarray(values, "<f8").tobytes()


# COLMAP's forms of "unknown".
_NO_MATRIX = _doubles(np.zeros(9))
_NO_POSE = (_doubles([1, 0, 0, 0]), _doubles([0, 0, 0]))
_NO_COVARIANCE = _doubles(np.full(9, math.nan))


def _quaternion(rotation: NDArray[np.float64]) -> NDArray[np.float64]:
    """w, x, y and z. Each row below is a multiple of them, and the longest is the most exact."""
    a, b, c, d, e, f, g, h, i = rotation.ravel().tolist()
    products = np.array(
        [
            [1 + a + e + i, h - f, c - g, d - b],
            [h - f, 1 + a - e - i, b + d, c + g],
            [c - g, b + d, 1 - a + e - i, f + h],
            [d - b, c + g, f + h, 1 - a - e + i],
        ]
    )
    row = products[products.diagonal().argmax()]
    return np.asarray(row / math.copysign(math.hypot(*row), row[0]))


def inputs_of(path: Path) -> str | None:
    """The key of what a database was written from, if it was written here."""
    try:
        with closing(sqlite3.connect(f"{path.as_uri()}?mode=rw", uri=True)) as database:
            return str(*database.execute("SELECT max(inputs) FROM cornerd").fetchone())
    except sqlite3.Error:
        return None


class Database:
    """A new file, which is complete only after `commit`. Photos go by their positions."""

    def __init__(self, path: Path, cameras: dict[Photo, ColmapCamera], names: list[str]) -> None:
        self._cameras = list(cameras.values())
        self._database = sqlite3.connect(path, isolation_level=None)
        self._database.executescript(
            "PRAGMA page_size = 32768; PRAGMA cache_size = -65536;"
            f"PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; BEGIN; {_SCHEMA}"
        )
        camera_ids = {camera: n for n, camera in enumerate(dict.fromkeys(self._cameras), 1)}
        for camera, camera_id in camera_ids.items():
            shape = (MODEL_IDS[camera.model], camera.width, camera.height)
            params = _doubles(camera.params)
            self._insert("cameras", camera_id, *shape, params, camera.knows_focal_length)
            self._insert("rigs", camera_id, camera_id, CAMERA_SENSOR)
        for image_id, (photo, name) in enumerate(zip(cameras, names, strict=True), 1):
            camera_id, position = camera_ids[cameras[photo]], photo.header.position
            # COLMAP takes a position only if it has an altitude.
            known = position if position and math.isfinite(position[2]) else None
            self._insert("images", image_id, name, camera_id, *[None] * 4, *(known or [None] * 3))
            self._insert("frames", image_id, camera_id)
            self._insert("frame_data", image_id, image_id, camera_id, CAMERA_SENSOR)
            if known:
                self._insert("pose_priors", image_id, _doubles(known), WGS84, _NO_COVARIANCE)

    def _insert(self, table: str, *values: object) -> None:
        self._database.execute(
            f"INSERT INTO {table} VALUES ({','.join('?' * len(values))})", values
        )

    def _insert_matrix(self, table: str, key: int, matrix: NDArray[Any], *more: object) -> None:
        self._insert(table, key, *matrix.shape, matrix.tobytes(), *more)

    def add_keypoints(self, photo: int, keypoints: Keypoints) -> None:
        cosines = keypoints.scales * np.cos(keypoints.radians)
        sines = keypoints.scales * np.sin(keypoints.radians)
        frames = np.column_stack([keypoints.positions, cosines, -sines, sines, cosines])
        self._insert_matrix("keypoints", photo + 1, frames.astype("<f4"))
        self._insert_matrix("descriptors", photo + 1, keypoints.descriptors)

    def add_pair(
        self,
        a: int,
        b: int,
        matches: NDArray[np.int32],
        inliers: NDArray[np.int32],
        model: NDArray[np.float64],
    ) -> None:
        """`a` must come before `b`, and `model` is as in `Verified`."""
        pair_id = (a + 1) * MAX_IMAGES + b + 1
        matrix = model[:9].reshape(3, 3)
        if len(model) == matrix.size:
            fundamental = _FROM_COLMAP_PIXELS.T @ matrix @ _FROM_COLMAP_PIXELS
            config, essential, pose = UNCALIBRATED, _NO_MATRIX, _NO_POSE
        else:
            first, second = (self._cameras[photo].inverse_matrix() for photo in (a, b))
            fundamental = second.T @ matrix @ first
            config, essential = CALIBRATED, _doubles(matrix)
            pose = (_doubles(_quaternion(model[9:18])), _doubles(model[18:]))
        geometry = (config, _doubles(fundamental), essential, _NO_MATRIX, *pose)
        self._insert_matrix("matches", pair_id, matches)
        self._insert_matrix("two_view_geometries", pair_id, inliers, *geometry)

    def commit(self, inputs: str) -> None:
        self._insert("cornerd", inputs)
        self._database.commit()

    def close(self) -> None:
        self._database.close()
