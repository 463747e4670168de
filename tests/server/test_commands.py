"""The command line, as a user meets it."""

import json
import os
import re
import subprocess
from urllib.request import urlopen

import pytest

from processes import ROOT, wait_until


def run(*command, **options):
    return subprocess.run(list(map(str, command)), capture_output=True, check=False, **options)


def test_version_is_the_servers(binary, url):
    with urlopen(f"{url}/v1/info") as reply:
        version = json.load(reply)["version"]
    assert run(binary, "--version").stdout.decode() == f"cornerd {version}\n"


def test_the_manual_has_every_flag_of_the_help(binary):
    result = run(binary, "serve", "--help", text=True)
    flags = set(re.findall(r"(?m)^  (--[a-z-]+) ", result.stdout))
    manual = (ROOT / "docs/operations.md").read_text()
    assert result.returncode == 0
    assert "--host-memory" in flags
    assert flags == set(re.findall(r"(?m)^\| `(--[a-z-]+)`", manual))


@pytest.mark.parametrize("query", ["", "detector=orb&max_corners=50", "format=npz"])
def test_detect_prints_what_the_server_answers(binary, url, sample_photo, query):
    photo = sample_photo.read_bytes()
    with urlopen(f"{url}/v1/features?{query}", photo) as reply:
        wanted = reply.read()
    parameters = query.split("&") if query else []
    assert run(binary, "detect", sample_photo, *parameters).stdout == wanted
    assert run(binary, "detect", "-", *parameters, input=photo).stdout == wanted


@pytest.mark.parametrize(
    ("words", "status", "mention"),
    [
        ("", 2, "serve"),
        ("sevre", 2, "sevre"),
        ("serve 8080", 2, "8080"),
        ("serve --prot 80", 2, "--prot"),
        ("serve --port 0 --backend cpu --max-connections 1000000", 1, "--host-memory"),
        ("serve --port 0 --backend cpu --cameras no-such-folder", 1, "no-such-folder"),
        ("detect", 2, "file"),
        ("detect missing.jpg", 1, "missing.jpg"),
        ("detect api", 1, "directory"),
        ("detect Makefile", 1, "JPEG"),
        ("detect PHOTO quality=7", 2, "quality"),
        ("detect PHOTO other.jpg", 2, "one file"),
        ("detect PHOTO --max-body-bytes 1k", 1, "--max-body-bytes"),
        ("detect PHOTO --max-pixels 1000", 1, "--max-pixels"),
    ],
)
def test_a_mistake_is_named(binary, sample_photo, words, status, mention):
    arguments = [sample_photo if word == "PHOTO" else word for word in words.split()]
    result = run(binary, *arguments, text=True, cwd=ROOT)
    assert (result.returncode, result.stdout) == (status, "")
    assert mention in result.stderr


def test_the_instruction_set_can_be_forced(binary, start_server, sample_photo):
    server = start_server("--backend", "cpu", env=os.environ | {"CORNERD_SIMD": "none"})
    assert "SIMD: none" in server.log.read_text()
    result = run(binary, "detect", sample_photo, env=os.environ | {"CORNERD_SIMD": "mmx"})
    assert result.returncode == 1
    assert b"CORNERD_SIMD" in result.stderr


def test_health_follows_readiness(binary, start_server):
    server = start_server("--drain-delay", 600)
    assert run(binary, "health", "--port", server.port).returncode == 0
    server.process.terminate()
    wait_until(lambda: "draining" in server.log.read_text(), "the drain to begin")
    assert run(binary, "health", "--port", server.port).returncode == 1
    server.process.kill()


def test_it_listens_on_loopback_unless_told_otherwise(server):
    assert f'"url":"http://127.0.0.1:{server.port}/"' in server.log.read_text()
