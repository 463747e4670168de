"""Turns a method's arguments into the library's inputs and options, copying only what it must."""

import os
from collections.abc import Iterable, Mapping, Sequence
from ctypes import sizeof
from pathlib import Path
from typing import Any, TypeGuard

import numpy as np
import PIL.Image
from numpy.typing import NDArray

from cornerd import pillow_files, sources
from cornerd.calibrations import calibration_files
from cornerd.native.library import (
    BGR,
    BGRA,
    GREY,
    RGB,
    WIDE_FORMATS,
    Error,
    FeaturesStruct,
    Input,
    load,
)
from cornerd.native.outputs import FEATURE_ARRAYS
from cornerd.results import Features

_FORMATS = {1: GREY, 3: BGR, 4: BGRA}
_INT32_MAX = 2**31 - 1


def _owning(made: Input, owner: object) -> Input:
    made.owner = owner
    return made


def _address(array: NDArray[Any]) -> int:
    return array.ctypes.data


def _is_contiguous_buffer(source: object) -> TypeGuard[bytearray | memoryview]:
    return isinstance(source, bytearray | memoryview) and memoryview(source).c_contiguous


def _bytes_input(name: str, source: object) -> Input:
    # Python reads the file, so that pipes work and a failure is the usual OSError.
    if _is_contiguous_buffer(source):
        array = np.frombuffer(source, np.uint8)
        return _owning(load().from_bytes(_address(array), array.size), array)
    content = sources.file_content(name, source)
    return _owning(load().from_bytes(content, len(content)), content)


def _picture_input(name: str, source: object) -> Input:
    file = source if _is_contiguous_buffer(source) else sources.file_content(name, source)
    if pillow_files.format_of(np.frombuffer(file, np.uint8).data):
        file = pillow_files.readable_file(bytes(file))
    return _bytes_input(name, file)


def path_input(path: str | os.PathLike[str]) -> Input:
    encoded = os.fsencode(path)
    return _owning(load().from_path(encoded), encoded)


def _layout(
    address: int, shape: tuple[int, ...], strides: tuple[int, ...] | None, sample_bytes: int
) -> tuple[int, int, int, int, int] | None:
    """The arguments of cornerd_from_pixels(), if the library can read the array where it lies."""
    height, width = shape[:2]
    channels = shape[2] if len(shape) == 3 else 1
    if height > _INT32_MAX or width > _INT32_MAX:
        raise ValueError(f"An image array of shape {shape} is too large.")
    depth = WIDE_FORMATS if sample_bytes == 2 else 0
    if strides is None:
        return address, _FORMATS[channels] + depth, width, height, 0
    pixel_bytes = channels * sample_bytes
    # The stride along a side of one element means nothing.
    row_stride = strides[0] if height > 1 else width * pixel_bytes
    if row_stride < width * pixel_bytes or (width > 1 and strides[1] != pixel_bytes):
        return None
    if channels == 1 or strides[2] == sample_bytes:
        return address, _FORMATS[channels] + depth, width, height, row_stride
    if channels == 3 and strides[2] == -sample_bytes:  # This is rgb[..., ::-1].
        return address - 2 * sample_bytes, RGB + depth, width, height, row_stride
    return None


def _pixels_input(pixels: sources.Pixels) -> Input:
    if not pixels.size:
        return _bytes_input("image", sources.pnm_file(pixels))
    layout = _layout(_address(pixels), pixels.shape, pixels.strides, pixels.itemsize)
    if layout is None:
        return _pixels_input(pixels.copy(order="C"))
    return _owning(load().from_pixels(*layout), pixels)


def _device_input(name: str, source: Any) -> Input:
    interface = source.__cuda_array_interface__
    shape, strides = tuple(interface["shape"]), interface.get("strides")
    dtype = np.dtype(interface["typestr"])
    if dtype not in (np.uint8, np.uint16) and not (name == "mask" and dtype == np.bool_):
        remedy = "pass `mask != 0`" if name == "mask" else "scale it to 0-255"
        raise ValueError(
            f"{name} is a CUDA array of {dtype}, but must be uint8 or uint16: {remedy}."
        )
    if interface.get("mask") is not None:
        raise ValueError(f"{name} is a masked CUDA array: pass its data, and the mask as `mask`.")
    sources.check_image_shape(shape)
    layout = _layout(interface["data"][0], shape, strides, dtype.itemsize)
    if layout is None:
        raise ValueError(
            f"{name} is a CUDA array of shape {shape} with strides {strides}, but each row's "
            f"samples must be adjacent and the rows in order: make it contiguous."
        )
    # The interface's 1 and 2 are also CUDA's handles of its two default streams.
    return _owning(load().from_device_pixels(*layout, interface.get("stream")), source)


