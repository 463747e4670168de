"""The options that each method takes, for type checkers and editors.

Nothing checks them here at run time: any keyword goes on to the server or the library, which names
what is wrong with it. None stands for the default.
"""

import os
from collections.abc import Mapping, Sequence
from dataclasses import is_dataclass
from typing import Any, Literal, TypeAlias, TypedDict

import numpy as np
import PIL.Image
from numpy.typing import NDArray

from cornerd.sources import BYTES_TYPES, Image, Points, Sources, is_cuda_array

Integers: TypeAlias = str | Sequence[int] | NDArray[np.integer[Any]]
Size: TypeAlias = int | str
"""A number of bytes, or a text such as "2GiB"."""


class _Common(TypedDict, total=False):
    camera: str | None
    timeout_ms: int | None


class CameraKeywords(_Common, total=False):
    camera_id: str | int | Sequence[str | int] | None
    """A camera, or a rig's left and right one."""


class _OneView(CameraKeywords, total=False):
    view: Literal["left", "right"] | None


class _Preparing(_Common, total=False):
    orientation: Literal["exif", "stored"] | None
    range: Integers | None
    """The samples that become 0 and 255, as in `(0, 4095)`, or "auto"."""
    filter: Literal["none", "red", "green", "blue"] | None
    equalize: Literal["none", "global", "clahe"] | None
    clip_limit: float | None
    tiles: Integers | None


class _Imaging(_Preparing, total=False):
    undistort: Literal["image", "points"] | None


class _Detecting(_Imaging, total=False):
    detector: Literal["shi-tomasi", "harris", "fast", "orb", "sift"] | None
    max_corners: int | None
    quality: float | None
    min_distance: float | None
    block_size: int | None
    harris_k: float | None
    fast_threshold: int | None
    subpixel: bool | None
    grid: Integers | None
    roi: Integers | None


class _Describing(_Detecting, total=False):
    descriptor: Literal["none", "brief", "orb", "sift"] | None
    descriptor_bytes: Literal[16, 32, 64] | None
    levels: int | None
    scale_factor: float | None
    first_octave: Literal["auto", -1, 0, 1, 2, 3, 4] | None
    pooling: bool | None
    upsample: Literal[1, 2] | None
    interpolation: Literal["linear", "nearest"] | None


class _Listing(TypedDict, total=False):
    format: Literal["json", "npz"] | None
    """Ignored, since the result is arrays either way."""


class _Pairing(_Describing, _Listing, total=False):
    ratio: float | None
    cross_check: bool | None


class FeaturesKeywords(_Describing, _Listing, _OneView, total=False):
    pass


class FolderKeywords(FeaturesKeywords, total=False):
    mask: Image | None
    points: Points | None
    calibration: Sources | None


class MatchKeywords(_Pairing, _OneView, total=False):
    model: Literal["none", "homography", "fundamental", "essential"] | None
    inlier_px: float | None
    guided: bool | None


class PairsKeywords(MatchKeywords, total=False):
    neighbors: int | None
    match_neighbors: bool | None


class StereoKeywords(_Pairing, CameraKeywords, total=False):
    band_px: float | None
    min_disparity: float | None
    max_disparity: float | None


class _Searching(_Preparing, CameraKeywords, total=False):
    min_disparity: float | None
    disparities: int | None
    fill: bool | None
    output: Literal["disparity", "depth"] | None
    scale: float | None


class DisparityKeywords(_Searching, total=False):
    format: Literal["npy", "png", "ply"] | None


class RigKeywords(_Searching, total=False):
    """All but the format, on which the type of the result depends."""

    calibration: Sources | None
    left_map: Sources | None
    right_map: Sources | None


class TrackerKeywords(_Detecting, _OneView, total=False):
    window: int | None
    levels: int | None
    back_px: float | None
    thin: bool | None
    band_px: float | None


class TrackKeywords(TrackerKeywords, _Listing, total=False):
    refill: bool | None


class ImageKeywords(_Describing, _OneView, total=False):
    format: Literal["jpeg", "png", "pnm"] | None
    color: bool | None
    draw: bool | None


class DenseKeywords(_Imaging, _OneView, total=False):
    descriptor_bytes: Literal[16, 32, 64] | None
    stride: int | None


class EngineKeywords(TypedDict, total=False):
    """The server's flags that concern its engine."""

    backend: Literal["auto", "cpu", "cuda"] | None
    gpu: int | None
    cameras: str | os.PathLike[str] | None
    threads: int | Literal["auto"] | None
    lanes: int | Literal["auto"] | None
    max_batch: int | None
    host_memory: Size | None
    gpu_memory: Size | None
    pinned_memory: Size | None
    map_cache_memory: Size | None
    max_requests: int | None
    max_pixels: int | None
    max_jpeg_scans: int | None
    max_batch_images: int | None
    max_batch_corners: int | None
    max_pair_images: int | None
    max_pairs: int | None
    max_points: int | None
    max_json_bytes: Size | None
    max_calibration_bytes: Size | None
    max_dense_bytes: Size | None
    max_disparity_volume: int | None
    max_body_bytes: Size | None
    lane_timeout: float | str | None


# No option has so many values, so a longer list is data.
_MOST_VALUES = 16
_DATA_TYPES = (*BYTES_TYPES, tuple, list, Mapping, PIL.Image.Image)


def _is_data(value: object) -> bool:
    return isinstance(value, _DATA_TYPES) or is_dataclass(value) or bool(getattr(value, "ndim", 0))


def _text(name: str, value: Any) -> str:
    if isinstance(value, str | int | float):
        return str(value)
    is_list = isinstance(value, tuple | list) or (isinstance(value, np.ndarray) and value.ndim > 0)
    values = value if is_list else [value]
    if len(values) > _MOST_VALUES or any(map(_is_data, values)) or is_cuda_array(value):
        remedy = (
            "Pass a calibration as calibration=."
            if name == "camera"
            else f"This method takes no input called {name}."
        )
        raise TypeError(
            f"{name} must be a word, a number or a few numbers, not this {type(value).__name__}. "
            + remedy
        )
    return ("x" if name in ("grid", "tiles") else ",").join(map(str, values))


def as_texts(keywords: Mapping[str, object]) -> tuple[tuple[str, str], ...]:
    """The names and values as a query has them, but for those that are None."""
    return tuple([(name, _text(name, each)) for name, each in keywords.items() if each is not None])
