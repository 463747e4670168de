#!/usr/bin/env python3
"""Times /v1/pairs on stored SIFT features, from the first byte sent to the last one received."""

import argparse
import http.client
import statistics
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle, islice
from pathlib import Path
from urllib.parse import urlsplit

from load import BOUNDARY, find_photos, positive

RUNS = 5


class Caller:
    """One connection. It reads each reply into the same buffer, as a load generator would."""

    def __init__(self, url: str) -> None:
        self._connection = http.client.HTTPConnection(urlsplit(url).netloc or url)
        self._buffer = bytearray()

    def post(self, target: str, body: bytes, media_type: str) -> memoryview:
        self._connection.request("POST", target, body, {"Content-Type": media_type})
        reply = self._connection.getresponse()
        if reply.status != 200:
            raise SystemExit(f"pairs.py: {reply.read().decode(errors='replace')}")
        size = reply.length or 0
        if size > len(self._buffer):
            self._buffer = bytearray(size)
        reply.readinto(self._buffer)
        return memoryview(self._buffer)[:size]


def form_of(files: list[bytes]) -> bytes:
    opening = f'--{BOUNDARY}\r\nContent-Disposition: form-data; name="image"\r\n\r\n'.encode()
    return b"\r\n".join([*(opening + file for file in files), f"--{BOUNDARY}--\r\n".encode()])


def time_requests(url: str, query: str, form: bytes, clients: int) -> tuple[float, int]:
    """The median seconds of a request while so many clients send them, and its reply's size."""

    def client(_: int) -> list[tuple[float, int]]:
        caller, runs = Caller(url), []
        for _run in range(RUNS + 1):
            start = time.perf_counter()
            media_type = f"multipart/form-data; boundary={BOUNDARY}"
            size = len(caller.post(f"/v1/pairs?{query}", form, media_type))
            runs.append((time.perf_counter() - start, size))
        return runs[1:]

    with ThreadPoolExecutor(clients) as pool:
        runs = [run for each in pool.map(client, range(clients)) for run in each]
    return statistics.median(seconds for seconds, _ in runs), runs[0][1]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("url")
    parser.add_argument("photos", type=Path, nargs="+", help="they repeat if there are too few")
    parser.add_argument("--sets", type=positive, default=64, help="of features (%(default)s)")
    parser.add_argument("--query", action="append", help="repeat for more runs (format=npz)")
    options = parser.parse_args()
    caller = Caller(options.url)
    stored = [
        bytes(caller.post("/v1/features?detector=sift&format=npz", path.read_bytes(), "image/jpeg"))
        for path in find_photos(options.photos)[: options.sets]
    ]
    form = form_of(list(islice(cycle(stored), options.sets)))
    pairs = options.sets * (options.sets - 1) // 2
    print(f"{options.sets} sets from {len(stored)} photos: {pairs} pairs, {len(form) / 1e6:.0f} MB")
    for query in options.query or ["format=npz"]:
        for clients in (1, 3):
            seconds, size = time_requests(options.url, query, form, clients)
            print(
                f"  {query}, {clients} at once: {clients * pairs / seconds:,.0f} pairs/s, "
                f"{1e3 * seconds:.0f} ms a request, {size / 1e6:.0f} MB a reply",
                flush=True,
            )


if __name__ == "__main__":
    main()
