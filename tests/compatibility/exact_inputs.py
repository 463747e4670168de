"""Inputs whose content depends on no library's version: integer arithmetic, and committed files.

The recordings hold what a release made of them, so add inputs but never change one.
"""

import hashlib
import io
import struct
import zlib
from functools import cache
from pathlib import Path

import numpy as np

from processes import SAMPLE_PHOTO

FOLDER = Path(__file__).parent / "inputs"
WIDTH, HEIGHT = 320, 240
# Maps a pixel of "tilted" to its source in "plain".
TILT = np.array([[9500, 1100, 30000], [-900, 9700, 190000], [1, -1, 10000]])
# The disparity of each third of the rows, between "plain" and "right".
DISPARITIES = np.array([6, 15, 9.5])
# The focal length of ideal_rig.yaml times its baseline.
DEPTH_TIMES_DISPARITY = 30


@cache
def texture(seed=0):
    """Overlapping grey rectangles, slightly blurred."""
    numbers = np.frombuffer(hashlib.shake_128(bytes([seed])).digest(7000), "<u2")
    picture = np.full((HEIGHT + 2, WIDTH + 2), 128)
    for x, y, across, down, grey in numbers.reshape(-1, 5) % (WIDTH, HEIGHT, 22, 22, 256):
        picture[y : y + 4 + down, x : x + 4 + across] = grey
    rows = picture[:-2] + 2 * picture[1:-1] + picture[2:]
    return ((rows[:, :-2] + 2 * rows[:, 1:-1] + rows[:, 2:]) // 16).astype(np.uint8)


def sampled(picture, x32, y32):
    """Bilinear samples at coordinates in 1/32 pixel."""
    left, across = np.divmod(np.clip(x32, 0, 32 * (WIDTH - 1) - 1), 32)
    top, down = np.divmod(np.clip(y32, 0, 32 * (HEIGHT - 1) - 1), 32)
    upper, lower = (
        picture[y, left] * (32 - across) + picture[y, left + 1] * across for y in (top, top + 1)
    )
    return ((upper * (32 - down) + lower * down + 512) // 1024).astype(np.uint8)


def true_disparity(y):
    return DISPARITIES[np.asarray(y, int) * len(DISPARITIES) // HEIGHT]


def pnm(pixels, maxval=255):
    header = f"P{pixels.ndim + 3}\n{pixels.shape[1]} {pixels.shape[0]}\n{maxval}\n"
    return header.encode() + pixels.astype(">u2" if maxval > 255 else "u1").tobytes()


def png(pixels):
    def chunk(content):
        checksum = struct.pack(">I", zlib.crc32(content))
        return struct.pack(">I", len(content) - 4) + content + checksum

    height, width = pixels.shape[:2]
    colour_type = 0 if pixels.ndim == 2 else {3: 2, 4: 6}[pixels.shape[2]]
    header = struct.pack(">IIBBxxx", width, height, 8 * pixels.itemsize, colour_type)
    rows = b"".join(b"\0" + row.astype(f">u{pixels.itemsize}").tobytes() for row in pixels)
    chunks = (b"IHDR" + header, b"IDAT" + zlib.compress(rows), b"IEND")
    return b"\x89PNG\r\n\x1a\n" + b"".join(map(chunk, chunks))


def npy(array):
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()


def colour():
    return np.dstack([texture(seed) for seed in range(3)])


@cache
def files():
    """The content of every input, by name."""
    y, x = np.mgrid[:HEIGHT, :WIDTH]
    plain, rocket = texture(), SAMPLE_PHOTO.read_bytes()
    u, v, w = np.tensordot(TILT, [x, y, np.ones_like(x)], 1)
    deep = plain.astype(np.uint16) * 256 + texture(1)
    points = "[[100, 120], [3, 4], [160.4, 80.6], [250, 170]]"
    return {path.name: path.read_bytes() for path in FOLDER.iterdir()} | {
        "rocket": rocket,
        "plain": pnm(plain),
        "tilted": pnm(sampled(plain, 32 * u // w, 32 * v // w)),
        "right": pnm(sampled(plain, 32 * x + (32 * true_disparity(y)).astype(int), 32 * y)),
        "blank": pnm(np.zeros_like(plain)),
        "tiny": pnm(plain[:1, :1]),
        "large": png(np.tile(plain, (8, 8))),
        "deep.pgm": pnm(deep // 64, 1023),
        "colour.ppm": pnm(colour()),
        "grey.png": png(plain),
        "deep.png": png(deep),
        "alpha.png": png(np.dstack([colour(), texture(3)])),
        "mask": png(((x // 40 + y // 40) % 2).astype(np.uint8)),
        "points": points.encode(),
        "points.utf16": points.encode("utf-16"),
        "angled_points": b"[[100, 120, 45], [3, 4, 0], [200, 90]]",
        "still.npy": npy(np.dstack([x, y]).astype(np.float32)),
        "shear.npy": npy(np.dstack([x + y / 8 - 10, y * 0.875])[:200, :280]),
        "cut": rocket[:5000],
        "text": b"This is neither an image nor a calibration.",
        "empty": b"",
    }
