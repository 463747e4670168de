"""Matches the chosen pairs, and writes the result as text files or as a database."""

import hashlib
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import PIL.Image
from numpy.typing import NDArray
from tqdm import tqdm

from cornerd.colmap import text_files
from cornerd.colmap.cameras import ColmapCamera
from cornerd.colmap.connections import Connections
from cornerd.colmap.database import Database, inputs_of
from cornerd.colmap.keypoints import between_keypoints, load_keypoints
from cornerd.colmap.matching import Matcher, each_pair
from cornerd.colmap.pairing import PairList
from cornerd.colmap.photos import MIN_MATCHES, Photo
from cornerd.colmap.reports import CannotExportError, report
from cornerd.colmap.servers import PATIENCE_MS, Servers
from cornerd.colmap.store import Store, key_for
from cornerd.colmap.workspace import Workspace
from cornerd.keywords import ImageKeywords


def refuse_old_database(workspace: Workspace) -> CannotExportError:
    return CannotExportError(
        f"{workspace.database} exists, and holds earlier keypoints and matches. Pass "
        "--replace-database to delete it and its models, or choose another workspace."
    )


@dataclass
class Export:
    """Its two methods each return the commands that go on to a model."""

    servers: Servers
    store: Store
    workspace: Workspace
    cameras: dict[Photo, ColmapCamera]
    matcher: Matcher
    pairs: PairList
    replace_database: bool
    sample_range: str | None

    def __post_init__(self) -> None:
        self._photos = list(self.cameras)
        self._connections = Connections(self._photos)
        self._fixed = all(camera.calibrated for camera in self.cameras.values())
        self.connected = 0
        """How many photos have a partner."""

    def as_text(self, share_cameras: bool) -> str:
        # A workspace of release 1.0.0 keeps giving the files that it gave.
        as_released = bool(self.store.note("released"))
        unverified = self._connect_released() if as_released else np.zeros(len(self.pairs), bool)
        for found in self.matcher.verify(self.pairs[~unverified]):
            self._connections.add(found.a, found.b)
        names = self.workspace.choose_names(self._photos, for_importer=True)
        self._begin_writing(names)
        merged_into = []
        for photo, name in zip(tqdm(self._photos, "Keypoints", unit="photo"), names, strict=True):
            keypoints = load_keypoints(self.store.features(photo.key), merge_orb=not as_released)
            text_files.write_keypoints(self.workspace.keypoints / f"{name}.txt", keypoints)
            merged_into.append(keypoints.merged_into)
        text_files.write_matches(
            self.workspace.match_list,
            (
                (names[a], names[b], between_keypoints(matches, merged_into[a], merged_into[b]))
                for a, b, matches in self._stored_matches(unverified)
            ),
        )
        imports = defaultdict(list)
        for camera, name in zip(self.cameras.values(), names, strict=True):
            imports[camera if camera.calibrated or share_cameras else None].append(name)
        return self.workspace.write_script(imports, self._fixed)

    def as_database(self) -> str:
        workspace = self.workspace
        names = workspace.choose_names(self._photos, for_importer=False)
        inputs = self._inputs(names)
        if workspace.database.exists() and not self.replace_database:
            if inputs_of(workspace.database) != inputs:
                raise refuse_old_database(workspace)
            for found in self.matcher.verify(self.pairs):
                self._connections.add(found.a, found.b)
            self._begin_writing(names)
            report(f"{workspace.database} is up to date.")
        else:
            partial = Path(f"{workspace.database}.partial")
            partial.unlink(missing_ok=True)
            try:
                with closing(Database(partial, self.cameras, names)) as database:
                    self._fill(database)
                    database.commit(inputs)
                self._begin_writing(names)
                workspace.delete_database()  # A log that it left would corrupt the new one.
                partial.rename(workspace.database)
            finally:
                partial.unlink(missing_ok=True)
        return workspace.write_script({}, self._fixed)

    def _inputs(self, names: list[str]) -> str:
        """A key for all that decides the database."""
        numbers = {camera: n for n, camera in enumerate(dict.fromkeys(self.cameras.values()))}
        cameras = [numbers[camera] for camera in self.cameras.values()]
        pairs = hashlib.sha256(self.pairs.tobytes()).hexdigest()
        return key_for(names, self.matcher.ids, cameras, pairs)

    def _fill(self, database: Database) -> None:
        """Writes each pair, and its photos, while later pairs are still being matched."""
        merged_into: dict[int, NDArray[np.int32] | None] = {}

        def add_photo(photo: int) -> NDArray[np.int32] | None:
            if photo not in merged_into:
                npz = self.store.features(self._photos[photo].key)
                database.add_keypoints(photo, keypoints := load_keypoints(npz, merge_orb=True))
                merged_into[photo] = keypoints.merged_into
            return merged_into[photo]

        for found in self.matcher.verify(self.pairs):
            sides = add_photo(found.a), add_photo(found.b)
            matches = between_keypoints(found.matches, *sides)
            inliers = between_keypoints(found.matches.compress(found.inliers, axis=0), *sides)
            if len(inliers) >= MIN_MATCHES:
                database.add_pair(found.a, found.b, matches, inliers, found.model)
                self._connections.add(found.a, found.b)
        for photo in range(len(self._photos)):
            add_photo(photo)

    def _connect_released(self) -> NDArray[np.bool_]:
        """Returns which of the pairs release 1.0.0 matched."""
        released = np.zeros(len(self.pairs), bool)
        for number, (a, b) in enumerate(each_pair(self.pairs)):
            if (matches := self.matcher.released_matches(a, b)) is not None:
                released[number] = True
                if len(matches) >= MIN_MATCHES:
                    self._connections.add(a, b)
        if count := released.sum():
            report(
                f"{count} pairs are from release 1.0.0, and unverified. --database verifies all."
            )
        return released

    def _stored_matches(
        self, unverified: NDArray[np.bool_]
    ) -> Iterator[tuple[int, int, NDArray[np.int32]]]:
        for (a, b), released in zip(each_pair(self.pairs), unverified, strict=True):
            if released:
                matches = self.matcher.released_matches(a, b)
                if matches is not None and len(matches) >= MIN_MATCHES:
                    yield a, b, matches
            elif found := self.matcher.stored(a, b):
                yield a, b, found.matches

    def _begin_writing(self, names: list[str]) -> None:
        self.connected = self._connections.check()
        # Without the script, files that an interrupt leaves half written do not look ready.
        self.workspace.script.unlink(missing_ok=True)
        if self.replace_database:
            self.workspace.delete_models()
            self.workspace.delete_database()
        named = dict(zip(self._photos, names, strict=True))
        self.workspace.write_photos(named, self._save_in_8_bits, self.servers.small_calls)

    def _save_in_8_bits(self, photo: Path, target: Path) -> None:
        settings: ImageKeywords = {"color": True, "format": "pnm", "orientation": "stored"}
        settings |= {"range": self.sample_range, "timeout_ms": PATIENCE_MS}
        pixels = self.servers.call(lambda to: to.image(photo, **settings))
        is_grey = pixels.ndim == 2 or target.suffix.lower() == ".pgm"
        picture = PIL.Image.fromarray(pixels if pixels.ndim == 2 else pixels[..., ::-1])
        file_format = {".png": "PNG", ".tif": "TIFF", ".tiff": "TIFF"}.get(
            target.suffix.lower(), "PPM"
        )
        (picture.convert("L") if is_grey else picture).save(target, file_format, compress_level=1)
