"""`range` and `equalize` against their formula and OpenCV, through a server and in process."""

import io

import cv2
import numpy as np
import PIL.Image
import pytest

import scenes
from cornerd import ServerError, Tracker

pytestmark = pytest.mark.filterwarnings("ignore::cornerd.CornerdWarning")

GREY = scenes.texture(width=200, height=150)
BGR = np.dstack([scenes.texture(seed, 200, 150) for seed in range(3)])
NOISE = np.random.default_rng(5).integers(700, 3900, (*GREY.shape, 4)).astype(np.uint16)
DEEP = {"grey": NOISE[..., 0].copy(), "BGR": NOISE[..., :3].copy(), "BGRA": NOISE.copy()}
DEEP["BGRA"][::2, :, 3] = 65535
DEEP["BGRA"][1::2, :, 3] = 0
LENS = b"camera_matrix: [150, 0, 99, 0, 150, 74, 0, 0, 1]\ndistortion_coefficients: [-0.2,0,0,0,0]"


def png(samples):
    return cv2.imencode(".png", samples)[1].tobytes()


def pnm(samples, maxval):
    height, width = samples.shape[:2]
    header = b"P%d %d %d %d\n" % (5 if samples.ndim == 2 else 6, width, height, maxval)
    ordered = samples if samples.ndim == 2 else samples[..., 2::-1]
    return header + ordered.astype(">u2" if maxval > 255 else "u1").tobytes()


def without_alpha(samples):
    return samples if samples.ndim == 2 else samples[..., :3]


def mapped(samples, window):
    low, high = (samples.min(), samples.max()) if window == "auto" else window
    exact = (samples - float(low)) * 255 / (int(high) - int(low))
    return np.floor(exact + 0.5).clip(0, 255).astype(np.uint8)


@pytest.mark.parametrize("window", [(0, 4080), (1000, 3001), (2000, 2001), (0, 65535), "auto"])
@pytest.mark.parametrize("kind", DEEP)
def test_a_range_maps_every_form_of_deep_samples_alike(either, kind, window):
    samples = DEEP[kind]
    wanted = mapped(without_alpha(samples), window)
    grey = wanted if kind == "grey" else cv2.cvtColor(wanted, cv2.COLOR_BGR2GRAY)
    forms = [samples, samples.astype(">u2"), png(samples), pnm(samples, 65535), pnm(samples, 3900)]
    for form in forms:
        np.testing.assert_array_equal(either.image(form, range=window), grey)
        np.testing.assert_array_equal(
            either.image(form, range=window, color=True), either.image(wanted, color=True)
        )


@pytest.mark.parametrize("view", [np.s_[3:, 5:], np.s_[::2], np.s_[:, ::-1], np.s_[..., ::-1]])
def test_a_uint16_array_may_have_any_strides(either, view):
    samples = DEEP["BGR"][view]
    found = either.image(samples, range="auto", color=True)
    np.testing.assert_array_equal(found, mapped(samples, "auto"))


@pytest.mark.parametrize("kind", DEEP)
def test_without_a_range_a_uint16_array_keeps_its_high_byte(either, kind):
    samples = DEEP[kind] * np.uint16(16)
    wanted = either.image((samples >> 8).astype(np.uint8))
    np.testing.assert_array_equal(either.image(samples), wanted)
    np.testing.assert_array_equal(either.image(png(samples)), wanted)


def test_a_range_reaches_the_low_byte_of_a_pil_image(either):
    picture = PIL.Image.open(io.BytesIO(png(DEEP["grey"])))
    np.testing.assert_array_equal(either.image(picture, range="auto"), mapped(DEEP["grey"], "auto"))


