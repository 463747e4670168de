"""The `cornerd` command of the Python package, which hands the process over to the real program.

It lies outside the package, because importing numpy would take longer than most jobs do.
"""

import os
import signal
import sys
from pathlib import Path

NO_ENGINE = """\
cornerd: this installation is the Python client alone, and there is no other cornerd on the PATH.
To get the command and cornerd.Engine, run `make wheel` in a checkout of cornerd, and then
`pip install --force-reinstall build/cornerd-*.whl`. cornerd.Client works without them."""


def _is_program(path: Path) -> bool:
    """A script or a shim does not count, because it could lead back to this launcher."""
    try:
        with path.open("rb") as file:
            compiled = file.read(4) == b"\x7fELF"
    except OSError:
        return False
    return compiled and path.resolve().name.startswith("cornerd") and os.access(path, os.X_OK)


def installed_program() -> Path | None:
    """The first on the PATH, such as `make install` or the Debian package leaves."""
    paths = (Path(folder, "cornerd") for folder in os.get_exec_path())
    return next(filter(_is_program, paths), None)


def main() -> None:
    here = Path(__file__).resolve().parent
    copies = [here / "cornerd/cornerd"]
    if here.name == "python":
        copies.append(here.parent / "build/cornerd")
    program = next(filter(Path.exists, copies), None) or installed_program()
    if not program:
        print(NO_ENGINE, file=sys.stderr)
        sys.exit(127)
    # Python ignores these signals, and the program would inherit that.
    for number in signal.SIGPIPE, signal.SIGXFSZ:
        signal.signal(number, signal.SIG_DFL)
    try:
        os.execv(program, ["cornerd", *sys.argv[1:]])
    except OSError as error:
        print(f"cornerd: cannot run {program}: {error.strerror}", file=sys.stderr)
        sys.exit(126)
