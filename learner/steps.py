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

HOST_END = "//"
"""Parts a host's own paths from its subdomains."""

_STEM = re.compile(r"/[^\d]+(?=\d)")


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

    >>> stem_step("/banner7.png"), stem_step("/2024"), stem_step("/about")
    ('/banner…', None, None)
    """
    stem = _STEM.match(step)
    return f"{stem[0]}…" if stem else None


def parameters(query: str) -> dict[str, str]:
    pairs = (pair.partition("=") for pair in query[1:MAX_QUERY_CHARACTERS].split("&"))
    return {key: value[:MAX_STEP_CHARACTERS] for key, _, value in pairs if key}


def last_step(query: str) -> str:
    """The leaf that stands for one exact URL."""
    if len(query) > MAX_STEP_CHARACTERS:
        query = f"{query[:20]}…{zlib.crc32(query[:MAX_QUERY_CHARACTERS].encode()):08x}"
    return f"#{query}"
