"""How fast one Python process is through cornerd.Engine, and with --url through cornerd.Client.

Run it with the package installed, or with PYTHONPATH=python.
"""

import argparse
import itertools
import shutil
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
import PIL.Image
from numpy.typing import NDArray

from cornerd import Client, Engine
from cornerd.folders import photos_in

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


def folder_rate(cornerd: Client | Engine, folder: Path) -> tuple[float, float]:
    """Photos a second, listing included, and the microseconds of this thread's CPU for each."""
    start, thread_start, count = time.perf_counter(), time.thread_time(), 0
    for path, found in cornerd.folder(folder):
        if isinstance(found, Exception):
            raise SystemExit(f"{path}: {found}")
        count += 1
    return count / (time.perf_counter() - start), (time.thread_time() - thread_start) / count * 1e6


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


def report(
    cornerd: Client | Engine, folder: Path, frame: NDArray[Any], options: argparse.Namespace
) -> None:
    print(f"{type(cornerd).__name__} on {cornerd.info()['device']}")
    runs = sorted(folder_rate(cornerd, folder) for _ in range(options.runs))
    rate, thread_microseconds = runs[len(runs) // 2]
    print(
        f"  folder:       {rate:,.0f} photos/s ({runs[0][0]:,.0f} to {runs[-1][0]:,.0f}), "
        f"{thread_microseconds:.0f} us each on the calling thread"
    )
    print(f"  back to back: {latencies(cornerd, frame, options.calls, 0)}")
    print(f"  30 ms apart:  {latencies(cornerd, frame, options.paused_calls, PAUSE_SECONDS)}")


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("photos", type=Path, help="a folder of JPEGs")
    add("--fill", type=int, metavar="N", help="use a temporary folder of N links to the photos")
    add("--copies", action="store_true", help="fill it with copies rather than links")
    add("--url", help="also measure Client, against this server")
    add("--client-fill", type=int, default=2000, metavar="N", help="the most to fill for Client")
    add("--runs", type=int, default=3, help="passes over the folder, of which the median counts")
    add("--calls", type=int, default=2000, help="calls back to back")
    add("--paused-calls", type=int, default=300, help="calls 30 ms apart")
    add("--flag", action="append", default=[], metavar="NAME=VALUE", help="an Engine keyword")
    return parser.parse_args()


def main() -> None:
    options = parse_arguments()
    photos = photos_in(options.photos)
    if not photos:
        raise SystemExit(f"{options.photos} has no photos.")
    frame = np.array(PIL.Image.open(photos[0]).convert("L").resize(FRAME_SIZE))
    with tempfile.TemporaryDirectory() as scratch:

        def folder(name: str, count: int) -> Path:
            if not count:
                return Path(options.photos)
            return fill(Path(scratch, name), photos, count, options.copies)

        with Engine(**dict(flag.split("=", 1) for flag in options.flag)) as engine:
            report(engine, folder("engine", options.fill), frame, options)
        if options.url:
            count = min(options.fill or 0, options.client_fill)
            with Client(options.url) as client:
                report(client, folder("client", count), frame, options)


if __name__ == "__main__":
    main()
