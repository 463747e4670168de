"""Turns paths, bytes and arrays into the parts of a request."""

from pathlib import Path
from typing import TypeAlias

import numpy as np
import PIL.Image

from cornerd.results import Features
from cornerd.sources import (
    PATH_TYPES,
    Image,
    Points,
    calibration_files,
    file_content,
    image_pixels,
    mask_pixels,
    pnm_file,
    points_file,
)
from cornerd.sources import Source as Source
from cornerd.sources import Sources as Sources

Part: TypeAlias = tuple[str, tuple[str, bytes]]


def _part(name: str, source: object) -> Part:
    file_name = Path(source).name if isinstance(source, PATH_TYPES) else ""
    # The name only serves the server's messages, and need not be valid text on disk.
    return name, (file_name.encode(errors="replace").decode(), file_content(name, source))


def image_part(name: str, source: Image | Features) -> Part:
    if isinstance(source, Features):
        source = source.to_json().encode()
    elif isinstance(source, np.ndarray | PIL.Image.Image):
        source = pnm_file(image_pixels(source))
    return _part(name, source)


def mask_part(source: Image) -> Part:
    if isinstance(source, np.ndarray | PIL.Image.Image):
        source = pnm_file(mask_pixels(source))
    return _part("mask", source)


def calibration_parts(name: str, sources: Sources | None) -> list[Part]:
    return [] if sources is None else [_part(name, file) for file in calibration_files(sources)]


def points_part(name: str, points: Points) -> Part:
    return _part(name, points_file(name, points))
