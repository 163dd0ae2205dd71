"""Sends pages through the rewriter. Everything else streams untouched."""

from mitmproxy import http

from learner.urls import site_of
from proxy.addons.exchange import Exchange, exchange_of
from proxy.pages.delivery import Fields, PageBody, bar_is_possible, page_headers, page_inflater
from proxy.pages.hiding import Hider
from proxy.pages.validators import read_etag, stamp_for
from proxy.served_pages import ServedPage
from proxy.state import ProxyState


class Rewriting:
    def __init__(self, state: ProxyState) -> None:
        self._state = state
        self._hider = Hider(state.judge)

    def requestheaders(self, flow: http.HTTPFlow) -> None:
        exchange = exchange_of(flow)
        if exchange.is_settled:
            return
        flow.request.stream = True
        headers = flow.request.headers
        if "proxy-connection" in exchange.headers:
            del headers["proxy-connection"]
        if exchange.headers.get("upgrade") == "h2c":
            del headers["upgrade"]
        if ours := read_etag(exchange.headers.get("if-none-match", "")):
            stamp, original = ours
            del headers["if-none-match"]
            # The bar needs the page's details, which only a fresh copy can give once they are forgotten.
            if exchange.kind.is_navigation and stamp == self._stamp(exchange) and self._state.served.get(exchange.url):
                flow.metadata["renews"] = original
                if original:
                    headers["if-none-match"] = original
            else:
                headers.pop("if-modified-since", None)

    def responseheaders(self, flow: http.HTTPFlow) -> None:
        exchange, response = exchange_of(flow), flow.response
        if exchange.is_settled or response is None:
            return
        response.stream = True
        if not exchange.kind.is_navigation or self._state.sensitive.covers(exchange.host):
            return
        fields = response.headers.fields
        has_bar = self._wants_bar(exchange) and bar_is_possible(fields)
        if response.status_code == 304 and "renews" in flow.metadata:
            fields = (*fields, (b"etag", flow.metadata["renews"]))
            flow.response = self._with_headers(response, page_headers(fields, self._stamp(exchange), has_bar))
        elif response.status_code == 200 and flow.request.method != "HEAD" and (inflater := page_inflater(fields)):
            stamp, judge = self._stamp(exchange), self._state.judge
            if self._hider.judge is not judge:
                self._hider = Hider(judge)
            is_viewed = exchange.kind.type == "document" and "sec-purpose" not in exchange.headers  # not a prefetch
            page = ServedPage(exchange.url, exchange.kind.page, is_viewed)
            if "authorization" in exchange.headers or flow.request.method != "GET":
                page.privacy = "private"
            body = PageBody(page, fields, inflater, judge.on_page(page.url), self._hider, has_bar)
            flow.metadata["body"] = body
            fields = page_headers(fields, stamp, has_bar)
            if flow.request.http_version == "HTTP/1.1":
                fields = (*fields, (b"transfer-encoding", b"chunked"))
            flow.response = self._with_headers(response, fields)
            if not exchange.is_guest:
                flow.metadata["page"] = page
                self._state.served.add(page)

    def response(self, flow: http.HTTPFlow) -> None:
        # A flow is freed only by the cycle collector, and these two are large.
        flow.metadata.pop("body", None)
        if page := flow.metadata.pop("page", None):
            self._state.journal.add_page(page)

    error = response

    def _wants_bar(self, exchange: Exchange) -> bool:
        return (
            exchange.kind.type == "document"
            and not exchange.is_guest
            and self._state.bar.shows_on(site_of(exchange.host))
        )

    def _stamp(self, exchange: Exchange) -> str:
        return stamp_for(self._state.secret, exchange.url, self._state.generation, self._wants_bar(exchange))

    def _with_headers(self, original: http.Response, fields: Fields) -> http.Response:
        """A new response, because the origin's connection still needs the old one to find the body's end."""
        version = original.data.http_version if original.is_http2 else b"HTTP/1.1"
        response = http.Response(version, original.status_code, original.data.reason, fields, None, None, 0, None)
        response.stream = True
        return response
