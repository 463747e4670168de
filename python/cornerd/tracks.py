"""The results of tracking, as numpy arrays, and what gives them to a tracker."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike, NDArray

from cornerd.results import Reply
from cornerd.sources import Image


@dataclass(frozen=True, eq=False)
class Flow:
    """Where points went between two frames. What a request does not produce is None."""

    width: int
    height: int
    corners: NDArray[np.float32]
    """The points in the first frame. `tracked`, `lost`, `undistorted` and `disparities` have a row
    for each."""
    tracked: NDArray[np.float32]
    """Where each is in the second frame, or NaN."""
    lost: NDArray[np.str_]
    """A word for why, or "" for a point that was tracked."""
    undistorted: NDArray[np.float32] | None
    disparities: NDArray[np.float32] | None
    added: NDArray[np.float32] | None
    """With refill=True: new corners of the second frame."""
    added_undistorted: NDArray[np.float32] | None
    added_disparities: NDArray[np.float32] | None

    @classmethod
    def from_reply(cls, reply: Reply) -> "Flow":
        return cls(**{name: reply[name] for name in cls.__dataclass_fields__})

    def __len__(self) -> int:
        return len(self.corners)


@dataclass(frozen=True, eq=False)
class Tracks:
    """A tracker's points in one frame, oldest first. Row i of each array belongs to track i."""

    ids: NDArray[np.int64]
    """Ascending. A tracker never gives an id to a second track."""
    ages: NDArray[np.int32]
    """How many frames each has been followed through: 0 for a new one."""
    positions: NDArray[np.float32]
    undistorted: NDArray[np.float32] | None
    """With a calibration: NaN where the lens model cannot be inverted."""
    disparities: NDArray[np.float32] | None
    """With a right frame: NaN where the point was not found in it."""

    def __len__(self) -> int:
        return len(self.ids)


class TrackerState(Protocol):
    """What an engine or a client keeps for a `Tracker`, whose methods these are."""

    def update(
        self, frame: Image, right: Image | None, guesses: ArrayLike | None, mask: Image | None
    ) -> Tracks: ...

    def drop(self, ids: NDArray[np.int64]) -> None: ...

    def reset(self) -> None: ...
