"""Pages and tours as JSON Lines: `import` and `export`. An import is stored whole or not at all."""

import hashlib
import json
import time
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

from learner.urls import parse_typed_url, parse_url
from storage.errors import UserError
from storage.graph import Origin, empty_journal
from storage.history import HISTORY
from storage.home import Home
from storage.pages import Link, Page
from storage.records import bad_line, read_records, write_records
from webwatcher.addresses import MAX_LINKS, page_url
from webwatcher.graph import (
    MAX_TEXT_CHARACTERS,
    reading,
    refresh_navigation,
    store_pages,
    stored_page,
    writing,
)
from webwatcher.tours import checked_goal

MAX_CLICKS = 10_000
_BATCH_CHARACTERS = 30_000_000
_OUTCOMES = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False, "none": None}


class Imported(NamedTuple):
    stored: int
    skipped: int
    """Pages whose address holds a secret or is too long, or tours that were imported before."""
    trimmed: int = 0


def text_field(record: Mapping[str, Any], key: str) -> str:
    value = record.get(key)
    if isinstance(value, bool | list | dict):
        raise UserError(f'"{key}" must be text')
    return "" if value is None else str(value)


def list_field(record: Mapping[str, Any], key: str) -> list[Any]:
    value = record.get(key)
    if value is not None and not isinstance(value, list):
        raise UserError(f'"{key}" must be a list, like [...]')
    return value or []


def web_address(value: Any, key: str) -> str:
    """In stored form, which is empty for an address that is never kept."""
    if isinstance(value, str):
        if url := page_url(value):
            return url
        if parsed := parse_typed_url(value):
            return page_url(parsed.href) or ""
    raise UserError(f'"{key}" needs a web address, not {json.dumps(value)[:100]}')


def read_checked[T](path: Path, check: Callable[[Mapping[str, Any]], T]) -> Iterator[T]:
    for number, record in read_records(path):
        try:
            yield check(record)
        except UserError as error:
            raise bad_line(path, number, str(error)) from error


def _page(record: Mapping[str, Any]) -> Page:
    url = web_address(record.get("url"), "url")
    links = []
    for entry in list_field(record, "links"):
        fields = {"url": entry} if isinstance(entry, str) else entry
        if isinstance(fields, dict) and "url" not in fields:
            fields = {key.strip().lower(): value for key, value in fields.items()}
        if not isinstance(fields, dict) or not isinstance(target := fields.get("url"), str):
            raise UserError('each of "links" must be like {"url": "...", "text": "..."}')
        if not target.startswith(("https://", "http://")):
            resolved = parse_url(target, parse_url(url))
            if resolved is None:  # mailto: and the like
                continue
            target = resolved.href
        links.append(Link(target, text_field(fields, "text")))
    title, description, text = (text_field(record, key) for key in ("title", "description", "text"))
    return Page(url, title, description, text, links)


def import_pages(home: Home, path: Path) -> Imported:
    stored = skipped = trimmed = size = 0
    now = time.time()
    hosts: set[str] = set()
    batch: list[tuple[Page, float]] = []
    with writing(home) as db:
        db.execute("PRAGMA cache_size = -200000")
        for page in read_checked(path, _page):
            if not page.url:
                skipped += 1
                continue
            stored += 1
            trimmed += len(page.links) > MAX_LINKS or len(page.text) > MAX_TEXT_CHARACTERS
            batch.append((page, now))
            size += 500 + len(page.text) + 100 * len(page.links)
            if size > _BATCH_CHARACTERS:
                hosts |= store_pages(db, batch, Origin.IMPORTED)
                batch, size = [], 0
        refresh_navigation(db, hosts | store_pages(db, batch, Origin.IMPORTED))
        empty_journal(db)  # it is as large as the import
    return Imported(stored, skipped, trimmed)


