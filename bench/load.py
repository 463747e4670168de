#!/usr/bin/env python3
"""Measures a server's peak rate with wrk, and checks a sample of the replies under that load."""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import urllib.error
import urllib.request
from array import array
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from io import BytesIO
from itertools import cycle
from pathlib import Path
from urllib.parse import urlsplit
from zipfile import ZipFile

BOUNDARY = "cornerd-load-5f1c0e7a9b3d4c62"
FORM_TYPE = f"multipart/form-data; boundary={BOUNDARY}"
SAMPLE_INTERVAL_SECONDS = 0.1
TIMEOUT_SECONDS = 30
MOST_THREADS = 16
NPY_HEADER = 128
# With this many connections each, threads wait in the same queue and so send equal shares.
PINNED_CONNECTIONS = 8


class LoadError(Exception):
    """The measurement could not be made."""


@dataclass(frozen=True)
class Result:
    """`rate` counts successful replies a second; `wrong` is out of the `checked` ones."""

    connections: int
    rate: float
    p50_ms: float
    p99_ms: float
    error_replies: int
    socket_errors: int
    checked: int
    wrong: int

    @property
    def clean(self) -> bool:
        return self.rate > 0 and not (self.error_replies or self.socket_errors or self.wrong)

    def __str__(self) -> str:
        return (
            f"{self.connections} connections: {self.rate:,.0f} requests/s, "
            f"p50 {self.p50_ms:.2f} ms, p99 {self.p99_ms:.2f} ms, "
            f"{self.error_replies} error replies, {self.socket_errors} socket errors, "
            f"{self.wrong} wrong of {self.checked} checked"
        )


def find_photos(paths: list[Path]) -> list[Path]:
    photos = []
    for path in paths:
        if path.is_dir():
            jpegs = (file for file in path.iterdir() if file.suffix.lower() in (".jpg", ".jpeg"))
            photos += sorted(file for file in jpegs if not file.name.startswith("."))
        else:
            photos.append(path)
    if not photos:
        raise LoadError(f"no .jpg or .jpeg files in {', '.join(map(str, paths))}")
    return photos


def form_body(named: Iterable[tuple[str, bytes]]) -> bytes:
    parts = (
        f'--{BOUNDARY}\r\nContent-Disposition: form-data; name="{name}"; filename="{name}"'
        "\r\n\r\n".encode()
        + content
        for name, content in named
    )
    return b"\r\n".join([*parts, f"--{BOUNDARY}--\r\n".encode()])


def pair_body(a: Path, b: Path, **more: bytes) -> bytes:
    return form_body({"a": a.read_bytes(), "b": b.read_bytes(), **more}.items())


def stereo_bodies(photos: list[Path], cameras: Sequence[Path]) -> list[bytes]:
    if len(photos) % 2:
        raise LoadError("stereo needs an even number of photos: each left one, and then its right")
    rig = [("camera", camera.read_bytes()) for camera in cameras]
    return [
        form_body([("left", left.read_bytes()), ("right", right.read_bytes()), *rig])
        for left, right in zip(photos[::2], photos[1::2], strict=True)
    ]


