"""Turns paths, bytes and arrays into the parts of a request."""

import secrets
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import PIL.Image
from urllib3.fields import format_multipart_header_param

from cornerd.calibrations import calibration_files
from cornerd.pillow_files import readable_file
from cornerd.results import Features
from cornerd.sources import (
    Image,
    Points,
    file_content,
    image_pixels,
    is_path,
    mask_pixels,
    pnm_file,
    points_file,
)
from cornerd.sources import Source as Source
from cornerd.sources import Sources as Sources

Part: TypeAlias = tuple[str, tuple[str, bytes | memoryview]]

# A smaller file is quicker to copy than to send by itself.
LEAST_UNCOPIED_BYTES = 64 << 10
# A transport's timeout is for each chunk, and asyncio copies what a socket does not take at once.
MOST_CHUNK_BYTES = 1 << 20


def _part(name: str, source: object) -> tuple[str, tuple[str, bytes]]:
    file_name = Path(source).name if is_path(source) else ""
    # The name only serves the server's messages, and need not be valid text on disk.
    return name, (file_name.encode(errors="replace").decode(), file_content(name, source))


def _picture_part(name: str, source: object) -> Part:
    _, (file_name, content) = _part(name, source)
    return name, (file_name, readable_file(content))


def image_part(name: str, source: Image | Features) -> Part:
    if isinstance(source, Features):
        source = source.to_json().encode()
    elif isinstance(source, np.ndarray | PIL.Image.Image):
        source = pnm_file(image_pixels(source))
    return _picture_part(name, source)


def mask_part(source: Image) -> Part:
    if isinstance(source, np.ndarray | PIL.Image.Image):
        source = pnm_file(mask_pixels(source))
    return _picture_part("mask", source)


def calibration_parts(name: str, sources: Sources | None) -> list[Part]:
    return [] if sources is None else [_part(name, file) for file in calibration_files(sources)]


def points_part(name: str, points: Points) -> Part:
    return _part(name, points_file(name, points))


def _parts_for(name: str, source: Any) -> list[Part]:
    if name == "mask":
        return [mask_part(source)]
    if name == "right":
        return [image_part(name, source)]
    if name in ("points", "guesses"):
        return [points_part(name, source)]
    return calibration_parts(name, source)


def attached_parts(attached: Mapping[str, Any]) -> list[Part]:
    given = ((name, source) for name, source in attached.items() if source is not None)
    return [part for name, source in given for part in _parts_for(name, source)]


def form_body(parts: Sequence[Part]) -> tuple[list[memoryview], str]:
    """The body and its media type. Unlike urllib3's encoder, this copies no large file."""
    boundary = secrets.token_hex(16)
    chunks: list[memoryview] = []
    copied = bytearray()
    for name, (file_name, file) in parts:
        named = format_multipart_header_param("filename", file_name)
        header = f'--{boundary}\r\nContent-Disposition: form-data; name="{name}"; {named}\r\n\r\n'
        copied += header.encode()
        if len(file) < LEAST_UNCOPIED_BYTES and len(copied) < MOST_CHUNK_BYTES:
            copied += file
        else:
            view, starts = memoryview(file), range(0, len(file), MOST_CHUNK_BYTES)
            chunks += [memoryview(copied), *(view[at : at + MOST_CHUNK_BYTES] for at in starts)]
            copied = bytearray()
        copied += b"\r\n"
    copied += f"--{boundary}--\r\n".encode()
    return [*chunks, memoryview(copied)], f"multipart/form-data; boundary={boundary}"
