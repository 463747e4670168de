#!/usr/bin/env python3
"""Times the CPU back end and OpenCV on one thread, on the same decoded frames.

With --pairs, every two photos are frames of one scene, and it times tracking between them.
"""

import argparse
import os
import statistics
import subprocess
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import cv2
from cv2.typing import MatLike

RUNS = 7  # as in cpu_bench.c, and likewise the best one counts
RIVALS = {
    "shi-tomasi": "goodFeaturesToTrack, which has no descriptors",
    "orb": "ORB, 2000 points",
    "sift": "SIFT, 8192 points",
    "disparity": "StereoSGBM in its 3WAY mode, which leaves out 128 columns",
}
TRACKERS = {"track": (11, 5), "track-21": (21, 4), "track-31": (31, 4)}  # windows and levels


def best_milliseconds(work: Callable[[], object]) -> float:
    times = []
    for _ in range(RUNS):
        start = time.process_time()
        work()
        times.append(1e3 * (time.process_time() - start))
    return min(times)


def read_grey(photo: Path) -> MatLike:
    frame = cv2.imread(str(photo), cv2.IMREAD_GRAYSCALE)
    if frame is None:
        raise SystemExit(f"OpenCV cannot read {photo}")
    return frame


def time_tracking(window: int, levels: int, photos: Sequence[Path]) -> float:
    """On the frames and corners that workloads.c makes of these photos."""
    a, b = (
        cv2.copyMakeBorder(read_grey(photo), 0, 480, 0, 752, cv2.BORDER_REFLECT_101)[
            :480, :752
        ].copy()
        for photo in photos
    )
    corners = cv2.goodFeaturesToTrack(a, 1000, 0.001, 7)
    follow = partial(cv2.calcOpticalFlowPyrLK, winSize=(window, window), maxLevel=levels - 1)

    def there_and_back() -> None:
        ends, found, _ = follow(a, b, corners, corners.copy())
        follow(b, a, ends[found.ravel() == 1], ends[found.ravel() == 1])

    return best_milliseconds(there_and_back)


def time_disparity(photo: MatLike) -> float:
    """On the pair that workloads.c makes of this photo."""
    left = cv2.copyMakeBorder(photo, 0, 440, 0, 1024, cv2.BORDER_REFLECT_101)[:440, :1024].copy()
    right = left.copy()
    for y, row in enumerate(left):
        right[y, : 1024 - y // 12] = row[y // 12 :]
    matcher = cv2.StereoSGBM.create(
        0, 128, 3, 72, 288, 1, 63, 10, 100, 2, cv2.STEREO_SGBM_MODE_SGBM_3WAY
    )
    return best_milliseconds(partial(matcher.compute, left, right))


def time_opencv(workload: str, photos: Sequence[Path]) -> float:
    if workload in TRACKERS:
        window, levels = TRACKERS[workload]
        return statistics.mean(time_tracking(window, levels, photos[::way]) for way in (1, -1))
    frame = read_grey(photos[0])
    if workload == "disparity":
        return time_disparity(frame)
    if workload == "orb":
        return best_milliseconds(partial(cv2.ORB.create(2000).detectAndCompute, frame, None))
    if workload == "sift":
        return best_milliseconds(partial(cv2.SIFT.create(8192).detectAndCompute, frame, None))
    return best_milliseconds(partial(cv2.goodFeaturesToTrack, frame, 1000, 0.01, 10))


def time_cornerd(program: Path, workload: str, photos: Sequence[Path]) -> float:
    environment = {**os.environ, "CORNERD_BENCH_ONLY": workload}
    if workload in TRACKERS:
        environment["CORNERD_BENCH_PAIRS"] = "1"
    report = subprocess.check_output([program, *photos], env=environment, text=True)
    return float(report.splitlines()[-1].split()[1])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path, nargs="+")
    parser.add_argument("--program", type=Path, default=Path("build/cpu_bench"))
    parser.add_argument("--pairs", action="store_true")
    arguments = parser.parse_args()
    if not arguments.program.is_file():
        parser.error(f"there is no {arguments.program}: `make bench-programs` builds it")
    if arguments.pairs and len(arguments.photos) % 2:
        parser.error("--pairs needs an even number of photos")
    cv2.setNumThreads(1)
    print(f"One core, mean over {len(arguments.photos)} photos, against OpenCV {cv2.__version__}")
    size = 2 if arguments.pairs else 1
    groups = [arguments.photos[at : at + size] for at in range(0, len(arguments.photos), size)]
    rivals = dict.fromkeys(TRACKERS, "calcOpticalFlowPyrLK") if arguments.pairs else RIVALS
    for workload, rival in rivals.items():
        # Photo by photo, so that a change in the machine's load falls on both alike.
        pairs = [
            (time_cornerd(arguments.program, workload, group), time_opencv(workload, group))
            for group in groups
        ]
        ours, theirs = map(statistics.mean, zip(*pairs, strict=True))
        least = min(other / own for own, other in pairs)
        print(
            f"  {workload:<11}{ours:7.2f} ms against {theirs:6.2f} ms: {theirs / ours:.1f} times as"
            f" fast, and at least {least:.1f} on each photo ({rival})"
        )


if __name__ == "__main__":
    main()
