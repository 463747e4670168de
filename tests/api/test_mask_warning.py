"""Masks that were drawn in a way that excludes nothing."""

import io

import numpy as np
import pytest
from PIL import Image

from scenes import HEIGHT, WIDTH

LEFT_HALF = np.indices((HEIGHT, WIDTH))[1] < WIDTH // 2
LAST_PIXEL = np.arange(HEIGHT * WIDTH).reshape(HEIGHT, WIDTH) == HEIGHT * WIDTH - 1
TOP_HALF = np.indices((HEIGHT, WIDTH))[0] < HEIGHT // 2


def drawn(inside, outside, area=LEFT_HALF, depth=np.uint8):
    return Image.fromarray(np.array([outside, inside], depth)[area.astype(int)])


def saved(picture, file_format="PNG", **settings):
    file = io.BytesIO()
    picture.save(file, file_format, **settings)
    return file.getvalue()


def with_palette(*colours):
    picture = drawn(0, 1)
    picture.putpalette(colours)
    return picture


PLOT = drawn((253, 231, 36), (68, 1, 84))
MISTAKEN = {
    "plot": saved(PLOT),
    "plot as JPEG": saved(PLOT, "JPEG"),
    "plot as PPM": saved(PLOT, "PPM"),
    "colour alpha": saved(drawn((255,) * 4, (255, 255, 255, 0))),
    "grey alpha": saved(drawn((255, 255), (255, 0))),
    "labels": saved(drawn(1, 2, TOP_HALF), "PPM"),
    "16 bits": saved(drawn(1, 256, depth=np.uint16)),
    "one pixel": saved(drawn(254, 255, LAST_PIXEL)),
    "palette alpha": saved(with_palette(*[255] * 6), transparency=0),
}
MEANT = {
    "half": saved(drawn(255, 0)),
    "white": saved(drawn(255, 255)),
    "white as JPEG": saved(drawn(255, 255), "JPEG"),
    "opaque white": saved(drawn((255,) * 4, (255,) * 4)),
    "opaque black": saved(drawn((255,) * 4, (0, 0, 0, 255))),
    "one pixel": saved(drawn((0, 0, 0), (0, 0, 1), LAST_PIXEL)),
    "white twice in a palette": saved(with_palette(*[255] * 6)),
}


@pytest.mark.parametrize("kind", MISTAKEN)
def test_a_mask_that_varies_and_allows_all_is_warned_of(post, wall, kind):
    reply = post("features", [("image", wall[0]), ("mask", MISTAKEN[kind])]).json()
    assert [warning["type"] for warning in reply.pop("warnings")] == ["mask-allows-all"]
    assert reply == post("features", wall[0]).json()


@pytest.mark.parametrize("kind", MEANT)
def test_other_masks_are_not(post, wall, kind):
    assert "warnings" not in post("features", [("image", wall[0]), ("mask", MEANT[kind])]).json()


def test_alpha_does_not_count(post, wall):
    masks = MEANT["half"], saved(drawn((9, 0), (0, 255))), saved(drawn((0, 0, 9, 0), (0, 0, 0, 9)))
    assert len({post("features", [("image", wall[0]), ("mask", m)]).data for m in masks}) == 1


@pytest.mark.parametrize("route", ["image", "track", "stereo"])
def test_every_route_with_a_mask_warns_once(post, wall, bodies, route):
    parts = [("image", wall[0])] if route == "image" else bodies[route]
    reply = post(route, [*parts, ("mask", MISTAKEN["colour alpha"])])
    (line,) = reply.headers.getlist("Cornerd-Warning")
    assert line.startswith("mask-allows-all: part 'mask'")
