"""What a release shows of itself besides its replies: flags, pages, metrics, logs and commands."""

import json
import re
import subprocess

from exact_inputs import FOLDER, files
from exchanges import send
from processes import BINARY, ROOT, wait_until
from summaries import digest, members, opened, summary

PAGES = ("/", "/healthz", "/readyz", "/metrics", "/openapi.yaml", "/v1/info")
COMMANDS = """\
--help
-h
help
serve --help
--version
detect docs/samples/rocket.jpg
detect - detector=orb max_corners=50 --backend=cpu
detect --threads 1 -- - format=npz
detect - camera=opencv.yml --cameras INPUTS

absent
serve 8080
serve --absent 1
serve --port
serve --port 0 --backend cpu --cameras absent
serve --port 0 --backend cpu --api-key-file absent
detect
detect absent.jpg
detect Makefile
detect - quality=7
detect - --max-pixels 1k
detect - --max-pixels 1000"""


def run(*words, **options):
    command = [BINARY, *map(str, words)]
    return subprocess.run(command, capture_output=True, check=False, cwd=ROOT, **options)


def command_summary(line):
    words = [FOLDER if word == "INPUTS" else word for word in line.split()]
    result = run(*words, input=files()["plain"])
    printed = f"stdout={bool(result.stdout)}"
    if result.stdout and line.startswith("detect"):
        printed = summary(opened(result.stdout))
    return f"exit={result.returncode} {printed}"


def flag_defaults():
    return dict(re.findall(r"(?m)^  (--[a-z-]+) .*\[(.*)\]$", run("--help", text=True).stdout))


def _headers(reply):
    steady = ("Content-Type", "Cache-Control", "X-Content-Type-Options")
    values = (f"{name}={reply.headers[name]}" for name in steady if name in reply.headers)
    return [str(reply.status), *sorted(map(str.lower, reply.headers)), *values]


def _metrics(page):
    """Each metric's type, and its series but for the labels that depend on the release or host."""
    types = (f"{name}:{kind}" for name, kind in re.findall(r"(?m)^# TYPE (\S+) (\S+)", page))
    series = re.findall(r"(?m)^(cornerd_\S+) ", page)
    kept = (re.sub(r'\b(le|version|backend)="[^"]*"', r"\1", name) for name in series)
    return sorted({*types, *(name.replace('"', "") for name in kept)})


def _log_members(server):
    wait_until(lambda: '"status":415' in server.log.read_text(), "the refusal's log line")
    lines = map(json.loads, server.log.read_text().splitlines())
    return sorted({f"{line['message']}/{name}" for line in lines for name in line})


def server_summaries(server):
    """For a server with default flags that has answered nothing yet."""
    found = send(server.url, "/v1/features plain X-Request-Id:mine")
    refused = send(server.url, "/v1/features text")
    pages = {page: send(server.url, f"GET {page}") for page in PAGES}
    info = members(pages["/v1/info"].json())
    # This default follows the limit on open files.
    limits = (name for name in info if re.match("limits/(?!max_connections)", name))
    words = {
        **{f"GET {page}": _headers(reply) for page, reply in pages.items()},
        **{f"HEAD {page}": _headers(send(server.url, f"HEAD {page}")) for page in PAGES[1:3]},
        "probes": [f"{page}={digest(pages[page].data)}" for page in PAGES[1:3]],
        "reply": [*_headers(found), f"id={found.headers['X-Request-Id']}"],
        "refusal": _headers(refused),
        "timings": re.findall(r"(\w+);dur=[\d.]+", found.headers["Server-Timing"]),
        "info": [f"{name}={type(value).__name__}" for name, value in info.items()],
        "limits": [f"{name}={info[name]}" for name in limits],
        "log": _log_members(server),
        "metrics": _metrics(send(server.url, "GET /metrics").data.decode()),
    }
    return {name: " ".join(listed) for name, listed in words.items()}
