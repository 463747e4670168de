"""The parameters, the viewer and the webcam, with a mouse, a keyboard and a phone's screen."""

import re
from urllib.parse import urlencode

import numpy as np
import pytest
import urllib3

from playground_page import expect

WATCH_STREAMS = """
    const ask = navigator.mediaDevices.getUserMedia.bind(navigator.mediaDevices);
    window.streams = [];
    navigator.mediaDevices.getUserMedia = async (wish) => {
        const stream = await ask(wish);
        streams.push(stream);
        await window.answer;
        return stream;
    };
"""


def test_the_defaults_shown_are_the_servers(playground, photos, url):
    def check(route, **request):
        shown = playground.page.locator(".setting:not([hidden]) [aria-describedby]").evaluate_all(
            "all => all.map(c => [c.labels[0].textContent,"
            "  c.type === 'checkbox' ? String(c.checked) : c.value])"
        )
        query = urlencode([(name, value) for name, value in shown if value])
        explicit = urllib3.request("POST", f"{url}/v1/{route}?{query}", **request)
        assert explicit.json() == playground.run_curl()

    a, b = (photo.read_bytes() for photo in photos[:2])
    playground.drop(photos[0])
    for detector in ("harris", "fast", "orb", "sift"):
        playground.set(detector=detector)
        check("features", body=a)
    playground.press("Reset")
    assert "?" not in playground.command()
    playground.drop(photos[1])
    for job in ("Match", "Track"):
        playground.go_to(job)
        check(job.lower(), fields={"a": ("a", a), "b": ("b", b)})
    assert playground.control("levels").input_value() == "5"
    assert "sift" not in playground.control("detector").inner_text()


def test_a_new_detector_parameter_or_default_needs_no_edit(playground, page, url):
    table = urllib3.request("GET", f"{url}/v1/options").json()
    table["detectors"]["blobs"] = {
        "defaults": {"min_distance": 4},
        "uses": ["octaves"],
        "ignores": [],
    }
    options = table["routes"]["features"]
    options["detector"]["choices"].append("blobs")
    options["max_corners"]["default"] = 750
    options["octaves"] = {"type": "integer", "minimum": 2, "maximum": 9, "default": 5}
    spec = urllib3.request("GET", f"{url}/openapi.json").json()
    spec["components"]["parameters"]["detector"]["schema"]["enum"].append("blobs")
    described = {"name": "octaves", "description": "Of <i>`blobs`.", "schema": {}}
    spec["paths"]["/v1/features"]["post"]["parameters"].append(described)
    page.route("**/v1/options", lambda route: route.fulfill(json=table))
    page.route("**/openapi.json", lambda route: route.fulfill(json=spec))
    playground.open(url)
    expect(playground.control("max_corners")).to_have_value("750")
    playground.set(detector="blobs")
    expect(playground.control("min_distance")).to_have_value("4")
    expect(playground.control("octaves")).to_have_value("5")
    expect(playground.control("octaves slider")).to_have_attribute("max", "9")
    expect(playground.control("quality")).to_be_hidden()
    playground.press("About octaves")
    expect(page.locator(".hint:visible")).to_have_text("Of <i>blobs. It is a number from 2 to 9.")
    playground.set(detector="fast")
    expect(playground.control("octaves")).to_be_hidden()


def test_every_parameter_of_every_job_has_a_hint(playground, page):
    for job in page.locator("#jobs a").all_inner_texts():
        playground.go_to(job)
        hints = page.locator(".hint").all_text_contents()
        assert len(hints) > 10
        assert all(hint and not hint.startswith(("It is a number", "As for")) for hint in hints)


def test_a_wrong_value_is_explained_until_it_is_mended(playground, photos):
    playground.drop(photos[0])
    playground.set(quality=7)
    expect(playground.alert).to_contain_text("quality is '7'")
    expect(playground.canvas).to_be_hidden()
    playground.set(quality=0.1, grid="<img src=x>")
    expect(playground.alert).to_contain_text("<img src=x>")
    playground.set(grid="")
    expect(playground.alert).to_be_hidden()


def test_a_slow_reply_does_not_hold_up_or_overwrite_a_newer_one(playground, page, photos):
    playground.drop(photos[0])
    held = []
    page.route(re.compile("max_corners=7$"), lambda route: held.append(route))
    with page.expect_request(re.compile("max_corners=7$")):
        playground.control("max_corners").fill("7")
    playground.set(max_corners=9)
    held[0].continue_()
    playground.download("npz")  # by its end, the old reply would have come
    expect(playground.summary).to_contain_text("9 corners")


