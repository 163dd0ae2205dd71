"""The side of an HTTP/1 connection that talks to an origin."""

import re

import h11
from h11._readers import ChunkedReader
from mitmproxy import http
from mitmproxy.proxy import events
from mitmproxy.proxy.layer import CommandGenerator
from mitmproxy.proxy.layers.http._base import HttpEvent
from mitmproxy.proxy.layers.http._events import RequestHeaders, RequestTrailers
from mitmproxy.proxy.layers.http._http1 import Http1Client

MAX_HEADER_BYTES = 1_000_000

_INTERIM = re.compile(rb"HTTP/1\.\d 1(?!01)\d\d")


class _ReaderWithoutTrailers(ChunkedReader):
    def __call__(self, buffer: "h11._receivebuffer.ReceiveBuffer") -> h11.Data | h11.EndOfMessage | None:
        event = super().__call__(buffer)
        return h11.EndOfMessage() if isinstance(event, h11.EndOfMessage) else event


class Http1Origin(Http1Client):
    """Stays open after a request that came by HTTP/2, and copes with early hints and trailers."""

    def send(self, event: HttpEvent) -> CommandGenerator[None]:
        if isinstance(event, RequestHeaders) and event.request.is_http2:
            event = RequestHeaders(event.stream_id, _as_http1(event.request, event.end_stream), event.end_stream)
        if not isinstance(event, RequestTrailers):
            yield from super().send(event)

    def read_headers(self, event: events.ConnectionEvent) -> CommandGenerator[None]:
        while _INTERIM.match(self.buf._data) and self.buf.maybe_extract_lines():
            pass
        yield from super().read_headers(event)
        if self.response is None and len(self.buf) > MAX_HEADER_BYTES:
            yield from super().read_headers(events.ConnectionClosed(self.conn))

    def read_body(self, event: events.Event) -> CommandGenerator[None]:
        if type(self.body_reader) is ChunkedReader:
            self.body_reader = _ReaderWithoutTrailers()
        return super().read_body(event)


def _as_http1(request: http.Request, is_bodiless: bool) -> http.Request:
    data = request.data
    fields = [field for field in data.headers.fields if field[0] not in (b"cookie", b"host")]
    if cookies := [value for name, value in data.headers.fields if name == b"cookie"]:
        fields.append((b"cookie", b"; ".join(cookies)))
    if not is_bodiless and "content-length" not in data.headers:
        fields.append((b"transfer-encoding", b"chunked"))
    headers = http.Headers([(b"Host", data.authority or data.headers.get("host", "").encode()), *fields])
    return http.Request(
        data.host,
        data.port,
        data.method,
        data.scheme,
        b"",
        data.path,
        b"HTTP/1.1",
        headers,
        None,
        None,
        0,
        None,
    )
