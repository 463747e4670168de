"""What a request can raise, or warn of."""

import inspect
import warnings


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


def warn(kind: str, detail: str) -> None:
    """Warns at the line that called this package."""
    frame, level = inspect.currentframe(), 1
    while frame and frame.f_globals.get("__name__", "").startswith(f"{__package__}."):
        frame, level = frame.f_back, level + 1
    warnings.warn(CornerdWarning(kind, detail), stacklevel=level)
