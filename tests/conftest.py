"""Fixtures for the tests that use the real binary."""

import os
from pathlib import Path

import pytest

from cornerd import Client
from processes import BINARY, SAMPLE_PHOTO, Server
from relay import Relay


@pytest.fixture(scope="session")
def binary():
    return BINARY


@pytest.fixture(scope="session")
def sample_photo():
    return SAMPLE_PHOTO


@pytest.fixture(scope="session")
def data():
    """The folder of outside test files, without which a test is skipped."""
    folder = os.environ.get("CORNERD_TEST_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("CORNERD_TEST_DATA names no folder of test files")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """One server with default settings for all tests. It must survive them and stop cleanly."""
    shared = Server(tmp_path_factory.mktemp("server") / "log")
    yield shared
    assert shared.stop() == 0, shared.log.read_text()[-4000:]


@pytest.fixture(scope="session")
def url(server):
    return server.url


@pytest.fixture
def client(url):
    with Client(url) as connected:
        yield connected


@pytest.fixture
def relay(server):
    with Relay(server) as running:
        yield running


@pytest.fixture
def start_server(tmp_path_factory):
    """start_server("--flag", value) gives this test a server of its own."""
    started = []

    def start(*flags, **options):
        started.append(Server(tmp_path_factory.mktemp("server") / "log", *flags, **options))
        return started[-1]

    yield start
    for own in started:
        own.stop()
