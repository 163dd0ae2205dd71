"""What the proxy blocked: a recent log, and daily counts that name no site."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from storage.database import Database
from storage.home import Home

MAX_LOG_ROWS = 1_000_000

LOG = Database(
    "log.db",
    [
        """
        CREATE TABLE entries (
            id INTEGER PRIMARY KEY, time REAL NOT NULL, site TEXT NOT NULL, page TEXT NOT NULL,
            url TEXT NOT NULL, type TEXT NOT NULL, source TEXT NOT NULL, reason TEXT NOT NULL
        );
        CREATE TABLE counts (
            hour INTEGER NOT NULL, source TEXT NOT NULL, count INTEGER NOT NULL, PRIMARY KEY (hour, source)
        ) WITHOUT ROWID
        """
    ],
)


class Entry(NamedTuple):
    time: float
    site: str
    """The site of the page."""
    page: str
    url: str
    type: str
    source: str
    reason: str


def add_entries(home: Home, entries: Iterable[Entry], counts: Counter[tuple[int, str]]) -> None:
    """`counts` is by hour since the epoch and source. It includes what was too private for an entry."""
    with LOG.open(home) as db:
        db.executemany("INSERT INTO entries VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)", entries)
        db.executemany(
            "INSERT INTO counts VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET count = count + excluded.count",
            [(*key, count) for key, count in counts.items()],
        )
        db.execute("DELETE FROM entries WHERE id <= (SELECT max(id) FROM entries) - ?", (MAX_LOG_ROWS,))


def expire_log(home: Home, before: float) -> None:
    with LOG.open(home) as db:
        db.execute(
            """DELETE FROM entries WHERE id < coalesce(
                (SELECT id FROM entries WHERE time >= ? ORDER BY id LIMIT 1), 1 << 62)""",
            (before,),
        )


def forget_log(home: Home, site: str | None) -> None:
    """Erase every entry, or every one that mentions `site`, from the file and its journal."""
    with LOG.open(home) as db:
        db.execute(
            "DELETE FROM entries WHERE ?1 IS NULL OR instr(page, ?1) OR instr(url, ?1) OR instr(reason, ?1)",
            (site,),
        )
        db.commit()
        db.execute("PRAGMA wal_checkpoint(TRUNCATE)")
