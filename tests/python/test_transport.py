"""Connections, retries and errors."""

import json
import pickle
import socket
import threading

import numpy as np
import pytest

import scenes
from cornerd import ServerError, UnreachableError
from processes import HANG_SECONDS

BUSY = (
    503,
    {"Content-Type": "application/problem+json", "Retry-After": "0"},
    json.dumps({"type": "urn:cornerd:overloaded", "detail": "The queue is full."}).encode(),
)


def test_one_connection_serves_many_requests(connect, relay, sample_photo):
    with connect(relay.url) as client:
        for _ in range(5):
            client.features(sample_photo)
    assert (len(relay.routes), len(relay.clients)) == (5, 1)


def test_a_folder_fills_every_connection_and_no_more(connect, relay, tmp_path):
    scenes.write_photos(tmp_path, [f"{n}.jpg" for n in range(9)], [scenes.texture()] * 9)
    together = threading.Barrier(3, timeout=HANG_SECONDS)

    def hold_until_three_wait(_):
        together.wait()

    relay.intercept = hold_until_three_wait
    with connect(relay.url, connections=3) as client:
        assert [len(found) for _, found in client.folder(tmp_path, max_corners=7)] == [7] * 9
    assert len(relay.clients) == 3


def test_a_503_is_tried_again(connect, relay, sample_photo):
    relay.intercept = lambda _: BUSY if len(relay.routes) < 3 else None
    with connect(relay.url) as client:
        assert len(client.features(sample_photo, max_corners=7)) == 7
    assert len(relay.routes) == 3


def test_the_last_503_is_raised(connect, relay, sample_photo):
    relay.intercept = lambda _: BUSY
    with (
        connect(relay.url, retries=2) as client,
        pytest.raises(ServerError, match=r"^The queue is full\.$") as raised,
    ):
        client.features(sample_photo)
    assert (raised.value.kind, len(relay.routes)) == ("overloaded", 3)


def test_a_refusal_has_the_servers_words_and_is_not_repeated(connect, relay, sample_photo):
    with connect(relay.url) as client, pytest.raises(ServerError, match="max_corner") as raised:
        client.features(sample_photo, max_corner=5)
    copy = pickle.loads(pickle.dumps(raised.value))  # as multiprocessing does
    assert (copy.status, copy.kind, str(copy)) == (400, "bad-request", str(raised.value))
    assert len(relay.routes) == 1


def test_a_proxys_page_becomes_an_error(connect, relay):
    relay.intercept = lambda _: (502, {"Content-Type": "text/html"}, b"<h1>Sorry</h1>")
    with connect(relay.url) as client, pytest.raises(ServerError, match="answered 502 Bad Gateway"):
        client.info()


def test_a_missing_server_is_named(connect):
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{reserved.getsockname()[1]}"
        with (
            connect(address) as client,
            pytest.raises(UnreachableError, match=f"cornerd at http://{address}"),
        ):
            client.info()


def test_the_address_and_key_come_from_the_environment(
    connect, start_server, tmp_path, monkeypatch
):
    (tmp_path / "key").write_text("a-key-for-this-test-alone\n")
    monkeypatch.setenv("CORNERD_URL", start_server("--api-key-file", tmp_path / "key").url + "/")
    with connect() as client, pytest.raises(ServerError) as raised:
        client.info()
    assert raised.value.kind == "unauthorized"
    monkeypatch.setenv("CORNERD_API_KEY", "a-key-for-this-test-alone\r\n")
    with connect() as client:
        assert client.info()["backend"] in ("cpu", "cuda")


def test_a_server_that_says_nothing_is_given_up_on(connect, sample_photo):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        address = f"127.0.0.1:{silent.getsockname()[1]}"
        with connect(address, timeout=0.05) as client, pytest.raises(UnreachableError):
            client.features(sample_photo)


@pytest.mark.parametrize("megabytes", [2, 60])
def test_a_body_past_the_limit_gets_the_servers_refusal(connect, start_server, megabytes):
    with connect(start_server("--max-body-bytes", "1MiB").url) as client:
        with pytest.raises(ServerError, match="max-body-bytes"):
            client.features(bytes(megabytes << 20))
        assert client.info()["limits"]["max_body_bytes"] == 1 << 20


def test_files_of_every_size_arrive_whole(connect, url):
    # Their sizes lie about those at which a body's chunks are joined and cut.
    pictures = [scenes.texture(0, 256, height) for height in (1, 255, 256)]
    pictures += [np.tile(pictures[-1], (repeats, 4)) for repeats in (4, 9)]
    with connect(url) as client:
        for picture in pictures:
            np.testing.assert_array_equal(client.image(picture, format="pnm"), picture)
        many = client.pairs([pictures[1]] * 20, pairs=[[0, 19]], max_corners=9).features
    assert len({found.descriptors.tobytes() for found in many}) == 1
