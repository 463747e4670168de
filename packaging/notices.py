"""Gathers the notices of the third-party code in a package, from the system that it came from."""

import argparse
import re
import subprocess
from collections.abc import Iterable
from pathlib import Path

SUMMARY = Path(__file__).resolve().parents[1] / "THIRD_PARTY_NOTICES.md"
COMMON_LICENSES = Path("/usr/share/common-licenses")


def section(title: str, text: str) -> str:
    return f"{'=' * 80}\n{title}\n{'=' * 80}\n\n{text.strip()}\n\n"


def read(path: Path) -> str:
    return path.read_text(encoding="utf-8", errors="replace")


def package_of(library: Path) -> str:
    # A package may list /lib for a file that is found in /usr/lib.
    search = ["dpkg-query", "--search", f"*/{library.parent.name}/{library.name}"]
    found = subprocess.run(search, capture_output=True, text=True)
    if found.returncode:
        raise SystemExit(f"No package installed {library}, so its licence is unknown.")
    return found.stdout.splitlines()[-1].split(": ")[0]


def library_notice(library: Path) -> str:
    package = package_of(library)
    show = ["dpkg-query", "--show", "--showformat", "${source:Package}=${source:Version}", package]
    source = subprocess.check_output(show, text=True)
    system = re.findall(r'^PRETTY_NAME="(.*)"', read(Path("/etc/os-release")), re.M)[0]
    terms = read(Path("/usr/share/doc", package.split(":")[0], "copyright"))
    origin = f"This library is from {system}.\nThere, `apt-get source {source}` gets its source."
    return section(library.name, f"{origin}\n\n{terms}")


def notices(libraries: Iterable[Path], cuda_license: Path | None) -> str:
    text = read(SUMMARY) + "\n" + "".join(map(library_notice, libraries))
    if cuda_license:
        text += section("The CUDA runtime", read(cuda_license))
    return text


def cited_licenses(text: str) -> str:
    """The texts that Debian's notices only point to, for a package that goes to other systems."""
    cited = set(re.findall(rf"{COMMON_LICENSES}/([\w.-]*\w)", text))
    paths = (path for path in sorted(COMMON_LICENSES.iterdir()) if path.name in cited)
    return "".join(section(str(path), read(path)) for path in paths)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cuda-license", type=Path)
    print(notices([], parser.parse_args().cuda_license), end="")
