"""Following a link hop by hop, up to the first hop that leaves its own site."""

import re
from collections.abc import Callable, Mapping
from email.message import Message
from typing import NamedTuple

import turbohtml

from learner.urls import parse_url, site_of

MAX_HOPS = 8
MAX_TAGS = 60_000
# A page that waits longer, or says more, is there to be read.
_LONGEST_REFRESH_SECONDS = 15
_LONGEST_WAYSTATION_TEXT = 600
_LONGEST_PLAIN_SCRIPT = 1500

_REFRESH = re.compile(r"""\s*(\d{1,6})[\d.]*\s*[;,\s]\s*(?:url\s*=\s*)?["']?([^"']+)""", re.I)
_MIGHT_HOP = re.compile(rb"refresh|location", re.I)
_SETS_LOCATION = re.compile(
    r"""(?<![\w.])(?:(?:window|document|top|self|parent)\.){0,2}location"""
    r"""(?:(?:\.href)?\s*=|\.(?:replace|assign)\s*\()\s*(?:(["'`])(.*?)\1|(\w+)\s*(?:[;)}]|$))""",
    re.M,
)
_CONDITIONAL = re.compile(r"\bif\s*\(|\bfunction\s+\w|\bon(?!load)\w+\s*=|['\"](?:click|submit|change)['\"]")


class Refused(Exception):
    """A request that was not made, or that got no usable answer."""

    def __init__(self, reason: str, detail: str = "") -> None:
        super().__init__(f"{reason} ({detail})" if detail else reason)
        self.detail = detail
        self.reason = reason
        """One of a few fixed phrases, so that refusals can be counted."""


class Response(NamedTuple):
    url: str
    status: int
    headers: Mapping[str, str]
    """With names in lower case."""
    body: bytes = b""
    complete: bool = True
    """False when the body was cut at the size limit."""

    @property
    def is_html(self) -> bool:
        return "html" in self.headers.get("content-type", "html").lower()

    @property
    def charset(self) -> str | None:
        header = Message()
        header["content-type"] = self.headers.get("content-type", "")
        return header.get_content_charset()

    def document(self) -> turbohtml.Document:
        """The body, decoded and parsed as a browser would, up to `MAX_TAGS`."""
        body = b"<".join(self.body.split(b"<", MAX_TAGS)[:MAX_TAGS])
        try:
            return turbohtml.parse(body, encoding=self.charset, positions=False)
        except (LookupError, ValueError):  # browsers ignore a charset that they do not know
            return turbohtml.parse(body, positions=False)


type Fetch = Callable[[str], Response]
"""Makes one request and follows nothing. Raises `Refused`."""


class Trail(NamedTuple):
    last: Response
    leaves_to: str | None
    """The first address on another site. It has not been requested."""


def site_of_url(url: str) -> str:
    parsed = parse_url(url)
    return site_of(parsed.hostname) if parsed else ""


def follow(url: str, fetch: Fetch, may_leave: bool = False, in_page: bool = True) -> Trail:
    """Raises `Refused`, also for an error status.

    Only an address that the user named `may_leave` its site. `in_page` counts refreshes and scripts as hops.
    """
    seen = {url}
    while True:
        response = fetch(url)
        if response.status >= 400:
            raise Refused(f"status {response.status}")
        target = _next_hop(response) if in_page or response.status >= 300 else None
        if target is None:
            return Trail(response, None)
        if not may_leave and site_of_url(target) != site_of_url(url):
            return Trail(response, target)
        if target in seen or len(seen) > MAX_HOPS:
            raise Refused("too many redirects")
        seen.add(url := target)


def _next_hop(response: Response) -> str | None:
    base = parse_url(response.url)
    if response.status >= 300:
        location = response.headers.get("location")
        if not location or not (target := parse_url(location, base)):
            raise Refused("broken redirect")
        return target.href.partition("#")[0]
    written = _refresh_target(response.headers.get("refresh", "")) or _target_in_page(response)
    target = parse_url(written, base) if written else None
    address = target.href.partition("#")[0] if target else None
    return None if address == response.url else address


def _refresh_target(value: str) -> str | None:
    found = _REFRESH.match(value)
    return found[2] if found and int(found[1]) <= _LONGEST_REFRESH_SECONDS else None


def _target_in_page(response: Response) -> str | None:
    if not response.is_html or not _MIGHT_HOP.search(response.body):
        return None
    document = response.document()
    refresh = document.meta_refresh(response.url)
    if refresh and refresh[0] <= _LONGEST_REFRESH_SECONDS:
        return refresh[1]
    scripts = [script.text for script in document.select("script:not([src])")]
    scripts += [body.attr("onload") or "" for body in document.select("body[onload]")]
    if len(" ".join(document.remove("script, style").text.split())) > _LONGEST_WAYSTATION_TEXT:
        return None
    return next(filter(None, map(_plain_script_target, scripts)), None)


def _plain_script_target(script: str) -> str | None:
    if len(script) > _LONGEST_PLAIN_SCRIPT or not (found := _SETS_LOCATION.search(script)):
        return None
    if _CONDITIONAL.search(script, 0, found.start()):
        return None
    if variable := found[3]:
        found = re.search(rf"""\b{variable}\s*=\s*(["'`])(.*?)\1""", script)
    return found[2].replace("\\/", "/").replace("\\u0026", "&") if found else None
