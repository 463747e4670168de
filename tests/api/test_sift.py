"""SIFT on rendered scenes whose truth is known, and beside OpenCV's."""

import json

import cv2
import numpy as np
import pytest

import cornerd
from scenes import HEIGHT, RIG, WIDTH, texture, wall_pair

SCENE = texture(width=320, height=240)
PINCUSHION = b"""
camera_matrix: [250, 0, 160, 0, 250, 120, 0, 0, 1]
distortion_coefficients: [0.6, 0, 0, 0]
"""


@pytest.fixture(scope="module")
def client(url):
    with cornerd.Client(url) as connected:
        yield connected


def png(picture):
    return cv2.imencode(".png", picture)[1].tobytes()


def turn_between(first, second):
    return (second - first + 180) % 360 - 180


def rows_of(found):
    return np.column_stack([found.corners, found.angles, found.sizes])


def distances(first, second):
    return np.linalg.norm(first.astype(float) - second, axis=1)


@pytest.mark.parametrize(
    ("settings", "least_sigma"),
    [({}, 3), ({"first_octave": 0}, 3), ({"first_octave": 2}, 12), ({"upsample": 2}, 3)],
)
def test_a_blob_has_its_place_and_size(client, settings, least_sigma):
    blobs = [(40.3, 50.6, 3), (90.5, 120.25, 6), (210.75, 100, 12)]
    y, x = np.indices((200, 320))
    dips = sum(np.exp(-((x - u) ** 2 + (y - v) ** 2) / (2 * s**2)) for u, v, s in blobs)
    picture = np.rint(200 - 150 * dips).astype(np.uint8)
    found = client.features(picture, detector="sift", **settings)
    for u, v, sigma in [blob for blob in blobs if blob[2] >= least_sigma]:
        off = distances(found.corners, [u, v])
        assert off.min() < 0.03 * sigma + 0.05
        # A difference of Gaussians has the sigma of its lower one: 2^(-1/6) of the blob's.
        assert found.sizes[off.argmin()] == pytest.approx(1.78 * sigma, rel=0.08)


@pytest.mark.parametrize(("degrees", "scale"), [(90, 1), (-33, 1), (0, 0.5), (160, 1.7)])
def test_features_follow_rotation_and_scale(client, degrees, scale):
    warp = cv2.getRotationMatrix2D((160, 120), -degrees, scale)
    moved = cv2.warpAffine(SCENE, warp, (320, 240), flags=cv2.INTER_CUBIC, borderValue=128)
    found = client.match(SCENE, moved, detector="sift")
    i, j = found.matches.T
    errors = distances(cv2.transform(found.a.corners[i][None], warp)[0], found.b.corners[j])
    assert len(found) > 120
    assert np.mean(errors < 2) > 0.95
    assert np.median(errors) < 0.3
    assert np.median(abs(turn_between(found.a.angles[i] + degrees, found.b.angles[j]))) < 2
    assert np.median(found.b.sizes[j] / found.a.sizes[i]) == pytest.approx(scale, rel=0.03)


def test_positions_sizes_angles_and_bytes_follow_opencvs_conventions(client):
    theirs, rows = cv2.SIFT.create(enable_precise_upscale=True).detectAndCompute(SCENE, None)
    roots = np.minimum(255, 512 * np.sqrt(rows / rows.sum(1, keepdims=True))).astype(np.float32)
    found = client.features(SCENE, detector="sift", pooling=False)
    ours = found.keypoints()
    matches = cv2.BFMatcher(crossCheck=True).match(found.descriptors.astype(np.float32), roots)
    pairs = [(ours[match.queryIdx], theirs[match.trainIdx]) for match in matches]
    offsets = np.array([np.subtract(a.pt, b.pt) for a, b in pairs])
    assert np.sum(distances(offsets, 0) < 0.5) > 0.7 * len(theirs)
    assert abs(np.median(offsets, axis=0)).max() < 0.02
    assert np.median([abs(a.size / b.size - 1) for a, b in pairs]) < 0.02
    # OpenCV smooths its votes less, so the angles scatter about each other, but with no bias.
    turns = np.array([turn_between(a.angle, b.angle) for a, b in pairs])
    assert abs(np.median(turns)) < 0.5
    assert np.median(abs(turns)) < 5
    assert np.median([match.distance for match in matches]) < 100


def test_a_reply_is_ranked_capped_and_the_same_as_json(client, post):
    found = client.features(SCENE, detector="sift")
    assert (np.diff(found.scores) <= 0).all()
    assert abs(distances(found.descriptors, 0) - 512).max() < 4
    twice = (np.diff(found.corners, axis=0) == 0).all(1)
    assert 0.05 < twice.mean() < 0.5
    reply = post("features", png(SCENE), descriptor="sift", max_corners=101).json()
    assert (reply["detector"], reply["descriptor_bytes"], reply["count"]) == ("sift", 128, 101)
    assert reply["descriptors"] == [row.tobytes().hex() for row in found.descriptors[:101]]
    np.testing.assert_allclose(reply["sizes"], found.sizes[:101], atol=0.001)
    bare = client.features(SCENE, detector="sift", descriptor="none")
    assert bare.descriptors is None
    np.testing.assert_array_equal(rows_of(bare), rows_of(found))


