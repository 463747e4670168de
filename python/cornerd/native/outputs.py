"""Reads the library's results, with arrays that are views of them."""

import functools
import itertools
import math
from collections.abc import Callable
from ctypes import c_void_p, string_at
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cornerd.errors import warn
from cornerd.native import library
from cornerd.results import Camera, Features, Matches, Model, Pair, Pairs, Stereo
from cornerd.sources import decoded_picture, in_opencv_order
from cornerd.tracks import Flow, Tracks

# Each array of the features, with its type and the shape of a row. Descriptors differ in length.
FEATURE_ARRAYS = (
    ("corners", "f4", (2,)),
    ("scores", "f4", ()),
    ("descriptors", "u1", ()),
    ("angles", "f4", ()),
    ("levels", "u2", ()),
    ("valid", "b1", ()),
    ("undistorted", "f4", (2,)),
    ("sizes", "f4", ()),
)


class _Memory:
    """What numpy makes a view of, and keeps as the view's base."""

    __slots__ = ("__array_interface__", "result")
    __array_interface__: dict[str, Any]
    result: "Result"


class Result(c_void_p):
    """Where a call puts its result, which is freed when the last view of it goes."""

    __slots__ = ("_free",)

    def __init__(self, free: Callable[[int], None]) -> None:
        self._free = free

    def __del__(self) -> None:
        if self.value:
            self._free(self.value)

    def view(self, address: int | None, dtype: str, *shape: int) -> Any:
        if not address:
            return None
        memory = _Memory()
        memory.result = self
        memory.__array_interface__ = {
            "data": (address, False),
            "typestr": dtype,
            "shape": shape,
            "version": 3,
        }
        return np.asarray(memory)


def pass_on_warnings(address: int | None) -> None:
    while address:
        found = library.WarningStruct.from_address(address)
        warn(found.type.decode(), found.detail.decode(errors="replace"))
        address = found.next


def read_features(result: Result, address: int) -> Features:
    found = library.FeaturesStruct.from_address(address)
    pass_on_warnings(found.warnings)
    count, view = found.count, result.view
    absent: Any = None
    return Features(
        found.width or absent,
        found.height or absent,
        found.exif_orientation or absent,
        found.detector.decode() if found.detector else absent,
        found.descriptor.decode(),
        view(found.corners, "f4", count, 2),
        view(found.scores, "f4", count),
        view(found.descriptors, "u1", count, found.descriptor_bytes),
        view(found.angles, "f4", count),
        view(found.levels, "u2", count),
        view(found.valid, "b1", count),
        view(found.undistorted, "f4", count, 2),
        view(found.sizes, "f4", count),
    )


def _read_model(result: Result, found: library.MatchesStruct | library.PairStruct) -> Model | None:
    if not found.model:
        return None
    return Model(
        found.model.decode(),
        result.view(found.matrix, "f8", 3, 3),
        result.view(found.inliers, "b1", found.count),
        result.view(found.rotation, "f8", 3, 3),
        result.view(found.translation, "f8", 3),
    )


def _read_matches(result: Result, address: int) -> Matches:
    found = library.MatchesStruct.from_address(address)
    pass_on_warnings(found.warnings)
    return Matches(
        result.view(found.matches, "i4", found.count, 2),
        result.view(found.distances, "i4", found.count),
        read_features(result, found.a),
        read_features(result, found.b),
        _read_model(result, found),
    )


def _read_pair(result: Result, found: library.PairStruct) -> Pair:
    return Pair(
        result.view(found.matches, "i4", found.count, 2),
        result.view(found.distances, "i4", found.count),
        found.a,
        found.b,
        _read_model(result, found),
    )


def _read_pairs(result: Result, address: int) -> Pairs:
    found = library.PairsStruct.from_address(address)
    pass_on_warnings(found.warnings)

    def outcome(position: int) -> Any:
        if error := found.errors[position]:
            return error.contents.exception()
        return read_features(result, found.features[position]) if found.features[position] else None

    return Pairs(
        [outcome(position) for position in range(found.image_count)],
        [_read_pair(result, pair.contents) for pair in found.pairs[: found.count]],
        result.view(found.neighbors, "i4", found.image_count, found.neighbor_count),
        result.view(found.votes, "i4", found.image_count, found.neighbor_count),
    )


