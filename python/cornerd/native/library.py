"""Finds and loads libcornerd, and declares what include/cornerd.h does."""

import ctypes
import functools
import os
from ctypes import (
    POINTER,
    Structure,
    c_bool,
    c_char,
    c_char_p,
    c_double,
    c_float,
    c_int,
    c_int32,
    c_size_t,
    c_uint64,
    c_void_p,
)
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from cornerd.errors import CornerdError, ServerError

SONAME = "libcornerd.so.1"

GREY, RGB, BGR, BGRA = 1, 2, 3, 5
WIDE_FORMATS = 16  # Added to each of those, it gives the same with uint16 samples.
UNREADABLE = 7

# The status that the server gives each kind of problem.
_HTTP_STATUSES = {
    "bad-request": 400,
    "unreadable": 400,
    "not-found": 404,
    "too-large": 413,
    "unsupported-image": 415,
    "damaged-image": 422,
    "size-mismatch": 422,
    "cancelled": 499,
    "overloaded": 503,
    "unavailable": 503,
    "deadline": 504,
}


def _fields(kind: type, names: str) -> list[tuple[str, Any]]:
    return [(name, kind) for name in names.split()]


class Error(Structure):
    _fields_ = (*_fields(c_int, "status system_error"), ("message", c_char * 512))

    def exception(self, path: str | None = None) -> ServerError | OSError:
        """`path` is that of the input which the library may have failed to read."""
        detail = self.message.decode(errors="replace")
        if self.status == UNREADABLE:
            code = self.system_error
            return OSError(code, os.strerror(code), path) if path else OSError(code, detail)
        kind = load().status_name(self.status).decode()
        return ServerError(detail, _HTTP_STATUSES.get(kind, 500), kind)


class Input(Structure):
    _fields_ = (
        *_fields(c_int, "kind format"),
        ("data", c_void_p),
        ("size", c_size_t),
        *_fields(c_int32, "width height"),
        ("stride", c_size_t),
        ("stream", c_void_p),
    )
    owner: object
    """Keeps what `data` points to alive."""


class WarningStruct(Structure):
    _fields_ = (("next", c_void_p), *_fields(c_char_p, "type detail"))


class FeaturesStruct(Structure):
    _fields_ = (
        *_fields(c_int32, "width height exif_orientation count descriptor_bytes"),
        *_fields(c_char_p, "detector descriptor"),
        *_fields(c_void_p, "corners scores descriptors angles levels valid undistorted"),
        ("private_id", c_uint64),
        ("private_seal", c_uint64),
        *_fields(c_void_p, "sizes warnings"),
    )


class PictureStruct(Structure):
    _fields_ = (
        *_fields(c_int32, "width height channels"),
        *_fields(c_void_p, "pixels file"),
        ("file_size", c_size_t),
        ("warnings", c_void_p),
    )


class DenseStruct(Structure):
    _fields_ = (
        *_fields(c_int32, "rows columns descriptor_bytes"),
        *_fields(c_void_p, "descriptors warnings"),
    )


class MatchesStruct(Structure):
    _fields_ = (
        *_fields(c_void_p, "a b"),
        ("count", c_int32),
        *_fields(c_void_p, "matches distances"),
        ("model", c_char_p),
        *_fields(c_void_p, "matrix inliers rotation translation warnings"),
    )


class PairStruct(Structure):
    _fields_ = (
        *_fields(c_int32, "a b count"),
        *_fields(c_void_p, "matches distances"),
        ("model", c_char_p),
        *_fields(c_void_p, "matrix inliers rotation translation"),
    )


class PairsStruct(Structure):
    _fields_ = (
        ("image_count", c_int32),
        ("features", POINTER(c_void_p)),
        ("errors", POINTER(POINTER(Error))),
        ("count", c_int32),
        ("pairs", POINTER(POINTER(PairStruct))),
        ("neighbor_count", c_int32),
        *_fields(c_void_p, "neighbors votes warnings"),
    )


class RectificationStruct(Structure):
    _fields_ = (
        *_fields(c_double * 3 * 3, "R1 R2"),
        *_fields(c_double * 4 * 3, "P1 P2"),
        ("Q", c_double * 4 * 4),
    )


class StereoStruct(Structure):
    _fields_ = (
        *_fields(c_void_p, "left right"),
        ("count", c_int32),
        *_fields(c_void_p, "matches distances disparities points rectification"),
        ("row_error_px", c_float),
        ("warnings", c_void_p),
    )


class DisparityStruct(Structure):
    _fields_ = (
        *_fields(c_int32, "width height"),
        *_fields(c_void_p, "values file"),
        ("file_size", c_size_t),
        *_fields(c_void_p, "rectification warnings"),
    )


class FlowStruct(Structure):
    _fields_ = (
        *_fields(c_int32, "width height count"),
        *_fields(c_void_p, "corners tracked lost undistorted disparities"),
        ("added_count", c_int32),
        *_fields(c_void_p, "added added_undistorted added_disparities warnings"),
    )


class TracksStruct(Structure):
    _fields_ = (
        ("count", c_int32),
        *_fields(c_void_p, "ids ages positions undistorted disparities warnings"),
    )


