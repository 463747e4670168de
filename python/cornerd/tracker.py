"""Follows corners through the frames of one camera, or of one stereo rig."""

from __future__ import annotations

import threading
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from cornerd import keywords
from cornerd.methods import Methods
from cornerd.sources import Image, Sources
from cornerd.tracks import Tracks

if TYPE_CHECKING:
    from typing_extensions import Unpack


class Tracker:
    """Give it frames, and it keeps up to `max_corners` tracks alive in them.

    `backend` is an Engine or a Client, with the same results. Keywords are those of their `track`.
    `thin` is on, and with a calibration `undistort` is "points". New corners are sought only where
    `mask` is not zero. Give each camera its own tracker; those on different threads share batches.
    """

    def __init__(
        self,
        backend: Methods,
        *,
        calibration: Sources | None = None,
        mask: Image | None = None,
        **parameters: Unpack[keywords.TrackerKeywords],
    ) -> None:
        if not isinstance(backend, Methods):
            raise TypeError(f"A Tracker needs an Engine or a Client, not {type(backend).__name__}.")
        if "refill" in parameters:
            raise TypeError("A Tracker finds all its points by refilling: leave refill out.")
        self._state = backend._tracker_state(calibration, parameters)
        self._mask = mask
        self._lock = threading.RLock()

    def update(
        self,
        frame: Image,
        right: Image | None = None,
        *,
        guesses: ArrayLike | None = None,
        mask: Image | None = None,
    ) -> Tracks:
        """Follows the tracks into `frame`, and adds new ones. A refused frame changes nothing.

        `right` is the rig's other frame of that moment. `guesses` has a position or NaN for each
        row of the last result, as from a gyroscope. `mask` replaces the tracker's for this frame.
        """
        with self._lock:
            return self._state.update(frame, right, guesses, self._mask if mask is None else mask)

    def drop(self, ids: ArrayLike) -> None:
        """Ends these tracks, such as a fit's outliers. It ignores those that have ended."""
        wanted = np.asarray(ids)
        if wanted.size and wanted.dtype.kind not in "iu":
            raise TypeError(f"ids must be integers, not {wanted.dtype}: pass tracks.ids[outliers].")
        with self._lock:
            self._state.drop(np.ascontiguousarray(wanted, np.int64).ravel())

    def reset(self) -> None:
        """Ends all tracks, so that the next frame begins a sequence, of any size."""
        with self._lock:
            self._state.reset()