class Workload:
    """The requests for one URL, each with the reply that it gets from the idle server."""

    def __init__(
        self, url: str, photos: list[Path], points: str | None = None, cameras: Sequence[Path] = ()
    ) -> None:
        address = urlsplit(url if "://" in url else f"http://{url}")
        if not address.path.strip("/"):
            address = address._replace(path="/v1/features")
        self.url = address.geturl()
        self.headers = {"Content-Type": "image/jpeg"}
        if key := os.environ.get("CORNERD_API_KEY", "").strip():
            self.headers["Authorization"] = f"Bearer {key}"
        if address.path.endswith(("/v1/stereo", "/v1/disparity")):
            self.headers["Content-Type"] = FORM_TYPE
            self.bodies = stereo_bodies(photos, cameras)
            photos = photos[::2]
        elif address.path.endswith(("/v1/match", "/v1/track")):
            self.headers["Content-Type"] = FORM_TYPE
            last_partner = photos[-2:][:1] if address.path.endswith("track") else photos[:1]
            pairs = list(zip(photos, photos[1:] + last_partner, strict=True))
            self.bodies = [pair_body(a, b, **self._points(a, points)) for a, b in pairs]
        else:
            self.bodies = [photo.read_bytes() for photo in photos]
        self.replies = list(map(self._idle_reply, photos, self.bodies))

    def _points(self, frame: Path, form: str | None) -> dict[str, bytes]:
        """The frame's corners as a part, moved off whole pixels as tracked points are."""
        if not form:
            return {}
        reply = self._idle_reply(frame, pair_body(frame, frame))
        if reply.startswith(b"{"):
            numbers = [each for row in json.loads(reply)["corners"] for each in row]
        else:
            numbers = list(array("f", ZipFile(BytesIO(reply)).read("corners.npy")[NPY_HEADER:]))
        numbers = [round(each + index % 7 / 19, 3) for index, each in enumerate(numbers)]
        if form == "json":
            rows = list(zip(numbers[::2], numbers[1::2], strict=True))
            return {"points": json.dumps(rows, separators=(",", ":")).encode()}
        header = str({"descr": "<f4", "fortran_order": False, "shape": (len(numbers) // 2, 2)})
        start = b"\x93NUMPY\1\0" + bytes([NPY_HEADER - 10, 0]) + header.encode()
        return {"points": start.ljust(NPY_HEADER - 1) + b"\n" + array("f", numbers).tobytes()}

    def _post(self, body: bytes) -> bytes:
        request = urllib.request.Request(self.url, body, self.headers)
        with urllib.request.urlopen(request, timeout=TIMEOUT_SECONDS) as reply:
            return bytes(reply.read())

    def _idle_reply(self, photo: Path, body: bytes) -> bytes:
        try:
            return self._post(body)
        except urllib.error.HTTPError as error:
            raise LoadError(f"{photo}: {error.read().decode(errors='replace')}") from error
        except OSError as error:
            raise LoadError(f"cannot reach {self.url}: {error}") from error

    def _sample(self, wrk: subprocess.Popen[str]) -> Iterator[bool]:
        """Whether each reply equals the idle one, while wrk runs. wrk counts the refusals."""
        for body, expected in cycle(zip(self.bodies, self.replies, strict=True)):
            try:
                wrk.wait(SAMPLE_INTERVAL_SECONDS)
                return
            except subprocess.TimeoutExpired:
                pass
            try:
                yield self._post(body) == expected
            except urllib.error.HTTPError as error:
                if error.code != 503:
                    yield False
            except OSError:
                yield False

    def _wrk_command(self, connections: int, seconds: int, files: list[Path]) -> list[str]:
        count = len(files)
        pinned = 1 < count <= MOST_THREADS and connections >= PINNED_CONNECTIONS * count
        if pinned and connections % count == 0:
            threads, mode = count, "pin"
        else:
            wanted = min(MOST_THREADS, max(1, (os.cpu_count() or 1) // 2))
            threads = max(n for n in range(1, wanted + 1) if connections % n == 0)
            mode = "pin" if count == 1 else "cycle"
        return [
            *("wrk", f"-t{threads}", f"-c{connections}", f"-d{seconds}s"),
            *(f"--timeout={TIMEOUT_SECONDS}s", f"--script={Path(__file__).with_name('wrk.lua')}"),
            *(f"--header={name}: {value}" for name, value in self.headers.items()),
            *(self.url, "--", mode, *map(str, files)),
        ]

    def measure(self, connections: int, seconds: int) -> Result:
        if not shutil.which("wrk"):
            raise LoadError("wrk is not installed; Debian and Ubuntu have it as `wrk`")
        with tempfile.TemporaryDirectory() as folder:
            files = [Path(folder, str(index)) for index in range(len(self.bodies))]
            for file, body in zip(files, self.bodies, strict=True):
                file.write_bytes(body)
            command = self._wrk_command(connections, seconds, files)
            with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as wrk:
                verdicts = list(self._sample(wrk))
                output = wrk.communicate()[0]
        if wrk.returncode:
            raise LoadError(f"wrk failed with status {wrk.returncode}")
        figures = json.loads(output.splitlines()[-1])
        return Result(connections, **figures, checked=len(verdicts), wrong=verdicts.count(False))


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be at least 1")
    return int(text)


def load_parser(description: str | None) -> argparse.ArgumentParser:
    epilog = (
        "/v1/match gets each photo with the next, and so does /v1/track, which needs the frames of "
        "one video. /v1/stereo and /v1/disparity get them in twos, as left and right. "
        "CORNERD_API_KEY is sent as a bearer token."
    )
    parser = argparse.ArgumentParser(description=description, epilog=epilog)
    parser.add_argument("-d", "--seconds", type=positive, default=5, help="of each run (5)")
    return parser


def main() -> int:
    parser = load_parser(__doc__)
    parser.add_argument("url", help="with any query; the route is /v1/features if none is given")
    parser.add_argument("photos", type=Path, nargs="+", help="JPEG files, or folders of them")
    parser.add_argument(
        "-c", "--connections", type=positive, action="append", help="repeat for more runs (64)"
    )
    parser.add_argument("--points", choices=["json", "npy"], help="for /v1/track: send them so")
    parser.add_argument(
        "--camera", type=Path, action="append", default=[], help="for stereo: a file of the rig"
    )
    options = parser.parse_args()
    workload = Workload(options.url, find_photos(options.photos), options.points, options.camera)
    print(f"{workload.url}, {len(workload.bodies)} bodies", flush=True)
    results = []
    for connections in options.connections or [64]:
        results.append(workload.measure(connections, options.seconds))
        print(f"  {results[-1]}", flush=True)
    return 0 if all(result.clean for result in results) else 1


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (LoadError, OSError) as error:
        sys.exit(f"load.py: {error}")
