"""Metrics and /v1/info."""

import json
import re
import subprocess
from contextlib import closing
from http.client import HTTPConnection

from processes import ROOT, require

ODD_PATH = "/v1/%22%5C%0D%0A%FF%1B%7D"


def call(server, method, path, body=None):
    with closing(HTTPConnection("127.0.0.1", server.port)) as connection:
        connection.request(method, path, body)
        return connection.getresponse().read()


def test_metrics_count_what_happened(start_server, sample_photo):
    server = start_server("--backend", "cpu", "--http-threads", 3)
    for _ in range(3):
        call(server, "POST", "/v1/features", sample_photo.read_bytes())
    call(server, "POST", "/v1/features", sample_photo.read_bytes()[:50])
    call(server, "GET", ODD_PATH)
    metrics = server.metrics()
    assert metrics['cornerd_requests_total{route="/v1/features",status="200"}'] == 3
    assert metrics['cornerd_requests_total{route="/v1/features",status="422"}'] == 1
    assert metrics['cornerd_requests_total{route="/v1/features",status="503"}'] == 0
    assert metrics['cornerd_requests_total{route="unknown",status="404"}'] == 1
    assert metrics['cornerd_images_total{path="host"}'] == 3
    assert metrics['cornerd_stage_seconds_bucket{stage="decode",le="+Inf"}'] == 3
    assert metrics['cornerd_request_seconds_count{route="/v1/features"}'] == 3
    stages = [value for name, value in metrics.items() if "stage_seconds_sum" in name]
    assert 0 < sum(stages) <= metrics['cornerd_request_seconds_sum{route="/v1/features"}']
    assert json.loads(call(server, "GET", "/v1/info"))["images_decoded"]["host"] == 3


def test_promtool_accepts_the_metrics(server, sample_photo):
    call(server, "POST", "/v1/features", sample_photo.read_bytes())
    call(server, "GET", ODD_PATH)
    command = [require("promtool"), "check", "metrics"]
    page = call(server, "GET", "/metrics")
    result = subprocess.run(command, input=page, capture_output=True, check=False)
    assert (result.returncode, result.stderr) == (0, b"")


def test_the_manual_has_every_metric(server):
    families = re.findall(r"# TYPE (\w+)", call(server, "GET", "/metrics").decode())
    manual = (ROOT / "docs/operations.md").read_text()
    assert set(families) == set(re.findall(r"(?m)^\| `(cornerd_\w+)", manual))


def test_info_shows_each_limit_as_set(start_server):
    flags = "--max-body-bytes 3M --max-points 7 --client-timeout 250ms --max-jpeg-scans 9"
    limits = json.loads(call(start_server(*flags.split()), "GET", "/v1/info"))["limits"]
    wanted = {"max_body_bytes": 3 << 20, "max_points": 7, "client_timeout": 0.25}
    assert limits.items() >= {**wanted, "max_jpeg_scans": 9, "host_memory": 2 << 30}.items()
