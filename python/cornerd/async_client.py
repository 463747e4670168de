"""cornerd's jobs, done by a server, for asyncio."""

from __future__ import annotations

import asyncio
import functools
import os
from collections import deque
from collections.abc import AsyncGenerator, Callable, Coroutine
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, Concatenate, ParamSpec, TypeVar

from cornerd.async_transport import AsyncTransport
from cornerd.batches import Batches, Group, send_photo
from cornerd.errors import CornerdWarning, holding_warnings, warn_of
from cornerd.exchanges import Exchange, RemoteMethods, get_info
from cornerd.folders import photo_names
from cornerd.keywords import FolderKeywords
from cornerd.methods import Outcome, RouteMethods
from cornerd.transport import Endpoint

if TYPE_CHECKING:
    from typing_extensions import Self, Unpack

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

# Its methods return their exchanges, for a transport to carry.
_EXCHANGES: Any = RemoteMethods(lambda exchange: exchange)


def _awaitable(
    method: Callable[Concatenate[RouteMethods, Arguments], Result],
) -> Callable[Concatenate[AsyncClient, Arguments], Coroutine[Any, Any, Result]]:
    """The method as a coroutine, with the same arguments, help and result."""
    make_exchange: Callable[..., Any] = method

    @functools.wraps(method)
    async def call(self: AsyncClient, /, *values: Any, **keywords: Any) -> Result:
        # As part of the exchange, the method's own reading of files is off the loop too.
        def exchange() -> Exchange[Result]:
            result: Result = yield from make_exchange(_EXCHANGES, *values, **keywords)
            return result

        return await self._carry(exchange())

    return call


class AsyncClient:
    """`Client` for asyncio, with the same arguments, methods, results and errors.

    Files are read and decoded on threads. Cancelling a call makes the server drop its work.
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
        self._endpoint = Endpoint(url, api_key, connections, retries, timeout)
        self._opened: AsyncTransport | None = None

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def close(self) -> None:
        """Closes the connections. The calls under way raise `CornerdError`."""
        opened, self._opened = self._opened, None
        if opened:
            await opened.close()

    async def info(self) -> dict[str, Any]:
        """The version, back end, limits and cameras."""
        return await self._carry(get_info())

    features = _awaitable(RouteMethods.features)
    match = _awaitable(RouteMethods.match)
    pairs = _awaitable(RouteMethods.pairs)
    stereo = _awaitable(RouteMethods.stereo)
    # A decorator's type cannot follow overloads.
    disparity: Callable[..., Coroutine[Any, Any, Any]] = _awaitable(RouteMethods.disparity)
    track = _awaitable(RouteMethods.track)
    image = _awaitable(RouteMethods.image)
    dense = _awaitable(RouteMethods.dense)
    camera = _awaitable(RouteMethods.camera)

    async def features_or_error(
        self, photo: str | os.PathLike[str], **parameters: Unpack[FolderKeywords]
    ) -> Outcome:
        """As `features`, but an error that lies with the photo is returned rather than raised."""
        return await self._carry(send_photo(Path(photo), parameters))

    async def folder(
        self, folder: str | os.PathLike[str], **parameters: Unpack[FolderKeywords]
    ) -> AsyncGenerator[tuple[Path, Outcome], None]:
        """As `Client.folder`, for `async for`. Leaving the loop cancels the requests under way."""
        transport = self._transport()
        names = await asyncio.to_thread(photo_names, Path(folder))
        batches = Batches(Path(folder), names, parameters, self.connections)
        await self._carry(batches.prepare())

        async def send(group: Group) -> Group:
            with holding_warnings(group.warnings):
                await transport.carry(batches.send(group))
            return group

        groups = batches.groups()
        pending: deque[asyncio.Task[Group]] = deque()
        try:
            while True:
                for group in islice(groups, 2 * self.connections - len(pending)):
                    pending.append(asyncio.create_task(send(group)))
                if not pending:
                    return
                for result in (await pending.popleft()).results():
                    yield result
        finally:
            for task in pending:
                task.cancel()
            await asyncio.gather(*pending, return_exceptions=True)

    def _transport(self) -> AsyncTransport:
        if not self._opened or self._opened.loop is not asyncio.get_running_loop():
            self._opened = AsyncTransport(self._endpoint)
        return self._opened

    async def _carry(self, exchange: Exchange[Result]) -> Result:
        held: list[CornerdWarning] = []
        with holding_warnings(held):
            result = await self._transport().carry(exchange)
        warn_of(held)
        return result
