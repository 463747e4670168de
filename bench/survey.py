"""Times cornerd-colmap from a folder of JPEGs to a verified database.db, phase by phase.

It first makes the photos: different 1080p views, as warped crops of the JPEGs in a folder. Flags
that it does not know go to the command. Run it with the package installed, or with
PYTHONPATH=python.
"""

import argparse
import functools
import math
import os
import re
import sqlite3
import subprocess
import sys
import tempfile
import threading
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing, suppress
from pathlib import Path
from typing import IO, Any

import cv2
import numpy as np
from numpy.typing import NDArray

from cornerd.folders import photos_in
from footprint import resident_mib

WIDTH, HEIGHT = 1920, 1080
# So many views show one site. Each site is a collage of its own, so that pairs across sites are
# unrelated but for a repeated patch here and there, as in a real survey.
VIEWS_PER_SITE = 50
SITE_SIZE = (2 * WIDTH, 3 * HEIGHT)
PATCH = 360
SAMPLE_SECONDS = 0.02
PHASE = re.compile(rb"(Features|Neighbours|Matches|Keypoints|Mapping): ")


@functools.cache
def source(path: Path) -> NDArray[Any]:
    picture = cv2.imread(str(path))
    if picture is None:
        raise SystemExit(f"{path} is not a picture.")
    return picture


@functools.lru_cache(1)
def site(sources: tuple[Path, ...], number: int) -> NDArray[Any]:
    random = np.random.default_rng([0, number])
    collage = np.empty((*SITE_SIZE[::-1], 3), np.uint8)
    square = np.array([[0, 0], [1, 0], [0, 1]], np.float32)
    for top in range(0, SITE_SIZE[1], PATCH):
        for left in range(0, SITE_SIZE[0], PATCH):
            picture = source(sources[random.integers(len(sources))])
            anchors = random.uniform((0, 0), picture.shape[1::-1]) + PATCH * (
                square * random.choice([-1, 1], 2) + random.uniform(-0.4, 0.4, (3, 2))
            )
            warp = cv2.getAffineTransform(anchors.astype(np.float32), square * PATCH)
            patch = cv2.warpAffine(picture, warp, (PATCH, PATCH), borderMode=cv2.BORDER_REFLECT)
            place = collage[top : top + PATCH, left : left + PATCH]
            place[:] = patch[: place.shape[0], : place.shape[1]]
    return collage


def make_photo(sources: tuple[Path, ...], folder: Path, count: int, number: int) -> None:
    cv2.setNumThreads(1)
    random = np.random.default_rng([1, number])
    frame = np.array([[0, 0], [WIDTH, 0], [WIDTH, HEIGHT], [0, HEIGHT]], np.float32)
    angle = random.uniform(-0.3, 0.3)
    turn = np.array([[math.cos(angle), math.sin(angle)], [-math.sin(angle), math.cos(angle)]])
    outline = (frame - frame.mean(axis=0) + random.uniform(-60, 60, (4, 2))) @ turn
    outline *= random.uniform(0.85, 1.15)
    outline += random.uniform(-outline.min(axis=0), SITE_SIZE - outline.max(axis=0))
    warp = cv2.getPerspectiveTransform(outline.astype(np.float32), frame)
    view = cv2.warpPerspective(site(sources, number // VIEWS_PER_SITE), warp, (WIDTH, HEIGHT))
    # The names scatter each site's views over the whole folder.
    name = number % VIEWS_PER_SITE * count + number // VIEWS_PER_SITE
    cv2.imwrite(str(folder / f"{name}.jpg"), view, [cv2.IMWRITE_JPEG_QUALITY, 90])


def make_photos(sources: tuple[Path, ...], folder: Path, count: int) -> None:
    folder.mkdir(parents=True)
    make = functools.partial(make_photo, sources, folder, count)
    with ProcessPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        for _ in pool.map(make, range(count), chunksize=VIEWS_PER_SITE // 2):
            pass


def follow(stream: IO[bytes], starts: dict[str, float], output: list[bytes]) -> None:
    """Notes when each progress bar first shows."""
    while text := os.read(stream.fileno(), 65536):
        output.append(text)
        for name in PHASE.findall(text):
            starts.setdefault(name.decode(), time.perf_counter())


def measure(words: list[str], other_pids: list[int]) -> None:
    starts = {"Start": time.perf_counter()}
    peaks: dict[str, float] = {}
    output: list[bytes] = []
    command = [sys.executable, "-m", "cornerd.colmap", *words]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as process:
        reader = threading.Thread(target=follow, args=(process.stderr, starts, output))
        reader.start()
        while process.poll() is None:
            phase = [*starts][-1]
            with suppress(OSError, StopIteration):  # The process has just ended.
                resident = sum(map(resident_mib, [process.pid, *other_pids]))
                peaks[phase] = max(peaks.get(phase, 0), resident)
            time.sleep(SAMPLE_SECONDS)
        times = [*starts.values(), time.perf_counter()]
        reader.join()
    if process.returncode:
        raise SystemExit(b"".join(output)[-2000:].decode(errors="replace"))
    for phase, begin, end in zip(starts, times, times[1:], strict=False):
        print(f"{phase:<12}{end - begin:7.1f} s{peaks.get(phase, math.nan):8.0f} MiB")
    print(f"{'In all':<12}{times[-1] - times[0]:7.1f} s{max(peaks.values()):8.0f} MiB")


def describe(workspace: Path) -> str:
    with closing(sqlite3.connect(workspace / "progress.sqlite")) as progress:
        (matched,) = progress.execute("SELECT count(*) FROM pairs").fetchone()
    with closing(sqlite3.connect(workspace / "database.db")) as database:
        photos, points = database.execute("SELECT count(*), avg(rows) FROM keypoints").fetchone()
        query = "SELECT count(*), avg(rows) FROM two_view_geometries"
        verified, inliers = database.execute(query).fetchone()
    return (
        f"{photos} photos of {points:.0f} points, {matched} pairs matched, {verified} verified "
        f"with {inliers:.0f} inliers, {(workspace / 'database.db').stat().st_size >> 20} MiB"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    add = parser.add_argument
    add("sources", type=Path, help="a folder of JPEGs")
    add("--count", type=int, default=1000, help="of photos (%(default)s)")
    add("--neighbors", default="20", help="for each photo (%(default)s)")
    add("--keep", type=Path, metavar="FOLDER", help="make the photos here, unless it exists")
    add("--url", action="append", default=[], help="a server, in place of the engine in process")
    add("--pid", type=int, action="append", default=[], help="of a server, to count its memory")
    options, flags = parser.parse_known_args()
    flags += [f"--url={url}" for url in options.url] or ["--in-process"]
    with tempfile.TemporaryDirectory() as scratch:
        photos, workspace = options.keep or Path(scratch, "photos"), Path(scratch, "workspace")
        if not photos.exists():
            make_photos(tuple(photos_in(options.sources)), photos, options.count)
        flags += ["--database", "--neighbors", options.neighbors]
        measure([str(photos), str(workspace), *flags], options.pid)
        print(describe(workspace))


if __name__ == "__main__":
    main()
