"""The typed keywords are the server's options and flags."""

import re
import subprocess
import typing

import pytest
import urllib3

from cornerd import Engine, ServerError, keywords
from processes import ROOT

ROUTES = {
    "features": keywords.FeaturesKeywords,
    "match": keywords.MatchKeywords,
    "pairs": keywords.PairsKeywords,
    "track": keywords.TrackKeywords,
    "stereo": keywords.StereoKeywords,
    "disparity": keywords.DisparityKeywords,
    "image": keywords.ImageKeywords,
    "dense": keywords.DenseKeywords,
    "camera": keywords.CameraKeywords,
}
TYPES = {int: "integer", float: "number", bool: "boolean", str: "text"}


def described(hint):
    first, *others = typing.get_args(hint)
    assert type(None) in others
    if typing.get_origin(first) is typing.Literal:
        return sorted(map(str, typing.get_args(first)))
    return TYPES[first]


@pytest.mark.parametrize("route", ROUTES)
def test_a_methods_keywords_are_its_routes_options(url, route):
    options = urllib3.request("GET", f"{url}/v1/options").json()["routes"][route]
    wanted = {
        name: sorted(map(str, option["choices"])) if option["type"] == "choice" else option["type"]
        for name, option in options.items()
    }
    hints = typing.get_type_hints(ROUTES[route])
    assert {name: described(hint) for name, hint in hints.items()} == wanted


def test_an_engines_keywords_are_the_flags_that_the_library_takes(binary):
    def is_taken(name):
        try:
            Engine(**{"backend": "cpu", name: defaults[name]}).close()
        except ServerError:
            return False
        return True

    usage = subprocess.check_output([binary, "--help"], text=True)
    flags = re.findall(r"(?m)^  --([a-z-]+) .*\[(.*)\]$", usage)
    defaults = {name.replace("-", "_"): value for name, value in flags} | {"cameras": ROOT}
    assert set(filter(is_taken, defaults)) == set(typing.get_type_hints(keywords.EngineKeywords))
