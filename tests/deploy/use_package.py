"""What check-packages does with an installed `wheel` or `deb`, beside a.jpg.

The wheel comes first, and leaves b.jpg for both.
"""

import gzip
import json
import math
import re
import subprocess
import sys
import tempfile
import urllib.request
from pathlib import Path

CROPPED_PX = 40
PINHOLE_XML = """<?xml version="1.0"?>
<opencv_storage><camera_matrix type_id="opencv-matrix">
  <rows>3</rows><cols>3</cols><dt>d</dt><data>500 0 320 0 500 213 0 0 1</data>
</camera_matrix><distortion_coefficients type_id="opencv-matrix">
  <rows>5</rows><cols>1</cols><dt>d</dt><data>0 0 0 0 0</data>
</distortion_coefficients></opencv_storage>
"""


def output(*arguments):
    return subprocess.check_output(["cornerd", *arguments])


def use_command():
    """Returns the files that the server loaded."""
    serve = ["cornerd", "serve", "--host", "127.0.0.1", "--port", "0"]
    server = subprocess.Popen(serve, stderr=subprocess.PIPE, text=True)
    try:
        port = next(json.loads(line)["port"] for line in server.stderr if '"listening"' in line)
        url = f"http://127.0.0.1:{port}/v1/features"
        with urllib.request.urlopen(url, Path("a.jpg").read_bytes(), timeout=120) as reply:
            found = json.load(reply)
        loaded = re.findall(r"/\S+\.so\S*", Path(f"/proc/{server.pid}/maps").read_text())
    finally:
        server.terminate()
    assert server.wait(120) == 0
    assert found["corners"][0] == [332, 228]
    assert found == json.loads(output("detect", "a.jpg"))
    with tempfile.NamedTemporaryFile("w", suffix=".xml", buffering=1) as camera:
        camera.write(PINHOLE_XML)
        undistorted = json.loads(output("detect", "a.jpg", "--camera", camera.name))
    assert undistorted["corners"] == found["corners"]
    matched = json.loads(output("match", "a.jpg", "b.jpg", "detector=sift"))
    pairs = [
        (matched["a"]["corners"][a], matched["b"]["corners"][b]) for a, b in matched["matches"]
    ]
    right = [a for a, b in pairs if math.dist(a, (b[0] + CROPPED_PX, b[1] + CROPPED_PX)) < 1]
    assert len(right) > max(100, 0.9 * len(pairs)), (len(right), len(pairs))
    assert subprocess.run(["cornerd", "--no-such-flag"], capture_output=True).returncode == 2
    return set(map(Path, loaded))


def use_wheel():
    from PIL import Image

    import cornerd

    with Image.open("a.jpg") as photo:
        photo.crop((CROPPED_PX, CROPPED_PX, *photo.size)).save("b.jpg", quality=95)
    with cornerd.Engine() as engine:
        assert engine.features("a.jpg").corners[0].tolist() == [332, 228]
    site = Path(cornerd.__file__).parents[1]
    # Any system that runs Python has these.
    common = re.compile(r"ld-|lib(c|m|dl|rt|pthread|gcc_s|stdc\+\+|z)\.so")
    bundled = {path for path in use_command() if not common.match(path.name)}
    assert bundled == {site / "cornerd/libcornerd.so.1", *site.glob("cornerd.libs/*")}, bundled

    notices = next(site.glob("cornerd-*/licenses/THIRD_PARTY_NOTICES.txt")).read_text()
    for library in site.glob("cornerd.libs/*"):
        assert re.sub(r"-[0-9a-f]{8}", "", library.name) in notices
    assert "libexpat.a" in notices
    assert "GNU LESSER GENERAL PUBLIC LICENSE" in notices
    has_cuda = b".nv_fatbin" in (site / "cornerd/libcornerd.so.1").read_bytes()
    assert ("\nThe CUDA runtime\n" in notices) == has_cuda


def use_deb():
    import ctypes

    use_command()
    version = ctypes.CDLL("libcornerd.so.1").cornerd_version
    version.restype = ctypes.c_char_p
    assert version() in output("--version")
    manual = gzip.decompress(Path("/usr/share/man/man1/cornerd.1.gz").read_bytes()).decode()
    flags = set(re.findall(r"--[a-z-]+", output("serve", "--help").decode()))
    assert flags <= set(re.findall(r"--[a-z-]+", manual.replace("\\-", "-")))
    for job in "detect", "match", "pairs", "track", "stereo", "disparity":
        section = manual.partition(f".SH CORNERD {job.upper()}\n")[2].partition(".SH")[0]
        assert f"cornerd {job} " in section and r"\-\-output" in section, job
    for name in re.findall(r"^#CORNERD_(\w+)=", Path("/etc/default/cornerd").read_text(), re.M):
        assert f"--{name.lower().replace('_', '-')}" in flags, name


if __name__ == "__main__":
    {"wheel": use_wheel, "deb": use_deb}[sys.argv[1]]()