def _features_struct(found: Features) -> tuple[FeaturesStruct, list[NDArray[Any]]] | None:
    """The struct and what it points to, unless a member was changed to another type or shape."""
    sizes = [found.width or 0, found.height or 0, found.exif_orientation or 0]
    names = [found.detector or "", found.descriptor]
    if (
        found.descriptors is None
        or found.descriptors.ndim != 2
        or not all(isinstance(size, int) and 0 <= size <= _INT32_MAX for size in sizes)
        or not all(isinstance(name, str) and name.isprintable() for name in names)
    ):
        return None
    count, descriptor_bytes = found.descriptors.shape
    struct = FeaturesStruct(*sizes, count, descriptor_bytes, *(n.encode() or None for n in names))
    arrays = []
    for name, dtype, row in FEATURE_ARRAYS:
        if (values := getattr(found, name)) is None:
            continue
        shape = (count, *(row if name != "descriptors" else [descriptor_bytes]))
        if not isinstance(values, np.ndarray) or values.dtype != dtype or values.shape != shape:
            return None
        arrays.append(np.require(values, requirements=["C", "A"]))
        setattr(struct, name, _address(arrays[-1]))
    return struct, arrays


def _features_input(name: str, found: Features) -> Input:
    made = _features_struct(found) if name in ("a", "b") else None
    if made is None:  # As JSON they are converted, or refused, just as a server would.
        return _bytes_input(name, found.to_json().encode())
    return _owning(load().from_sized_features(made[0], sizeof(FeaturesStruct)), made)


def image_input(name: str, source: sources.Image | Features) -> Input:
    if isinstance(source, (np.ndarray, PIL.Image.Image)):
        convert = sources.mask_pixels if name == "mask" else sources.image_pixels
        return _pixels_input(convert(source))
    if isinstance(source, Features):
        return _features_input(name, source)
    if sources.is_cuda_array(source):
        return _device_input(name, source)
    return _picture_input(name, source)


def image_list(images: Sequence[sources.Image | Features]) -> Any:
    """An array of inputs, each of which may be what a side of a match may."""
    inputs = [image_input("a" if isinstance(each, Features) else "image", each) for each in images]
    array: Any = (Input * len(inputs))(*inputs)
    array.owner = inputs
    return array


def points_input(name: str, points: sources.Points) -> Input:
    if isinstance(points, np.ndarray) and points.shape[1:] in ((2,), (1, 2)):
        rows = sources.point_rows(points)
        return _owning(load().from_points(_address(rows), *rows.shape), rows)
    return _bytes_input(name, sources.points_file(name, points))


def _calibration_input(name: str, file: sources.Source) -> Input:
    # The library's messages name the file only if it has the path.
    if sources.is_path(file) and Path(file).is_file() and os.access(file, os.R_OK):
        return path_input(Path(file).absolute())
    return _bytes_input(name, file)


def _attached_inputs(name: str, source: Any) -> list[Input]:
    if name in ("mask", "right"):
        return [image_input(name, source)]
    if name in ("points", "guesses"):
        return [points_input(name, source)]
    return [_calibration_input(name, file) for file in calibration_files(source)]


class Options:
    """A cornerd_options, which keeps its attached inputs alive. It never changes once made."""

    def __init__(self, texts: Iterable[tuple[str, str]], attached: Mapping[str, Any]) -> None:
        self.address: int | None = None
        self._library = library = load()
        self._inputs = [
            (name, each)
            for name, source in attached.items()
            if source is not None
            for each in _attached_inputs(name, source)
        ]
        self.address = library.options_create()
        if not self.address:
            raise MemoryError
        error = Error()
        for name, value in texts:
            if "\0" in name + value:
                raise ValueError(f"The option {name!r} has a null character.")
            if library.options_set(self.address, os.fsencode(name), os.fsencode(value), error):
                raise error.exception()
        for name, each in self._inputs:
            if library.options_attach(self.address, name.encode(), each, error):
                raise error.exception()

    def __del__(self) -> None:
        if self.address:
            self._library.options_destroy(self.address)
