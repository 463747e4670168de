"""Turns what a caller may pass as a calibration into the files that cornerd reads."""

from collections.abc import Iterable, Mapping
from numbers import Real
from typing import Any

import numpy as np

from cornerd.cameras import Camera, Rig
from cornerd.errors import ServerError
from cornerd.sources import BYTES_TYPES, PATH_TYPES, Source, Sources, is_cuda_array, npy_file

PLUMB_BOB_TERMS = 5
_FORMS = "(K, D), (K1, D1, K2, D2, R, T), a Camera or a Rig"


def _camera_keys(camera: Camera) -> dict[str, Any]:
    terms = np.ravel(camera.distortion)
    model = camera.model
    if model.lower() == "pinhole":
        model = "rational_polynomial" if terms.size > PLUMB_BOB_TERMS else "plumb_bob"
    if not terms.size and model not in ("eucm", "ds"):
        terms = np.zeros(4)
    keys = {
        "camera_name": camera.name or None,
        "image_width": camera.width,
        "image_height": camera.height,
        "camera_matrix": camera.camera_matrix,
        "distortion_model": model,
        "distortion_coefficients": terms if terms.size else None,
        **{name: getattr(camera, name) for name in ("xi", "alpha", "beta")},
    }
    return {
        name: np.asarray(value).item() if np.size(value) == 1 else value
        for name, value in keys.items()
        if value is not None
    }


def _rig_keys(rig: Rig) -> list[Source]:
    if not (isinstance(rig.left, Camera) and isinstance(rig.right, Camera)):
        raise TypeError("A Rig's left and right must each be a Camera, as from Camera.from_arrays.")
    pose = {"R": np.asarray(rig.rotation, float).squeeze(), "T": np.ravel(rig.translation)}
    return [_camera_keys(rig.left), _camera_keys(rig.right), pose]


def _is_row(source: object) -> bool:
    if isinstance(source, np.ndarray):
        return source.ndim == 1
    return isinstance(source, list | tuple) and bool(source) and isinstance(source[0], Real)


def _is_matrix(source: object) -> bool:
    """Whether it is rows of numbers, unlike a lookup map, whose rows hold points."""
    if isinstance(source, np.ndarray):
        return bool(source.shape == (3, 3))
    return isinstance(source, list | tuple) and bool(source) and all(map(_is_row, source))


def _from_arrays(arrays: Any) -> Camera | Rig:
    """Takes them in the order in which OpenCV's calibrateCamera and stereoCalibrate return them."""
    if len(arrays) <= 2:
        return Camera.from_arrays(*arrays)
    if len(arrays) == 6:
        return Rig(Camera.from_arrays(*arrays[:2]), Camera.from_arrays(*arrays[2:4]), *arrays[4:])
    raise ValueError(f"A calibration from arrays must be {_FORMS}, not {len(arrays)} arrays.")


def calibration_files(sources: Sources) -> list[Source]:
    """Each file as `file_content` takes it. An array other than a camera matrix is a lookup map."""
    given: Any = sources
    if _is_matrix(given):
        given = Camera.from_arrays(given)
    elif isinstance(given, list | tuple) and given and _is_matrix(given[0]):
        given = _from_arrays(given)
    if isinstance(given, Camera):
        return [_camera_keys(given)]
    if isinstance(given, Rig):
        return _rig_keys(given)
    if isinstance(given, np.ndarray):
        if given.ndim < 3:
            detail = (
                f"a calibration array of shape {given.shape} is neither a camera matrix of shape "
                f"(3, 3), which goes before its distortion terms, nor a lookup map of shape "
                f"(height, width, 2), as numpy.dstack([map_x, map_y]) is"
            )
            raise ServerError(detail, 400, "bad-request")
        return [npy_file(given)]
    if isinstance(given, (*PATH_TYPES, *BYTES_TYPES, Mapping)) or is_cuda_array(given):
        return [given]
    if not isinstance(given, Iterable):
        raise TypeError(
            f"A calibration must be a file, a lookup map, {_FORMS}, not {type(given).__name__}."
        )
    return [file for each in given for file in calibration_files(each)]
