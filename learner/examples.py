"""Labels as the learner sees them: parsed, weighed by age, and one for each URL on each site."""

from collections.abc import Iterable
from sys import intern
from typing import NamedTuple

from learner.steps import LINK_TYPES, MAX_PATH_CHARACTERS, MAX_QUERY_CHARACTERS
from learner.urls import parse_url, site_of

HALF_LIFE_DAYS = 60
AGREEING_SITES = 3
"""What crawls find applies on other sites only when this many agree."""

CRAWLED, IMPORTED, CORRECTION = range(3)

type LabelRow = tuple[str, str, str, str, str, str, float, float]
"""url, page, type, label, source, reason, strength, time."""


class Example(NamedTuple):
    host: str
    path: str
    query: str
    type: str
    site: str
    """The site of the page that it was seen on, or "" when that is not known."""
    page_host: str
    weight: float
    """From 1, surely an ad, to -1, surely not. 0 is unknown."""
    rank: int
    """`CRAWLED`, `IMPORTED` or `CORRECTION`. The higher rank has the last word on a URL."""
    time: float
    page: str
    is_shareable: bool = True
    """False for a link that is an ad only because of where it stands."""

    @property
    def url(self) -> str:
        return f"https://{self.host}{self.path}{self.query}"

    @property
    def is_link(self) -> bool:
        return self.type in LINK_TYPES

    @property
    def is_own(self) -> bool:
        return site_of(self.host) == self.site


type _Seen = dict[tuple[str, str, str, bool], Example]


def examples_by_site(labels: Iterable[LabelRow], now: float) -> dict[str, list[Example]]:
    latest: dict[str, _Seen] = {}
    pages: dict[str, tuple[str, str, str]] = {}
    for text, page, type, label, source, _, strength, time in labels:
        if not (url := parse_url(text)):
            continue
        if page not in pages:
            host = page_url.hostname if (page_url := parse_url(page)) else ""
            pages[page] = page, host, host and site_of(host)
        page, page_host, site = pages[page]
        host, path = intern(url.hostname), url.pathname[:MAX_PATH_CHARACTERS]
        query = url.search[:MAX_QUERY_CHARACTERS]
        weight = strength if label == "ad" else -strength if label == "ok" else 0.0
        rank = CORRECTION if source == "user" else IMPORTED if source == "import" else CRAWLED
        example = Example(
            host,
            path,
            query,
            intern(type),
            site,
            page_host,
            weight,
            rank,
            time or now,
            page,
            source != "placement",
        )
        seen = latest.setdefault(site, {})
        key = (host, path, query, type in LINK_TYPES)
        if key not in seen or _standing(example) >= _standing(seen[key]):
            seen[key] = example
    _overrule_crawls(list(latest.values()))
    return {site: _faded(list(latest.pop(site).values()), now) for site in list(latest)}


def _overrule_crawls(sites: list[_Seen]) -> None:
    """What the user imported about a URL holds on every site where a crawl met it."""
    crawled = {key for seen in sites for key, example in seen.items() if example.rank == CRAWLED}
    imported = {
        key: example.weight
        for seen in sites
        for key, example in seen.items()
        if example.rank == IMPORTED and key in crawled
    }
    for seen in sites if imported else ():
        for key in seen.keys() & imported.keys():
            if seen[key].rank == CRAWLED:
                seen[key] = seen[key]._replace(weight=imported[key])


def _standing(example: Example) -> tuple[bool, int, float]:
    return example.weight != 0, example.rank, example.time


def _faded(examples: list[Example], now: float) -> list[Example]:
    """A crawl's labels fade with time. Imports fade only beside newer labels, and corrections never."""
    newest = min(now, max((example.time for example in examples if example.rank != CORRECTION), default=now))
    for index, example in enumerate(examples):
        days = ((now if example.rank == CRAWLED else newest) - example.time) // 86400
        if days > 0 and example.rank != CORRECTION:
            examples[index] = example._replace(weight=example.weight * 0.5 ** (days / HALF_LIFE_DAYS))
    return examples
