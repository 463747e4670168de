"""What a user does in the playground, and what they see."""

import base64
import json
import mimetypes
import subprocess

import cv2
import numpy as np

from processes import HANG_SECONDS, require, require_module

playwright = require_module("playwright.sync_api")
expect = playwright.expect
expect.set_options(timeout=HANG_SECONDS * 500)

WIDTH, HEIGHT = 320, 240
STEP = 8
FOCAL, BASELINE = 400, 0.1
CAMERA = f"""camera_matrix: [{FOCAL}, 0, 159.5, 0, {FOCAL}, 119.5, 0, 0, 1]
distortion_coefficients: [-0.2, 0, 0, 0]
"""
RIG = f"""P1: [{FOCAL}, 0, 159.5, 0, 0, {FOCAL}, 119.5, 0, 0, 0, 1, 0]
P2: [{FOCAL}, 0, 159.5, {-FOCAL * BASELINE}, 0, {FOCAL}, 119.5, 0, 0, 0, 1, 0]
"""

DROP = """(target, files) => {
    const dataTransfer = new DataTransfer();
    for (const [name, type, content] of files) {
        const bytes = Uint8Array.from(atob(content), (letter) => letter.charCodeAt());
        dataTransfer.items.add(new File([bytes], name, { type: type ?? "" }));
    }
    target.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
}"""

DRAWN = """async (canvas) => {
    await new Promise(requestAnimationFrame);
    return canvas.toDataURL().split(",")[1];
}"""


class Playground:
    """Its files, downloads and commands are in `folder`."""

    def __init__(self, page, folder):
        self.page, self.folder = page, folder
        self.summary, self.readout = page.locator("#summary"), page.locator("#readout")
        self.canvas, self.alert = page.locator("#picture"), page.get_by_role("alert")

    def open(self, url):
        self.page.goto(url)
        self.settle()

    def settle(self):
        expect(self.page.locator("#result")).to_have_attribute("aria-busy", "false")

    def write(self, name, content):
        path = self.folder / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def drop(self, *paths, on=None, settles=True):
        files = [
            [path.name, mimetypes.guess_type(path)[0], base64.b64encode(path.read_bytes()).decode()]
            for path in paths
        ]
        (self.slot(on) if on else self.page.locator("#stage")).evaluate(DROP, files)
        if settles:
            self.settle()

    def slot(self, label):
        return self.page.locator(".slot", has=self.page.get_by_text(label, exact=True))

    def files(self):
        """The filled slots' texts, by their labels."""
        texts = self.page.locator(".slot.filled :is(b, span)").all_text_contents()
        return dict(zip(texts[::2], texts[1::2], strict=True))

    def job(self):
        return self.page.locator("[aria-current]").inner_text()

    def go_to(self, job):
        self.page.get_by_role("link", name=job, exact=True).click()
        expect(self.page.locator("[aria-current]")).to_have_text(job)
        self.settle()

    def press(self, name):
        self.page.get_by_role("button", name=name, exact=True).click()
        self.settle()

    def control(self, name):
        return self.page.get_by_label(name, exact=True)

    def set(self, **values):
        self.page.locator("details").evaluate("details => details.open = true")
        for name, value in values.items():
            control = self.control(name)
            if control.evaluate("control => control.type") == "select-one":
                control.select_option(str(value))
            else:
                control.fill(str(value))
                control.blur()
            self.settle()

    def download(self, name):
        with self.page.expect_download() as started:
            self.page.get_by_role("button", name=name, exact=True).click()
        path = self.folder / started.value.suggested_filename
        started.value.save_as(path)
        return path

    def command(self):
        return self.page.locator("#curl").inner_text()

    def run_curl(self):
        """Runs the command as it is shown, and returns what it prints as JSON."""
        require("curl")
        for name in self.page.locator("#made-files:visible button").all_inner_texts():
            self.download(name)
        printed = subprocess.check_output(self.command(), shell=True, cwd=self.folder)
        return json.loads(printed or "null")

    def drawn(self):
        """The canvas as BGRA."""
        file = base64.b64decode(self.canvas.evaluate(DRAWN))
        return cv2.imdecode(np.frombuffer(file, np.uint8), cv2.IMREAD_UNCHANGED)

    def point_at(self, x, y, size=(WIDTH, HEIGHT)):
        """Moves the mouse to a pixel of a lone picture that is not zoomed."""
        box = self.canvas.bounding_box()
        scale = min(box["width"] / size[0], box["height"] / size[1])
        self.page.mouse.move(
            box["x"] + box["width"] / 2 + (x + 0.5 - size[0] / 2) * scale,
            box["y"] + box["height"] / 2 + (y + 0.5 - size[1] / 2) * scale,
        )
