"""Everything that a page links to or loads, each with its place on the page."""

import re
import threading
import warnings
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import islice

import turbohtml
from bs4 import BeautifulSoup, UnusualUsageWarning
from bs4.element import Tag

from heuristics.hops import MAX_TAGS, Response
from heuristics.places import Place, attribute, in_running_text
from learner.urls import Url, parse_url
from storage.pages import Link, Page

MAX_ITEMS = 2000
MAX_URL_CHARACTERS = 2048
MAX_TEXT_CHARACTERS = 100_000
MAX_LINK_TEXT_CHARACTERS = 200

INSERTED_BY = "data-adprune-inserted-by"
"""The renderer writes this attribute on the elements that a script made."""

_SOURCES = {
    "a": ("link", "href"),
    "area": ("link", "href"),
    "img": ("image", "src", "data-src", "data-lazy-src", "data-original", "srcset", "data-srcset"),
    "source": ("image", "srcset"),
    "video": ("media", "src"),
    "audio": ("media", "src"),
    "script": ("script", "src"),
    "iframe": ("subdocument", "src", "data-src"),
    "frame": ("subdocument", "src"),
    "embed": ("object", "src"),
    "object": ("object", "data"),
    "link": ("stylesheet", "href"),
}
# A soup takes a hundred times its page's size, and threads gain nothing by parsing at once.
_ONE_AT_A_TIME = threading.RLock()

warnings.filterwarnings("ignore", category=UnusualUsageWarning)


@dataclass(slots=True)
class Item:
    url: str
    type: str
    place: Place = Place()  # noqa: RUF009 - a tuple
    text: str = ""
    rel: tuple[str, ...] = ()
    size: tuple[int, int] | None = None
    in_running_text: bool = False
    is_download: bool = False
    inserted_by: str = ""
    link: "Item | None" = None
    """The link that encloses it."""

    @property
    def by_a_reader(self) -> bool:
        return "ugc" in (self.link or self).rel or self.place.region == "comments"


@dataclass
class ParsedPage:
    url: str
    title: str = ""
    description: str = ""
    text: str = ""
    items: list[Item] = field(default_factory=list)
    frames: dict[str, "ParsedPage"] = field(default_factory=dict)
    """What its frames held, where that is known."""

    def for_assistant(self, without: frozenset[str] = frozenset()) -> Page:
        links = [
            Link(item.url, item.text, item.place.path)
            for item in self.items
            if item.type == "link" and item.url not in without
        ]
        return Page(self.url, self.title, self.description, self.text, links)


@contextmanager
def soup_of(document: turbohtml.Document) -> Iterator[BeautifulSoup]:
    """Python's own parser leaves tags open, and an unclosed ad would swallow the story. So it reads a tidy copy."""
    with _ONE_AT_A_TIME:
        tags = document.remove("style, template, svg").html.split("<", 2 * MAX_TAGS)  # now with their end tags
        markup = "<".join(tags[: 2 * MAX_TAGS])
        soup = BeautifulSoup(markup, "html.parser", multi_valued_attributes=None)
        yield soup
        soup.clear(decompose=True)


def base_of(document: turbohtml.Document, url: str) -> Url | None:
    return parse_url(document.base_url(url)) or parse_url(url)


def title_of(document: turbohtml.Document) -> str:
    title = document.select_one("head title")
    return _tidy(title.text if title else "")


def parse_page(response: Response) -> ParsedPage:
    with _ONE_AT_A_TIME:
        document = response.document()
        with soup_of(document) as soup:
            items = list(islice(_items(soup, base_of(document, response.url)), MAX_ITEMS))
        description = document.select_one('meta[name="description" i], meta[property="og:description"]')
        return ParsedPage(
            response.url,
            title_of(document),
            _tidy(description.attr("content") or "" if description else "", 500),
            _tidy(document.main_text() or _all_text(document), MAX_TEXT_CHARACTERS),
            items,
        )


def _all_text(document: turbohtml.Document) -> str:
    return " ".join(document.remove("head, script, nav, footer").stripped_strings)


def _tidy(text: str, limit: int = MAX_LINK_TEXT_CHARACTERS) -> str:
    return " ".join(text.split())[:limit]


def _items(soup: BeautifulSoup, base: Url | None) -> Iterator[Item]:
    waiting: list[tuple[Tag, Place, Item | None]] = [(soup, Place(), None)]
    while waiting:
        tag, place, link = waiting.pop()
        for url in urls_of(tag, base):
            item = _item(tag, url, place, link)
            if tag.name == "a":
                link = item
            yield item
        seen: Counter[str] = Counter()
        children = []
        for child in tag.contents:
            if isinstance(child, Tag):
                seen[child.name] += 1
                children.append((child, place.inside(child, seen[child.name]), link))
        waiting += reversed(children)


def urls_of(tag: Tag, base: Url | None) -> Iterator[str]:
    if tag.name == "link" and "stylesheet" not in attribute(tag, "rel").lower():
        return
    for name in _SOURCES.get(tag.name, ())[1:]:
        value = attribute(tag, name).strip()
        # The sizes in one srcset lie together, so the first speaks for all.
        written = value.split()[0].rstrip(",") if value and name.endswith("srcset") else value
        url = parse_url(written, base) if written and written[0] != "#" else None
        if url and len(url.href) <= MAX_URL_CHARACTERS:
            yield url.href.partition("#")[0]


def _item(tag: Tag, url: str, place: Place, link: Item | None) -> Item:
    item = Item(url, _SOURCES[tag.name][0], place, inserted_by=attribute(tag, INSERTED_BY))
    if item.type == "link":
        item.text = _tidy(" ".join(islice(tag.stripped_strings, 20)))
        item.rel = tuple(attribute(tag, "rel").lower().replace(",", " ").split())
        item.in_running_text = place.region == "" and in_running_text(tag)
        item.is_download = "download" in tag.attrs
    else:
        item.text = _tidy(attribute(tag, "alt") or attribute(tag, "title"))
        item.link = link
        width, height = (re.fullmatch(r"(\d{1,5})(px)?", attribute(tag, side)) for side in ("width", "height"))
        item.size = (int(width[1]), int(height[1])) if width and height else None
    return item