def test_the_first_octave_follows_the_longer_side(client):
    strip = texture(width=3201, height=40)
    for width, octave in [(3200, -1), (3201, 0)]:
        chosen, given = (
            client.features(strip[:, :width], detector="sift", max_corners=50, first_octave=first)
            for first in (None, octave)
        )
        assert len(chosen) == 50
        np.testing.assert_array_equal(rows_of(chosen), rows_of(given))


def test_a_mask_or_a_region_keeps_exactly_the_points_inside(client):
    everywhere = client.features(SCENE, detector="sift")
    mask = np.zeros(SCENE.shape, bool)
    mask[30:130, 100:250] = True
    x, y = np.floor(everywhere.corners + 0.5).astype(int).T
    for settings in ({"mask": mask}, {"roi": (100, 30, 150, 100)}):
        found = client.features(SCENE, detector="sift", **settings)
        np.testing.assert_array_equal(found.descriptors, everywhere.descriptors[mask[y, x]])


def test_a_grid_reaches_the_faint_half(client):
    picture = SCENE.copy()
    picture[:, 160:] = 96 + picture[:, 160:] // 4
    plain, spread = (
        client.features(picture, detector="sift", max_corners=60, grid=grid).corners[:, 0] >= 159.5
        for grid in (None, "2x1")
    )
    assert plain.sum() < 15
    assert spread.sum() == 30


def test_points_keep_clear_of_what_undistortion_leaves_empty(client):
    filled = client.image(np.full_like(SCENE, 255), calibration=PINCUSHION) == 255
    assert not filled.all()
    clearance = cv2.distanceTransform(filled.astype(np.uint8), cv2.DIST_C, 3)
    found = client.features(SCENE, detector="sift", calibration=PINCUSHION)
    x, y = np.floor(found.corners + 0.5).astype(int).T
    assert 0 < (clearance[y, x] - 3 * found.sizes).min() < 3


def test_supplied_points_are_described_as_detected_ones(client):
    found = client.features(SCENE, detector="sift", max_corners=200, grid="1x1")
    rows = rows_of(found)
    again = client.features(SCENE, descriptor="sift", points=rows)
    np.testing.assert_array_equal(rows_of(again), rows)
    assert np.median(distances(again.descriptors, found.descriptors)) < 5
    rows[:, 2] = np.nan
    measured = client.features(SCENE, descriptor="sift", points=rows)
    assert np.median(abs(turn_between(measured.angles, found.angles))) < 0.1


def test_points_that_cannot_be_described_are_null_or_refused(post):
    def send(points, status=200):
        parts = [("image", png(SCENE)), ("points", json.dumps(points).encode())]
        return post("features", parts, status, detector="sift").json()

    reply = send([[0, 0, None, 10], [320, 9, 0, 10], [9, 9, 0, 0.01], [9, 9, 0, 4096]])
    assert [row is None for row in reply["descriptors"]] == [False, True, True, True]
    assert reply["sizes"] == [10, 10, 0.01, 4096]
    for point in ([9, 9], [9, 9, 0], [9, 9, 0, 0], [9, 9, 0, None], [9, 9, "", 4], [9] * 5):
        assert "entry 0 must be [x, y, angle, size]" in send([point], 400)["detail"]


def test_stored_features_match_as_images_do_and_an_image_follows_them(client, post):
    a, b = png(SCENE), png(np.rot90(SCENE))
    wanted = post("match", [("a", a), ("b", b)], detector="sift")
    stored_a = post("features", a, detector="sift").data
    stored_b = client.features(b, detector="sift").to_json().encode()
    for sides in [(stored_a, stored_b), (stored_a, b), (a, stored_b)]:
        assert post("match", list(zip("ab", sides, strict=True))).data == wanted.data

    whole = json.loads(stored_a)
    bare = {name: whole[name] for name in ("descriptor", "corners", "descriptors")}
    parts = [("a", json.dumps(bare).encode()), ("b", b)]
    assert post("match", parts).json()["matches"] == wanted.json()["matches"]
    assert post("match", parts, max_corners=9).json()["b"]["count"] == 9
    assert "128-byte sift" in post("match", parts, 400, detector="orb").json()["detail"]
    parts[0] = ("a", json.dumps(whole | {"sizes": [0] * whole["count"]}).encode())
    assert "entry 0 of 'sizes'" in post("match", parts, 400).json()["detail"]


def test_matches_follow_colmaps_rule_exactly(client):
    found = client.match(SCENE, cv2.resize(SCENE, (250, 240)), detector="sift")
    a, b = found.a.descriptors.astype(float), found.b.descriptors.astype(float)
    squared = (a * a).sum(1)[:, None] + (b * b).sum(1) - 2 * a @ b.T
    rivals = np.minimum(np.sort(squared, axis=1)[:, 1:2], np.sort(squared, axis=0)[1:2])
    kept = (25 * squared < 16 * rivals) & (squared <= 123300)
    assert len(found) > 200
    np.testing.assert_array_equal(found.matches, np.argwhere(kept))
    np.testing.assert_array_equal(found.distances, squared[kept])


def test_stereo_measures_depth_with_sift(client):
    found = client.stereo(*wall_pair(), calibration=RIG.encode(), detector="sift", first_octave=0)
    assert (found.left.width, found.left.height) == (WIDTH, HEIGHT)
    assert len(found) > 500
    assert np.median(found.points[:, 2]) == pytest.approx(4, rel=0.01)
