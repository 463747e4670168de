"""Stereo odometry on a KITTI or EuRoC folder. It writes the camera's poses and plots its path.

Needs cornerd and OpenCV. docs/guides/stereo-odometry.md explains it.
"""

import argparse
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

import cv2
import numpy as np
from numpy.typing import NDArray

import cornerd

Matrix: TypeAlias = NDArray[np.floating[Any]]

# The folders of the two eyes, each pair with its cameras in calib.txt.
KITTI_EYES = {
    ("image_0", "image_1"): "cam0,cam1",
    ("image_2", "image_3"): "cam2,cam3",
    ("left", "right"): "cam0,cam1",
}
FRAME_SUFFIXES = (".png", ".jpg", ".jpeg", ".pgm")
LEAST_DISPARITY = 1
LEAST_INLIERS = 12
INLIER_PX = 1.5
PLOT_SIDE, PLOT_MARGIN = 800, 60


@dataclass
class Recording:
    pairs: list[tuple[Path, Path]]
    calibration: list[Path]
    camera_id: str | None = None


def frame_pairs(left: Path, right: Path) -> list[tuple[Path, Path]]:
    """The frames that both eyes have, in the order of their numbers."""
    names = [
        frame.name
        for frame in left.iterdir()
        if frame.suffix.lower() in FRAME_SUFFIXES
        and not frame.name.startswith(".")
        and (right / frame.name).exists()
    ]
    if len(names) < 2:
        raise ValueError(f"{left} and {right} need at least two frames of the same names.")
    return [(left / name, right / name) for name in sorted(names, key=lambda n: (len(n), n))]


def open_recording(folder: Path) -> Recording:
    for root in (folder / "mav0", folder):
        if (root / "cam0/data").is_dir():
            pairs = frame_pairs(root / "cam0/data", root / "cam1/data")
            return Recording(pairs, [root / "cam0/sensor.yaml", root / "cam1/sensor.yaml"])
    for (left, right), cameras in KITTI_EYES.items():
        if (folder / left).is_dir():
            pairs = frame_pairs(folder / left, folder / right)
            return Recording(pairs, [folder / "calib.txt"], cameras)
    raise ValueError(f"{folder} has neither KITTI's image_0 or image_2, nor EuRoC's cam0/data.")


def rectified(tracks: cornerd.Tracks) -> Matrix:
    return (tracks.positions if tracks.undistorted is None else tracks.undistorted).astype(float)


def step_between(
    before: cornerd.Tracks, now: cornerd.Tracks, projections: tuple[Matrix, Matrix]
) -> tuple[Matrix | None, NDArray[np.int64]]:
    """The motion of points from the earlier camera to this one, and the ids that do not fit it."""
    assert before.disparities is not None
    ids, earlier, later = np.intersect1d(before.ids, now.ids, return_indices=True)
    disparities, seen = before.disparities[earlier], rectified(now)[later]
    usable = (disparities > LEAST_DISPARITY) & np.isfinite(seen[:, 0])
    if usable.sum() < LEAST_INLIERS:
        return None, ids[:0]

    left, right = projections
    camera = left[:, :3].copy()
    depths = (left[0, 3] - right[0, 3]) / disparities[usable, None]
    rays = np.c_[rectified(before)[earlier][usable], np.ones(len(depths))] @ np.linalg.inv(camera).T
    found, turn, shift, inliers = cv2.solvePnPRansac(
        rays * depths, seen[usable], camera, None, iterationsCount=300, reprojectionError=INLIER_PX
    )
    if not found or len(inliers) < LEAST_INLIERS:
        return None, ids[:0]
    motion = np.eye(4)
    motion[:3, :3], motion[:3, 3] = cv2.Rodrigues(turn)[0], shift.ravel()
    return motion, np.delete(ids[usable], inliers.ravel().astype(int))


