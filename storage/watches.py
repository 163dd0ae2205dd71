"""Watched pages, what each last said, and the changes that were found."""

import json
import time
from collections.abc import Collection
from typing import NamedTuple

from storage.database import Database
from storage.errors import UserError
from storage.home import Home

MAX_WATCHES = 10_000
MAX_CHANGES = 5000
"""The oldest go first, but never one that has yet to be sent."""

type Line = tuple[tuple[str, str], ...]
"""A block of text, as runs of (words, the URL that they link to or "")."""


class Watch(NamedTuple):
    url: str
    selector: str
    title: str
    added: float
    checked: float | None
    problem: str
    """Why the last check failed, in words for the user. Empty if it did not."""
    failures: int
    """Failed checks in a row."""
    repeats: int
    """How many of the last of those had this same problem."""
    reported_down: bool


class Change(NamedTuple):
    id: int
    url: str
    title: str
    time: float
    kind: str
    """`changed`, or `down` for a page that stays unreadable."""
    text: str
    """Lines that start with `+ `, `- ` or two spaces; for `down`, the problem. Plain text from a stranger's page."""
    sent: bool
    seen: bool


WATCHES = Database(
    "watches.sqlite",
    [
        """
        CREATE TABLE watches (
            url TEXT PRIMARY KEY, selector TEXT NOT NULL, title TEXT NOT NULL, added REAL NOT NULL,
            checked REAL, problem TEXT NOT NULL DEFAULT '', failures INTEGER NOT NULL DEFAULT 0,
            repeats INTEGER NOT NULL DEFAULT 0, reported_down INTEGER NOT NULL DEFAULT 0
        );
        CREATE TABLE snapshots (url TEXT PRIMARY KEY, lines TEXT NOT NULL);
        CREATE TABLE changes (
            id INTEGER PRIMARY KEY AUTOINCREMENT, url TEXT NOT NULL, title TEXT NOT NULL, time REAL NOT NULL,
            kind TEXT NOT NULL, sent INTEGER NOT NULL DEFAULT 0, seen INTEGER NOT NULL DEFAULT 0,
            delivered TEXT NOT NULL DEFAULT '', text TEXT NOT NULL
        );
        CREATE INDEX changes_by_url ON changes (url);
        CREATE INDEX unseen_changes ON changes (id) WHERE NOT seen
        """
    ],
)
_WATCH = f"SELECT {', '.join(Watch._fields)} FROM watches"
_CHANGE_FIELDS = ", ".join(Change._fields)


def save_watch(home: Home, url: str, selector: str, title: str) -> None:
    """Another selector starts the watch afresh."""
    with WATCHES.open(home) as db:
        if db.execute("DELETE FROM watches WHERE url = ? AND selector != ?", (url, selector)).rowcount:
            db.execute("DELETE FROM snapshots WHERE url = ?", (url,))
        db.execute(
            "INSERT OR IGNORE INTO watches (url, selector, title, added) VALUES (?, ?, ?, ?)",
            (url, selector, title, time.time()),
        )
        if db.execute("SELECT count(*) FROM watches").fetchone()[0] > MAX_WATCHES:
            raise UserError(f"There are {MAX_WATCHES:,} watches already. Remove one first.")


def delete_watch(home: Home, url: str) -> None:
    with WATCHES.open(home) as db:
        for table in ("watches", "snapshots", "changes"):
            db.execute(f"DELETE FROM {table} WHERE url = ?", (url,))


def list_watches(home: Home) -> list[Watch]:
    with WATCHES.open(home) as db:
        return list(map(Watch._make, db.execute(f"{_WATCH} ORDER BY added")))


def read_watch(home: Home, url: str) -> Watch | None:
    with WATCHES.open(home) as db:
        return next(map(Watch._make, db.execute(f"{_WATCH} WHERE url = ?", (url,))), None)


def read_snapshot(home: Home, url: str) -> list[Line] | None:
    with WATCHES.open(home) as db:
        row = db.execute("SELECT lines FROM snapshots WHERE url = ?", (url,)).fetchone()
    return [tuple(map(tuple, line)) for line in json.loads(row[0])] if row else None


def record_check(home: Home, watch: Watch, lines: list[Line] | None, kind: str = "", text: str = "") -> None:
    """The new state, the new snapshot and any change, all or none: no alert is lost or raised twice."""
    with WATCHES.open(home) as db:
        is_still_watched = db.execute(
            "UPDATE watches SET title = :title, checked = :checked, problem = :problem, failures = :failures, "
            "repeats = :repeats, reported_down = :reported_down WHERE url = :url AND selector = :selector",
            watch._asdict(),
        ).rowcount
        if is_still_watched and lines is not None:
            db.execute("REPLACE INTO snapshots VALUES (?, ?)", (watch.url, json.dumps(lines)))
        if is_still_watched and kind:
            newest = db.execute(
                "INSERT INTO changes (url, title, time, kind, text) VALUES (?, ?, ?, ?, ?)",
                (watch.url, watch.title, watch.checked, kind, text),
            ).lastrowid
            db.execute("DELETE FROM changes WHERE sent AND id <= ? - ?", (newest, MAX_CHANGES))


def recent_changes(home: Home, limit: int = 50, url: str | None = None, unseen: bool = False) -> list[Change]:
    """Newest first."""
    where = " AND ".join(["1", *["url = :url"] * bool(url), *["NOT seen"] * unseen])
    with WATCHES.open(home) as db:
        rows = db.execute(
            f"SELECT {_CHANGE_FIELDS} FROM changes WHERE {where} ORDER BY id DESC LIMIT :limit",
            {"url": url, "limit": limit},
        )
        return list(map(Change._make, rows))


def mark_changes_seen(home: Home) -> None:
    with WATCHES.open(home) as db:
        db.execute("UPDATE changes SET seen = 1 WHERE NOT seen")


def unsent_changes(home: Home) -> list[tuple[Change, set[str]]]:
    """Oldest first, each with the channels that have it already."""
    with WATCHES.open(home) as db:
        rows = db.execute(f"SELECT {_CHANGE_FIELDS}, delivered FROM changes WHERE NOT sent ORDER BY id")
        return [(Change._make(row[:-1]), set(row[-1].split())) for row in rows]


def record_delivery(home: Home, change: Change, channels: Collection[str], to_all: bool) -> None:
    with WATCHES.open(home) as db:
        db.execute("UPDATE changes SET delivered = ?, sent = ? WHERE id = ?", (" ".join(channels), to_all, change.id))
