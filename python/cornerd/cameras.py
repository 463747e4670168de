"""Cameras and rigs as arrays, in OpenCV's conventions."""

import json
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from cornerd.errors import warn

FISHEYE_TERMS = 4


@dataclass(frozen=True, eq=False)
class Camera:
    """One camera's lens, which also serves as a `calibration`. Not every file gives a size."""

    name: str
    width: int | None
    height: int | None
    model: str
    """It is "pinhole", "fisheye", "omni", "eucm" or "ds"."""
    camera_matrix: NDArray[np.float64]
    distortion: NDArray[np.float64]
    xi: float | None = None
    """Of the omni and double sphere models."""
    alpha: float | None = None
    """Of the extended unified and double sphere models."""
    beta: float | None = None
    """Of the extended unified model."""

    @classmethod
    def from_json(cls, body: bytes) -> "Camera":
        reply = json.loads(body)
        return cls(
            reply["name"],
            reply["width"],
            reply["height"],
            reply["model"],
            np.array(reply["camera_matrix"], float),
            np.array(reply["distortion"], float),
            *(float(reply[name]) if name in reply else None for name in ("xi", "alpha", "beta")),
        )

    @classmethod
    def from_arrays(
        cls,
        camera_matrix: ArrayLike,
        distortion: ArrayLike | None = None,
        *,
        model: str | None = None,
        size: tuple[int, int] | None = None,
        name: str = "",
        xi: float | None = None,
        alpha: float | None = None,
        beta: float | None = None,
    ) -> "Camera":
        """A camera from OpenCV's K and D. `size` is (width, height), and `model` is a pinhole's
        unless it is given."""
        matrix = np.array(camera_matrix, float)
        terms = np.array(() if distortion is None else distortion, float)
        if matrix.shape != (3, 3):
            raise ValueError(f"A camera matrix must have the shape (3, 3), not {matrix.shape}.")
        if terms.squeeze().ndim > 1:
            raise ValueError(f"Distortion terms must be a row or a column, not {terms.shape}.")
        if size is not None and len(size) != 2:
            raise ValueError(f"size must be (width, height), not {size}.")
        if model is None and terms.size == FISHEYE_TERMS and terms.any():
            warn(
                "ambiguous-lens",
                "four distortion terms are read as k1, k2, p1 and p2, but may be a fisheye's; pass "
                'Camera.from_arrays(K, D, model="fisheye") or model="pinhole"',
            )
        width, height = (None, None) if size is None else size
        return cls(name, width, height, model or "pinhole", matrix, terms.ravel(), xi, alpha, beta)


@dataclass(frozen=True, eq=False)
class Rig:
    """Two cameras as a `calibration`, with the R and T of OpenCV's stereoCalibrate:
    x_right = rotation @ x_left + translation."""

    left: Camera
    right: Camera
    rotation: ArrayLike
    """A matrix, or a Rodrigues vector."""
    translation: ArrayLike
