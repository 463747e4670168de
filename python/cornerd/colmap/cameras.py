"""Each photo's camera, in COLMAP's terms: from a calibration, or guessed from EXIF."""

from collections import defaultdict
from collections.abc import Container, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from statistics import mode

import numpy as np
from numpy.typing import NDArray

from cornerd.colmap.photos import Photo
from cornerd.colmap.reports import CannotExportError, report_skipped
from cornerd.colmap.servers import Servers
from cornerd.results import Camera

# COLMAP's pixel centres lie at halves; cornerd's, like OpenCV's, at whole numbers.
PIXEL_CENTRE = 0.5
# Less than this moves no point of an ordinary photo by more than half a pixel.
MAX_SKEW = 1
# COLMAP's guess where EXIF gives none, as a multiple of the longer side.
DEFAULT_FOCAL_FACTOR = 1.2
ALL_PHOTOS = PurePosixPath()


@dataclass(frozen=True, eq=False)
class ColmapCamera:
    """Photos that share a camera share this object."""

    model: str
    width: int
    height: int
    params: tuple[float, ...]
    calibrated: bool = False
    knows_focal_length: bool = True

    def as_calibration(self) -> bytes:
        """A cameras.txt, which unlike the user's file has one camera and never rectifies."""
        numbers = " ".join(map(str, (self.width, self.height, *self.params)))
        return f"1 {self.model} {numbers}\n".encode()

    def inverse_matrix(self) -> NDArray[np.float64]:
        """Of a calibrated camera."""
        fx, fy, cx, cy = self.params[:4]
        return np.array([[1 / fx, 0, -cx / fx], [0, 1 / fy, -cy / fy], [0, 0, 1]])


def _calibrated(camera: Camera, size: tuple[int, int]) -> ColmapCamera:
    distortion = camera.distortion.tolist()
    if camera.model == "fisheye":
        model = "OPENCV_FISHEYE"
    elif any(distortion[4:]):
        model = "FULL_OPENCV"
    elif any(distortion):
        model, distortion = "OPENCV", distortion[:4]
    else:
        model, distortion = "PINHOLE", []
    (fx, _, cx), (_, fy, cy), _ = camera.camera_matrix.tolist()
    params = (fx, fy, cx + PIXEL_CENTRE, cy + PIXEL_CENTRE, *distortion)
    return ColmapCamera(model, *size, params, calibrated=True)


def _guessed(photo: Photo) -> ColmapCamera:
    (width, height), focal = photo.size, photo.header.focal_px
    params = (focal or DEFAULT_FOCAL_FACTOR * max(width, height), width / 2, height / 2, 0.0)
    return ColmapCamera("SIMPLE_RADIAL", width, height, params, knows_focal_length=bool(focal))


def _with_subfolder(flag: str, text: str, photo_folder: Path) -> tuple[PurePosixPath, str]:
    """Splits SUBFOLDER=VALUE. Either part may hold an equals sign of its own."""
    if "=" not in text or Path(text).is_file():
        return ALL_PHOTOS, text
    for cut in (index for index, letter in enumerate(text) if letter == "="):
        subfolder = PurePosixPath(text[:cut])
        if (photo_folder / subfolder).is_dir():
            return subfolder, text[cut + 1 :]
    raise CannotExportError(
        f"{flag} {text}: {photo_folder} has no subfolder {text.partition('=')[0]}."
    )


def _nearest(path: PurePosixPath, subfolders: Container[PurePosixPath]) -> PurePosixPath | None:
    return next((folder for folder in (path, *path.parents) if folder in subfolders), None)


def read_calibrations(
    servers: Servers, photo_folder: Path, cameras: Sequence[str], camera_ids: Sequence[str]
) -> dict[PurePosixPath, Camera]:
    """The calibration of each subfolder that the values of --camera and --camera-id name."""
    files = defaultdict(list)
    for text in cameras:
        subfolder, file = _with_subfolder("--camera", text, photo_folder)
        files[subfolder].append(Path(file).expanduser())
    ids = dict(_with_subfolder("--camera-id", text, photo_folder) for text in camera_ids)

    def read(subfolder: PurePosixPath) -> Camera:
        if (source := _nearest(subfolder, files)) is None:
            raise CannotExportError(f"--camera-id has no --camera for the photos in {subfolder}.")
        sources, camera_id = files[source], ids.get(subfolder)
        camera = servers.call(lambda to: to.camera(sources, camera_id=camera_id))
        if camera.model not in ("pinhole", "fisheye"):
            # COLMAP 4 has gained eucm, but the output must serve version 3 too.
            lacking = "COLMAP 3" if camera.model == "eucm" else "COLMAP"
            fault = f"the lens model {camera.model}, which {lacking} lacks"
        elif abs(skew := camera.camera_matrix[0, 1]) > MAX_SKEW:
            fault = f"a skew of {skew}, which COLMAP cannot model"
        else:
            return camera
        raise CannotExportError(
            f"The camera in {sources[0]} has {fault}. "
            "Undistort the photos first, or leave out --camera."
        )

    # A file whose cameras go to subfolders by --camera-id is not a camera itself.
    shared = {_nearest(subfolder, files) for subfolder in ids}
    return {subfolder: read(subfolder) for subfolder in [*ids, *(set(files) - shared)]}


def assign_cameras(
    photos: Sequence[Photo], calibrations: dict[PurePosixPath, Camera], one_per_folder: bool
) -> dict[Photo, ColmapCamera]:
    """Keeps the photos' order, but reports and leaves out those that a calibration does not fit."""
    groups: dict[object, list[Photo]] = defaultdict(list)
    for photo in photos:
        folder = PurePosixPath(photo.name).parent
        if (subfolder := _nearest(folder, calibrations)) is not None:
            groups[subfolder].append(photo)
        elif one_per_folder:
            groups[folder, photo.size].append(photo)
        else:  # This is COLMAP's own rule.
            groups[photo.header.lens or photo.name, photo.size].append(photo)
    for subfolder in calibrations.keys() - groups.keys() - {ALL_PHOTOS}:
        if not any(subfolder in other.parents for other in calibrations):
            raise CannotExportError(f"The camera for {subfolder} has no usable photos.")
    cameras = {}
    for group, members in groups.items():
        if isinstance(group, PurePosixPath):
            known = calibrations[group]
            stated = (known.width, known.height) if known.width and known.height else None
            camera = _calibrated(known, stated or mode(photo.size for photo in members))
        else:
            camera = _guessed(members[0])
        for photo in members:
            if photo.size == (camera.width, camera.height):
                cameras[photo] = camera
            else:
                sizes = (*photo.size, camera.width, camera.height)
                report_skipped(photo.path, "It is {}x{}, and the camera is {}x{}.".format(*sizes))
    return {photo: cameras[photo] for photo in photos if photo in cameras}
