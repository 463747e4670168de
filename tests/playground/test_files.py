"""Each file that the playground is given finds its place."""

import io
import struct

import cv2
import numpy as np
import pytest

from playground_page import CAMERA, HEIGHT, RIG, WIDTH, expect


def saved(save, *arrays, **named):
    file = io.BytesIO()
    save(file, *arrays, **named)
    return file.getvalue()


def test_a_good_photo_replaces_any_bad_file(playground, photos, sample_photo):
    bad_files = {
        "moving.gif": b"GIF89a" + bytes(64),
        "cut.jpg": sample_photo.read_bytes()[:3000],
        "empty.png": b"",
        "notes.txt": b"Buy milk.",
        "page.jpg": b"<h1>404</h1> 1 2 3 4",
        "paper.pdf": b"%PDF-1.7 1 0 obj 2 0 obj",
        "archive.zip": b"PK\3\4" + bytes(64),
        "mask.png": b"nothing",
    }
    for name, content in bad_files.items():
        playground.drop(playground.write(name, content))
        expect(playground.alert).to_contain_text(name)
        playground.drop(photos[0])
        assert playground.files() == {"Photo": photos[0].name}
        assert playground.alert.is_hidden()
        playground.press("Remove Photo")

    # Either of a pair is replaced, also before the server has refused it.
    for first, second in [("cut.jpg", photos[0].name), (photos[0].name, "cut.jpg")]:
        playground.go_to("Match")
        playground.drop(playground.folder / first, on="Photo A")
        playground.drop(playground.folder / second, on="Photo B", settles=False)
        playground.drop(photos[1])
        assert set(playground.files().values()) == {photos[0].name, photos[1].name}
        expect(playground.summary).to_contain_text("matches")


def test_a_file_that_has_left_the_disk_is_named_and_replaced(playground, photos):
    playground.page.locator("#chooser").set_input_files(photos[0])
    expect(playground.summary).to_contain_text("corners")
    photos[0].unlink()
    playground.set(equalize="global")
    expect(playground.alert).to_contain_text(f"{photos[0].name} cannot be read")
    playground.drop(photos[1])
    assert playground.files() == {"Photo": photos[1].name}


def test_a_file_past_the_limit_is_named_and_replaced(playground, start_server, photos):
    playground.open(start_server("--max-body-bytes", "300000").url)
    playground.drop(playground.write("huge.png", photos[0].read_bytes() + bytes(500000)))
    expect(playground.alert).to_contain_text("huge.png")
    expect(playground.alert).to_contain_text("--max-body-bytes")
    playground.drop(photos[0])
    assert playground.files() == {"Photo": photos[0].name}


def test_a_calibration_of_any_kind_goes_to_its_own_place(playground, photos, tmp_path):
    matrix, terms = (
        np.array([[400, 0, 159.5], [0, 400, 119.5], [0, 0, 1]]),
        np.array([-0.2, 0, 0, 0]),
    )
    storage = cv2.FileStorage(".xml", cv2.FILE_STORAGE_WRITE | cv2.FILE_STORAGE_MEMORY)
    storage.write("camera_matrix", matrix)
    storage.write("distortion_coefficients", terms[None])
    kinds = {
        "camera.yaml": CAMERA,
        "no-suffix": CAMERA,
        "notepad.txt": CAMERA.encode("utf-16"),
        "cameras.txt": "1 SIMPLE_RADIAL 320 240 400 160 120 -0.2\n",
        "cameras.bin": struct.pack("<QIiQQ4d", 1, 1, 2, WIDTH, HEIGHT, 400, 160, 120, -0.2),
        "camera.xml": storage.releaseAndGetString(),
        "camera.npz": saved(np.savez_compressed, mtx=matrix, dist=terms),
        "lens.npy": saved(np.save, np.dstack(np.mgrid[:HEIGHT, :WIDTH][::-1]) * np.float32(0.9)),
    }
    playground.drop(photos[0])
    for name, content in kinds.items():
        playground.drop(playground.write(name, content))
        assert playground.files() == {"Photo": photos[0].name, "Calibration": name}
        assert f"camera=@{name}" in playground.command(), playground.alert.inner_text()


def test_a_calibration_may_come_first_or_with_its_pair(playground, photos):
    playground.drop(playground.write("camera.yaml", CAMERA))
    playground.drop(photos[0])
    assert playground.files() == {"Photo": photos[0].name, "Calibration": "camera.yaml"}
    playground.drop(playground.folder / "camera.yaml", *photos[:2])
    assert playground.job() == "Match"
    playground.go_to("Corners")
    playground.drop(photos[1], playground.write("rig.yaml", RIG), photos[0])
    assert playground.job() == "Depth"
    assert list(playground.files().values()) == [photos[0].name, photos[1].name, "rig.yaml"]


