"""What a caller may pass for an image, a mask, points or a calibration, and what each means."""

import io
import json
import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Protocol, TypeAlias, TypeGuard

import numpy as np
import PIL.Image
from numpy.typing import ArrayLike, NDArray

from cornerd.cameras import Camera, Rig
from cornerd.results import Features


class CudaArray(Protocol):
    """An array on a GPU, such as PyTorch's, CuPy's or Numba's."""

    @property
    def __cuda_array_interface__(self) -> dict[str, Any]: ...


Source: TypeAlias = (
    str | os.PathLike[str] | bytes | bytearray | memoryview | Mapping[str, Any] | NDArray[Any]
)
"""A file's path; a file's content, as bytes, as text or as JSON's members; or an array."""

Calibration: TypeAlias = Source | Camera | Rig | Sequence[ArrayLike | None]
Sources: TypeAlias = Calibration | Sequence[Calibration]
Image: TypeAlias = Source | PIL.Image.Image | CudaArray

Points: TypeAlias = ArrayLike | Source | Features | Sequence[ArrayLike | None]
"""Rows, of which any may be None; a JSON or .npy file of them; or earlier features."""

Pixels: TypeAlias = NDArray[np.uint8] | NDArray[np.uint16]

BYTES_TYPES = (bytes, bytearray, memoryview)
PATH_TYPES = (str, os.PathLike)

# Several lines, or JSON, or a line of YAML.
_FILE_TEXT = re.compile(r"[^\n]*\n.*|[{[].*[]}]|\w+: *\[.*]", re.DOTALL)


def is_cuda_array(source: object) -> bool:
    return hasattr(source, "__cuda_array_interface__")


def is_path(source: object) -> TypeGuard[str | os.PathLike[str]]:
    """A str is a file's text instead, if it looks so and names no file."""
    if isinstance(source, str) and _FILE_TEXT.fullmatch(source.lstrip("\ufeff").strip()):
        return os.path.lexists(source)
    return isinstance(source, PATH_TYPES)


def _json_value(value: object) -> object:
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    raise TypeError(f"JSON has no form for a {type(value).__name__}: pass numbers or an array.")


def file_content(name: str, source: object) -> bytes:
    if isinstance(source, BYTES_TYPES):
        return bytes(source)
    if is_path(source):
        return Path(source).read_bytes()
    if isinstance(source, str):
        return source.encode()
    if isinstance(source, Mapping):
        return json.dumps(dict(source), ensure_ascii=False, default=_json_value).encode()
    if is_cuda_array(source):
        raise TypeError(
            f"{name} is in a GPU's memory, where only an Engine can read it, and only as an image "
            f"or a mask. Copy it to a numpy array."
        )
    raise TypeError(f"{name} must be a path, bytes or an array, not {type(source).__name__}.")


def check_image_shape(shape: tuple[int, ...]) -> None:
    if len(shape) == 2 or shape[2:] in ((1,), (3,), (4,)):
        return
    channels_first = len(shape) == 3 and shape[0] in (1, 3, 4)
    raise ValueError(
        f"An image array's shape must be (height, width) or (height, width, 3 or 4), not {shape}. "
        + ("Move the channels last." if channels_first else "Pass an encoded file as bytes.")
    )


def _pil_samples(picture: PIL.Image.Image) -> NDArray[Any]:
    """Grey samples at their own depth, or BGR."""
    picture.load()  # This may turn a TIFF, which older Pillows do after telling numpy its shape.
    if picture.mode == "La":
        picture = picture.convert("LA")
    if picture.mode in ("1", "LA"):
        picture = picture.convert("L")
    if len(picture.getbands()) == 1 and picture.mode != "P":
        return np.asarray(picture)
    if picture.mode in ("P", "RGBa"):
        picture = picture.convert("RGBA")
    return np.asarray(picture if picture.mode == "RGB" else picture.convert("RGB"))[..., ::-1]


def image_pixels(source: NDArray[Any] | PIL.Image.Image) -> Pixels:
    """Grey, BGR or BGRA, with any strides. A uint8 or uint16 array is not copied."""
    if not isinstance(source, np.ndarray):
        samples = _pil_samples(source)
        if source.mode == "F":
            return np.asarray(samples.clip(0, 255), np.uint8)
        # Pillow opens 16-bit files in these modes.
        if source.mode.startswith("I"):
            return np.asarray(samples.clip(0, 65535), np.uint16)
        return samples
    if source.dtype == np.bool_:
        source = source * np.uint8(255)
    elif source.dtype.type not in (np.uint8, np.uint16):
        raise ValueError(
            f"An image array must be uint16 or uint8, not {source.dtype}: scale it to 0-255."
        )
    check_image_shape(source.shape)
    return source if source.dtype.isnative else source.astype(source.dtype.type)


def mask_pixels(source: NDArray[Any] | PIL.Image.Image) -> Pixels:
    """Pixels that are black where `source`, of any type, is zero."""
    values = source if isinstance(source, np.ndarray) else _pil_samples(source)
    if values.dtype == np.bool_:
        values = values.view(np.uint8)
    return image_pixels(values if values.dtype == np.uint8 else (values != 0).view(np.uint8))


def pnm_file(pixels: Pixels) -> bytes:
    is_grey = pixels.shape[2:] in ((), (1,))
    samples = pixels if is_grey else pixels[..., 2::-1]
    height, width = pixels.shape[:2]
    header = b"P%d %d %d %d\n" % (5 if is_grey else 6, width, height, 256**pixels.itemsize - 1)
    return header + np.asarray(samples, f">u{pixels.itemsize}").tobytes()


def point_rows(points: Points) -> NDArray[np.float32]:
    """A None among them becomes a row of NaN."""
    given: Any = points
    if isinstance(given, list | tuple) and any(row is None for row in given):
        shape = next((np.shape(row) for row in given if row is not None), (2,))
        given = [np.full(shape, np.nan) if row is None else row for row in given]
    with np.errstate(over="ignore"):  # The route judges what becomes infinite.
        rows = np.asarray(given, np.float32, order="C")
    # OpenCV's functions return points in the shape (n, 1, 2).
    return rows[:, 0] if rows.ndim == 3 and rows.shape[1] == 1 else rows


def points_file(name: str, points: Points) -> bytes:
    if isinstance(points, Features):
        return points.to_npz()
    if isinstance(points, (*PATH_TYPES, *BYTES_TYPES, Mapping)) or is_cuda_array(points):
        return file_content(name, points)
    return npy_file(point_rows(points))


def npy_file(array: NDArray[Any]) -> bytes:
    encoded = io.BytesIO()
    np.save(encoded, np.ascontiguousarray(array, np.float32))
    return encoded.getvalue()


def decoded_picture(file: bytes) -> NDArray[np.uint8]:
    return in_opencv_order(np.array(PIL.Image.open(io.BytesIO(file))))


def in_opencv_order(pixels: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """Grey as it is, and RGB as BGR. OpenCV draws only on contiguous arrays, hence the copy."""
    return pixels if pixels.ndim == 2 else pixels[..., ::-1].copy()