class FrameStruct(Structure):
    _fields_ = _fields(Input, "image right guesses mask")


class CameraStruct(Structure):
    _fields_ = (
        *_fields(c_char_p, "name model"),
        *_fields(c_int32, "width height"),
        ("camera_matrix", c_double * 3 * 3),
        ("distortion_count", c_int32),
        *_fields(c_void_p, "distortion warnings"),
        *_fields(c_double, "xi alpha beta"),
    )


_ERROR = POINTER(Error)
_OUT = POINTER(c_void_p)
_PIXELS = (c_void_p, c_int, c_int32, c_int32, c_size_t)

# For each route: its blocking function, and how many inputs that takes.
ROUTES = {
    "features": ("find_features", 1),
    "image": ("prepare_image", 1),
    "dense": ("describe_densely", 1),
    "match": ("match", 2),
    "stereo": ("match_stereo", 2),
    "disparity": ("find_disparity", 2),
    "camera": ("read_camera", 0),
    "track": ("track", 2),
}


def _declare(path: str) -> SimpleNamespace:
    # To take the GIL back from a busy thread costs 5 ms, so functions that never wait keep it.
    waiting, immediate = ctypes.CDLL(path), ctypes.PyDLL(path)

    def function(library: ctypes.CDLL, name: str, result: Any, *arguments: Any) -> Any:
        found = library[f"cornerd_{name}"]
        found.restype, found.argtypes = result, arguments
        return found

    signatures: list[tuple[Any, ...]] = [
        (immediate, "status_name", c_char_p, c_int),
        (immediate, "from_bytes", Input, c_void_p, c_size_t),
        (immediate, "from_path", Input, c_char_p),
        (immediate, "from_pixels", Input, *_PIXELS),
        (immediate, "from_device_pixels", Input, *_PIXELS, c_void_p),
        (immediate, "from_right_half", Input),
        (immediate, "from_points", Input, c_void_p, c_size_t, c_int32),
        (immediate, "from_sized_features", Input, POINTER(FeaturesStruct), c_size_t),
        (immediate, "options_create", c_void_p),
        (immediate, "options_destroy", None, c_void_p),
        (immediate, "options_set", c_int, c_void_p, c_char_p, c_char_p, _ERROR),
        (immediate, "options_attach", c_int, c_void_p, c_char_p, Input, _ERROR),
        (waiting, "engine_open", c_int, c_void_p, _OUT, _ERROR),
        (waiting, "engine_close", None, c_void_p),
        (waiting, "engine_info", c_void_p, c_void_p),
        (immediate, "free", None, c_void_p),
        (waiting, "poll", c_bool, c_void_p, c_int),
        (waiting, "wait", c_int, c_void_p, _ERROR),
        (immediate, "cancel", None, c_void_p),
        (immediate, "loss_name", c_char_p, c_int),
        (waiting, "tracker_create", c_int, c_void_p, c_void_p, _OUT, _ERROR),
        (immediate, "tracker_destroy", None, c_void_p),
        (waiting, "tracker_update", c_int, c_void_p, POINTER(FrameStruct), _OUT, _ERROR),
        (waiting, "submit_frame", c_void_p, c_void_p, POINTER(FrameStruct), _OUT),
        (immediate, "tracker_drop", c_int, c_void_p, c_void_p, c_size_t, _ERROR),
        (immediate, "tracker_reset", c_int, c_void_p, _ERROR),
    ]
    declared = SimpleNamespace(**{each[1]: function(*each) for each in signatures})
    declared.run, declared.submit = {}, {}
    for route, (name, inputs) in ROUTES.items():
        arguments = (c_void_p, *[Input] * inputs, c_void_p, _OUT)
        declared.run[route] = function(waiting, name, c_int, *arguments, _ERROR)
        declared.submit[route] = function(waiting, f"submit_{route}", c_void_p, *arguments)
    declared.submit["pairs"] = function(
        waiting, "submit_pairs", c_void_p, c_void_p, POINTER(Input), c_size_t, c_void_p, _OUT
    )
    declared.submit_path = function(
        immediate, "submit_features", c_void_p, c_void_p, Input, c_void_p, _OUT
    )
    declared.poll_now = function(immediate, "poll", c_bool, c_void_p, c_int)
    declared.wait_ended = function(immediate, "wait", c_int, c_void_p, _ERROR)
    return declared


def location() -> str:
    """The one that CORNERD_LIBRARY names, the package's, the checkout's, or else the system's."""
    package = Path(__file__).resolve().parents[1]
    copies = [package / SONAME]
    if package.parent.name == "python":
        copies.append(package.parent.parent / "build" / SONAME)
    found = next((str(copy) for copy in copies if copy.exists()), SONAME)
    return os.environ.get("CORNERD_LIBRARY") or found


@functools.cache
def load() -> SimpleNamespace:
    """The library's functions, without their prefix."""
    path = location()
    try:
        return _declare(path)
    except (OSError, AttributeError) as error:
        raise CornerdError(
            f"Engine needs the library {SONAME}, which did not load: {error}. In a checkout of "
            f"cornerd, run `make` and then `pip install ./python`, or set CORNERD_LIBRARY to the "
            f"library's path. Client works without it."
        ) from error
