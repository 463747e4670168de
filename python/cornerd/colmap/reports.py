"""What the command tells its user, all on the standard error."""

import sys
from collections.abc import Sequence
from pathlib import Path

from tqdm import tqdm

NAMES_SHOWN = 5


class CannotExportError(Exception):
    """The message says why, and what to do."""


def report(message: str) -> None:
    tqdm.write(message, file=sys.stderr)


def report_skipped(path: Path, reason: object) -> None:
    report(f"Skipped {path}: {reason}")


def some_of(names: Sequence[str]) -> str:
    rest = len(names) - NAMES_SHOWN
    return ", ".join(names[:NAMES_SHOWN]) + (f" and {rest} more" if rest > 0 else "")
