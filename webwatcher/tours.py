"""A tour: the user states a goal, browses with advice, and says how it ended. One is open at a time."""

import sqlite3
import time
from collections.abc import Iterable
from typing import NamedTuple
from unicodedata import normalize

from storage.errors import UserError
from storage.history import HISTORY
from storage.home import Home
from webwatcher.addresses import one_line, page_url, site_of_url
from webwatcher.history import add_click, is_paused
from webwatcher.tokens import strip_tokens

KINDS = ("paper", "person", "product", "anything")
MAX_GOAL_CHARACTERS = 300
MAX_TOUR_HOURS = 24
"""A page can see highlights, so a tour that the user walked away from must not stay open."""


class Goal(NamedTuple):
    keywords: str
    kind: str = "anything"


class Tour(NamedTuple):
    id: int
    kind: str
    keywords: str
    sites: tuple[str, ...]
    started: float

    def highlights_on(self, url: str) -> bool:
        return site_of_url(strip_tokens(url)) in self.sites


def checked_goal(keywords: str, kind: str = "anything") -> Goal:
    kind, keywords = kind.strip().lower(), one_line(normalize("NFKC", keywords), MAX_GOAL_CHARACTERS + 1)
    if kind not in KINDS:
        raise UserError(f"A goal's kind is one of {', '.join(KINDS)}, not {kind[:40]!r}")
    if len(keywords) > MAX_GOAL_CHARACTERS:
        raise UserError(f"A goal can be at most {MAX_GOAL_CHARACTERS} characters long")
    return Goal(keywords, kind)


def stated_goal(keywords: str, kind: str) -> Goal:
    goal = checked_goal(keywords, kind)
    if goal == Goal(""):
        raise UserError("Say in a few words what you are looking for.")
    return goal


def start_tour(home: Home, kind: str, keywords: str, url: str) -> Tour:
    """Start from the page at `url`. A tour that is still open ends with no outcome."""
    goal, now = stated_goal(keywords, kind), time.time()
    site = site_of_url(strip_tokens(url))
    with HISTORY.open(home) as db:
        _end(home, db, None)
        [(number,)] = db.execute(
            "INSERT INTO tours (kind, goal, sites, started) VALUES (?, ?, ?, ?) RETURNING id",
            (goal.kind, goal.keywords, site, now),
        )
    return Tour(number, goal.kind, goal.keywords, (site,), now)


def _open_tour(db: sqlite3.Connection) -> Tour | None:
    row = db.execute(
        "SELECT id, kind, goal, sites, started FROM tours WHERE started > ? AND ended IS NULL",
        (time.time() - MAX_TOUR_HOURS * 3600,),
    ).fetchone()
    return Tour(row[0], row[1], row[2], tuple(row[3].split()), row[4]) if row else None


def current_tour(home: Home) -> Tour | None:
    with HISTORY.open(home) as db:
        return _open_tour(db)


def add_tour_site(home: Home, url: str) -> None:
    """Let the open tour highlight links on this page's site too."""
    with HISTORY.open(home) as db:
        if (tour := _open_tour(db)) and not tour.highlights_on(url):
            sites = " ".join([*tour.sites, site_of_url(strip_tokens(url))])
            db.execute("UPDATE tours SET sites = ? WHERE id = ?", (sites, tour.id))


def record_advice(home: Home, url: str, advised: Iterable[str]) -> None:
    """Note that the tour came by this page, and which links got eyes there. Call it even if none did."""
    source = page_url(url)
    if source is None or is_paused(home):
        return
    with HISTORY.open(home) as db:
        if tour := _open_tour(db):
            targets = ["", *filter(None, map(page_url, advised))]
            db.executemany("INSERT OR IGNORE INTO advice VALUES (?, ?, ?)", [(tour.id, source, to) for to in targets])


def record_click(home: Home, from_url: str, to_url: str) -> None:
    """For a link in the bar, which leaves no referrer. Clicks on a page are taken from the visits."""
    source, target = page_url(from_url), page_url(to_url)
    if source is None or target is None or is_paused(home):
        return
    with HISTORY.open(home) as db:
        if tour := _open_tour(db):
            add_click(db, tour.id, source, target)


def end_tour(home: Home, found: bool) -> None:
    with HISTORY.open(home) as db:
        _end(home, db, found)


def _end(home: Home, db: sqlite3.Connection, found: bool | None) -> None:
    still_open = "started IS NOT NULL AND ended IS NULL"
    if is_paused(home):
        db.execute(f"DELETE FROM tours WHERE {still_open}")
    else:
        db.execute(f"UPDATE tours SET ended = ?, found = ? WHERE {still_open}", (time.time(), found))
