#!/usr/bin/env python3
"""Times the CPU back end and OpenCV on one thread, on the same decoded frames."""

import argparse
import os
import statistics
import subprocess
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import cv2

RUNS = 7  # as in cpu_bench.c, and likewise the best one counts


def best_milliseconds(work: Callable[[], object]) -> float:
    times = []
    for _ in range(RUNS):
        start = time.process_time()
        work()
        times.append(1e3 * (time.process_time() - start))
    return min(times)


def time_opencv(workload: str, photo: Path) -> float:
    frame = cv2.imread(str(photo), cv2.IMREAD_GRAYSCALE)
    if frame is None:
        raise SystemExit(f"OpenCV cannot read {photo}")
    if workload == "orb":
        return best_milliseconds(partial(cv2.ORB.create(2000).detectAndCompute, frame, None))
    if workload == "sift":
        return best_milliseconds(partial(cv2.SIFT.create(8192).detectAndCompute, frame, None))
    return best_milliseconds(partial(cv2.goodFeaturesToTrack, frame, 1000, 0.01, 10))


def time_cornerd(program: Path, workload: str, photo: Path) -> float:
    environment = {**os.environ, "CORNERD_BENCH_ONLY": workload}
    report = subprocess.check_output([program, photo], env=environment, text=True)
    return float(report.splitlines()[-1].split()[1])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path, nargs="+")
    parser.add_argument("--program", type=Path, default=Path("build/cpu_bench"))
    arguments = parser.parse_args()
    if not arguments.program.is_file():
        parser.error(f"there is no {arguments.program}: `make bench-programs` builds it")
    cv2.setNumThreads(1)
    print(f"One core, mean over {len(arguments.photos)} photos, against OpenCV {cv2.__version__}")
    for workload, rival in (
        ("shi-tomasi", "goodFeaturesToTrack, which has no descriptors"),
        ("orb", "ORB, 2000 points"),
        ("sift", "SIFT, 8192 points"),
    ):
        # Photo by photo, so that a change in the machine's load falls on both alike.
        pairs = [
            (time_cornerd(arguments.program, workload, photo), time_opencv(workload, photo))
            for photo in arguments.photos
        ]
        ours, theirs = map(statistics.mean, zip(*pairs, strict=True))
        least = min(other / own for own, other in pairs)
        print(
            f"  {workload:<11}{ours:7.2f} ms against {theirs:6.2f} ms: {theirs / ours:.1f} times as"
            f" fast, and at least {least:.1f} on each photo ({rival})"
        )


if __name__ == "__main__":
    main()
