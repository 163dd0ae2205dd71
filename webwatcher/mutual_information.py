"""Related pages exactly as in "WebWatcher: Machine Learning and Hypertext" (Joachims and others, 1995)."""

import sqlite3
from collections import Counter
from collections.abc import Sequence
from math import log2

from storage.graph import EACH, among, navigation_among, page_count, page_ids, sources_of, targets_of
from webwatcher.addresses import IsAd, Suggestion, no_ads, page_url
from webwatcher.related import first_distinct

_ALL = -1


def entropy(part: int, whole: int) -> float:
    return -sum(count / whole * log2(count / whole) for count in (part, whole - part) if count)


def mutual_information(pages: int, first: int, second: int, both: int) -> float:
    """In bits, between two links that are on `first` and `second` of all pages, and together on `both`.

    >>> mutual_information(pages=4, first=2, second=2, both=2), mutual_information(4, 2, 2, 1)
    (1.0, 0.0)
    """
    without = pages - second
    return (
        entropy(first, pages)
        - second / pages * entropy(both, second)
        - without / pages * entropy(first - both, without)
    )


def non_complementary(pages: int, first: int, second: int, both: int) -> bool:
    """The paper's NonComp: p+ / m+ ≥ p- / m-."""
    return both * (pages - second) >= (first - both) * second


def related_by_paper(
    db: sqlite3.Connection, urls: Sequence[str], is_ad: IsAd = no_ads, prior: bool = False, limit: int = 10
) -> list[Suggestion]:
    """With `prior`, a link also pays the bits that it takes to name it, by its frequency (section 3.4)."""
    asked = set(page_ids(db, filter(None, map(page_url, urls))).values())
    pages = page_count(db)
    scores: dict[int, float] = {}
    in_counts: dict[int, int] = {}
    for page in asked - navigation_among(db, asked):
        sources = sources_of(db, page, _ALL)
        # A link that never shares a page with this one fails NonComp, so no other needs a look.
        together = Counter(target for targets in targets_of(db, sources).values() for target in targets)
        in_counts |= among(db, f"SELECT id, in_count FROM pages WHERE id IN {EACH}", together)
        for other, both in together.items():
            counts = (pages, len(sources), in_counts[other], both)
            if non_complementary(*counts):
                scores[other] = scores.get(other, 0.0) + mutual_information(*counts)
    if prior:
        scores = {page: score + log2(in_counts[page] / pages) / pages for page, score in scores.items()}
    wanted = scores.keys() - asked - navigation_among(db, scores)
    best = sorted(wanted, key=lambda page: (-scores[page], page))[: 5 * limit]
    rows = among(db, "SELECT url, title, value FROM json_each(?) JOIN pages ON pages.id = value", best)
    found = [Suggestion(url, title, scores[page]) for url, title, page in rows]
    return first_distinct(found, lambda url: is_ad(url, urls[0]), limit)
