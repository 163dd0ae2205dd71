"""Growing the link graph from the crawl, browsing and imports, and taking pages out of it again."""

import sqlite3
import time
import zlib
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import batched
from typing import NamedTuple

from storage.database import BUSY_SECONDS
from storage.graph import EACH, GRAPH, Origin, among, pack, page_ids, targets_of, unpack
from storage.history import HISTORY
from storage.home import Home
from storage.pages import Link, Page, links_from
from webwatcher.addresses import followable, host_of, one_line, page_url, site_of_url
from webwatcher.history import MAX_DESCRIPTION_CHARACTERS, MAX_WAITING_PAGES, SEPARATOR
from webwatcher.words import Text, erase_texts, index_texts, stored_texts

MAX_TEXT_CHARACTERS = 500_000
NAVIGATION_SAMPLE = 100
FOLDED_IN_A_HURRY = 10
_BYTES_A_LINK = 150
_BYTES_A_PAGE = 2000


class _Entry(NamedTuple):
    text: Text
    links: dict[str, Link]
    time: float


def add_crawled_pages(home: Home, pages: Iterable[Page]) -> None:
    """Store one site's crawl. A link's place is taken from the first page that has it."""
    now = time.time()
    dated = [(page, now) for page in pages]
    with writing(home) as db:
        refresh_navigation(db, store_pages(db, dated, Origin.CRAWLED))


@contextmanager
def writing(home: Home) -> Iterator[sqlite3.Connection]:
    with GRAPH.open(home) as db:
        db.execute("PRAGMA synchronous = NORMAL")
        db.execute("BEGIN IMMEDIATE")
        yield db


@contextmanager
def reading(home: Home, hurry: bool = False) -> Iterator[sqlite3.Connection]:
    """The graph with what was browsed lately folded in: only the last few pages when in a hurry.

    It never waits for another writer. What is not folded now stays in the inbox.
    """
    with GRAPH.open(home) as db:
        db.execute("PRAGMA busy_timeout = 0")
        try:
            fold_inbox(home, db, FOLDED_IN_A_HURRY if hurry else MAX_WAITING_PAGES)
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY:
                raise
            db.rollback()
        db.execute(f"PRAGMA busy_timeout = {BUSY_SECONDS * 1000}")
        db.execute("BEGIN")  # one snapshot, whatever is erased meanwhile
        yield db


def fold_inbox(home: Home, db: sqlite3.Connection, limit: int = MAX_WAITING_PAGES) -> None:
    # The graph is never touched inside a block of history.db, which would take the blame for its errors.
    with HISTORY.open(home) as history:
        waiting = history.execute("SELECT id FROM inbox ORDER BY id DESC LIMIT ?", (limit,)).fetchall()
    db.execute("PRAGMA synchronous = NORMAL")
    for ids in batched([row[0] for row in reversed(waiting)], 100):
        db.execute("BEGIN IMMEDIATE")  # before the inbox is read, so that nothing forgotten comes back
        with HISTORY.open(home) as history:
            query = f"SELECT time, url, title, description, urls, anchors FROM inbox WHERE id IN {EACH}"
            pages = [(_unpacked(*row[1:]), row[0]) for row in among(history, query, ids)]
        refresh_navigation(db, store_pages(db, pages, Origin.BROWSED))
        db.commit()
        with HISTORY.open(home) as history:
            history.execute("PRAGMA synchronous = NORMAL")
            among(history, f"DELETE FROM inbox WHERE id IN {EACH}", ids)


def _unpacked(url: str, title: str, description: str, urls: bytes, anchors: bytes) -> Page:
    links = links_from(urls.decode().split(SEPARATOR), anchors.decode().split(SEPARATOR))
    return Page(url, title, description, "", links)


