"""Running the real binary, and other programs, from the Python tests."""

import importlib.util
import os
import re
import shutil
import signal
import socket
import subprocess
import time
import urllib.request
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BINARY = Path(os.environ.get("CORNERD_BINARY", ROOT / "build/cornerd")).resolve()
SAMPLE_PHOTO = ROOT / "docs/samples/rocket.jpg"
HANG_SECONDS = 120
ENDINGS = [signal.SIGINT, signal.SIGTERM, signal.SIGHUP]
NO_GPU = "has no CUDA support|no NVIDIA driver|driver is too old|driver sees no device"


def _lacks_tool(name):
    """Skips the calling test, or fails it where every tool should be there, as in CI."""
    if os.environ.get("CORNERD_REQUIRE_TOOLS"):
        pytest.fail(f"{name} is not installed; `make setup-all` installs it", pytrace=False)
    pytest.skip(f"{name} is not installed", allow_module_level=True)


def require(program):
    """The path of a program that the calling test needs."""
    return shutil.which(program) or _lacks_tool(program)


def require_module(name):
    """A Python module that the calling test needs."""
    package = name.partition(".")[0]
    return importlib.import_module(name) if importlib.util.find_spec(package) else _lacks_tool(name)


def require_gpu():
    """Skips the calling test if there is no GPU. A GPU that fails is left to the test."""
    if os.environ.get("CORNERD_REQUIRE_GPU"):
        return
    command = [BINARY, "detect", "--backend", "cuda", SAMPLE_PHOTO]
    complaint = subprocess.run(command, capture_output=True, text=True).stderr
    if re.search(NO_GPU, complaint):
        pytest.skip(complaint.strip())


def restore_endings():
    """Tests that run in the background or under nohup would hand down an ignored signal."""
    for ending in ENDINGS:
        signal.signal(ending, signal.SIG_DFL)


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def answers(url):
    try:
        with urllib.request.urlopen(url, timeout=5):
            return True
    except OSError:
        return False


def wait_until(condition, what):
    deadline = time.monotonic() + HANG_SECONDS
    while not condition():
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.02)


class Server:
    """`cornerd serve`, ready to answer at `url`, with its output in the file `log`."""

    def __init__(self, log, *flags, port=None, binary=BINARY, **popen_options):
        self.port = port or free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.log = log
        command = [binary, "serve", "--port", str(self.port), *map(str, flags)]
        with log.open("w") as output:
            self.process = subprocess.Popen(command, stdout=output, stderr=output, **popen_options)
        wait_until(self._ready, "cornerd to start")

    def _ready(self):
        assert self.process.poll() is None, f"cornerd did not start: {self.log.read_text()}"
        return answers(f"{self.url}/readyz")

    def metrics(self):
        with urllib.request.urlopen(f"{self.url}/metrics") as page:
            lines = page.read().decode().splitlines()
        return {line.split()[0]: float(line.split()[1]) for line in lines if line[0] != "#"}

    def stop(self):
        """Sends SIGTERM, and returns the exit status."""
        self.process.terminate()
        try:
            return self.process.wait(HANG_SECONDS)
        finally:
            self.process.kill()
