"""The pages that the user marked as interesting. A mark lasts until it is taken back or forgotten."""

import time
from typing import NamedTuple

from storage.errors import UserError
from storage.history import HISTORY
from storage.home import Home
from webwatcher.addresses import one_line, page_url, site_of_url


class Mark(NamedTuple):
    url: str
    title: str
    time: float


def mark(home: Home, url: str, title: str = "") -> None:
    stored = page_url(url)
    if stored is None:
        raise UserError("This page cannot be marked: its address holds a secret, or is not a web address.")
    with HISTORY.open(home) as db:
        row = (stored, site_of_url(stored), one_line(title), time.time())
        db.execute("INSERT OR REPLACE INTO marks VALUES (?, ?, ?, ?)", row)


def unmark(home: Home, url: str) -> None:
    with HISTORY.open(home) as db:
        db.execute("DELETE FROM marks WHERE url = ?", (page_url(url),))


def is_marked(home: Home, url: str) -> bool:
    with HISTORY.open(home) as db:
        return db.execute("SELECT 1 FROM marks WHERE url = ?", (page_url(url),)).fetchone() is not None


def marks(home: Home) -> list[Mark]:
    """Newest first."""
    with HISTORY.open(home) as db:
        return [Mark(*row) for row in db.execute("SELECT url, title, time FROM marks ORDER BY time DESC")]
