"""What a photo's header says of its camera, its place and its depth."""

import io
import math
import re
from dataclasses import dataclass
from typing import Any

import numpy as np
import PIL.Image

from cornerd.pillow_files import BITS

# EXIF's numbers for its tags.
MAKE, MODEL, EXIF_DIRECTORY, GPS_DIRECTORY = 0x010F, 0x0110, 0x8769, 0x8825
FOCAL_MM, FOCAL_35MM = 0x920A, 0xA405
TAKEN_WIDTH, TAKEN_HEIGHT, SENSOR_RESOLUTION, SENSOR_UNIT = 0xA002, 0xA003, 0xA20E, 0xA210
NORTH_OR_SOUTH, LATITUDE, EAST_OR_WEST, LONGITUDE, BELOW_SEA, ALTITUDE = range(1, 7)
INCH = 2
MILLIMETRES_PER_UNIT = {INCH: 25.4, 3: 10, 4: 1, 5: 0.001}
FILM_DIAGONAL_MM = math.hypot(36, 24)

_DEEP_PNG = re.compile(rb"\x89PNG.{20}\x10", re.DOTALL)
_PNM_MAXIMUM = re.compile(rb"P[56](?:(?:\s|#[^\r\n]*[\r\n])+([0-9]{1,9})){3}")


@dataclass(frozen=True)
class Header:
    sixteen_bits: bool = False
    lens: str | None = None
    """The same for photos of one make, model and focal length."""
    focal_px: float | None = None
    position: tuple[float, float, float] | None = None
    """Degrees north, degrees east, and metres above the sea or NaN."""


def _number(value: Any) -> float:
    """NaN for a tag that is absent, or is not a number."""
    try:
        return float(value)
    except (TypeError, ValueError, ZeroDivisionError):
        return math.nan


def _focal_px(tags: dict[int, Any], width: int, height: int) -> float | None:
    from_film = _number(tags.get(FOCAL_35MM)) / FILM_DIAGONAL_MM * math.hypot(width, height)
    unit = MILLIMETRES_PER_UNIT.get(tags.get(SENSOR_UNIT, INCH), math.nan)
    from_sensor = _number(tags.get(FOCAL_MM)) * _number(tags.get(SENSOR_RESOLUTION)) / unit
    # The sensor's resolution refers to the photo as it was taken, before any resizing.
    if (taken := max(_number(tags.get(TAKEN_WIDTH)), _number(tags.get(TAKEN_HEIGHT)))) > 0:
        from_sensor *= max(width, height) / taken
    return next((focal for focal in (from_film, from_sensor) if 0 < focal < math.inf), None)


def _degrees(parts: Any, hemisphere: Any) -> float:
    parts = parts if isinstance(parts, tuple) else (parts,)
    degrees = sum(_number(part) / 60**place for place, part in enumerate(parts[:3]))
    return -degrees if str(hemisphere).upper().startswith(("S", "W")) else degrees


def _position(tags: dict[int, Any]) -> tuple[float, float, float] | None:
    north = _degrees(tags.get(LATITUDE), tags.get(NORTH_OR_SOUTH))
    east = _degrees(tags.get(LONGITUDE), tags.get(EAST_OR_WEST))
    # A receiver with no fix writes zeros.
    if not (abs(north) <= 90 and abs(east) <= 180) or north == east == 0:
        return None
    altitude = _number(tags.get(ALTITUDE))
    return north, east, -altitude if tags.get(BELOW_SEA) in (1, b"\x01") else altitude


def read_header(content: bytes) -> Header:
    pnm = _PNM_MAXIMUM.match(content)
    sixteen_bits = bool(_DEEP_PNG.match(content) or (pnm and int(pnm[1]) > 255))
    try:
        with PIL.Image.open(io.BytesIO(content)) as picture:
            if picture.format == "TIFF":
                main = picture.getexif()
                sixteen_bits = np.max(main.get(BITS, 1)).item() > 8
            else:  # getexif() would decode a whole PNG, to look for tags after its pixels.
                main = PIL.Image.Exif()
                main.load(picture.info.get("exif", b""))
            tags, gps = main.get_ifd(EXIF_DIRECTORY), main.get_ifd(GPS_DIRECTORY)
            lens = (main.get(MAKE), main.get(MODEL), tags.get(FOCAL_35MM) or tags.get(FOCAL_MM))
            focal_px = _focal_px(tags, *picture.size)
    except Exception:  # Damaged tags raise errors of many kinds, and the pixels may still be good.
        return Header(sixteen_bits)
    return Header(sixteen_bits, repr(lens) if all(lens) else None, focal_px, _position(gps))
