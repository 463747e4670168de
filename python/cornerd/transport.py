"""HTTP: kept-alive connections, retries, and the server's errors as exceptions."""

import functools
import json
import os
import socket
import threading
from collections.abc import Iterable
from concurrent.futures import CancelledError
from typing import Any, TypeVar

import urllib3
from urllib3.connection import HTTPConnection

from cornerd.errors import CornerdError, ServerError, UnreachableError, warn
from cornerd.exchanges import Exchange, Request

Result = TypeVar("Result")

DEFAULT_URL = "http://127.0.0.1:8080"
CONNECT_SECONDS = 10


class Endpoint:
    """Where a server is, how to treat it, and what its replies mean."""

    def __init__(
        self, url: str | None, api_key: str | None, connections: int, retries: int, timeout: float
    ) -> None:
        if connections < 1:
            raise ValueError(f"connections must be at least 1, not {connections}.")
        url = url or os.environ.get("CORNERD_URL") or DEFAULT_URL
        self.socket_path = url.removeprefix("unix:") if url.startswith("unix:") else None
        if self.socket_path is None:
            url = (url if "://" in url else f"http://{url}").rstrip("/")
        self.url = url
        self.routes_url = f"{url if self.socket_path is None else 'http://localhost'}/v1/"
        api_key = api_key or os.environ.get("CORNERD_API_KEY")
        self.headers = {"Authorization": f"Bearer {api_key.strip()}"} if api_key else {}
        self.connections = connections
        self.timeout = timeout
        # The server keeps no state, so a POST is as safe to repeat as a GET.
        self.retry = urllib3.Retry(
            total=retries,
            connect=2,
            read=1,
            allowed_methods=None,
            status_forcelist=[503],
            backoff_factor=0.1,
            backoff_jitter=0.1,
            backoff_max=5,
            raise_on_status=False,
        )

    def unreachable(self, reason: object) -> UnreachableError:
        return UnreachableError(f"No reply from cornerd at {self.url}: {reason}")

    def refusal(self, status: int, reason: str | None, media_type: str, body: bytes) -> ServerError:
        if media_type.startswith("application/problem+json"):
            problem = json.loads(body)
            kind = problem["type"].removeprefix("urn:cornerd:")
            return ServerError(problem["detail"], status, kind)
        return ServerError(f"{self.url} answered {status} {reason}", status, None)


def warn_of_headers(lines: Iterable[str]) -> None:
    for line in lines:
        kind, _, detail = line.partition(": ")
        warn(kind, detail)


class _UnixConnection(HTTPConnection):
    def __init__(self, *, socket_path: str, **settings: Any) -> None:
        super().__init__(**settings)
        self._socket_path = socket_path

    def connect(self) -> None:
        self.sock = socket.socket(socket.AF_UNIX)
        try:
            self.sock.settimeout(CONNECT_SECONDS)
            self.sock.connect(self._socket_path)
        except OSError as error:
            self.close()
            raise urllib3.exceptions.NewConnectionError(self, str(error)) from error


class _UnixPool(urllib3.HTTPConnectionPool):
    ConnectionCls = _UnixConnection


class Transport:
    """Safe to share among threads."""

    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint
        self._pool = urllib3.PoolManager(
            maxsize=endpoint.connections,
            block=True,
            retries=endpoint.retry,
            timeout=urllib3.Timeout(connect=CONNECT_SECONDS, read=endpoint.timeout),
        )
        if endpoint.socket_path is not None:
            unix_pool: Any = functools.partial(_UnixPool, socket_path=endpoint.socket_path)
            self._pool.pool_classes_by_scheme = {"http": unix_pool}

    def close(self) -> None:
        self._pool.clear()

    def carry(self, exchange: Exchange[Result], unwanted: threading.Event | None = None) -> Result:
        """Once `unwanted` is set, this sends no further request."""
        try:
            request = next(exchange)
            while True:
                if unwanted and unwanted.is_set():
                    raise CancelledError
                try:
                    body = self._send(request)
                except CornerdError as error:
                    request = exchange.throw(error)
                else:
                    request = exchange.send(body)
        except StopIteration as end:
            result: Result = end.value
            return result

    def _send(self, request: Request) -> bytes:
        endpoint = self._endpoint
        try:
            response = self._pool.urlopen(
                request.method,
                endpoint.routes_url + request.target,
                body=request.body,
                headers={**endpoint.headers, **request.headers},
                redirect=False,
            )
        except urllib3.exceptions.HTTPError as error:
            raise endpoint.unreachable(getattr(error, "reason", error)) from error
        if response.status != 200:
            media_type = response.headers.get("Content-Type", "")
            raise endpoint.refusal(response.status, response.reason, media_type, response.data)
        warn_of_headers(response.headers.getlist("Cornerd-Warning"))
        return response.data
