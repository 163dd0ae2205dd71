"""Erasing history from the files: on request, with age, and at the limit on size."""

import sqlite3
import time
from contextlib import closing

from learner.urls import parse_typed_url, site_of
from storage.database import Database
from storage.errors import UserError
from storage.graph import GRAPH, RANKER_FILE, Origin, empty_journal, ranker_lock
from storage.history import HISTORY
from storage.home import Home
from storage.verdict_log import expire_log, forget_log
from webwatcher.addresses import site_of_url
from webwatcher.graph import erase_contents, erase_pages, fold_inbox

MAX_VISIT_BYTES = 500_000_000
MAX_GRAPH_BYTES = 1_500_000_000
"""Of browsed and crawled pages. Imported ones are the user's own choice, and do not count."""
_STORES = (HISTORY, GRAPH)
_ORPHAN = "in_count = 0 AND id NOT IN (SELECT id FROM contents)"


def forget(home: Home, site: str | None = None) -> str | None:
    """Erase all that the assistant holds, or all that it holds of one site, which is returned."""
    if site is not None:
        parsed = parse_typed_url(site)
        if parsed is None:
            raise UserError(f"{site[:200]!r} is not a site. Write one like example.com.")
        site = site_of(parsed.hostname)
    forget_log(home, site)
    if site is None:
        for database in _STORES:
            _empty(home, database)
    else:
        with HISTORY.open(home) as db:
            _forget_site_in_history(db, site)
        with GRAPH.open(home) as db:
            fold_inbox(home, db)  # other sites' waiting pages may link to this one
            _forget_site_in_graph(db, site)
    _drop_ranker(home)
    for database in _STORES:
        for damaged in home.data.glob(f"{database.name}.damaged-*"):
            damaged.unlink()
        _scrub(home, database)
    return site


def _empty(home: Home, database: Database) -> None:
    """Copy a new store over the old one, which is quick at any size and safe while others have it open."""
    with closing(sqlite3.connect(":memory:")) as blank, database.open(home) as db:
        blank.executescript(";".join(database.migrations))
        blank.execute(f"PRAGMA user_version = {len(database.migrations)}")
        blank.backup(db)


def _forget_site_in_history(db: sqlite3.Connection, site: str) -> None:
    db.create_function("site_of", 1, site_of_url, deterministic=True)
    for table in ("visits", "inbox", "marks", "picks", "feedback"):
        db.execute(f"DELETE FROM {table} WHERE site = ?", (site,))
    db.execute("DELETE FROM picks WHERE instr(reason, ?)", (site,))
    db.execute(f"UPDATE visits SET referrer = '' WHERE {_on_site('referrer')}", (site,))
    touches = f"{_on_site('source')} OR {_on_site('target')}"
    db.execute(
        f"""DELETE FROM tours WHERE instr(' ' || sites || ' ', ' ' || ?1 || ' ') OR id IN
        (SELECT tour FROM clicks WHERE {touches} UNION SELECT tour FROM advice WHERE {_on_site("source")})""",
        (site,),
    )
    db.execute(f"DELETE FROM advice WHERE {_on_site('target')}", (site,))


def _on_site(column: str) -> str:
    return f"(instr({column}, ?1) AND site_of({column}) = ?1)"


def _forget_site_in_graph(db: sqlite3.Connection, site: str) -> None:
    db.create_function("site_of", 1, site_of_url, deterministic=True)
    db.execute("BEGIN IMMEDIATE")
    erase_pages(db, [row[0] for row in db.execute(f"SELECT id FROM pages WHERE {_on_site('url')}", (site,))])
    db.execute("UPDATE pages SET place = NULL WHERE instr(place || char(10), ? || char(10)) = 1", (site,))
    db.execute(f"DELETE FROM pages WHERE {_ORPHAN}")


def _drop_ranker(home: Home) -> None:
    """It is made of tours. The next retraining builds one from those that are left."""
    with ranker_lock(home):
        for path in home.data.glob(f"*{RANKER_FILE}*"):  # with any draft that a crash left
            path.unlink()


def _merge_indexes(db: sqlite3.Connection) -> None:
    """A text index keeps deleted words until it is merged."""
    for (index,) in db.execute("SELECT name FROM sqlite_schema WHERE sql LIKE '%USING fts5%'").fetchall():
        db.execute(f"INSERT INTO {index} ({index}) VALUES ('optimize')")
    db.commit()


def _scrub(home: Home, database: Database) -> None:
    """Deleted rows are overwritten, but scraps of rows that once moved last until the file is rewritten."""
    with database.open(home) as db:
        _merge_indexes(db)
        db.execute("VACUUM")
        if not empty_journal(db):
            raise UserError(
                f"Another adprune command is reading {database.name}, so erased data is still in its journal. "
                "Try again when that command has finished."
            )


def expire(home: Home, days: int) -> None:
    """Erase what is older than `days`, and then the oldest of what is over the limits on size."""
    before = time.time() - days * 86400
    expire_log(home, before)
    with HISTORY.open(home) as db:
        sizes = "SELECT time, 100 + 2 * length(url || title || referrer) AS size FROM visits"
        cut = max(before, _overflow(db, sizes, MAX_VISIT_BYTES))
        erased = sum(
            db.execute(f"DELETE FROM {table} WHERE {column} <= ?", (cut,)).rowcount
            for table, column in (
                ("visits", "time"),
                ("inbox", "time"),
                ("feedback", "time"),
                ("picks", "built"),
            )
        )
        tours = db.execute("DELETE FROM tours WHERE started <= ?", (cut,)).rowcount
        if erased or tours:
            _merge_indexes(db)
            empty_journal(db)
    if tours:
        _drop_ranker(home)
    with GRAPH.open(home) as db:
        fold_inbox(home, db)
        db.execute("BEGIN IMMEDIATE")
        expiring = f"FROM contents WHERE origin < {Origin.IMPORTED.value}"
        cut = max(before, _overflow(db, f"SELECT seen AS time, size {expiring}", MAX_GRAPH_BYTES))
        old = [row[0] for row in db.execute(f"SELECT id {expiring} AND seen <= ?", (cut,))]
        erase_contents(db, old)
        db.execute("UPDATE pages SET shown = NULL WHERE shown <= ?", (cut,))
        orphans = db.execute(f"DELETE FROM pages WHERE first_seen <= ? AND {_ORPHAN}", (cut,)).rowcount
        if old or orphans:
            _merge_indexes(db)
            empty_journal(db)


def _overflow(db: sqlite3.Connection, sizes: str, limit: int) -> float:
    """The time up to which rows must go for the rest to fit."""
    if db.execute(f"SELECT total(size) FROM ({sizes})").fetchone()[0] <= limit:
        return 0.0
    running = f"SELECT time, sum(size) OVER (ORDER BY time DESC) AS kept FROM ({sizes})"
    query = f"SELECT max(time) FROM ({running}) WHERE kept > ?"
    return float(db.execute(query, (limit,)).fetchone()[0])
