"""/v1/pairs, against /v1/match and against numpy."""

import io
import itertools
import json

import numpy as np
import pytest
import urllib3

import scenes

PLAIN = b"1 PINHOLE 640 480 500 500 320 240"
BARREL = b"1 SIMPLE_RADIAL 640 480 500 320 240 -0.02"
SIFT = {"detector": "sift", "max_corners": 900, "first_octave": 0}
ORB = {"detector": "orb", "max_corners": 900}


@pytest.fixture(scope="module")
def photos():
    """Three views of a room, with an unrelated photo second."""
    first, *others = scenes.room_views(3)
    return [scenes.jpeg(each) for each in (first, scenes.texture(9), *others)]


def parts(files):
    return [("image", file) for file in files]


def by_pair(reply):
    return {(pair.pop("a"), pair.pop("b")): pair for pair in reply["pairs"]}


def stored_set(descriptors, **more):
    corners = np.zeros((len(descriptors), 2))
    return scenes.npz(descriptor="orb", corners=corners, descriptors=descriptors, **more)


def random_rows(seed, count):
    return np.random.default_rng(seed).integers(0, 256, (count, 32), np.uint8)


@pytest.mark.parametrize(
    ("settings", "cameras"),
    [
        (ORB, []),
        (SIFT | {"ratio": 0.9, "cross_check": "false"}, []),
        (ORB | {"model": "homography", "guided": "true"}, []),
        (SIFT | {"model": "fundamental", "guided": "true"}, []),
        (SIFT | {"model": "essential"}, [PLAIN]),
        (SIFT | {"model": "essential", "undistort": "points", "guided": 1}, [PLAIN, BARREL] * 2),
    ],
)
def test_each_pair_is_what_match_gives(post, photos, settings, cameras):
    reply = post("pairs", parts(photos) + [("camera", each) for each in cameras], **settings).json()
    wanted = {}
    for a, b in itertools.combinations(range(4), 2):
        own = [cameras[a], cameras[b]] if len(cameras) > 1 else cameras
        sides = [("a", photos[a]), ("b", photos[b]), *(("camera", each) for each in own)]
        single = post("match", sides, **settings).json()
        assert [single.pop("a"), single.pop("b")] == [reply["features"][a], reply["features"][b]]
        if single["model"] or "model" not in settings:
            wanted[a, b] = single
    assert list(by_pair(reply).items()) == list(wanted.items())
    assert (2, 3) in wanted
    assert ((0, 1) in wanted) == ("model" not in settings)


def test_stored_features_of_either_form_give_the_same_and_lead_the_images(post, photos):
    settings = {"model": "fundamental", "guided": "true", "max_corners": 900, "first_octave": 0}
    fresh = post("pairs", parts(photos), detector="sift", **settings).json()
    as_npz = post("features", photos[2], format="npz", **SIFT).data
    mixed = [photos[0], json.dumps(fresh["features"][1]).encode(), as_npz, photos[3]]
    reply = post("pairs", parts(mixed), **settings).json()
    assert reply["features"] == [fresh["features"][0], None, None, fresh["features"][3]]
    assert reply["pairs"] == fresh["pairs"]


@pytest.mark.parametrize(
    "listed",
    [
        b"[[3, 0], [0, 2], [3, 0]]",
        "\ufeff[[3.0, 0],\r\n [0, 2], [3, 0]]\r\n".encode(),
        "[[3, 0], [0, 2], [3, 0]]".encode("utf-16"),
        scenes.npy(np.asfortranarray([[3, 0], [0, 2], [3, 0]])),
    ],
    ids=["plain", "from Windows", "UTF-16", "npy"],
)
def test_a_list_is_followed_in_its_order(post, photos, listed):
    found = post("pairs", [*parts(photos), ("pairs", listed)], **ORB).json()["pairs"]
    assert [(pair["a"], pair["b"]) for pair in found] == [(3, 0), (0, 2), (3, 0)]
    single = post("match", [("a", photos[3]), ("b", photos[0])], **ORB).json()
    assert found[0]["matches"] == found[2]["matches"] == single["matches"]


