"""One site's job: read its front page and a few pages picked from it, and label what they hold."""

import random
from collections import Counter
from collections.abc import Callable
from contextlib import ExitStack, suppress
from typing import NamedTuple

from heuristics.addresses import Address
from heuristics.filter_lists import FilterLists
from heuristics.hops import Refused, Response, site_of_url
from heuristics.innocent import errand, is_wall
from heuristics.known_hosts import PAGE_PARTS
from heuristics.labelling import label_site
from heuristics.page_items import ParsedPage, parse_page
from heuristics.probes import Answers, Prober
from heuristics.redirect import WALLED, listed
from heuristics.signs import CLEAR, SiteLink, site_links
from learner.acting_links import acts
from storage.crawl_memory import Answer
from storage.labels import Label
from storage.pages import Page
from training_jobs.fetcher import Fetcher
from training_jobs.manners import Manners
from training_jobs.reader import fetch_page

MAX_SITE_SECONDS = 300
"""On top of the delays that the user's settings call for."""
MAX_TRIES_PER_PAGE = 3
FRAMES_PER_SUBTREE = 2
MAX_FRAMES_PER_SITE = 8
_REQUESTS_BESIDE_PAGES = 150


class SiteCrawl(NamedTuple):
    pages: list[Page]
    labels: list[Label]
    answers: list[Answer]
    skips: Counter[str]


def crawl_site(url: str, manners: Manners, answers: Answers, lists: FilterLists, render: bool = False) -> SiteCrawl:
    """Raises `Refused` when the front page cannot be read."""
    options = manners.settings.crawl
    seconds = (
        MAX_SITE_SECONDS + options.pages * (2 + 20 * render) + options.delay * (options.pages + _REQUESTS_BESIDE_PAGES)
    )
    with ExitStack() as stack:
        fetcher = stack.enter_context(Fetcher(manners, url, seconds))
        prober = Prober(fetcher.peek, answers)
        parse: Callable[[Response], ParsedPage] = parse_page
        if render:
            from training_jobs.render import Renderer

            parse = stack.enter_context(Renderer(fetcher)).render
        front = fetch_page(fetcher, url, may_leave=True)
        if is_wall(Address(url), Address(front.url)):
            raise Refused("behind a consent, sign-in or pay wall", Address(front.url).endpoint)
        pages = _read_pages(parse(front), options.pages, fetcher, prober, parse, lists)
        _open_frames(pages, fetcher, answers, lists)
        labels = label_site(pages, prober, fetcher.obstacle, lists)

    ads = frozenset(label.url for label in labels if label.label == "ad")
    skips = Counter(label.reason for label in labels if label.label == "unknown" and label.type == "link")
    if readers := len({item.url for page in pages for item in page.items if item.by_a_reader}):
        skips["in readers' comments"] = readers
    # A wall may be gone tomorrow.
    lasting = [
        answer
        for answer in prober.new_answers
        if WALLED.reason not in skips and not is_wall(Address(answer.url), Address(answer.end))
    ]
    return SiteCrawl([page.for_assistant(without=ads) for page in pages], labels, lasting, skips)


def _read_pages(
    front: ParsedPage,
    count: int,
    fetcher: Fetcher,
    prober: Prober,
    parse: Callable[[Response], ParsedPage],
    lists: FilterLists,
) -> list[ParsedPage]:
    """Pages are picked at random from the front page, and from further in only when it has too few."""
    site = site_of_url(front.url)
    pages = [front]
    seen = {front.url}
    tries = 0
    for source in pages:
        links = list(site_links(site, [(source.url, item) for item in source.items]).values())
        random.shuffle(links)
        links.sort(key=lambda link: link.only_in("nav") or _is_nofollow(link))
        for link in links:
            if len(pages) >= count or tries >= MAX_TRIES_PER_PAGE * count:
                return pages
            if link.url in seen or not _may_be_a_page(link, prober, lists) or fetcher.obstacle(link.url):
                continue
            seen.add(link.url)
            tries += 1
            trail = prober.visit(link, fetcher.get)
            if trail is None or trail.leaves_to or not trail.last.is_html:
                continue
            end = trail.last.url
            if end == link.url or not (end in seen or is_wall(link.address, Address(end))):
                seen.add(end)
                pages.append(parse(trail.last))
    return pages


def _is_nofollow(link: SiteLink) -> bool:
    return any("nofollow" in item.rel for item in link.appearances)


def _may_be_a_page(link: SiteLink, prober: Prober, lists: FilterLists) -> bool:
    if not link.is_first_party or link.is_sponsored or link.weight >= CLEAR or link.address.written_destination:
        return False
    if errand(link) or acts(link.url, link.text) or listed(lists, link.url, link.page, "link"):
        return False
    evidence = prober.evidence(link)
    leads_away = 2 * sum(answer.leaves for answer in evidence) > len(evidence)
    return not leads_away and not prober.has_given_up_on(link)


def _open_frames(pages: list[ParsedPage], fetcher: Fetcher, answers: Answers, lists: FilterLists) -> None:
    """Look inside a few of the frames that nothing else explains."""
    opened = Counter(Address(url).subtree for page in pages for url in page.frames)
    tried: set[str] = set()
    for page in pages:
        for item in page.items:
            if item.type != "subdocument" or item.by_a_reader or item.place.slot == "ad" or item.url in tried:
                continue
            address = Address(item.url)
            if opened[address.subtree] >= FRAMES_PER_SUBTREE or len(tried) >= MAX_FRAMES_PER_SITE:
                continue
            if address.host in PAGE_PARTS or listed(lists, item.url, page.url, item.type):
                continue
            if item.url not in page.frames and answers.spend(address.host, "frame"):
                tried.add(item.url)
                opened[address.subtree] += 1
                with suppress(Refused):
                    page.frames[item.url] = parse_page(fetch_page(fetcher, item.url))
