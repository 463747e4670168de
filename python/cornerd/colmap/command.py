"""Turns a folder of photos into COLMAP's input, and prints the commands that reconstruct it."""

import argparse
import functools
import sqlite3
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np
import PIL.Image

from cornerd.client import DEFAULT_URL
from cornerd.colmap import mapping, pairing
from cornerd.colmap.cameras import ColmapCamera, assign_cameras, read_calibrations
from cornerd.colmap.database import inputs_of
from cornerd.colmap.export import Export, refuse_old_database
from cornerd.colmap.matching import Matcher
from cornerd.colmap.neighbors import likeliest_partners
from cornerd.colmap.photos import DETECTION, Detector, Photo, find_masks
from cornerd.colmap.reports import CannotExportError, report, some_of, warnings_reported
from cornerd.colmap.servers import DEFAULT_JOBS, Servers
from cornerd.colmap.store import Store
from cornerd.colmap.workspace import Workspace, safe_name
from cornerd.errors import CornerdError
from cornerd.folders import photo_names

# For a database of more photos than this, each is matched only with its likeliest partners.
MAX_PHOTOS_FOR_ALL_PAIRS = 200
DEFAULT_NEIGHBORS = 20
INTERRUPTED = 130
MAX_PIXELS = 256_000_000  # the engine's default


def _count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"must be a whole number above 0, not {text!r}")
    return int(text)


