"""The paper's two experiments (its sections 3.3 and 3.4), on mock sites whose ads are known."""

import random
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from heuristics.filter_lists import FilterLists, parse_rules
from heuristics.labelling import label_site
from heuristics.page_items import ParsedPage, parse_page
from heuristics.probes import Answers, Prober
from storage.home import Home
from storage.labels import Label
from storage.settings import CrawlSettings, Settings
from training_jobs.evaluate import Score, adprune_model, naive_bayes, papers_tree
from training_jobs.fetcher import Fetcher
from training_jobs.manners import Manners
from training_jobs.mock_sites import MockSite, MockSites
from training_jobs.mock_web import MockWeb
from training_jobs.reader import fetch_page

PAGES_PER_HALF = 6
ROUNDS = 2

_BLOCKING = "Mock sites: finding ad links, on six test pages a site after six training pages"
_REDIRECTS = "Mock sites: predicting Redirect's label from the URL"


def run_experiments() -> dict[str, dict[str, Score]]:
    world = MockSites()
    lists = FilterLists([parse_rules(world.filter_list)])
    results: dict[str, dict[str, list[tuple[bool, bool]]]] = {_BLOCKING: {}, _REDIRECTS: {}}
    with TemporaryDirectory() as folder, MockWeb(Path(folder), world.hosts, record=False) as web:
        settings = Settings(upstream_proxy=web.url, upstream_ca=str(web.ca_file), crawl=CrawlSettings(delay=0))
        manners = Manners(Home.at(Path(folder)), settings)
        for seed in range(ROUNDS):
            for site in world.sites:
                halves = _crawl(site, manners, random.Random(f"{seed} {site.host}"))
                for experiment, method, truth, verdict in _trial(world, lists, *halves):
                    results[experiment].setdefault(method, []).append((truth, verdict))
    return {
        experiment: {method: Score.of(pairs) for method, pairs in methods.items()}
        for experiment, methods in results.items()
    }


type _Half = tuple[list[ParsedPage], list[Label]]
"""Pages, and what Redirect says of their links."""


def _crawl(site: MockSite, manners: Manners, dice: random.Random) -> tuple[_Half, _Half]:
    front, *stories = site.pages
    urls = [front, *dice.sample(stories, 2 * PAGES_PER_HALF - 1)]
    dice.shuffle(urls)
    with Fetcher(manners, site.url) as fetcher:

        def labelled(half: list[str]) -> _Half:
            pages = [parse_page(fetch_page(fetcher, url)) for url in half]
            labels = label_site(pages, Prober(fetcher.peek, Answers()), fetcher.obstacle, FilterLists())
            return pages, [label for label in labels if label.type == "link"]

        return labelled(urls[:PAGES_PER_HALF]), labelled(urls[PAGES_PER_HALF:])


def _trial(world: MockSites, lists: FilterLists, training: _Half, test: _Half) -> Iterator[tuple[str, str, bool, bool]]:
    """The experiment, the method, the truth and the verdict, for each distinct test link."""

    def is_listed(link: Label) -> bool:
        return bool((match := lists.match(link.url, link.page, "link")) and match.blocks)

    by_redirect = [link for link in training[1] if link.label != "unknown"]
    by_list = [link._replace(label="ad" if is_listed(link) else "ok", strength=1.0) for link in training[1]]
    learn_rd, learn_ww = adprune_model(by_redirect), adprune_model(by_list)
    rivals = {
        "adprune": learn_rd,
        "The paper's tree": papers_tree(by_redirect),
        "Naive Bayes": naive_bayes(by_redirect),
    }
    ads = {ad.url for page in test[0] for ad in world.ads_on(page.url)}
    for link in test[1]:
        yield _BLOCKING, "Redirect", link.url in ads, link.label == "ad"
        yield _BLOCKING, "The list", link.url in ads, is_listed(link)
        yield _BLOCKING, "Learn-RD", link.url in ads, learn_rd(link) > 0.5
        yield _BLOCKING, "Learn-WW", link.url in ads, learn_ww(link) > 0.5
        for method, classifier in rivals.items() if link.label != "unknown" else ():
            yield _REDIRECTS, method, link.label == "ad", classifier(link) > 0.5
