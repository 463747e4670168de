"""Goes on from the database to a model, through pycolmap."""

import importlib
import importlib.util
import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path

from tqdm import tqdm

from cornerd.colmap.cameras import ColmapCamera
from cornerd.colmap.reports import CannotExportError, report
from cornerd.colmap.workspace import Workspace


def require_pycolmap() -> None:
    if not importlib.util.find_spec("pycolmap"):
        raise CannotExportError(
            "--reconstruct needs pycolmap: run `pip install pycolmap`. "
            "Or pass --database, and run COLMAP yourself."
        )


def _map(workspace: Workspace, cameras: Sequence[ColmapCamera]) -> None:
    pycolmap = importlib.import_module("pycolmap")
    pycolmap.logging.minloglevel = int(pycolmap.logging.ERROR)
    options = pycolmap.IncrementalPipelineOptions()
    distinct = enumerate(dict.fromkeys(cameras), 1)
    options.constant_cameras = {number for number, camera in distinct if camera.calibrated}
    if all(camera.calibrated for camera in cameras):
        options.ba_refine_focal_length = options.ba_refine_extra_params = False
    with (
        tempfile.TemporaryDirectory(prefix=".mapping", dir=workspace.root) as scratch,
        tqdm(total=len(cameras), desc="Mapping", unit="photo") as bar,
    ):

        def advance(photos: int) -> None:
            bar.update(min(photos, len(cameras) - bar.n))

        # pycolmap upgrades the database that it opens, and COLMAP 3.13 could then not read it.
        copy = shutil.copyfile(workspace.database, Path(scratch, "database.db"))
        models = pycolmap.incremental_mapping(
            str(copy),
            str(workspace.image_path),
            scratch,
            options,
            initial_image_pair_callback=lambda: advance(2),
            next_image_callback=lambda: advance(1),
        )
        largest_first = sorted(models, key=lambda index: -models[index].num_reg_images())
        for number, index in enumerate(largest_first):
            Path(scratch, str(index)).rename(workspace.models / str(number))


def reconstruct(workspace: Workspace, cameras: Sequence[ColmapCamera]) -> None:
    """Takes each photo's camera. Models that were made of this database already are kept."""
    if not workspace.model_folders():
        _map(workspace, cameras)
    if not (folders := workspace.model_folders()):
        raise CannotExportError(
            "COLMAP found no model. It needs photos that overlap, from different places."
        )
    for folder in folders:
        model = importlib.import_module("pycolmap").Reconstruction(str(folder))
        report(
            f"{folder} has {model.num_reg_images()} of {len(cameras)} photos, "
            f"{model.num_points3D()} points, and a mean error of "
            f"{model.compute_mean_reprojection_error():.2f} px."
        )
