import pytest

import scenes
from processes import free_port
from workspaces import NAMES


@pytest.fixture(autouse=True)
def no_default_server(monkeypatch):
    """Whatever runs on this machine's usual port is not the tests' to call."""
    monkeypatch.delenv("CORNERD_URL", raising=False)
    monkeypatch.setattr("cornerd.client.DEFAULT_URL", f"http://127.0.0.1:{free_port()}")


@pytest.fixture(scope="session")
def views():
    return list(scenes.room_views(len(NAMES)))


@pytest.fixture
def photos(tmp_path, views):
    return scenes.write_photos(tmp_path / "photos", NAMES, views)


@pytest.fixture
def workspace(tmp_path):
    return tmp_path / "work space"


@pytest.fixture
def arguments(photos, workspace, relay):
    return [str(photos), str(workspace), "--url", relay.url, "--max-corners", "1000"]
