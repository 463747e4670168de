"""The server with few files to spare."""

import resource
import socket
import subprocess
from contextlib import ExitStack
from functools import partial

import pytest

from cornerd import Client
from processes import HANG_SECONDS, answers, wait_until

FLAGS = ["--backend", "cpu", "--http-threads", "2", "--idle-timeout", "3600"]


def limit_files(count):
    return partial(resource.setrlimit, resource.RLIMIT_NOFILE, (count, count))


def expect_served_beside_a_crowd(server, photo):
    with ExitStack() as crowd, Client(server.url) as client:
        for _ in range(400):
            crowd.enter_context(socket.create_connection(("127.0.0.1", server.port)))
        wait_until(lambda: answers(f"{server.url}/healthz"), "a probe to pass the crowd")
        assert len(client.features(photo).corners) > 100
        assert server.metrics()['cornerd_evictions_total{resource="socket"}'] > 100


@pytest.mark.parametrize("files", [40, 256])
def test_connections_fit_the_limit(start_server, sample_photo, files):
    server = start_server(*FLAGS, preexec_fn=limit_files(files))
    assert "lowers --max-connections" in server.log.read_text()
    expect_served_beside_a_crowd(server, sample_photo)


def test_the_limit_may_fall_while_it_runs(start_server, sample_photo):
    server = start_server(*FLAGS)
    resource.prlimit(server.process.pid, resource.RLIMIT_NOFILE, (100, 100))
    expect_served_beside_a_crowd(server, sample_photo)


@pytest.mark.parametrize("files", [12, 20])
def test_a_limit_that_leaves_no_room_is_named(binary, files):
    command = [binary, "serve", "--port", "0", *FLAGS]
    result = subprocess.run(
        command, capture_output=True, preexec_fn=limit_files(files), timeout=HANG_SECONDS
    )
    assert result.returncode == 1
    assert b"ulimit -n" in result.stderr
