"""The pages that the user visited: recording them, pausing, and looking back."""

import re
import sqlite3
from collections.abc import Sequence
from typing import NamedTuple

from learner.acting_links import acts
from storage.graph import GRAPH
from storage.history import HISTORY
from storage.home import Home
from storage.pages import Link, Page
from webwatcher.addresses import MAX_LINKS, one_line, page_url, site_of_url
from webwatcher.tokens import suspects

MAX_DESCRIPTION_CHARACTERS = 1000
MAX_WAITING_PAGES = 2000
"""Browsed pages whose links wait for the graph. Beyond that, the oldest keep only their visit."""
MAX_WAITING_CHARACTERS = 500_000
"""Of one waiting page's link URLs, and again of its link texts."""
SEPARATOR = "\0"
_DAY = 86400


class Visit(NamedTuple):
    page: Page
    referrer: str
    time: float


class PastVisit(NamedTuple):
    id: int
    url: str
    title: str
    site: str
    time: float


class HistoryStatus(NamedTuple):
    paused: bool
    visits: int
    oldest: float | None
    bytes: int


def is_paused(home: Home) -> bool:
    return (home.data / "history-paused").exists()


def set_paused(home: Home, paused: bool) -> None:
    flag = home.folder() / "history-paused"
    if paused:
        flag.touch(0o600)
    else:
        flag.unlink(missing_ok=True)


def record_visits(home: Home, visits: Sequence[Visit]) -> None:
    """Store visits as cheaply as can be. Their links reach the graph when something first asks for them."""
    if not visits or is_paused(home):
        return
    with HISTORY.open(home) as db:
        db.execute("PRAGMA synchronous = NORMAL")
        tour = db.execute(
            "SELECT id, started, ended FROM tours WHERE started IS NOT NULL ORDER BY started DESC LIMIT 1"
        ).fetchone()
        for page, referrer, time in visits:
            url = page_url(page.url)
            if url is None or acts(url):
                continue
            site, title = site_of_url(url), _without_tokens(one_line(page.title), page.url, url)
            referrer = _known_referrer(db, page_url(referrer) or "", url)
            digest = _queue(db, page, url, site, title, time)
            db.execute(
                "INSERT INTO visits VALUES (NULL, ?, ?, ?, ?, ?, ?)",
                (time, url, site, title, referrer, digest),
            )
            if tour and referrer and tour[1] <= time <= (tour[2] or time) and _is_on_tour(db, tour[0], referrer):
                add_click(db, tour[0], referrer, url)
        db.execute("DELETE FROM inbox WHERE id <= (SELECT max(id) FROM inbox) - ?", (MAX_WAITING_PAGES,))


def _without_tokens(text: str, url: str, stripped: str) -> str:
    """A title or a link's words are sometimes its URL, token and all."""
    return "" if url != stripped and "/" in text and " " not in text.strip() else text


def _queue(db: sqlite3.Connection, page: Page, url: str, site: str, title: str, time: float) -> int:
    """Put a page in the inbox and return its digest, or 0 if it went in like this earlier in the day."""
    links = page.links[:MAX_LINKS]
    urls = SEPARATOR.join([link.url for link in links])
    digest = hash((title, urls, time // _DAY))
    latest = "SELECT digest FROM visits WHERE url = ? AND digest ORDER BY id DESC LIMIT 1"
    if db.execute(latest, (url,)).fetchone() == (digest,):
        return 0
    description = one_line(page.description, MAX_DESCRIPTION_CHARACTERS)
    db.execute(
        "INSERT OR REPLACE INTO inbox VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)",
        (url, site, time, title, description, *_packed(links)),
    )
    return digest


def _packed(links: Sequence[Link]) -> tuple[bytes, bytes]:
    urls, anchors = [link.url for link in links], [link.text for link in links]
    for index in suspects(urls):
        url = urls[index] = urls[index].partition("#")[0]
        stripped = page_url(url)
        if stripped != url:
            # Without its token, a link that acts could pass for one that does not.
            urls[index] = stripped if stripped and not acts(url) else ""
            anchors[index] = _without_tokens(anchors[index], url, urls[index])
    packed_urls = SEPARATOR.join(urls)
    if len(packed_urls) > MAX_WAITING_CHARACTERS:
        packed_urls = packed_urls[:MAX_WAITING_CHARACTERS].rpartition(SEPARATOR)[0]
    packed_anchors = SEPARATOR.join(anchors)[:MAX_WAITING_CHARACTERS]
    return packed_urls.encode(errors="replace"), packed_anchors.encode(errors="replace")


def _known_referrer(db: sqlite3.Connection, referrer: str, url: str) -> str:
    """Only a page that is in history itself, since a bank's or a no-store page's URL must stay out."""
    if referrer.count("/") == 3 and referrer.endswith("/") and not url.startswith(referrer):
        # Across origins a browser sends only the origin, so the source is the last page seen there.
        recent = db.execute("SELECT url FROM visits ORDER BY id DESC LIMIT 50")
        return next((seen for (seen,) in recent if seen.startswith(referrer)), "")
    return referrer if db.execute("SELECT 1 FROM visits WHERE url = ?", (referrer,)).fetchone() else ""


def _is_on_tour(db: sqlite3.Connection, tour: int, url: str) -> bool:
    """Browsing in another tab is not part of the tour."""
    query = """SELECT 1 FROM advice WHERE tour = :tour AND source = :url
        UNION ALL SELECT 1 FROM clicks WHERE tour = :tour AND target = :url"""
    return db.execute(query, {"tour": tour, "url": url}).fetchone() is not None


def add_click(db: sqlite3.Connection, tour: int, source: str, target: str) -> None:
    """A reload repeats its referrer, so each click counts once in a tour."""
    db.execute(
        """INSERT INTO clicks SELECT :tour, :source, :target WHERE :source != :target AND NOT EXISTS
        (SELECT 1 FROM clicks WHERE tour = :tour AND source = :source AND target = :target)""",
        {"tour": tour, "source": source, "target": target},
    )


def recent_visits(home: Home, search: str = "", limit: int = 50, before: int | None = None) -> list[PastVisit]:
    """Newest first. Every word of `search` must be in the title or URL; the last may be unfinished."""
    words = re.findall(r"[^\W_]+", search)[:10]
    values = {"before": before or 2**62, "limit": limit, "words": " ".join(f'"{w}"' for w in words) + "*"}
    chosen = "id < :before"
    if words:
        chosen = """id IN (SELECT rowid FROM visit_words WHERE visit_words MATCH :words AND rowid < :before
            ORDER BY rowid DESC LIMIT :limit)"""
    with HISTORY.open(home) as db:
        query = f"SELECT id, url, title, site, time FROM visits WHERE {chosen} ORDER BY id DESC LIMIT :limit"
        return [PastVisit(*row) for row in db.execute(query, values)]


def most_visited_sites(home: Home, limit: int = 10) -> list[tuple[str, int]]:
    with HISTORY.open(home) as db:
        query = "SELECT site, visits FROM site_visits ORDER BY visits DESC, site LIMIT ?"
        return db.execute(query, (limit,)).fetchall()


def history_status(home: Home) -> HistoryStatus:
    with HISTORY.open(home) as db:
        visits, oldest = db.execute(
            "SELECT total(visits), (SELECT time FROM visits ORDER BY id LIMIT 1) FROM site_visits"
        ).fetchone()
    size = sum(path.stat().st_size for path in (HISTORY.path(home), GRAPH.path(home)) if path.exists())
    return HistoryStatus(is_paused(home), int(visits), oldest, size)
