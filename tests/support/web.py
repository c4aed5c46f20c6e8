"""A web server on loopback that tells what it was asked."""

import gzip
import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote

_CLIENTS_OWN = (
    "host",
    "user-agent",
    "connection",
    "proxy-connection",
    "content-length",
    "transfer-encoding",
    "cookie2",
    "accept",
)


class _Handler(BaseHTTPRequestHandler):
    """The path picks the answer: /status/N, /type/T, /dated, /redirect/N, /gzip or /silent. Any other is echoed."""

    protocol_version = "HTTP/1.1"
    wbufsize = -1

    def answer(self):
        sent = sorted([name.lower(), value] for name, value in self.headers.items() if name.lower() not in _CLIENTS_OWN)
        seen = [self.command, self.path.replace(self.server.url, ""), sent, self._body().decode("latin-1")]
        self.server.requests.append(seen)
        _, kind, detail = [*map(unquote, self.path.partition("?")[0].split("/", 2)), "", ""][:3]
        status, headers, body = 200, [("Content-Type", "text/plain")], json.dumps(seen).encode()
        if kind == "status":
            status, body = int(detail), b"" if detail == "204" else b"said"
            headers += [("X-Twice", "a"), ("X-Twice", "b/c"), ("ETag", '"1"'), ("Server", "test"), ("Vary", "*")]
        elif kind == "dated":
            headers, body = [("Date", self.date_time_string())], "é€".encode()
        elif kind == "type":
            headers, body = [("Content-Type", detail)] * bool(detail), "é€".encode()
        elif kind == "redirect":
            status, headers = int(detail), [("Location", "/there"), ("Set-Cookie", "a=1; Path=/")]
        elif kind == "gzip" and "gzip" in self.headers.get("Accept-Encoding", ""):
            headers, body = [("Content-Encoding", "gzip")], gzip.compress(b"packed", mtime=0)
        elif kind == "silent":
            self.server.stopping.wait()
            return
        self.send_response_only(status)
        for name, value in (*headers, ("Content-Length", len(body))):
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(b"" if self.command == "HEAD" else body)

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = do_HEAD = do_OPTIONS = answer

    def _body(self):
        if "Transfer-Encoding" not in self.headers:
            return self.rfile.read(int(self.headers.get("Content-Length", 0)))
        body = b""
        while piece := self.rfile.read(int(self.rfile.readline(), 16) + 2)[:-2]:
            body += piece
        return body


@contextmanager
def web_server():
    """It has a `url`, and the `requests` that it got."""
    server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
    server.url, server.requests, server.stopping = f"http://127.0.0.1:{server.server_port}", [], threading.Event()
    threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
    try:
        yield server
    finally:
        server.stopping.set()
        server.shutdown()
        server.server_close()
