"""The log: its two formats, its quota, and readers that stall."""

import json
import os
import pty
import re
import socket
import subprocess
from contextlib import closing, contextmanager
from http.client import HTTPConnection

import pytest

from processes import HANG_SECONDS, answers, free_port, wait_until

ODD_PATH = "/v1/%22%5C%0D%0A%FF%1B%7D"


def get(port, path, times=1, headers=None):
    with closing(HTTPConnection("127.0.0.1", port, timeout=HANG_SECONDS)) as connection:
        for _ in range(times):
            connection.request("GET", path, headers=headers or {})
            body = connection.getresponse().read()
    return body.decode()


def whole_log(server):
    assert server.stop() == 0
    return [json.loads(line) for line in server.log.read_bytes().splitlines()]


@contextmanager
def serving(binary, *flags, **options):
    port = free_port()
    command = [binary, "serve", "--backend", "cpu", "--port", str(port), *flags]
    with subprocess.Popen(command, **options) as process:
        try:
            wait_until(lambda: answers(f"http://127.0.0.1:{port}/readyz"), "cornerd to start")
            yield port
            process.terminate()
            assert process.wait(HANG_SECONDS) == 0
        finally:
            process.kill()


def dropped_lines(port):
    return int(re.findall(r"(?m)^cornerd_log_lines_dropped_total (\d+)", get(port, "/metrics"))[0])


def test_a_clients_text_stays_text(start_server):
    server = start_server()
    get(server.port, ODD_PATH + "x" * 5000, headers={"X-Request-Id": '","level":"error'})
    (line,) = (line for line in whole_log(server) if line["message"] == "request")
    assert (line["level"], line["status"]) == ("info", 404)
    assert line["request_id"] == '","level":"error'
    assert line["path"].startswith('/v1/"\\\r\n\ufffd\x1b}xxx')


def test_the_level_decides_how_many_requests_are_logged(start_server):
    for level in ("info", "debug", "warn"):
        server = start_server("--log-level", level, "--http-threads", 1)
        get(server.port, "/nothing", 200)
        lines = [line for line in whole_log(server) if line.get("status") == 404]
        seconds = {line["time"][:19] for line in lines}
        if level == "info":
            assert 10 <= len(lines) <= 10 * (len(seconds) + 1)
        else:
            assert len(lines) == (200 if level == "debug" else 0)


def test_a_terminal_gets_plain_lines_with_the_address_first(binary):
    screen, terminal = pty.openpty()
    with os.fdopen(screen) as shown, serving(binary, stderr=terminal) as port:
        pattern = rf"[\d:]{{8}} info  cornerd \S+ is listening on http://127.0.0.1:{port}/ backend="
        assert re.match(pattern, shown.readline())
        get(port, ODD_PATH + "%20status=200")
        assert r' path="/v1/\"\\\x0d\x0a\xff\x1b} status=200" status=404 ' in shown.readline()
    os.close(terminal)


def test_the_format_can_be_chosen(binary, start_server):
    assert " is listening on " in start_server("--log-format", "text").log.read_text()
    screen, terminal = pty.openpty()
    with (
        os.fdopen(screen) as shown,
        serving(binary, "--log-format", "json", stderr=terminal) as port,
    ):
        assert json.loads(shown.readline())["port"] == port
    os.close(terminal)


def socket_ends():
    return [end.detach() for end in socket.socketpair()]


@pytest.mark.parametrize("make_ends", [os.pipe, pty.openpty, socket_ends])
def test_output_that_nobody_reads_stalls_neither_requests_nor_the_exit(binary, make_ends):
    unread, output = make_ends()
    with serving(binary, "--log-level", "debug", stdout=output, stderr=output) as port:
        assert "no route" in get(port, "/" + "x" * 200, 4000)
        assert dropped_lines(port) > 0
    os.close(unread)
    os.close(output)


@pytest.mark.parametrize("blocking", [True, False])
def test_a_reader_that_comes_back_gets_whole_lines_and_the_count_of_the_rest(binary, blocking):
    reading, output = os.pipe()
    os.set_blocking(output, blocking)
    with os.fdopen(reading) as log, serving(binary, "--log-level", "debug", stderr=output) as port:
        get(port, "/" + "x" * 200, 4000)
        kept = lost = 0
        while kept + lost < 4000:
            line = json.loads(log.readline())
            kept += line.get("status") == 404
            lost += line.get("lines", 0)
        assert 0 < lost == 4000 - kept == dropped_lines(port)
    os.close(output)


def test_output_may_be_closed_or_gone(binary):
    with serving(binary, "--log-level", "debug", preexec_fn=lambda: os.closerange(0, 3)) as port:
        assert get(port, "/healthz", 3) == "ok\n"
    reading, output = os.pipe()
    os.close(reading)
    with serving(binary, stderr=output) as port:
        wait_until(lambda: dropped_lines(port) == 1, "the first line to be counted")
    os.close(output)
