"""Images in a GPU's memory, from PyTorch and CuPy. It needs no server and no other test file."""

import os
import re
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import PIL.Image
import pytest

from cornerd import Client, CornerdWarning, Engine, ServerError

PHOTO = PIL.Image.open(Path(__file__).resolve().parents[2] / "docs/samples/rocket.jpg")
GREY = np.array(PHOTO.convert("L"))
BGR = np.array(PHOTO)[..., ::-1].copy()
BGRA = np.dstack([BGR, GREY])
ALLOWED = np.tile(np.arange(GREY.shape[1]) > 320, (GREY.shape[0], 1))
EVERYTHING = np.s_[:]
NO_GPU = "has no CUDA support|no NVIDIA driver|driver is too old|driver sees no device"

# It spins for some tenths of a second before it copies.
LATE_COPY = """
extern "C" __global__ void late_copy(unsigned char *to, const unsigned char *from, int size)
{
    for (long long start = clock64(); clock64() - start < 500000000;) {}
    for (int i = threadIdx.x; i < size; i += blockDim.x) to[i] = from[i];
}
"""


@pytest.fixture(scope="module")
def gpu_engine():
    try:
        opened = Engine(backend="cuda", gpu_memory="1GiB")
    except ServerError as error:
        if os.environ.get("CORNERD_REQUIRE_GPU") or not re.search(NO_GPU, error.detail):
            raise
        pytest.skip(f"no GPU: {error}")
    with opened:
        yield opened


@pytest.fixture
def torch(gpu_engine):
    return pytest.importorskip("torch")  # noqa: TID251 (CI has no GPU to use it on.)


@pytest.fixture
def cupy(gpu_engine):
    return pytest.importorskip("cupy")  # noqa: TID251 (CI has no GPU to use it on.)


@pytest.fixture(params=["torch", "cupy"])
def upload(request):
    module = request.getfixturevalue(request.param)
    if request.param == "cupy":
        return module.asarray
    return lambda array: module.from_numpy(array).cuda()


def assert_same_features(found, wanted):
    assert len(wanted) > 20
    for name, value in vars(wanted).items():
        np.testing.assert_array_equal(getattr(found, name), value, name)


@pytest.mark.parametrize(
    ("array", "view"),
    [
        (GREY, EVERYTHING),
        (GREY, np.s_[..., None]),
        (GREY, np.s_[13:400, 7:602]),
        (GREY, np.s_[::2]),
        (BGR, EVERYTHING),
        (BGR, np.s_[13:400, 7:602]),
        (BGRA, EVERYTHING),
        (BGRA, np.s_[1::2, 5:]),
    ],
)
@pytest.mark.parametrize("keywords", [{}, {"detector": "orb"}, {"upsample": 2}])
def test_a_tensor_gives_what_its_array_gives(gpu_engine, upload, array, view, keywords):
    found = gpu_engine.features(upload(array)[view], **keywords)
    assert_same_features(found, gpu_engine.features(array[view], **keywords))


def test_the_cpu_agrees(gpu_engine, upload):
    with Engine(backend="cpu") as cpu:
        assert_same_features(gpu_engine.features(upload(BGR)), cpu.features(BGR))


@pytest.mark.parametrize("array", [GREY, BGR, BGRA], ids=["grey", "BGR", "BGRA"])
@pytest.mark.parametrize("keywords", [{}, {"color": True}, {"filter": "blue"}, {"draw": True}])
def test_a_tensors_picture(gpu_engine, upload, array, keywords):
    found = gpu_engine.image(upload(array)[3:, 5:], **keywords)
    np.testing.assert_array_equal(found, gpu_engine.image(array[3:, 5:], **keywords))


@pytest.mark.parametrize("array", [GREY, BGR, BGRA], ids=["grey", "BGR", "BGRA"])
def test_a_uint16_tensor_goes_through_its_range(gpu_engine, upload, array):
    deep = upload(array.astype(np.uint16) * 16)[3:, 5:]
    found = gpu_engine.features(deep, range=(0, 4080), equalize="clahe")
    assert_same_features(found, gpu_engine.features(array[3:, 5:], equalize="clahe"))
    with pytest.warns(CornerdWarning, match="narrow-range"):
        gpu_engine.features(deep)


def test_a_filter_sees_the_channels_in_order(gpu_engine, upload):
    found = gpu_engine.features(upload(BGR), filter="red")
    assert_same_features(found, gpu_engine.features(BGR, filter="red"))


