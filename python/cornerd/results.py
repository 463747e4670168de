"""cornerd's results, as numpy arrays."""

import io
import json
import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from cornerd import npz
from cornerd.cameras import Camera as Camera
from cornerd.errors import ServerError, warn

if TYPE_CHECKING:
    import cv2

# The patch that OpenCV's keypoints of the finest level describe, in pixels.
KEYPOINT_SIZE = 31


class Reply:
    """An npz reply, or one object nested in it. Members that it lacks read as None."""

    def __init__(self, members: dict[str, Any]) -> None:
        self.members = members

    @classmethod
    def parse(cls, body: bytes) -> "Reply":
        return cls(npz.read_reply(body))

    def __getitem__(self, name: str) -> Any:
        value = self.members.get(name)
        return value.item() if value is not None and value.ndim == 0 else value

    def within(self, name: str) -> "Reply":
        prefix = f"{name}/"
        start, members = len(prefix), self.members.items()
        return Reply({key[start:]: value for key, value in members if key.startswith(prefix)})

    def entries(self, name: str) -> dict[int, "Reply"]:
        """The objects of a list, by their places. Those that are null are absent."""
        found: dict[str, dict[str, Any]] = {}
        for key, value in self.within(name).members.items():
            place, _, member = key.partition("/")
            found.setdefault(place, {})[member] = value
        return {int(place): Reply(members) for place, members in found.items()}


@dataclass(frozen=True, eq=False)
class Features:
    """Row i of each array belongs to corner i. What a request does not produce is None."""

    width: int
    height: int
    exif_orientation: int
    detector: str
    descriptor: str
    corners: NDArray[np.float32]
    scores: NDArray[np.float32] | None
    descriptors: NDArray[np.uint8] | None
    angles: NDArray[np.float32] | None
    levels: NDArray[np.uint16] | None
    valid: NDArray[np.bool_] | None
    """With `points`: False for one too near the edge, whose descriptor is then all zero."""
    undistorted: NDArray[np.float32] | None
    """With undistort="points": NaN where the lens model cannot be inverted."""
    sizes: NDArray[np.float32] | None = None
    """With SIFT: twice sigma, in pixels."""

    @classmethod
    def from_reply(cls, reply: Reply) -> "Features":
        return cls(**{name: reply[name] for name in cls.__dataclass_fields__})

    def __len__(self) -> int:
        return len(self.corners)

    def keypoints(self, scale_factor: float = 1.2) -> "list[cv2.KeyPoint]":
        """The corners for OpenCV, which must be installed. For ORB, pass its `scale_factor`."""
        import cv2

        def column(values: NDArray[Any] | None, default: int) -> Any:
            return [default] * len(self) if values is None else values.tolist()

        rows = zip(
            self.corners.tolist(),
            column(self.angles, -1),
            column(self.scores, 0),
            column(self.levels, 0),
            column(self.sizes, 0),
            strict=True,
        )
        return [
            cv2.KeyPoint(x, y, size or KEYPOINT_SIZE * scale_factor**level, angle, score, level)
            for (x, y), angle, score, level, size in rows
        ]

    def to_json(self) -> str:
        """The form that /v1/match takes in place of an image."""
        stored: dict[str, Any] = {
            "width": self.width,
            "height": self.height,
            "exif_orientation": self.exif_orientation,
            "detector": self.detector,
            "descriptor": self.descriptor,
            "descriptor_bytes": 0 if self.descriptors is None else self.descriptors.shape[1],
            "count": len(self),
        }
        # Stored features need not say their size or detector, but may not say null.
        stored = {name: value for name, value in stored.items() if value is not None}
        for name in ("corners", "scores", "angles", "levels", "sizes", "undistorted"):
            if (values := getattr(self, name)) is not None:
                rows = values.tolist()
                if name in ("corners", "undistorted"):
                    rows = [None if math.isnan(row[0]) else row for row in rows]
                stored[name] = rows
        if self.descriptors is not None:
            stored["descriptors"] = [
                row.tobytes().hex() if self.valid is None or self.valid[index] else None
                for index, row in enumerate(self.descriptors)
            ]
        return json.dumps(stored, separators=(",", ":"))

    def to_npz(self) -> bytes:
        """The same in half the bytes, and many times as fast to write and to read."""
        members = {name: getattr(self, name) for name in self.__dataclass_fields__}
        file = io.BytesIO()
        np.savez(file, **{name: value for name, value in members.items() if value is not None})
        return file.getvalue()


