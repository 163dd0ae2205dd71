"""A page as the crawler, the proxy and `import pages` hand it to the assistant."""

from collections.abc import Sequence
from typing import NamedTuple


class Link(NamedTuple):
    url: str
    text: str = ""
    place: tuple[str, ...] = ()
    """The enclosing elements from `body` inward, such as `("main", "div.top-stories", "h2")`."""


class Page(NamedTuple):
    url: str
    title: str = ""
    description: str = ""
    text: str = ""
    links: Sequence[Link] = ()
