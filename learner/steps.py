"""A URL as a path down the tree: registrable domain, subdomains, path, query.

>>> host_steps("a.ads.news.co.uk"), path_steps("/go/banner7.png")
(['news.co.uk', 'ads.', 'a.', '//'], ['/go', '/banner7.png'])
"""

import re
import zlib

from learner.urls import site_of

MAX_SUBDOMAINS = 6
MAX_SEGMENTS = 12
MAX_STEP_CHARACTERS = 120
MAX_PATH_CHARACTERS = 2048
MAX_QUERY_CHARACTERS = 1024

REQUEST_TYPES = (
    *("link", "document", "subdocument", "script", "image", "stylesheet", "font", "media"),
    *("object", "xmlhttprequest", "websocket", "ping", "other"),
)
LINK_TYPES = ("link", "document")
"""What the user clicks or opens, as against what a page loads."""

HOST_END = "//"
"""Parts a host's own paths from its subdomains."""

ANY_ID = "/…"
"""Stands for segments that are only a number or a hash."""

_STEM = re.compile(r"/(?:(?:\d+|(?=[a-f]*\d)[\da-f-]{6,})(?:\.\w+)?$|([^\d]+)\d)")
_URL_VALUE = re.compile(r"https?(?::|%3A)(?:/|%2F){2}(?:www\.)?([\w.-]+)", re.IGNORECASE)


def host_steps(host: str) -> list[str]:
    """`www.` is dropped, since a site serves the same paths with and without it."""
    host = host.rstrip(".")
    site = site_of(host)
    labels = host[: -len(site) - 1].split(".") if len(host) > len(site) else []
    if labels == ["www"]:
        labels = []
    return [site, *[f"{label}." for label in labels[: -MAX_SUBDOMAINS - 1 : -1]], HOST_END]


def path_steps(path: str) -> list[str]:
    segments = path[:MAX_PATH_CHARACTERS].split("/", MAX_SEGMENTS + 1)[1 : MAX_SEGMENTS + 1]
    return ["/" + segment[:MAX_STEP_CHARACTERS] for segment in segments]


def stem_step(step: str) -> str | None:
    """What numbered siblings have in common.

    >>> stem_step("/banner7.png"), stem_step("/2024"), stem_step("/a3816004.jpg"), stem_step("/about")
    ('/banner…', '/…', '/…', None)
    """
    stem = _STEM.match(step)
    return f"/{stem[1] or ''}…" if stem else None


def parameters(query: str) -> dict[str, str]:
    """A value that is itself a URL counts by its host, so that one wrapper can serve both ads and stories.

    >>> parameters("?do=out&url=https%3A%2F%2Fshop.example%2Fp%2F7")
    {'do': 'out', 'url': 'shop.example'}
    """
    values = {}
    for pair in query[1:MAX_QUERY_CHARACTERS].split("&"):
        key, _, value = pair.partition("=")
        if key and len(key) <= MAX_STEP_CHARACTERS:
            url = _URL_VALUE.match(value) if len(value) > 8 else None
            values[key] = (url[1] if url else value)[:MAX_STEP_CHARACTERS]
    return values


def last_step(query: str) -> str:
    """The leaf that stands for one exact URL."""
    if len(query) > MAX_STEP_CHARACTERS:
        query = f"{query[:20]}…{zlib.crc32(query[:MAX_QUERY_CHARACTERS].encode()):08x}"
    return f"#{query}"
