"""The package installs with pip, and works from where it lands."""

import os
import platform
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from processes import BINARY, ROOT, SAMPLE_PHOTO, require

PIP = [sys.executable, "-m", "pip", "--quiet"]
OFFLINE = ["--no-index", "--no-deps", "--no-build-isolation"]
SONAME = "libcornerd.so.1"
TRY_ENGINE = f"""
import cornerd
assert "libcornerd" not in open("/proc/self/maps").read()
try:
    print(len(cornerd.Engine(backend="cpu").features({str(SAMPLE_PHOTO)!r}, max_corners=7)))
    print(next(line for line in open("/proc/self/maps") if "libcornerd" in line).split()[-1])
except cornerd.CornerdError as error:
    print(error)
"""


@pytest.fixture
def checkout(tmp_path):
    shutil.copytree(ROOT / "python", tmp_path / "checkout/python")
    return tmp_path / "checkout"


def copy_library(folder):
    folder.mkdir()
    return Path(shutil.copy(BINARY.parent / SONAME, folder))


def install(package, site):
    subprocess.run([*PIP, "install", *OFFLINE, "--target", site, package], check=True)


def output_of(command, site, **variables):
    inherited = {name: value for name, value in os.environ.items() if name != "CORNERD_LIBRARY"}
    environment = {**inherited, "PYTHONPATH": site, **variables}
    return subprocess.check_output(command, cwd=site, env=environment, text=True)


def try_engine(site, **variables):
    return output_of([sys.executable, "-c", TRY_ENGINE], site, **variables).splitlines()


def as_wheel(checkout):
    subprocess.run([*PIP, "wheel", *OFFLINE, "./python"], cwd=checkout, check=True)
    return next(checkout.glob("cornerd-*.whl"))


def as_git_url(checkout):
    git = [require("git"), "-c", "user.name=test", "-c", "user.email=test@example.com"]
    for step in (["init", "-q"], ["add", "."], ["commit", "-q", "--no-gpg-sign", "-m", "Test"]):
        subprocess.run([*git, *step], cwd=checkout, check=True)
    return f"git+{checkout.as_uri()}#subdirectory=python"


@pytest.mark.parametrize("publish", [as_wheel, as_git_url])
def test_installs_and_runs(publish, checkout, tmp_path, url):
    install(publish(checkout), site := tmp_path / "site")
    shutil.rmtree(checkout)
    script = f"""
import cornerd, importlib.metadata
client = cornerd.Client()
print(len(client.features({str(SAMPLE_PHOTO)!r}, max_corners=7)))
print(importlib.metadata.version("cornerd") == client.info()["version"])
"""
    assert output_of([sys.executable, "-c", script], site, CORNERD_URL=url).split() == ["7", "True"]
    assert "--window" in output_of([site / "bin/cornerd-colmap", "--help"], site)
    assert (site / "cornerd/py.typed").exists()
    assert "Tag: py3-none-any" in next(site.glob("*.dist-info/WHEEL")).read_text()


def test_a_built_library_goes_into_the_wheel(checkout, tmp_path):
    library = copy_library(checkout / "build")
    library.symlink_to(library.rename(f"{library}.0.0").name)
    wheel = as_wheel(checkout)
    assert wheel.name.endswith(f"-py3-none-linux_{platform.machine()}.whl")
    install(wheel, site := tmp_path / "site")
    shutil.rmtree(checkout)
    assert try_engine(site) == ["7", str(site / "cornerd" / SONAME)]


def test_the_nearest_library_is_loaded(checkout, tmp_path):
    site, variables = checkout / "python", {"LD_LIBRARY_PATH": tmp_path / "system"}
    for folder in tmp_path / "system", checkout / "build":
        library = copy_library(folder)
        assert try_engine(site, **variables) == ["7", str(library)]
    named = copy_library(tmp_path / "named")
    assert try_engine(site, CORNERD_LIBRARY=named) == ["7", str(named)]


@pytest.mark.parametrize("library", ["/no/such/library.so", "libm.so.6"])
def test_without_the_library_an_engine_says_how_to_get_it(library):
    (message,) = try_engine(ROOT / "python", CORNERD_LIBRARY=library)
    assert library in message
    assert "run `make`" in message