@pytest.mark.parametrize(
    ("listed", "words"),
    [
        (b"[[0, 1], [0, 9]]", "entry 1 names image 9, but the images are numbered from 0 to 1"),
        (b"[[-1, 1]]", "image -1"),
        (b"[[0.5, 1]]", "image 0.5"),
        (b"[[1, 1]]", "image 1 with itself"),
        (b"[0, 1]", "entry 0 is no such pair"),
        (b'{"a": 0}', "as in [[0, 1], [0, 2]]"),
        (b"0 1", "not JSON"),
        (scenes.npy(np.zeros((2, 3))), "as in [[0, 1], [0, 2]]"),
    ],
)
def test_a_wrong_list_is_refused(post, photos, listed, words):
    detail = post("pairs", [*parts(photos[:2]), ("pairs", listed)], 400).json()["detail"]
    assert detail.startswith("part 'pairs'")
    assert words in detail


def test_a_bad_image_costs_only_its_own_pairs(post, photos):
    stored = post("features", photos[2], format="npz", **ORB).data
    bad = [photos[1][:3000], b"GIF89a", b"", stored[:-50], b'{"corners": []}']
    for more in ({}, {"neighbors": 2}):
        reply = post("pairs", parts([*bad[:2], photos[0], *bad[2:], stored]), **ORB, **more).json()
        statuses = [entry and entry.get("error", {}).get("status") for entry in reply["features"]]
        assert statuses == [422, 415, None, 400, 400, 400, None]
        assert list(by_pair(reply)) == [(2, 6)]
    assert reply["neighbors"] == [[-1, -1]] * 2 + [[6, -1]] + [[-1, -1]] * 3 + [[2, -1]]


def test_an_image_of_another_size_than_its_camera_costs_only_its_pairs(post, photos):
    small = scenes.jpeg(scenes.texture(1, 320, 240))
    files = [photos[0], small, post("features", small, **ORB).data, photos[2]]
    reply = post("pairs", [*parts(files), ("camera", PLAIN)], model="essential", **ORB).json()
    assert [entry["error"]["status"] for entry in reply["features"][1:3]] == [422, 422]
    assert list(by_pair(reply)) == [(0, 3)]


def test_one_image_or_empty_ones_are_fine(post, photos):
    assert post("pairs", parts(photos[:1]), neighbors=3).json()["pairs"] == []
    files = parts([stored_set(random_rows(0, 0)), photos[0], stored_set(random_rows(0, 0))])
    assert [pair["matches"] for pair in post("pairs", files).json()["pairs"]] == [[]] * 3
    assert post("pairs", files, model="fundamental", guided=1, neighbors=1).json()["pairs"] == []


@pytest.mark.parametrize(
    ("more", "settings", "words"),
    [
        ([], {"guided": "true"}, "give model="),
        ([], {"model": "essential"}, "needs a calibration"),
        ([("camera", PLAIN)] * 3, {"model": "essential"}, "3 'camera' parts for 2 images"),
        ([("image", stored_set(random_rows(0, 5)))], SIFT, "image 2 has 32-byte orb"),
    ],
)
def test_what_is_no_single_images_fault_fails_the_request(post, photos, more, settings, words):
    assert words in post("pairs", parts(photos[:2]) + more, 400, **settings).json()["detail"]


@pytest.mark.parametrize("settings", [ORB, SIFT], ids=["orb", "sift"])
@pytest.mark.parametrize("model", ["homography", "fundamental"])
def test_guided_matching_adds_true_matches_and_leaves_the_model(post, settings, model):
    sides = list(zip("ab", map(scenes.jpeg, scenes.tilted_pair()), strict=True))
    plain, guided = (
        post("match", sides, model=model, guided=each, ratio=0.6, **settings).json()
        for each in ("false", "true")
    )
    assert guided["model"]["matrix"] == plain["model"]["matrix"]
    assert np.mean(guided["model"]["inliers"]) > 0.99
    assert len(guided["matches"]) > 1.02 * sum(plain["model"]["inliers"])
    a, b = (np.array(guided[side]["corners"]) for side in "ab")
    first, second = np.transpose(guided["matches"])
    mapped = np.insert(a[first], 2, 1, axis=1) @ scenes.TILT.T
    assert np.mean(np.hypot(*(mapped[:, :2] / mapped[:, 2:] - b[second]).T) < 4) > 0.95


