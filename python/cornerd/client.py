"""cornerd's jobs, done by a server."""

import io
import json
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from cornerd.client_tracker import ClientTracker
from cornerd.folders import concurrently, photos_in
from cornerd.keywords import FolderKeywords
from cornerd.methods import PHOTO_PROBLEMS as PHOTO_PROBLEMS
from cornerd.methods import Methods, Outcome
from cornerd.results import Camera, Features, Matches, Pairs, Reply, Stereo
from cornerd.sources import Image, Sources, decoded_picture
from cornerd.tracks import Flow, TrackerState
from cornerd.transport import Transport
from cornerd.uploads import Part, calibration_parts, image_part, mask_part, points_part

DEFAULT_URL = "http://127.0.0.1:8080"


def _array_or_file(body: bytes) -> object:
    return np.load(io.BytesIO(body)) if body.startswith(np.lib.format.MAGIC_PREFIX) else body


_NPZ_READERS: dict[str, Callable[[Reply], object]] = {
    "features": Features.from_reply,
    "match": Matches.from_reply,
    "stereo": Stereo.from_reply,
    "track": Flow.from_reply,
}
_BODY_READERS: dict[str, Callable[[bytes], object]] = {
    "image": decoded_picture,
    "dense": _array_or_file,
    "disparity": _array_or_file,
    "camera": Camera.from_json,
}


class Client(Methods):
    """A cornerd server. Threads may share one client.

    `url` and `api_key` default to the variables CORNERD_URL and CORNERD_API_KEY. At most
    `connections` requests run at once. A 503 is tried again up to `retries` times, after the wait
    that the server asks for. `timeout` is the longest silence from the server, in seconds.
    """

    def __init__(
        self,
        url: str | None = None,
        *,
        api_key: str | None = None,
        connections: int = 8,
        retries: int = 10,
        timeout: float = 630,
    ) -> None:
        if connections < 1:
            raise ValueError(f"connections must be at least 1, not {connections}.")
        self.connections = connections
        self._transport = Transport(
            url or os.environ.get("CORNERD_URL") or DEFAULT_URL,
            api_key or os.environ.get("CORNERD_API_KEY"),
            connections,
            retries,
            timeout,
        )

    def close(self) -> None:
        """Closes the idle connections."""
        self._transport.close()

    def info(self) -> dict[str, Any]:
        return dict(json.loads(self._transport.get("info")))

    def _run(
        self,
        route: str,
        images: Mapping[str, Image | Features],
        attached: Mapping[str, Any],
        parameters: Mapping[str, object],
    ) -> Any:
        parts = [image_part(name, source) for name, source in images.items()]
        parts += _all_attached_parts(attached)
        if route in _BODY_READERS:
            return _BODY_READERS[route](self._transport.post(route, parts, parameters))
        body = self._transport.post(route, parts, {**parameters, "format": "npz"})
        return _NPZ_READERS[route](Reply.parse(body))

    def _pairs(
        self,
        images: Sequence[Image | Features],
        attached: Mapping[str, Any],
        parameters: Mapping[str, object],
    ) -> Pairs:
        parts = [
            image_part("image", each.to_npz() if isinstance(each, Features) else each)
            for each in images
        ]
        parts += _all_attached_parts(attached)
        body = self._transport.post("pairs", parts, {**parameters, "format": "npz"})
        return Pairs.from_reply(Reply.parse(body), len(images))

    def _tracker_state(
        self, calibration: Sources | None, parameters: Mapping[str, object]
    ) -> TrackerState:
        return ClientTracker(self, calibration, parameters)

    def _folder(self, folder: Path, parameters: FolderKeywords) -> Iterator[tuple[Path, Outcome]]:
        return concurrently(
            lambda photo: self.features_or_error(photo, **parameters),
            photos_in(folder),
            self.connections,
        )


def _all_attached_parts(attached: Mapping[str, Any]) -> list[Part]:
    given = ((name, source) for name, source in attached.items() if source is not None)
    return [part for name, source in given for part in _attached_parts(name, source)]


def _attached_parts(name: str, source: Any) -> list[Part]:
    if name == "mask":
        return [mask_part(source)]
    if name == "right":
        return [image_part(name, source)]
    if name in ("points", "guesses"):
        return [points_part(name, source)]
    return calibration_parts(name, source)