def store_pages(db: sqlite3.Connection, pages: Iterable[tuple[Page, float]], origin: Origin) -> set[str]:
    """Add or replace pages, each with the time it was seen. Returns the hosts for `refresh_navigation`."""
    entries: dict[str, _Entry] = {}
    for page, seen in pages:
        if url := page_url(page.url):
            body = page.text[:MAX_TEXT_CHARACTERS].encode(errors="replace").decode()
            text = Text(one_line(page.title), one_line(page.description, MAX_DESCRIPTION_CHARACTERS), body)
            entries[url] = _Entry(text, followable(url, page.links), seen)
    ids = _name_pages(db, entries)
    if origin == Origin.BROWSED:
        db.executemany(
            "UPDATE pages SET shown = ? WHERE id = ? AND shown IS NULL",
            [(entry.time, ids[link]) for entry in entries.values() for link in entry.links],
        )
    elif origin == Origin.CRAWLED:
        db.executemany("UPDATE pages SET place = ? WHERE id = ? AND place IS NULL", _places(entries, ids))

    own = [ids[url] for url in entries]
    earlier = {row[0]: row[1:] for row in among(db, f"SELECT id, origin, seen FROM contents WHERE id IN {EACH}", own)}
    old_texts, old_targets = stored_texts(db, own), targets_of(db, own)
    rows, texts, targets, anchors = [], {}, {}, []
    for url, (text, links, seen) in entries.items():
        number, kept_origin = ids[url], origin
        if origin == Origin.BROWSED and number in earlier:
            kept_origin, last_seen = earlier[number]
            if kept_origin == Origin.IMPORTED or last_seen > seen or not (links or kept_origin == origin):
                continue
            if kept_origin == Origin.CRAWLED:  # it keeps the crawl's text and date
                text, seen = text._replace(text=old_texts[number].text), last_seen
        if text != old_texts.get(number):
            texts[number] = text
        targets[number] = [ids[link] for link in links]
        anchors.append((number, "\n".join([one_line(link.text) for link in links.values()])))
        size = _BYTES_A_PAGE + 2 * len(text.text) + _BYTES_A_LINK * len(links)
        shuffle = zlib.crc32(url.encode())
        rows.append((number, host_of(url), shuffle, kept_origin, seen, size, pack(targets[number])))
    db.executemany(
        """INSERT INTO contents VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, x'')
        ON CONFLICT DO UPDATE SET origin = ?4, seen = ?5, size = ?6, targets = ?7""",
        rows,
    )
    db.executemany("INSERT OR REPLACE INTO anchors VALUES (?, ?)", anchors)
    _rename(db, [(number, text.title) for number, text in texts.items()])
    erase_texts(db, {number: old_texts[number] for number in texts if number in old_texts})
    index_texts(db, texts)
    _relink(db, {number: old_targets.get(number, ()) for number in targets}, targets)
    return {row[1] for row in rows}


def _name_pages(db: sqlite3.Connection, entries: Mapping[str, _Entry]) -> dict[str, int]:
    """The id of every page and link target, which is new if need be."""
    sightings = {url: ("", entry.time) for url, entry in entries.items()}
    for entry in entries.values():
        for url, link in entry.links.items():
            if url not in sightings or not sightings[url][0]:
                sightings[url] = (link.text, entry.time)
    known = among(db, f"SELECT url, id, title = '' FROM pages WHERE url IN {EACH}", sightings)
    _rename(db, [(number, one_line(sightings[url][0])) for url, number, untitled in known if untitled])
    ids = {url: number for url, number, _ in known}
    new = [(url, one_line(title), seen) for url, (title, seen) in sightings.items() if url not in ids]
    # One statement for all, because the index of titles is flushed after each.
    columns = "value ->> 0, value ->> 1, value ->> 2"
    among(db, f"INSERT INTO pages (url, title, first_seen) SELECT {columns} FROM json_each(?)", new)
    return ids | page_ids(db, [row[0] for row in new])


def _rename(db: sqlite3.Connection, titles: Iterable[tuple[int, str]]) -> None:
    statement = "UPDATE pages SET title = value ->> 1 FROM json_each(?) WHERE pages.id = value ->> 0"
    among(db, statement, [pair for pair in titles if pair[1]])


def _places(entries: Mapping[str, _Entry], ids: Mapping[str, int]) -> list[tuple[str, int]]:
    places: dict[int, str] = {}
    for url, entry in entries.items():
        site = site_of_url(url)
        for target, link in entry.links.items():
            if ids[target] not in places:
                places[ids[target]] = "\n".join([site, *link.place]).encode(errors="replace").decode()
    return [(place, number) for number, place in places.items()]


def _relink(db: sqlite3.Connection, old: Mapping[int, Sequence[int]], new: Mapping[int, Sequence[int]]) -> None:
    added: list[tuple[int, int]] = []
    removed: list[tuple[int, int]] = []
    for source, before in old.items():
        had, has = set(before), set(new.get(source, ()))
        added += [(target, source) for target in has - had]
        removed += [(target, source) for target in had - has]
    db.executemany("INSERT INTO links VALUES (?, ?)", sorted(added))
    db.executemany("DELETE FROM links WHERE target = ? AND source = ?", sorted(removed))
    change = Counter(target for target, _ in added)
    change.subtract(target for target, _ in removed)
    db.executemany("UPDATE pages SET in_count = in_count + ?2 WHERE id = ?1", sorted(change.items()))


