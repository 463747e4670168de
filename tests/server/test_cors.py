"""--cors-origin, as a browser sees it."""

import socket
import subprocess

import pytest
import urllib3

PAGE = "https://maps.example"
ALLOW = "Access-Control-Allow-Origin"


def ask(server, method, path, body=None, **headers):
    headers = {name.replace("_", "-"): value for name, value in headers.items()}
    return urllib3.request(method, server.url + path, body=body, headers=headers, retries=False)


def preflight(server, origin):
    asked = {"Access_Control_Request_Headers": "authorization,traceparent"}
    return ask(
        server, "OPTIONS", "/v1/match", Origin=origin, Access_Control_Request_Method="POST", **asked
    )


def cors_headers(reply):
    return [name for name in reply.headers if name.lower().startswith("access-control-")]


def test_it_is_off_by_default(server):
    refused = preflight(server, PAGE)
    assert (refused.status, cors_headers(refused)) == (405, [])
    assert "--cors-origin" in refused.json()["detail"]
    reply = ask(server, "GET", "/v1/info", Origin=PAGE)
    assert (reply.status, cors_headers(reply), reply.headers.get("Vary")) == (200, [], None)


def test_only_listed_origins_may_call(start_server, sample_photo):
    server = start_server("--cors-origin", "HTTPS://Maps.Example:443/ , http://localhost:3000")
    for origin in (PAGE, "http://localhost:3000"):
        assert preflight(server, origin).headers[ALLOW] == origin
        reply = ask(server, "POST", "/v1/features", sample_photo.read_bytes(), Origin=origin)
        assert (reply.status, reply.headers[ALLOW], reply.headers["Vary"]) == (
            200,
            origin,
            "Origin",
        )
        assert "Cornerd-Warning" in reply.headers["Access-Control-Expose-Headers"]
    for origin in (f"{PAGE}.org", "http://maps.example", "http://localhost:300", "null", "*"):
        assert cors_headers(preflight(server, origin)) == []
        reply = ask(server, "GET", "/healthz", Origin=origin)
        assert (cors_headers(reply), reply.headers["Vary"]) == ([], "Origin")


def test_a_preflight_needs_no_token_and_a_page_can_read_refusals(start_server, tmp_path):
    (tmp_path / "keys").write_text("secret\n")
    server = start_server("--cors-origin", "*", "--api-key-file", tmp_path / "keys")
    allowed = preflight(server, PAGE)
    assert (allowed.status, allowed.headers[ALLOW], allowed.data) == (200, "*", b"")
    assert "POST" in allowed.headers["Access-Control-Allow-Methods"]
    assert allowed.headers["Access-Control-Allow-Headers"] == "authorization,traceparent"
    refused = ask(server, "POST", "/v1/features", b"x", Origin=PAGE)
    assert (refused.status, refused.headers[ALLOW]) == (401, "*")
    with socket.create_connection(("127.0.0.1", server.port)) as huge:
        huge.sendall(
            b"POST /v1/features HTTP/1.1\r\nHost: a\r\nAuthorization: Bearer secret\r\n"
            b"Origin: http://a\r\nContent-Length: 9000000000\r\n\r\n"
        )
        reply = huge.makefile("rb").read().decode()
    assert reply.startswith("HTTP/1.1 413") and f"\r\n{ALLOW}: *\r\n" in reply
    assert server.metrics()['cornerd_requests_total{route="preflight",status="200"}'] == 1


@pytest.mark.parametrize(
    "text", ["maps.example", f"{PAGE}/app", "https://*.example", f"{PAGE}\r\nX: y", ",", "http://"]
)
def test_what_is_no_origin_is_refused(binary, text):
    command = [binary, "serve", "--port", "0", "--cors-origin", text]
    result = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert result.returncode == 2
    assert "--cors-origin" in result.stderr
