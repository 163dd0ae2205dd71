"""Building The Daily You: the unread links on the user's sites, new ones first, ranked by taste."""

import re
import sqlite3
import time
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from math import log1p
from typing import NamedTuple
from urllib.parse import unquote

from learner.urls import parse_typed_url
from storage.graph import EACH, Origin, among, page_ids, targets_of, unpack
from storage.history import HISTORY
from storage.home import Home
from storage.settings import Settings
from webwatcher.addresses import IsAd, no_ads, one_line, page_url, site_of_url
from webwatcher.daily import Pick, built_at
from webwatcher.graph import reading
from webwatcher.tastes import Story, Tastes

MAX_PICKS = 1000
MAX_READ = 5000
MAX_PASSED = 50_000
"""The latest this many are learned from."""
MAX_SOURCE_PAGES = 200
MAX_CANDIDATES_A_SITE = 2000
READ_SITES = 20
"""With no sites listed, picks come from the crawled ones and from this many of the most read."""
_DAY = 86400
_FURNITURE = ("nav", "footer")
_FILE = re.compile(r"\.(pdf|zip|gz|exe|dmg|jpe?g|png|gif|webp|svg|mp[34]|xml|rss|ics)$|/(downloads?|print)/", re.I)


class _Candidate(NamedTuple):
    new: bool
    score: float
    story: Story
    site: str
    source: str


def is_stale(home: Home) -> bool:
    built = built_at(home) or 0
    with HISTORY.open(home) as db:
        changed = [db.execute("SELECT max(time) FROM feedback").fetchone()[0]]
    with reading(home, hurry=True) as db:
        for origin in (Origin.CRAWLED, Origin.IMPORTED):
            changed += db.execute("SELECT max(seen) FROM contents WHERE origin = ?", (origin,)).fetchone()
    return built < max([time.time() - _DAY, *filter(None, changed)])


def build_daily(home: Home, settings: Settings, is_ad: IsAd = no_ads) -> int:
    """Returns the number of picks."""
    with HISTORY.open(home) as history:
        browsing = history.execute(
            """SELECT source, target FROM clicks WHERE tour IN (SELECT id FROM tours WHERE goal = '')
            ORDER BY rowid DESC LIMIT ?""",
            (MAX_READ,),
        ).fetchall()
        visits = history.execute("SELECT url FROM visits ORDER BY id DESC LIMIT ?", (MAX_READ,)).fetchall()
        read = {url for row in visits + browsing for url in row}
        feedback = dict(history.execute("SELECT url, more FROM feedback"))
    with reading(home) as db:
        followed = read - ({source for source, _ in browsing} - {target for _, target in browsing})
        tastes = Tastes(
            _stories_at(db, followed),
            [story for story in _passed_over(db, [source for source, _ in browsing]) if story.url not in read],
            _stories_at(db, [url for url, more in feedback.items() if more]),
            _stories_at(db, [url for url, more in feedback.items() if not more]),
        )
        listed = {page_url(url.href) or "" for url in map(parse_typed_url, settings.sites) if url} - {""}
        done = read | {url for url, more in feedback.items() if not more}
        candidates = [
            candidate
            for site, hosts in _sites(db, listed, read).items()
            for candidate in _spread(_candidates(db, site, hosts, tastes, listed), done)
        ]
    candidates.sort(key=lambda candidate: (not candidate.new, -candidate.score))
    with HISTORY.open(home) as history:
        picks = list(islice(_picks(history, candidates, tastes, is_ad), MAX_PICKS))
        history.execute("DELETE FROM picks")
        now = time.time()
        rows = [(rank, *pick, now) for rank, pick in enumerate(picks)]
        history.executemany("INSERT INTO picks VALUES (?, ?, ?, ?, ?, ?, ?)", rows)
    return len(picks)


def _stories(db: sqlite3.Connection, ids: Iterable[int]) -> dict[int, tuple[Story, float]]:
    """Those that are not navigation, each with the time when it was first seen."""
    query = f"""SELECT id, url, title, place, first_seen FROM pages
        WHERE id IN {EACH} AND id NOT IN (SELECT target FROM navigation)"""
    stories = {}
    for page, url, title, place, first_seen in among(db, query, ids):
        steps = tuple(place.split("\n")) if place else ()
        if not any(step.partition(".")[0] in _FURNITURE for step in steps[1:]):
            stories[page] = (Story(url, title, steps), first_seen)
    return stories


def _stories_at(db: sqlite3.Connection, urls: Iterable[str]) -> list[Story]:
    wanted = sorted(urls)
    ids = page_ids(db, wanted)
    unknown = [Story(url, "", ()) for url in wanted if url not in ids]
    return [story for story, _ in _stories(db, ids.values()).values()] + unknown


