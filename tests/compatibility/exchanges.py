"""Requests, each a line: a target, then a body or parts from exact_inputs.

A word may also be a method, or a header as Name:value, where an underscore stands for a space.
"""

import urllib3

from exact_inputs import FOLDER, files
from summaries import opened, summary

HEADERS = ("Content-Type", "Allow", "WWW-Authenticate", "Retry-After")
# The server of GUARDED.
TOKEN = "an-example-token"
TIGHT_FLAGS = """--max-body-bytes 200k --max-pixels 100000 --max-jpeg-scans 3 --max-batch-images 2
--max-batch-corners 3000 --max-points 3 --max-json-bytes 80 --max-calibration-bytes 300
--max-dense-bytes 1Mi"""

DETECTION = """max_corners=7 quality=0.2 min_distance=3.5 block_size=7 subpixel=true grid=4x3
roi=40,50,200,120 descriptor=none descriptor=orb descriptor_bytes=16 descriptor_bytes=64
detector=harris detector=harris&harris_k=0.15 detector=fast detector=fast&fast_threshold=45
detector=orb detector=orb&levels=3 detector=orb&scale_factor=1.5
detector=orb&grid=8x6&subpixel=1&max_corners=150 upsample=2 upsample=2&interpolation=nearest
filter=red filter=green filter=blue detector=FAST&subpixel=TRUE&grid=2X2&&timeout_ms=600000
detector=shi-tomasi&descriptor=brief&grid=none&roi=none&filter=none&subpixel=0&format=json"""
# Every parameter that the routes which detect have in common.
COMMON = (
    "detector=harris&descriptor=brief&descriptor_bytes=16&max_corners=300&quality=0.001"
    "&min_distance=4&block_size=5&harris_k=0.06&fast_threshold=9&levels=2&scale_factor=1.3"
    "&subpixel=true&grid=3x2&roi=0,0,300,220&orientation=stored&filter=none&upsample=2"
    "&interpolation=linear&undistort=image&timeout_ms=600000"
)
IMAGES = """rocket turned.jpg progressive.jpg deep.pgm colour.ppm grey.png deep.png alpha.png blank
tiny"""
CALIBRATIONS = """\
 camera=opencv.yml
 camera=rational.json
 camera=ros.yaml
 camera=euroc.yaml
camera_id=cam1 camera=kalibr.yaml
camera_id=1 camera=cameras.txt
camera_id=2 camera=cameras.txt
camera_id=2 camera=intrinsics.yml camera=extrinsics.yml"""

IN_BOTH_FORMATS = """\
/v1/features? rocket
/v1/features?detector=orb&subpixel=true rocket
/v1/features?descriptor=none image=plain
/v1/features? image=plain points=points
/v1/features?undistort=points image=plain camera=opencv.yml
/v1/batch?max_corners=20 image=plain image=cut image=turned.jpg
/v1/match? a=plain b=tilted
/v1/match?model=homography a=plain b=tilted
/v1/match?model=fundamental a=plain b=right
/v1/stereo? left=plain right=right camera=ideal_rig.yaml
/v1/stereo? left=plain right=right left_map=still.npy right_map=still.npy"""

OTHERS = f"""\
/v1/features?orientation=stored turned.jpg
/v1/features?filter=blue&orientation=exif rocket
/v1/features image=plain mask=mask
/v1/features?detector=orb image=plain mask=mask
/v1/features?descriptor=orb image=plain points=angled_points
/v1/features image=plain points=points.utf16
/v1/features?view=left image=plain camera=intrinsics.yml camera=extrinsics.yml
/v1/features?view=right image=plain camera=kalibr.yaml
/v1/features image=plain camera=shear.npy
/v1/features image=plain camera=still.npy camera=shear.npy
/v1/features?undistort=points image=plain camera=shear.npy
/v1/features?camera=kalibr.yaml&camera_id=cam0 plain
/v1/batch?{COMMON}&view=left image=plain image=tilted camera=kalibr.yaml
/v1/batch?camera=cameras.txt&camera_id=2 image=text image=rocket image=empty
/v1/image rocket
/v1/image?color=true rocket
/v1/image?color=true&draw=true&format=pnm turned.jpg
/v1/image?draw=true&format=png image=plain mask=mask
/v1/image?draw=true image=plain points=points
/v1/image?filter=red&format=jpeg colour.ppm
/v1/image?filter=green&upsample=2&interpolation=nearest colour.ppm
/v1/image?{COMMON}&draw=1&view=right image=plain camera=kalibr.yaml
/v1/image?camera=cameras.txt&camera_id=1 plain
/v1/dense progressive.jpg
/v1/dense?stride=7&descriptor_bytes=64&orientation=stored&filter=blue&timeout_ms=600000 turned.jpg
/v1/dense?stride=8&view=left&undistort=image image=plain camera=kalibr.yaml
/v1/dense?stride=8&camera=cameras.txt&camera_id=2 plain
/v1/match?ratio=0.6 a=plain b=tilted
/v1/match?ratio=1&cross_check=false&model=none a=plain b=tilted
/v1/match?model=homography a=plain b=blank
/v1/match?{COMMON}&model=homography&inlier_px=1.5&view=left a=plain b=tilted camera=kalibr.yaml
/v1/match?camera=cameras.txt&camera_id=2&undistort=points a=plain b=tilted
/v1/stereo?{COMMON}&ratio=0.9&cross_check=0&band_px=2&camera=ideal_rig.yaml left=plain right=right
/v1/stereo left=plain right=right camera=intrinsics.yml camera=extrinsics.yml
/v1/stereo left=plain right=right camera=kalibr.yaml
/v1/camera opencv.yml
/v1/camera?camera=ros.yaml&timeout_ms=600000 empty
/v1/features empty
/v1/features?no_such_parameter=1 plain
/v1/features?quality=0.1&quality=0.2 plain
/v1/features?max_corners=0 plain
/v1/features?detector=nonsense plain
/v1/features image=plain image=plain
/v1/features image=plain no_such_part=plain
/v1/features image=plain points=text
/v1/features image=plain camera=text
/v1/features image=plain camera=kalibr.yaml
/v1/features?camera=absent.yaml plain
/v1/features text
/v1/features cut
/v1/features image=rocket mask=mask
/v1/features image=rocket camera=opencv.yml
/v1/batch image=plain camera=text
/v1/image cut
/v1/dense?stride=0 plain
/v1/match plain
/v1/match a=plain
/v1/match a=plain b=cut
/v1/match?descriptor=none a=plain b=plain
/v1/stereo left=plain right=rocket camera=kalibr.yaml
/v1/camera text
/v1/absent plain
GET /v1/features
/v1/info plain
/v1/dense?timeout_ms=1 large"""

