"""What `make dist` packs can be built, installed and served from anywhere."""

import os
import re
import shutil
import subprocess

import pytest
import urllib3

from processes import ROOT

# The make that runs the tests must not pass its own variables down.
PASSED_DOWN = ("MAKE", "CUDA", "WERROR", "BUILD", "NVCC")
ENVIRONMENT = {name: text for name, text in os.environ.items() if not name.startswith(PASSED_DOWN)}
INSTALLED = {
    "bin/cornerd",
    "include/cornerd.h",
    "lib64/libcornerd.a",
    "lib64/libcornerd.so",
    "lib64/libcornerd.so.1",
    "lib64/libcornerd.so.VERSION",
    "lib64/pkgconfig/cornerd.pc",
    "lib64/cmake/cornerd/cornerd-config.cmake",
    "lib64/cmake/cornerd/cornerd-config-version.cmake",
}


def make(folder, *arguments, **variables):
    command = ["make", "-C", folder, f"-j{os.cpu_count()}", *arguments]
    return subprocess.run(command, env=ENVIRONMENT | variables, capture_output=True, text=True)


def files_under(folder):
    names = (str(path.relative_to(folder)) for path in folder.rglob("*") if not path.is_dir())
    return {re.sub(r"\d+\.\d+\.\d+", "VERSION", name) for name in names}


def test_the_archive_installs_a_server_that_needs_no_other_file(
    tmp_path, start_server, sample_photo
):
    if not (ROOT / ".git").exists():
        pytest.skip("`make dist` needs a git clone")
    assert make(ROOT, "dist", f"BUILD={tmp_path}").returncode == 0
    (archive,) = tmp_path.glob("cornerd-*.tar.gz")
    subprocess.run(["tar", "-xf", archive], cwd=tmp_path, check=True)
    source = tmp_path / archive.name.removesuffix(".tar.gz")
    place = (f"DESTDIR={tmp_path}/staged root", "PREFIX=/opt/cornerd")
    built = make(source, "install", "CUDA=0", "CFLAGS=-O1", *place)
    assert built.returncode == 0, built.stderr

    elsewhere = (f"DESTDIR={tmp_path}/again", "PREFIX=/usr", "LIBDIR=/usr/lib64")
    assert make(source, "install", "CUDA=0", "CFLAGS=-O1", *elsewhere).returncode == 0
    assert files_under(tmp_path / "again/usr") == INSTALLED
    assert make(source, "uninstall", *elsewhere).returncode == 0
    assert files_under(tmp_path / "again") == set()
    shutil.rmtree(source)

    installed = start_server(binary=tmp_path / "staged root/opt/cornerd/bin/cornerd", cwd="/")
    photo = sample_photo.read_bytes()
    for method, route, body in [
        ("GET", "/", None),
        ("GET", "/openapi.yaml", None),
        ("POST", "/v1/features", photo),
    ]:
        assert urllib3.request(method, installed.url + route, body=body).status == 200


def test_benchmarks_refuse_a_debug_build():
    result = make(ROOT, "bench", "DEBUG=1")
    assert result.returncode != 0
    assert "DEBUG=1" in result.stderr


def test_only_other_flags_rebuild_an_object(tmp_path):
    def compiles(*flags):
        target = f"{tmp_path}/core/status.o"
        return "core/status.c" in make(ROOT, f"BUILD={tmp_path}", target, *flags).stdout

    assert [compiles(), compiles(), compiles("DEBUG=1"), compiles("DEBUG=1")] == [True, False] * 2


@pytest.mark.parametrize("choice", ["CUDA=0", "NVCC="])
def test_a_second_build_for_the_cpu_compiles_nothing(tmp_path, choice):
    arguments = (f"BUILD={tmp_path}", choice, f"{tmp_path}/gpu/absent.o")
    assert ["absent.c" in make(ROOT, *arguments).stdout for _ in range(2)] == [True, False]


def test_a_file_takes_one_short_line_unless_commands_are_asked_for(tmp_path):
    def output(flag):
        build = tmp_path / flag.replace("=", "")
        return make(ROOT, "--no-print-directory", flag, f"BUILD={build}", f"{build}/core/status.o")

    assert output("V=0").stdout == "  CC      core/status.c\n"
    assert "-c core/status.c" in output("V=1").stdout
    assert output("--silent").stdout == ""


