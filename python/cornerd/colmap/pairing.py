"""Chooses pairs of photos without looking at them: by their order, their place or a list."""

import codecs
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from cornerd.colmap.reports import CannotExportError

PairList: TypeAlias = NDArray[np.int32]
"""Rows of two positions in the list of photos."""

ROWS_AT_ONCE = 256


def union(*lists: PairList) -> PairList:
    """Each pair once, with its earlier photo first, in order."""
    pairs = np.sort(np.concatenate(lists), axis=1).astype(np.int64)
    pairs = pairs[pairs[:, 0] != pairs[:, 1]]
    packed = np.unique(pairs[:, 0] << 32 | pairs[:, 1])
    return np.column_stack([packed >> 32, packed & 0xFFFFFFFF]).astype(np.int32)


def with_partners(partners: NDArray[np.integer[Any]]) -> PairList:
    """Photo i with each photo in row i, where -1 stands for none."""
    rows, columns = np.nonzero(partners >= 0)
    return np.column_stack([rows, partners[rows, columns]]).astype(np.int32)


def within_window(count: int, window: int) -> PairList:
    """Each photo with the next `window`."""
    following = np.arange(count)[:, None] + np.arange(1, min(window, count) + 1)
    return with_partners(np.where(following < count, following, -1))


def nearest_by_gps(positions: Mapping[int, Sequence[float]], count: int) -> PairList:
    """Each photo with the `count` that were taken nearest to it, whatever their altitudes."""
    north, east = np.radians([position[:2] for position in positions.values()]).T
    points = np.column_stack(
        [np.cos(north) * np.cos(east), np.cos(north) * np.sin(east), np.sin(north)]
    )
    # In order along the survey's longest axis, a photo's nearest all lie in a short run.
    along = points[:, np.ptp(points, axis=0).argmax()]
    order = np.argsort(along, kind="stable")
    points, along, photos = points[order], along[order], np.array(list(positions))[order]
    count = min(count, len(photos) - 1)

    def squared_distances(rows: slice, columns: slice) -> NDArray[np.float64]:
        steps = (points[rows, axis, None] - points[columns, axis] for axis in range(3))
        return np.asarray(sum(step**2 for step in steps))

    pairs = []
    for start in range(0, len(photos), ROWS_AT_ONCE):
        rows = slice(start, start + ROWS_AT_ONCE)
        sample = slice(max(0, start - count), rows.stop + count)
        radius = np.sqrt(np.partition(squared_distances(rows, sample), count)[:, count].max())
        low, high = np.searchsorted(along, [along[start] - radius, along[rows][-1] + radius])
        run = slice(min(low, sample.start), max(high, sample.stop))
        distances = squared_distances(rows, run)
        # Photos from one spot go by their order, and none is its own partner.
        steps = abs(photos[rows, None] - photos[run])
        nearest = np.lexsort((steps, distances))[:, 1 : count + 1]
        pairs.append(np.column_stack([photos[rows].repeat(count), photos[run][nearest].ravel()]))
    return np.concatenate(pairs).astype(np.int32)


def _readings(line: str, spellings: Mapping[str, str]) -> Iterator[tuple[str, str]]:
    """Names may hold spaces and commas themselves, so every cut is tried."""

    def photo(text: str) -> str | None:
        plain = text.strip("\"'").replace("\\", "/").removeprefix("./")
        return spellings.get(text) or spellings.get(plain)

    for cut in re.finditer(r"\s*[\s,;]\s*", line):
        if (first := photo(line[: cut.start()])) and (second := photo(line[cut.end() :])):
            yield first, second


def read_pair_list(path: Path, spellings: Mapping[str, str]) -> list[tuple[str, str]]:
    """Reads two names a line, as COLMAP does. `spellings` leads from any form to a photo's name."""
    content = path.read_bytes()
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        text = content.decode("utf-16", errors="replace")
    else:
        text = content.decode("utf-8-sig", errors="surrogateescape")
    pairs = []
    for number, line in enumerate(map(str.strip, text.splitlines()), 1):
        readings = set(_readings(line, spellings))
        if len(readings) == 1:
            pairs.append(readings.pop())
        elif readings:
            raise CannotExportError(
                f"{path}, line {number}: {line!r} can be cut into two names in several ways. "
                "Put each in quotes."
            )
        elif line and not line.startswith("#"):
            raise CannotExportError(
                f"{path}, line {number}: {line!r} is not the names of two photos, "
                f"as in {next(iter(spellings.values()))!r}."
            )
    return pairs
