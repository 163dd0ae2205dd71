"""A pretend web on loopback, for the demo, the experiments and the tests.

It is an HTTP proxy that answers for its own host names itself, over HTTP and HTTPS, and refuses every other.
Set `upstream_proxy` to its `url` and `upstream_ca` to its `ca_file`, and nothing needs DNS or a network.
"""

import ssl
import sys
import threading
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any, Self
from urllib.parse import urlsplit

import trustme


@dataclass(frozen=True)
class Request:
    method: str
    url: str
    host: str
    path: str
    """With the query."""
    headers: Message
    body: bytes


@dataclass(frozen=True)
class Reply:
    body: str | bytes | Iterable[bytes] = b""
    """An iterable is sent in chunks as it yields. If it raises `ConnectionError`, the body is cut short."""
    status: int = 200
    headers: Mapping[str, str] | Sequence[tuple[str, str]] = ()
    content_type: str | None = "text/html; charset=utf-8"


def redirect(location: str, status: int = 302) -> Reply:
    return Reply(status=status, headers={"Location": location})


type Responder = Callable[[Request], Reply]


class MockWeb(ThreadingHTTPServer):
    request_queue_size = 512

    def __init__(self, folder: Path, hosts: Mapping[str, Responder] | None = None, record: bool = True) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.hosts = dict(hosts or {})
        self.requests: list[Request] = []
        self.connects: list[str] = []
        self.record = record
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.ca = trustme.CA()
        self.ca_file = folder / "mock-web-ca.pem"
        self.ca.cert_pem.write_to_path(self.ca_file)
        self.tls: dict[str, ssl.SSLContext] = {}

    def __enter__(self) -> Self:
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.shutdown()
        self.server_close()

    def tls_for(self, host: str) -> ssl.SSLContext:
        if host not in self.tls:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            self.ca.issue_cert(host).configure_cert(context)
            self.tls[host] = context
        return self.tls[host]

    def handle_error(self, request: Any, client_address: Any) -> None:
        if not isinstance(sys.exception(), OSError):  # clients hang up all the time
            super().handle_error(request, client_address)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: MockWeb
    origin = ""

    def do_CONNECT(self) -> None:
        host, _, port = self.path.rpartition(":")
        if self.server.record:
            self.server.connects.append(host)
        if host not in self.server.hosts:
            self.send_error(502)
            return
        self.send_response_only(200)
        self.end_headers()
        self.close_connection = False
        if port == "80":
            self.origin = f"http://{host}"
            return
        self.origin = f"https://{self.path.removesuffix(':443')}"
        self.request = self.server.tls_for(host).wrap_socket(self.request, server_side=True)
        self.setup()

    def finish(self) -> None:
        super().finish()
        self.request.close()

    def do_GET(self) -> None:
        url = self.origin + self.path
        parts = urlsplit(url)
        path = parts.path + (f"?{parts.query}" if parts.query else "")
        request = Request(self.command, url, parts.hostname or "", path, self.headers, self._read_body())
        if self.server.record:
            self.server.requests.append(request)
        responder = self.server.hosts.get(request.host)
        self._send(responder(request) if responder else Reply("No such host", 502))

    do_HEAD = do_POST = do_PUT = do_DELETE = do_OPTIONS = do_GET

    def _read_body(self) -> bytes:
        if self.headers.get("Transfer-Encoding") != "chunked":
            return self.rfile.read(int(self.headers.get("Content-Length", 0)))
        chunks = []
        while size := int(self.rfile.readline() or b"0", 16):
            chunks.append(self.rfile.read(size))
            self.rfile.readline()
        self.rfile.readline()
        return b"".join(chunks)

    def _send(self, reply: Reply) -> None:
        body = reply.body.encode() if isinstance(reply.body, str) else reply.body
        headers = list(reply.headers.items() if isinstance(reply.headers, Mapping) else reply.headers)
        given = {name.lower() for name, _ in headers}
        if reply.content_type and "content-type" not in given:
            headers.append(("Content-Type", reply.content_type))
        has_body = reply.status not in (204, 304)
        if has_body and "content-length" not in given:
            if isinstance(body, bytes):
                headers.append(("Content-Length", str(len(body))))
            else:
                headers.append(("Transfer-Encoding", "chunked"))
        self.send_response_only(reply.status)
        for name, value in headers:
            self.send_header(name, value)
        self.end_headers()
        if self.command == "HEAD" or not has_body:
            return
        if isinstance(body, bytes):
            self.wfile.write(body)
        elif "content-length" in given:
            self.wfile.writelines(body)
        else:
            self.wfile.writelines(b"%x\r\n%b\r\n" % (len(chunk), chunk) for chunk in body if chunk)
            self.wfile.write(b"0\r\n\r\n")

    def log_message(self, format: str, *args: Any) -> None:
        """Silent: `MockWeb.requests` is the log."""
