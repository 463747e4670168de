"""Puts the library that `make` built into the wheel, which is then for this platform alone."""

import sysconfig
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

SONAME = "libcornerd.so.1"


class BundleLibrary(BuildHookInterface):  # type: ignore[type-arg]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        library = Path(self.root).parent / "build" / SONAME
        # An editable install finds the checkout's library by itself, also after the next `make`.
        if version == "editable" or not library.exists():
            return
        build_data["force_include"][str(library.resolve())] = f"cornerd/{SONAME}"
        build_data["pure_python"] = False
        build_data["tag"] = f"py3-none-{sysconfig.get_platform().replace('-', '_')}"
