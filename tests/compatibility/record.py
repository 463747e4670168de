"""Records a release into releases/VERSION, against which every later build is tested.

Build the release in a checkout of its own, then run this from the repository's root:

    CORNERD_BINARY=RELEASE/build/cornerd PYTHONPATH=RELEASE/python:tests/support \\
        build/venv/bin/python tests/compatibility/record.py

Record an old release again only to add cases, and only from that release's own build.
"""

import json
import shutil
import tempfile
from contextlib import contextmanager
from pathlib import Path

import cornerd
import exchanges
import interfaces
import python_calls
from processes import Server

STORED = {
    "orb.json": "/v1/features?detector=orb&max_corners=60&subpixel=true plain",
    "orb.npz": "/v1/features?detector=orb&max_corners=60&subpixel=true&format=npz plain",
    "brief.json": "/v1/features?max_corners=30&descriptor_bytes=16&undistort=points "
    "image=plain camera=opencv.yml",
    "points.json": "/v1/features image=plain points=points",
    "points.npz": "/v1/features?format=npz image=plain points=points",
}


@contextmanager
def serving(scratch, *flags):
    server = Server(scratch / "log", "--backend", "cpu", *flags)
    try:
        yield server
    finally:
        server.stop()


def record(release, scratch):
    def save(name, entries):
        lines = (f"{json.dumps(key)}: {json.dumps(value)}" for key, value in entries.items())
        (release / f"{name}.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")

    def replies(server, lines):
        return {line: exchanges.reply_summary(server.url, line) for line in lines}

    stored = release / "stored"
    stored.mkdir(parents=True, exist_ok=True)
    save("flags", interfaces.flag_defaults())
    commands = interfaces.COMMANDS.splitlines()
    save("commands", {line: interfaces.command_summary(line) for line in commands})
    save("signatures", python_calls.signatures())
    with serving(scratch) as server:
        save("server", interfaces.server_summaries(server))
    with serving(scratch, *exchanges.guarded_flags(scratch)) as server:
        save("guarded_replies", replies(server, exchanges.GUARDED.splitlines()))
    with serving(scratch, *exchanges.open_flags()) as server, cornerd.Client(server.url) as client:
        save("replies", replies(server, exchanges.open_requests()))
        save("results", python_calls.result_summaries(client, scratch))
        save("colmap", python_calls.colmap_summaries(server.url, scratch))
        shutil.copy(scratch / "few/progress.sqlite", stored)
        save("stored", STORED)
        for name, line in STORED.items():
            (stored / name).write_bytes(exchanges.send(server.url, line).data)
        found = client.features(scratch / "scene/tilted.pgm", detector="orb", max_corners=60)
        (stored / "to_json.json").write_text(found.to_json())


if __name__ == "__main__":
    version = interfaces.run("--version", text=True).stdout.split()[1]
    with tempfile.TemporaryDirectory() as folder:
        record(Path(__file__).parent / "releases" / version, Path(folder))
