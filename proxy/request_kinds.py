"""What a request is for, and which page made it, read from its headers."""

import re
from collections.abc import Mapping
from typing import NamedTuple

_BY_DESTINATION = {
    "document": "document",
    **dict.fromkeys(("iframe", "frame", "fencedframe"), "subdocument"),
    **dict.fromkeys(("script", "worker", "sharedworker", "serviceworker"), "script"),
    **dict.fromkeys(("audio", "video", "track"), "media"),
    **dict.fromkeys(("object", "embed"), "object"),
    "image": "image",
    "style": "stylesheet",
    "font": "font",
    "empty": "xmlhttprequest",
}
_BY_EXTENSION = {
    **dict.fromkeys(("js", "mjs"), "script"),
    **dict.fromkeys(("png", "gif", "jpg", "jpeg", "webp", "avif", "svg", "ico"), "image"),
    **dict.fromkeys(("woff", "woff2", "ttf", "otf"), "font"),
    **dict.fromkeys(("mp4", "webm", "mp3", "ogg"), "media"),
    "css": "stylesheet",
}
_EXTENSION = re.compile(r"[^?]*\.(\w+)(?:\?|$)")


class RequestKind(NamedTuple):
    type: str
    """A filter-list request type."""
    page: str
    """The URL or origin of the page that asked. Empty if it did not say."""

    @property
    def is_navigation(self) -> bool:
        return self.type in ("document", "subdocument")


def type_by_extension(path: str) -> str | None:
    found = _EXTENSION.match(path)
    return _BY_EXTENSION.get(found[1].lower()) if found else None


def kind_of(headers: Mapping[str, str], path: str) -> RequestKind:
    """`headers` has lower-case names."""
    origin = headers.get("origin", "")
    return RequestKind(_type_of(headers, path), headers.get("referer") or ("" if origin == "null" else origin))


def _type_of(headers: Mapping[str, str], path: str) -> str:
    if "upgrade" in headers and headers["upgrade"].lower() == "websocket":
        return "websocket"
    if "ping-to" in headers:
        return "ping"
    if destination := headers.get("sec-fetch-dest"):
        if destination == "empty" and headers.get("sec-fetch-mode") == "navigate":  # by way of a service worker
            return "document"
        return _BY_DESTINATION.get(destination, "other")
    # Over plain HTTP a browser does not say, and a frame looks just like a tab.
    accept = headers.get("accept", "")
    if "upgrade-insecure-requests" in headers:
        return "document"
    if "x-requested-with" in headers:
        return "xmlhttprequest"
    if accept.startswith("text/html") and ("referer" not in headers or "application/xml;" in accept):
        return "document"
    if accept.startswith("image/"):
        return "image"
    if accept.startswith("text/css"):
        return "stylesheet"
    return type_by_extension(path) or "xmlhttprequest"
