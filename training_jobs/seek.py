"""Running a search on the user's behalf with the crawler's guarded fetcher."""

from collections.abc import Iterator

from heuristics.hops import Refused
from storage.errors import UserError
from storage.home import Home
from storage.pages import Page
from storage.settings import Settings
from training_jobs.fetcher import Fetcher
from training_jobs.manners import Manners
from training_jobs.reader import read_page
from webwatcher.addresses import IsAd
from webwatcher.seeking import Find, seek
from webwatcher.site_list import named_url
from webwatcher.tours import Goal


def run_seek(
    home: Home, settings: Settings, typed: str, goal: Goal, budget: int, is_ad: IsAd
) -> Iterator[Find]:
    url = named_url(typed)
    with Fetcher(Manners(home, settings), url) as fetcher:

        def fetch(link: str) -> Page | None:
            try:
                return read_page(fetcher, link)
            except Refused:
                return None

        try:
            start = read_page(fetcher, url, may_leave=True)
        except Refused as refusal:
            raise UserError(f"Cannot search from {url}: {refusal}.") from refusal
        yield from seek(home, start, goal, fetch, budget, is_ad)
