"""What a request can raise."""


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
