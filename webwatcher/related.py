"""Pages related to the given ones, by their in-links, out-links and keywords.

A first pass finds the nearest pages. A second asks again with their traits mixed in, which finds the subject
rather than the one page. Each pass reads a bounded number of rows, however large the graph.
"""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache, lru_cache
from math import hypot, log, pow, sqrt
from typing import NamedTuple

from storage.graph import EACH, among, navigation_among, page_count, page_ids, sources_of, targets_of
from storage.home import Home
from storage.pages import Link, Page
from webwatcher.addresses import IsAd, Suggestion, followable, host_of, no_ads, one_line, page_url
from webwatcher.graph import reading
from webwatcher.words import (
    KEYWORDS,
    MAX_IDF,
    SCALE,
    Text,
    idfs,
    keywords_of,
    unpack_keywords,
    word_hash,
    words_of,
)

MAX_QUERY_PAGES = 50
MAX_IN_LINKS = 200
MAX_SIBLINGS = 400
MAX_HUB = 600
TRAITS = 64
"""The in-links, and the out-links, that one pass follows."""
SEARCHED_WORDS = 16
PAGES_A_WORD = 60
CANDIDATES = 180
NEIGHBOURS = 8
NEIGHBOUR_WEIGHT = 2.0
LINK_WEIGHT = 30.0
"""Against the keywords' weight, which is their number: links decide for a title, words for a full text."""
IDF_POWER = 0.7
MIN_NEIGHBOUR_SCORE = 0.15
"""A page that shares a word or a link by chance must not set the subject."""
OWN_LINK_WEIGHT = 0.15

type Weights = dict[int, float]


class Traits(NamedTuple):
    sources: Weights
    targets: Weights
    words: Weights


def related_pages(
    home: Home, urls: Sequence[str], open_page: Page | None = None, is_ad: IsAd = no_ads, limit: int = 10
) -> list[Suggestion]:
    """`open_page` stands in for the stored copy of its URL, of which there need be none."""
    with reading(home, hurry=True) as db:
        return find_related(db, urls, open_page, is_ad, limit)


