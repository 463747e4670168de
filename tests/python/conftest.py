import pytest

from cornerd import Client, Engine
from relay import Relay


@pytest.fixture
def client(url):
    with Client(url) as connected:
        yield connected


@pytest.fixture
def relay(server):
    with Relay(server) as running:
        yield running


@pytest.fixture(scope="module")
def engine():
    with Engine(host_memory="512MiB", gpu_memory="512MiB") as opened:
        yield opened


@pytest.fixture(params=["client", "engine"])
def either(request):
    return request.getfixturevalue(request.param)
