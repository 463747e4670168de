"""Each job as HTTP requests and the reading of their replies, for any transport to carry."""

import io
import json
from collections.abc import Callable, Generator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeAlias, TypeVar
from urllib.parse import urlencode

import numpy as np

from cornerd.keywords import as_texts
from cornerd.methods import RouteMethods, Unread
from cornerd.results import Camera, Features, Matches, Pairs, Reply, Stereo
from cornerd.sources import Image, decoded_picture
from cornerd.tracks import Flow
from cornerd.uploads import Part, attached_parts, form_body, image_part

Result = TypeVar("Result")


@dataclass(frozen=True)
class Request:
    method: str
    target: str
    """The route and its query."""
    headers: Mapping[str, str] = field(default_factory=dict)
    body: Sequence[memoryview] | None = None


Exchange: TypeAlias = Generator[Request, bytes, Result]
"""It yields requests, and is sent each reply's body or thrown its error. It may read files."""


def form_request(route: str, parts: Sequence[Part], parameters: Mapping[str, object]) -> Request:
    body, media_type = form_body(parts)
    headers = {"Content-Type": media_type, "Content-Length": str(sum(map(len, body)))}
    return Request("POST", f"{route}?{urlencode(as_texts(parameters))}", headers, body)


def post_for_npz(
    route: str, parts: Sequence[Part], parameters: Mapping[str, object]
) -> Exchange[Reply]:
    return Reply.parse((yield form_request(route, parts, {**parameters, "format": "npz"})))


def get_info() -> Exchange[dict[str, Any]]:
    return dict(json.loads((yield Request("GET", "info"))))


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


def _job(
    route: str,
    images: Mapping[str, Image | Features],
    attached: Mapping[str, Any],
    parameters: Mapping[str, object],
) -> Exchange[Any]:
    parts = [image_part(name, source) for name, source in images.items()]
    parts += attached_parts(attached)
    if route in _BODY_READERS:
        return _BODY_READERS[route]((yield form_request(route, parts, parameters)))
    return _NPZ_READERS[route]((yield from post_for_npz(route, parts, parameters)))


def _pairs_job(
    images: Sequence[Image | Features],
    unread: Unread,
    attached: Mapping[str, Any],
    parameters: Mapping[str, object],
) -> Exchange[Pairs]:
    stored = (each.to_npz() if isinstance(each, Features) else each for each in images)
    parts = [image_part("image", each) for each in stored] + attached_parts(attached)
    reply = yield from post_for_npz("pairs", parts, parameters)
    return Pairs.from_reply(reply, len(images)).with_errors(unread)


class RemoteMethods(RouteMethods):
    """Each method makes its exchange, and returns what `carry` makes of that."""

    def __init__(self, carry: Callable[[Exchange[Any]], Any]) -> None:
        self._carry = carry

    def _run(
        self,
        route: str,
        images: Mapping[str, Image | Features],
        attached: Mapping[str, Any],
        parameters: Mapping[str, object],
    ) -> Any:
        return self._carry(_job(route, images, attached, parameters))

    def _pairs(
        self,
        images: Sequence[Image | Features],
        unread: Unread,
        attached: Mapping[str, Any],
        parameters: Mapping[str, object],
    ) -> Pairs:
        found: Pairs = self._carry(_pairs_job(images, unread, attached, parameters))
        return found
