"""Sends prepared requests on many connections from one thread, and checks every reply.

asyncio and http.client cost several times what the server spends on a request, so this uses epoll.
"""

import os
import re
import resource
import select
import socket
import struct
import time
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, field
from enum import Enum, auto
from http.client import HTTPConnection, HTTPException
from urllib.parse import urlsplit

from load import BOUNDARY, FORM_TYPE, LoadError

# The server's own deadline is 30 seconds from the end of the upload.
PATIENCE_SECONDS = 90
READ_BYTES = 1 << 20
MOST_PROCESSES = 8
RIGHT, REFUSED, LATE, ABANDONED, SENT_AGAIN = "right", "503", "504", "abandoned", "sent again"
_LENGTH = re.compile(rb"\r\ncontent-length: *(\d+)")
_RESET_ON_CLOSE = struct.pack("ii", 1, 0)

Outcomes = Counter[tuple[str, str]]
"""How often each case, by its name, had each outcome."""


class Leaves(Enum):
    """When a client gives up its request."""

    NEVER = auto()
    IN_HEADERS = auto()
    IN_BODY = auto()
    AFTER_SENDING = auto()
    IN_REPLY = auto()


@dataclass(frozen=True)
class Case:
    name: str
    request: bytes
    status: int
    reply: bytes
    varies: bool = False
    """Whether `reply` is only how the body begins."""
    may_be_late: bool = False
    leaves: Leaves = Leaves.NEVER

    def bytes_to_send(self) -> memoryview:
        ends = {Leaves.IN_HEADERS: self.request.index(b"\n") + 5, Leaves.IN_BODY: -100}
        return memoryview(self.request)[: ends.get(self.leaves)]


class Server:
    def __init__(self, url: str) -> None:
        parts = urlsplit(url if "://" in url else f"http://{url}")
        self.host = parts.netloc
        found = socket.getaddrinfo(parts.hostname, parts.port or 80, type=socket.SOCK_STREAM)
        # A name such as localhost may have an address on which the server does not listen.
        found.sort(key=lambda each: each[0] != socket.AF_INET)
        self.family, self.address = found[0][0], found[0][4]

    def _headers(self, body: bytes | None) -> dict[str, str]:
        headers = {"Host": self.host}
        if key := os.environ.get("CORNERD_API_KEY", "").strip():
            headers["Authorization"] = f"Bearer {key}"
        if body is not None:
            headers["Content-Length"] = str(len(body))
            if body.startswith(f"--{BOUNDARY}".encode()):
                headers["Content-Type"] = FORM_TYPE
        return headers

    def request(self, target: str, body: bytes | None) -> bytes:
        """A POST, or without a body a GET, as it goes over the wire."""
        lines = [f"{'GET' if body is None else 'POST'} {target} HTTP/1.1"]
        lines += [f"{name}: {value}" for name, value in self._headers(body).items()]
        return "\r\n".join([*lines, "", ""]).encode() + (body or b"")

    def ask(self, target: str, body: bytes | None = None) -> tuple[int, bytes]:
        method = "GET" if body is None else "POST"
        try:
            with closing(HTTPConnection(self.host, timeout=PATIENCE_SECONDS)) as connection:
                connection.request(method, target, body, self._headers(body))
                reply = connection.getresponse()
                return reply.status, reply.read()
        except (OSError, HTTPException) as error:
            raise LoadError(f"no reply from {self.host}{target}: {error}") from error

    def fetch(self, target: str, body: bytes | None = None) -> bytes:
        status, reply = self.ask(target, body)
        if status != 200:
            raise LoadError(f"{target}: {status} {reply.decode(errors='replace')}")
        return reply


