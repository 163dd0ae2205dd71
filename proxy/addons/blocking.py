"""Refuses requests for ads."""

import hmac
import re
import time

from mitmproxy import http

from learner.urls import origin_of, parse_url, site_of
from proxy import notices
from proxy.addons.exchange import Exchange, answer, exchange_of
from proxy.pages.validators import stamp_for
from proxy.recent import remember
from proxy.served_pages import Removal
from proxy.state import ProxyState
from proxy.verdict import Verdict

PASS_SECONDS = 600
MAX_PASSES = 1000

_CONTINUE = re.compile(r"(.*)[?&]adprune-continue=(\w+)", re.ASCII)


class Blocking:
    def __init__(self, state: ProxyState) -> None:
        self._state = state
        self._passes: dict[tuple[str, str], float] = {}
        """By client and site: ads that the user chose to open, and ad frames on a page that the user allows."""

    def http_connect(self, flow: http.HTTPFlow) -> None:
        # CONNECT shows neither page nor type, so it is refused only for a client whose requests we cannot read.
        exchange = exchange_of(flow)
        if (
            not exchange.is_settled
            and self._state.tunnels.is_blind_to(flow.client_conn.peername[0])
            and (verdict := self._state.judge.blocks_host(exchange.host))
        ):
            self._state.journal.add_block(Removal(exchange.url, "other", verdict), None)
            answer(flow, 403)

    def requestheaders(self, flow: http.HTTPFlow) -> None:
        exchange = exchange_of(flow)
        if exchange.is_settled or not (url := parse_url(exchange.url)):
            return
        type = exchange.kind.type
        client = flow.client_conn.peername[0]
        if type == "document" and (onward := _CONTINUE.fullmatch(exchange.url)):
            if hmac.compare_digest(onward[2], self._signature(onward[1])):
                self._grant(client, site_of(exchange.host))
            answer(flow, 307, headers={"Location": onward[1]})
            return
        on_page = self._state.judge.on_page(exchange.kind.page or self._likely_page(exchange))
        verdict = on_page.decide(url, type)
        if verdict is None:
            return
        if not verdict.ad:
            if on_page.switched_off and type == "subdocument" and self._is_ad_frame(exchange):
                self._grant(client, site_of(exchange.host))
            return
        passed = site_of(exchange.host) if type == "document" else on_page.site
        if self._passes.get((client, passed), 0) > time.time():
            return
        if type != "document":
            self._block(flow, exchange, verdict)
        elif flow.request.method == "GET":  # a posted form could not be sent again
            joint = "&" if "?" in exchange.url else "?"
            link = f"{exchange.url}{joint}adprune-continue={self._signature(exchange.url)}"
            # A guest is not told what the owner's model and rules hold.
            reason = "The household's proxy took it for an ad." if exchange.is_guest else verdict.reason
            answer(flow, 403, notices.blocked_page(exchange.url, reason, link), notices.HEADERS)

    def _likely_page(self, exchange: Exchange) -> str:
        """A page's referrer policy must not make its own files look like a stranger's, or undo `allow`."""
        if exchange.kind.type == "document" or exchange.headers.get("sec-fetch-site", "").startswith("same-"):
            return origin_of(exchange.url)
        page = None if exchange.is_guest else self._state.served.latest_anonymous()
        return page.url if page else ""

    def _block(self, flow: http.HTTPFlow, exchange: Exchange, verdict: Verdict) -> None:
        type, referrer = exchange.kind
        if type == "subdocument":
            answer(flow, 403, notices.EMPTY_FRAME, {"Content-Type": "text/html"})
        else:
            answer(flow, 403)
        if not exchange.is_guest:
            removal = Removal(exchange.url, type, verdict)
            page = self._state.served.behind(referrer)
            if shown_on := page or (not referrer and self._state.served.latest_anonymous()):
                shown_on.add_refusal(removal)
            self._state.journal.add_block(removal, page)  # never under a guessed page: it may be a bank's request

    def _is_ad_frame(self, exchange: Exchange) -> bool:
        return not self._state.judge.paused and self._state.judge.blocks_host(exchange.host) is not None

    def _signature(self, url: str) -> str:
        return stamp_for(self._state.secret, url, "continue")

    def _grant(self, client: str, site: str) -> None:
        remember(self._passes, (client, site), time.time() + PASS_SECONDS, MAX_PASSES)