def export_pages(home: Home, path: Path) -> int:
    with reading(home) as db:
        pages = (stored_page(db, number) for (number,) in db.execute("SELECT id FROM contents ORDER BY id"))
        return write_records(path, (_page_record(page) for page in pages if page))


def _page_record(page: Page) -> dict[str, Any]:
    links = [{"url": link.url, "text": link.text} for link in page.links]
    described = {"description": page.description} if page.description else {}
    return {"url": page.url, "title": page.title, **described, "text": page.text, "links": links}


def _tour(record: Mapping[str, Any]) -> tuple[str, str, bool | None, list[list[str]], list[list[str]]]:
    if "clicks" not in record:
        raise UserError('a tour needs "clicks", like [["https://a.example/", "https://a.example/b"]]')
    goal = checked_goal(text_field(record, "goal"), text_field(record, "kind") or "anything")
    outcome = str(record.get("found")).strip().lower()
    if outcome not in _OUTCOMES:
        raise UserError('"found" must be true or false')
    return goal.kind, goal.keywords, _OUTCOMES[outcome], _pairs(record, "clicks"), _pairs(record, "advised")


def _pairs(record: Mapping[str, Any], key: str) -> list[list[str]]:
    given = list_field(record, key)
    if len(given) > MAX_CLICKS:
        raise UserError(f'a tour can have at most {MAX_CLICKS:,} "{key}"')
    if not all(isinstance(pair, list) and len(pair) == 2 for pair in given):
        raise UserError(f'each of "{key}" must be a pair of addresses, like ["from", "to"]')
    pairs = [[web_address(source, key), web_address(target, key)] for source, target in given]
    return [pair for pair in pairs if all(pair)]


def import_tours(home: Home, path: Path) -> Imported:
    tours = list(read_checked(path, _tour))  # first, so that the proxy's visits do not wait on a slow file
    repeats: Counter[bytes] = Counter()
    stored = 0
    with HISTORY.open(home) as db:
        for kind, goal, found, clicks, advised in tours:
            digest = hashlib.blake2b(json.dumps([kind, goal, found, clicks]).encode(), digest_size=12).digest()
            repeats[digest] += 1  # two people can take the very same path
            added = db.execute(
                "INSERT OR IGNORE INTO tours (kind, goal, found, fingerprint) VALUES (?, ?, ?, ?)",
                (kind, goal, found, b"%b%d" % (digest, repeats[digest])),
            )
            if added.rowcount:
                stored += 1
                for table, pairs in (("clicks", clicks), ("advice", advised)):
                    rows = [(added.lastrowid, *pair) for pair in pairs]
                    db.executemany(f"INSERT OR IGNORE INTO {table} VALUES (?, ?, ?)", rows)
    return Imported(stored, len(tours) - stored)


def export_tours(home: Home, path: Path) -> int:
    return write_records(path, _tour_records(home))


def _tour_records(home: Home) -> Iterator[dict[str, Any]]:
    """The tours, and then each day's plain browsing as a tour with no goal."""
    with HISTORY.open(home) as db:
        for tour, kind, goal, found in db.execute("SELECT id, kind, goal, found FROM tours ORDER BY id"):
            clicks = db.execute("SELECT source, target FROM clicks WHERE tour = ? ORDER BY rowid", (tour,))
            record = {
                "goal": goal,
                "clicks": clicks.fetchall(),
                "found": None if found is None else bool(found),
            }
            advised = db.execute("SELECT source, target FROM advice WHERE tour = ? AND target != ''", (tour,))
            extras = {"kind": kind if kind != "anything" else "", "advised": advised.fetchall()}
            yield record | {key: value for key, value in extras.items() if value}
        visits = db.execute("SELECT time, referrer, url FROM visits WHERE referrer NOT IN ('', url) ORDER BY id")
        for _, day in groupby(visits, key=lambda visit: visit[0] // 86400):
            yield {"goal": "", "clicks": [visit[1:] for visit in day][:MAX_CLICKS], "found": None}
