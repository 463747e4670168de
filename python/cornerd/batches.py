"""A folder's photos as requests to /v1/batch, with the outcomes that each would have alone."""

import os
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from cornerd.errors import CornerdError, CornerdWarning, ServerError, warn_of
from cornerd.exchanges import Exchange, get_info, post_for_npz
from cornerd.methods import Outcome, lies_with_photo, split_attached
from cornerd.pillow_files import readable_file
from cornerd.results import Features, image_outcome
from cornerd.uploads import Part, attached_parts

# Larger batches save the client nothing more, and cost memory on both sides.
MOST_PHOTOS = 32
MOST_BYTES = 16 << 20
MOST_CORNERS = 65_536
# A slow server gets single photos, so that batches bring no deadline nearer.
BATCH_SECONDS = 0.5
PART_HEADER_BYTES = 256
DEFAULT_CORNERS, DEFAULT_SIFT_CORNERS = 1000, 8192


def _read(photo: Path) -> bytes:
    """Path.read_bytes() makes twice the system calls, after each of which it waits for the GIL."""
    file = os.open(photo, os.O_RDONLY | getattr(os, "O_BINARY", 0))
    try:
        size = os.fstat(file).st_size
        content = os.read(file, size + 1)
        if len(content) != size:  # It is a pipe, is being written, or is too large for one call.
            content += b"".join(iter(lambda: os.read(file, MOST_BYTES), b""))
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(photo)) from None
    finally:
        os.close(file)
    return content


def _photo_file(photo: Path) -> bytes | OSError | ServerError:
    try:
        return readable_file(_read(photo))
    except (OSError, ServerError) as error:
        return error


def _image_part(file: bytes) -> Part:
    return "image", ("", file)


def _send_alone(
    file: bytes, attached: Sequence[Part], parameters: Mapping[str, object]
) -> Exchange[Outcome]:
    try:
        reply = yield from post_for_npz("features", [_image_part(file), *attached], parameters)
    except ServerError as error:
        if lies_with_photo(error, not file):
            return error.with_traceback(None)  # Its frames would keep the photo in memory.
        raise
    return Features.from_reply(reply)


def send_photo(photo: Path, keywords: Mapping[str, object]) -> Exchange[Outcome]:
    file = _photo_file(photo)
    if not isinstance(file, bytes):
        return file
    attached, parameters = split_attached(keywords)
    return (yield from _send_alone(file, attached_parts(attached), parameters))


def _most_corners(parameters: Mapping[str, object]) -> int:
    with suppress(ValueError):
        return max(1, int(str(parameters.get("max_corners"))))
    is_sift = "sift" in f"{parameters.get('detector')} {parameters.get('descriptor')}".lower()
    return DEFAULT_SIFT_CORNERS if is_sift else DEFAULT_CORNERS


@dataclass
class Group:
    """Consecutive photos, which one connection works through."""

    photos: Sequence[Path]
    outcomes: list[Outcome] = field(default_factory=list)
    warnings: list[CornerdWarning] = field(default_factory=list)
    """Held for the thread or task that takes the results."""
    failure: CornerdError | None = None
    """What kept the remaining photos from an outcome."""

    def results(self) -> Iterator[tuple[Path, Outcome]]:
        warn_of(self.warnings)
        yield from zip(self.photos, self.outcomes, strict=False)
        if self.failure:
            raise self.failure


class Batches:
    """Batches start at one photo, and grow while the server answers them quickly.

    The exchanges of several groups may run at once, on any threads.
    """

    def __init__(
        self, folder: Path, names: Sequence[str], keywords: Mapping[str, object], connections: int
    ) -> None:
        self._folder, self._names, self._connections = folder, names, connections
        self._sources, self._parameters = split_attached(keywords)
        self._attached: list[Part] = []
        self._size = self._most_photos = 1
        self._most_bytes = 0

    def prepare(self) -> Exchange[None]:
        """Reads what goes with every photo, and the server's limits if batches are of use."""
        self._attached = attached_parts(self._sources)
        # A small folder still keeps every connection busy.
        share = len(self._names) // (2 * self._connections)
        # The route takes neither a mask nor points.
        if share < 2 or any(name != "camera" for name, _ in self._attached):
            return
        try:
            limits = (yield from get_info())["limits"]
        except ServerError:  # A proxy may pass on only some routes.
            return
        corners = min(MOST_CORNERS, limits["max_batch_corners"]) // _most_corners(self._parameters)
        self._most_photos = max(1, min(MOST_PHOTOS, share, limits["max_batch_images"], corners))
        # Most of the server's memory is left for pixels, and for other clients.
        memory = limits["host_memory"] // (8 * self._connections)
        attached = sum(len(file) + PART_HEADER_BYTES for _, (_, file) in self._attached)
        body = limits["max_body_bytes"] - attached - PART_HEADER_BYTES
        self._most_bytes = min(MOST_BYTES, memory, body)

    def groups(self) -> Iterator[Group]:
        start = 0
        while names := self._names[start : start + self._size]:
            start += len(names)
            yield Group([self._folder / name for name in names])

    def send(self, group: Group) -> Exchange[None]:
        try:
            for files in self._read_batches(group.photos):
                yield from self._send_batch(files, group)
        except CornerdError as error:
            group.failure = error

    def _read_batches(
        self, photos: Sequence[Path]
    ) -> Iterator[list[bytes | OSError | ServerError]]:
        files: list[bytes | OSError | ServerError] = []
        total = 0
        for file in map(_photo_file, photos):
            size = len(file) + PART_HEADER_BYTES if isinstance(file, bytes) else 0
            if files and (total + size > self._most_bytes or len(files) >= self._size):
                yield files
                files, total = [], 0
            files.append(file)
            total += size
        yield files

    def _send_batch(
        self, files: Sequence[bytes | OSError | ServerError], group: Group
    ) -> Exchange[None]:
        start = time.monotonic()
        parts = [_image_part(file) for file in files if isinstance(file, bytes)]
        replies = {}
        if len(parts) > 1:
            try:
                reply = yield from post_for_npz("batch", parts + self._attached, self._parameters)
                replies = reply.entries("results")
            except CornerdError:
                self._most_photos = min(self._most_photos, len(parts) // 2)
        places = iter(range(len(parts)))
        for file in files:
            if not isinstance(file, bytes):
                group.outcomes.append(file)
                continue
            entry = replies.get(next(places))
            found: Outcome | None = image_outcome(entry) if entry else None
            if not isinstance(found, Features):
                # Only alone does a photo show whether a refusal lies with it.
                found = yield from _send_alone(file, self._attached, self._parameters)
            group.outcomes.append(found)
        if parts:
            self._adapt(len(parts), time.monotonic() - start)

    def _adapt(self, photos: int, seconds: float) -> None:
        in_time = int(photos * BATCH_SECONDS / max(seconds, 1e-6))
        self._size = max(1, min(in_time, 2 * photos, self._most_photos))
