"""One method for each of cornerd's jobs, whether a server or the library does it."""

from __future__ import annotations

import json
import os
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, TypeAlias, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from cornerd import keywords
from cornerd.errors import ServerError
from cornerd.pillow_files import readable_file
from cornerd.results import Camera, Features, Matches, Pairs, Stereo
from cornerd.sources import BYTES_TYPES, PATH_TYPES, Image, Points, Sources, file_content
from cornerd.tracks import Flow, TrackerState

if TYPE_CHECKING:
    from typing_extensions import Self, Unpack

Outcome: TypeAlias = Features | ServerError | OSError
"""A photo's features, or what is wrong with the photo."""

Unread: TypeAlias = Mapping[int, ServerError | OSError]
"""Why the images at some positions could not be read, and go as empty files."""

PHOTO_PROBLEMS = {"too-large", "unsupported-image", "damaged-image", "size-mismatch"}


def lies_with_photo(error: ServerError, photo_is_empty: bool) -> bool:
    return error.kind in PHOTO_PROBLEMS or (error.kind == "bad-request" and photo_is_empty)


def _pairs_file(pairs: ArrayLike | os.PathLike[str]) -> bytes:
    if isinstance(pairs, (*PATH_TYPES, *BYTES_TYPES)):
        return file_content("pairs", pairs)
    return json.dumps(np.asarray(pairs).tolist()).encode()


def _eyes(left: Image, right: Image | None) -> dict[str, Image]:
    return {"image": left} if right is None else {"left": left, "right": right}


def split_attached(given: Mapping[str, object]) -> tuple[dict[str, Any], dict[str, object]]:
    """Divides the keywords of `features` into its inputs, by their parts' names, and the rest."""
    parameters = dict(given)
    parts = {"camera": "calibration", "mask": "mask", "points": "points"}
    return {part: parameters.pop(keyword, None) for part, keyword in parts.items()}, parameters