def find_related(
    db: sqlite3.Connection,
    urls: Sequence[str],
    open_page: Page | None = None,
    is_ad: IsAd = no_ads,
    limit: int = 10,
) -> list[Suggestion]:
    asked = list(dict.fromkeys(filter(None, map(page_url, urls[:MAX_QUERY_PAGES]))))
    ids = page_ids(db, asked)
    context = urls[0] if urls else ""
    search = _Search(db, set(ids.values()), lambda url: is_ad(url, context))
    traits = search.traits_of(dict.fromkeys(ids.values(), 1.0))
    own_links: dict[str, Link] = {}
    if open_page:
        own_links, targets = _without_navigation(db, followable(page_url(open_page.url) or "", open_page.links))
        for target, weight in targets.items():
            traits.targets.setdefault(target, weight)
        if not (page_url(open_page.url) in ids and traits.words):
            text = Text(open_page.title, open_page.description, open_page.text)
            _add(traits.words, keywords_of(db, text), 1 / SCALE)

    own_words = dict(traits.words)
    link_weight = LINK_WEIGHT / (10 + min(KEYWORDS, len(traits.words)))
    scores = search.scores(traits, link_weight, CANDIDATES // 2)
    nearest = {page: score for page, score in _best(scores, NEIGHBOURS).items() if score >= MIN_NEIGHBOUR_SCORE}
    if total := sum(nearest.values()):
        share = NEIGHBOUR_WEIGHT * max(1, len(ids)) / (total + 1)
        near = search.traits_of({page: share * score for page, score in nearest.items()})
        for own, borrowed in zip(traits, near, strict=True):
            _add(own, borrowed)
        scores = search.scores(traits, link_weight, CANDIDATES)

    rows = among(db, f"SELECT id, url, title FROM pages WHERE id IN {EACH}", _best(scores, 5 * limit))
    found = {url: Suggestion(url, title, scores[page]) for page, url, title in rows}
    if len(nearest) < NEIGHBOURS or len(found) < 2 * limit:
        links = own_links or _without_navigation(db, search.links_of(ids.values()))[0]
        for link in _headlines(links, own_words, asked):
            earlier = found.get(link.url, Suggestion(link.url, link.title, 0))
            found[link.url] = earlier._replace(score=earlier.score + link.score)
    # A print view or a share button carries the page's own headline.
    titles = [row[0] for row in among(db, f"SELECT title FROM pages WHERE id IN {EACH}", ids.values())]
    own_title = "\n".join([*titles, open_page.title if open_page else ""])
    others = [
        page._replace(score=page.score / (1 + page.score))
        for page in found.values()
        if page.title.count(" ") < 4 or page.title not in own_title
    ]
    return first_distinct(sorted(others, key=lambda page: -page.score), search.is_ad, limit)


def first_distinct(pages: Iterable[Suggestion], is_ad: Callable[[str], bool], limit: int) -> list[Suggestion]:
    """One story under several URLs is offered once."""
    chosen: dict[tuple[str, str], Suggestion] = {}
    for page in pages:
        if len(chosen) == limit:
            break
        key = (host_of(page.url), page.title if page.title.count(" ") >= 4 else page.url)
        if key not in chosen and not is_ad(page.url):
            chosen[key] = page._replace(score=round(page.score, 6))
    return list(chosen.values())


def _without_navigation(db: sqlite3.Connection, links: Mapping[str, Link]) -> tuple[dict[str, Link], Weights]:
    """A page's links apart from its menus, and the weight of each target that the graph knows."""
    ids = page_ids(db, links)
    navigation = navigation_among(db, ids.values())
    kept = {url: link for url, link in links.items() if ids.get(url) not in navigation}
    return kept, dict.fromkeys(set(ids.values()) - navigation, 1 / sqrt(len(ids) + 3))


def _headlines(links: Mapping[str, Link], words: Weights, asked: Sequence[str]) -> list[Suggestion]:
    """The page's own links, which are all there is on the first day. Those that echo its subject lead."""
    unwanted = {*asked, *(f"{scheme}://{host_of(url)}/" for url in asked for scheme in ("http", "https"))}
    subject = frozenset(words)
    strongest = max(words.values(), default=0) or 1
    found = []
    for position, (url, link) in enumerate(links.items()):
        if url in unwanted or "%2F%2F" in link.url or "=http" in link.url:  # the last two: share and sign-in buttons
            continue
        said = _said(link.text[:300])
        echo = min(1.0, sum(map(words.__getitem__, said & subject)) / strongest / 2)
        promise = 0.5 * echo + 0.07 * min(len(said), 6) + 0.08 / (1 + position / 20)
        found.append((OWN_LINK_WEIGHT * promise, url))
    found.sort(reverse=True)
    return [Suggestion(url, one_line(links[url].text), score) for score, url in found[: CANDIDATES // 4]]


@lru_cache(maxsize=4096)
def _said(anchor: str) -> frozenset[int]:
    return frozenset(() if "://" in anchor else map(word_hash, words_of(anchor)))


class _Search:
    """One query's view of the graph. The second pass reuses the rows that the first one read."""

    def __init__(self, db: sqlite3.Connection, asked: set[int], is_ad: Callable[[str], bool]) -> None:
        self.db, self.asked, self.is_ad = db, asked, is_ad
        total = page_count(db) + 1
        self._idf = cache(lambda count: pow(log(1 + total / max(count, 1)), IDF_POWER))
        self.menu_sizes: dict[str | None, int] = {}
        self.linked: set[int] = set()
        self.sources: dict[int, list[int]] = {}
        self.pages_with: dict[int, list[int]] = {}
        self.sizes: dict[int, tuple[int, int]] = {}
        self.keywords: dict[int, dict[int, int]] = {}

    def links_of(self, pages: Iterable[int]) -> dict[str, Link]:
        targets = [target for some in targets_of(self.db, pages).values() for target in some[:MAX_IN_LINKS]]
        rows = among(self.db, "SELECT value, url, title FROM json_each(?) JOIN pages ON pages.id = value", targets)
        return {url: Link(url, title) for page, url, title in rows if page not in self.asked}

    def traits_of(self, pages: Weights) -> Traits:
        traits = Traits({}, {}, {})
        targets = targets_of(self.db, pages)
        navigation = navigation_among(self.db, {*pages, *(t for some in targets.values() for t in some)})
        self._read_keywords(pages)
        for page, weight in pages.items():
            sources = [] if page in navigation else self._sources(page)
            kept = [target for target in targets.get(page, ()) if target not in navigation]
            self.linked.update(kept)
            share = weight / sqrt(len(sources) + len(kept) + 3)
            _add(traits.sources, dict.fromkeys(sources, share))
            _add(traits.targets, dict.fromkeys(kept, share))
            _add(traits.words, self.keywords[page], weight / SCALE)
        return traits

    def scores(self, traits: Traits, link_weight: float, count: int) -> Weights:
        by_links = self._by_links(traits, count)
        scores = self._by_words(traits.words, _best(by_links, count // 5), count // 3)
        _add(scores, by_links, link_weight)
        scores = _best(scores, count)
        unwanted = self.asked | navigation_among(self.db, scores)
        return {page: score for page, score in scores.items() if score > 0 and page not in unwanted}

    def _by_links(self, traits: Traits, count: int) -> Weights:
        """The cosine of in-links and out-links, each weighted by how rare it is."""
        some_sources, some_targets = _best(traits.sources, TRAITS + 20), _best(traits.targets, 2 * TRAITS)
        self._read_sizes([*some_sources, *some_targets])
        sources = _best({p: w * self._idf(self.sizes[p][1]) for p, w in some_sources.items()}, TRAITS)
        targets = {page: weight * self._idf(self.sizes[page][0]) for page, weight in some_targets.items()}
        length = hypot(*sources.values(), *_best(targets, TRAITS).values()) * self._idf(30)
        # Most of a page's links are on no other page, and lead back only to itself. A hub leads everywhere.
        targets = _best({p: w for p, w in targets.items() if (p in self.linked) < self.sizes[p][0] <= MAX_HUB}, TRAITS)
        for page, url in among(self.db, f"SELECT id, url FROM pages WHERE id IN {EACH}", targets):
            if self.is_ad(url):
                del targets[page]
        shared: Weights = defaultdict(float)
        for source, siblings in targets_of(self.db, sources).items():
            weight = sources[source] * self._idf(self.sizes[source][1])
            for page in siblings[:MAX_SIBLINGS]:
                shared[page] += weight
        for target, weight in targets.items():
            weight *= self._idf(self.sizes[target][0])
            for page in self._sources(target):
                shared[page] += weight
        menus = f"SELECT target FROM navigation WHERE host IN (SELECT host FROM contents WHERE id IN {EACH})"
        for (page,) in among(self.db, menus, sources):
            shared.pop(page, None)
        best = _best(shared, count)
        self._read_sizes(best)
        return {page: overlap / length / sqrt(sum(self.sizes[page]) + 3) for page, overlap in best.items()}

    def _by_words(self, words: Weights, also: Iterable[int], count: int) -> Weights:
        """The cosine of keywords, among the pages that are strongest in the leading ones."""
        words = _best(words, 150)
        idf = idfs(self.db, words)  # a word that has since proved common no longer counts
        words = {word: weight * idf[word] / MAX_IDF for word, weight in words.items()}
        length = max(1.0, hypot(*words.values())) * SCALE
        shared: Weights = defaultdict(float)
        for word, weight in _best(words, SEARCHED_WORDS).items():
            for rank, page in enumerate(self._pages_with(word)):
                shared[page] += weight / (1 + rank / PAGES_A_WORD)
        candidates = {*_best(shared, count), *also} if words else set()
        self._read_keywords(candidates)
        scores = {}
        for page in candidates:
            keywords = self.keywords[page]
            scores[page] = sum([words[word] * keywords[word] for word in words.keys() & keywords]) / length
        return scores

    def _sources(self, page: int) -> list[int]:
        if page not in self.sources:
            self.sources[page] = sources_of(self.db, page, MAX_IN_LINKS)
        return self.sources[page]

    def _pages_with(self, word: int) -> list[int]:
        if word not in self.pages_with:
            query = """SELECT json_group_array(page)
                FROM (SELECT page FROM keywords WHERE word = ? ORDER BY weight DESC LIMIT ?)"""
            self.pages_with[word] = json.loads(self.db.execute(query, (word, PAGES_A_WORD)).fetchone()[0])
        return self.pages_with[word]

    def _read_sizes(self, pages: Iterable[int]) -> None:
        query = f"""SELECT id, in_count, coalesce(length(targets), 0) / 4, host
            FROM pages LEFT JOIN contents USING (id) WHERE id IN {EACH}"""
        rows = among(self.db, query, set(pages) - self.sizes.keys())
        query = "SELECT value, (SELECT count(*) FROM navigation WHERE host = value) FROM json_each(?)"
        self.menu_sizes |= among(self.db, query, {row[3] for row in rows} - self.menu_sizes.keys())
        for page, inward, outward, host in rows:
            self.sizes[page] = (inward, max(0, outward - self.menu_sizes[host]))

    def _read_keywords(self, pages: Iterable[int]) -> None:
        missing = set(pages) - self.keywords.keys()
        packed = dict(among(self.db, f"SELECT id, keywords FROM contents WHERE id IN {EACH}", missing))
        self.keywords |= {page: unpack_keywords(packed.get(page, b"")) for page in missing}


def _best(weights: Mapping[int, float], count: int) -> Weights:
    return {key: weights[key] for key in sorted(weights, key=weights.__getitem__, reverse=True)[:count]}


def _add(total: Weights, more: Mapping[int, float], factor: float = 1.0) -> None:
    total.update({key: total.get(key, 0.0) + factor * weight for key, weight in more.items()})
