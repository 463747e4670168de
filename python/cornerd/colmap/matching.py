"""Matches and verifies pairs of photos, unless they are stored already."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from tqdm import tqdm

from cornerd.colmap.cameras import ColmapCamera
from cornerd.colmap.grouping import groups_of
from cornerd.colmap.pairing import PairList
from cornerd.colmap.photos import Photo
from cornerd.colmap.servers import PATIENCE_MS, Servers
from cornerd.colmap.store import PairRow, Store, key_for
from cornerd.errors import ServerError
from cornerd.folders import concurrently

# These bound a call's memory on a GPU, and on a CPU the work that an interrupt loses.
MAX_PAIRS_ON_GPU = 1024
MAX_PAIRS_ON_CPU = 128
UNRELATED: PairRow = (None, None, None)
_PAIRS_AT_ONCE = 65536


@dataclass(frozen=True)
class Verified:
    """The matches between photos `a` and `b`, which a model supports."""

    a: int
    b: int
    matches: NDArray[np.int32]
    inliers: NDArray[np.bool_]
    model: NDArray[np.float64]
    """A fundamental matrix's 9 numbers, or an essential one's, its rotation's and translation's."""


Rows: TypeAlias = dict[tuple[int, int], PairRow]


def each_pair(pairs: PairList) -> Iterator[list[int]]:
    for start in range(0, len(pairs), _PAIRS_AT_ONCE):
        yield from pairs[start : start + _PAIRS_AT_ONCE].tolist()


def _verified(a: int, b: int, row: PairRow | None) -> Verified | None:
    if row is None or row[0] is None:
        return None
    model, inliers, matches = row
    return Verified(
        a,
        b,
        np.frombuffer(matches, "<i4").reshape(-1, 2),
        np.frombuffer(inliers, np.bool_),
        np.frombuffer(model, "<f8"),
    )


class Matcher:
    def __init__(
        self,
        servers: Servers,
        store: Store,
        cameras: dict[Photo, ColmapCamera],
        settings: dict[str, Any],
    ) -> None:
        self._servers = servers
        self._store = store
        self._photos = list(cameras)
        self._settings = settings
        self._calibrations = [
            camera.as_calibration() if camera.calibrated else b"" for camera in cameras.values()
        ]
        # A pair is stored under two of these, which stand for all that decides its result.
        self.ids = [
            int(key_for(photo.key, calibration.decode(), settings)[:15], 16)
            for photo, calibration in zip(self._photos, self._calibrations, strict=True)
        ]

    def stored(self, a: int, b: int) -> Verified | None:
        return _verified(a, b, self._store.pair(self.ids[a], self.ids[b]))

    def released_matches(self, a: int, b: int) -> NDArray[np.int32] | None:
        """What release 1.0.0 stored for a pair, which it did not verify."""
        found = self._store.result(
            key_for(self._photos[a].key, self._photos[b].key, self._settings)
        )
        return None if found is None else np.frombuffer(found, "<i4").reshape(-1, 2)

    def verify(self, pairs: PairList) -> Iterator[Verified]:
        """Yields the pairs that have a model, as they become known."""
        missing = np.zeros(len(pairs), bool)
        with tqdm(total=len(pairs), desc="Matches", unit="pair") as bar:
            for number, (a, b) in enumerate(each_pair(pairs)):
                if (row := self._store.pair(self.ids[a], self.ids[b])) is None:
                    missing[number] = True
                    continue
                bar.update()
                if found := _verified(a, b, row):
                    yield found
            groups = self._groups(pairs[missing])
            for group, rows in concurrently(self._match, groups, self._servers.large_calls):
                bar.update(len(group))
                yield from filter(None, (_verified(a, b, row) for (a, b), row in rows.items()))

    def _groups(self, pairs: PairList) -> Iterator[PairList]:
        servers = self._servers
        max_photos = servers.images_per_call(max(photo.summary.size for photo in self._photos))
        max_pairs = min(
            MAX_PAIRS_ON_GPU if servers.on_gpu else MAX_PAIRS_ON_CPU,
            servers.limit("max_pairs"),
            # Even a small survey gives every server a share.
            math.ceil(len(pairs) / (2 * servers.large_calls)),
        )
        return groups_of(pairs, max_photos, max_pairs)

    def _match(self, group: PairList) -> Rows:
        pairs = [(a, b) for a, b in group.tolist()]
        calibrated = [(a, b) for a, b in pairs if self._calibrations[a] and self._calibrations[b]]
        rows = self._fit(calibrated, "essential")
        # A camera that only turned or hardly moved, or a flat scene, settles no essential matrix,
        # yet its matches are good.
        rows |= self._fit([pair for pair in pairs if pair not in rows], "fundamental")
        self._store.save_pairs(
            (self.ids[a], self.ids[b], rows.get((a, b), UNRELATED)) for a, b in pairs
        )
        return rows

    def _fit(self, pairs: Sequence[tuple[int, int]], model: str) -> Rows:
        if not pairs:
            return {}
        members = sorted({photo for pair in pairs for photo in pair})
        settings = {**self._settings, "model": model, "timeout_ms": PATIENCE_MS}
        if model == "essential":
            calibrations = [self._calibrations[member] for member in members]
            settings["calibration"] = calibrations if len({*calibrations}) > 1 else calibrations[0]
            settings["undistort"] = "points"
        images = [self._store.features(self._photos[member].key) for member in members]
        listed = np.searchsorted(members, pairs)
        try:
            found = self._servers.call(lambda to: to.pairs(images, pairs=listed, **settings))
        except ServerError as error:
            # How much memory and time the matches need shows only now.
            if error.kind not in ("too-large", "deadline") or len(pairs) == 1:
                raise
            del images
            half = len(pairs) // 2
            return self._fit(pairs[:half], model) | self._fit(pairs[half:], model)
        for outcome in found.features:
            if isinstance(outcome, ServerError):
                raise outcome
        rows: Rows = {}
        for pair in found.pairs:
            assert pair.model
            parts = (pair.model.matrix, pair.model.rotation, pair.model.translation)
            rows[members[pair.a], members[pair.b]] = (
                b"".join(np.asarray(part, "<f8").tobytes() for part in parts if part is not None),
                pair.model.inliers.tobytes(),
                np.asarray(pair.matches, "<i4").tobytes(),
            )
        return rows
