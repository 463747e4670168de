"""The playground in headless Chromium. CORNERD_SCREENSHOTS=folder keeps a picture of each test."""

import json
import os
import shutil
import subprocess
from pathlib import Path
from urllib.parse import urlencode

import cv2
import numpy as np
import pytest
import urllib3

from processes import HANG_SECONDS, require, require_module

playwright = require_module("playwright.sync_api")
expect = playwright.expect
expect.set_options(timeout=HANG_SECONDS * 250)

MARKED_PIXELS = """() => {
    const canvas = document.querySelector("canvas");
    const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
    const marks = [];
    for (let i = 0; i < data.length; i += 4) {
        if (data[i + 1] - data[i] < 100 || data[i + 1] - data[i + 2] < 25) continue;
        marks.push([(i / 4 % canvas.width + 0.5) / canvas.width,
                    (Math.floor(i / 4 / canvas.width) + 0.5) / canvas.height]);
    }
    return marks;
}"""

DROP = """([name, bytes]) => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([new Uint8Array(bytes)], name));
    const drop = new DragEvent("drop", { dataTransfer, bubbles: true });
    document.querySelector("#stage").dispatchEvent(drop);
}"""


@pytest.fixture(scope="module")
def browser():
    chromium = require("chromium")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium)


@pytest.fixture
def page(browser, url, request):
    """Each test also proves that no script fails, and that nothing is loaded from elsewhere."""
    page = browser.new_page(viewport={"width": 1280, "height": 800})
    faults, addresses = [], []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("request", lambda sent: addresses.append(sent.url))
    page.goto(url)
    yield page
    if folder := os.environ.get("CORNERD_SCREENSHOTS"):
        page.screenshot(path=Path(folder, f"{request.node.name}.png"), full_page=True)
    page.close()
    assert not faults
    assert all(address.startswith("http://127.0.0.1:") for address in addresses)


@pytest.fixture
def turned_photo(sample_photo, tmp_path):
    photo = cv2.imread(str(sample_photo))
    height, width = photo.shape[:2]
    turn = cv2.getRotationMatrix2D((width / 2, height / 2), 12, 1.25)
    cv2.imwrite(str(tmp_path / "turned.jpg"), cv2.warpAffine(photo, turn, (width, height)))
    return tmp_path / "turned.jpg"


def settle(page):
    expect(page.locator("#result")).to_have_attribute("aria-busy", "false")


def drop(page, *files):
    for file in files:
        page.evaluate(DROP, [file.name, list(file.read_bytes())])
    settle(page)


def run_curl(page, folder):
    require("curl")
    command = page.locator("#curl").inner_text()
    return json.loads(subprocess.check_output(command, shell=True, cwd=folder))


def test_a_photo_shows_its_corners_timings_and_a_command_that_agrees(page, sample_photo):
    drop(page, sample_photo)
    reply = run_curl(page, sample_photo.parent)
    expect(page.locator("#summary")).to_have_text(
        f"{reply['count']:,} corners in 640 by 427 pixels"
    )
    expect(page.locator("#timings dd").first).to_contain_text(" ms")


def test_a_mark_is_centred_on_its_corner(page, sample_photo):
    drop(page, sample_photo)
    page.get_by_label("upsample").select_option("2")
    page.get_by_label("max_corners", exact=True).fill("1")
    settle(page)
    (corner,) = run_curl(page, sample_photo.parent)["corners"]
    marks = np.array(page.evaluate(MARKED_PIXELS)) * (640, 427) - 0.5
    assert marks.mean(axis=0) == pytest.approx(corner, abs=0.75)


def test_a_second_photo_shows_matches(page, sample_photo, turned_photo):
    shutil.copy(sample_photo, turned_photo.parent)
    drop(page, sample_photo, turned_photo)
    page.get_by_label("model").select_option("homography")
    settle(page)
    reply = run_curl(page, turned_photo.parent)
    expect(page.locator("#summary")).to_contain_text(f"{len(reply['matches']):,} matches")
    expect(page.locator("#summary")).to_contain_text(f"{sum(reply['model']['inliers']):,} fit")


def test_the_defaults_shown_are_the_servers(page, sample_photo, turned_photo, url):
    def check(route, **request):
        shown = page.locator(".setting:visible [id]").evaluate_all(
            "all => all.map(c => [c.id, c.type === 'checkbox' ? String(c.checked) : c.value])"
        )
        query = urlencode([(name, value) for name, value in shown if value != "none"])
        explicit = urllib3.request("POST", f"{url}{route}?{query}", **request)
        assert explicit.json() == run_curl(page, turned_photo.parent)

    shutil.copy(sample_photo, turned_photo.parent)
    a, b = sample_photo.read_bytes(), turned_photo.read_bytes()
    drop(page, sample_photo)
    for detector in ("harris", "fast", "orb", "sift", "shi-tomasi"):
        page.get_by_label("detector").select_option(detector)
        settle(page)
        check("/v1/features", body=a)
    page.get_by_text("Reset to defaults").click()
    drop(page, turned_photo)
    check("/v1/match", fields={"a": ("a", a), "b": ("b", b)})


