"""Finds every photo's features, unless they are stored already."""

import hashlib
import io
import json
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from tqdm import tqdm

from cornerd.colmap.headers import Header, read_header
from cornerd.colmap.reports import CannotExportError, report, report_skipped, some_of
from cornerd.colmap.servers import PATIENCE_MS, Servers
from cornerd.colmap.store import Store, Summary, key_for
from cornerd.errors import ServerError
from cornerd.folders import concurrently
from cornerd.methods import lies_with_photo
from cornerd.npz import read_reply

Arrays: TypeAlias = dict[str, NDArray[Any]]
"""Stored features, by the names of their npz members."""

# COLMAP ignores the EXIF orientation. ORB's grid spreads corners, which steadies the poses.
DETECTION: dict[str, dict[str, Any]] = {
    "sift": {"detector": "sift", "max_corners": 8192, "orientation": "stored"},
    "orb": {
        "detector": "orb",
        "max_corners": 8000,
        "orientation": "stored",
        "grid": "8x6",
        "subpixel": True,
    },
}
# Part of every stored key. Later releases give the same features, so an upgrade redoes no work.
FEATURES_SINCE = "1.0.0"
# COLMAP verifies no pair with fewer matches.
MIN_MATCHES = 15
# As many as /v1/pairs compares to choose neighbours.
PREVIEW_CORNERS = 512
# A well-textured photo has a corner in about so many pixels.
PIXELS_PER_CORNER = 150
_SCALARS = ("width", "height", "descriptor")
_COLUMNS = {"corners": "f4", "angles": "f4", "sizes": "f4", "levels": "u2", "descriptors": "u1"}


@dataclass(frozen=True, eq=False)
class Photo:
    path: Path
    name: str
    """Its path within the folder of photos."""
    key: str
    """Of its features in the store."""
    header: Header
    summary: Summary

    @property
    def size(self) -> tuple[int, int]:
        return self.summary.width, self.summary.height


def _npz(arrays: dict[str, Any]) -> bytes:
    """Unlike numpy.savez, this adds no Zip64 fields, so the quick reader of replies reads it."""
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for name, array in arrays.items():
            np.save(member := io.BytesIO(), array)
            archive.writestr(zipfile.ZipInfo(f"{name}.npy"), member.getbuffer())
    return file.getvalue()


def arrays_of(npz: bytes) -> Arrays:
    return {name: array for name, array in read_reply(npz).items() if name in _COLUMNS}


def _save(store: Store, key: str, found: dict[str, Any]) -> Summary:
    scalars = {name: found[name] for name in _SCALARS}
    columns = {
        name: np.asarray(found[name], dtype)
        for name, dtype in _COLUMNS.items()
        if found.get(name) is not None
    }
    scales = columns.get("sizes", columns.get("levels", np.empty(0))).astype(np.float32)
    largest = np.sort(np.argsort(-scales, kind="stable")[:PREVIEW_CORNERS])
    preview = {name: column[largest] for name, column in columns.items()}
    npz = _npz(scalars | columns)
    summary = Summary(found["width"], found["height"], len(found["corners"]), len(npz))
    store.save_features(key, summary, _npz(scalars | preview), npz)
    return summary


def _released_features(text: bytes) -> dict[str, Any]:
    found: dict[str, Any] = json.loads(text)
    descriptors = np.frombuffer(bytes.fromhex("".join(found["descriptors"])), np.uint8)
    return found | {"descriptors": descriptors.reshape(-1, found["descriptor_bytes"])}


def find_masks(masks: Path | None, names: Sequence[str]) -> dict[str, Path]:
    """One file for all photos, or in a folder `a.jpg.png` or `a.png` for `a.jpg`, as in COLMAP."""
    if masks is None:
        return {}
    if masks.is_file():
        return dict.fromkeys(names, masks)
    if not masks.is_dir():
        raise CannotExportError(f"--masks {masks} is neither a file nor a folder.")
    found = {}
    for name in names:
        for mask in (masks / f"{name}.png", (masks / name).with_suffix(".png")):
            if mask.exists():
                found[name] = mask
                break
    if not found:
        raise CannotExportError(f"{masks} has no mask for any photo, such as {names[0]}.png.")
    if unmasked := [name for name in names if name not in found]:
        report(f"These photos have no mask, and are used whole: {some_of(unmasked)}.")
    return found


@dataclass
class Detector:
    servers: Servers
    store: Store
    settings: dict[str, Any]
    masks: dict[str, Path]

    def detect(self, folder: Path, names: Sequence[str]) -> list[Photo]:
        """Returns the photos that have enough features, and reports the others."""
        photos: list[Photo] = []
        outcomes = concurrently(
            lambda name: self._photo(folder / name, name), names, self.servers.small_calls
        )
        for name, outcome in tqdm(outcomes, total=len(names), desc="Features", unit="photo"):
            if isinstance(outcome, Photo):
                if not photos:
                    self.store.save_note("detector", self.settings["detector"])
                photos.append(outcome)
            else:
                report_skipped(folder / name, outcome)
        self._report_sparse(photos)
        return photos

    def _photo(self, path: Path, name: str) -> Photo | str:
        """The photo, or why it is of no use."""
        try:
            content = path.read_bytes()
            mask = self.masks[name].read_bytes() if name in self.masks else None
        except OSError as error:
            return str(error.strerror if error.filename == str(path) else error)
        if mask == b"":
            return f"Its mask, {self.masks[name]}, is empty."
        digests = [hashlib.sha256(file).hexdigest() for file in (content, mask) if file is not None]
        key = key_for(*digests, FEATURES_SINCE, self.settings)
        try:
            summary = self.store.summary(key) or _save(
                self.store, key, self._features(key, content, mask)
            )
        except ServerError as error:
            if lies_with_photo(error, not content):
                return str(error)
            raise
        if summary.corners < MIN_MATCHES:
            return f"It has only {summary.corners} corners."
        return Photo(path, name, key, read_header(content), summary)

    def _features(self, key: str, content: bytes, mask: bytes | None) -> dict[str, Any]:
        if released := self.store.result(key):
            return _released_features(released)
        settings = {**self.settings, "timeout_ms": PATIENCE_MS}
        return vars(self.servers.call(lambda to: to.features(content, mask=mask, **settings)))

    def _report_sparse(self, photos: Sequence[Photo]) -> None:
        def is_sparse(photo: Photo) -> bool:
            width, height, corners, _ = photo.summary
            expected = min(self.settings["max_corners"], width * height / PIXELS_PER_CORNER)
            return bool(2 * corners < expected) and photo.name not in self.masks

        if sparse := [f"{p.name} ({p.summary.corners})" for p in photos if is_sparse(p)]:
            remedies = [] if "equalize" in self.settings else ["--equalize clahe"]
            if self.settings["detector"] == "orb":
                remedies.append("a lower --fast-threshold")
            report(
                f"These photos have few corners, of {self.settings['max_corners']} asked for: "
                f"{some_of(sparse)}."
                + (f" If their contrast is low, try {' or '.join(remedies)}." if remedies else "")
            )
