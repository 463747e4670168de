"""How long cornerd.Tracker takes for a frame, pixels in to points out, and whether memory grows.

Run it with the package installed, or with PYTHONPATH=python.
"""

import argparse
import math
import mmap
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import PIL.Image
from numpy.typing import NDArray

from cornerd import Client, Engine, Tracker

WIDTH, HEIGHT = 752, 480
LOOP_FRAMES = 120
DISPARITY = 12
PAUSE_SECONDS = 0.03
CAMERAS = 4
# The quality is low so that any photo has a thousand corners.
SETTINGS: dict[str, Any] = {"max_corners": 1000, "quality": 0.001}
LENS = f"""\
  camera_model: pinhole
  intrinsics: [458, 458, 367, 248]
  distortion_model: radtan
  distortion_coeffs: [-0.28, 0.07, 0.0002, 0]
  resolution: [{WIDTH}, {HEIGHT}]
"""
BASELINE = "  T_cn_cnm1: [[1, 0, 0, -0.1], [0, 1, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1]]"
CASES: dict[str, dict[str, Any]] = {
    "plain": {},
    "grid=8x6": {"grid": (8, 6)},
    "undistorted": {"calibration": f"cam0:\n{LENS}".encode()},
    "equalize=clahe": {"equalize": "clahe"},
    "stereo rig": {"calibration": f"cam0:\n{LENS}cam1:\n{LENS}{BASELINE}".encode()},
}

Video = list[NDArray[np.uint8]]


def film(photo: Path, offset: float = 0) -> Video:
    """A loop in which a camera circles over the photo, and turns and zooms a little."""
    picture = PIL.Image.open(photo).convert("L").resize((WIDTH + 400, HEIGHT + 400))
    frames = []
    for phase in np.linspace(0, math.tau, LOOP_FRAMES, endpoint=False):
        turn = (1 + 0.08 * math.cos(2 * phase)) * np.exp(0.1j * math.sin(phase))
        corner = complex(*picture.size) / 2 + 110 * np.exp(1j * phase)
        corner -= turn * complex(WIDTH / 2 - offset, HEIGHT / 2)
        warp = (turn.real, -turn.imag, corner.real, turn.imag, turn.real, corner.imag)
        affine, cubic = PIL.Image.Transform.AFFINE, PIL.Image.Resampling.BICUBIC
        frames.append(np.array(picture.transform((WIDTH, HEIGHT), affine, warp, cubic)))
    return frames


def latencies(
    tracker: Tracker, video: Video, rights: Video | None, frames: int, pause: float = 0
) -> str:
    figures = np.zeros((frames, 3))
    for index in range(-10, frames):
        if pause:
            time.sleep(pause)
        left, right = video[index % LOOP_FRAMES], rights[index % LOOP_FRAMES] if rights else None
        start = time.perf_counter()
        tracks = tracker.update(left, right)
        spent = time.perf_counter() - start
        figures[max(index, 0)] = spent * 1e3, len(tracks), np.count_nonzero(tracks.ages == 0)
    median, p99 = np.percentile(figures[:, 0], [50, 99])
    mean, points, added = figures.mean(axis=0)
    return (
        f"mean {mean:.3f} ms, median {median:.3f} ms, p99 {p99:.3f} ms, "
        f"{points:.0f} points, {added:.0f} of them new"
    )


def run(tracker: Tracker, video: Video, frames: int) -> None:
    for index in range(frames):
        tracker.update(video[index % LOOP_FRAMES])


def rate_of_cameras(backend: Client | Engine, video: Video, frames: int) -> float:
    trackers = [Tracker(backend, **SETTINGS) for _ in range(CAMERAS)]
    start = time.perf_counter()
    with ThreadPoolExecutor(CAMERAS) as threads:
        list(threads.map(lambda tracker: run(tracker, video, frames), trackers))
    return CAMERAS * frames / (time.perf_counter() - start)


def resident_megabytes(backend: Client | Engine, video: Video, frames: int) -> list[str]:
    """After each fifth of the frames. An engine takes all its GPU memory when it opens."""
    tracker, sizes = Tracker(backend, **SETTINGS), []
    for _ in range(5):
        run(tracker, video, math.ceil(frames / 5 / LOOP_FRAMES) * LOOP_FRAMES)
        pages = int(Path("/proc/self/statm").read_text().split()[1])
        sizes.append(f"{pages * mmap.PAGESIZE / 1e6:.2f}")
    return sizes


def report(backend: Client | Engine, options: argparse.Namespace) -> None:
    video, rights = film(options.photo), film(options.photo, DISPARITY)
    print(f"{type(backend).__name__} on {backend.info()['device']}, {WIDTH}x{HEIGHT}")
    for name, settings in CASES.items():
        tracker = Tracker(backend, **SETTINGS, **settings)
        figures = latencies(tracker, video, rights if "stereo" in name else None, options.frames)
        print(f"  {name + ':':16}{figures}")
    if options.paused_frames:
        tracker = Tracker(backend, **SETTINGS)
        figures = latencies(tracker, video, None, options.paused_frames, PAUSE_SECONDS)
        print(f"  30 ms apart:    {figures}")
    rate = rate_of_cameras(backend, video, options.frames)
    print(f"  {CAMERAS} cameras:      {rate:,.0f} frames/s in all")
    if options.long_run:
        sizes = resident_megabytes(backend, video, options.long_run)
        print(f"  resident over {options.long_run:,} frames: {', '.join(sizes)} MB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("photo", type=Path, help="to make a video from")
    add("--frames", type=int, default=2000, help="back to back, in each case")
    add("--paused-frames", type=int, default=200, help="30 ms apart")
    add("--long-run", type=int, default=100_000, metavar="N", help="frames to watch memory for")
    add("--url", help="measure Client, against this server, and not Engine")
    add("--save", type=Path, metavar="FOLDER", help="only write 8 of the frames, for load.py")
    options = parser.parse_args()
    if options.save:
        options.save.mkdir(parents=True, exist_ok=True)
        for index, frame in enumerate(film(options.photo)[:8]):
            PIL.Image.fromarray(frame).save(options.save / f"{index}.jpg", quality=90)
        return
    with Client(options.url) if options.url else Engine() as backend:
        report(backend, options)


if __name__ == "__main__":
    main()