@dataclass(slots=True)
class _Exchange:
    connection: socket.socket
    case: Case
    is_reused: bool
    unsent: memoryview
    start: float = field(default_factory=time.monotonic)
    waits_to_send: bool = False
    head: bytes = b""
    status: int = 0
    length: int = 0
    received: int = 0
    is_equal: bool = True

    def take_head(self, buffer: bytearray, size: int) -> int:
        """Returns where the body starts in the buffer."""
        if self.head:
            end = (self.head + buffer[:size]).find(b"\r\n\r\n")
        else:
            end = buffer.find(b"\r\n\r\n", 0, size)
        taken = size if end < 0 else end + 4 - len(self.head)
        self.head += buffer[:taken].lower()
        if end >= 0:
            length = _LENGTH.search(self.head)
            if not (length and self.head.startswith(b"http/1.1 ")):
                raise ValueError("a malformed reply")
            self.status, self.length = int(self.head[9:12]), int(length[1])
        return taken

    def take_body(self, piece: memoryview) -> None:
        wanted = self.case.reply
        compared = piece[: max(len(wanted) - self.received, 0)] if self.case.varies else piece
        if compared and not wanted.startswith(compared, self.received):
            self.is_equal = False
        self.received += len(piece)

    def outcome(self) -> str:
        case, wanted_length = self.case, len(self.case.reply)
        if self.received != self.length:
            return "a reply past its length"
        if self.status == case.status:
            is_whole = self.length >= wanted_length if case.varies else self.length == wanted_length
            return RIGHT if self.is_equal and is_whole else "a wrong body"
        if self.status == 503 and b"\r\nretry-after:" in self.head:
            return REFUSED
        return LATE if self.status == 504 and case.may_be_late else f"a wrong {self.status}"


