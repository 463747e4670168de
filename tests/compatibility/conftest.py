import pytest

import exchanges
from processes import Server


def _serve(folder, flags):
    server = Server(folder / "log", *flags)
    yield server.url
    assert server.stop() == 0


@pytest.fixture(scope="module")
def open_url(tmp_path_factory):
    """A server that has the inputs as its --cameras."""
    yield from _serve(tmp_path_factory.mktemp("open"), exchanges.open_flags())


@pytest.fixture(scope="module")
def guarded_url(tmp_path_factory):
    """A server that wants a token, and has low limits."""
    folder = tmp_path_factory.mktemp("guarded")
    yield from _serve(folder, exchanges.guarded_flags(folder))
