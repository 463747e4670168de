"""A client's folder goes in batches, and each photo has the outcome that it would have alone."""

import json
import signal
import threading

import cv2
import numpy as np
import pytest

import scenes
from cornerd import Client, CornerdWarning, ServerError, batches

COUNT = 60
PICTURES = [scenes.texture(seed, 96, 80) for seed in range(COUNT)]
PROBLEM = {"Content-Type": "application/problem+json", "Retry-After": "0"}


def refusal(status, kind):
    return status, PROBLEM, json.dumps({"type": f"urn:cornerd:{kind}", "detail": kind}).encode()


@pytest.fixture(autouse=True)
def quick_server(monkeypatch):
    """Batches grow however slow this machine is."""
    monkeypatch.setattr(batches, "BATCH_SECONDS", 1e6)


@pytest.fixture
def photos(tmp_path):
    scenes.write_photos(tmp_path, [f"{n}.jpg" for n in range(COUNT)], PICTURES)
    return [tmp_path / f"{n}.jpg" for n in range(COUNT)]


def outline(found):
    if isinstance(found, Exception):
        return type(found), str(found)
    return found.corners.tobytes(), found.descriptors.tobytes(), found.exif_orientation


def assert_as_alone(results, client, photos, **keywords):
    wanted = [(path, outline(client.features_or_error(path, **keywords))) for path in photos]
    assert [(path, outline(found)) for path, found in results] == wanted


def requests_to(server, route, status):
    return server.metrics().get(f'cornerd_requests_total{{route="{route}",status="{status}"}}', 0)


@pytest.mark.parametrize("keywords", [{}, {"calibration": b"1 RADIAL 96 80 90 48 40 0.1 0"}])
def test_bad_photos_stop_no_other_of_their_batch(connect, relay, client, photos, keywords):
    photos[20].write_bytes(photos[20].read_bytes()[:900])
    photos[21].write_bytes(b"")
    photos[30].write_bytes(b"BM is how this text begins")
    photos[31].write_bytes(scenes.jpeg(scenes.texture(0, 120, 90)))
    photos[32].write_text(client.features(photos[0]).to_json())
    photos[40].unlink()
    photos[40].symlink_to("nowhere")
    with connect(relay.url, connections=2) as tested:
        assert_as_alone(tested.folder(photos[0].parent, **keywords), client, photos, **keywords)
    assert "batch" in relay.routes
    assert len(relay.routes) < COUNT / 2


@pytest.mark.parametrize(
    "limit",
    [("--max-batch-images", 3), ("--max-batch-corners", 3500), ("--max-body-bytes", "16KiB")],
    ids=str,
)
def test_batches_keep_within_a_servers_limits(connect, start_server, client, photos, limit):
    server = start_server(*limit)
    with connect(server.url, connections=2) as tested:
        assert_as_alone(tested.folder(photos[0].parent), client, photos)
    assert requests_to(server, "/v1/batch", 200) > 5
    assert requests_to(server, "/v1/batch", 413) == 0


@pytest.mark.parametrize("most_bytes", [5000, 12_000, 40_000])
def test_photos_of_any_size_share_a_buffer(connect, url, client, photos, monkeypatch, most_bytes):
    monkeypatch.setattr(batches, "MOST_BYTES", most_bytes)
    for number in (9, 17, 18, 30, 41, 59):
        picture = scenes.texture(number, 80 + 3 * number, 100)
        photos[number].write_bytes(cv2.imencode(".jpg" if number % 3 else ".bmp", picture)[1])
    photos[25].write_bytes(photos[25].read_bytes().ljust(most_bytes))
    with connect(url, connections=2) as tested:
        assert_as_alone(tested.folder(photos[0].parent), client, photos)


def test_batches_stay_large_where_bytes_limit_them(connect, relay, photos, monkeypatch):
    for photo in photos:
        photo.write_bytes(photo.read_bytes().ljust(10_000))
    monkeypatch.setattr(batches, "MOST_BYTES", 104_000)
    with connect(relay.url, connections=1) as tested:
        assert len(list(tested.folder(photos[0].parent))) == COUNT
    assert len(relay.routes) <= 14


