"""Warnings in each kind of reply, and on the command line."""

import io
import subprocess

import cv2
import numpy as np

import scenes

GREY = scenes.texture()
PLAIN, NARROW = (
    cv2.imencode(".png", samples)[1].tobytes() for samples in (GREY, GREY.astype(np.uint16) * 31)
)


def line_of(warning):
    return f"{warning['type']}: {warning['detail']}"


def test_the_member_and_the_header_come_only_with_a_warning(post):
    (warning,) = post("features", NARROW).json()["warnings"]
    assert warning["type"] == "narrow-range"
    assert "range=" in warning["detail"]
    for route in "features", "image", "dense":
        assert post(route, NARROW).headers.getlist("Cornerd-Warning") == [line_of(warning)]
        assert "Cornerd-Warning" not in post(route, NARROW, range="auto").headers
    assert "warnings" not in post("features", PLAIN).json()


def test_npz_has_the_same_members(post):
    (warning,) = post("features", NARROW).json()["warnings"]
    archive = np.load(io.BytesIO(post("features", NARROW, format="npz").data))
    assert {name: archive[f"warnings/0/{name}"].item() for name in warning} == warning


def test_each_image_of_a_batch_has_its_own(post):
    files = [PLAIN, NARROW, NARROW[:-99], NARROW]
    reply = post("batch", [("image", file) for file in files]).json()
    assert list(reply) == ["results"]
    assert ["warnings" in result for result in reply["results"]] == [False, True, False, True]
    assert reply["results"][1] == post("features", NARROW).json()
    archive = np.load(io.BytesIO(post("batch", [("image", NARROW)], format="npz").data))
    assert archive["results/0/warnings/0/type"] == "narrow-range"


def test_a_pair_has_one_list_that_names_the_parts(post):
    reply = post("match", [("a", NARROW), ("b", NARROW)]).json()
    assert [warning["detail"][:8] for warning in reply["warnings"]] == ["part 'a'", "part 'b'"]
    assert "warnings" not in reply["a"]


def test_stored_features_may_carry_warnings(post):
    stored = post("features", NARROW)
    assert stored.json()["warnings"]
    reply = post("match", [("a", stored.data), ("b", stored.data)], ratio=1).json()
    assert len(reply["matches"]) > 100
    assert "warnings" not in reply


def test_the_command_warns_beside_its_output(post, binary):
    result = subprocess.run([binary, "detect", "-"], input=NARROW, capture_output=True, check=True)
    reply = post("features", NARROW)
    assert result.stdout == reply.data
    named = line_of(reply.json()["warnings"][0]).replace(": ", ": standard input: ", 1)
    assert result.stderr.decode() == f"cornerd: warning: {named}\n"


def test_each_image_of_many_has_its_own_and_may_be_stored_with_them(post):
    stored = post("features", NARROW, detector="orb", format="npz").data
    reply = post("pairs", [("image", file) for file in (PLAIN, NARROW, stored)]).json()
    assert "warnings" not in reply
    assert "warnings" not in reply["features"][0]
    assert reply["features"][1]["warnings"] == post("features", NARROW).json()["warnings"]
    assert reply["features"][2] is None
    assert len(reply["pairs"]) == 3
