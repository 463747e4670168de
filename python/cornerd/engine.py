"""cornerd's jobs, done in this process by libcornerd."""

from __future__ import annotations

import functools
import json
import weakref
from collections import deque
from collections.abc import Generator, Iterator, Mapping, Sequence
from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cornerd import keywords
from cornerd.errors import CornerdWarning, ServerError, holding_warnings, warn_of
from cornerd.folders import concurrently, photo_names
from cornerd.methods import Methods, Outcome, Unread, lies_with_photo, split_attached
from cornerd.native.handle import Call, Handle
from cornerd.native.inputs import Options, image_input, image_list, path_input
from cornerd.native.library import Error, Input
from cornerd.native.outputs import READERS, Result
from cornerd.native.tracker import EngineTracker
from cornerd.pillow_files import SUFFIXES
from cornerd.results import Features, Pairs
from cornerd.sources import Image, Sources
from cornerd.tracks import TrackerState

if TYPE_CHECKING:
    from typing_extensions import Unpack

# The photos of a folder that are under way at once: enough to fill a batch on every lane.
GPU_WINDOW = 384
# The pixels, or a file's bytes, up to which a call is too short to be worth interrupting.
BRIEF_ON_GPU = 4_000_000
BRIEF_ON_CPU = 500_000

_ROUTES_WITH_ONE_FORMAT = ("features", "match", "pairs", "stereo", "track")


@functools.lru_cache(64)
def _plain_options(texts: tuple[tuple[str, str], ...]) -> Options:
    return Options(texts, {})


def _options(route: str, attached: Mapping[str, Any], parameters: Mapping[str, object]) -> Options:
    if "format" in parameters and route in _ROUTES_WITH_ONE_FORMAT:
        parameters = {**parameters, "format": None}
    texts = keywords.as_texts(parameters)
    for source in attached.values():
        if source is not None:
            return Options(texts, attached)
    return _plain_options(texts)


class Engine(Methods):
    """cornerd in this process, on its GPU if it has one. Threads may share one engine.

    It has the methods of `Client`, and also takes CUDA arrays as images. The keywords are the
    server's flags, as in `host_memory="8GiB"`.
    """

    def __init__(self, **flags: Unpack[keywords.EngineKeywords]) -> None:
        self._handle = Handle(Options(keywords.as_texts(flags), {}))
        weakref.finalize(self, self._handle.close)
        info = self.info()
        self._on_gpu = info["backend"] == "cuda"
        self.connections = max(8, info["threads"])
        self._window = GPU_WINDOW if self._on_gpu else 2 * self.connections

    def close(self) -> None:
        """Stops the calls under way, and frees the threads and memory. Results stay valid."""
        self._handle.close()

    def info(self) -> dict[str, Any]:
        return dict(json.loads(self._handle.use(self._handle.info)))

    def _run(
        self,
        route: str,
        images: Mapping[str, Image | Features],
        attached: Mapping[str, Any],
        parameters: Mapping[str, object],
    ) -> Any:
        inputs = [image_input(name, source) for name, source in images.items()]
        options = _options(route, attached, parameters)
        handle = self._handle
        run = handle.run if all(map(self._is_brief, inputs)) else handle.run_interruptibly
        if route in ("stereo", "disparity") and len(inputs) == 1:
            inputs.append(handle.library.from_right_half())
        result = handle.use(run, route, inputs, options)
        return READERS[route](result, result.value)

    def _pairs(
        self,
        images: Sequence[Image | Features],
        unread: Unread,
        attached: Mapping[str, Any],
        parameters: Mapping[str, object],
    ) -> Pairs:
        options = _options("pairs", attached, parameters)
        inputs = [image_list(images), len(images)]
        result = self._handle.use(self._handle.run_interruptibly, "pairs", inputs, options)
        found: Pairs = READERS["pairs"](result, result.value)
        return found.with_errors(unread)

    def _tracker_state(
        self, calibration: Sources | None, parameters: Mapping[str, object]
    ) -> TrackerState:
        options = _options("track", {"camera": calibration}, parameters)
        return EngineTracker(self._handle, options, self._is_brief)

    def _is_brief(self, image: Input) -> bool:
        pixels: int = image.width * image.height
        if self._on_gpu:
            return pixels <= BRIEF_ON_GPU and image.size <= BRIEF_ON_GPU
        return 0 < pixels <= BRIEF_ON_CPU

    def _folder(
        self, folder: Path, parameters: keywords.FolderKeywords
    ) -> Iterator[tuple[Path, Outcome]]:
        return self._each_photo(folder, photo_names(folder), parameters)

    def _each_photo(
        self, folder: Path, names: list[str], parameters: keywords.FolderKeywords
    ) -> Iterator[tuple[Path, Outcome]]:
        # Calls start long after this one, when the working folder may be another.
        root = folder.absolute()

        def read_here(name: str) -> tuple[Outcome, list[CornerdWarning]]:
            held: list[CornerdWarning] = []
            with holding_warnings(held):
                return self.features_or_error(root / name, **parameters), held

        for_pillow = dict.fromkeys(name for name in names if name.lower().endswith(SUFFIXES))
        others = [name for name in names if name not in for_pillow]
        with (
            closing(concurrently(read_here, for_pillow, self.connections)) as converted,
            closing(self._read_by_library(folder, root, others, parameters)) as direct,
        ):
            for name in names:
                found, held = next(converted)[1] if name in for_pillow else (next(direct), [])
                if isinstance(found, ServerError) and found.kind == "unsupported-image":
                    # A file is told by its content, and Pillow may read it despite its name.
                    found, held = (found, held) if name in for_pillow else read_here(name)
                warn_of(held)
                yield folder / name, found

    def _read_by_library(
        self, folder: Path, root: Path, names: list[str], given: keywords.FolderKeywords
    ) -> Generator[Outcome, None, None]:
        options = _options("features", *split_attached(given))
        handle, library = self._handle, self._handle.library
        prefix = f"{root}/"
        unsubmitted = iter(names)
        calls: deque[Call] = deque()

        def finish_oldest() -> tuple[Result, Error | None]:
            for name in islice(unsubmitted, self._window - len(calls)):
                calls.append(Call([path_input(prefix + name)], options, Result(library.free)))
                handle.submit(library.submit_path, calls[-1])
            error = handle.wait(calls[0])
            return calls.popleft().result, error

        try:
            for name in names:
                result, error = handle.use(finish_oldest)
                if error is None:
                    yield READERS["features"](result, result.value)
                else:
                    yield _photo_error(error.exception(str(folder / name)), root / name)
        finally:
            handle.abandon(calls)


def _photo_error(error: ServerError | OSError, photo: Path) -> ServerError | OSError:
    """Returns an error that lies with the photo, and raises any other."""
    if isinstance(error, OSError):
        return error
    if lies_with_photo(error, photo.is_file() and photo.stat().st_size == 0):
        return error
    raise error
