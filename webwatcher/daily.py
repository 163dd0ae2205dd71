"""Today's picks as they were last built, and the user's word on them."""

import time
from typing import NamedTuple

from storage.history import HISTORY
from storage.home import Home
from webwatcher.addresses import page_url, site_of_url


class Pick(NamedTuple):
    url: str
    title: str
    site: str
    reason: str
    new: bool


def picks(home: Home, limit: int = 30) -> list[Pick]:
    """Best first, without what was read or turned down since they were built."""
    with HISTORY.open(home) as db:
        rows = db.execute(
            """SELECT url, title, site, reason, new FROM picks
            WHERE NOT EXISTS (SELECT 1 FROM visits WHERE visits.url = picks.url)
                AND url NOT IN (SELECT url FROM feedback WHERE NOT more)
            ORDER BY rank LIMIT ?""",
            (limit,),
        )
        return [Pick(url, title, site, reason, bool(new)) for url, title, site, reason, new in rows]


def built_at(home: Home) -> float | None:
    with HISTORY.open(home) as db:
        row = db.execute("SELECT built FROM picks LIMIT 1").fetchone()
    return row[0] if row else None


def give_feedback(home: Home, url: str, more: bool) -> None:
    """Ask for more, or less, like this page. The next build learns from it."""
    if stored := page_url(url):
        with HISTORY.open(home) as db:
            row = (stored, site_of_url(stored), more, time.time())
            db.execute("INSERT OR REPLACE INTO feedback VALUES (?, ?, ?, ?)", row)
