"""What the proxy blocked: a recent log that can be searched, and hourly counts that name no site."""

import re
import sqlite3
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from storage.database import Database
from storage.errors import UserError
from storage.home import Home

MAX_LOG_ROWS = 1_000_000
MAX_SEARCH_WORDS = 12
_SCANNED_ROWS = 1000

LOG = Database(
    "log.db",
    [
        """
        CREATE TABLE entries (
            id INTEGER PRIMARY KEY, time REAL NOT NULL, site TEXT NOT NULL, page TEXT NOT NULL,
            url TEXT NOT NULL, type TEXT NOT NULL, source TEXT NOT NULL, reason TEXT NOT NULL
        );
        CREATE VIRTUAL TABLE entry_words USING fts5 (
            words, content = '', detail = none, columnsize = 0, tokenize = ascii
        );
        CREATE TABLE counts (
            hour INTEGER NOT NULL, source TEXT NOT NULL, count INTEGER NOT NULL, PRIMARY KEY (hour, source)
        ) WITHOUT ROWID
        """
    ],
)


def _bare(column: str) -> str:
    """Without scheme and query. A query is mostly random numbers, which would double the index."""
    start = f"instr({column}, '://') + 3"
    return f"substr({column}, {start}, instr({column} || '?', '?') - ({start}))"


_WORDS = f"{_bare('page')} || ' ' || {_bare('url')} || ' ' || type || ' ' || reason || ' source0' || source"
_MATCHING = "SELECT rowid FROM entry_words WHERE entry_words MATCH ?"


class Entry(NamedTuple):
    time: float
    site: str
    """The site of the page."""
    page: str
    url: str
    type: str
    source: str
    reason: str


def _erase(db: sqlite3.Connection, condition: str, *values: object) -> int:
    db.execute(
        f"INSERT INTO entry_words (entry_words, rowid, words) SELECT 'delete', id, {_WORDS} FROM entries "
        f"WHERE {condition}",
        values,
    )
    return db.execute(f"DELETE FROM entries WHERE {condition}", values).rowcount


def add_entries(home: Home, entries: Iterable[Entry], counts: Counter[tuple[int, str]]) -> None:
    """`counts` is by hour since the epoch and source. It includes what was too private for an entry."""
    with LOG.open(home) as db:
        db.execute("PRAGMA synchronous = NORMAL")
        db.execute("BEGIN IMMEDIATE")
        last = db.execute("SELECT coalesce(max(id), 0) FROM entries").fetchone()[0]
        added = db.executemany("INSERT INTO entries VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)", entries).rowcount
        db.execute(f"INSERT INTO entry_words (rowid, words) SELECT id, {_WORDS} FROM entries WHERE id > ?", (last,))
        db.executemany(
            "INSERT INTO counts VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET count = count + excluded.count",
            [(*key, count) for key, count in counts.items()],
        )
        _erase(db, "id <= ?", last + added - MAX_LOG_ROWS)


def search_log(
    home: Home, search: str = "", source: str = "", before: int | None = None, limit: int = 50
) -> list[tuple[int, Entry]]:
    """Newest first, with ids for `before`. A last word that is nowhere in the log counts as unfinished."""
    typed = re.findall(r"[^\W_]+", re.sub(r"\w+://|\?\S*", " ", search.lower()))[:MAX_SEARCH_WORDS]
    words = [f"source0{source}", *typed] if source.isalnum() else typed
    query = " ".join(f'"{word}"' for word in words)
    with LOG.open(home) as db:
        end = before or db.execute("SELECT coalesce(max(id), 0) + 1 FROM entries").fetchone()[0]

        def find(condition: str, *values: object) -> list[tuple[int, Entry]]:
            rows = db.execute(f"SELECT * FROM entries WHERE {condition} ORDER BY id DESC LIMIT ?", (*values, limit))
            return [(row[0], Entry(*row[1:])) for row in rows]

        if not words:
            return find("id < ?", end)
        if typed and not db.execute(_MATCHING, (f'"{typed[-1]}"',)).fetchone():
            # The index gathers every row with a beginning before it yields one, so the newest are tried by hand.
            patterns = [*(f"*[^a-z0-9]{word}[^a-z0-9]*" for word in words[:-1]), f"*[^a-z0-9]{words[-1]}*"]
            has_words = " AND ".join([f"lower(' ' || {_WORDS} || ' ') GLOB ?"] * len(words))
            found = find(f"id BETWEEN ? AND ? AND {has_words}", end - _SCANNED_ROWS, end - 1, *patterns)
            if len(found) == limit:
                return found
            query += "*"
        return find(f"id IN ({_MATCHING} AND rowid < ? ORDER BY rowid DESC LIMIT ?)", query, end, limit)


def counts_since(home: Home, start: float) -> list[tuple[int, str, int]]:
    """The hour since the epoch, the verdicts' source, and how many were blocked."""
    with LOG.open(home) as db:
        return db.execute("SELECT * FROM counts WHERE hour >= ?", (int(start // 3600),)).fetchall()


def _scrub(db: sqlite3.Connection) -> bool:
    """The index keeps deleted words until it is merged, and the journal keeps old pages until it is emptied."""
    db.execute("INSERT INTO entry_words (entry_words) VALUES ('optimize')")
    db.commit()
    db.execute("VACUUM")
    return not db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]


def expire_log(home: Home, before: float) -> None:
    with LOG.open(home) as db:
        db.execute("DELETE FROM counts WHERE hour < ?", (int(before // 3600),))
        if _erase(db, "time < ?", before):
            _scrub(db)


def forget_log(home: Home, site: str | None) -> None:
    """Erase everything, or every entry that mentions `site`, from the file and its journal."""
    with LOG.open(home) as db:
        if site is None:
            db.execute("INSERT INTO entry_words (entry_words) VALUES ('delete-all')")
            db.execute("DELETE FROM entries")
            db.execute("DELETE FROM counts")
        else:
            # Forgetting t.co leaves reddit.com alone.
            mention = re.compile(rf"(?:(?<![a-z0-9-])|%2f){re.escape(site)}(?![a-z0-9-])", re.IGNORECASE)
            db.create_function("mentions", 1, lambda text: bool(mention.search(text)))
            text = "page || ' ' || url || ' ' || reason"
            _erase(db, f"instr({text}, ?) AND mentions({text})", site)
        is_clean = _scrub(db)
    for damaged in home.data.glob(f"{LOG.name}.damaged-*"):
        damaged.unlink()
    if not is_clean:
        raise UserError(f"Another adprune command is reading {LOG.name}. Try again when it has finished.")
