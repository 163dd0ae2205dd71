"""Answers for `adprune.internal` and for the proxy's own port. Such a request is never forwarded."""

import asyncio
import io
import sys
import threading
from collections.abc import Awaitable
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from typing import Any
from urllib.parse import unquote_to_bytes

from mitmproxy import http

from learner.reach import Reach, reach_of
from learner.urls import INTERNAL_HOST
from proxy.accounts import is_another_account
from proxy.addons.exchange import can_be_read_whole, exchange_of
from proxy.state import ProxyState

THREADS = 4
MAX_CONNECTIONS = 256


class OwnPages:
    def __init__(self, state: ProxyState) -> None:
        self._state = state
        self._threads = ThreadPoolExecutor(THREADS, "page")
        self._app: Any = None
        self._loading = threading.Lock()
        self._is_stranger = lru_cache(MAX_CONNECTIONS)(lambda _id, port: is_another_account(port, state.port))

    def requestheaders(self, flow: http.HTTPFlow) -> None:
        exchange = exchange_of(flow)
        if exchange.host == INTERNAL_HOST or (
            flow.request.port == self._state.port
            and (reach_of(exchange.host) == Reach.LOOPBACK or exchange.host.strip("[]") == flow.client_conn.sockname[0])
        ):
            exchange.is_settled = flow.metadata["is_own"] = True
            if not can_be_read_whole(flow):
                flow.kill()

    def request(self, flow: http.HTTPFlow) -> Awaitable[None] | None:
        if "is_own" not in flow.metadata:
            return None
        # If the application fails, this is the answer. Without one, the request would be forwarded.
        flow.response = http.Response.make(500)
        return asyncio.get_running_loop().run_in_executor(self._threads, self._serve, flow)

    def _serve(self, flow: http.HTTPFlow) -> None:
        from werkzeug.test import run_wsgi_app

        with self._loading:
            if self._app is None:  # on first use, so that the proxy starts sooner
                from proxy.web.app import create_app

                self._app = create_app(self._state)
        body, status, headers = run_wsgi_app(self._app, self._environ(flow), buffered=True)
        fields = [(name.encode(), value.encode("latin-1")) for name, value in headers]
        flow.response = http.Response.make(int(status[:3]), b"".join(body), fields)

    def _environ(self, flow: http.HTTPFlow) -> dict[str, Any]:
        request, exchange = flow.request, exchange_of(flow)
        path, _, query = request.data.path.partition(b"?")
        headers = {
            f"HTTP_{name.upper().replace('-', '_')}": value
            for name, value in exchange.headers.items()
            if "_" not in name
        }
        return headers | {
            "HTTP_HOST": request.host_header or "",
            "HTTP_COOKIE": "; ".join(request.headers.get_all("cookie")),
            "CONTENT_TYPE": exchange.headers.get("content-type", ""),
            "CONTENT_LENGTH": str(len(request.raw_content or b"")),
            "REQUEST_METHOD": request.method,
            "SCRIPT_NAME": "",
            "PATH_INFO": unquote_to_bytes(path).decode("latin-1"),
            "QUERY_STRING": query.decode("latin-1"),
            "SERVER_NAME": exchange.host,
            "SERVER_PORT": str(request.port),
            "SERVER_PROTOCOL": "HTTP/1.1",
            "REMOTE_ADDR": flow.client_conn.peername[0],
            "wsgi.version": (1, 0),
            "wsgi.url_scheme": request.scheme,
            "wsgi.input": io.BytesIO(request.raw_content or b""),
            "wsgi.errors": sys.stderr,
            "adprune.is_guest": exchange.is_guest
            or self._is_stranger(flow.client_conn.id, flow.client_conn.peername[1]),
            "adprune.proxy_address": flow.client_conn.sockname[0],
        }
