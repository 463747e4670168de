"""--socket."""

import asyncio
import json
import os
import select
import socket
import subprocess
import time
from http.client import HTTPResponse, IncompleteRead
from urllib.request import urlopen

import numpy as np
import pytest

from cornerd import AsyncClient, Client


@pytest.fixture
def serve_at(binary, tmp_path, monkeypatch):
    """Paths are relative, because that of a temporary folder may be too long for a socket."""
    monkeypatch.chdir(tmp_path)
    started = []

    def start(path, *flags):
        command = [binary, "serve", "--backend", "cpu", "--socket", path, *flags]
        started.append(subprocess.Popen(command, stderr=subprocess.PIPE))
        return started[-1], json.loads(started[-1].stderr.readline())

    yield start
    for process in started:
        process.kill()
        process.communicate()


def test_the_clients_get_what_tcp_gives(serve_at, binary, client, sample_photo):
    process, first = serve_at("s")
    assert (first["message"], first["url"], "port" in first) == ("listening", "unix:s", False)
    wanted = client.features(sample_photo)
    with Client("unix:s") as local:
        assert np.array_equal(local.features(sample_photo).descriptors, wanted.descriptors)
        assert np.array_equal(local.dense(sample_photo), client.dense(sample_photo))

    async def find():
        async with AsyncClient("unix:s") as local:
            return await local.features(sample_photo)

    assert np.array_equal(asyncio.run(find()).corners, wanted.corners)
    assert subprocess.run([binary, "health", "--socket", "s"]).returncode == 0
    process.terminate()
    assert process.wait() == 0
    assert not os.path.lexists("s")
    assert subprocess.run([binary, "health", "--socket", "s"]).returncode == 1


def ask_for_a_large_reply(sample_photo):
    connection = socket.socket(socket.AF_UNIX)
    connection.connect("s")
    photo = sample_photo.read_bytes()
    head = b"POST /v1/dense HTTP/1.1\r\nHost: a\r\nContent-Length: %d\r\n\r\n" % len(photo)
    connection.sendall(head + photo)
    with connection:
        reply = HTTPResponse(connection)
    reply.begin()
    assert reply.status == 200
    return reply


def test_a_steady_reader_may_outlast_the_timeout_but_a_deaf_one_not(serve_at, sample_photo):
    serve_at("s", "--client-timeout", "3")
    with ask_for_a_large_reply(sample_photo) as deaf, ask_for_a_large_reply(sample_photo) as steady:
        step = steady.length // 20 + 1
        while steady.length:
            assert steady.read(step)
            time.sleep(0.2)
        ended = select.poll()
        ended.register(deaf, select.POLLRDHUP)
        ended.poll()
        with pytest.raises(IncompleteRead):
            deaf.read()


def test_a_port_beside_it_is_served_too(serve_at):
    _, first = serve_at("s", "--port", "0")
    with urlopen(f"{first['url']}v1/info") as reply, Client("unix:s") as local:
        assert json.load(reply)["version"] == local.info()["version"]


def test_a_dead_servers_socket_is_replaced_but_not_a_living_ones(serve_at):
    living, _ = serve_at("s")
    second, complaint = serve_at("s")
    assert (second.wait(), "choose another --socket" in complaint["detail"]) == (1, True)
    with Client("unix:s") as local:
        assert local.info()["backend"] == "cpu"
    living.kill()
    living.wait()
    assert os.path.lexists("s")
    assert serve_at("s")[1]["message"] == "listening"


def test_nothing_else_is_replaced(serve_at, tmp_path):
    (tmp_path / "notes").write_text("keep")
    with socket.socket(socket.AF_UNIX) as starting:
        starting.bind("warming")
        mentions = {
            "notes": "a file",
            "warming": "server",
            "no/s": "No such",
            "s" * 200: "only 107",
        }
        for path, mention in mentions.items():
            process, complaint = serve_at(path)
            assert process.wait() == 1
            assert mention in complaint["detail"]
    assert (tmp_path / "notes").read_text() == "keep"
    assert (tmp_path / "warming").is_socket()
