"""Puts the engine and the command into the package, if they are built or can be."""

import os
import runpy
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface
from hatchling.metadata.plugin.interface import MetadataHookInterface

HERE = Path(__file__).resolve().parent
CHECKOUT = HERE.parent
BUILT = Path(os.environ.get("CORNERD_BUILD") or CHECKOUT / "build")
LIBRARY = "libcornerd.so.1"
ENGINE_FILES = (LIBRARY, "cornerd")


def is_built() -> bool:
    return (BUILT / LIBRARY).exists()


def make(*arguments: str) -> bool:
    # Kernels for every GPU take minutes, and are of no use on a machine that has none.
    wants_kernels = shutil.which("nvidia-smi") or os.environ.get("CUDA_ARCHS")
    defaults = {"CFLAGS": "-O2"} | ({} if wants_kernels else {"CUDA": "0"})
    command = ["make", f"-j{len(os.sched_getaffinity(0))}", *arguments]
    return subprocess.run(command, cwd=CHECKOUT, env=defaults | os.environ).returncode == 0


def can_build() -> bool:
    has_source = (CHECKOUT / "include/cornerd.h").exists()
    return bool(
        sys.platform == "linux" and has_source and shutil.which("make") and make("can-build")
    )


class DeclareCommands(MetadataHookInterface):
    def update(self, metadata: dict[str, Any]) -> None:
        metadata["scripts"] = {"cornerd-colmap": "cornerd.colmap.command:main"}
        # pip would overwrite a real command in /usr/local/bin with a launcher that has none to run.
        installed = runpy.run_path(str(HERE / "cornerd_launcher.py"))["installed_program"]()
        if not installed or is_built() or can_build():
            metadata["scripts"]["cornerd"] = "cornerd_launcher:main"


class BundleEngine(BuildHookInterface):  # type: ignore[type-arg]
    scratch: tempfile.TemporaryDirectory[str]

    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        # An editable install finds the checkout's engine by itself, also after the next `make`.
        folder = None if version == "editable" else BUILT if is_built() else self.compile()
        if not folder:
            return
        for path in filter(Path.exists, (folder / name for name in ENGINE_FILES)):
            build_data["force_include"][str(path.resolve())] = f"cornerd/{path.name}"
        build_data["pure_python"] = False
        build_data["tag"] = f"py3-none-{sysconfig.get_platform().replace('-', '_')}"

    def compile(self) -> Path | None:
        if can_build():
            self.scratch = tempfile.TemporaryDirectory()
            folder = self.scratch.name
            if make(f"BUILD={folder}", *(f"{folder}/{name}" for name in ENGINE_FILES)):
                return Path(folder)
        self.app.display_warning("The engine could not be built, so this is the client alone.")
        return None