def test_guided_matching_with_no_model_changes_nothing(post, photos):
    sides = [("a", photos[0]), ("b", photos[1])]
    plain = post("match", sides, model="fundamental", **ORB)
    assert plain.json()["model"] is None
    assert post("match", sides, model="fundamental", guided="true", **ORB).data == plain.data


@pytest.fixture(scope="module")
def chain():
    """Sets that share the fewer of their largest features the further apart they are.

    Their smallest features, which come first, are all alike, and must not count.
    """
    rows, common = random_rows(1, 4000), random_rows(2, 100)
    levels = np.repeat([0, 3], [100, 512])
    return [
        stored_set(np.vstack([common, rows[150 * i : 150 * i + 512]]), levels=levels)
        for i in range(19)
    ]


def test_neighbors_are_those_whose_largest_features_match_most(post, chain):
    reply = post("pairs", parts(chain), neighbors=3).json()
    for i, (partners, votes) in enumerate(zip(reply["neighbors"], reply["votes"], strict=True)):
        assert partners == sorted(set(range(19)) - {i}, key=lambda j: (abs(i - j), j))[:3]
        assert votes == pytest.approx([512 - 150 * abs(i - j) for j in partners], abs=2)
    chosen = {tuple(sorted((i, j))) for i, row in enumerate(reply["neighbors"]) for j in row}
    assert list(by_pair(reply)) == sorted(chosen)


def test_a_list_and_neighbors_join(post, chain):
    body = [*parts(chain[:5]), ("pairs", b"[[4, 0], [1, 0]]")]
    both = post("pairs", body, neighbors=1).json()
    assert list(by_pair(both)) == [(4, 0), (1, 0), (1, 2), (2, 3), (3, 4)]
    reported = post("pairs", body, neighbors=1, match_neighbors="false").json()
    assert list(by_pair(reported)) == [(4, 0), (1, 0)]
    assert reported["neighbors"] == both["neighbors"]


def test_an_npz_reply_holds_more_members_than_a_plain_zip_can(url):
    files = [("image", ("", stored_set(random_rows(i % 7, 2)))) for i in range(190)]
    reply = urllib3.request("POST", f"{url}/v1/pairs?format=npz", fields=files, timeout=120)
    with np.load(io.BytesIO(reply.data)) as archive:
        assert len(archive.files) == 4 * 190 * 189 // 2
        last = [archive[f"pairs/{190 * 189 // 2 - 1}/{name}"] for name in "ab"]
        assert last == [188, 189]
        assert archive["pairs/6/matches"].tolist() == [[0, 0], [1, 1]]
    assert reply.data[-42:-38] == b"PK\x06\x07"


def test_limits_name_their_flags(start_server):
    limited = start_server("--max-pair-images", 6, "--max-pairs", 5)

    def send(images, query="", listed=None):
        fields = [("image", ("", stored_set(random_rows(0, 3))))] * images
        fields += [("pairs", ("", json.dumps(listed)))] if listed else []
        reply = urllib3.request("POST", f"{limited.url}/v1/pairs?{query}", fields=fields)
        return reply.status, reply.json().get("detail", "")

    assert send(3)[0] == send(5, "neighbors=1")[0] == send(6, listed=[[0, 1]] * 5)[0] == 200
    for status, detail in (send(4), send(6, "neighbors=1"), send(2, listed=[[0, 1]] * 6)):
        assert (status, "--max-pairs" in detail) == (413, True)
    for status, detail in (send(7, listed=[[0, 1]]), send(500)):
        assert (status, "--max-pair-images" in detail) == (413, True)


def test_stored_json_waits_its_turn_for_memory(start_server):
    """All of these trees at once would not fit."""
    small = start_server("--host-memory", "128MiB", "--threads", 16, "--max-connections", 16)
    rows = [row.tobytes().hex() for row in random_rows(0, 12000)]
    file = json.dumps({"descriptor": "orb", "corners": [[1, 2]] * 12000, "descriptors": rows})
    fields = [("image", ("", file))] * 16 + [("pairs", ("", "[]"))]
    reply = urllib3.request("POST", f"{small.url}/v1/pairs", fields=fields, timeout=120)
    assert reply.json() == {"features": [None] * 16, "pairs": []}
