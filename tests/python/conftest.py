import asyncio

import pytest

from cornerd import AsyncClient, Client, Engine


class Awaited:
    """An AsyncClient behind Client's blocking methods, so that one test serves both."""

    def __init__(self, *arguments, **keywords):
        self._loop = asyncio.new_event_loop()
        self._client = AsyncClient(*arguments, **keywords)

    def __getattr__(self, name):
        method = getattr(self._client, name)
        return lambda *values, **named: self._loop.run_until_complete(method(*values, **named))

    def folder(self, *values, **named):
        results = self._client.folder(*values, **named)
        while result := self._loop.run_until_complete(anext(results, None)):
            yield result

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._loop.run_until_complete(self._loop.shutdown_asyncgens())
        self.close()
        self._loop.close()


@pytest.fixture(params=[Client, Awaited], ids=["Client", "AsyncClient"])
def connect(request):
    """Each class of client in turn."""
    return request.param


@pytest.fixture
def awaited(url):
    with Awaited(url) as connected:
        yield connected


@pytest.fixture(scope="module")
def engine():
    with Engine(host_memory="512MiB", gpu_memory="512MiB") as opened:
        yield opened


@pytest.fixture(params=["client", "engine"])
def either(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(params=["client", "awaited", "engine"])
def each(request):
    return request.getfixturevalue(request.param)
