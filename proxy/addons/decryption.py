"""Chooses what each connection carries, and whether it is decrypted or tunnelled."""

import time
from functools import lru_cache
from typing import Any

from mitmproxy import connection, tcp, tls
from mitmproxy.net.tls import starts_like_tls_record
from mitmproxy.proxy import layer, layers
from mitmproxy.proxy.context import Context
from mitmproxy.proxy.layers.http import HTTPMode
from OpenSSL import SSL

from learner.urls import INTERNAL_HOST
from proxy.served_pages import Removal
from proxy.state import ProxyState
from proxy.transport.handler import Handler
from proxy.transport.http_layer import Layer
from proxy.tunnels import Client

MAX_CERTIFICATES = 1024
CERTIFICATE_REUSE_SECONDS = 30 * 86400
_REFUSALS = ("unknown ca", "bad certificate", "certificate unknown")
_METHODS = (b"GET ", b"POST ", b"HEAD ", b"PUT ", b"DELETE ", b"OPTIONS ", b"PATCH ")


def _choose_protocol(_: SSL.Connection, offers: list[bytes]) -> Any:
    return next((name for name in (b"h2", b"http/1.1") if name in offers), SSL.NO_OVERLAPPING_PROTOCOLS)


def _host(context: Context) -> str:
    return context.server.address[0].lower().rstrip(".") if context.server.address else ""


class Decryption:
    def __init__(self, state: ProxyState, handlers: dict[str, Handler]) -> None:
        self._state = state
        self._handlers = handlers
        self._clients: dict[str, Client] = {}
        self._context = SSL.Context(SSL.TLS_SERVER_METHOD)
        self._context.set_min_proto_version(SSL.TLS1_2_VERSION)
        self._context.set_alpn_select_callback(_choose_protocol)
        self._context.use_privatekey(state.authority.host_key)
        self._issue = lru_cache(MAX_CERTIFICATES)(lambda host, _period: state.authority.issue(host))

    def next_layer(self, choice: layer.NextLayer) -> None:
        context, start = choice.context, choice.data_client()
        handler = self._handlers[context.client.id]
        if context.server.address is None or len(context.layers) == 1:
            is_upstream = self._state.settings.upstream_proxy is not None
            choice.layer = Layer(context, HTTPMode.upstream if is_upstream else HTTPMode.regular, handler)
        elif not context.client.tls and starts_like_tls_record(start):
            choice.layer = layers.ServerTLSLayer(context)
            choice.layer.child_layer = layers.ClientTLSLayer(context)
        elif context.client.alpn or start.startswith(_METHODS) or _host(context) == INTERNAL_HOST:
            choice.layer = Layer(context, HTTPMode.transparent, handler)
        elif len(start) >= 8 or not any(method.startswith(start) for method in (*_METHODS, b"\x16\x03")):
            choice.layer = layers.TCPLayer(context, ignore=True)

    def tls_clienthello(self, hello: tls.ClientHelloData) -> None:
        state, conn, host = self._state, hello.context.client, _host(hello.context)
        # Browsers add random GREASE values to their lists of ciphers.
        ciphers = tuple(cipher for cipher in hello.client_hello.cipher_suites if cipher & 0x0F0F != 0x0A0A)
        client = Client(conn.peername[0], hash((ciphers, *conn.alpn_offers)))
        is_not_http = bool(conn.alpn_offers) and {b"h2", b"http/1.1"}.isdisjoint(conn.alpn_offers)
        is_sensitive = state.sensitive.covers(host) or state.sensitive.covers(conn.sni or host)
        if host != INTERNAL_HOST and (is_not_http or is_sensitive or state.tunnels.covers(client, host)):
            verdict = state.judge.blocks_host(host)
            hello.ignore_connection = verdict is None
            if verdict and state.tunnels.covers(client, host):  # it will refuse our certificate, which blocks it
                state.journal.add_block(Removal(f"https://{host}/", "other", verdict), None)
            return
        self._clients[conn.id] = client

    def tls_start_client(self, start: tls.TlsData) -> None:
        host = start.conn.sni or _host(start.context)
        start.ssl_conn = SSL.Connection(self._context)
        start.ssl_conn.use_certificate(self._issue(host, time.time() // CERTIFICATE_REUSE_SECONDS))
        start.ssl_conn.set_accept_state()

    def tls_established_client(self, data: tls.TlsData) -> None:
        if client := self._clients.pop(data.conn.id, None):
            self._state.tunnels.accepted(client, _host(data.context))

    def tls_failed_client(self, data: tls.TlsData) -> None:
        if client := self._clients.pop(data.conn.id, None):
            said_so = any(refusal in (data.conn.error or "") for refusal in _REFUSALS)
            if self._state.tunnels.rejected(client, _host(data.context), said_so):
                self._state.warn(
                    f"A client at {client.address} does not trust adprune's certificate, so only whole ad hosts "
                    f"are blocked for it. Open http://{INTERNAL_HOST}/ there to finish setting up."
                )

    def client_disconnected(self, client: connection.Client) -> None:
        self._clients.pop(client.id, None)

    def tcp_message(self, flow: tcp.TCPFlow) -> None:
        flow.messages.clear()  # a WebSocket's would pile up for as long as it is open
