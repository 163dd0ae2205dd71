"""graph.db: what the assistant knows of pages. It is a file apart, so an import never holds up a visit."""

import json
import sqlite3
from array import array
from collections.abc import Iterable
from enum import IntEnum
from typing import TYPE_CHECKING, Any

from storage.database import Database
from storage.home import Home

if TYPE_CHECKING:
    from filelock import FileLock


class Origin(IntEnum):
    """Where a page's contents came from."""

    BROWSED = 1
    CRAWLED = 2
    IMPORTED = 3


GRAPH = Database(
    "graph.db",
    [
        """
        -- Every URL that is known, if only as the target of a link.
        CREATE TABLE pages (
            id INTEGER PRIMARY KEY AUTOINCREMENT,
            url TEXT NOT NULL UNIQUE,
            title TEXT NOT NULL DEFAULT '',  -- a link's words until the page itself is known
            in_count INTEGER NOT NULL DEFAULT 0,
            first_seen REAL NOT NULL,
            shown REAL,                      -- when the user first had a link to it on screen
            place TEXT                       -- where the crawler first found a link to it: site, elements
        );
        CREATE VIRTUAL TABLE titles USING fts5 (title, content = pages, content_rowid = id, tokenize = porter);
        CREATE TRIGGER page_named AFTER INSERT ON pages BEGIN
            INSERT INTO titles (rowid, title) VALUES (new.id, new.title);
        END;
        CREATE TRIGGER page_renamed AFTER UPDATE OF title ON pages WHEN new.title != old.title BEGIN
            INSERT INTO titles (titles, rowid, title) VALUES ('delete', old.id, old.title);
            INSERT INTO titles (rowid, title) VALUES (new.id, new.title);
        END;
        CREATE TRIGGER page_erased AFTER DELETE ON pages BEGIN
            INSERT INTO titles (titles, rowid, title) VALUES ('delete', old.id, old.title);
        END;

        -- Kept narrow, because a query for related pages reads hundreds of these rows.
        CREATE TABLE contents (
            id INTEGER PRIMARY KEY,
            host TEXT NOT NULL,
            shuffle INTEGER NOT NULL,        -- a hash of the URL, to sample a host's pages evenly
            origin INTEGER NOT NULL,
            seen REAL NOT NULL,
            size INTEGER NOT NULL,
            targets BLOB NOT NULL,           -- page ids, in the order of the links
            keywords BLOB NOT NULL           -- pairs of a word's hash and its weight
        );
        CREATE INDEX contents_by_host ON contents (host, shuffle);
        CREATE INDEX contents_by_age ON contents (origin, seen, size);
        CREATE TABLE anchors (id INTEGER PRIMARY KEY, texts TEXT NOT NULL);
        CREATE TABLE links (target INTEGER, source INTEGER, PRIMARY KEY (target, source)) WITHOUT ROWID;
        CREATE TABLE navigation (target INTEGER, host TEXT, PRIMARY KEY (target, host)) WITHOUT ROWID;
        CREATE INDEX navigation_by_host ON navigation (host);

        CREATE TABLE texts (
            id INTEGER PRIMARY KEY,
            title TEXT NOT NULL,
            description TEXT NOT NULL,
            lead TEXT NOT NULL,
            text TEXT NOT NULL
        );
        CREATE VIRTUAL TABLE search USING fts5 (
            title, description, text, content = texts, content_rowid = id, tokenize = porter
        );
        CREATE TABLE words (word INTEGER PRIMARY KEY, pages INTEGER NOT NULL);
        CREATE TABLE keywords (
            word INTEGER, weight INTEGER, page INTEGER, PRIMARY KEY (word, weight DESC, page)
        ) WITHOUT ROWID;

        CREATE TABLE totals (pages INTEGER NOT NULL);
        INSERT INTO totals VALUES (0);
        CREATE TRIGGER counted AFTER INSERT ON contents BEGIN UPDATE totals SET pages = pages + 1; END;
        CREATE TRIGGER uncounted AFTER DELETE ON contents BEGIN UPDATE totals SET pages = pages - 1; END
        """
    ],
)

EACH = "(SELECT value FROM json_each(?))"
"""The right side of an `IN` whose values are given to `among`."""


def among(db: sqlite3.Connection, statement: str, values: Iterable[object]) -> list[Any]:
    return db.execute(statement, (json.dumps(list(values)),)).fetchall()


RANKER_FILE = "ranker.npz"


def ranker_lock(home: Home) -> "FileLock":
    """Held while the link ranker is trained, so that what is forgotten meanwhile cannot end up in it."""
    from filelock import FileLock

    return FileLock(home.folder() / ".ranker.lock")


def empty_journal(db: sqlite3.Connection) -> bool:
    """Commit, and cut the write-ahead log to nothing. False if a reader still needs it."""
    db.commit()
    return not db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]


def pack(numbers: Iterable[int]) -> bytes:
    return array("I", numbers).tobytes()


def unpack(packed: bytes) -> "array[int]":
    return array("I", packed)


def page_count(db: sqlite3.Connection) -> int:
    return int(db.execute("SELECT pages FROM totals").fetchone()[0])


def page_ids(db: sqlite3.Connection, urls: Iterable[str]) -> dict[str, int]:
    return dict(among(db, f"SELECT url, id FROM pages WHERE url IN {EACH}", urls))


def targets_of(db: sqlite3.Connection, ids: Iterable[int]) -> dict[int, "array[int]"]:
    rows = among(db, f"SELECT id, targets FROM contents WHERE id IN {EACH}", ids)
    return {page: unpack(targets) for page, targets in rows}


def sources_of(db: sqlite3.Connection, page: int, limit: int) -> list[int]:
    """The newest pages that link to this one."""
    query = """SELECT json_group_array(source)
        FROM (SELECT source FROM links WHERE target = ? ORDER BY source DESC LIMIT ?)"""
    sources: list[int] = json.loads(db.execute(query, (page, limit)).fetchone()[0])
    return sources


def navigation_among(db: sqlite3.Connection, ids: Iterable[int]) -> set[int]:
    return {row[0] for row in among(db, f"SELECT target FROM navigation WHERE target IN {EACH}", ids)}
