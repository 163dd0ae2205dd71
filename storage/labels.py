"""Labels: the stored truth from which every model is rebuilt."""

import os
import sqlite3
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from storage.database import Database
from storage.errors import UserError
from storage.home import Home

CRAWL_SOURCES = ("redirect", "markup", "placement", "list")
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
        ) STRICT;
        CREATE INDEX corrections ON labels (url) WHERE slot = 'user';
        CREATE TABLE store (identity TEXT NOT NULL);
        INSERT INTO store VALUES (hex(randomblob(8)))
        """
    ],
)
SPARE = Database("models/spare-labels.sqlite", LABELS.migrations)
"""The labels as they were at the last training, in case their own file is lost."""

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


def forget_site(home: Home, site: str) -> int:
    """Remove the labels that were seen on a site or that point to it. Returns how many."""

    def is_on_site(url: str) -> bool:
        return f".{_host(url).partition('?')[0].rsplit(':', 1)[0].lower()}".endswith(f".{site}")

    with LABELS.open(home) as db:
        db.create_function("is_on_site", 1, is_on_site, deterministic=True)
        return db.execute("DELETE FROM labels WHERE is_on_site(page) OR is_on_site(url)").rowcount


def labels_on_site(home: Home, site: str, limit: int) -> list[Label]:
    """Labels from the pages of a site and its subdomains. It hops from host to host in the index."""
    with LABELS.open(home) as db:
        rows = db.execute(
            f"""WITH RECURSIVE hosts (name) AS (
                SELECT min(host) FROM labels
                UNION ALL SELECT (SELECT min(host) FROM labels WHERE host > name) FROM hosts WHERE name NOT NULL
            )
            SELECT {_FIELDS} FROM labels
            WHERE host IN (SELECT name FROM hosts WHERE instr('.' || name || ':', '.' || ? || ':')) LIMIT ?""",
            (site, limit),
        )
        return list(map(Label._make, rows))


def expire_labels(home: Home) -> None:
    """A crawl's labels have faded to nothing by now."""
    oldest = time.time() - MAX_CRAWLED_LABEL_DAYS * 86400
    with LABELS.open(home) as db:
        db.execute("DELETE FROM labels WHERE slot = 'crawl' AND time < ?", (oldest,))


def read_labels(home: Home) -> Iterator[Label]:
    yield from map(Label._make, _checked_rows(LABELS, home, _FIELDS))


def _checked_rows(database: Database, home: Home, columns: str) -> Iterator[tuple[Any, ...]]:
    """SQLite keeps no checksums, so damage inside a row shows only to a full check, or as broken text."""
    with database.open(home) as db:
        try:
            (fault,) = db.execute("PRAGMA integrity_check(1)").fetchone()
            if fault == "ok":
                yield from db.execute(f"SELECT {columns} FROM labels ORDER BY rowid")
                return
        except sqlite3.OperationalError as error:
            if "decode" not in str(error):
                raise
            fault = "a row is not text"
        damage = sqlite3.DatabaseError(fault.splitlines()[-1])
        damage.sqlite_errorcode = sqlite3.SQLITE_CORRUPT
        raise damage


def store_identity(home: Home, database: Database = LABELS) -> str:
    """Differs once the file has been lost and started afresh."""
    with database.open(home) as db:
        return str(db.execute("SELECT max(identity) FROM store").fetchone()[0])


def save_spare(home: Home) -> None:
    draft = home.folder("models") / ".spare.00000000.draft"
    try:
        draft.unlink(missing_ok=True)
        draft.touch(0o600)
        with LABELS.open(home) as db:
            db.execute("VACUUM INTO ?", (str(draft),))
        with draft.open("rb") as file:
            os.fsync(file.fileno())
        draft.replace(SPARE.path(home))
    except OSError as error:
        raise UserError(f"Cannot write {SPARE.path(home)}: {error.strerror}.") from error
    finally:
        with suppress(OSError):
            draft.unlink()


def restore_from_spare(home: Home) -> int:
    """If the labels' file was lost, put the spare copy's labels beside any newer ones. Returns how many."""
    if not SPARE.path(home).exists() or (identity := store_identity(home, SPARE)) == store_identity(home):
        return 0
    with LABELS.open(home) as db:
        rows = _checked_rows(SPARE, home, "*")
        count = db.executemany(f"INSERT OR IGNORE INTO labels VALUES ({', '.join('?' * 10)})", rows).rowcount
        db.execute("UPDATE store SET identity = ?", (identity,))
    return count
