#!/usr/bin/env python3
"""Posts seeded JPEGs, damaged and good, to two servers and reports every reply that differs."""

import argparse
import hashlib
import http.client
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from urllib.parse import urlsplit

from load import TIMEOUT_SECONDS, LoadError, positive

# The picture shows every decoded pixel, which the corners alone would not.
DEFAULT_PATHS = [
    "/v1/features",
    "/v1/image?format=pnm",
    "/v1/image?format=pnm&color=true",
    "/v1/features?filter=blue",
]
CHUNK_FILES = 200
CONNECTIONS_PER_PROCESS = 8
OVERLOAD_TRIES = 100
OVERLOAD_PAUSE_SECONDS = 0.05
SHOWN_FAULTS = 20


@dataclass(frozen=True)
class Reply:
    status: int
    summary: str  # the text of an error, or else a digest


@dataclass(frozen=True)
class Comparison:
    file: str
    path: str
    first: Reply
    second: Reply

    @property
    def fault(self) -> str | None:
        if self.first != self.second:
            return "the replies differ"
        if self.first.status >= 500:
            return "both servers failed"
        if self.first.status != 200 and self.file.endswith("-good.jpg"):
            return "both servers refused a good file"
        return None


def connect(url: str) -> closing[http.client.HTTPConnection]:
    return closing(http.client.HTTPConnection(urlsplit(url).netloc, timeout=2 * TIMEOUT_SECONDS))


def post(connection: http.client.HTTPConnection, path: str, body: bytes) -> Reply:
    for _ in range(OVERLOAD_TRIES):
        connection.request("POST", path, body)
        response = connection.getresponse()
        content = response.read()
        if response.status != 503:
            break
        time.sleep(OVERLOAD_PAUSE_SECONDS)
    if response.status != 200:
        return Reply(response.status, content.decode(errors="backslashreplace"))
    return Reply(200, f"{len(content)} bytes, SHA-256 {hashlib.sha256(content).hexdigest()}")


def post_all(url: str, requests: list[tuple[Path, str]]) -> dict[tuple[Path, str], Reply]:
    """Many connections at once, so that good and damaged files share batches."""

    def post_share(start: int) -> dict[tuple[Path, str], Reply]:
        with connect(url) as connection:
            share = requests[start::CONNECTIONS_PER_PROCESS]
            return {(file, path): post(connection, path, file.read_bytes()) for file, path in share}

    with ThreadPoolExecutor(CONNECTIONS_PER_PROCESS) as threads:
        shares = threads.map(post_share, range(CONNECTIONS_PER_PROCESS))
        return {request: reply for share in shares for request, reply in share.items()}


def compare_chunk(options: argparse.Namespace, start: int) -> list[Comparison]:
    count = min(CHUNK_FILES, options.total - start)
    with tempfile.TemporaryDirectory() as folder:
        command = [options.corpus, folder, start, count, options.seed]
        subprocess.run(list(map(str, command)), check=True)
        files = sorted(Path(folder).iterdir())
        requests = [(file, path) for path in options.path or DEFAULT_PATHS for file in files]
        first, second = (post_all(url, requests) for url in options.urls)
        comparisons = [
            Comparison(file.name, path, first[file, path], second[file, path])
            for file, path in requests
        ]
        for comparison in comparisons:
            if comparison.fault and options.keep:
                options.keep.mkdir(parents=True, exist_ok=True)
                shutil.copy(Path(folder, comparison.file), options.keep)
    return comparisons


def backend_of(url: str) -> str:
    with connect(url) as connection:
        connection.request("GET", "/v1/info")
        response = connection.getresponse()
        if response.status != 200:
            raise LoadError(f"{url}/v1/info answered {response.status}")
        return str(json.load(response)["backend"])


def report(comparisons: list[Comparison]) -> bool:
    """Prints the outcome, and returns whether the servers agreed soundly on everything."""
    faults = [comparison for comparison in comparisons if comparison.fault]
    for faulty in faults[:SHOWN_FAULTS]:
        print(f"{faulty.file} at {faulty.path}: {faulty.fault}")
        for reply in (faulty.first, faulty.second):
            print(f"  {reply.status} {reply.summary}")
    statuses = Counter(comparison.first.status for comparison in comparisons)
    tally = ", ".join(f"{count} of {status}" for status, count in sorted(statuses.items()))
    print(f"{len(comparisons)} requests to each server ({tally}): {len(faults)} faults")
    return not faults


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("urls", nargs=2, metavar="URL", help="such as http://127.0.0.1:8080")
    parser.add_argument("-n", "--damaged", type=positive, default=20000, help="files (20000)")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument(
        "--path", action="append", help=f"with any query; repeatable ({' '.join(DEFAULT_PATHS)})"
    )
    parser.add_argument("--keep", type=Path, help="a folder for the files that show a fault")
    parser.add_argument("--processes", type=positive, default=os.cpu_count())
    parser.add_argument(
        "--corpus",
        type=Path,
        default=Path(__file__).resolve().parents[1] / "build/jpeg-corpus",
        help="the program that makes the files",
    )
    options = parser.parse_args()
    if not options.corpus.is_file():
        parser.error(f"{options.corpus} is missing: run `make build/jpeg-corpus`")
    if any(urlsplit(url).scheme != "http" for url in options.urls):
        parser.error("each URL must start with http://")
    options.corpus = options.corpus.resolve()
    options.total = options.damaged + (options.damaged + 3) // 4  # a good file leads every four
    return options


def main() -> int:
    options = parse_options()
    backends = " against ".join(map(backend_of, options.urls))
    good = options.total - options.damaged
    print(f"{backends}: {options.damaged} damaged and {good} good files", flush=True)
    with ProcessPoolExecutor(options.processes) as processes:
        starts = range(0, options.total, CHUNK_FILES)
        chunks = processes.map(partial(compare_chunk, options), starts)
        comparisons = [comparison for chunk in chunks for comparison in chunk]
    return 0 if report(comparisons) else 1


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (LoadError, OSError, http.client.HTTPException, subprocess.CalledProcessError) as error:
        sys.exit(f"jpeg_twins.py: {error}")
