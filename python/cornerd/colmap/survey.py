"""Finds every photo's features and every pair's matches, skipping what is stored already."""

import hashlib
import json
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from tqdm import tqdm

from cornerd.colmap.store import Store, key_for
from cornerd.folders import concurrently
from cornerd.methods import Methods
from cornerd.results import Features

# COLMAP verifies no pair with fewer matches.
MIN_MATCHES = 15
# The longest deadline: on a small server, requests sent at once wait for each other.
PATIENCE_MS = 600_000
# Part of every stored key. Later releases give the same features, so an upgrade redoes no work.
FEATURES_SINCE = "1.0.0"


@dataclass(frozen=True)
class Photo:
    path: Path
    key: str


Pair: TypeAlias = tuple[Photo, Photo]


def pairs_of(photos: Sequence[Photo], window: int | None) -> Iterator[Pair]:
    """Each photo with the next `window`, or with all that follow."""
    for index, first in enumerate(photos):
        for second in photos[index + 1 : index + 1 + (window or len(photos))]:
            yield first, second


def report_skipped(path: Path, reason: object) -> None:
    tqdm.write(f"Skipped {path}: {reason}", file=sys.stderr)


@dataclass
class Survey:
    client: Methods
    store: Store
    detection: dict[str, Any]
    matching: dict[str, Any]

    def detect(self, paths: Sequence[Path]) -> list[Photo]:
        """Returns the photos that the server could read, and reports the others."""
        photos: list[Photo] = []
        with tqdm(total=len(paths), desc="Features", unit="photo") as bar:

            def missing() -> Iterator[Photo]:
                for photo in self._identify(paths):
                    photos.append(photo)
                    if photo.key in self.store:
                        bar.update()
                    else:
                        yield photo

            for photo, found in concurrently(self._features, missing(), self.client.connections):
                if isinstance(found, Features):
                    self.store[photo.key] = found.to_json().encode()
                else:
                    report_skipped(photo.path, found)
                bar.update()
        return [photo for photo in photos if photo.key in self.store]

    def match(self, photos: Sequence[Photo], window: int | None) -> None:
        total = sum(1 for _ in pairs_of(photos, window))
        with tqdm(total=total, desc="Matches", unit="pair") as bar:

            def missing() -> Iterator[tuple[str, bytes, bytes]]:
                for a, b in pairs_of(photos, window):
                    if (key := self._pair_key(a, b)) in self.store:
                        bar.update()
                    else:
                        yield key, self.store[a.key], self.store[b.key]

            for (key, *_), found in concurrently(self._match, missing(), self.client.connections):
                self.store[key] = found
                bar.update()

    def features_of(self, photo: Photo) -> dict[str, Any]:
        return dict(json.loads(self.store[photo.key]))

    def matches_of(self, a: Photo, b: Photo) -> NDArray[np.int32]:
        return np.frombuffer(self.store[self._pair_key(a, b)], "<i4").reshape(-1, 2)

    def _identify(self, paths: Sequence[Path]) -> Iterator[Photo]:
        for path in paths:
            try:
                digest = hashlib.sha256(path.read_bytes()).hexdigest()
            except OSError as error:
                report_skipped(path, error.strerror)
            else:
                yield Photo(path, key_for(digest, FEATURES_SINCE, self.detection))

    def _pair_key(self, a: Photo, b: Photo) -> str:
        return key_for(a.key, b.key, self.matching)

    def _features(self, photo: Photo) -> Features | Exception:
        return self.client.features_or_error(photo.path, timeout_ms=PATIENCE_MS, **self.detection)

    def _match(self, job: tuple[str, bytes, bytes]) -> bytes:
        _, a, b = job
        found = self.client.match(a, b, timeout_ms=PATIENCE_MS, **self.matching)
        return found.matches.astype("<i4").tobytes()
