"""Makes a manylinux wheel of the Python package, a built engine and the libraries that it loads."""

import argparse
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from notices import cited_licenses, notices

PYTHON_PACKAGE = Path(__file__).resolve().parents[1] / "python"


def run(*command: str | Path, cwd: Path | None = None, **variables: str) -> str:
    """The command's output, which is shown only if it fails."""
    done = subprocess.run(
        command, cwd=cwd, env=os.environ | variables, capture_output=True, text=True
    )
    if done.returncode:
        raise SystemExit(f"{done.stdout}{done.stderr}{' '.join(map(str, command))} failed.")
    return done.stdout


def only(folder: Path, pattern: str) -> Path:
    (path,) = folder.glob(pattern)
    return path


def make_wheel(built: Path, static_library: Path, cuda_license: Path | None, work: Path) -> Path:
    python = (sys.executable, "-m")
    build = ("hatchling", "build", "--target", "wheel", "--directory", work / "plain")
    run(*python, *build, cwd=PYTHON_PACKAGE, CORNERD_BUILD=str(built.resolve()))
    run(*python, "auditwheel", "repair", "--wheel-dir", work / "full", only(work, "plain/*.whl"))
    run(*python, "wheel", "unpack", "--dest", work / "unpacked", only(work, "full/*.whl"))
    contents = only(work, "unpacked/*")

    loaded = re.findall(r" => (/\S+)", run("ldd", only(built, "libcornerd.so.*")))
    originals = {path.name: path for path in (Path(name).resolve() for name in loaded)}
    # auditwheel puts a hash in the name of each copy.
    copies = sorted(copy.name for copy in contents.glob("cornerd.libs/*"))
    bundled = [originals[re.sub(r"-[0-9a-f]{8}", "", name)] for name in copies]
    text = notices([static_library.resolve(), *bundled], cuda_license)
    target = only(contents, "*.dist-info") / "licenses/THIRD_PARTY_NOTICES.txt"
    target.parent.mkdir(exist_ok=True)
    target.write_text(text + cited_licenses(text), encoding="utf-8")
    run(*python, "wheel", "pack", "--dest-dir", work, contents)
    return only(work, "*.whl")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("built", type=Path, help="the folder with the library and the command")
    parser.add_argument("destination", type=Path)
    parser.add_argument("--static-library", type=Path, required=True, help="one that is linked in")
    parser.add_argument("--cuda-license", type=Path)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as work:
        wheel = make_wheel(given.built, given.static_library, given.cuda_license, Path(work))
        print(f"Built {shutil.copy(wheel, given.destination)}, {wheel.stat().st_size / 1e6:.1f} MB")


if __name__ == "__main__":
    main()
