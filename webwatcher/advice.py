"""Which of a page's links lead toward a goal, and which known pages elsewhere do. This imports NumPy."""

import sqlite3
from collections.abc import Collection, Iterable
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from storage.graph import page_ids
from storage.history import HISTORY
from storage.home import Home
from storage.pages import Page
from webwatcher.addresses import IsAd, Suggestion, followable, no_ads, one_line, page_url, site_of_url
from webwatcher.experience import Recollection, link_keys
from webwatcher.features import ABOUT_THE_GOAL, NAMES, PRIOR, describe
from webwatcher.graph import reading
from webwatcher.knowledge import Bearings, Knowledge
from webwatcher.ranker import Ranker, load_ranker
from webwatcher.related import first_distinct
from webwatcher.tours import Goal, Tour

MAX_EYES = 3
MIN_CONFIDENCE = 0.2
MIN_EVIDENCE = 1.5
"""Of the goal, in log odds. The best of three unrelated links is likely to be clicked, but deserves no eyes."""
MIN_ELSEWHERE = 0.3
RANKER_CLICKS = 3.0
"""The ranker's opinion weighs as much as this many clicks made on the same page for the same goal."""
WHIM = 0.04
"""The share of clicks that follow no reason that the ranker could know."""
_VISITED = NAMES.index("visited")


class Advised(NamedTuple):
    url: str
    title: str
    confidence: float
    """The chance that this is the link to click next."""


class Ranked(NamedTuple):
    address: str
    """As it is on the page."""
    url: str
    words: str
    confidence: float
    evidence: float
    """How much speaks for this link and this goal. Unlike confidence, it compares across pages."""


class Advice(NamedTuple):
    links: list[Advised]
    eyes: list[Advised]
    elsewhere: list[Suggestion]

    @property
    def confident(self) -> bool:
        return bool(self.eyes)


class Adviser:
    """Answers any number of questions from one state of the graph."""

    def __init__(self, db: sqlite3.Connection, ranker: Ranker, is_ad: IsAd = no_ads) -> None:
        self.db, self.ranker, self.is_ad = db, ranker, is_ad
        self.knowledge = Knowledge(db)
        self.consider = lru_cache(maxsize=4)(self._consider)

    def _consider(self, goal: Goal) -> tuple[Bearings, Recollection]:
        bearings = self.knowledge.bearings(goal)
        return bearings, self.ranker.experience.recall(goal, bearings)

    def rank(self, page: Page, goal: Goal, visited: Collection[str] = ()) -> list[Ranked]:
        """Best first, without ads and links that act. `visited` are stored URLs."""
        url = page_url(page.url) or ""
        links = {to: link for to, link in followable(url, page.links).items() if not self.is_ad(link.url, page.url)}
        if not links:
            return []
        ids = page_ids(self.db, [url, *links, *visited])
        anchors = {to: one_line(link.text) for to, link in links.items()}
        choices = self.knowledge.choices(ids.get(url, 0), url, anchors, ids)
        bearings, recalled = self.consider(goal)
        seen = {*visited, url}
        past = self.ranker.experience.of_other_goals(choices, recalled)
        features = describe(choices, bearings, past, [to in seen for to in links], len(seen))
        scores = self.ranker.weights.scores(features, site_of_url(url))
        odds = np.exp(scores - scores.max())

        # Tours with this goal, or a rewording of it, count as observations, with the ranker as their prior.
        keys = link_keys(choices.page, choices.ids)
        here = recalled.own_links.at(keys) + recalled.reworded_links.at(keys)
        ignored = recalled.own_ignored.at(keys)
        clicks = (0.8 * here + 0.2 * np.sqrt(recalled.own_pages.at(choices.ids))) * (1 - features[:, _VISITED])
        belief = RANKER_CLICKS * odds / odds.sum() / (1 + ignored / 2) + clicks
        confidence = (1 - WHIM) * belief / belief.sum() + WHIM / len(links)
        evidence = features @ (PRIOR * ABOUT_THE_GOAL) + 3 * np.log1p(clicks) - np.log1p(ignored)
        addresses = [link.url for link in links.values()]
        columns = (addresses, links, anchors.values(), confidence.tolist(), evidence.tolist())
        return sorted(map(Ranked, *columns), key=lambda ranked: -ranked.confidence)

    def elsewhere(self, page: Page, goal: Goal, passed: Iterable[str]) -> list[Suggestion]:
        bearings, recalled = self.consider(goal)
        scores = {to: score for to, score in bearings.destinations.items() if score >= MIN_ELSEWHERE}
        for to, arrivals in recalled.arrivals.items():
            scores[to] = scores.get(to, 0) + arrivals / (0.5 + arrivals)
        unwanted = {page_url(page.url), *passed}
        found = [
            Suggestion(known.url, known.title, scores[to])
            for to, known in self.knowledge.pages(scores).items()
            if known.url not in unwanted and not known.is_navigation
        ]
        found.sort(key=lambda suggestion: -suggestion.score)
        return first_distinct(found, lambda url: self.is_ad(url, page.url), MAX_EYES)

    def advise(self, page: Page, goal: Goal, visited: Collection[str] = ()) -> Advice:
        ranked = self.rank(page, goal, visited)
        links = [Advised(one.address, one.words, round(one.confidence, 6)) for one in ranked]
        eyes = [
            link
            for link, one in zip(links[:MAX_EYES], ranked, strict=False)
            if one.confidence >= MIN_CONFIDENCE and one.evidence >= MIN_EVIDENCE
        ]
        return Advice(links, eyes, self.elsewhere(page, goal, [*visited, *(one.url for one in ranked)]))


def advise(home: Home, tour: Tour, page: Page, is_ad: IsAd = no_ads) -> Advice:
    with HISTORY.open(home) as history:
        query = "SELECT source FROM clicks WHERE tour = ?1 UNION SELECT target FROM clicks WHERE tour = ?1"
        visited = [row[0] for row in history.execute(query, (tour.id,))]
    with reading(home, hurry=True) as db:
        return Adviser(db, load_ranker(home), is_ad).advise(page, Goal(tour.keywords, tour.kind), visited)
