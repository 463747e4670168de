"""Whoever does the work: one server, several, or the engine in this process."""

import os
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from cornerd import client
from cornerd.client import Client
from cornerd.colmap.reports import CannotExportError, report
from cornerd.engine import Engine
from cornerd.errors import CornerdError, ServerError, UnreachableError
from cornerd.methods import Methods

Result = TypeVar("Result")

# The longest deadline: on a small server, requests sent at once wait for each other.
PATIENCE_MS = 600_000
DEFAULT_JOBS = 8
# Calls with many images: enough to keep the upload, the GPU and the fitting busy together.
LARGE_CALLS_AT_ONCE = 4
# More saves little uploading, and costs memory on both sides.
MAX_CALL_BYTES = 96 << 20
PROBE_SECONDS = 3


@dataclass
class _Server:
    methods: Methods
    info: dict[str, Any]
    calls: int = 0
    """How many are under way."""


def _info_of(server: Client, url: str) -> dict[str, Any]:
    try:
        info = server.info()
        limits = dict(info["limits"])
    except (ValueError, TypeError, KeyError):
        raise UnreachableError(f"What answers at {url} is not cornerd.") from None
    if "max_pairs" not in limits:
        raise CannotExportError(f"The server at {url} has no /v1/pairs. Upgrade it.")
    return info


def _is_down(error: CornerdError) -> bool:
    """Whether another server might do better. An error with no kind is a proxy's."""
    if isinstance(error, ServerError):
        return error.kind in (None, "unavailable", "overloaded")
    return isinstance(error, UnreachableError)


def _default_answers() -> bool:
    try:
        with Client(client.DEFAULT_URL, retries=0, timeout=PROBE_SECONDS) as probe:
            _info_of(probe, client.DEFAULT_URL)
    except CornerdError as error:
        return not _is_down(error)
    return True


def _connect(urls: Sequence[str], jobs: int | None) -> list[_Server]:
    servers, failures = [], []
    for url in urls:
        server = Client(url, connections=jobs or DEFAULT_JOBS)
        try:
            servers.append(_Server(server, _info_of(server, url)))
        except CornerdError as error:
            if not _is_down(error):
                raise
            failures.append(error)
    if not servers:
        raise failures[0]
    for failure in failures:
        report(f"Going on without one server: {failure}")
    return servers


def _open_engine(jobs: int | None, why: str) -> _Server:
    try:
        engine = Engine()
    except CornerdError as error:
        raise CannotExportError(f"{why}{error}") from error
    engine.connections = jobs or engine.connections
    info = engine.info()
    report(f"{why}Working in this process, on {info['device']}.")
    return _Server(engine, info)


class Servers:
    """Gives each call to the least busy server. One that fails leaves its calls to the others."""

    def __init__(self, urls: Sequence[str], in_process: bool, jobs: int | None) -> None:
        listed = ",".join(urls or [os.environ.get("CORNERD_URL", "")]).split(",")
        urls = [url.strip() for url in listed if url.strip()]
        if in_process:
            self._all = [_open_engine(jobs, "")]
        elif urls or _default_answers():
            self._all = _connect(urls or [client.DEFAULT_URL], jobs)
        else:
            self._all = [_open_engine(jobs, f"No cornerd answers at {client.DEFAULT_URL}. ")]
        self._working = list(self._all)
        self._lock = threading.Lock()
        connections = [server.methods.connections for server in self._all]
        self.small_calls = sum(connections)
        self.large_calls = sum(min(count, LARGE_CALLS_AT_ONCE) for count in connections)
        self.on_gpu = all(server.info["backend"] == "cuda" for server in self._all)

    def close(self) -> None:
        for server in self._all:
            server.methods.close()

    def limit(self, name: str) -> int:
        """The tightest among the servers."""
        return min(int(server.info["limits"][name]) for server in self._all)

    def images_per_call(self, size: int) -> int:
        """How many stored images, each of up to `size` bytes, a call should take."""
        # A tenth of a body is left for the list of pairs and the calibrations. A call holds its
        # images twice, and its matches too.
        room = min(
            MAX_CALL_BYTES,
            self.limit("max_body_bytes") * 9 // 10,
            self.limit("host_memory") // (4 * LARGE_CALLS_AT_ONCE),
        )
        return max(2, min(self.limit("max_pair_images"), room // size))

    def call(self, work: Callable[[Methods], Result]) -> Result:
        while True:
            with self._lock:
                server = min(self._working, key=lambda each: each.calls)
                server.calls += 1
                # Equally busy servers take turns.
                self._working.sort(key=lambda each: each is server)
            try:
                return work(server.methods)
            except CornerdError as error:
                if not (_is_down(error) and self._drop(server, error)):
                    raise
            finally:
                with self._lock:
                    server.calls -= 1

    def _drop(self, server: _Server, error: CornerdError) -> bool:
        """Returns whether another server is left."""
        with self._lock:
            others = [each for each in self._working if each is not server]
            if 0 < len(others) < len(self._working):
                self._working = others
                report(f"Going on without one server: {error}")
            return bool(others)
