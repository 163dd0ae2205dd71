"""From a URL to a parsed page, under the crawler's rules."""

from heuristics.hops import Refused, Response, follow
from heuristics.page_items import parse_page
from storage.pages import Page
from training_jobs.fetcher import Fetcher


def fetch_page(fetcher: Fetcher, url: str, may_leave: bool = False) -> Response:
    """Raises `Refused`. Only an address that the user named `may_leave` its site: any other might be an ad."""
    response, leaves_to = follow(url, fetcher.get, may_leave)
    if leaves_to:
        raise Refused("redirects to another site")
    if not response.is_html:
        raise Refused("not an HTML page")
    return response


def read_page(fetcher: Fetcher, url: str, may_leave: bool = False) -> Page:
    return parse_page(fetch_page(fetcher, url, may_leave)).for_assistant()
