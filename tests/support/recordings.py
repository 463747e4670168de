"""A stereo rig's drive down a corridor, saved as KITTI and as EuRoC save theirs."""

import cv2
import numpy as np

import scenes

SIZE, FOCAL, BASELINE = (400, 300), 280, 0.2
CAMERA = np.array([[FOCAL, 0, 199.5], [0, FOCAL, 149.5], [0, 0, 1]])
BARREL = [-0.2, 0.04, 0, 0]
# Each is a wall's axis, and where it lies on that.
WALLS = [(0, -2), (0, 2), (1, -1.5), (1, 1.2), (2, 8)]
PAINT = scenes.texture(5, 900, 900)
POSES = np.array(
    [
        np.c_[cv2.Rodrigues(np.array([0, 0.02 * n, 0.005 * n]))[0], [0.004 * n * n, 0, 0.25 * n]]
        for n in range(7)
    ]
)


def views(eye, distortion):
    """The exposure changes from frame to frame."""
    pixels = np.dstack(np.meshgrid(*map(np.arange, SIZE))).reshape(-1, 1, 2).astype(float)
    plane = cv2.undistortPoints(pixels, CAMERA, np.array(distortion, float))[:, 0]
    for index, pose in enumerate(POSES):
        rays = np.c_[plane, np.ones(len(plane))] @ pose[:, :3].T + 1e-9
        origin = pose @ [eye * BASELINE, 0, 0, 1]
        ranges = np.array([(at - origin[axis]) / rays[:, axis] for axis, at in WALLS])
        x, y, z = (origin + rays * np.where(ranges > 0, ranges, np.inf).min(axis=0)[:, None]).T
        on_paint = np.dstack([70 * x + 45 * z + 200, 70 * y + 45 * z + 200]).astype(np.float32)
        view = cv2.remap(PAINT, on_paint.reshape(*SIZE[::-1], 2), None, cv2.INTER_LINEAR)
        yield cv2.convertScaleAbs(view, alpha=0.6 if index % 2 else 1)


def write_frames(folder, names, frames):
    folder.mkdir(parents=True)
    for name, frame in zip(names, frames, strict=True):
        cv2.imwrite(str(folder / f"{name}.png"), frame)


def write_kitti(folder):
    lines = []
    for eye in (0, 1):
        names = [f"{n:06}" for n in range(len(POSES))]
        write_frames(folder / f"image_{eye}", names, views(eye, [0, 0, 0, 0]))
        projection = np.c_[CAMERA, [-eye * FOCAL * BASELINE, 0, 0]]
        lines.append(f"P{eye}: {' '.join(f'{each:e}' for each in projection.ravel())}\n")
    (folder / "calib.txt").write_text("".join(lines))
    np.savetxt(folder / "poses.txt", POSES.reshape(-1, 12))


def write_euroc(folder):
    for eye in (0, 1):
        camera = folder / f"mav0/cam{eye}"
        names = [1403636579763555584 + 50_000_000 * n for n in range(len(POSES))]
        write_frames(camera / "data", names, views(eye, BARREL))
        (camera / "sensor.yaml").write_text(f"""\
sensor_type: camera
T_BS:
  cols: 4
  rows: 4
  data: [1, 0, 0, {eye * BASELINE}, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1]
resolution: {list(SIZE)}
camera_model: pinhole
intrinsics: [{FOCAL}, {FOCAL}, {CAMERA[0, 2]}, {CAMERA[1, 2]}]
distortion_model: radial-tangential
distortion_coefficients: {BARREL}
""")
