"""The folder that holds COLMAP's input, and the commands that read it."""

import os
import re
import shlex
import shutil
import subprocess
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from urllib.parse import quote

from cornerd.colmap.cameras import ColmapCamera
from cornerd.colmap.photos import Photo
from cornerd.folders import concurrently

# COLMAP ends a name at white space in the match list, and reads a backslash as a slash. Its
# database holds UTF-8, which the bytes that Python keeps as surrogates are not.
UNSAFE_IN_NAME = r"\s\\\udc80-\udcff"
# Unless this switch is off, the importer wants a display. COLMAP 3.13 renamed it.
GPU_SWITCH = "--[A-Za-z]*Matching.use_gpu"


def safe_name(name: str) -> str:
    return re.sub(f"[%{UNSAFE_IN_NAME}]", lambda found: quote(os.fsencode(found[0])), name)


def _installed_gpu_switch() -> str:
    if shutil.which("colmap"):
        usage = subprocess.run(["colmap", "matches_importer", "--help"], capture_output=True)
        if found := re.search(GPU_SWITCH.encode(), usage.stdout + usage.stderr):
            return found[0].decode()
    return "--SiftMatching.use_gpu"


def _write_lines(path: Path, lines: Iterable[str]) -> None:
    path.write_bytes(os.fsencode("".join(f"{line}\n" for line in lines)))


def _camera_options(camera: ColmapCamera | None) -> list[str]:
    options = ["--ImageReader.single_camera", "1"] if camera else []
    if camera and camera.calibrated:
        options += ["--ImageReader.camera_model", camera.model]
        options += ["--ImageReader.camera_params", ",".join(map(str, camera.params))]
    return options


class Workspace:
    def __init__(self, root: Path, photo_folder: Path) -> None:
        self.root = root
        self.photo_folder = photo_folder
        self.database = root / "database.db"
        self.progress = root / "progress.sqlite"
        self.script = root / "reconstruct.sh"
        self.keypoints = root / "keypoints"
        self.match_list = root / "matches.txt"
        self.models = root / "sparse"
        self.image_path = photo_folder
        """Where COLMAP reads the photos."""
        self._links = root / "photo-links"
        self._photo_list = root / "photos.txt"

    def holds(self, folder: Path) -> bool:
        """Whether a real path is ours or COLMAP's, where the workspace lies among the photos."""
        around_photos = self.photo_folder.is_relative_to(self.root)
        return folder.is_relative_to(self._links if around_photos else self.root)

    def model_folders(self) -> list[Path]:
        numbered = (path for path in self.models.glob("*/") if path.name.isdecimal())
        return sorted(numbered, key=lambda path: int(path.name))

    def delete_models(self) -> None:
        for folder in self.model_folders():
            shutil.rmtree(folder)

    def delete_database(self) -> None:
        for suffix in ("", "-wal", "-shm"):
            Path(f"{self.database}{suffix}").unlink(missing_ok=True)

    def choose_names(self, photos: Sequence[Photo], for_importer: bool) -> list[str]:
        """Each photo's name in COLMAP, which gets links if it could not read them all as they are.

        COLMAP 3.13's importer resolves symbolic links, and then misses the names. Versions 3.11 to
        3.13 refuse 16-bit grey files, and all refuse 16-bit colour.
        """
        unsafe = any(re.search(f"[{UNSAFE_IN_NAME}]", photo.name) for photo in photos)
        if (
            unsafe
            or any(photo.header.sixteen_bits for photo in photos)
            or (for_importer and any(photo.path.resolve() != photo.path for photo in photos))
        ):
            self.image_path = self._links
        return [safe_name(photo.name) if unsafe else photo.name for photo in photos]

    def write_photos(
        self, names: dict[Photo, str], save_in_8_bits: Callable[[Path, Path], None], threads: int
    ) -> None:
        """Writes their list, and their links if `choose_names` found that COLMAP needs any."""

        def link(photo: Photo) -> None:
            target = self._links / names[photo]
            target.parent.mkdir(parents=True, exist_ok=True)
            if photo.header.sixteen_bits:
                save_in_8_bits(photo.path, target)
                return
            try:
                target.hardlink_to(photo.path.resolve())
            except OSError:  # It is on another file system, or another user's.
                shutil.copyfile(photo.path, target)

        _write_lines(self._photo_list, names.values())
        if self.image_path == self._links:
            # Writing over an earlier link would change the photo itself.
            if self._links.exists():
                shutil.rmtree(self._links)
            for _ in concurrently(link, names, threads):
                pass

    def write_script(self, imports: dict[ColmapCamera | None, list[str]], fixed: bool) -> str:
        """Saves the commands that reconstruct the scene, and returns them.

        `imports` has the names to import with each camera, or under None with EXIF's, and is empty
        if the database is ready. `fixed` holds the cameras as they are.
        """
        self.models.mkdir(exist_ok=True)
        database = ["--database_path", str(self.database)]
        images = [*database, "--image_path", str(self.image_path)]
        before = ""
        for number, (camera, names) in enumerate(imports.items(), 1):
            listed = self._photo_list if len(imports) == 1 else self.root / f"photos-{number}.txt"
            _write_lines(listed, names)
            words = [*images, "--image_list_path", str(listed)]
            words += ["--import_path", str(self.keypoints), *_camera_options(camera)]
            before += f"colmap feature_importer {shlex.join(words)}\n"
        mapper = [*images, "--output_path", str(self.models)]
        if fixed:
            mapper += ["--Mapper.ba_refine_focal_length", "0"]
            mapper += ["--Mapper.ba_refine_extra_params", "0"]
        after = f"colmap mapper {shlex.join(mapper)}\n"
        saved = printed = after
        if imports:
            words = [*database, "--match_list_path", str(self.match_list), "--match_type", "raw"]
            before += f"colmap matches_importer {shlex.join(words)}"
            printed = f"{before} {_installed_gpu_switch()} 0\n{after}"
            # The script may meet another COLMAP than the one that is installed now.
            search = f"colmap matches_importer --help 2>&1 | grep -o -e '{GPU_SWITCH}'"
            saved = f'{before} "$({search})" 0\n{after}'
        self.script.write_bytes(os.fsencode(f"#!/bin/sh\nset -e\n{saved}"))
        return printed