def _parse(arguments: Sequence[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="cornerd-colmap",
        description=__doc__,
        epilog="Run it again to resume, or to add photos. CORNERD_API_KEY holds the server's key.",
        allow_abbrev=False,
    )
    count: dict[str, Any] = {"type": _count, "metavar": "N"}
    switch: dict[str, Any] = {"action": "store_true"}
    repeated: dict[str, Any] = {"action": "append", "default": []}
    parser.add_argument("photos", type=Path, help="the folder of photos; folders inside it count")
    parser.add_argument("workspace", type=Path, help="the folder to write, made if need be")

    add = parser.add_argument_group("output (default: COLMAP's text files)").add_argument
    add("--database", **switch, help="write database.db, with verified pairs, instead")
    add("--reconstruct", **switch, help="write database.db, and go on to a model with pycolmap")
    add("--replace-database", **switch, help="delete an earlier database.db and its models")

    add = parser.add_argument_group(
        "pairs",
        f"These add up. With none, all pairs are matched; but a database of over "
        f"{MAX_PHOTOS_FOR_ALL_PAIRS} photos gets --neighbors {DEFAULT_NEIGHBORS}.",
    ).add_argument
    add("--neighbors", **count, help="match each photo with the N that look most like it")
    add("--window", **count, help="match each photo with the next N")
    add("--gps", **count, help="match each photo with the N nearest, by EXIF GPS")
    add("--pairs", type=Path, metavar="FILE", help="match the two photos named on each line")
    add("--all-pairs", **switch, help="match all pairs, however many")

    add = parser.add_argument_group("features and matches").add_argument
    add("--detector", type=str.lower, choices=DETECTION, help="default: the workspace's, or sift")
    add("--max-corners", **count, help="a photo (8192, or 8000 for ORB)")
    add("--masks", type=Path, metavar="PATH", help="one mask, or a folder with NAME.png for each")
    add("--equalize", type=str.lower, choices=("clahe", "global"), help="raise low contrast")
    add("--range", metavar="LOW,HIGH", help="the samples that become black and white, or auto")
    add("--fast-threshold", **count, help="the least contrast of an ORB corner (20)")
    add("--ratio", type=float, default=0.8, help="of the ratio test (%(default)s)")
    add("--guided", **switch, help="match again along each verified pair's epipolar lines")

    add = parser.add_argument_group("cameras (default: from EXIF)").add_argument
    add("--camera", **repeated, metavar="[SUBFOLDER=]FILE", help="the photos' calibration")
    add("--camera-id", **repeated, metavar="[SUBFOLDER=]NAME", help="which of a file's cameras")
    add("--single-camera", **switch, help="a folder's photos of one size share a camera")

    group = parser.add_argument_group(
        "where the work is done",
        f"The default is CORNERD_URL; or else {DEFAULT_URL} if it answers, or else this process.",
    )
    add = group.add_mutually_exclusive_group().add_argument
    add("--url", **repeated, help="a server; repeat it for several")
    add("--in-process", **switch, help="use no server")
    group.add_argument("--jobs", **count, help=f"requests at once, to each ({DEFAULT_JOBS})")

    options = parser.parse_args(arguments)
    if options.camera_id and not options.camera:
        parser.error("--camera-id needs --camera")
    options.database |= options.reconstruct
    return options


def _list_photos(options: argparse.Namespace, workspace: Workspace) -> list[str]:
    folder = workspace.photo_folder
    masks = options.masks and options.masks.resolve()
    if masks == folder:
        raise CannotExportError("The masks need a folder of their own, apart from the photos.")

    @functools.cache
    def real(subfolder: str) -> Path | None:
        """None for a folder of the workspace or of masks."""
        path = (folder / subfolder).resolve()
        has_masks = masks and path.is_relative_to(masks) and not folder.is_relative_to(masks)
        return None if has_masks or workspace.holds(path) else path

    def is_photo(name: str) -> bool:
        subfolder, _, file = name.rpartition("/")
        return (path := real(subfolder)) is not None and not (masks and path / file == masks)

    names = list(filter(is_photo, photo_names(folder)))
    if not names:
        raise CannotExportError(
            f"{options.photos} holds no JPEG, PNG, PGM, TIFF, WebP or BMP photos."
        )
    return names


def _detection(options: argparse.Namespace, store: Store) -> dict[str, Any]:
    detector = options.detector or store.note("detector") or "sift"
    if options.fast_threshold and detector != "orb":
        raise CannotExportError("--fast-threshold is only for --detector orb.")
    given = ("max_corners", "equalize", "range", "fast_threshold")
    return DETECTION[detector] | {name: v for name in given if (v := getattr(options, name))}


def _choose_pairs(
    options: argparse.Namespace,
    servers: Servers,
    store: Store,
    photos: Sequence[Photo],
    listed: Sequence[tuple[str, str]],
) -> pairing.PairList:
    total, window, neighbors = len(photos), options.window or 0, options.neighbors or 0
    if options.all_pairs or not (window or neighbors or options.gps or options.pairs):
        if options.all_pairs or not options.database or total <= MAX_PHOTOS_FOR_ALL_PAIRS:
            return pairing.within_window(total, total)
        neighbors = DEFAULT_NEIGHBORS
        report(
            f"Matching each photo with its {neighbors} likeliest partners, not with --all-pairs."
        )
    positions = {photo.name: position for position, photo in enumerate(photos)}
    usable = [(positions[a], positions[b]) for a, b in listed if a in positions and b in positions]
    chosen = [pairing.within_window(total, window), np.array(usable, np.int32).reshape(-1, 2)]
    unplaced = []
    if options.gps:
        places = {n: p.header.position for n, p in enumerate(photos) if p.header.position}
        if not places:
            raise CannotExportError("--gps needs positions in EXIF, and no photo has one.")
        chosen.append(pairing.nearest_by_gps(places, options.gps))
        if unplaced := [position for position in range(total) if position not in places]:
            names = some_of([photos[position].name for position in unplaced])
            report(f"These photos have no GPS position, and are paired by their looks: {names}.")
    if neighbors or unplaced:
        count = neighbors or options.gps
        partners = likeliest_partners(servers, store, photos, count, window)
        pairs = pairing.with_partners(partners)
        chosen.append(pairs if neighbors else pairs[np.isin(pairs[:, 0], unplaced)])
    return pairing.union(*chosen)


def _export(options: argparse.Namespace, workspace: Workspace) -> list[ColmapCamera]:
    """Returns each photo's camera."""
    folder = workspace.photo_folder
    names = _list_photos(options, workspace)
    masks = find_masks(options.masks, names)
    spellings = {safe_name(name): name for name in names} | {name: name for name in names}
    listed = pairing.read_pair_list(options.pairs, spellings) if options.pairs else []
    with closing(Servers(options.url, options.in_process, options.jobs)) as servers:
        calibrations = read_calibrations(servers, folder, options.camera, options.camera_id)
        workspace.root.mkdir(parents=True, exist_ok=True)
        with closing(Store(workspace.progress)) as store:
            detector = Detector(servers, store, _detection(options, store), masks)
            photos = detector.detect(folder, names)
            cameras = assign_cameras(photos, calibrations, options.single_camera)
            if len(cameras) < 2:
                raise CannotExportError(
                    f"Two usable photos are needed, and there are {len(cameras)}."
                )
            pairs = _choose_pairs(options, servers, store, list(cameras), listed)
            matching = {"ratio": options.ratio} | ({"guided": True} if options.guided else {})
            export = Export(
                servers,
                store,
                workspace,
                cameras,
                Matcher(servers, store, cameras, matching),
                pairs,
                options.replace_database,
                options.range,
            )
            commands = (
                export.as_database() if options.database else export.as_text(options.single_camera)
            )
    ready = f"{export.connected} of {len(names)} photos are ready."
    if options.reconstruct:
        report(ready)
    else:
        report(f"{ready} Now run {workspace.script}, or {'this' if options.database else 'these'}:")
        print(commands, end="")
    return list(cameras.values())


def _run(options: argparse.Namespace) -> None:
    workspace = Workspace(options.workspace.resolve(), options.photos.resolve())
    # A database that was written here may prove to be up to date.
    if not options.replace_database:
        if workspace.database.exists():
            if not (options.database and inputs_of(workspace.database)):
                raise refuse_old_database(workspace)
        elif options.reconstruct and workspace.model_folders():
            raise CannotExportError(
                f"{workspace.models} holds an earlier model. Pass --replace-database to delete it."
            )
    if options.reconstruct:
        mapping.require_pycolmap()
    cameras = _export(options, workspace)
    if options.reconstruct:
        mapping.reconstruct(workspace, cameras)


def main(arguments: Sequence[str] | None = None) -> int:
    options = _parse(arguments)
    # Pillow's own limit is below the largest photos, and with none a small file could fill memory.
    PIL.Image.MAX_IMAGE_PIXELS = MAX_PIXELS
    try:
        with warnings_reported():
            _run(options)
    except KeyboardInterrupt:
        report("Interrupted. Run the same command again to resume.")
        return INTERRUPTED
    except (CannotExportError, CornerdError, OSError) as error:
        report(f"cornerd-colmap: {error}")
        return 1
    except sqlite3.Error as error:
        report(f"cornerd-colmap: progress.sqlite or database.db in {options.workspace}: {error}")
        return 1
    return 0
