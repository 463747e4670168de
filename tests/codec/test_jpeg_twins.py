"""The comparison of two servers on damaged JPEGs. With a GPU, the first server uses it."""

import subprocess
import sys

from processes import ROOT


def compare(binary, *arguments):
    command = [sys.executable, ROOT / "bench/jpeg_twins.py", "--processes", "2"]
    command += ["--corpus", binary.with_name("jpeg-corpus"), *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def test_the_back_ends_agree_on_damaged_files(binary, url, start_server):
    result = compare(binary, url, start_server("--backend", "cpu").url, "--damaged", "400")
    assert result.returncode == 0, result.stdout + result.stderr
    assert "2000 requests to each server" in result.stdout
    assert "of 422" in result.stdout


def test_a_difference_is_reported_and_its_file_kept(binary, url, start_server, tmp_path):
    strict = start_server("--max-pixels", "100")
    result = compare(binary, url, strict.url, "--damaged", "40", "--keep", tmp_path)
    assert result.returncode == 1
    assert "000000-good.jpg at /v1/features: the replies differ" in result.stdout
    assert (tmp_path / "000000-good.jpg").read_bytes().startswith(b"\xff\xd8")
