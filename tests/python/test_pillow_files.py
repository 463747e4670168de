"""TIFF, WebP and BMP photos give what the same pixels give as a PNG."""

import io

import cv2
import numpy as np
import PIL.Image
import pytest

import scenes
from cornerd import ServerError, Tracker

GREY = scenes.texture(width=131, height=97)
COLOUR = np.dstack([scenes.texture(seed, 131, 97) for seed in range(3)])
ARRAYS = {
    "grey": GREY,
    "colour": COLOUR,
    "alpha": np.dstack([COLOUR, np.full_like(GREY, 255)]),
    "12-bit grey": GREY * np.uint16(16) + 7,
    "12-bit colour": COLOUR * np.uint16(16) + 7,
    "12-bit alpha": np.dstack([COLOUR, GREY]) * np.uint16(16) + 7,
}
NO_COMPRESSION, LZW = ([cv2.IMWRITE_TIFF_COMPRESSION, scheme] for scheme in (1, 5))
LOSSLESS = {"TIFF": {}, "WEBP": {"lossless": True}, "BMP": {}}


def encoded(suffix, array, flags=()):
    return cv2.imencode(suffix, array, flags)[1].tobytes()


def saved(picture, kind, **options):
    file = io.BytesIO()
    picture = PIL.Image.fromarray(picture) if isinstance(picture, np.ndarray) else picture
    picture.save(file, kind, **LOSSLESS.get(kind, {}), **options)
    return file.getvalue()


def orientation_tag(orientation):
    exif = PIL.Image.Exif()
    exif[274] = orientation
    return exif


@pytest.mark.parametrize(
    ("suffix", "flags", "name"),
    [(".tif", flags, name) for flags in (NO_COMPRESSION, LZW) for name in ARRAYS]
    + [(suffix, (), name) for suffix in (".webp", ".bmp") for name in ("grey", "colour", "alpha")],
    ids=str,
)
def test_opencvs_files_keep_their_samples(either, suffix, flags, name):
    array = ARRAYS[name]
    settings = {"color": True, "range": (0, 4095) if "12" in name else None}
    found = either.image(encoded(suffix, array, flags), **settings)
    np.testing.assert_array_equal(found, either.image(encoded(".png", array), **settings))


@pytest.mark.parametrize("mode", ["1", "P", "LA", "CMYK", "I;16B"])
def test_a_tiff_may_have_any_mode(engine, mode):
    picture = PIL.Image.fromarray(COLOUR).convert(mode.replace("I;16B", "L"))
    if mode == "I;16B":
        picture = PIL.Image.frombytes(mode, picture.size, (GREY * np.uint16(255)).astype(">u2"))
    found = engine.image(saved(picture, "TIFF"), color=True)
    np.testing.assert_array_equal(found, engine.image(picture, color=True))


def test_white_may_be_zero_at_16_bits(engine):
    file = saved(GREY * np.uint16(257), "TIFF", tiffinfo={262: 0})
    np.testing.assert_array_equal(engine.image(file), 255 - GREY)


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize(
    ("kind", "name", "options"),
    [
        ("TIFF", "colour", {}),
        ("TIFF", "12-bit grey", {}),
        ("TIFF", "grey", {"compression": "tiff_lzw"}),
        ("WEBP", "colour", {}),
    ],
    ids=str,
)
def test_the_orientation_counts_as_a_pngs_does(either, kind, name, options, orientation):
    exif = orientation_tag(orientation)
    file, png = (
        saved(ARRAYS[name], kind, exif=exif, **options),
        saved(ARRAYS[name], "PNG", exif=exif),
    )
    for rule in ("exif", "stored"):
        settings = {"color": True, "range": "auto", "orientation": rule}
        np.testing.assert_array_equal(either.image(file, **settings), either.image(png, **settings))
    found = either.features(file, range="auto")
    assert (found.exif_orientation, found.width) == (orientation, 131 if orientation < 5 else 97)


@pytest.mark.parametrize("kind", LOSSLESS)
def test_every_image_of_every_method_may_be_one(either, kind):
    arrays = GREY, np.roll(GREY, -3, 1), np.uint8(np.indices(GREY.shape)[1] > 60)

    def results(a, b, mask):
        return [
            either.features(bytearray(a), mask=mask).descriptors,
            either.match(a, b).matches,
            either.pairs([a, b]).pairs[0].matches,
            either.disparity(a, b, disparities=8),
            either.track(a, a, right=b, mask=mask).disparities,
            Tracker(either, mask=mask).update(a, b).disparities,
        ]

    files, pngs = ([saved(array, form) for array in arrays] for form in (kind, "PNG"))
    np.testing.assert_equal(results(*files), results(*pngs))


def test_a_folder_mixes_them_whatever_their_names(each, tmp_path):
    kinds = ["TIFF", "PNG", "BMP", "WEBP", "PNG"] * 8
    suffixes = [".TIF", ".png", ".bmp", ".jpg", ".tiff"] * 8
    paths = [tmp_path / f"{n}{suffix}" for n, suffix in enumerate(suffixes)]
    for n, (path, kind) in enumerate(zip(paths, kinds, strict=True)):
        path.write_bytes(saved(np.roll(GREY, n), kind))
    (tmp_path / "cut.bmp").write_bytes(saved(GREY, "BMP")[:5000])
    found = dict(each.folder(tmp_path))
    assert found.pop(tmp_path / "cut.bmp").kind == "damaged-image"
    assert list(found) == paths
    for n, features in enumerate(found.values()):
        np.testing.assert_array_equal(features.corners, each.features(np.roll(GREY, n)).corners)


@pytest.mark.parametrize(
    ("file", "kind", "words"),
    [
        *((saved(COLOUR, form)[:3000], "damaged-image", "cut off") for form in LOSSLESS),
        (b"II*\0" + bytes(20), "damaged-image", "TIFF"),
        (saved(np.float32(GREY / 255), "TIFF"), "unsupported-image", "floating-point"),
        (encoded(".tif", np.int16(GREY)), "unsupported-image", "signed"),
        (saved(GREY, "TIFF", tiffinfo={50706: b"\1\4\0\0"}), "unsupported-image", "raw file"),
        (saved(GREY, "TIFF", tiffinfo={254: 1}), "unsupported-image", "preview"),
        (b"II*\0\x10\0\0\0CR\2\0" + bytes(99), "unsupported-image", "raw file"),
    ],
    ids=range(9),
)
@pytest.mark.filterwarnings("ignore::UserWarning:PIL")
def test_a_bad_one_is_refused_by_name_and_harms_no_other(each, file, kind, words):
    with pytest.raises(ServerError, match=words) as raised:
        each.features(file)
    assert raised.value.kind == kind
    found = each.pairs([GREY, file, GREY])
    assert (found.features[1].kind, len(found.pairs)) == (kind, 1)


def test_a_huge_one_is_refused_from_its_header(engine):
    file = bytearray(saved(GREY, "BMP"))
    file[18:26] = np.int32([60_000, 60_000]).tobytes()
    with pytest.raises(ServerError, match="too many pixels") as raised:
        engine.features(file)
    assert raised.value.kind == "too-large"
