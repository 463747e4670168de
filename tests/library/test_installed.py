"""The copy that `make install` made, used as the manual says."""

import os
import re
import shutil
import subprocess

import pytest

from exact_inputs import files
from exchanges import send
from processes import BINARY, ROOT, require

PREFIX = BINARY.with_name("installed")
STRICT = "-Wall -Wextra -Wpedantic -Wshadow -Wconversion -Werror"
ENVIRONMENT = {name: value for name, value in os.environ.items() if not name.startswith("MAKE")} | {
    "PKG_CONFIG_PATH": str(PREFIX / "lib/pkgconfig"),
    "CMAKE_PREFIX_PATH": str(PREFIX),
    "CFLAGS": STRICT,
}
MANUAL = (ROOT / "docs/library.md").read_text()


def blocks(language):
    return re.findall(rf"^```{language}\n(.*?)^```$", MANUAL, re.MULTILINE | re.DOTALL)


def shell(script, folder=None, **variables):
    """Runs a script in which `cc` is strict, and returns its output."""
    command = ["sh", "-ec", f'cc() {{ command cc {STRICT} "$@"; }}\n{script}']
    return subprocess.check_output(command, cwd=folder, env=ENVIRONMENT | variables, text=True)


def run(command, folder):
    return shell(command, folder, LD_LIBRARY_PATH=str(PREFIX / "lib"))


@pytest.fixture
def folder(tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    for name, source in {"a.jpg": "plain", "b.jpg": "tilted", "cut.jpg": "cut"}.items():
        (tmp_path / name).write_bytes(files()[source])
    return tmp_path


@pytest.fixture(scope="module")
def expected(url):
    """What the example should print, from the server's replies."""
    a, b = (send(url, f"/v1/features?detector=orb {name}") for name in ("plain", "tilted"))
    pair = send(url, "/v1/match?model=homography a=a b=b", a=a.data, b=b.data).json()
    inliers = sum(pair["model"]["inliers"])
    return [
        f"a.jpg: {a.json()['count']} corners",
        f"b.jpg: {b.json()['count']} corners",
        f"cut.jpg: {send(url, '/v1/features cut').json()['detail']}",
        f"{len(pair['matches'])} matches, of which {inliers} fit a homography",
    ]


@pytest.mark.parametrize(
    ("block", "program", "is_shared"),
    [
        (0, "./photos", True),
        (1, "./photos", False),
        (2, "examples/build/photos", True),
        (2, "examples/build/photos_static", False),
    ],
    ids=["pkg-config", "pkg-config static", "CMake", "CMake static"],
)
def test_the_example_builds_and_runs(folder, expected, block, program, is_shared):
    script = blocks("sh")[block]
    require("cmake" if "cmake" in script else "pkg-config")
    shell(script, folder)
    assert ("libcornerd.so.1" in shell(f"readelf -d {program}", folder)) == is_shared
    assert run(f"{program} a.jpg b.jpg cut.jpg", folder).splitlines() == expected


def test_the_manuals_program_runs(folder, url):
    program, _ = blocks("c")
    (folder / "first.c").write_text(program)
    (folder / "photo.jpg").write_bytes(files()["rocket"])
    printed = run("cc -std=c99 first.c $(pkg-config --cflags --libs cornerd); ./a.out", folder)
    corners = send(url, "/v1/features?max_corners=5 rocket").json()["corners"]
    assert printed.splitlines() == [f"{x} {y}" for x, y in corners]


def test_the_manuals_tracker_runs(folder):
    _, program = blocks("c")
    (folder / "track.c").write_text(program)
    (folder / "0.png").write_bytes(files()["plain"])
    command = "cc -std=c99 track.c $(pkg-config --cflags --libs cornerd); ./a.out 0.png 0.png 0.png"
    assert [line.split()[-1] for line in run(command, folder).splitlines()] == ["0", "1", "2"]


@pytest.mark.parametrize("compiler", ["cc -x c -std=c99", f"c++ -x c++ -std=c++11 {STRICT}"])
def test_the_header_stands_alone(tmp_path, compiler):
    (tmp_path / "source").write_text(
        "#include <cornerd.h>\n"
        "static cornerd_features mine;\n"
        "int main(void) { return cornerd_from_features(&mine).kind != CORNERD_INPUT_FEATURES; }\n"
    )
    run(f"{compiler} source $(pkg-config --cflags --libs cornerd); ./a.out", tmp_path)


@pytest.mark.parametrize("library", ["--dynamic libcornerd.so", "libcornerd.a"])
def test_only_the_headers_functions_are_exported(library):
    header = (PREFIX / "include/cornerd.h").read_text()
    declared = re.findall(r"(?m)^\w[\w *]*\b(cornerd_\w+)\(", header)
    listed = shell(f"nm --defined-only --extern-only {library}", PREFIX / "lib")
    assert sorted(re.findall(r"(?m)^\w+ \w (\S+)", listed)) == sorted(declared)


def test_the_soname_and_package_have_the_version(binary):
    version = shell(f"'{binary}' --version").split()[1]
    assert shell("pkg-config --modversion cornerd").strip() == version
    dynamic = shell("readelf -d libcornerd.so", PREFIX / "lib")
    assert f"soname: [libcornerd.so.{version.split('.')[0]}]" in dynamic
    assert not re.search("microhttpd|libcuda", dynamic)
