"""The pages as the server sends them: alone, behind a prefix, and with an API key."""

import pytest
import urllib3
import yaml

from playground_page import Playground, expect
from processes import ROOT

RELEASED_FILES = [
    "playground.css",
    "playground.js",
    "dom.js",
    "settings.js",
    "requests.js",
    "result.js",
]


@pytest.fixture(scope="module")
def spec():
    return yaml.safe_load((ROOT / "openapi.yaml").read_text())


def test_the_binary_holds_every_file(url):
    files = {path.name: path.read_bytes() for path in (ROOT / "server/playground").iterdir()}
    assert set(RELEASED_FILES) <= set(files)
    pages = {"index.html": "", "api.html": "api"}
    for name, content in files.items():
        assert urllib3.request("GET", f"{url}/{pages.get(name, name)}").data == content, name
    assert all(b"default-src 'self';" in files[name] for name in pages)


def test_the_json_specification_is_the_yaml_one(url, spec):
    assert urllib3.request("GET", f"{url}/openapi.json").json() == spec


def test_api_opens_a_page_with_every_route_and_schema(playground, page, spec):
    page.get_by_role("link", name="API").click()
    schemas = list(spec["components"]["schemas"])
    expect(page.locator("nav a")).to_have_text([*spec["paths"], *schemas])
    page.locator("#match summary").click()
    ratio = page.locator("#match dt:has-text('ratio') + dd")
    expect(ratio).to_contain_text("number above 0 and at most 1, by default 0.8")
    expect(page.locator("#match pre")).to_contain_text("curl -F a=@a.jpg -F b=@b.jpg http")
    text = page.locator("main").text_content()
    assert not [word for word in ("undefined", "[object", "`") if word in text]
    targets = page.locator("[href^='#']").evaluate_all("all => all.map(a => a.hash.slice(1))")
    assert set(targets) == set(page.locator("section").evaluate_all("all => all.map(s => s.id)"))


def test_the_pages_work_behind_a_prefix(page, url, tmp_path):
    strays = []

    def proxy(route):
        if route.request.url.startswith(f"{url}/vision/"):
            route.continue_(url=route.request.url.replace("/vision/", "/"))
        else:
            strays.append(route.request.url)
            route.abort()

    page.context.route(f"{url}/**", proxy)
    playground = Playground(page, tmp_path)
    playground.open(f"{url}/vision/?from=mail#corners")
    for sample in ("Rocket", "Room"):
        playground.press(sample)
        expect(playground.summary).to_contain_text("corners in")
    assert playground.command().endswith(f"{url}/vision/v1/features")
    page.get_by_role("link", name="API").click()
    expect(page.locator("#features pre")).to_contain_text(f"{url}/vision/v1/features")
    assert not strays


def test_a_locked_server_asks_for_its_key(playground, page, start_server, photos, monkeypatch):
    key = "open-sesame-0123456789"
    server = start_server("--api-key-file", playground.write("key", f"{key}\n"))
    playground.open(server.url)
    playground.drop(photos[0])
    for typed in ("wrong", key):
        expect(playground.alert).to_contain_text("401")
        page.get_by_label("API key").fill(typed)
        page.keyboard.press("Enter")
        playground.settle()
    expect(playground.summary).to_contain_text("corners in")
    assert playground.download("npz").read_bytes().startswith(b"PK")
    assert key not in playground.command()
    monkeypatch.setenv("CORNERD_API_KEY", key)
    assert playground.run_curl()["count"] > 0

    server.stop()
    playground.set(max_corners=5)
    expect(playground.alert).to_contain_text("The server did not answer")


def test_a_proxys_refusal_is_shown_without_its_markup(playground, page, photos):
    refusal = {"status": 502, "content_type": "text/html", "body": "<h1>nginx</h1>"}
    page.route("**/v1/features", lambda route: route.fulfill(**refusal))
    playground.drop(photos[0])
    expect(playground.alert).to_have_text("Bad Gateway (HTTP 502)")