# No release has recorded these yet. Back ends and the library must still agree on them.
UNRELEASED = """\
/v1/match?model=homography&guided=true&max_corners=300 a=plain b=tilted
/v1/pairs?max_corners=200 image=plain image=cut image=tilted image=blank
/v1/pairs?max_corners=300&model=fundamental&guided=true image=plain image=right image=tilted
/v1/pairs?detector=sift&first_octave=1&neighbors=1&model=homography image=plain image=tilted
/v1/track?max_corners=60 a=plain b=right
/v1/track?max_corners=80&refill=true&thin=true&grid=4x3 a=plain b=tilted points=points
/v1/track?refill=1&grid=2x2&undistort=points a=plain b=plain right=right camera=ideal_rig.yaml
/v1/disparity?disparities=32&fill=true left=plain right=right
/v1/disparity?output=depth&format=png&scale=1 left=plain right=right camera=ideal_rig.yaml
/v1/disparity?disparities=32&format=ply left=plain right=right camera=ideal_rig.yaml
/v1/disparity?output=depth left=plain right=right
/v1/track a=plain b=tiny
/v1/pairs?neighbors=0 image=plain""".splitlines()

GUARDED = """\
/v1/features plain
/v1/features plain Authorization:Bearer_wrong
GET /v1/info
""" + "\n".join(
    f"{line} Authorization:Bearer_{TOKEN}"
    for line in (
        "/v1/features plain",
        "/v1/features colour.ppm",
        "/v1/features rocket",
        "/v1/features?upsample=2 plain",
        "/v1/features progressive.jpg",
        "/v1/features image=plain points=points",
        "/v1/features image=plain points=points.utf16",
        "/v1/features image=plain camera=ros.yaml",
        "/v1/batch image=tiny image=tiny image=tiny",
        "/v1/batch?max_corners=2000 image=tiny image=tiny",
        "/v1/dense plain",
    )
)


def open_requests():
    yield from (f"/v1/features?{query} colour.ppm" for query in DETECTION.split())
    yield from (f"/v1/features {name}" for name in IMAGES.split())
    for calibration in CALIBRATIONS.splitlines():
        yield f"/v1/camera?{calibration}"
        yield f"/v1/features?{calibration} image=plain"
    for line in IN_BOTH_FORMATS.splitlines():
        yield line
        yield line.replace("?", "?format=npz&")
    yield from OTHERS.splitlines()


def open_flags():
    return ["--cameras", FOLDER]


def guarded_flags(folder):
    (folder / "tokens").write_text(f"{TOKEN}\n")
    return ["--api-key-file", folder / "tokens", *TIGHT_FLAGS.split()]


def send(url, line, **more_files):
    contents = files() | more_files
    method, body, parts, headers = "POST", None, [], {}
    for word in line.split():
        if word.isupper():
            method = word
        elif word.startswith("/"):
            url += word
        elif ":" in word:
            name, value = word.split(":")
            headers[name] = value.replace("_", " ")
        elif "=" in word:
            part, name = word.split("=")
            parts.append((part, (name, contents[name])))
        else:
            body = contents[word]
    if parts:
        body, headers["Content-Type"] = urllib3.encode_multipart_formdata(parts)
    return urllib3.request(method, url, body=body, headers=headers, retries=False, timeout=120)


def reply_summary(url, line):
    reply = send(url, line)
    headers = {name: reply.headers[name] for name in HEADERS if name in reply.headers}
    return f"{reply.status} {summary(headers | opened(reply.data))}"
