"""TLS towards origins, whose certificates are always verified."""

import ipaddress

import certifi
from mitmproxy import tls
from mitmproxy.connection import Server
from OpenSSL import SSL

from learner.urls import is_address
from storage.errors import UserError

_openssl = SSL._lib  # type: ignore[attr-defined]


class Verification:
    def __init__(self, extra_roots: str | None) -> None:
        self._context = SSL.Context(SSL.TLS_CLIENT_METHOD)
        self._context.set_min_proto_version(SSL.TLS1_2_VERSION)
        self._context.set_verify(SSL.VERIFY_PEER)
        self._context.load_verify_locations(certifi.where())
        if extra_roots:
            try:
                self._context.load_verify_locations(extra_roots)
            except SSL.Error as error:
                raise UserError(f"upstream_ca names {extra_roots}, which holds no PEM certificate.") from error

    def tls_start_server(self, start: tls.TlsData) -> None:
        assert isinstance(start.conn, Server) and start.conn.address
        host = (start.conn.sni or start.conn.address[0]).rstrip(".")
        connection = SSL.Connection(self._context)
        # pyOpenSSL has no call of its own for checking the name during the handshake.
        checks = _openssl.SSL_get0_param(connection._ssl)
        flags = _openssl.X509_CHECK_FLAG_NO_PARTIAL_WILDCARDS | _openssl.X509_CHECK_FLAG_NEVER_CHECK_SUBJECT
        _openssl.X509_VERIFY_PARAM_set_hostflags(checks, flags)
        if is_address(host):
            address = ipaddress.ip_address(host).packed
            is_set = _openssl.X509_VERIFY_PARAM_set1_ip(checks, address, len(address))
        else:
            name = host.encode("idna")
            connection.set_tlsext_host_name(name)
            is_set = name and _openssl.X509_VERIFY_PARAM_set1_host(checks, name, len(name))
        # An upstream proxy is spoken to in HTTP/1.
        if start.conn is start.context.server and (offers := start.context.client.alpn_offers):
            connection.set_alpn_protos(list(offers))
        connection.set_connect_state()
        if is_set:  # otherwise mitmproxy gives the connection up
            start.ssl_conn = connection
