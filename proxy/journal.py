"""Queues visits and blocks, and writes them from a thread of its own under the privacy rules."""

import logging
import threading
import time
from collections import Counter, deque
from collections.abc import Callable

from learner.urls import parse_url, site_of
from proxy.served_pages import Removal, ServedPage
from storage.database import keeping_open
from storage.errors import UserError
from storage.graph import GRAPH
from storage.history import HISTORY
from storage.home import Home
from storage.pages import Page
from storage.verdict_log import LOG, Entry, add_entries
from storage.watches import WATCHES
from webwatcher.history import Visit, is_paused, record_visits
from webwatcher.tokens import strip_tokens

WRITE_EVERY_SECONDS = 1.0
MAX_QUEUED_VISITS = 2000
MAX_QUEUED_BLOCKS = 50_000
MAX_LOGGED_URL = 400
# A password field may still be on its way, so a page's blocks wait this long for its end.
PAGE_END_SECONDS = 30

log = logging.getLogger("adprune")


class Journal:
    def __init__(self, home: Home, warn: Callable[[str], None]) -> None:
        self._warn = warn
        self._faults: deque[str] = deque(maxlen=4)
        self._home = home
        self._visits: deque[ServedPage] = deque(maxlen=MAX_QUEUED_VISITS)
        self._blocks: deque[tuple[float, Removal, ServedPage | None]] = deque(maxlen=MAX_QUEUED_BLOCKS)
        self._lock = threading.Lock()

    def add_page(self, page: ServedPage) -> None:
        """A page has been served to its end. One that was not read to its end may hold a password field."""
        if page.is_top_level and page.is_complete and page.privacy != "secret":
            self._visits.append(page)
        for removal in page.cut:
            self.add_block(removal, page)

    def add_block(self, removal: Removal, page: ServedPage | None) -> None:
        """With no page, the block is only counted."""
        self._blocks.append((time.time(), removal, page))

    def write_until(self, stop: threading.Event) -> None:
        with keeping_open(self._home, (HISTORY, GRAPH, LOG, WATCHES), self._warn):
            while not stop.wait(WRITE_EVERY_SECONDS):
                self.flush()
            self.flush()

    def flush(self) -> None:
        """Write what is queued. It waits for the disk, so the event loop must not call it."""
        with self._lock:
            self._attempt(self._write_visits)
            self._attempt(self._write_blocks)

    def _attempt(self, write: Callable[[], object]) -> None:
        try:
            write()
        except UserError as error:
            if str(error) not in self._faults:  # a full disk would say the same every second
                self._faults.append(str(error))
                self._warn(f"{error} Browsing goes on.")
        except Exception:
            log.exception("Could not write the history")

    def _write_visits(self) -> None:
        record_visits(self._home, [_as_visit(self._visits.popleft()) for _ in range(len(self._visits))])

    def _write_blocks(self) -> None:
        if not self._blocks:
            return
        paused, now = is_paused(self._home), time.time()
        counts: Counter[tuple[int, str]] = Counter()
        entries = []
        places: dict[str, tuple[str, str]] = {}
        for _ in range(len(self._blocks)):
            when, (url, type, verdict), page = block = self._blocks.popleft()
            if page and not page.is_complete and now - page.time < PAGE_END_SECONDS:
                self._blocks.append(block)
                continue
            counts[int(when // 3600), verdict.source] += 1
            if page and page.is_complete and page.privacy == "open" and not paused:
                if page.url not in places:
                    parsed = parse_url(page.url)
                    places[page.url] = site_of(parsed.hostname) if parsed else "", strip_tokens(page.url)
                logged = _without_addresses(strip_tokens(url))[:MAX_LOGGED_URL]
                entries.append(Entry(when, *places[page.url], logged, type, verdict.source, verdict.reason))
        add_entries(self._home, entries, counts)


def _without_addresses(url: str) -> str:
    """An ad's query often spells out the page that it is on, which may not be the page that we took it for."""
    address, mark, query = url.partition("?")
    kept = "&".join(pair for pair in query.split("&") if "/" not in pair and "%2f" not in pair.lower())
    return address + mark + kept if kept else address


def _as_visit(page: ServedPage) -> Visit:
    return Visit(page.as_page() if page.privacy == "open" else Page(page.url, page.title), page.referrer, page.time)
