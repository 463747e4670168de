"""What `Transport` does, for asyncio. Only the waiting is done on the event loop."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import aiohttp
import urllib3
from aiohttp.abc import AbstractStreamWriter
from urllib3.exceptions import ConnectTimeoutError, MaxRetryError, ProtocolError

from cornerd.errors import CornerdError
from cornerd.exchanges import Exchange, Request
from cornerd.transport import CONNECT_SECONDS, Endpoint, warn_of_headers

Result = TypeVar("Result")

# aiohttp stops and restarts reading each time that twice as much has come.
READ_BUFFER_BYTES = 4 << 20


class _Body(aiohttp.Payload):
    """aiohttp has no timeout for a server that stops reading."""

    def __init__(self, chunks: Sequence[memoryview], timeout: float) -> None:
        super().__init__(chunks)
        self._timeout = timeout

    def decode(self, encoding: str = "utf-8", errors: str = "strict") -> str:
        return b"".join(self._value).decode(encoding, errors)

    async def write(self, writer: AbstractStreamWriter) -> None:
        async def write_all() -> None:
            for chunk in self._value:
                await writer.write(chunk)

        transport = getattr(writer, "transport", None)
        try:
            await asyncio.wait_for(write_all(), self._timeout)
        except (asyncio.TimeoutError, asyncio.CancelledError):
            # A mere close would keep the socket until the server took what is buffered.
            if transport and transport.get_write_buffer_size():
                transport.abort()
            raise


@dataclass(frozen=True)
class _End:
    result: Any


def _advance(exchange: Exchange[Any], reply: Any) -> Request | _End:
    """A future cannot carry StopIteration, so the result is wrapped."""
    try:
        return exchange.throw(reply) if isinstance(reply, CornerdError) else exchange.send(reply)
    except StopIteration as end:
        return _End(end.value)


class AsyncTransport:
    """It belongs to the event loop that makes it."""

    def __init__(self, endpoint: Endpoint) -> None:
        self.loop = asyncio.get_running_loop()
        self._endpoint = endpoint
        # A call waits here before it reads its files, so that any number may be gathered.
        self._turns = asyncio.Semaphore(endpoint.connections)
        path = endpoint.socket_path
        self._session = aiohttp.ClientSession(
            connector=(
                aiohttp.TCPConnector(limit=0)
                if path is None
                else aiohttp.UnixConnector(path, limit=0)
            ),
            headers=endpoint.headers,
            timeout=aiohttp.ClientTimeout(sock_connect=CONNECT_SECONDS, sock_read=endpoint.timeout),
            read_bufsize=READ_BUFFER_BYTES,
        )

    async def close(self) -> None:
        await self._session.close()

    async def carry(self, exchange: Exchange[Result]) -> Result:
        """Cancelling this closes the request's connection, at which the server drops its work."""
        async with self._turns:
            reply: bytes | CornerdError | None = None
            while isinstance(step := await asyncio.to_thread(_advance, exchange, reply), Request):
                try:
                    reply = await self._send(step)
                except CornerdError as error:
                    reply = error
        result: Result = step.result
        return result

    async def _send(self, request: Request) -> bytes:
        response, body = await self._send_with_retries(request)
        if response.status != 200:
            media_type = response.headers.get("Content-Type", "")
            raise self._endpoint.refusal(response.status, response.reason, media_type, body)
        warn_of_headers(response.headers.getall("Cornerd-Warning", ()))
        return body

    async def _send_with_retries(self, request: Request) -> tuple[aiohttp.ClientResponse, bytes]:
        """urllib3's policy decides here too, so that both clients are equally patient."""
        retry = self._endpoint.retry
        while True:
            wait = None
            try:
                response, body = await self._send_once(request)
            except (aiohttp.ClientError, asyncio.TimeoutError) as error:
                never_sent = isinstance(error, aiohttp.ClientConnectorError)
                kind = ConnectTimeoutError() if never_sent else ProtocolError()
                try:
                    retry = retry.increment(request.method, error=kind)
                except MaxRetryError:
                    raise self._endpoint.unreachable(str(error) or "it timed out") from error
            else:
                asked = response.headers.get("Retry-After")
                if not retry.is_retry(request.method, response.status, bool(asked)):
                    return response, body
                try:
                    retry = retry.increment(request.method)
                    wait = retry.parse_retry_after(asked) if asked else None
                except urllib3.exceptions.HTTPError:
                    return response, body
            await asyncio.sleep(wait or retry.get_backoff_time())

    async def _send_once(self, request: Request) -> tuple[aiohttp.ClientResponse, bytes]:
        if self._session.closed:
            raise CornerdError("The client was closed.")
        async with self._session.request(
            request.method,
            self._endpoint.routes_url + request.target,
            data=request.body and _Body(request.body, self._endpoint.timeout),
            headers=request.headers,
            allow_redirects=False,
        ) as response:
            return response, await response.read()