@pytest.mark.parametrize("window", [(20, 50), (0, 1023), "auto"])
def test_a_range_stretches_8_bit_samples_too(either, window):
    dim = GREY // 4 + 10
    for form in dim, png(dim), pnm(dim, 255), pnm(dim, 100):
        np.testing.assert_array_equal(either.image(form, range=window), mapped(dim, window))
    photo = scenes.jpeg(BGR // 4 + 10)
    for color in False, True:
        wanted = mapped(either.image(photo, color=color), window)
        np.testing.assert_array_equal(either.image(photo, range=window, color=color), wanted)


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_auto_makes_a_constant_image_black(either, dtype):
    assert not either.image(np.full((9, 70), 77, dtype), range="auto").any()


@pytest.mark.parametrize("orientation", range(2, 9))
def test_deep_samples_are_turned_upright(client, orientation):
    def tagged(samples):
        exif = PIL.Image.Exif()
        exif[0x0112] = orientation
        file = io.BytesIO()
        PIL.Image.fromarray(samples).save(file, "PNG", exif=exif)
        return file.getvalue()

    found = client.image(tagged(DEEP["grey"]), range="auto")
    np.testing.assert_array_equal(found, client.image(tagged(mapped(DEEP["grey"], "auto"))))
    assert not np.array_equal(found, mapped(DEEP["grey"], "auto"))


def test_a_range_leaves_the_mask_alone(either):
    mask = np.tile(np.arange(200) >= 100, (150, 1)).astype(np.uint16)
    wanted = either.features(mapped(GREY, (50, 200)), mask=mask)
    for form in mask, png(mask):
        found = either.features(GREY, mask=form, range=(50, 200))
        np.testing.assert_array_equal(found.corners, wanted.corners)
    assert len(wanted) > 5


def test_a_sample_above_maxval_is_damage_with_a_range_too(client):
    with pytest.raises(ServerError, match="above maxval"):
        client.image(pnm(DEEP["grey"], 3000), range="auto")


@pytest.mark.parametrize(
    "keywords",
    [
        *({"range": text} for text in ("5,5", "9,3", "-1,9", "0,65536", "4095", "1,2,3", "0.5,9")),
        *({"tiles": text} for text in ("none", "8", "0x8", "8x65")),
        {"clip_limit": -1},
        {"equalize": True},
    ],
)
def test_a_wrong_setting_is_refused_by_name(either, keywords):
    with pytest.raises(ServerError, match=f"^{next(iter(keywords))} is .* must be"):
        either.features(GREY, **keywords)


PICTURES = [GREY, GREY // 40, GREY[:144, :197], GREY[:3, :5], GREY[:1, :1], np.full_like(GREY, 90)]


@pytest.mark.parametrize("picture", PICTURES)
def test_global_equalization_is_opencvs(either, picture):
    found = either.image(picture, equalize="global")
    np.testing.assert_array_equal(found, cv2.equalizeHist(picture))


@pytest.mark.parametrize("picture", PICTURES)
@pytest.mark.parametrize(
    ("limit", "tiles"), [(None, None), (40, (3, 5)), (0, (4, 3)), (0.5, (1, 1)), (2, (64, 64))]
)
def test_clahe_is_opencvs(engine, picture, limit, tiles):
    found = engine.image(picture, equalize="clahe", clip_limit=limit, tiles=tiles)
    wanted = cv2.createCLAHE(3 if limit is None else limit, tiles or (8, 8)).apply(picture)
    # A build of OpenCV that fuses its multiplications rounds a few pixels the other way.
    assert cv2.absdiff(found, wanted).max() <= 1
    assert (found == wanted).mean() >= 0.99


@pytest.mark.parametrize("kind", ["global", "clahe"])
def test_a_colour_picture_keeps_its_chroma(client, kind):
    change = client.image(BGR, equalize=kind).astype(int) - client.image(BGR)
    found = client.image(BGR, equalize=kind, color=True)
    np.testing.assert_array_equal(found, (BGR + change[..., None]).clip(0, 255))


def test_the_steps_come_in_their_order(either):
    deep = BGR.astype(np.uint16) * 8
    tinted = either.image(mapped(deep, (100, 1900)), filter="red")
    even = cv2.equalizeHist(cv2.cvtColor(tinted, cv2.COLOR_BGR2GRAY))
    last = {"calibration": LENS, "upsample": 2}
    found = either.features(deep, range=(100, 1900), filter="red", equalize="global", **last)
    assert len(found) > 20
    np.testing.assert_array_equal(found.descriptors, either.features(even, **last).descriptors)


def follow(tracker, a, b):
    tracker.update(a)
    return tracker.update(b)


def test_they_apply_on_every_route(either):
    both = {"range": "auto", "equalize": "global"}
    deep = [view.astype(np.uint16) * 3 + 500 for view in scenes.wall_pair()]
    even = [cv2.equalizeHist(mapped(view, "auto")) for view in deep]
    rig = scenes.RIG.encode()
    for call in (
        lambda a, b, **given: either.dense(a, stride=8, **given),
        lambda a, b, **given: either.match(a, b, **given).distances,
        lambda a, b, **given: either.pairs([a, b], **given).pairs[0].distances,
        lambda a, b, **given: either.track(a, b, **given).tracked,
        lambda a, b, **given: follow(Tracker(either, **given), a, b).positions,
        lambda a, b, **given: either.stereo(a, b, calibration=rig, **given).disparities,
    ):
        wanted = call(*even)
        assert len(wanted) > 20
        np.testing.assert_array_equal(call(*deep, **both), wanted)


def test_the_longest_lists_of_steps_fit_a_task(engine):
    deep = np.dstack([scenes.texture()] * 4).astype(np.uint16)
    every = {"range": "auto", "filter": "red", "equalize": "clahe", "upsample": 2, "levels": 1}
    marked = engine.image(
        deep, mask=deep, calibration=scenes.RIG.encode(), camera_id="cam0", draw=True, **every
    )
    assert marked.shape == (960, 1280, 3)
    assert len(engine.stereo(deep, deep, calibration=scenes.RIG.encode(), **every)) == 0
    del every["upsample"]
    rig = {"right": deep, "mask": deep, "calibration": scenes.RIG.encode()}
    assert len(engine.track(deep, deep, refill=True, thin=True, **rig, **every)) == 0
