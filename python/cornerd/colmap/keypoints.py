"""A photo's stored features as COLMAP's keypoints."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cornerd.colmap.cameras import PIXEL_CENTRE
from cornerd.colmap.photos import arrays_of

ORB_SCALE_FACTOR = 1.2
# ORB finds one corner on several levels. Each would become a 3D point of its own.
MERGE_PX = 1


@dataclass(frozen=True)
class Keypoints:
    positions: NDArray[np.float64]
    scales: NDArray[np.floating[Any]]
    radians: NDArray[np.float32]
    descriptors: NDArray[np.uint8]
    merged_into: NDArray[np.int32] | None
    """Each stored corner's keypoint, where corners were merged."""


def _close_pairs(corners: NDArray[Any]) -> list[list[int]]:
    """Rows of a later corner and an earlier one within MERGE_PX of it, in order."""
    order = np.argsort(corners[:, 0], kind="stable")
    x, y = corners[order].astype(float).T
    found = [np.empty((0, 2), int)]
    for step in range(1, len(order)):
        across = x[step:] - x[:-step]
        if across.min() > MERGE_PX:
            break
        (close,) = np.nonzero(across**2 + (y[step:] - y[:-step]) ** 2 <= MERGE_PX**2)
        found.append(np.column_stack([order[close], order[close + step]]))
    return sorted(np.sort(np.concatenate(found), axis=1)[:, ::-1].tolist())


def _representatives(corners: NDArray[Any]) -> NDArray[np.intp]:
    """For each corner, the first one near it that stays, which is of the finest level."""
    chosen = list(range(len(corners)))
    for later, earlier in _close_pairs(corners):
        if chosen[later] == later and chosen[earlier] == earlier:
            chosen[later] = earlier
    return np.array(chosen)


def load_keypoints(npz: bytes, merge_orb: bool) -> Keypoints:
    arrays = arrays_of(npz)
    merged_into = None
    if merge_orb and "levels" in arrays:
        kept, numbers = np.unique(_representatives(arrays["corners"]), return_inverse=True)
        arrays = {name: column[kept] for name, column in arrays.items()}
        merged_into = numbers.astype(np.int32)
    return Keypoints(
        arrays["corners"].astype(float) + PIXEL_CENTRE,
        arrays["sizes"] / 2 if "sizes" in arrays else ORB_SCALE_FACTOR ** arrays["levels"],
        np.radians(arrays["angles"]),
        arrays["descriptors"],
        merged_into,
    )


def between_keypoints(
    matches: NDArray[np.int32], a: NDArray[np.int32] | None, b: NDArray[np.int32] | None
) -> NDArray[np.int32]:
    """Matches of stored corners, given each side's `merged_into`. A keypoint keeps its first."""
    if a is None or b is None:
        return matches
    matches = np.column_stack([a[matches[:, 0]], b[matches[:, 1]]])
    for side in (0, 1):
        matches = matches[np.sort(np.unique(matches[:, side], return_index=True)[1])]
    return matches
