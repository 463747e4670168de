#!/usr/bin/env python3
"""How fast one Python process is through cornerd.Engine.

Run it with the package installed, or with PYTHONPATH=python.
"""

import argparse
import itertools
import shutil
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import PIL.Image
from numpy.typing import NDArray

from cornerd import Client, Engine
from cornerd.folders import photos_in
from cornerd.methods import Outcome

FRAME_SIZE = (752, 480)
FRAME_CORNERS = 200
PAUSE_SECONDS = 0.03
WARM_UP_CALLS = 50
# File systems allow only so many links to one file.
LINKS_PER_COPY = 30_000


def fill(folder: Path, photos: list[Path], count: int, copies: bool) -> Path:
    """Makes a folder of `count` files: each a copy of a photo, or a hard link to such a copy."""
    folder.mkdir()
    originals: dict[Path, Path] = {}
    for number, photo in enumerate(itertools.islice(itertools.cycle(photos), count)):
        path = folder / f"frame{number}{photo.suffix}"
        if copies or number // len(photos) % LINKS_PER_COPY == 0:
            originals[photo] = shutil.copyfile(photo, path)
        else:
            path.hardlink_to(originals[photo])
    return folder


def count_photos(results: Iterable[tuple[Path, Outcome]]) -> int:
    count = 0
    for path, found in results:
        if isinstance(found, Exception):
            raise SystemExit(f"{path}: {found}")
        count += 1
    return count


def folder_rate(work: Callable[[], int], cpu_clock: Callable[[], float], runs: int) -> str:
    """The median run's photos a second, listing included, and the CPU time for each."""
    measured = []
    for _ in range(runs):
        start, cpu_start = time.perf_counter(), cpu_clock()
        count = work()
        measured.append((count / (time.perf_counter() - start), (cpu_clock() - cpu_start) / count))
    measured.sort()
    rate, cpu_seconds = measured[runs // 2]
    spread = f"{measured[0][0]:,.0f} to {measured[-1][0]:,.0f}"
    return f"{rate:,.0f} photos/s ({spread}), {cpu_seconds * 1e6:.0f} us of CPU each"


def latencies(cornerd: Client | Engine, frame: NDArray[Any], calls: int, pause: float) -> str:
    milliseconds = []
    for call in range(-WARM_UP_CALLS, calls):
        if pause and call >= 0:
            time.sleep(pause)
        start = time.perf_counter()
        found = cornerd.features(frame, max_corners=FRAME_CORNERS)
        milliseconds.append((time.perf_counter() - start) * 1e3)
    median, p99 = np.percentile(milliseconds[WARM_UP_CALLS:], [50, 99])
    return f"median {median:.3f} ms, p99 {p99:.3f} ms, {len(found)} corners"


def report_latencies(cornerd: Client | Engine, folder: Path, options: argparse.Namespace) -> None:
    frame = np.array(PIL.Image.open(photos_in(folder)[0]).convert("L").resize(FRAME_SIZE))
    print(f"  back to back: {latencies(cornerd, frame, options.calls, 0)}")
    print(f"  30 ms apart:  {latencies(cornerd, frame, options.paused_calls, PAUSE_SECONDS)}")


def folder_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    add = parser.add_argument
    add("photos", type=Path, help="a folder of JPEGs")
    add("--fill", type=int, metavar="N", help="use a temporary folder of N links to the photos")
    add("--copies", action="store_true", help="fill it with copies rather than links")
    add("--runs", type=int, default=3, help="passes over the folder, of which the median counts")
    add("--calls", type=int, default=2000, help="calls back to back")
    add("--paused-calls", type=int, default=300, help="calls 30 ms apart")
    return parser


@contextmanager
def chosen_folder(options: argparse.Namespace) -> Iterator[Path]:
    photos = photos_in(options.photos)
    if not photos:
        raise SystemExit(f"{options.photos} has no photos.")
    if not options.fill:
        yield options.photos
        return
    with tempfile.TemporaryDirectory() as scratch:
        yield fill(Path(scratch, "photos"), photos, options.fill, options.copies)


def main() -> None:
    parser = folder_parser(__doc__)
    parser.add_argument(
        "--flag", action="append", default=[], metavar="NAME=VALUE", help="an Engine keyword"
    )
    options = parser.parse_args()
    flags = dict(flag.split("=", 1) for flag in options.flag)
    with chosen_folder(options) as folder, Engine(**flags) as engine:
        print(f"Engine on {engine.info()['device']}; the CPU time is the calling thread's")
        rate = folder_rate(
            lambda: count_photos(engine.folder(folder)), time.thread_time, options.runs
        )
        print(f"  folder:       {rate}")
        report_latencies(engine, options.photos, options)


if __name__ == "__main__":
    main()