class Traffic:
    """Starts each request on an idle connection, or else on a new one."""

    def __init__(self, server: Server) -> None:
        most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
        resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
        self.outcomes: Outcomes = Counter()
        self._server = server
        self._epoll = select.epoll()
        self._idle: dict[int, socket.socket] = {}
        self._running: dict[int, _Exchange] = {}
        self._buffer = bytearray(READ_BYTES)
        self._view = memoryview(self._buffer)
        self._next_sweep = 0.0

    def keep_busy(self, cases: Iterable[Case], connections: int) -> None:
        """Starts a request whenever fewer than `connections` are under way."""
        for case in cases:
            self._start(case)
            while len(self._running) >= connections:
                self._poll(1)

    def offer(self, cases: Iterator[Case], rate: float, seconds: float) -> int:
        """Starts requests at a fixed rate whatever the server does, and returns how many."""
        start, started = time.monotonic(), 0
        while (elapsed := time.monotonic() - start) < seconds:
            # A client that has fallen behind must still read its replies.
            for _ in range(min(int(elapsed * rate) + 1 - started, 16)):
                self._start(next(cases))
                started += 1
            self._poll(max(min(started / rate, seconds) - (time.monotonic() - start), 0))
        return started

    def finish(self) -> Outcomes:
        """Waits for the requests under way, and closes every connection."""
        while self._running:
            self._poll(1)
        for connection in self._idle.values():
            connection.close()
        self._epoll.close()
        return self.outcomes

    def _start(self, case: Case, may_reuse: bool = True) -> None:
        if is_reused := may_reuse and bool(self._idle):
            connection = self._idle.popitem()[1]
        else:
            connection = socket.socket(self._server.family)
            connection.setblocking(False)
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            connection.connect_ex(self._server.address)
            self._epoll.register(connection, select.EPOLLIN)
        whole = case.leaves is Leaves.NEVER
        unsent = memoryview(case.request) if whole else case.bytes_to_send()
        exchange = self._running[connection.fileno()] = _Exchange(
            connection, case, is_reused, unsent
        )
        self._send(exchange)

    def _send(self, exchange: _Exchange) -> None:
        try:
            exchange.unsent = exchange.unsent[exchange.connection.send(exchange.unsent) :]
        except BlockingIOError:
            pass
        except OSError:  # A refusal may have come first, and reading will tell.
            exchange.unsent = exchange.unsent[:0]
        if exchange.waits_to_send != bool(exchange.unsent):
            exchange.waits_to_send = bool(exchange.unsent)
            events = select.EPOLLIN | (select.EPOLLOUT if exchange.unsent else 0)
            self._epoll.modify(exchange.connection, events)
        if not exchange.unsent and exchange.case.leaves not in (Leaves.NEVER, Leaves.IN_REPLY):
            self._abandon(exchange)

    def _receive(self, exchange: _Exchange) -> None:
        try:
            size = exchange.connection.recv_into(self._buffer)
            start = 0 if exchange.status else exchange.take_head(self._buffer, size)
        except BlockingIOError:
            return
        except (OSError, ValueError) as error:
            self._lose(exchange, str(error))
            return
        if not size:
            self._lose(exchange, "a closed connection")
        elif exchange.case.leaves is Leaves.IN_REPLY:
            self._abandon(exchange)
        elif exchange.status:
            exchange.take_body(self._view[start:size])
            if exchange.received >= exchange.length:
                closes = exchange.unsent or b"\r\nconnection: close" in exchange.head
                self._end(exchange, exchange.outcome(), keeps_connection=not closes)

    def _abandon(self, exchange: _Exchange) -> None:
        """Closes and resets in turn, since a server learns of the two in different ways."""
        if self.outcomes[exchange.case.name, ABANDONED] % 2:
            exchange.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, _RESET_ON_CLOSE)
        self._end(exchange, ABANDONED)

    def _lose(self, exchange: _Exchange, reason: str) -> None:
        """HTTP lets a server close an idle connection just as a request sets out on it."""
        if exchange.is_reused and not exchange.head:
            self._end(exchange, SENT_AGAIN)
            self._start(exchange.case, may_reuse=False)
        else:
            self._end(exchange, reason)

    def _end(self, exchange: _Exchange, outcome: str, keeps_connection: bool = False) -> None:
        self.outcomes[exchange.case.name, outcome] += 1
        descriptor = exchange.connection.fileno()
        del self._running[descriptor]
        if keeps_connection:
            self._idle[descriptor] = exchange.connection
        else:
            exchange.connection.close()

    def _poll(self, seconds: float) -> None:
        for descriptor, events in self._epoll.poll(seconds):
            if exchange := self._running.get(descriptor):
                if events != select.EPOLLOUT:
                    self._receive(exchange)
                if events & select.EPOLLOUT and self._running.get(descriptor) is exchange:
                    self._send(exchange)
            elif connection := self._idle.pop(descriptor, None):
                connection.close()
        if (now := time.monotonic()) > self._next_sweep:
            self._next_sweep = now + 1
            for exchange in list(self._running.values()):
                if now > exchange.start + PATIENCE_SECONDS:
                    self._end(exchange, "no reply")


def default_processes() -> int:
    """The server needs most of the machine."""
    return max(1, min(len(os.sched_getaffinity(0)) // 2, MOST_PROCESSES))


def totals(outcomes: Outcomes) -> Counter[str]:
    found: Counter[str] = Counter()
    for (_, outcome), count in outcomes.items():
        found[outcome] += count
    return found


def summary(outcomes: Outcomes) -> str:
    return ", ".join(f"{count:,} x {outcome}" for outcome, count in totals(outcomes).most_common())


def report(outcomes: Outcomes, allowed: set[str], checks: dict[str, bool]) -> int:
    """Prints the outcomes that are not allowed and each check, and returns the exit status."""
    wrong = sorted(each for each in outcomes.items() if each[0][1] not in allowed)
    for (name, outcome), count in wrong:
        print(f"{count:,} x {outcome}: {name}")
    checks = {"no wrong reply": not wrong, **checks}
    for name, holds in checks.items():
        print("ok  " if holds else "FAIL", name)
    return 0 if all(checks.values()) else 1
