"""A folder's photos as requests to /v1/batch, with the outcomes that each would have alone."""

import io
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeAlias

import numpy as np

from cornerd.errors import CornerdError, CornerdWarning, ServerError, warn_of
from cornerd.exchanges import Exchange, get_info, post_for_npz
from cornerd.methods import Outcome, lies_with_photo, split_attached
from cornerd.pillow_files import format_of, readable_file
from cornerd.results import Features, image_outcome
from cornerd.uploads import Part, attached_parts

# Larger batches save the client nothing more, and cost memory on both sides.
MOST_PHOTOS = 32
MOST_BYTES = 16 << 20
MOST_CORNERS = 65_536
# A slow server gets single photos, so that batches bring no deadline nearer.
BATCH_SECONDS = 0.5
FILL_SHARE = 0.8
PART_HEADER_BYTES = 256
DEFAULT_CORNERS, DEFAULT_SIFT_CORNERS = 1000, 8192


File: TypeAlias = bytes | memoryview
FileOrError: TypeAlias = File | OSError | ServerError


def _read(photo: Path, space: memoryview) -> File:
    """The start of `space` if the file fits there, or else new bytes."""
    with io.FileIO(str(photo)) as file:
        size = 0
        while size < len(space):
            if not (count := file.readinto(space[size:])):
                return space[:size]
            size += count
        return b"".join((space, file.readall())) if size else file.readall()


def _photo_file(photo: Path, space: memoryview) -> FileOrError:
    try:
        file = _read(photo, space)
        return readable_file(bytes(file)) if format_of(file) else file
    except OSError as error:
        return OSError(error.errno, error.strerror, str(photo))
    except ServerError as error:
        return error


def _image_part(file: File) -> Part:
    return "image", ("", file)


def _send_alone(
    file: File, attached: Sequence[Part], parameters: Mapping[str, object]
) -> Exchange[Outcome]:
    try:
        reply = yield from post_for_npz("features", [_image_part(file), *attached], parameters)
    except ServerError as error:
        if lies_with_photo(error, not file):
            return error.with_traceback(None)  # Its frames would keep the photo in memory.
        raise
    return Features.from_reply(reply)


def send_photo(photo: Path, keywords: Mapping[str, object]) -> Exchange[Outcome]:
    file = _photo_file(photo, memoryview(bytearray()))
    if isinstance(file, Exception):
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
        self._size = self._most_photos = self._photos_that_fit = 1
        self._most_bytes = 0
        # New memory for each photo would cost more in page faults than all the rest together.
        self._spare_buffers: list[memoryview] = []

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
        self._most_bytes = max(0, min(MOST_BYTES, memory, body))

    def groups(self) -> Iterator[Group]:
        start = 0
        while names := self._names[start : start + min(self._size, self._photos_that_fit)]:
            start += len(names)
            yield Group([self._folder / name for name in names])

    def send(self, group: Group) -> Exchange[None]:
        try:
            buffer = self._spare_buffers.pop()
        except IndexError:
            buffer = np.empty(self._most_bytes, np.uint8).data
        try:
            for files in self._read_batches(group.photos, buffer):
                yield from self._send_batch(files, group)
        except CornerdError as error:
            group.failure = error
        self._spare_buffers.append(buffer)

    def _read_batches(
        self, photos: Sequence[Path], buffer: memoryview
    ) -> Iterator[list[FileOrError]]:
        """A batch's files are valid until the next batch is asked for."""
        files: list[FileOrError] = []
        total = used = 0
        for photo in photos:
            file = _photo_file(photo, buffer[used:])
            size = 0 if isinstance(file, Exception) else len(file) + PART_HEADER_BYTES
            if files and (total + size > self._most_bytes or len(files) >= self._size):
                yield files
                files, total = [], 0
                if not isinstance(file, memoryview):
                    used = 0
            files.append(file)
            total += size
            used += len(file) if isinstance(file, memoryview) else 0
        yield files

    def _send_batch(self, files: Sequence[FileOrError], group: Group) -> Exchange[None]:
        start = time.monotonic()
        parts = [_image_part(file) for file in files if not isinstance(file, Exception)]
        replies = {}
        if len(parts) > 1:
            try:
                reply = yield from post_for_npz("batch", parts + self._attached, self._parameters)
                replies = reply.entries("results")
            except CornerdError:
                self._most_photos = min(self._most_photos, len(parts) // 2)
        places = iter(range(len(parts)))
        for file in files:
            if isinstance(file, Exception):
                group.outcomes.append(file)
                continue
            entry = replies.get(next(places))
            found: Outcome | None = image_outcome(entry) if entry else None
            if not isinstance(found, Features):
                # Only alone does a photo show whether a refusal lies with it.
                found = yield from _send_alone(file, self._attached, self._parameters)
            group.outcomes.append(found)
        if parts:
            self._adapt(parts, time.monotonic() - start)

    def _adapt(self, parts: Sequence[Part], seconds: float) -> None:
        in_time = int(len(parts) * BATCH_SECONDS / max(seconds, 1e-6))
        self._size = max(1, min(in_time, 2 * self._size, self._most_photos))
        # Photos differ in size, so a group leaves room for larger ones rather than be split.
        size = sum(len(file) + PART_HEADER_BYTES for _, (_, file) in parts)
        self._photos_that_fit = max(1, int(FILL_SHARE * self._most_bytes * len(parts) / size))
