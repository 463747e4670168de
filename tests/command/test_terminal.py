"""Terminals, pipes and signals."""

import contextlib
import fcntl
import json
import os
import pty
import re
import signal
import struct
import subprocess
import termios
from pathlib import Path

import numpy as np
import pytest

from processes import BINARY, ENDINGS, HANG_SECONDS, restore_endings, wait_until

ERASE_LINE = "\r\x1b[K"
COLUMNS = 50


class Terminal:
    """Runs the command with its output and its messages on a terminal."""

    def __init__(self, line):
        self.screen, own = pty.openpty()
        fcntl.ioctl(own, termios.TIOCSWINSZ, struct.pack("4H", 24, COLUMNS, 0, 0))
        self.shown = b""
        self.process = subprocess.Popen(
            [BINARY, *line.split()],
            stdout=own,
            stderr=own,
            env=os.environ | {"TERM": "xterm"},
            preexec_fn=restore_endings,
        )
        os.close(own)

    def read_until(self, pattern):
        while not re.search(pattern, self.shown):
            self.shown += os.read(self.screen, 1 << 16)

    def finish(self, status=0):
        with contextlib.suppress(OSError):  # reading fails once the command has gone
            while piece := os.read(self.screen, 1 << 16):
                self.shown += piece
        os.close(self.screen)
        assert self.process.wait(HANG_SECONDS) == status, self.shown
        return self.shown.decode()


@pytest.mark.parametrize("line", ["detect a.jpg format=npz", "disparity both.jpg -o /dev/stdout"])
def test_binary_results_stay_off_a_terminal(line):
    assert re.fullmatch(r"cornerd: .*binary.*-o FILE\.np[yz]\r\n", Terminal(line).finish(2))


@pytest.mark.parametrize(
    ("line", "summary"),
    [
        ("detect a.jpg", lambda found: f"corners: {found['count']}"),
        ("match a.jpg b.jpg", lambda found: f"matches: {len(found['matches'])}"),
        ("match a.jpg b.jpg model=homography", lambda f: f"inliers: {sum(f['model']['inliers'])}"),
        ("match a.jpg mask.png model=homography", lambda _: "no model fits"),
        ("stereo both.jpg", lambda found: f"row error: {found['row_error_px']:.2f} px"),
        ("track a.jpg b.jpg", lambda found: f"lost: {found['tracked'].count(None)}"),
        ("pairs photos", lambda found: f"pairs: {len(found['pairs'])}"),
    ],
)
def test_one_result_is_summed_up(line, summary):
    shown = Terminal(f"{line} -o out.json").finish()
    assert f"{summary(json.loads(Path('out.json').read_text()))}\r\n" in shown


def test_a_disparity_picture_is_summed_up():
    shown = Terminal("disparity both.jpg disparities=32 -o out.npy").finish()
    assert f"640x480, known: {np.isfinite(np.load('out.npy')).mean():.0%}" in shown


@pytest.mark.parametrize("line", ["detect photos -o out", "match a.jpg b.jpg -o out.json"])
def test_quiet_shows_nothing(line):
    assert not Terminal(f"{line} -q").finish()


def test_messages_take_the_place_of_the_bar():
    Path("photos/5.jpg").touch()
    shown = Terminal("detect photos -o out").finish(1)
    assert re.match(r"\r\[ +\] 0 of 4 photos", shown)
    left = [line.rpartition(ERASE_LINE)[2] for line in shown.split("\r\n")]
    assert left[0] == "cornerd: photos/5.jpg is empty"
    assert left[1].startswith("cornerd: 4 photos in ")
    assert left[2:] == ["cornerd: 1 of 4 photos failed", ""]


def test_no_bar_breaks_into_results():
    shown = Terminal("detect photos max_corners=3").finish()
    assert [json.loads(line)["count"] for line in shown.splitlines()] == [3, 3, 3]


@pytest.mark.parametrize("ending", ENDINGS)
def test_an_interrupted_run_leaves_only_whole_files(crowd, ending):
    crowd(3000)
    Path("out.jsonl").write_text("earlier")
    before = set(Path().iterdir())
    terminal = Terminal("detect crowd detector=sift --backend cpu -o out.jsonl --draw drawn")
    terminal.read_until(rb"\] [1-9]\d* of 3000 photos")
    terminal.process.send_signal(ending)
    shown = terminal.finish(-ending)
    assert shown.endswith(ERASE_LINE)
    assert max(len(each.removesuffix("\x1b[K")) for each in shown.split("\r")) < COLUMNS
    assert Path("out.jsonl").read_text() == "earlier"
    assert set(Path().iterdir()) == before | {Path("drawn")}
    assert len({path.read_bytes() for path in Path("drawn").iterdir()}) == 1


def start_into_pipe():
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen([BINARY, "detect", "crowd", "--draw", "drawn", "-o", "-"], **pipes)


def test_it_ends_in_silence_when_its_reader_does(crowd):
    crowd(3000)
    with start_into_pipe() as process:
        assert json.loads(process.stdout.readline())["path"] == "crowd/0.jpg"
        process.stdout.close()
        assert process.wait(HANG_SECONDS) == -signal.SIGPIPE
        assert not process.stderr.read()
    assert len(list(Path("drawn").iterdir())) < 3000


def test_work_goes_on_while_a_reader_pauses_and_a_signal_still_ends_it(crowd):
    crowd(3000)
    with start_into_pipe() as process:
        wait_until(Path("drawn/40.jpg.jpg").exists, "later photos")
        process.terminate()
        assert process.wait(HANG_SECONDS) == -signal.SIGTERM
