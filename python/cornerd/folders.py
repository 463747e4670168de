"""Finding the photos in a folder, and working through many things at once."""

import os
import re
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar

from cornerd import pillow_files

# The last three rows are for the server to refuse by name, so that none is left out in silence.
PHOTO_SUFFIXES = {
    *(".jpg", ".jpeg", ".jpe", ".jfif", ".mpo", ".png", ".pgm", ".ppm", ".pnm"),
    *pillow_files.SUFFIXES,
    *(".avif", ".exr", ".gif", ".heic", ".heif", ".hif", ".j2k", ".jp2", ".jxl", ".pbm", ".tga"),
    *(".3fr", ".arw", ".cr2", ".cr3", ".crw", ".dng", ".gpr", ".iiq", ".nef", ".nrw"),
    *(".orf", ".pef", ".raf", ".raw", ".rw2", ".rwl", ".srw", ".x3f"),
}
_NUMBER = re.compile("[0-9]+")

Item = TypeVar("Item")
Result = TypeVar("Result")


def _sortable_number(match: re.Match[str]) -> str:
    """Sorts before any character of a name, and a number of fewer digits before one of more."""
    digits = match[0].lstrip("0")
    return f"\0{chr(len(digits))}{digits}"


def _names_below(root: Path, suffixes: tuple[str, ...]) -> Iterator[str]:
    """Linked folders come last, and count only if they lead somewhere new that is not above."""
    seen = {str(above) for above in root.resolve().parents}
    folders = deque([(str(root), "")])
    while folders:
        folder, prefix = folders.popleft()
        if (real := os.path.realpath(folder)) in seen:
            continue
        seen.add(real)
        links = []
        with os.scandir(folder) as entries:
            for entry in entries:
                name = entry.name
                if name.startswith("."):
                    continue
                if entry.is_dir(follow_symlinks=False):
                    folders.appendleft((entry.path, f"{prefix}{name}/"))
                elif entry.is_symlink() and Path(entry.path).is_dir():
                    links.append((entry.path, f"{prefix}{name}/"))
                elif name.lower().endswith(suffixes):
                    yield prefix + name
        folders.extend(sorted(links))


def photo_names(folder: Path) -> list[str]:
    """As `photos_in`, but relative to `folder` and as text, which is several times faster."""
    names = sorted(_names_below(folder, tuple(PHOTO_SUFFIXES)))
    return sorted(names, key=lambda name: _NUMBER.sub(_sortable_number, name.casefold()))


def photos_in(folder: Path) -> list[Path]:
    """The photos in and below `folder`, but for hidden ones. frame2 comes before frame10."""
    return [folder / name for name in photo_names(folder)]


def concurrently(
    work: Callable[[Item], Result], items: Iterable[Item], threads: int
) -> Generator[tuple[Item, Result], None, None]:
    """Yields each item and its result in order. Only a few are in hand at once, however many."""
    pending: deque[tuple[Item, Future[Result]]] = deque()
    pool = ThreadPoolExecutor(threads)
    try:
        for item in items:
            pending.append((item, pool.submit(work, item)))
            while pending and (len(pending) >= 2 * threads or pending[0][1].done()):
                oldest, future = pending.popleft()
                yield oldest, future.result()
        for item, future in pending:
            yield item, future.result()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
