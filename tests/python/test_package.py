"""The package installs with pip, and works from where it lands."""

import os
import platform
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import cornerd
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


@pytest.fixture(autouse=True)
def no_installed_command(monkeypatch):
    """This machine's own cornerd, and the make that runs the tests, must not reach pip."""
    folders = [folder for folder in os.get_exec_path() if not Path(folder, "cornerd").exists()]
    monkeypatch.setenv("PATH", os.pathsep.join(folders))
    for name in "MAKEFLAGS", "BUILD", "SANITIZE":
        monkeypatch.delenv(name, raising=False)


def install(package, site, **variables):
    command = [*PIP, "install", *OFFLINE, "--no-cache-dir", "--target", site, package]
    subprocess.run(command, env=os.environ | variables, check=True)


def launch(site, *arguments, path=""):
    environment = {"PYTHONPATH": site, "PATH": f"{site}/bin:{path}"}
    command = [site / "bin/cornerd", *arguments]
    return subprocess.run(command, env=environment, capture_output=True, text=True)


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


def test_a_built_engine_goes_into_the_wheel(checkout, tmp_path, start_server):
    library = copy_library(checkout / "build")
    shutil.copy(BINARY, checkout / "build/cornerd")
    library.symlink_to(library.rename(f"{library}.0.0").name)
    wheel = as_wheel(checkout)
    assert wheel.name.endswith(f"-py3-none-linux_{platform.machine()}.whl")
    install(wheel, site := tmp_path / "site")
    shutil.rmtree(checkout)
    assert try_engine(site) == ["7", str(site / "cornerd" / SONAME)]

    assert launch(site, "--no-such-flag").returncode == 2
    assert output_of([sys.executable, "-m", "cornerd", "--version"], site).startswith("cornerd 1.")
    server = start_server(binary=site / "bin/cornerd", env={"PYTHONPATH": site})
    assert Path(f"/proc/{server.process.pid}/exe").resolve() == site / "cornerd/cornerd"
    assert server.stop() == 0

    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer) as closed:
        command = [site / "bin/cornerd", "--version"]
        unread = subprocess.run(command, env={"PYTHONPATH": site}, stdout=closed)
    assert unread.returncode == -signal.SIGPIPE


@pytest.mark.parametrize("compiler", ["cc", "/no/such/cc"])
def test_a_git_url_gives_the_engine_only_where_it_can_be_compiled(compiler, tmp_path, start_server):
    if not (ROOT / ".git").exists():
        pytest.skip("this is not a git clone")
    url, site = f"git+{ROOT.as_uri()}#subdirectory=python", tmp_path / "site"
    install(url, site, CC=compiler, CFLAGS="-O0", CUDA="0")
    compiled = compiler == "cc"
    assert (site / "cornerd" / SONAME).exists() == compiled
    assert launch(site, "detect", SAMPLE_PHOTO).returncode == (0 if compiled else 127)
    assert (site / "cornerd/client.py").exists()
    if compiled:
        server = start_server(binary=site / "bin/cornerd", env={"PYTHONPATH": site})
        with cornerd.Client(server.url) as client:
            assert len(client.features(SAMPLE_PHOTO, max_corners=7)) == 7
        assert try_engine(site) == ["7", str(site / "cornerd" / SONAME)]


def test_the_client_alone_runs_an_installed_command_or_says_how_to_get_one(checkout, tmp_path):
    install(checkout / "python", site := tmp_path / "site")
    (shim := tmp_path / "cornerd").write_text(f'#!/bin/sh\nexec {site}/bin/cornerd "$@"\n')
    shim.chmod(0o755)
    assert "`make wheel`" in launch(site, "serve", path=tmp_path).stderr
    found = launch(site, "--version", path=f"{tmp_path}:{BINARY.parent}")
    assert found.stdout == subprocess.check_output([BINARY, "--version"], text=True)


def test_the_client_alone_leaves_an_installed_command_in_place(checkout, tmp_path):
    path = f"{BINARY.parent}:{os.environ['PATH']}"
    install(checkout / "python", site := tmp_path / "site", PATH=path)
    assert [script.name for script in site.glob("bin/*")] == ["cornerd-colmap"]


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
