"""Clients on other machines must give the password."""

import asyncio
import base64
import hmac
from collections.abc import Awaitable

from mitmproxy import connection, http

from proxy.addons.exchange import answer, exchange_of, is_guest

WRONG_PASSWORD_SECONDS = 1.0


class Household:
    def __init__(self, password: str | None) -> None:
        self._password = password
        self._signed_in: set[str] = set()
        # Guesses take turns, so that opening more connections does not speed them up.
        self._guessing: dict[str, asyncio.Lock] = {}

    def http_connect(self, flow: http.HTTPFlow) -> Awaitable[None] | None:
        return self.requestheaders(flow)

    def requestheaders(self, flow: http.HTTPFlow) -> Awaitable[None] | None:
        exchange = exchange_of(flow)
        credentials = exchange.headers.get("proxy-authorization")
        if credentials is not None:
            del flow.request.headers["proxy-authorization"]
        if not is_guest(flow) or exchange.is_settled or flow.client_conn.id in self._signed_in:
            return None
        if credentials is None:
            self._challenge(flow)
            return None
        return self._check(flow, credentials)

    def client_disconnected(self, client: connection.Client) -> None:
        self._signed_in.discard(client.id)

    async def _check(self, flow: http.HTTPFlow, credentials: str) -> None:
        try:
            given = base64.b64decode(credentials.partition(" ")[2]).partition(b":")[2]
        except ValueError:
            given = b""
        async with self._guessing.setdefault(flow.client_conn.peername[0], asyncio.Lock()):
            if self._password and hmac.compare_digest(given, self._password.encode()):
                self._signed_in.add(flow.client_conn.id)
                return
            await asyncio.sleep(WRONG_PASSWORD_SECONDS)
        self._challenge(flow)

    def _challenge(self, flow: http.HTTPFlow) -> None:
        challenge = {"Proxy-Authenticate": 'Basic realm="adprune", charset="UTF-8"'}
        answer(flow, 407, b"This adprune proxy needs its password. Any user name will do.\n", challenge)
