"""What the graph knows that bears on a choice of link, as arrays: of a page's links, and of a goal."""

import re
import sqlite3
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from heapq import nlargest
from typing import NamedTuple
from urllib.parse import unquote

import numpy as np
from numpy.typing import NDArray

from storage.graph import EACH, among, sources_of, targets_of
from webwatcher.addresses import host_of
from webwatcher.meaning import Floats, meanings, unit
from webwatcher.tours import Goal
from webwatcher.words import MAX_IDF, SCALE, common_words, idfs, unspaced_pairs, word_hash

MAX_MATCHES = 1000
"""Of the pages that hold a goal's words, the newest this many are ranked."""
MAX_DESTINATIONS = 5
MAX_APPROACHES = 1000
MAX_CITING_PAGES = 50
MAX_ONWARD_LINKS = 300
MAX_REMEMBERED_PAGES = 50_000
MAX_PAGES_A_WORD = 30_000
"""A word on more pages than this is not looked up in their text: it is slow, and tells little."""
_MAX_SLOTS = 131_071
_WORD_SLOTS = 1 << 16
_TERM = re.compile(r"[^\W_]+")
_ACCENTS = re.compile("[\u0300-\u036f]")
_HINTS = {
    "paper": "publications papers research articles proceedings journal preprints pdf",
    "person": "people staff faculty team members authors directory profile biography",
    "product": "products shop store catalogue pricing buy reviews specifications",
    "anything": "",
}

type Ints = NDArray[np.int64]


def terms_of(text: str) -> frozenset[str]:
    """Words for matching a goal, in which numbers and short words count too."""
    text = text.lower()
    if not text.isascii():
        text = _ACCENTS.sub("", unicodedata.normalize("NFKD", text))
        text = unicodedata.normalize("NFC", text)
    words = _TERM.findall(text) + unspaced_pairs(text)
    return frozenset([word.removesuffix("s") if len(word) > 3 else word for word in words])


def path_words(url: str) -> str:
    return " ".join(_TERM.findall(unquote(url.split("/", 3)[-1])))


class Known(NamedTuple):
    url: str
    title: str
    summary: str
    """Empty unless the page itself was seen."""
    in_count: int
    is_navigation: bool
    targets: NDArray[np.uint32]
    keywords: NDArray[np.uint32]


class Ragged(NamedTuple):
    """One list of table slots for each link, laid end to end."""

    slots: NDArray[np.uint32]
    starts: Ints

    @classmethod
    def of(cls, lists: Sequence[NDArray[np.uint32]], size: int) -> "Ragged":
        # Each list starts with slot 0, which stays empty, because NumPy cannot reduce an empty one.
        blank = np.zeros(1, np.uint32)
        starts = np.cumsum([0] + [len(some) + 1 for some in lists[:-1]])
        return cls(np.concatenate([part for some in lists for part in (blank, some)]) % np.uint32(size), starts)


@dataclass(frozen=True)
class Choices:
    """A page's links, whatever the goal. An unknown page has id 0."""

    page: int
    here: Floats
    urls: list[str]
    ids: Ints
    labels: Floats
    summaries: Floats
    label_terms: dict[str, list[int]]
    url_terms: dict[str, list[int]]
    label_lengths: Floats
    onward: Ragged
    keywords: Ragged
    keyword_weights: Floats
    standing: dict[str, Floats]


@dataclass(frozen=True)
class Bearings:
    """Where a goal lies in the graph. The tables are indexed by a page's id, modulo their size."""

    terms: dict[str, float]
    meaning: Floats
    hint: Floats
    context: Floats
    """What the destinations are about, which says more than a goal's few words."""
    destinations: dict[int, float]
    """The known pages that may be the goal itself, best first, with how well they match."""
    tables: Floats
    """Rows: how far the page is the destination, holds the words, links to it, from it, and beside it."""
    keywords: Floats
    approach_count: float


