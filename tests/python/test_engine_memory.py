"""What Engine hands to the library without a copy, and how long its results live."""

import ctypes
import gc
import pickle
import subprocess
import tracemalloc
import weakref

import numpy as np
import pytest

import scenes
from cornerd import Engine, ServerError
from cornerd.native import library
from cornerd.native.inputs import image_input
from processes import ROOT, require

GREY = scenes.texture()
BGRA = np.dstack([GREY] * 4)


class FakeCudaArray:
    def __init__(self, shape=(48, 64), **members):
        interface = {"shape": shape, "typestr": "|u1", "data": (4096, False), "version": 3}
        self.__cuda_array_interface__ = interface | members


def peak_bytes(call):
    tracemalloc.start()
    try:
        call()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    "source",
    [
        GREY,
        GREY[5:, 9:, None],
        BGRA[::2, 3:],
        BGRA[..., :3].copy()[..., ::-1],
        b"P5 640 480 255\n" + GREY.tobytes(),
        bytearray(b"P5 640 480 255\n" + GREY.tobytes()),
        memoryview(b"P5 640 480 255\n" + GREY.tobytes()),
    ],
    ids=["grey", "crop", "BGRA rows", "reversed RGB", "bytes", "bytearray", "memoryview"],
)
def test_an_input_is_not_copied(engine, source):
    assert peak_bytes(lambda: engine.features(source)) < GREY.nbytes / 10


def test_a_result_is_not_copied(engine):
    assert peak_bytes(lambda: engine.dense(GREY)) < GREY.nbytes / 10
    assert peak_bytes(lambda: engine.features(GREY[::-1])) > GREY.nbytes, "a copy would show"


def test_a_result_is_freed_with_its_last_view(engine, monkeypatch):
    freed, free = [], library.load().free
    monkeypatch.setattr(library.load(), "free", lambda address: freed.append(free(address)))
    found = engine.match(GREY, GREY)
    column, wanted = found.b.descriptors[:, 3], found.b.descriptors[:, 3].copy()
    del found
    gc.collect()
    assert freed == []
    np.testing.assert_array_equal(column, wanted)
    del column
    assert len(freed) == 1


def test_results_outlive_their_engine(engine):
    with Engine(backend="cpu") as brief:
        found = brief.features(GREY)
    gone = weakref.ref(brief)
    del brief
    assert gone() is None
    wanted = engine.features(GREY)
    for copy in found, pickle.loads(pickle.dumps(found)):
        np.testing.assert_array_equal(copy.descriptors, wanted.descriptors)
        assert len(engine.match(copy, wanted, ratio=1)) == len(wanted)


@pytest.mark.parametrize(
    ("array", "wanted"),
    [
        (FakeCudaArray(), (4096, library.GREY, 0, None)),
        (FakeCudaArray((48, 64, 1), strides=(80, 1, 9), stream=1), (4096, library.GREY, 80, 1)),
        (FakeCudaArray((48, 64, 3), stream=2**40), (4096, library.BGR, 0, 2**40)),
        (FakeCudaArray((48, 64, 3), strides=(256, 3, -1)), (4094, library.RGB, 256, None)),
        (FakeCudaArray((48, 64, 4), strides=(512, 4, 1)), (4096, library.BGRA, 512, None)),
        (FakeCudaArray(typestr="<u2", strides=(130, 2)), (4096, 17, 130, None)),
        (FakeCudaArray((48, 64, 3), typestr="<u2", strides=(384, 6, -2)), (4092, 18, 384, None)),
    ],
)
def test_a_cuda_array_is_passed_as_it_lies(array, wanted):
    made = image_input("image", array)
    assert (made.data, made.format, made.stride, made.stream) == wanted
    assert (made.width, made.height) == (64, 48)
    assert made.kind == library.load().from_device_pixels(None, 1, 1, 1, 0, None).kind


@pytest.mark.parametrize(
    ("array", "message"),
    [
        (FakeCudaArray(typestr="<f4"), "float32, but must be uint8"),
        (FakeCudaArray(typestr="|b1"), "bool, but must be uint8"),
        (FakeCudaArray((3, 48, 64)), "channels last"),
        (FakeCudaArray((1, 48, 64, 3)), r"not \(1, 48, 64, 3\)"),
        (FakeCudaArray((48, 64, 3), strides=(64, 1, 3072)), "make it contiguous"),
        (FakeCudaArray(strides=(-64, 1)), "make it contiguous"),
        (FakeCudaArray(strides=(128, 2)), "make it contiguous"),
        (FakeCudaArray(mask=FakeCudaArray()), "masked"),
        (FakeCudaArray((48, 2**32 + 64)), "too large"),
    ],
)
def test_a_cuda_array_that_cannot_be_read_is_refused(engine, array, message):
    with pytest.raises(ValueError, match=message):
        engine.features(array)


def test_only_an_engine_on_a_gpu_takes_cuda_arrays(client):
    with pytest.raises(TypeError, match="only an Engine"):
        client.features(FakeCudaArray())
    with Engine(backend="cpu") as engine:
        for image, mask in (FakeCudaArray(), None), (GREY, FakeCudaArray(GREY.shape, typestr="b1")):
            with pytest.raises(ServerError, match="GPU"):
                engine.features(image, mask=mask)
        with pytest.raises(TypeError, match="only as an image"):
            engine.features(GREY, calibration=FakeCudaArray())


STRUCTS = {
    "error": library.Error,
    "input": library.Input,
    "features": library.FeaturesStruct,
    "picture": library.PictureStruct,
    "dense": library.DenseStruct,
    "matches": library.MatchesStruct,
    "rectification": library.RectificationStruct,
    "stereo": library.StereoStruct,
    "disparity": library.DisparityStruct,
    "camera": library.CameraStruct,
}


def test_the_declarations_are_the_headers():
    facts = [f"sizeof(cornerd_{c}) == {ctypes.sizeof(struct)}" for c, struct in STRUCTS.items()]
    facts += [
        f"offsetof(cornerd_{c}, {name}) == {getattr(struct, name).offset}"
        for c, struct in STRUCTS.items()
        for name, _ in struct._fields_
    ]
    constants = ("GREY", "RGB", "BGR", "BGRA", "UNREADABLE")
    facts += [f"CORNERD_{name} == {getattr(library, name)}" for name in constants]
    program = "#include <cornerd.h>\n" + "".join(f'_Static_assert({f}, "{f}");\n' for f in facts)
    command = [require("cc"), "-fsyntax-only", "-I", ROOT / "include", "-xc", "-"]
    subprocess.run(command, input=program, text=True, check=True)
