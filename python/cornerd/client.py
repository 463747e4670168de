"""cornerd's jobs, done by a server."""

import threading
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from cornerd.batches import Batches, Group
from cornerd.client_tracker import ClientTracker
from cornerd.errors import holding_warnings
from cornerd.exchanges import RemoteMethods, get_info
from cornerd.folders import concurrently, photo_names
from cornerd.keywords import FolderKeywords
from cornerd.methods import PHOTO_PROBLEMS as PHOTO_PROBLEMS
from cornerd.methods import Methods, Outcome
from cornerd.sources import Sources
from cornerd.tracks import TrackerState
from cornerd.transport import DEFAULT_URL as DEFAULT_URL
from cornerd.transport import Endpoint, Transport


class Client(RemoteMethods, Methods):
    """A cornerd server. Threads may share one client.

    `url` and `api_key` default to the variables CORNERD_URL and CORNERD_API_KEY, and a Unix socket
    is "unix:PATH". At most `connections` requests run at once. A 503 is tried again up to `retries`
    times, after the wait that the server asks for. `timeout` is the longest silence from the
    server, in seconds.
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
        self.connections = connections
        self._transport = Transport(Endpoint(url, api_key, connections, retries, timeout))
        super().__init__(self._transport.carry)

    def close(self) -> None:
        """Closes the idle connections."""
        self._transport.close()

    def info(self) -> dict[str, Any]:
        return self._transport.carry(get_info())

    def _tracker_state(
        self, calibration: Sources | None, parameters: Mapping[str, object]
    ) -> TrackerState:
        return ClientTracker(self, calibration, parameters)

    def _folder(self, folder: Path, parameters: FolderKeywords) -> Iterator[tuple[Path, Outcome]]:
        return self._each_photo(Batches(folder, photo_names(folder), parameters, self.connections))

    def _each_photo(self, batches: Batches) -> Iterator[tuple[Path, Outcome]]:
        # A group may take many requests, and Python waits for its thread before it exits.
        loop_is_left = threading.Event()

        def send(group: Group) -> None:
            with holding_warnings(group.warnings):
                self._transport.carry(batches.send(group), loop_is_left)

        self._transport.carry(batches.prepare())
        try:
            for group, _ in concurrently(send, batches.groups(), self.connections):
                yield from group.results()
        finally:
            loop_is_left.set()
