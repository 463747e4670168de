"""What a request can raise, or warn of."""

import inspect
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar


class CornerdError(Exception):
    """A request failed."""


class UnreachableError(CornerdError):
    """No reply came, even after retries."""


class ServerError(CornerdError):
    """The server or the engine refused a request. The message is its own."""

    def __init__(self, detail: str, status: int, kind: str | None) -> None:
        super().__init__(detail, status, kind)
        self.detail = detail
        self.status = status
        self.kind = kind
        """The problem's name, such as "damaged-image"; None if a proxy answered instead."""

    def __str__(self) -> str:
        return self.detail


class CornerdWarning(UserWarning):
    """Input that is legal, but probably not what was meant. `detail` names the remedy."""

    def __init__(self, kind: str, detail: str) -> None:
        super().__init__(kind, detail)
        self.kind = kind
        """The warning's type, such as "narrow-range"."""
        self.detail = detail

    def __str__(self) -> str:
        return f"{self.kind}: {self.detail}"


_held: ContextVar[list[CornerdWarning] | None] = ContextVar("held", default=None)


@contextmanager
def holding_warnings(held: list[CornerdWarning]) -> Iterator[None]:
    """Collects the warnings of work on another thread, where the caller's line is not in sight."""
    token = _held.set(held)
    try:
        yield
    finally:
        _held.reset(token)


def warn_of(held: Iterable[CornerdWarning]) -> None:
    for warning in held:
        warn(warning.kind, warning.detail)


def warn(kind: str, detail: str) -> None:
    """Warns at the line that called this package."""
    if (held := _held.get()) is not None:
        held.append(CornerdWarning(kind, detail))
        return
    frame, level = inspect.currentframe(), 1
    while frame and frame.f_globals.get("__name__", "").startswith(f"{__package__}."):
        frame, level = frame.f_back, level + 1
    warnings.warn(CornerdWarning(kind, detail), stacklevel=level)
