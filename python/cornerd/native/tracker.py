"""A cornerd_tracker."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from cornerd.native.handle import Call, Handle
from cornerd.native.inputs import Options, image_input, points_input
from cornerd.native.library import Error, FrameStruct, Input
from cornerd.native.outputs import Result, read_tracks
from cornerd.sources import Image
from cornerd.tracks import Tracks


def _check(function: Callable[..., int], *arguments: Any) -> None:
    error = Error()
    if function(*arguments, error):
        raise error.exception()


class EngineTracker:
    """`is_brief` says of an image whether its call is too short to be worth interrupting."""

    def __init__(self, handle: Handle, options: Options, is_brief: Callable[[Input], bool]) -> None:
        self._handle = handle
        self._library = handle.library
        self._options = options
        self._is_brief = is_brief
        self._tracker = handle.use(handle.create_tracker, options)

    def update(
        self, frame: Image, right: Image | None, guesses: ArrayLike | None, mask: Image | None
    ) -> Tracks:
        inputs = {"image": image_input("b", frame)}
        if right is not None:
            inputs["right"] = image_input("right", right)
        if guesses is not None:
            inputs["guesses"] = points_input("guesses", guesses)
        if mask is not None:
            inputs["mask"] = image_input("mask", mask)
        handle, library = self._handle, self._library
        result = Result(library.free)
        arguments = (self._tracker, FrameStruct(**inputs), result)
        if self._is_brief(inputs["image"]):
            handle.use(_check, library.tracker_update, *arguments)
        else:
            call = Call(list(inputs.values()), self._options, result, arguments)
            handle.use(handle.finish, library.submit_frame, call)
        return read_tracks(result)

    def drop(self, ids: NDArray[np.int64]) -> None:
        _check(self._library.tracker_drop, self._tracker, ids.ctypes.data, ids.size)

    def reset(self) -> None:
        _check(self._library.tracker_reset, self._tracker)
