"""bench/survey.py, on a few photos."""

import os
import subprocess
import sys

from processes import ROOT


def test_it_makes_different_photos_and_reports_each_phase(photos, tmp_path):
    flags = [
        "--count",
        "4",
        "--keep",
        tmp_path / "made",
        "--detector",
        "orb",
        "--max-corners",
        "999",
    ]
    printed = subprocess.check_output(
        [sys.executable, ROOT / "bench/survey.py", photos, *flags],
        env={**os.environ, "PYTHONPATH": str(ROOT / "python")},
        text=True,
    )
    *phases, summary = printed.splitlines()
    assert [line.split()[0] for line in phases] == [
        "Start",
        "Features",
        "Neighbours",
        "Matches",
        "In",
    ]
    assert float(phases[-1].split()[-2]) > 20
    assert summary.startswith("4 photos")
    assert "6 pairs matched" in summary
    assert len({path.read_bytes() for path in (tmp_path / "made").iterdir()}) == 4