class RouteMethods(ABC):
    """A method for each route. Each returns just what `_run` or `_pairs` does, so that
    `AsyncClient` can use it too.

    An image is a path, a file's bytes, a PIL image, or a uint8 or uint16 array: grey, or in
    OpenCV's BGR or BGRA order. `calibration` is a calibration file, a lookup map, a `Camera` or a
    list of them; or `(K, D)`, or a `Rig`. Other keywords are the route's query parameters.
    """

    def features(
        self,
        image: Image,
        *,
        mask: Image | None = None,
        points: Points | None = None,
        calibration: Sources | None = None,
        **parameters: Unpack[keywords.FeaturesKeywords],
    ) -> Features:
        """Finds and describes corners, or describes `points`: rows of x, y and perhaps an angle.

        SIFT's points are rows of x, y, an angle or NaN, and a size.
        """
        attached = {"camera": calibration, "mask": mask, "points": points}
        found: Features = self._run("features", {"image": image}, attached, parameters)
        return found

    def match(
        self,
        a: Image | Features,
        b: Image | Features,
        *,
        calibration: Sources | None = None,
        **parameters: Unpack[keywords.MatchKeywords],
    ) -> Matches:
        """Matches two sides, each an image, earlier features, or those as a JSON or npz file."""
        found: Matches = self._run("match", {"a": a, "b": b}, {"camera": calibration}, parameters)
        return found

    def pairs(
        self,
        images: Iterable[Image | Features],
        *,
        pairs: ArrayLike | os.PathLike[str] | None = None,
        calibration: Sources | None = None,
        **parameters: Unpack[keywords.PairsKeywords],
    ) -> Pairs:
        """Matches every two images, or the `pairs` of positions, or each image's `neighbors`.

        An image may be whatever a side of `match` may. A bad one costs only its own pairs.
        """
        if isinstance(images, (*PATH_TYPES, *BYTES_TYPES)):
            raise TypeError("images must be a list of images, not one path or file.")
        given = list(images)
        unread: dict[int, ServerError | OSError] = {}
        for position, image in enumerate(given):
            if isinstance(image, (*PATH_TYPES, *BYTES_TYPES)):
                try:
                    given[position] = readable_file(file_content("image", image))
                except (OSError, ServerError) as error:
                    given[position], unread[position] = b"", error
        listed = None if pairs is None else _pairs_file(pairs)
        return self._pairs(given, unread, {"camera": calibration, "pairs": listed}, parameters)

    def stereo(
        self,
        left: Image,
        right: Image | None = None,
        *,
        mask: Image | None = None,
        calibration: Sources | None = None,
        left_map: Sources | None = None,
        right_map: Sources | None = None,
        **parameters: Unpack[keywords.StereoKeywords],
    ) -> Stereo:
        """Matches a pair, and with a rig's `calibration` measures depth.

        Without `right`, the first image holds both side by side. Without a calibration or each
        eye's maps, the pair counts as rectified. `mask` is for the rectified left view.
        """
        maps = {"left_map": left_map, "right_map": right_map}
        attached = {"camera": calibration, "mask": mask, **maps}
        found: Stereo = self._run("stereo", _eyes(left, right), attached, parameters)
        return found

    @overload
    def disparity(
        self,
        left: Image,
        right: Image | None = None,
        *,
        format: Literal["npy"] | None = None,
        **parameters: Unpack[keywords.RigKeywords],
    ) -> NDArray[np.float32]: ...

    @overload
    def disparity(
        self,
        left: Image,
        right: Image | None = None,
        *,
        format: Literal["png", "ply"],
        **parameters: Unpack[keywords.RigKeywords],
    ) -> bytes: ...

    def disparity(self, left: Image, right: Image | None = None, **parameters: Any) -> Any:
        """A disparity or a depth for each pixel of the rectified left view, NaN where unknown.

        The images and calibration are as for `stereo`. With format="png" or "ply", the result is
        that file's bytes.
        """
        attached = {"camera": parameters.pop("calibration", None)}
        attached |= {name: parameters.pop(name, None) for name in ("left_map", "right_map")}
        return self._run("disparity", _eyes(left, right), attached, parameters)

    def track(
        self,
        a: Image,
        b: Image,
        *,
        points: Points | Flow | None = None,
        guesses: Points | None = None,
        right: Image | None = None,
        mask: Image | None = None,
        calibration: Sources | None = None,
        **parameters: Unpack[keywords.TrackKeywords],
    ) -> Flow:
        """Follows `points`, or else a's corners, from frame a to frame b.

        An earlier result stands for its `tracked` and then its `added` points. `right` is b's
        partner in a stereo rig. For a whole sequence, a `Tracker` is faster and gives ids.
        """
        if isinstance(points, Flow):
            added = [] if points.added is None else [points.added]
            points = np.concatenate([points.tracked, *added])
        attached = {"camera": calibration, "mask": mask, "right": right}
        lists = {"points": points, "guesses": guesses}
        found: Flow = self._run("track", {"a": a, "b": b}, {**attached, **lists}, parameters)
        return found

    def image(
        self,
        image: Image,
        *,
        mask: Image | None = None,
        points: Points | None = None,
        calibration: Sources | None = None,
        **parameters: Unpack[keywords.ImageKeywords],
    ) -> NDArray[np.uint8]:
        """The picture that the detector sees: grey, or BGR."""
        attached = {"camera": calibration, "mask": mask, "points": points}
        found: NDArray[np.uint8] = self._run("image", {"image": image}, attached, parameters)
        return found

    def dense(
        self,
        image: Image,
        *,
        calibration: Sources | None = None,
        **parameters: Unpack[keywords.DenseKeywords],
    ) -> NDArray[np.uint8]:
        """BRIEF at every pixel, in an array of shape (rows, columns, bytes)."""
        attached = {"camera": calibration}
        found: NDArray[np.uint8] = self._run("dense", {"image": image}, attached, parameters)
        return found

    def camera(
        self, calibration: Sources | None = None, **parameters: Unpack[keywords.CameraKeywords]
    ) -> Camera:
        """One camera of a calibration, as cornerd reads it."""
        found: Camera = self._run("camera", {}, {"camera": calibration}, parameters)
        return found

    @abstractmethod
    def _run(
        self,
        route: str,
        images: Mapping[str, Image | Features],
        attached: Mapping[str, Any],
        parameters: Mapping[str, object],
    ) -> Any:
        """A route's result. Inputs go by the names of their parts; an attached one may be None."""

    @abstractmethod
    def _pairs(
        self,
        images: Sequence[Image | Features],
        unread: Unread,
        attached: Mapping[str, Any],
        parameters: Mapping[str, object],
    ) -> Pairs:
        """The same for the route that takes any number of images."""


class Methods(RouteMethods):
    """What `Client` and `Engine` have in common. Threads may share either."""

    connections: int
    """How many calls at once are worth making."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @abstractmethod
    def close(self) -> None: ...

    @abstractmethod
    def info(self) -> dict[str, Any]:
        """The version, back end, limits and cameras."""

    def folder(
        self, folder: str | os.PathLike[str], **parameters: Unpack[keywords.FolderKeywords]
    ) -> Iterator[tuple[Path, Outcome]]:
        """Runs `features` on the photos in and below a folder concurrently, and yields in order.

        A bad photo yields its error and stops no other. Any other failure is raised.
        """
        return self._folder(Path(folder), parameters)

    def features_or_error(
        self, photo: str | os.PathLike[str], **parameters: Unpack[keywords.FolderKeywords]
    ) -> Outcome:
        """As `features`, but an error that lies with the photo is returned rather than raised."""
        try:
            content = readable_file(Path(photo).read_bytes())
        except (OSError, ServerError) as error:
            return error
        try:
            return self.features(content, **parameters)
        except ServerError as error:
            if lies_with_photo(error, not content):
                return error
            raise

    @abstractmethod
    def _tracker_state(
        self, calibration: Sources | None, parameters: Mapping[str, object]
    ) -> TrackerState: ...

    @abstractmethod
    def _folder(
        self, folder: Path, parameters: keywords.FolderKeywords
    ) -> Iterator[tuple[Path, Outcome]]:
        """Lists the folder at once, and works as the result is iterated."""