class Knowledge:
    def __init__(self, db: sqlite3.Connection) -> None:
        self.db = db
        self.slots = min(_MAX_SLOTS, 1 + (db.execute("SELECT max(id) FROM pages").fetchone()[0] or 0))
        self._known: dict[int, Known] = {}

    def pages(self, ids: Iterable[int]) -> dict[int, Known]:
        wanted = set(ids)
        if len(self._known) > MAX_REMEMBERED_PAGES:
            self._known.clear()
        if missing := wanted - self._known.keys():
            query = f"""SELECT id, url, pages.title, lead, in_count, id IN (SELECT target FROM navigation),
                    coalesce(targets, x''), coalesce(keywords, x'')
                FROM pages LEFT JOIN contents USING (id) LEFT JOIN texts USING (id) WHERE id IN {EACH}"""
            for page, url, title, lead, in_count, is_navigation, *packed in among(self.db, query, missing):
                targets, keywords = (np.frombuffer(blob, np.uint32) for blob in packed)
                summary = "" if lead is None else f"{title} {lead}".strip() or path_words(url)
                self._known[page] = Known(
                    url, title, summary, in_count, is_navigation, targets[:MAX_ONWARD_LINKS], keywords
                )
        return {page: self._known[page] for page in wanted if page in self._known}

    def choices(self, page: int, url: str, anchors: Mapping[str, str], ids: Mapping[str, int]) -> Choices:
        """For at least one link, given as stored URLs with their words."""
        numbers = [ids.get(link, 0) for link in anchors]
        found, nothing = self.pages(numbers), np.zeros(0, np.uint32)
        unknown = Known("", "", "", 0, False, nothing, nothing)
        known = [found.get(number, unknown) for number in numbers]
        paths = [path_words(link) for link in anchors]
        labels = [
            (text or one.title or path)[:120] for text, one, path in zip(anchors.values(), known, paths, strict=True)
        ]
        label_terms = [terms_of(label) for label in labels]
        titles = [
            terms_of(path if one.title == label else f"{one.title} {path}")
            for one, path, label in zip(known, paths, labels, strict=True)
        ]
        count, host = len(known), host_of(url)
        standing = {
            "known": [bool(one.summary) for one in known],
            "in_links": np.log1p([one.in_count for one in known]),
            "out_links": np.log1p([len(one.targets) for one in known]),
            "navigation": [one.is_navigation for one in known],
            "off_site": [host_of(link) != host for link in anchors],
            "position": np.arange(count) / count,
            "log_position": np.log1p(np.arange(count)),
            "link_count": np.full(count, np.log(count)),
        }
        weights = [part for one in known for part in (np.zeros(1, np.uint32), one.keywords[1::2])]
        return Choices(
            page,
            meanings([self.pages([page]).get(page, unknown).summary])[0],
            list(anchors),
            np.array(numbers),
            meanings(labels),
            meanings([one.summary for one in known]),
            _inverted(label_terms),
            _inverted(titles),
            np.array([max(1, len(terms)) for terms in label_terms], np.float32),
            Ragged.of([one.targets for one in known], self.slots),
            Ragged.of([one.keywords[::2] for one in known], _WORD_SLOTS),
            np.concatenate(weights).astype(np.float32) / np.float32(SCALE),
            {name: np.asarray(values, np.float32) for name, values in standing.items()},
        )

    def bearings(self, goal: Goal) -> Bearings:
        terms = self._weighted(terms_of(goal.keywords))
        common = common_words(self.db, map(word_hash, terms), MAX_PAGES_A_WORD)
        rare = {term: weight for term, weight in terms.items() if word_hash(term) not in common}
        holding = self._search("search", "bm25(search, 5, 2, 1)", rare, goal, MAX_MATCHES)
        destinations = self._destinations(terms, holding, self._search("titles", "rank", terms, goal, 300))
        known = self.pages(destinations)
        tables, keywords = np.zeros((5, self.slots), np.float32), np.zeros(_WORD_SLOTS, np.float32)
        tables[1, np.array(list(holding), np.int64) % self.slots] = list(holding.values())
        odds = np.exp(8 * np.array(list(destinations.values()), np.float32))
        shares = odds / (odds.sum() + np.exp(8 * 0.3))  # the rest is the chance that the goal is not known
        for page, share in zip(destinations, shares, strict=True):
            tables[0, page % self.slots] += share
            if share > 0.02:
                sources = np.array(sources_of(self.db, page, MAX_APPROACHES), np.int64)
                tables[2, sources % self.slots] += share
                tables[3, known[page].targets % self.slots] += share
                citing = targets_of(self.db, sources[:MAX_CITING_PAGES].tolist()).values()
                for siblings in citing:
                    tables[4, np.frombuffer(siblings, np.uint32) % self.slots] += share / len(citing)
                keywords[known[page].keywords[::2] % _WORD_SLOTS] += share * known[page].keywords[1::2] / SCALE
        tables[:, 0] = keywords[0] = 0
        meaning, hint = meanings([goal.keywords, _HINTS[goal.kind]])
        context = unit(0.3 * meaning + shares @ meanings([known[page].summary for page in destinations]))
        return Bearings(
            terms,
            meaning,
            hint,
            context.astype(np.float32),
            destinations,
            tables,
            keywords,
            float(tables[2].sum()),
        )

    def _weighted(self, terms: frozenset[str]) -> dict[str, float]:
        """Weights that sum to 1. Words such as "of" are too short to have been counted, and weigh little."""
        idf = idfs(self.db, map(word_hash, terms))
        weights = {
            term: 0.2 if len(term) < 3 and term.isascii() and term.isalpha() else 0.1 + idf[word_hash(term)]
            for term in sorted(terms)
        }
        return {term: weight / sum(weights.values()) for term, weight in weights.items()}

    def _search(self, index: str, rank: str, terms: Mapping[str, float], goal: Goal, limit: int) -> dict[int, float]:
        """Pages with all the telling words, and with any if those are few, scored up to 1."""
        least = max(terms.values(), default=0) * 0.3 / MAX_IDF
        words = [w for w in _TERM.findall(goal.keywords) if any(terms.get(t, 0) > least for t in terms_of(w))]
        quoted = [f'"{word}"' for word in dict.fromkeys(words)][:8]
        query = f"SELECT rowid, -{rank} FROM {index} WHERE {index} MATCH ? ORDER BY rowid DESC LIMIT {limit}"
        found = dict(self.db.execute(query, (" AND ".join(quoted),))) if quoted else {}
        has_all = bool(found)
        if len(found) < MAX_DESTINATIONS and len(quoted) > 1:
            found = dict(self.db.execute(query, (" OR ".join(quoted),))) | found
        best = max(found.values(), default=1) * (1 if has_all else 2)
        return {page: score / best for page, score in found.items()}

    def _destinations(
        self, terms: Mapping[str, float], holding: Mapping[int, float], titled: Mapping[int, float]
    ) -> dict[int, float]:
        likely = {page for some in (holding, titled) for page in nlargest(15, some, key=some.__getitem__)}
        scores = {}
        for page, title in among(self.db, f"SELECT id, title FROM pages WHERE id IN {EACH}", likely):
            said = terms_of(title)
            recall = sum(weight for term, weight in terms.items() if term in said)
            precision = len(said & terms.keys()) / max(1, len(said))
            scores[page] = 0.35 * holding.get(page, 0) + 0.3 * recall**2 + 0.55 * (recall * precision) ** 2
        return {page: scores[page] for page in sorted(scores, key=lambda p: -scores[p])[:MAX_DESTINATIONS]}


def _inverted(term_sets: Sequence[frozenset[str]]) -> dict[str, list[int]]:
    positions: dict[str, list[int]] = {}
    for position, terms in enumerate(term_sets):
        for term in terms:
            positions.setdefault(term, []).append(position)
    return positions
