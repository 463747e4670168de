"""TIFF, WebP and BMP files, which Pillow decodes and cornerd then gets as PNM or PNG."""

import io
import re
import struct
import sys
import zlib
from typing import Any

import numpy as np
import PIL.Image

from cornerd.errors import ServerError
from cornerd.sources import Pixels, image_pixels, pnm_file

SUFFIXES = (".bmp", ".tif", ".tiff", ".webp")

# Canon's raw files begin as a TIFF does, and then say "CR".
_SIGNATURE = re.compile(
    rb"(?P<TIFF>(?:II[*+]\0|MM\0[*+])(?!....CR\x02))|(?P<WebP>RIFF....WEBP)|(?P<BMP>BM)", re.DOTALL
)
# TIFF's numbers for its tags.
SUBFILE_TYPE, BITS, PHOTOMETRIC, ORIENTATION, PLANAR = 254, 258, 262, 274, 284
SAMPLE_FORMAT, DNG_VERSION = 339, 50706
WHITE_IS_ZERO, SEPARATE_PLANES, IS_PREVIEW = 0, 2, 1
_OTHER_BYTE_ORDER = {"L": "B", "B": "L", "N": "B" if sys.byteorder == "little" else "L"}


def format_of(file: bytes | memoryview) -> str | None:
    found = _SIGNATURE.match(file)
    return found.lastgroup if found else None


def _unsupported(what: str) -> ServerError:
    return ServerError(f"{what}; convert it to PNG or JPEG", 415, "unsupported-image")


def _check_tiff(tags: Any) -> None:
    # Pillow would take a raw file's small preview for the photo.
    if DNG_VERSION in tags or tags.get(SUBFILE_TYPE, 0) & IS_PREVIEW:
        raise _unsupported("the file is a camera's raw file, or a TIFF that begins with a preview")
    bits = max(tags.get(BITS, (1,)))
    if bits > 16 or set(tags.get(SAMPLE_FORMAT, (1,))) != {1}:
        raise _unsupported("the TIFF's samples are signed, floating-point or over 16 bits")
    if bits > 8 and tags.get(PLANAR) == SEPARATE_PLANES and len(tags[BITS]) > 1:
        raise _unsupported("the TIFF has its 16-bit colours in separate planes")


def _low_bytes(file: bytes) -> Pixels:
    """Of 16-bit colours Pillow keeps the high byte, so the other byte order gives the low one."""
    picture: Any = PIL.Image.open(io.BytesIO(file), formats=["TIFF"])
    for index, tile in enumerate(picture.tile):
        *place, (mode, *rest) = tile
        swapped = mode[:-1] + _OTHER_BYTE_ORDER[mode[-1]]
        # A tile is a plain tuple before Pillow 11, and a named one since.
        picture.tile[index] = tuple.__new__(type(tile), (*place, (swapped, *rest)))
    return image_pixels(picture)


def _as_stored(upright: Pixels, orientation: int) -> Pixels:
    flips = {2: (1,), 3: (0, 1), 4: (0,), 6: (1,), 7: (0, 1), 8: (0,)}
    flipped = np.flip(upright, flips.get(orientation, ()))
    return flipped.swapaxes(0, 1) if orientation >= 5 else flipped


def _tiff_pixels(picture: Any, file: bytes) -> Pixels:
    tags = picture.tag_v2
    _check_tiff(tags)
    pixels = image_pixels(picture)
    if max(tags.get(BITS, (1,))) == 16:
        if picture.mode in ("RGB", "RGBA") and tags[PHOTOMETRIC] != WHITE_IS_ZERO:
            return np.asarray(pixels.astype(np.uint16) << 8 | _low_bytes(file), np.uint16)
        if tags.get(PHOTOMETRIC) == WHITE_IS_ZERO:  # Pillow inverts only shallower samples.
            return np.invert(pixels)
    return pixels


def _png_file(pixels: Pixels, orientation: int) -> bytes:
    """Unlike Pillow's writer, this takes 16-bit colours, and spends no time on filters."""
    height, width = pixels.shape[:2]
    is_grey = pixels.ndim == 2
    samples = np.ascontiguousarray(pixels if is_grey else pixels[..., ::-1], f">u{pixels.itemsize}")
    rows = np.pad(samples.reshape(height, -1).view(np.uint8), ((0, 0), (1, 0)))
    exif = PIL.Image.Exif()
    exif[ORIENTATION] = orientation
    chunks = (
        b"IHDR" + struct.pack(">IIBB3x", width, height, 8 * pixels.itemsize, 0 if is_grey else 2),
        b"eXIf" + exif.tobytes().removeprefix(b"Exif\0\0"),
        b"IDAT" + zlib.compress(rows.data, 0),
        b"IEND",
    )
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
        for chunk in chunks
    )


def _decode(file: bytes, name: str) -> tuple[Pixels, int]:
    """The pixels as they are stored, and the orientation."""
    picture = PIL.Image.open(io.BytesIO(file), formats=[name.upper()])
    tag = picture.getexif().get(ORIENTATION)
    orientation = tag if isinstance(tag, int) and 1 <= tag <= 8 else 1
    if name == "TIFF":  # Pillow turns only this format upright.
        return _as_stored(_tiff_pixels(picture, file), orientation), orientation
    return image_pixels(picture), orientation


def readable_file(file: bytes) -> bytes:
    """Any other file stays as it is. One with an orientation becomes a PNG, which can state it."""
    name = format_of(file)
    if not name:
        return file
    try:
        pixels, orientation = _decode(file, name)
    except PIL.Image.DecompressionBombError as error:
        detail = f"the {name} has too many pixels for Pillow; raise PIL.Image.MAX_IMAGE_PIXELS"
        raise ServerError(detail, 413, "too-large") from error
    except (ServerError, MemoryError):
        raise
    except Exception as error:  # A damaged file makes Pillow raise errors of many types.
        detail = f"the {name} is damaged, cut off, or of a kind that Pillow cannot read"
        raise ServerError(detail, 422, "damaged-image") from error
    return pnm_file(pixels) if orientation == 1 else _png_file(pixels, orientation)
