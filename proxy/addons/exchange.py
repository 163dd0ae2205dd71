"""What the addons know of a request, worked out once, and how they answer one."""

from collections.abc import Mapping
from dataclasses import dataclass

from mitmproxy import http

from learner.reach import Reach, reach_of
from learner.urls import parse_url
from proxy import notices
from proxy.request_kinds import RequestKind, kind_of

MAX_ANSWERED_UPLOAD_BYTES = 1_000_000


@dataclass(slots=True)
class Exchange:
    url: str
    host: str
    """Where the request goes, as a browser spells it. The Host header has no say."""
    headers: dict[str, str]
    kind: RequestKind
    is_guest: bool
    is_settled: bool = False
    """Answered or killed, so that the later addons leave it alone."""


def is_guest(flow: http.HTTPFlow) -> bool:
    return reach_of(flow.client_conn.peername[0]) != Reach.LOOPBACK


def exchange_of(flow: http.HTTPFlow) -> Exchange:
    exchange: Exchange | None = flow.metadata.get("exchange")
    if exchange is None:
        request = flow.request.data
        headers = {name.decode("latin-1").lower(): value.decode("latin-1") for name, value in request.headers.fields}
        host = f"[{request.host}]" if ":" in request.host else request.host
        path = request.path.decode(errors="replace")
        scheme = request.scheme.decode() or "https"
        parsed = parse_url(f"{scheme}://{host}:{request.port}{path if path[:1] == '/' else '/'}")
        url, host = (parsed.href, parsed.hostname.rstrip(".")) if parsed else ("", host)
        exchange = flow.metadata["exchange"] = Exchange(url, host, headers, kind_of(headers, path), is_guest(flow))
    return exchange


def can_be_read_whole(flow: http.HTTPFlow) -> bool:
    headers = exchange_of(flow).headers
    length = headers.get("content-length", "")
    if length.isdigit():
        return int(length) <= MAX_ANSWERED_UPLOAD_BYTES
    may_stream = flow.request.is_http2 and flow.request.method in ("POST", "PUT", "PATCH")
    return not (may_stream or "transfer-encoding" in headers)


def answer(flow: http.HTTPFlow, status: int, body: bytes = b"", headers: Mapping[str, str] | None = None) -> None:
    """mitmproxy reads the whole upload before it answers, so a large one is cut off instead."""
    exchange_of(flow).is_settled = True
    flow.request.stream = False
    if can_be_read_whole(flow):
        fields = {"Cache-Control": "no-store", **(headers or {}), "Content-Length": str(len(body))}
        flow.response = http.Response.make(status, b"", fields)
        flow.response.headers["Content-Length"] = fields["Content-Length"]
        flow.response.raw_content = b"" if flow.request.method == "HEAD" else body
    else:
        flow.kill()


def refuse(flow: http.HTTPFlow, status: int, title: str, detail: str) -> None:
    answer(flow, status, notices.failure_page(title, detail), notices.HEADERS)
