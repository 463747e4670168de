"""COLMAP's text formats for keypoints and matches."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cornerd.colmap.keypoints import Keypoints

SIFT_BYTES = 128
# Scale, orientation, and a SIFT descriptor that nothing reads, since the matches are given.
ORB_TAIL = b" 1 0" + b" 0" * SIFT_BYTES
# A photo has a million descriptor bytes, so their text is looked up, and the padding then dropped.
_BYTE_TEXTS = np.array([b" %d" % value for value in range(256)], "S4").view(np.uint32)


def _tails(keypoints: Keypoints) -> list[bytes]:
    if keypoints.descriptors.shape[1] != SIFT_BYTES:
        return [ORB_TAIL] * len(keypoints.positions)
    texts = _BYTE_TEXTS.take(keypoints.descriptors).view(f"S{4 * SIFT_BYTES}").ravel().tolist()
    rows = zip(keypoints.scales.tolist(), keypoints.radians.tolist(), texts, strict=True)
    return [b" %.3f %.4f%b" % row for row in rows]


def write_keypoints(path: Path, keypoints: Keypoints) -> None:
    rows = zip(*keypoints.positions.T.tolist(), _tails(keypoints), strict=True)
    lines = b"".join([b"%.3f %.3f%b\n" % row for row in rows]).translate(None, b"\0")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(b"%d %d\n%b" % (len(keypoints.positions), SIFT_BYTES, lines))


def write_matches(path: Path, pairs: Iterable[tuple[str, str, NDArray[Any]]]) -> None:
    with path.open("wb") as file:
        for first, second, matches in pairs:
            file.write(os.fsencode(f"{first} {second}\n"))
            file.write(b"%d %d\n" * len(matches) % tuple(matches.ravel().tolist()) + b"\n")