def follow(recording: Recording, engine: cornerd.Engine | cornerd.Client) -> Iterator[Matrix]:
    """The left camera's pose in each frame, relative to the first."""
    rig: dict[str, Any] = {"calibration": recording.calibration, "camera_id": recording.camera_id}
    matrices = engine.stereo(*recording.pairs[0], **rig).rectification or {}
    tracker = cornerd.Tracker(engine, grid=(8, 4), **rig)
    pose: Matrix = np.eye(4)
    motion: Matrix = np.eye(4)
    before = None
    for left, right in recording.pairs:
        now = tracker.update(left, right)
        if before is not None:
            measured, outliers = step_between(before, now, (matrices["P1"], matrices["P2"]))
            tracker.drop(outliers)
            if measured is None:
                print(f"{left}: too few tracks, so the last step is repeated", file=sys.stderr)
            else:
                motion = measured
            pose = pose @ np.linalg.inv(motion)
        before = now
        yield pose


def plot(paths: dict[str, Matrix]) -> NDArray[np.uint8]:
    """The paths from above: the first camera looks up the page."""
    flat = {name: path[:, [0, 2]] * (1, -1) for name, path in paths.items()}
    everything = np.vstack(list(flat.values()))
    middle = (everything.min(axis=0) + everything.max(axis=0)) / 2
    span = max(np.ptp(everything, axis=0).max(), 1e-3)
    scale = (PLOT_SIDE - 2 * PLOT_MARGIN) / span
    picture = np.full((PLOT_SIDE, PLOT_SIDE, 3), 255, np.uint8)

    def write(text: str, y: int, colour: tuple[int, int, int]) -> None:
        cv2.putText(picture, text, (20, y), cv2.FONT_HERSHEY_SIMPLEX, 0.6, colour, 1, cv2.LINE_AA)

    for row, (name, path) in enumerate(reversed(flat.items())):
        colour = (200, 90, 0) if name == "odometry" else (150, 150, 150)
        pixels = np.rint((path - middle) * scale + PLOT_SIDE / 2).astype(np.int32)
        cv2.polylines(picture, [pixels], False, colour, 2, cv2.LINE_AA)
        cv2.circle(picture, pixels[0].tolist(), 5, colour, cv2.FILLED)
        write(name, 25 + 22 * row, colour)
    bar = 10 ** np.floor(np.log10(span))
    cv2.line(picture, (20, PLOT_SIDE - 15), (20 + round(bar * scale), PLOT_SIDE - 15), (0, 0, 0), 2)
    write(f"{bar:g} m", PLOT_SIDE - 25, (0, 0, 0))
    return picture


def true_path(file: Path, frames: int) -> Matrix:
    rows = np.loadtxt(file, ndmin=2)
    if rows.shape != (frames, 12):
        raise ValueError(f"{file} needs a row of 12 numbers for each of the {frames} frames.")
    poses = rows.reshape(-1, 3, 4)
    return np.asarray((poses[:, :, 3] - poses[0, :, 3]) @ poses[0, :, :3])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("folder", type=Path, help="one sequence")
    add("--truth", type=Path, help="true poses in KITTI's format (the folder's poses.txt)")
    add("--poses", type=Path, default="odometry.txt", help="to write, in KITTI's format")
    add("--plot", type=Path, default="odometry.png", help="to write")
    add("--url", help="use this server, and not an engine in this process")
    options = parser.parse_args()

    paths = {}
    with cornerd.Client(options.url) if options.url else cornerd.Engine() as engine:
        recording = open_recording(options.folder)
        truth = options.truth or options.folder / "poses.txt"
        if options.truth or truth.exists():
            paths["truth"] = true_path(truth, len(recording.pairs))
        poses = np.array(list(follow(recording, engine)))

    path = poses[:, :3, 3]
    np.savetxt(options.poses, poses[:, :3].reshape(-1, 12), "%.6e")
    options.plot.write_bytes(cv2.imencode(".png", plot({"odometry": path, **paths}))[1].tobytes())
    length = np.linalg.norm(np.diff(path, axis=0), axis=1).sum()
    print(f"{len(poses)} frames, {length:.2f} m")
    if paths:
        print(f"it ends {np.linalg.norm(path[-1] - paths['truth'][-1]):.3f} m from the truth")


if __name__ == "__main__":
    try:
        main()
    except (OSError, ValueError, cornerd.CornerdError) as error:
        sys.exit(f"stereo_odometry.py: {error}")