@dataclass(frozen=True, eq=False)
class Model:
    """`matrix` maps a's points to points or lines in b. `inliers` has a flag for each match."""

    type: str
    matrix: NDArray[np.float64]
    inliers: NDArray[np.bool_]
    rotation: NDArray[np.float64] | None = None
    """Only for an essential matrix: x_b = rotation @ x_a + translation, which has length 1."""
    translation: NDArray[np.float64] | None = None

    @classmethod
    def from_reply(cls, reply: Reply) -> "Model":
        motion = (reply.members.get(name) for name in ("rotation", "translation"))
        return cls(reply["type"], reply["matrix"], reply["inliers"], *motion)


@dataclass(frozen=True, eq=False)
class _Pairing:
    matches: NDArray[np.int32]
    """Rows of two indices: a corner of the first view, and its partner in the second."""
    distances: NDArray[np.int32]

    def __len__(self) -> int:
        return len(self.matches)

    def dmatches(self) -> "list[cv2.DMatch]":
        """The matches for OpenCV, which must be installed."""
        import cv2

        rows = zip(self.matches.tolist(), self.distances.tolist(), strict=True)
        return [cv2.DMatch(first, second, distance) for (first, second), distance in rows]


@dataclass(frozen=True, eq=False)
class Matches(_Pairing):
    """What matched between two photos. `model` is None unless one was asked for and found."""

    a: Features
    b: Features
    model: Model | None

    @classmethod
    def from_reply(cls, reply: Reply) -> "Matches":
        model = reply.within("model")
        return cls(
            reply["matches"],
            reply["distances"],
            Features.from_reply(reply.within("a")),
            Features.from_reply(reply.within("b")),
            Model.from_reply(model) if model.members else None,
        )

    def positions(self) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        """Each match's (x, y) in a, and in b."""
        return self.a.corners[self.matches[:, 0]], self.b.corners[self.matches[:, 1]]


@dataclass(frozen=True, eq=False)
class Pair(_Pairing):
    """What matched between the images at positions `a` and `b`."""

    a: int
    b: int
    model: Model | None

    @classmethod
    def from_reply(cls, reply: Reply) -> "Pair":
        model = reply.within("model")
        fitted = Model.from_reply(model) if model.members else None
        return cls(reply["matches"], reply["distances"], reply["a"], reply["b"], fitted)


@dataclass(frozen=True, eq=False)
class Pairs:
    """What matched among many images. With a model, only pairs that have one are listed."""

    features: list[Features | ServerError | OSError | None]
    """For each image: its features, or what is wrong with it, or None if it was stored features."""
    pairs: list[Pair]
    neighbors: NDArray[np.int32] | None
    """With `neighbors`: each image's likeliest partners, best first, and then -1."""
    votes: NDArray[np.int32] | None
    """For each of those, how many of the two images' 512 largest features match."""

    @classmethod
    def from_reply(cls, reply: Reply, image_count: int) -> "Pairs":
        images = reply.entries("features")
        return cls(
            [image_outcome(images[i]) if i in images else None for i in range(image_count)],
            [Pair.from_reply(pair) for pair in reply.entries("pairs").values()],
            reply["neighbors"],
            reply["votes"],
        )

    def with_errors(self, errors: Mapping[int, ServerError | OSError]) -> "Pairs":
        """The same, with these in place of the features at their positions."""
        features = [errors.get(position, each) for position, each in enumerate(self.features)]
        return replace(self, features=features)


def image_outcome(reply: Reply) -> Features | ServerError:
    """The result of one image among many."""
    if "error/type" in reply.members:
        error = reply.within("error")
        kind = error["type"].removeprefix("urn:cornerd:")
        return ServerError(error["detail"], error["status"], kind)
    if "warnings/0/type" in reply.members:
        for warning in reply.entries("warnings").values():
            warn(warning["type"], warning["detail"])
    return Features.from_reply(reply)


@dataclass(frozen=True, eq=False)
class Stereo(_Pairing):
    """A rectified pair's matches. Lookup maps give no `points` and no `rectification`."""

    left: Features
    right: Features
    disparities: NDArray[np.float32]
    points: NDArray[np.floating[Any]] | None
    rectification: dict[str, NDArray[np.float64]] | None
    row_error_px: float | None

    @classmethod
    def from_reply(cls, reply: Reply) -> "Stereo":
        return cls(
            reply["matches"],
            reply["distances"],
            Features.from_reply(reply.within("left")),
            Features.from_reply(reply.within("right")),
            reply["disparities"],
            reply["points"],
            reply.within("rectification").members or None,
            None if math.isnan(reply["row_error_px"]) else reply["row_error_px"],
        )