def _read_rectification(address: int) -> dict[str, NDArray[np.float64]]:
    found = library.RectificationStruct.from_address(address)
    return {name: np.array(getattr(found, name)) for name, *_ in found._fields_}


def _read_stereo(result: Result, address: int) -> Stereo:
    found = library.StereoStruct.from_address(address)
    pass_on_warnings(found.warnings)
    return Stereo(
        result.view(found.matches, "i4", found.count, 2),
        result.view(found.distances, "i4", found.count),
        read_features(result, found.left),
        read_features(result, found.right),
        result.view(found.disparities, "f4", found.count),
        result.view(found.points, "f4", found.count, 3),
        _read_rectification(found.rectification) if found.rectification else None,
        None if math.isnan(found.row_error_px) else found.row_error_px,
    )


def _read_disparity(result: Result, address: int) -> Any:
    found = library.DisparityStruct.from_address(address)
    pass_on_warnings(found.warnings)
    if found.file:
        return result.view(found.file, "u1", found.file_size).tobytes()
    return result.view(found.values, "f4", found.height, found.width)


@functools.cache
def _loss_names() -> NDArray[np.str_]:
    names = itertools.takewhile(bool, map(library.load().loss_name, itertools.count(1)))
    return np.array(["", *(name.decode() for name in names)])


def _read_flow(result: Result, address: int) -> Flow:
    found = library.FlowStruct.from_address(address)
    pass_on_warnings(found.warnings)
    count, added, view = found.count, found.added_count, result.view
    return Flow(
        found.width,
        found.height,
        view(found.corners, "f4", count, 2),
        view(found.tracked, "f4", count, 2),
        _loss_names()[view(found.lost, "u1", count)],
        view(found.undistorted, "f4", count, 2),
        view(found.disparities, "f4", count),
        view(found.added, "f4", added, 2),
        view(found.added_undistorted, "f4", added, 2),
        view(found.added_disparities, "f4", added),
    )


def read_tracks(result: Result) -> Tracks:
    found = library.TracksStruct.from_address(result.value or 0)
    pass_on_warnings(found.warnings)
    count, view = found.count, result.view
    return Tracks(
        view(found.ids, "i8", count),
        view(found.ages, "i4", count),
        view(found.positions, "f4", count, 2),
        view(found.undistorted, "f4", count, 2),
        view(found.disparities, "f4", count),
    )


def _read_picture(result: Result, address: int) -> NDArray[np.uint8]:
    found = library.PictureStruct.from_address(address)
    pass_on_warnings(found.warnings)
    if found.file:
        return decoded_picture(string_at(found.file, found.file_size))
    channels = [found.channels] if found.channels > 1 else []
    return in_opencv_order(result.view(found.pixels, "u1", found.height, found.width, *channels))


def _read_dense(result: Result, address: int) -> Any:
    found = library.DenseStruct.from_address(address)
    pass_on_warnings(found.warnings)
    return result.view(found.descriptors, "u1", found.rows, found.columns, found.descriptor_bytes)


def _read_camera(result: Result, address: int) -> Camera:
    found = library.CameraStruct.from_address(address)
    pass_on_warnings(found.warnings)
    return Camera(
        found.name.decode(errors="replace"),
        found.width or None,
        found.height or None,
        found.model.decode(),
        np.array(found.camera_matrix),
        result.view(found.distortion, "f8", found.distortion_count),
        *(None if math.isnan(value) else value for value in (found.xi, found.alpha, found.beta)),
    )


READERS: dict[str, Callable[[Result, Any], Any]] = {
    "features": read_features,
    "match": _read_matches,
    "pairs": _read_pairs,
    "stereo": _read_stereo,
    "disparity": _read_disparity,
    "track": _read_flow,
    "image": _read_picture,
    "dense": _read_dense,
    "camera": _read_camera,
}
