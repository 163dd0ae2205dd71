"""What the proxy knows of the pages that it served lately. It is kept in memory only."""

import threading
import time
from collections import OrderedDict, deque
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from learner.urls import origin_of
from proxy.verdict import Verdict
from storage.pages import Link, Page, links_from

MAX_PAGES = 100
MAX_REMOVALS_KEPT = 200


class Removal(NamedTuple):
    url: str
    type: str
    verdict: Verdict


@dataclass
class ServedPage:
    url: str
    """Without a fragment."""
    referrer: str = ""
    is_top_level: bool = True
    privacy: Literal["open", "private", "secret"] = "open"
    """Of a private page only the URL and title may be stored. Of a secret one, nothing."""
    title: str = ""
    description: str = ""
    link_urls: list[str] = field(default_factory=list)
    link_texts: list[str] = field(default_factory=list)
    """Of the links that were kept. Pairing them up can wait, and is then done off the event loop."""
    cut: list[Removal] = field(default_factory=list)
    """Ads that were deleted from the page."""
    refused: deque[Removal] = field(default_factory=lambda: deque(maxlen=MAX_REMOVALS_KEPT))
    """Ads that the page asked for once it had loaded."""
    removed_count: int = 0
    hides_referrer: bool = False
    is_complete: bool = False
    time: float = field(default_factory=time.time)

    def add_cut(self, removal: Removal) -> None:
        self.removed_count += 1
        if len(self.cut) < MAX_REMOVALS_KEPT:
            self.cut.append(removal)

    def add_refusal(self, removal: Removal) -> None:
        self.removed_count += 1
        self.refused.append(removal)

    @property
    def removed(self) -> list[Removal]:
        return [*self.cut, *self.refused]

    @property
    def links(self) -> list[Link]:
        return links_from(self.link_urls, self.link_texts)

    def as_page(self) -> Page:
        return Page(self.url, self.title, self.description, "", self.links)


def hides_referrer(policy: str) -> bool:
    return policy.rpartition(",")[2].strip().lower() in ("no-referrer", "same-origin", "never")


class ServedPages:
    """The owner's pages. A guest's are never added."""

    def __init__(self) -> None:
        self._pages: OrderedDict[str, ServedPage] = OrderedDict()
        self._latest: dict[str, ServedPage] = {}
        self._lock = threading.Lock()

    def add(self, page: ServedPage) -> None:
        with self._lock:
            self._pages.pop(page.url, None)
            self._pages[page.url] = page
            origin = origin_of(page.url)
            if page.is_top_level or origin not in self._latest:
                self._latest[origin] = page
            if len(self._pages) > MAX_PAGES:
                url, oldest = self._pages.popitem(last=False)
                if self._latest.get(origin_of(url)) is oldest:
                    del self._latest[origin_of(url)]

    def get(self, url: str) -> ServedPage | None:
        return self._pages.get(url)

    def behind(self, referrer: str) -> ServedPage | None:
        """The page that made a request. Browsers tell other sites only its origin, so that means the latest."""
        origin = origin_of(referrer)
        exact = self._pages.get(referrer) if len(referrer) > len(origin) + 1 else None
        return exact or self._latest.get(origin)

    def latest_anonymous(self) -> ServedPage | None:
        """The best guess at the page behind a request that names none."""
        with self._lock:
            return next((page for page in reversed(self._pages.values()) if page.hides_referrer), None)

    def recent(self, limit: int) -> list[ServedPage]:
        with self._lock:
            return [page for page in reversed(self._pages.values()) if page.is_top_level][:limit]

    def clear(self) -> None:
        with self._lock:
            self._pages.clear()
            self._latest.clear()
