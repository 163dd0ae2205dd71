"""Labels: the stored truth from which every model is rebuilt."""

import time
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from storage.database import Database
from storage.home import Home

CRAWL_SOURCES = ("redirect", "markup", "list")
SOURCES = (*CRAWL_SOURCES, "import", "user")

MAX_CRAWLED_LABELS_PER_SITE = 1000
MAX_CRAWLED_URL_CHARACTERS = 2048
MAX_CRAWLED_LABEL_DAYS = 365


class Label(NamedTuple):
    url: str
    page: str
    type: str
    label: str
    """`ad`, `ok` or `unknown`."""
    source: str
    """One of `SOURCES`. `user` is a correction."""
    reason: str = ""
    strength: float = 1.0
    """Below 1 is soft evidence."""
    time: float = 0.0
    """Seconds since 1970. 0 means now."""


# A label replaces only one of the same `slot`, so a crawl never overwrites an import or a correction.
LABELS = Database(
    "labels.sqlite",
    [
        """
        CREATE TABLE labels (
            host TEXT NOT NULL, slot TEXT NOT NULL,
            url TEXT NOT NULL, page TEXT NOT NULL, type TEXT NOT NULL, label TEXT NOT NULL,
            source TEXT NOT NULL, reason TEXT NOT NULL, strength REAL NOT NULL, time REAL NOT NULL,
            UNIQUE (host, slot, url, type)
        );
        CREATE INDEX corrections ON labels (url) WHERE slot = 'user';
        CREATE TABLE store (identity TEXT NOT NULL);
        INSERT INTO store VALUES (hex(randomblob(8)))
        """
    ],
)
_FIELDS = ", ".join(Label._fields)

# Within one crawl an ad outranks an ok, and "unknown" never erases an answer.
_ADD = f"""
    INSERT INTO labels (host, slot, {_FIELDS}) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)
    ON CONFLICT DO UPDATE SET page = excluded.page, label = excluded.label, source = excluded.source,
        reason = excluded.reason, strength = excluded.strength, time = excluded.time
    WHERE label = 'unknown' OR excluded.label != 'unknown'
        AND NOT (slot = 'crawl' AND label = 'ad' AND excluded.label = 'ok' AND excluded.time <= time)
"""

# Folders take turns, newest label first, so that a thousand stories cannot push out the one ad path.
_TRIM = """
    DELETE FROM labels WHERE rowid IN (
        SELECT rowid FROM labels WHERE host = ? AND slot = 'crawl'
        ORDER BY label = 'unknown',
            row_number() OVER (PARTITION BY folder(url), label ORDER BY time DESC), label, time DESC
        LIMIT -1 OFFSET ?
    )
"""


def _host(page: str) -> str:
    return page.partition("://")[2].partition("/")[0]


def _folder(url: str) -> str:
    """The host and the first folder, if there is one."""
    return "/".join(url.partition("?")[0].split("/", 4)[2:-1]) or _host(url)


def add_labels(home: Home, labels: Iterable[Label]) -> int:
    """Store them all or none, and return how many were given."""
    now = time.time()
    crawled_hosts = set()
    count = 0

    def rows() -> Iterator[tuple[str | float, ...]]:
        nonlocal count
        for label in labels:
            count += 1
            host, url = _host(label.page), label.url
            if label.source in CRAWL_SOURCES:
                crawled_hosts.add(host)
                slot, url = "crawl", url[:MAX_CRAWLED_URL_CHARACTERS]
            else:
                slot = "user" if label.source == "user" else f"import {label.page}"
            yield host, slot, url, *label[1:-1], label.time or now

    with LABELS.open(home) as db:
        db.executemany(_ADD, rows())
        db.create_function("folder", 1, _folder, deterministic=True)
        for host in crawled_hosts:
            db.execute(_TRIM, (host, MAX_CRAWLED_LABELS_PER_SITE))
    return count


def remove_corrections(home: Home, url: str) -> int:
    with LABELS.open(home) as db:
        return db.execute("DELETE FROM labels WHERE slot = 'user' AND url = ?", (url,)).rowcount


def read_labels(home: Home) -> Iterator[Label]:
    with LABELS.open(home) as db:
        yield from map(Label._make, db.execute(f"SELECT {_FIELDS} FROM labels ORDER BY rowid"))
