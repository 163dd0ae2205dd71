"""Running a search on the user's behalf with the crawler's guarded fetcher."""

from collections.abc import Iterator

from heuristics.hops import Refused, Response, site_of_url
from heuristics.page_items import parse_page
from heuristics.signs import CLEAR, site_links
from storage.errors import UserError
from storage.home import Home
from storage.pages import Page
from storage.settings import Settings
from training_jobs.fetcher import Fetcher
from training_jobs.manners import Manners
from training_jobs.reader import fetch_page
from webwatcher.addresses import IsAd
from webwatcher.seeking import Find, Web, seek
from webwatcher.site_list import named_url
from webwatcher.tours import Goal


def run_seek(home: Home, settings: Settings, typed: str, goal: Goal, budget: int, is_ad: IsAd) -> Iterator[Find]:
    url = named_url(typed)
    with Fetcher(Manners(home, settings), url) as fetcher:

        def fetch(link: str) -> Page | None:
            try:
                return _without_paid_links(fetch_page(fetcher, link))
            except Refused:
                return None

        try:
            start = _without_paid_links(fetch_page(fetcher, url, may_leave=True))
        except Refused as refusal:
            raise UserError(f"Cannot search from {url}: {refusal}.") from refusal
        yield from seek(home, start, goal, Web(fetch, fetcher.obstacle), budget, is_ad)


def _without_paid_links(response: Response) -> Page:
    """Following an ad would count as a click, and on a site that was never crawled only its markup tells."""
    page = parse_page(response)
    links = site_links(site_of_url(page.url), [(page.url, item) for item in page.items])
    paid = {url for url, link in links.items() if link.is_sponsored or link.weight >= CLEAR}
    return page.for_assistant(without=frozenset(paid | {item.url for item in page.items if item.by_a_reader}))
