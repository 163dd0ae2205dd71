"""A page as the crawler, the proxy and `import pages` hand it to the assistant."""

from collections.abc import Iterable, Sequence
from itertools import repeat
from typing import NamedTuple


class Link(NamedTuple):
    url: str
    text: str = ""
    place: tuple[str, ...] = ()
    """The enclosing elements from `body` inward, such as `("main", "div.top-stories", "h2")`."""


def links_from(urls: Iterable[str], texts: Iterable[str]) -> list[Link]:
    """Without running `Link`'s own constructor, which is written in Python and is slow."""
    return list(map(tuple.__new__, repeat(Link), zip(urls, texts, repeat(()), strict=False)))


class Page(NamedTuple):
    url: str
    title: str = ""
    description: str = ""
    text: str = ""
    links: Sequence[Link] = ()