def test_zooming_keeps_the_pixel_under_the_pointer_and_dragging_pans(playground, page, photos):
    playground.go_to("Depth")
    playground.drop(*photos[:2])
    whole = playground.drawn()
    playground.point_at(200, 100)
    for _ in range(4):
        page.mouse.wheel(0, -120)
    assert not np.array_equal(playground.drawn(), whole)
    expect(playground.readout).to_contain_text("x 200, y 100")
    page.mouse.down()
    playground.point_at(150, 140)
    page.mouse.up()
    playground.drawn()
    expect(playground.readout).to_contain_text("x 200, y 100")
    playground.point_at(200, 140)
    expect(playground.readout).to_contain_text("x 210, y 100")
    playground.press("Fit")
    assert np.array_equal(playground.drawn(), whole)


def test_the_keyboard_is_enough(playground, page, photos):
    def tab_to(control):
        for _ in range(30):
            page.keyboard.press("Tab")
            if control.evaluate("control => control === document.activeElement"):
                return
        pytest.fail("Tab never reached the control")

    with page.expect_file_chooser() as chooser:
        tab_to(playground.slot("Photo").get_by_role("button"))
        page.keyboard.press("Space")
    chooser.value.set_files(photos[0])
    expect(playground.summary).to_contain_text("corners")
    tab_to(playground.control("max_corners slider"))
    page.keyboard.press("Home")
    page.keyboard.press("ArrowRight")
    expect(playground.summary).to_contain_text("20 corners in")
    tab_to(playground.canvas)
    whole = playground.drawn()
    page.keyboard.press("ArrowUp")
    expect(playground.readout).to_contain_text("x 1")
    page.keyboard.press("+")
    assert not np.array_equal(playground.drawn(), whole)
    page.keyboard.press("0")
    assert np.array_equal(playground.drawn(), whole)


def test_a_phone_needs_no_sideways_scrolling_in_either_scheme(playground, page, photos, url):
    page.set_viewport_size({"width": 320, "height": 700})
    playground.drop(*photos[:2])
    canvas = playground.canvas.bounding_box()
    assert 280 < canvas["width"] < canvas["height"]
    for job in page.locator("#jobs a").all_inner_texts():
        playground.go_to(job)
        assert page.evaluate("document.documentElement.scrollWidth") <= 320, job
    page.goto(f"{url}/api")
    page.locator("summary").first.click()
    assert page.evaluate("document.documentElement.scrollWidth") <= 320
    for scheme, is_bright in [("light", True), ("dark", False)]:
        page.emulate_media(color_scheme=scheme)
        colour = page.evaluate("getComputedStyle(document.body).backgroundColor")
        assert (int(re.search(r"\d+", colour)[0]) > 128) == is_bright


def test_the_webcam_is_tracked_and_stops_when_it_is_left(playground, page, photos):
    def start():
        playground.go_to("Track")
        page.get_by_role("button", name="Use the webcam", exact=True).click()
        expect(playground.summary).to_have_text(re.compile(r"Webcam: \d\d+ points followed"))
        assert page.evaluate("streams.at(-1).active")

    page.context.grant_permissions(["camera"])
    page.evaluate(f"() => {{{WATCH_STREAMS}}}")
    hide = """Object.defineProperty(document, "hidden", { value: true });
              document.dispatchEvent(new Event("visibilitychange"))"""
    for leave in (
        lambda: playground.press("Stop the webcam"),
        lambda: playground.go_to("Depth"),
        lambda: playground.drop(photos[0]),
        lambda: page.evaluate(hide),
    ):
        start()
        leave()
        assert not page.evaluate("streams.at(-1).active")

    # The user may also leave while the browser still asks.
    page.evaluate("() => { window.answer = new Promise((allow) => (window.allow = allow)); }")
    playground.press("Use the webcam")
    playground.go_to("Corners")
    page.wait_for_function("() => streams.length === 5")
    page.evaluate("allow()")
    assert not page.evaluate("streams.at(-1).active")


def test_a_webcam_that_cannot_be_had_says_why(playground, page):
    page.context.grant_permissions([])
    playground.go_to("Track")
    playground.press("Use the webcam")
    expect(playground.alert).to_contain_text("not allowed to use the webcam")
    page.evaluate("Object.defineProperty(window, 'isSecureContext', { value: false })")
    playground.press("Use the webcam")
    expect(playground.alert).to_contain_text("HTTPS or localhost")
