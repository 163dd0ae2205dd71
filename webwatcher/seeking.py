"""Searching on the user's behalf: a best-first walk by the link ranker, within a budget of pages."""

import heapq
from collections.abc import Callable, Iterator
from itertools import count
from math import log, log1p
from typing import NamedTuple

from storage.home import Home
from storage.pages import Page
from webwatcher.addresses import IsAd, no_ads, one_line, page_url
from webwatcher.advice import Adviser
from webwatcher.graph import reading
from webwatcher.knowledge import Bearings, path_words, terms_of
from webwatcher.meaning import meanings
from webwatcher.ranker import load_ranker
from webwatcher.tokens import strip_tokens
from webwatcher.tours import Goal

MAX_OBSTACLES = 200
"""A link that may not be requested does not use up the budget, but the walk ends after this many."""
PARENT_WEIGHT = 2.0
CONFIDENCE_WEIGHT = 0.3
_READ_CHARACTERS = 100_000


class Web(NamedTuple):
    fetch: Callable[[str], Page | None]
    obstacle: Callable[[str], str | None]
    """Why a URL may not be requested, if it may not."""


class Find(NamedTuple):
    url: str
    title: str
    score: float
    path: tuple[str, ...]
    """From the start to this page."""


def seek(home: Home, start: Page, goal: Goal, web: Web, budget: int, is_ad: IsAd = no_ads) -> Iterator[Find]:
    """Yields each page as it is fetched, `start` first. Nothing is stored."""
    ranker, order = load_ranker(home), count()
    frontier: list[tuple[float, int, str, str, tuple[str, ...]]] = []
    tried: set[str] = set()

    def read(page: Page, url: str, before: tuple[str, ...]) -> Find:
        tried.add(url)
        path = (*before, url)
        with reading(home, hurry=True) as db:  # for each page, so that a slow site does not hold up `forget`
            adviser = Adviser(db, ranker, is_ad)
            score = _relevance(page, adviser.consider(goal)[0])
            for link in adviser.rank(page, goal, path):
                promise = link.evidence + CONFIDENCE_WEIGHT * log(link.confidence + 1e-9) + PARENT_WEIGHT * score
                heapq.heappush(frontier, (-promise, next(order), link.url, link.address, path))
        return Find(url, one_line(page.title), round(score, 4), path)

    yield read(start, strip_tokens(start.url), ())
    fetches, obstacles = 1, 0
    while frontier and fetches < budget and obstacles < MAX_OBSTACLES:
        _, _, wanted, address, before = heapq.heappop(frontier)
        if wanted in tried:
            continue
        tried.add(wanted)
        if web.obstacle(address):
            obstacles += 1
            continue
        fetches += 1
        page = web.fetch(address)
        if page and (url := page_url(page.url)) and (url == wanted or url not in tried):
            yield read(page, url, before)


def _relevance(page: Page, bearings: Bearings) -> float:
    """From 0 to about 1: how much this page is the goal, by its title, its words and its meaning."""
    title, text = one_line(page.title), page.text[:_READ_CHARACTERS].lower()
    heading = terms_of(title)
    named = sum(weight for term, weight in bearings.terms.items() if term in heading | terms_of(path_words(page.url)))
    exact = named * len(heading & bearings.terms.keys()) / max(1, len(heading))
    held = terms_of(text)
    said = sum(
        weight * min(1, log1p(text.count(term) or 1) / 3) for term, weight in bearings.terms.items() if term in held
    )
    lead = meanings([f"{title} {one_line(page.description)} {one_line(page.text)}"])[0]
    meaning = max(0.0, float(lead @ (bearings.meaning if bearings.terms else bearings.hint)))
    return 0.2 * named + 0.25 * exact + 0.25 * said + 0.3 * meaning
