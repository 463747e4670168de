"""What the command tells its user, all on the standard error."""

import sys
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from tqdm import tqdm

from cornerd.errors import CornerdWarning

NAMES_SHOWN = 5


class CannotExportError(Exception):
    """The message says why, and what to do."""


def report(message: str) -> None:
    tqdm.write(message, file=sys.stderr)


def report_skipped(path: Path, reason: object) -> None:
    report(f"Skipped {path}: {reason}")


@contextmanager
def warnings_reported() -> Iterator[None]:
    """Shows one warning of each kind, since a survey's photos would all raise the same."""
    shown = set()

    def show(message: Warning | str, *_: object, **__: object) -> None:
        kind = message.kind if isinstance(message, CornerdWarning) else str(message)
        if kind not in shown:
            shown.add(kind)
            report(f"Warning: {message}")

    with warnings.catch_warnings():
        warnings.simplefilter("always", CornerdWarning)
        # Damaged EXIF tags count as absent.
        warnings.filterwarnings("ignore", module="PIL")
        warnings.showwarning = show
        yield


def some_of(names: Sequence[str]) -> str:
    rest = len(names) - NAMES_SHOWN
    return ", ".join(names[:NAMES_SHOWN]) + (f" and {rest} more" if rest > 0 else "")
