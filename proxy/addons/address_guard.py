"""Checks where a request would really go, before any connection is made."""

import asyncio
from collections.abc import Awaitable

from mitmproxy import connection, http
from mitmproxy.proxy import server_hooks

from learner.reach import Reach, reach_of
from learner.urls import INTERNAL_HOST, is_address
from proxy import notices
from proxy.addons.exchange import answer, exchange_of, refuse
from proxy.local_network import OPENED_PROBE, Admission, LocalNetwork
from proxy.state import ProxyState
from proxy.transport.resolver import ResolvingLoop


def _is_this_machine(addresses: list[str], client: connection.Client) -> bool:
    return max(map(reach_of, addresses)) == Reach.LOOPBACK or client.sockname[0] in addresses


class AddressGuard:
    def __init__(self, state: ProxyState) -> None:
        self._state = state
        self._network = LocalNetwork()
        loop = asyncio.get_running_loop()
        assert isinstance(loop, ResolvingLoop)
        self._loop = loop

    def http_connect(self, flow: http.HTTPFlow) -> Awaitable[None] | None:
        # The owner's requests are checked one by one inside the tunnel. A guest's tunnel may carry anything.
        exchange = exchange_of(flow)
        return self.requestheaders(flow) if exchange.is_guest and exchange.host != INTERNAL_HOST else None

    def requestheaders(self, flow: http.HTTPFlow) -> Awaitable[None] | None:
        exchange = exchange_of(flow)
        if exchange.is_settled:
            return None
        if not exchange.url:
            refuse(flow, 400, "This address is not valid", f"No browser would read {exchange.host} as a host.")
        elif self._state.settings.upstream_proxy or is_address(exchange.host):
            self._check(flow, [exchange.host])  # an upstream proxy resolves names itself
        elif addresses := self._loop.known(flow.request.host):
            self._check(flow, addresses)
        else:
            return self._resolve_and_check(flow)
        return None

    def server_connect(self, data: server_hooks.ServerConnectionHookData) -> None:
        """A guest could hold a tunnel open, unused, until its name had come to mean this machine."""
        if reach_of(data.client.peername[0]) != Reach.LOOPBACK and not self._state.settings.upstream_proxy:
            host = data.server.address[0] if data.server.address else ""
            if _is_this_machine(self._loop.pinned(host) or [host], data.client):
                data.server.error = "This address is closed to guests."

    async def _resolve_and_check(self, flow: http.HTTPFlow) -> None:
        try:
            addresses = await self._loop.resolve(flow.request.host)
        except (OSError, UnicodeError):
            refuse(flow, 502, "This site cannot be found", f"There is no address for {flow.request.host}.")
        else:
            self._check(flow, addresses)

    def _check(self, flow: http.HTTPFlow, addresses: list[str]) -> None:
        exchange = exchange_of(flow)
        is_this_machine = _is_this_machine(addresses, flow.client_conn)
        if max(map(reach_of, addresses)) == Reach.PUBLIC and not is_this_machine:
            if exchange.kind.is_navigation:
                self._network.note_public_page(exchange.host)
            return
        if is_this_machine and flow.request.port == self._state.port:
            refuse(flow, 421, "This is the proxy's own port", "Open http://adprune.internal/ through the proxy.")
        elif is_this_machine and exchange.is_guest:
            refuse(flow, 403, "This address is closed to guests", "It belongs to the machine that runs adprune.")
        elif flow.request.method != "CONNECT":
            request = flow.request
            match self._network.admit(exchange.host, request.method, request.path, exchange.kind, exchange.headers):
                case Admission.REFUSE:
                    refuse(flow, 403, "Refused", "A public page may not reach an address on your own network.")
                case Admission.ASK_FOR_TAB:
                    answer(flow, 200, notices.opening_page(OPENED_PROBE), notices.HEADERS)
                case Admission.NOTE_TAB:
                    answer(flow, 200)
