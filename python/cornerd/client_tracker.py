"""A tracker over /v1/track. The server keeps nothing, so each frame is sent twice."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from cornerd.calibrations import calibration_files
from cornerd.methods import Methods
from cornerd.sources import Image, Sources, file_content
from cornerd.tracks import Tracks
from cornerd.uploads import image_part


class ClientTracker:
    """It does what library/tracker.c does."""

    def __init__(
        self, client: Methods, calibration: Sources | None, parameters: Mapping[str, object]
    ) -> None:
        self._client = client
        files = [] if calibration is None else calibration_files(calibration)
        self._calibration = [file_content("camera", file) for file in files]
        given = {name: value for name, value in parameters.items() if value is not None}
        self._has_calibration = bool(files) or "camera" in given
        self._parameters: dict[str, Any] = {
            "thin": True,
            "undistort": "points" if self._has_calibration else None,
            **given,
            "refill": True,
        }
        self._next_id = 0
        self.reset()

    def update(
        self, frame: Image, right: Image | None, guesses: ArrayLike | None, mask: Image | None
    ) -> Tracks:
        _, (_, file) = image_part("b", frame)  # The caller may overwrite an array or a path.
        flow = self._client.track(
            self._last_file or file,
            file,
            points=self._positions,
            guesses=guesses,
            right=right,
            mask=mask,
            calibration=self._calibration,
            **self._parameters,
        )
        assert flow.added is not None
        survives, added = flow.lost == "", len(flow.added)

        def joined(old: NDArray[Any] | None, new: NDArray[Any] | None) -> Any:
            return None if old is None or new is None else np.concatenate([old[survives], new])

        tracks = Tracks(
            joined(self._ids, self._next_id + np.arange(added, dtype=np.int64)),
            joined(self._ages + 1, np.zeros(added, np.int32)),
            joined(flow.tracked, flow.added),
            joined(flow.undistorted, flow.added_undistorted),
            joined(flow.disparities, flow.added_disparities),
        )
        self._next_id += added
        self._remember(bytes(file), tracks.ids, tracks.ages, tracks.positions)
        if right is not None and self._has_calibration:
            self._parameters["view"] = "left"
        return tracks

    def drop(self, ids: NDArray[np.int64]) -> None:
        self._positions[np.isin(self._ids, ids)] = np.nan

    def reset(self) -> None:
        self._remember(b"", [], [], np.empty((0, 2)))

    def _remember(self, file: bytes, ids: ArrayLike, ages: ArrayLike, positions: ArrayLike) -> None:
        self._last_file = file
        self._ids = np.array(ids, np.int64)
        self._ages = np.array(ages, np.int32)
        self._positions = np.array(positions, np.float32)
