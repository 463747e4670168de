"""Headless Chromium. CORNERD_SCREENSHOTS=folder keeps a picture of each test."""

import os
from pathlib import Path

import cv2
import numpy as np
import pytest

from playground_page import STEP, Playground, playwright
from processes import HANG_SECONDS, SAMPLE_PHOTO, require

WEBCAM_FRAMES = 30


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    """Its webcam shows the sample photo, sliding sideways.

    It ends with each module, since Playwright's event loop would be in the way of other tests'.
    """
    photo = cv2.imread(str(SAMPLE_PHOTO))
    film = tmp_path_factory.mktemp("webcam") / "film.mjpeg"
    offsets = np.abs(np.arange(WEBCAM_FRAMES) - WEBCAM_FRAMES // 2)
    frames = [cv2.imencode(".jpg", photo[180:420, 150 + x : 470 + x])[1] for x in offsets]
    film.write_bytes(b"".join(frame.tobytes() for frame in frames))
    flags = ["--use-fake-device-for-media-stream", f"--use-file-for-fake-video-capture={film}"]
    flags.append("--disable-gpu")  # An emulated GPU costs more than drawing without one.
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=require("chromium"), args=flags)


@pytest.fixture(scope="module")
def tab(browser):
    """Tests take turns in one tab, since opening it costs more than most of them do."""
    opened = browser.new_page()
    opened.set_default_timeout(HANG_SECONDS * 1000)
    return opened


@pytest.fixture
def page(tab, request):
    """Each test also proves that no script fails, or tries to load anything from elsewhere."""
    faults, addresses = [], []
    listeners = {
        "pageerror": lambda error: faults.append(error.stack),
        "console": lambda said: "Security Policy" in said.text and faults.append(said.text),
        "request": lambda sent: addresses.append(sent.url.removeprefix("blob:")),
    }
    for event, listener in listeners.items():
        tab.on(event, listener)
    tab.set_viewport_size({"width": 1200, "height": 760})
    tab.emulate_media(color_scheme="light")
    yield tab
    if folder := os.environ.get("CORNERD_SCREENSHOTS"):
        tab.screenshot(path=Path(folder, f"{request.node.name}.png"), full_page=True)
    for event, listener in listeners.items():
        tab.remove_listener(event, listener)
    tab.goto("about:blank")
    tab.unroute_all()
    tab.context.unroute_all()
    tab.context.clear_permissions()
    assert not faults
    assert all(address.startswith("http://127.0.0.1:") for address in addresses)


@pytest.fixture
def playground(page, url, tmp_path):
    opened = Playground(page, tmp_path)
    opened.open(url)
    return opened


@pytest.fixture
def photos(tmp_path):
    """Small crops of the sample photo. From each to the next, the scene moves STEP to the left."""
    photo = cv2.imread(str(SAMPLE_PHOTO))
    paths = [tmp_path / f"frame{number}.png" for number in range(8, 12)]
    for i, path in enumerate(paths):
        cv2.imwrite(str(path), photo[187:427, 140 + i * STEP : 460 + i * STEP])
    return paths