def test_reversed_channels_are_read_where_they_lie(gpu_engine, cupy):
    rgb = cupy.asarray(np.array(PHOTO))
    np.testing.assert_array_equal(gpu_engine.image(rgb[..., ::-1], color=True), BGR)


@pytest.mark.parametrize("mask", [ALLOWED, ALLOWED.view(np.uint8)], ids=["bool", "uint8"])
def test_a_mask_may_be_a_tensor(gpu_engine, upload, mask):
    wanted = gpu_engine.features(GREY, mask=mask)
    for image in GREY, upload(GREY):
        assert_same_features(gpu_engine.features(image, mask=upload(mask)), wanted)


def test_other_methods_take_tensors(gpu_engine, upload):
    shifted = np.roll(GREY, 9, axis=1)
    found = gpu_engine.match(upload(GREY), upload(shifted), model="homography")
    wanted = gpu_engine.match(GREY, shifted, model="homography")
    np.testing.assert_array_equal(found.matches, wanted.matches)
    np.testing.assert_array_equal(found.model.matrix, wanted.model.matrix)
    dense = gpu_engine.dense(upload(BGR), stride=4)
    np.testing.assert_array_equal(dense, gpu_engine.dense(BGR, stride=4))


def test_a_large_tensor(gpu_engine, upload):
    large = np.tile(GREY, (6, 5))
    assert_same_features(gpu_engine.features(upload(large)), gpu_engine.features(large))


@pytest.mark.parametrize("side_stream", [True, False])
def test_a_call_waits_for_the_producers_stream(gpu_engine, cupy, side_stream):
    source, frame = cupy.asarray(GREY), cupy.zeros(GREY.shape, np.uint8)
    late_copy = cupy.RawKernel(LATE_COPY, "late_copy")
    late_copy.compile()
    wanted = gpu_engine.features(GREY)
    cupy.cuda.Device().synchronize()
    with cupy.cuda.Stream(non_blocking=True) if side_stream else cupy.cuda.Stream.null:
        late_copy((1,), (256,), (frame, source, np.int32(GREY.size)))
        assert_same_features(gpu_engine.features(frame), wanted)


def test_a_call_waits_for_torchs_default_stream(gpu_engine, torch):
    source = torch.from_numpy(GREY).cuda()
    frame, wanted = torch.zeros_like(source), gpu_engine.features(GREY)
    torch.cuda._sleep(500_000_000)
    assert_same_features(gpu_engine.features(frame.copy_(source)), wanted)


def test_what_cannot_be_read_is_refused(gpu_engine, upload):
    with pytest.raises(ValueError, match="float32, but must be uint8"):
        gpu_engine.features(upload(GREY.astype(np.float32)))
    with pytest.raises(ValueError, match="channels last"):
        gpu_engine.features(upload(BGR.transpose(2, 0, 1).copy()))
    with pytest.raises(ValueError, match="contiguous"):
        gpu_engine.features(upload(GREY)[:, ::2])
    with pytest.raises(TypeError, match="only an Engine"):
        Client("127.0.0.1:0").features(upload(GREY))


def test_a_host_address_is_refused_and_harms_nothing(gpu_engine, upload):
    with pytest.raises(ServerError) as raised:
        gpu_engine.features(SimpleNamespace(__cuda_array_interface__=GREY.__array_interface__))
    assert raised.value.kind == "bad-request"
    assert_same_features(gpu_engine.features(upload(GREY)), gpu_engine.features(GREY))


def test_the_manuals_example(gpu_engine, torch):
    page = (Path(__file__).resolve().parents[2] / "docs/python.md").read_text()
    (code,) = re.findall(r"^```py\n(.*?)^```$", page, re.MULTILINE | re.DOTALL)
    names = {"engine": gpu_engine, "rgb": torch.from_numpy(np.array(PHOTO)).permute(2, 0, 1).cuda()}
    exec(code, names)
    assert_same_features(names["found"], gpu_engine.features(BGR))


def test_torch_still_works_afterwards(torch):
    frame = torch.from_numpy(GREY).cuda()
    with Engine(backend="cuda", gpu_memory="256MiB") as engine:
        assert len(engine.features(frame, max_corners=7)) == 7
    assert frame.sum().item() == GREY.sum()
    ones = torch.ones(64, 64, device="cuda")
    assert (ones @ ones).mean().item() == 64