def _passed_over(db: sqlite3.Connection, imported_sources: Sequence[str]) -> list[Story]:
    query = "SELECT id FROM pages WHERE shown IS NOT NULL ORDER BY shown DESC LIMIT ?"
    ids = [row[0] for row in db.execute(query, (MAX_PASSED,))]
    for targets in targets_of(db, page_ids(db, imported_sources).values()).values():
        ids += targets
    return [story for story, _ in _stories(db, list(dict.fromkeys(ids))[:MAX_PASSED]).values()]


def _sites(db: sqlite3.Connection, listed: set[str], read: Iterable[str]) -> dict[str, list[str]]:
    """The user's sites, each with those of its hosts that have known pages."""
    hosts: dict[str, list[str]] = defaultdict(list)
    for (host,) in db.execute("SELECT DISTINCT host FROM contents"):
        hosts[site_of_url(f"https://{host}/")].append(host)
    sites = set(map(site_of_url, listed)) & hosts.keys()
    if not sites:
        crawled = db.execute("SELECT DISTINCT host FROM contents WHERE origin = ?", (Origin.CRAWLED,))
        sites = {site_of_url(f"https://{host}/") for (host,) in crawled}
        sites.update(site for site, _ in Counter(map(site_of_url, read)).most_common(READ_SITES))
    return {site: hosts[site] for site in sorted(sites & hosts.keys() or islice(hosts, READ_SITES))}


def _candidates(
    db: sqlite3.Connection, site: str, hosts: Sequence[str], tastes: Tastes, listed: set[str]
) -> Iterator[_Candidate]:
    """From each host's latest crawl, or from the pages seen last if it has had none."""
    crawled = Origin.CRAWLED.value
    query = f"""SELECT origin = {crawled}, seen, url, targets FROM contents JOIN pages USING (id) WHERE id IN (
        SELECT id FROM contents WHERE host = ? ORDER BY origin = {crawled} DESC, seen DESC LIMIT ?
    ) ORDER BY length(url), id"""
    pages = [row for host in hosts for row in db.execute(query, (host, MAX_SOURCE_PAGES))]
    pages = [page for page in pages if page[0]] or pages
    latest = max(seen for _, seen, _, _ in pages)
    # Two listed pages of one site are crawled one after the other, in the same run.
    run = min([latest, *(seen for _, seen, url, _ in pages if url in listed and seen > latest - _DAY / 4)])
    links: dict[int, str] = {}
    for _, seen, url, targets in pages:
        if seen > latest - 7 * _DAY:
            links |= {target: url for target in unpack(targets) if target not in links}
    ids = list(links)[:MAX_CANDIDATES_A_SITE]
    stories = _stories(db, ids)
    for position, page in enumerate(ids):
        if page in stories and _is_story(stories[page][0], site):
            story, first_seen = stories[page]
            # With little history, what the site itself puts first, under a real headline, leads.
            prominence = 0.12 * min(len(story.title.split()), 5) + 0.3 / (1 + position / 10)
            score = tastes.score(story) + prominence - 0.5 * (site_of_url(story.url) != site)
            yield _Candidate(first_seen >= run, score, story, site, links[page])


def _is_story(story: Story, site: str) -> bool:
    """Not a file, a few words within a sentence, or a button that leads off the site."""
    first_word = story.title.partition(" ")[0]
    in_a_sentence = first_word.islower() and any(step.partition(".")[0] == "p" for step in story.place[1:])
    is_button = story.title.count(" ") < 3 and story.title.isascii() and site_of_url(story.url) != site
    return not (in_a_sentence or is_button or _FILE.search(story.url.partition("?")[0]))


def _spread(candidates: Iterable[_Candidate], done: set[str]) -> list[_Candidate]:
    """Each further pick from a site costs a little, so that one site does not fill the page."""
    unread = [candidate for candidate in candidates if candidate.story.url not in done]
    unread.sort(key=lambda candidate: (not candidate.new, -candidate.score))
    return [one._replace(score=one.score - 0.3 * log1p(rank)) for rank, one in enumerate(unread[:MAX_PICKS])]


def _picks(
    history: sqlite3.Connection, candidates: Iterable[_Candidate], tastes: Tastes, is_ad: IsAd
) -> Iterator[Pick]:
    given = set()
    for new, _, story, site, source in candidates:
        was_read = history.execute("SELECT 1 FROM visits WHERE url = ?", (story.url,)).fetchone()
        key = story.title if story.title.count(" ") >= 4 else story.url
        if not (was_read or key in given or is_ad(story.url, source)):
            given.add(key)
            title = story.title or one_line(unquote(story.url.partition("://")[2]))
            reason = tastes.reason(story) or f"{'New' if new else 'Unread'} on {site}"
            yield Pick(story.url, title, site_of_url(story.url), reason, new)