def test_a_photo_past_the_limit_fails_alone(connect, start_server, photos):
    photos[30].write_bytes(scenes.jpeg(scenes.texture()))
    with connect(start_server("--max-body-bytes", "32KiB").url, connections=2) as tested:
        found = dict(tested.folder(photos[0].parent))
    assert found.pop(photos[30]).kind == "too-large"
    assert not any(isinstance(each, Exception) for each in found.values())


@pytest.mark.parametrize(
    ("route", "answer"),
    [
        ("batch", refusal(503, "overloaded")),
        ("batch", refusal(504, "deadline")),
        ("batch", (413, {}, b"This proxy takes less.")),
        ("info", (403, {}, b"This proxy hides it.")),
    ],
    ids=str,
)
def test_photos_go_alone_where_batches_fail(
    connect, relay, client, photos, monkeypatch, route, answer
):
    monkeypatch.setattr(batches, "MOST_PHOTOS", 4)
    relay.intercept = lambda asked: answer if asked == route else None
    with connect(relay.url, connections=2, retries=1) as tested:
        assert_as_alone(tested.folder(photos[0].parent), client, photos)
    # At worst each connection fails with four photos and then with two, and tries each twice.
    assert 0 < relay.routes.count(route) <= 2 * 2 * 2


def test_a_slow_server_gets_single_photos(connect, relay, photos, monkeypatch):
    monkeypatch.setattr(batches, "BATCH_SECONDS", 0)
    with connect(relay.url, connections=2) as tested:
        assert len(list(tested.folder(photos[0].parent))) == COUNT
    assert relay.routes == ["info"] + ["features"] * COUNT


def test_a_failure_comes_after_the_photos_before_it(connect, relay, photos):
    def fail_the_bad_photo_alone(route):
        is_retry = route == "features" and relay.routes.count("batch") > 2
        return refusal(500, "internal") if is_retry else None

    photos[40].write_bytes(b"?")
    relay.intercept, seen = fail_the_bad_photo_alone, []
    with connect(relay.url, connections=1) as tested, pytest.raises(ServerError, match="internal"):
        seen.extend(path for path, _ in tested.folder(photos[0].parent))
    assert seen == photos[:40]


def test_after_ctrl_c_no_further_request_is_sent(relay, photos, request):
    is_left = threading.Event()

    def interrupt_at_the_first_batch(route):
        if route != "batch" or is_left.is_set():
            return None
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        is_left.wait()
        return refusal(500, "internal")  # Its photos would then go one by one.

    # A background job inherits SIGINT as ignored.
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, handler))
    relay.intercept, earlier = interrupt_at_the_first_batch, set(threading.enumerate())
    with Client(relay.url, connections=1) as tested:
        with pytest.raises(KeyboardInterrupt):
            list(tested.folder(photos[0].parent))
        (worker,) = [each for each in set(threading.enumerate()) - earlier if not each.daemon]
        is_left.set()
        worker.join()
    assert relay.routes.index("batch") == len(relay.routes) - 1


def test_only_a_few_batches_are_read_ahead(connect, url, photos, monkeypatch):
    read, original = [], batches._read
    monkeypatch.setattr(batches, "_read", lambda *both: read.append(both[0]) or original(*both))
    monkeypatch.setattr(batches, "MOST_PHOTOS", 3)
    with connect(url, connections=2) as tested:
        for taken, _ in enumerate(tested.folder(photos[0].parent)):
            assert len(read) <= taken + 2 * 2 * 3
    assert sorted(read) == sorted(photos)


def test_a_photo_of_a_batch_warns(connect, relay, photos):
    photos[-1].write_bytes(cv2.imencode(".png", PICTURES[0].astype(np.uint16))[1])
    with connect(relay.url, connections=2) as tested, pytest.warns(CornerdWarning) as caught:
        list(tested.folder(photos[0].parent))
    assert [warning.message.kind for warning in caught] == ["narrow-range"]
