"""What users stored with a release opens whole."""

import json
import shutil

import numpy as np
import pytest

import cornerd
from exact_inputs import files
from exchanges import send
from python_calls import COLMAP_FLAGS, run_colmap, workspace_summary, write_photos
from relay import Relay
from summaries import RELEASES, assert_kept, opened, recording

pytestmark = pytest.mark.parametrize("release", RELEASES, ids=lambda release: release.name)


@pytest.mark.parametrize("name", ["orb", "brief", "points", "to_json"])
def test_stored_json_comes_back_whole_and_matches_itself(url, release, name):
    stored = (release / f"stored/{name}.json").read_bytes()
    reply = send(url, "/v1/match a=stored b=stored", stored=stored).json()
    members = json.loads(stored)
    for member, value in members.items():
        if member in ("corners", "scores", "angles"):  # to_json writes more digits than a reply
            np.testing.assert_allclose(reply["a"][member], value, rtol=1e-5, atol=1e-3)
        else:
            assert reply["a"][member] == value
    described = [index for index, text in enumerate(members["descriptors"]) if text]
    assert reply["matches"] == [[index, index] for index in described]


def test_stored_json_matches_a_new_photo_as_its_own_photo_does(url, release):
    with cornerd.Client(url) as client:
        stored, fresh = (
            client.match(side, files()["tilted"], max_corners=60, subpixel=True)
            for side in (release / "stored/orb.json", files()["plain"])
        )
    assert len(stored) > 15
    np.testing.assert_array_equal(stored.matches, fresh.matches)
    np.testing.assert_array_equal(stored.distances, fresh.distances)


@pytest.mark.parametrize("name", ["orb.npz", "points.npz"])
def test_stored_arrays_equal_new_ones_and_can_be_matched(url, release, name):
    stored = opened((release / "stored" / name).read_bytes())
    fresh = opened(send(url, recording(release, "stored")[name]).data)
    for member, array in stored.items():
        np.testing.assert_array_equal(fresh[member], array, strict=True)
    absent = dict.fromkeys(["scores", "angles", "levels", "valid", "undistorted"])
    fields = {member: array if array.ndim else array.item() for member, array in stored.items()}
    del fields["count"], fields["descriptor_bytes"]
    features = cornerd.Features(**absent | fields)
    with cornerd.Client(url) as client:
        found = client.match(features, release / "stored" / name.replace("npz", "json"))
    described = np.flatnonzero(stored.get("valid", np.ones(len(features))))
    np.testing.assert_array_equal(found.matches, np.column_stack([described, described]))


def test_colmap_progress_is_reused_by_a_later_version(server, release, tmp_path):
    photos, workspace = write_photos(tmp_path / "photos"), tmp_path / "workspace"
    workspace.mkdir()
    shutil.copy(release / "stored/progress.sqlite", workspace)
    info = json.dumps(send(server.url, "GET /v1/info").json() | {"version": "99.0.0"}).encode()
    with Relay(server) as relay:
        relay.intercept = lambda route: (200, {}, info) if route == "info" else None
        result = run_colmap(photos, workspace, "--url", relay.url, *COLMAP_FLAGS)
    written = f"exit={result.returncode} {workspace_summary(workspace)}"
    assert_kept(recording(release, "colmap")["few corners"], written)
    assert set(relay.routes) <= {"info"}