def test_a_new_detector_and_a_changed_default_need_no_edit(page, url):
    table = urllib3.request("GET", f"{url}/v1/options").json()
    table["detectors"]["blobs"] = {"defaults": {"min_distance": 4}, "uses": ["octaves"]}
    for options in table["routes"]["features"], table["routes"]["match"]:
        options["detector"]["choices"].append("blobs")
        options["max_corners"]["default"] = 750
        options["octaves"] = {"type": "integer", "minimum": 2, "maximum": 9, "default": 5}
    page.route("**/v1/options", lambda route: route.fulfill(json=table))
    page.reload()
    expect(page.locator("#max_corners")).to_have_value("750")
    expect(page.locator("#octaves")).to_be_hidden()
    page.get_by_label("detector").select_option("blobs")
    expect(page.locator("#min_distance")).to_have_value("4")
    expect(page.locator("#octaves")).to_have_value("5")
    expect(page.get_by_label("octaves slider")).to_be_visible()
    expect(page.get_by_label("octaves slider")).to_have_attribute("max", "9")
    expect(page.locator("#quality")).to_be_hidden()


def test_awkward_names_stay_text_in_the_page_and_the_command(page, sample_photo, tmp_path):
    names = ["<img src=x> it's $HOME.jpg", 'a,b;type="c"\\é.jpg']
    for name in names:
        drop(page, Path(shutil.copy(sample_photo, tmp_path / name)))
        assert "status" not in run_curl(page, tmp_path)
    assert page.locator(".slot span").all_inner_texts() == names
    assert page.locator("img").count() == 0


def test_a_narrow_range_is_warned_of_until_a_range_is_chosen(page, sample_photo, tmp_path):
    samples = cv2.imread(str(sample_photo), cv2.IMREAD_GRAYSCALE)[::4, ::4].astype(np.uint16) * 4
    cv2.imwrite(str(tmp_path / "thermal.png"), samples)
    drop(page, tmp_path / "thermal.png")
    expect(page.locator("#warnings")).to_contain_text("range=auto")
    expect(page.locator("#tiles")).to_be_hidden()
    with page.expect_request(lambda sent: "v1/image" in sent.url and "range=auto" in sent.url):
        page.get_by_label("range").select_option("auto")
    page.get_by_label("equalize").select_option("clahe")
    settle(page)
    expect(page.locator("#warnings")).to_be_hidden()
    expect(page.locator("#tiles")).to_have_value("8x8")


def test_errors_are_shown_as_text_and_clear_again(page, sample_photo, tmp_path):
    (tmp_path / "moving.gif").write_bytes(b"GIF89a" + bytes(64))
    drop(page, tmp_path / "moving.gif")
    expect(page.get_by_role("alert")).to_contain_text("GIF")
    page.get_by_label("Remove photo A").click()
    drop(page, sample_photo)
    expect(page.get_by_role("alert")).to_be_hidden()
    page.get_by_label("quality", exact=True).fill("7")
    expect(page.get_by_role("alert")).to_contain_text("quality")
    expect(page.locator("canvas")).to_be_hidden()


def test_the_keyboard_is_enough(page, sample_photo):
    def tab_to(control):
        for _ in range(20):
            page.keyboard.press("Tab")
            if control.evaluate("control => control === document.activeElement"):
                return
        pytest.fail("Tab never reached the control")

    with page.expect_file_chooser() as chooser:
        tab_to(page.get_by_label("Choose a photo"))
        page.keyboard.press("Space")
    chooser.value.set_files(sample_photo)
    tab_to(page.get_by_label("max_corners slider"))
    page.keyboard.press("Home")
    page.keyboard.press("ArrowRight")
    expect(page.locator("#summary")).to_contain_text("20 corners in")


def test_a_narrow_screen_needs_no_sideways_scrolling(page, sample_photo, turned_photo):
    page.set_viewport_size({"width": 340, "height": 700})
    drop(page, sample_photo, turned_photo)
    assert page.evaluate("document.documentElement.scrollWidth") <= 340
    canvas = page.locator("canvas").bounding_box()
    assert 300 < canvas["width"] < canvas["height"]


def test_a_locked_server_asks_for_its_key(page, start_server, sample_photo, tmp_path):
    (tmp_path / "key").write_text("open-sesame-0123456789\n")
    page.goto(start_server("--api-key-file", tmp_path / "key").url)
    expect(page.get_by_role("alert")).to_contain_text("401")
    page.get_by_label("API key").fill("open-sesame-0123456789")
    page.keyboard.press("Enter")
    drop(page, sample_photo)
    expect(page.locator("#summary")).to_contain_text("corners in")
    assert "sesame" not in page.locator("#curl").inner_text()
