"""A requests session that keeps no cookies, follows nothing, pins addresses and can be cut off."""

import logging
import socket
import ssl
from contextlib import suppress
from functools import cache
from http.cookiejar import DefaultCookiePolicy
from importlib.metadata import version
from typing import Any
from weakref import WeakSet

import certifi
import requests
from requests.adapters import HTTPAdapter
from requests_hardened.ip_filter_adapter import IPFilterAdapter
from urllib3.connection import HTTPConnection

from storage.errors import UserError
from storage.settings import Settings

ROBOT_NAME = "adprune"
USER_AGENT = f"{ROBOT_NAME}/{version('adprune')} (a personal ad blocker's crawler; obeys robots.txt)"

# Refusals are counted in the report.
logging.getLogger("requests_hardened").setLevel(logging.ERROR)


@cache
def _trust(extra_roots: str | None) -> ssl.SSLContext:
    """Loaded once: requests would read all the roots again for each connection, at 20 ms a time."""
    context = ssl.create_default_context(cafile=certifi.where())
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT  # browsers accept what this flag refuses
    try:
        if extra_roots:
            context.load_verify_locations(extra_roots)
    except OSError as error:
        raise UserError(f"upstream_ca: {extra_roots} holds no certificate in PEM format.") from error
    return context


class _Adapter(HTTPAdapter):
    trust: ssl.SSLContext
    connections: WeakSet[HTTPConnection]

    def cert_verify(self, conn: Any, url: str, verify: Any, cert: Any) -> None:
        """`trust` verifies."""

    def proxy_manager_for(self, proxy: str, **options: Any) -> Any:
        return super().proxy_manager_for(proxy, proxy_ssl_context=self.trust, **options)

    def build_connection_pool_key_attributes(self, request: Any, verify: Any, cert: Any = None) -> Any:
        host, pool = super().build_connection_pool_key_attributes(request, verify, cert)
        return host, {**pool, "ssl_context": self.trust}

    def get_connection_with_tls_context(self, *arguments: Any, **options: Any) -> Any:
        pool: Any = super().get_connection_with_tls_context(*arguments, **options)
        connection_class, connections = type(pool).ConnectionCls, self.connections

        def connect(**options: Any) -> Any:
            connections.add(connection := connection_class(**options))
            return connection

        pool.ConnectionCls = connect
        return pool


class _PublicOnlyAdapter(_Adapter, IPFilterAdapter):  # type: ignore[misc]
    """Resolves the name itself, refuses a private address, and connects to the address that it checked."""


class Session(requests.Session):
    """For one thread at a time."""

    def __init__(self, settings: Settings, named_host: str) -> None:
        super().__init__()
        self.trust_env = False  # or proxy variables and .netrc passwords would be used
        self.cookies.set_policy(DefaultCookiePolicy(allowed_domains=[]))
        self.headers.update({"User-Agent": USER_AGENT, "Accept": "text/html,*/*;q=0.8"})
        self._connections: WeakSet[HTTPConnection] = WeakSet()
        for scheme in ("http", "https"):
            anywhere = _Adapter()
            public = anywhere if settings.upstream_proxy else _PublicOnlyAdapter(scheme == "https")
            for adapter in (anywhere, public):
                adapter.trust, adapter.connections = _trust(settings.upstream_ca), self._connections
            self.mount(f"{scheme}://", public)
            self.mount(f"{scheme}://{named_host}/", anywhere)
            if settings.upstream_proxy:
                self.proxies[scheme] = settings.upstream_proxy

    def get_redirect_target(self, resp: requests.Response) -> None:
        """Without this, requests reads and inflates a redirect's whole body."""

    def cut_off(self) -> None:
        """From another thread, end a request that is waiting for its headers."""
        for connection in list(self._connections):
            if isinstance(sock := connection.sock, socket.socket):
                with suppress(OSError):
                    socket.socket.shutdown(sock, socket.SHUT_RDWR)
