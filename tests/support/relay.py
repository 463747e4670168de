"""A proxy before the real server that records requests, and can answer some itself."""

import threading
from contextlib import closing
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        route = self.path.partition("?")[0].removeprefix("/v1/")
        self.server.routes.append(route)
        self.server.clients.add(self.client_address)
        status, headers, reply = self.server.intercept(route) or self.forward(body)
        self.send_response(status)
        for name, value in {**headers, "Content-Length": len(reply)}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(reply)

    def do_GET(self):
        self.do_POST()

    def forward(self, body):
        with closing(HTTPConnection("127.0.0.1", self.server.upstream_port)) as upstream:
            upstream.request(self.command, self.path, body, dict(self.headers))
            reply = upstream.getresponse()
            return reply.status, {"Content-Type": reply.headers["Content-Type"]}, reply.read()

    def log_message(self, *_):
        pass


class Relay(ThreadingHTTPServer):
    """Set `intercept` to a function of the route that returns None or (status, headers, body)."""

    def __init__(self, upstream):
        super().__init__(("127.0.0.1", 0), Handler)
        self.upstream_port = upstream.port
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.routes, self.clients = [], set()
        self.intercept = lambda _: None
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def server_close(self):
        self.shutdown()
        super().server_close()
