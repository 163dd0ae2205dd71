"""The one form in which the assistant stores and compares URLs."""

from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import NamedTuple

from learner.acting_links import acts
from learner.urls import parse_typed_url, parse_url, site_of
from storage.errors import UserError
from storage.pages import Link
from webwatcher.tokens import lasting_url

MAX_URL_CHARACTERS = 2000
MAX_LINKS = 5000
MAX_TITLE_CHARACTERS = 300

type IsAd = Callable[[str, str], bool]
"""Given a link's URL and its page's."""


def no_ads(url: str, page: str) -> bool:
    return False


class Suggestion(NamedTuple):
    url: str
    title: str
    score: float


def page_url(url: str) -> str | None:
    """The stored form of an absolute URL, or None for one that cannot be kept."""
    return _page_url(url) if len(url) <= MAX_URL_CHARACTERS else None


@lru_cache(maxsize=8192)
def _page_url(url: str) -> str | None:
    parsed = parse_url(url)
    return lasting_url(parsed.href) if parsed else None


def typed_page_url(text: str) -> str:
    parsed = parse_typed_url(text)
    if not parsed:
        raise UserError(f"{text[:200]!r} is not a web address. Write one like https://example.com/page.")
    return page_url(parsed.href) or ""


def host_of(url: str) -> str:
    """Of a URL in stored form, which makes parsing it needless. The port is kept."""
    return url.partition("://")[2].partition("/")[0]


def site_of_url(url: str) -> str:
    host = host_of(url)
    return site_of(host if host.endswith("]") or ":" not in host else host.rpartition(":")[0])


def one_line(text: str, limit: int = MAX_TITLE_CHARACTERS) -> str:
    """With single spaces, and without the lone surrogates that SQLite refuses."""
    if len(text) <= limit and text.isprintable() and "  " not in text:
        return text.strip()
    return " ".join(text[: 4 * limit].replace("\0", " ").split())[:limit].encode(errors="replace").decode()


@lru_cache(maxsize=8192)
def _destination(url: str, text: str) -> str | None:
    return None if acts(url, text) else _page_url(url)


def followable(page: str, links: Iterable[Link]) -> dict[str, Link]:
    """Each other page that these links lead to, by its stored URL, in order. Links that act are left out."""
    kept: dict[str, Link] = {}
    for link in links:
        url = _destination(link.url, link.text[:100]) if len(link.url) <= MAX_URL_CHARACTERS else None
        if url is None or url == page:
            continue
        earlier = kept.get(url)
        if earlier is None:
            if len(kept) == MAX_LINKS:
                break
            kept[url] = link
        elif len(link.text) > len(earlier.text):  # a picture often comes before the headline
            kept[url] = earlier._replace(text=link.text)
    return kept