def refresh_navigation(db: sqlite3.Connection, hosts: Iterable[str]) -> None:
    """Navigation is on half of a host's pages. While few are known, it has to be on all of them."""
    for host in hosts:
        sample = db.execute(
            "SELECT id, targets FROM contents WHERE host = ? ORDER BY shuffle LIMIT ?",
            (host, NAVIGATION_SAMPLE),
        ).fetchall()
        counts: Counter[int] = Counter()
        for _, targets in sample:
            counts.update(unpack(targets))
        linking = [page for page, targets in sample if targets]
        counts.update(linking)  # a page's link to itself is not stored
        pages = len(linking)
        needed = max(4, pages) if pages < 8 else max(6, pages / 2)
        found = {target for target, count in counts.items() if count >= needed}
        stored = {row[0] for row in db.execute("SELECT target FROM navigation WHERE host = ?", (host,))}
        db.executemany("DELETE FROM navigation WHERE target = ? AND host = ?", [(n, host) for n in stored - found])
        db.executemany("INSERT INTO navigation VALUES (?, ?)", [(n, host) for n in found - stored])


def erase_contents(db: sqlite3.Connection, ids: Iterable[int]) -> None:
    """Drop all that these pages said. They stay known only as the targets of other pages' links."""
    hosts: set[str] = set()
    blanked: set[int] = set()
    for batch in batched(ids, 500):
        hosts.update(row[0] for row in among(db, f"SELECT host FROM contents WHERE id IN {EACH}", batch))
        targets = targets_of(db, batch)
        erase_texts(db, stored_texts(db, batch))
        _relink(db, targets, {})
        for table in ("contents", "anchors"):
            among(db, f"DELETE FROM {table} WHERE id IN {EACH}", batch)
        # A title that came from one of these pages, or from its links, goes with it.
        untitled = {*batch, *(target for some in targets.values() for target in some)}
        among(
            db,
            f"UPDATE pages SET title = '' WHERE id IN {EACH} AND id NOT IN (SELECT id FROM contents)",
            untitled,
        )
        blanked |= untitled
    _name_by_links(db, blanked)
    refresh_navigation(db, hosts)


def _name_by_links(db: sqlite3.Connection, ids: Iterable[int]) -> None:
    query = f"""SELECT id, (SELECT max(source) FROM links WHERE target = id) FROM pages
        WHERE id IN {EACH} AND title = '' AND in_count"""
    for batch in batched(among(db, query, ids), 500):
        links = links_of(db, {source for _, source in batch})
        _rename(db, [(page, links[source][page]) for page, source in batch])


def erase_pages(db: sqlite3.Connection, ids: Collection[int]) -> None:
    """Drop these pages and every link to them."""
    erase_contents(db, ids)
    doomed = set(ids)
    sources = among(db, f"SELECT DISTINCT source FROM links WHERE target IN {EACH}", ids)
    for batch in batched([row[0] for row in sources], 500):
        for source, links in links_of(db, batch).items():
            kept = {target: text for target, text in links.items() if target not in doomed}
            db.execute("UPDATE contents SET targets = ? WHERE id = ?", (pack(kept), source))
            db.execute("UPDATE anchors SET texts = ? WHERE id = ?", ("\n".join(kept.values()), source))
    for table, column in (("links", "target"), ("navigation", "target"), ("pages", "id")):
        among(db, f"DELETE FROM {table} WHERE {column} IN {EACH}", ids)


def links_of(db: sqlite3.Connection, ids: Iterable[int]) -> dict[int, dict[int, str]]:
    """For each known page, the words of its link to each target, in order."""
    rows = among(db, f"SELECT id, targets, texts FROM contents JOIN anchors USING (id) WHERE id IN {EACH}", ids)
    return {page: dict(zip(unpack(targets), texts.split("\n"), strict=False)) for page, targets, texts in rows}


def page_at(db: sqlite3.Connection, url: str) -> Page | None:
    return stored_page(db, page_ids(db, [url]).get(url, 0))


def stored_page(db: sqlite3.Connection, number: int) -> Page | None:
    row = db.execute(
        "SELECT url, texts.title, description, text FROM pages JOIN texts USING (id) WHERE id = ?", (number,)
    ).fetchone()
    if row is None:
        return None
    anchors = links_of(db, [number])[number]
    urls = dict(among(db, f"SELECT id, url FROM pages WHERE id IN {EACH}", anchors))
    return Page(*row[:4])._replace(links=[Link(urls[target], text) for target, text in anchors.items()])
