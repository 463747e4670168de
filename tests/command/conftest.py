"""Fixtures for the commands that work on files and folders."""

import shutil
import subprocess
from pathlib import Path
from urllib.parse import urlencode

import cv2
import numpy as np
import pytest
import urllib3

import scenes
from processes import BINARY, HANG_SECONDS


@pytest.fixture(scope="session")
def originals(tmp_path_factory):
    folder = tmp_path_factory.mktemp("originals")
    scenes.write_photos(folder, ["a.jpg", "b.jpg"], scenes.tilted_pair())
    eyes = scenes.wall_pair()
    scenes.write_photos(folder, ["left.jpg", "right.jpg", "both.jpg"], [*eyes, np.hstack(eyes)])
    scenes.write_photos(folder / "photos", ["1.jpg", "2.jpg", "10.jpg"], scenes.room_views(3))
    wide = scenes.texture(width=scenes.WIDTH + 30)
    for name, shift in (("frames", 0), ("right-frames", 10)):
        moving = (wide[:, shift + 3 * n :][:, : scenes.WIDTH] for n in range(4))
        scenes.write_photos(folder / name, [f"{n}.jpg" for n in range(4)], moving)
    right_half = np.zeros((scenes.HEIGHT, scenes.WIDTH), np.uint8)
    right_half[:, scenes.WIDTH // 2 :] = 255
    cv2.imwrite(str(folder / "mask.png"), right_half)
    (folder / "rig.yaml").write_text(scenes.RIG)
    barrel = scenes.LENS.replace("[0, 0, 0, 0]", "[-0.2, 0.04, 0, 0]")
    (folder / "lens.yaml").write_text(f"cam0:\n{barrel}")
    (folder / "points.json").write_text("[[100, 120], [300, 200.5]]")
    (folder / "pairs.json").write_text("[[2, 0]]")
    return folder


@pytest.fixture(autouse=True)
def among_samples(originals, tmp_path, monkeypatch):
    """Each test works in a copy of its own."""
    shutil.copytree(originals, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def cornerd():
    """cornerd("detect a.jpg", more words) runs it and checks its status. `stderr` is text."""

    def run(line, *words, status=0, **options):
        options = {"stdout": subprocess.PIPE, "timeout": HANG_SECONDS} | options
        ended = subprocess.run([BINARY, *line.split(), *words], stderr=subprocess.PIPE, **options)
        ended.stderr = ended.stderr.decode()
        assert ended.returncode == status, ended.stderr
        return ended

    return run


@pytest.fixture(scope="session")
def route(url):
    """route("match", "a=a.jpg b=b.jpg", "model=homography") is the server's reply to the files."""

    def post(name, parts, parameters=""):
        query = urlencode([word.partition("=")[::2] for word in parameters.split()])
        named = (word.partition("=")[::2] for word in parts.split())
        fields = [(part, (Path(path).name, Path(path).read_bytes())) for part, path in named]
        reply = urllib3.request("POST", f"{url}/v1/{name}?{query}", fields=fields, timeout=None)
        assert reply.status == 200, reply.data
        return reply.data

    return post


@pytest.fixture
def crowd():
    """crowd(count) makes the folder "crowd" of that many links to one photo."""

    def make(count):
        Path("crowd").mkdir()
        for number in range(count):
            Path(f"crowd/{number}.jpg").hardlink_to("a.jpg")

    return make