def test_a_calibration_outlasts_the_sample_that_it_was_dropped_on(playground, photos):
    playground.press("Rocket")
    playground.drop(playground.write("camera.yaml", CAMERA))
    playground.drop(photos[0])
    assert playground.files() == {"Photo": photos[0].name, "Calibration": "camera.yaml"}


def test_a_refused_calibration_or_mask_is_left_out_and_said_to_be(playground, photos, tmp_path):
    playground.drop(photos[0], playground.write("prices.csv", "1,2\n3,4\n5,6\n"))
    expect(playground.alert).to_contain_text("This result is without the calibration")
    expect(playground.alert).to_contain_text("prices.csv")
    expect(playground.summary).to_contain_text("corners")
    playground.drop(playground.write("camera.yaml", CAMERA))
    expect(playground.alert).to_be_hidden()
    cv2.imwrite(str(tmp_path / "mask.png"), np.eye(50, dtype=np.uint8))
    playground.drop(tmp_path / "mask.png")
    expect(playground.alert).to_contain_text("This result is without the mask")
    expect(playground.page.locator(".slot.refused")).to_contain_text("mask.png")
    assert "camera=@camera.yaml" in playground.command()


@pytest.mark.parametrize("comes_with_photo", [False, True])
def test_a_mask_goes_to_its_own_place(playground, photos, tmp_path, comes_with_photo):
    allowed = np.mgrid[:HEIGHT, :WIDTH][1] >= 160
    masks = {
        "a.pgm": allowed.astype(np.uint16),
        "sky.png": allowed.astype(np.uint8) * 255,
        "label_mask.png": (allowed * np.arange(1, HEIGHT + 1)[:, None]).astype(np.uint8),
    }
    playground.drop(photos[0])
    for name, samples in masks.items():
        cv2.imwrite(str(tmp_path / name), samples)
        playground.drop(tmp_path / name, *photos[:comes_with_photo])
        assert playground.files() == {"Photo": photos[0].name, "Mask": name}
        assert min(x for x, _ in playground.run_curl()["corners"]) >= 160


def test_a_chessboard_is_a_photo_and_a_slot_has_the_last_word(playground, photos, tmp_path):
    board = np.kron(np.indices((6, 8)).sum(axis=0) % 2, np.full((40, 40), 255)).astype(np.uint8)
    cv2.imwrite(str(tmp_path / "board.png"), board)
    playground.drop(tmp_path / "board.png")
    assert playground.files() == {"Photo": "board.png"}
    playground.press("Rocket")
    playground.drop(tmp_path / "board.png")
    assert playground.files() == {"Photo": "board.png"}
    playground.drop(photos[0], on="Mask")
    playground.drop(photos[1], on="Photo")
    assert playground.files() == {"Photo": photos[1].name, "Mask": photos[0].name}


def test_the_drop_area_takes_clicks_and_a_photo_ends_a_sample(playground, photos):
    with playground.page.expect_file_chooser() as chooser:
        playground.page.locator("#stage").click(position={"x": 30, "y": 30})
    chooser.value.set_files(photos[0])
    expect(playground.summary).to_contain_text("in 320 by 240")
    playground.press("Rocket, with SIFT")
    playground.drop(photos[1])
    assert playground.files() == {"Photo": photos[1].name}
    assert playground.run_curl()["detector"] == "shi-tomasi"


def test_awkward_names_stay_text_in_the_page_and_the_command(playground, photos):
    names = ["<img src=x> it's $HOME.png", 'a,b;type="c"\\é.png']
    for name, photo in zip(names, photos, strict=False):
        playground.drop(playground.write(name, photo.read_bytes()))
        assert "status" not in playground.run_curl()
    assert list(playground.files().values()) == names
    playground.drop(playground.write("<img src=y>.jpg", "nothing"))
    expect(playground.alert).to_contain_text("<img src=y>.jpg")
    assert playground.page.locator("main img").count() == 0


def test_a_pair_with_one_name_gets_folders_in_the_command(playground, photos):
    playground.go_to("Stereo")
    for side, photo in zip(["left", "right"], photos, strict=False):
        (playground.folder / side).mkdir()
        playground.drop(playground.write(f"{side}/0.png", photo.read_bytes()))
    assert np.median(playground.run_curl()["disparities"]) > 1
