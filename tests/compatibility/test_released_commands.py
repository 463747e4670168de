"""Scripts, manifests and dashboards that were written for a release keep working."""

import os
import socket

import pytest

from exact_inputs import FOLDER, files
from exchanges import TOKEN, send
from interfaces import command_summary, flag_defaults, run, server_summaries
from processes import Server
from summaries import assert_kept, recorded

# For each limit, a value in one of the released spellings, and what /v1/info makes of it.
LIMITS = {
    "host_memory": ("1GiB", 1 << 30),
    "gpu_memory": ("512Mi", 512 << 20),
    "max_requests": ("77", 77),
    "max_queue_wait": ("250ms", 0.25),
    "max_connections": ("55", 55),
    "max_body_bytes": ("640k", 640 << 10),
    "max_pixels": ("123456", 123456),
    "max_jpeg_scans": ("12", 12),
    "max_batch_images": ("13", 13),
    "max_batch_corners": ("14000", 14000),
    "max_points": ("15", 15),
    "max_json_bytes": ("1600", 1600),
    "max_calibration_bytes": ("17KiB", 17 << 10),
    "max_dense_bytes": ("18M", 18 << 20),
    "client_timeout": ("2m", 120),
    "min_transfer_rate": ("1k", 1024),
    "idle_timeout": ("19.5", 19.5),
    "lane_timeout": ("20s", 20),
}
OTHERS = {
    "host": "127.0.0.1",
    "backend": "cpu",
    "gpu": "1",
    "cameras": str(FOLDER),
    "drain_delay": "1ms",
    "log_level": "debug",
    "threads": "3",
    "http_threads": "5",
    "lanes": "2",
    "max_batch": "8",
    "pinned_memory": "16MiB",
    "map_cache_memory": "32MiB",
    "connection_memory": "64KiB",
}


def variable(name):
    return "CORNERD_" + name.removeprefix("--").replace("-", "_").upper()


@pytest.fixture(scope="module")
def shown(tmp_path_factory):
    server = Server(tmp_path_factory.mktemp("fresh") / "log", "--backend", "cpu")
    try:
        return server_summaries(server)
    finally:
        server.stop()


@recorded("server")
def test_headers_info_logs_and_metrics_stay(shown, key, released):
    assert_kept(released, shown[key])


@recorded("commands")
def test_a_command_ends_alike(key, released):
    assert_kept(released, command_summary(key))


@recorded("flags")
def test_a_flag_keeps_its_default_and_its_variable(key, released):
    # A limit may come to depend on the machine, since /v1/info's recording holds its usual value.
    is_limit = key.removeprefix("--").replace("-", "_") in LIMITS
    assert flag_defaults()[key] in ({released, "auto"} if is_limit else {released})
    if released == "none" or key == "--host":
        return
    assert run("detect", "-", key, released, input=files()["tiny"]).returncode == 0
    result = run("detect", "-", env=os.environ | {variable(key): "nonsense"}, input="", text=True)
    assert result.returncode == 2
    assert variable(key) in result.stderr


@pytest.mark.parametrize("through", ["flags", "variables"])
def test_every_setting_is_taken(start_server, tmp_path, through):
    (tmp_path / "tokens").write_text(f"another-token-too\n{TOKEN}\n")
    settings = {name: text for name, (text, _) in LIMITS.items()} | OTHERS
    settings["api_key_file"] = str(tmp_path / "tokens")
    if through == "flags":
        flags = (f"--{name.replace('_', '-')}={text}" for name, text in settings.items())
        server = start_server(*flags, env=os.environ | {"CORNERD_MAX_POINTS": "99"})
    else:
        server = start_server(env=os.environ | {variable(n): text for n, text in settings.items()})
    assert send(server.url, "GET /v1/info").status == 401
    info = send(server.url, f"GET /v1/info Authorization:Bearer_{TOKEN}").json()
    assert {name: info["limits"][name] for name in LIMITS} == {n: v[1] for n, v in LIMITS.items()}
    assert (info["backend"], info["threads"], info["http_threads"]) == ("cpu", 3, 5)
    assert "kalibr.yaml" in info["cameras"]
    assert server.stop() == 0
    assert '"path":"/readyz"' in server.log.read_text()


def test_the_instruction_set_is_a_variable(start_server):
    environment = os.environ | {"CORNERD_SIMD": "none", "CORNERD_THREADS": ""}
    server = start_server("--backend", "cpu", env=environment)
    assert "none" in send(server.url, "GET /v1/info").json()["device"]


def test_health_says_whether_a_server_is_ready(server):
    assert run("health", "--host", "127.0.0.1", "--port", server.port).returncode == 0
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        assert run("health", "--port", deaf.getsockname()[1]).returncode == 1
