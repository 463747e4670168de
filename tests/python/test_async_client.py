"""What is particular to AsyncClient. The other tests run it beside Client."""

import asyncio
import gc
import inspect
import os
import socket
import subprocess
import sys
from contextlib import aclosing
from pathlib import Path

import numpy as np
import pytest

import scenes
from cornerd import AsyncClient, Client, CornerdError, CornerdWarning, Tracker, UnreachableError
from processes import HANG_SECONDS, ROOT, wait_until

GREY = scenes.texture(width=160, height=120)
# On one thread, this takes a server minutes.
ENDLESS = {"images": [scenes.jpeg(scenes.texture())] * 190, "max_corners": 9000, "ratio": 1}


def run(coroutine):
    return asyncio.run(asyncio.wait_for(coroutine, HANG_SECONDS))


def open_files():
    return len(list(Path("/dev/fd").iterdir()))


async def until_in_flight(server, count):
    def holds():
        return server.metrics()["cornerd_requests_in_flight"] == count

    await asyncio.to_thread(wait_until, holds, f"{count} requests in flight")


def test_it_has_every_method_of_client_with_the_same_arguments():
    def methods(owner):
        members = inspect.getmembers(owner, inspect.isfunction)
        public = (member for member in members if member[0] == "__init__" or member[0][0] != "_")
        return {name: list(inspect.signature(method).parameters) for name, method in public}

    assert methods(AsyncClient) == methods(Client)
    assert inspect.iscoroutinefunction(AsyncClient.match)


def test_the_package_loads_aiohttp_only_for_it():
    program = "import sys, cornerd; assert 'aiohttp' not in sys.modules; cornerd.AsyncClient()"
    subprocess.run([sys.executable, "-c", program], check=True, cwd=ROOT / "python")


def test_gathered_calls_share_the_connections(relay, client):
    async def gather():
        async with AsyncClient(relay.url, connections=3) as tested:
            calls = (tested.features(np.roll(GREY, n)) for n in range(20))
            return await asyncio.gather(*calls)

    for n, found in enumerate(run(gather())):
        np.testing.assert_array_equal(found.corners, client.features(np.roll(GREY, n)).corners)
    assert len(relay.clients) <= 3


@pytest.mark.parametrize("ending", ["cancel", "close"])
def test_the_server_drops_an_abandoned_call(start_server, ending):
    server = start_server("--backend", "cpu", "--threads", 1)

    async def abandon():
        async with AsyncClient(server.url, connections=1) as tested:
            call = asyncio.create_task(tested.pairs(**ENDLESS, timeout_ms=600_000))
            await until_in_flight(server, 1)
            call.cancel() if ending == "cancel" else await tested.close()
            with pytest.raises(asyncio.CancelledError if ending == "cancel" else CornerdError):
                await call
            await until_in_flight(server, 0)
            return await tested.features(GREY, max_corners=5)

    assert len(run(abandon())) == 5
    assert server.metrics()['cornerd_requests_total{route="/v1/pairs",status="499"}'] == 1


def test_leaving_a_folder_leaves_no_task(url, tmp_path):
    scenes.write_photos(tmp_path, [f"{n}.jpg" for n in range(50)], [GREY] * 50)

    async def take_one():
        before = asyncio.all_tasks()
        async with AsyncClient(url) as tested:
            async with aclosing(tested.folder(tmp_path)) as results:
                path, _ = await anext(results)
            await asyncio.sleep(0)
        return path, asyncio.all_tasks() - before

    assert run(take_one()) == (tmp_path / "0.jpg", set())


@pytest.mark.parametrize("method", ["features", "features_or_error", "pairs", "folder"])
def test_the_loop_runs_while_a_file_is_read(url, tmp_path, method):
    os.mkfifo(pipe := tmp_path / "pipe.jpg")

    async def call(tested):
        if method == "folder":
            return {path: found async for path, found in tested.folder(tmp_path)}[pipe]
        found = await getattr(tested, method)([pipe, GREY] if method == "pairs" else pipe)
        return found.features[0] if method == "pairs" else found

    async def fill_pipe():
        while True:
            await asyncio.sleep(0.01)
            try:  # This fails until the reader waits.
                writer = os.open(pipe, os.O_WRONLY | os.O_NONBLOCK)
            except OSError:
                continue
            os.write(writer, scenes.jpeg(GREY))
            return os.close(writer)

    async def both():
        async with AsyncClient(url) as tested:
            return await asyncio.gather(call(tested), fill_pipe())

    assert run(both())[0].width == 160


def test_a_server_that_stops_reading_is_given_up_on_and_keeps_no_socket():
    async def upload(port):
        before = open_files()
        async with AsyncClient(f"127.0.0.1:{port}", timeout=0.05) as tested:
            with pytest.raises(UnreachableError):
                await tested.features(bytes(40 << 20))
        await asyncio.sleep(0)
        return open_files() - before

    gc.collect()
    with socket.create_server(("127.0.0.1", 0)) as deaf:
        assert run(upload(deaf.getsockname()[1])) <= 0


def test_a_warning_points_at_the_awaiting_line(url):
    async def call():
        async with AsyncClient(url) as tested:
            await tested.features(GREY.astype(np.uint16))

    with pytest.warns(CornerdWarning, match="narrow-range") as caught:
        run(call())
    assert [warning.filename for warning in caught] == [__file__]


def test_a_tracker_says_what_it_needs():
    with pytest.raises(TypeError, match="an Engine or a Client, not AsyncClient"):
        Tracker(AsyncClient("127.0.0.1:1"))