def kernel_command(folder, known, *arguments, release="13.0", gpus=""):
    """How make would compile a kernel beside these GPUs, if nvcc knows these architectures."""
    for name, script in {
        "nvcc": f"[ $1 = --version ] && echo 'release {release}, V' || printf 'sm_%s\\n' {known}",
        "nvidia-smi": f"printf '%s\\n' {gpus}",
    }.items():
        (folder / name).write_text(f"#!/bin/sh\n{script}\n")
        (folder / name).chmod(0o755)
    arguments = ("--dry-run", f"BUILD={folder}", f"{folder}/gpu/brief.o", *arguments)
    return make(ROOT, *arguments, PATH=f"{folder}:{os.environ['PATH']}").stdout


@pytest.mark.parametrize(
    ("gpus", "arguments", "compiled"),
    [
        ("8.9", [], {89}),
        ("9.0 6.1 9.0 8.6", [], {86, 90}),
        ("7.0", [], {75, 80, 86, 90}),
        ("12.0", [], {75, 80, 86, 90}),
        ("No devices were found", [], {75, 80, 86, 90}),
        ("8.9", ["CUDA_ARCHS=all"], {75, 80, 86, 90}),
        ("8.9", ["CUDA_ARCHS=90 75"], {75, 90}),
    ],
)
def test_kernels_are_for_the_gpus_here_or_else_for_all(tmp_path, gpus, arguments, compiled):
    command = kernel_command(tmp_path, "61 70 75 80 86 89 90", *arguments, gpus=gpus)
    assert set(map(int, re.findall(r"code=sm_(\d+)", command))) == compiled


@pytest.mark.parametrize(
    ("release", "tightest"), [("12.0", False), ("12.9", False), ("13.2", True)]
)
def test_kernels_are_compressed_as_every_driver_of_the_toolkit_can_load(
    tmp_path, release, tightest
):
    command = kernel_command(tmp_path, "90", release=release)
    assert "-compress-all" in command
    assert ("--compress-mode" in command) == tightest


def test_kernels_have_line_tables_only_on_request(tmp_path):
    assert "-lineinfo" not in kernel_command(tmp_path, "90")
    assert "-lineinfo" in kernel_command(tmp_path, "90", "LINEINFO=1")


@pytest.mark.parametrize(
    ("known", "native"),
    [
        ("70 72 75 80 86 87 89 90", {87, 90}),
        ("70 75 80 86 87 89 90 100 101 103 120 121", {87, 90, 101, 120}),
        ("75 80 86 87 88 89 90 100 110 103 120 121", {87, 90, 110, 120}),
    ],
    ids=["12.0", "12.9", "13.0"],
)
def test_jetsons_get_code_and_every_gpu_has_ptx_that_it_can_compile(tmp_path, known, native):
    command = kernel_command(tmp_path, known)
    assert native <= set(map(int, re.findall(r"code=sm_(\d+)", command)))
    assert set(map(int, re.findall(r"code=compute_(\d+)", command))) == {75, max(native)}


def test_a_warning_fails_a_build_only_on_request(tmp_path):
    assert "Werror" not in kernel_command(tmp_path, "90")
    strict = kernel_command(tmp_path, "90", "WERROR=1")
    assert all(flag in strict for flag in ("--Werror all-warnings", "--warn-on-spills"))


def test_a_build_without_nvcc_says_so_once(tmp_path):
    arguments = (f"BUILD={tmp_path}", "NVCC=", f"{tmp_path}/gpu/absent.o")
    assert "for the CPU alone" in make(ROOT, *arguments).stderr
    assert make(ROOT, *arguments).stderr == ""


def test_the_binary_is_hardened(binary):
    elf = subprocess.check_output(["readelf", "-W", "-l", "-d", "--dyn-syms", binary], text=True)
    assert all(mark in elf for mark in ("PIE", "BIND_NOW", "GNU_RELRO", "__stack_chk_fail"))
    assert "RWE" not in elf
