"""Crawl, label, retrain, publish."""

import time
from collections import Counter
from collections.abc import Sequence
from contextlib import closing
from functools import partial

from heuristics.filter_lists import FilterLists
from heuristics.hops import Refused, site_of_url
from heuristics.probes import Answers
from storage.crawl_memory import recall_answers, remember_answers
from storage.errors import UserError
from storage.home import Home
from storage.labels import add_labels
from storage.reports import Report, save_report
from storage.settings import Settings
from training_jobs.crawl import crawl_site
from training_jobs.jobs import MAX_JOBS, Progress, in_parallel, only_run, silent
from training_jobs.list_downloads import update_lists
from training_jobs.manners import Manners
from training_jobs.retrain import retrain
from webwatcher.graph import add_crawled_pages
from webwatcher.site_list import named_url

MAX_BROWSERS = 3


def train(
    home: Home, settings: Settings, sites: Sequence[str], render: bool = False, progress: Progress = silent
) -> Report:
    """What `adprune train` does. A site that fails is named in the report, and the rest go on."""
    report = Report("train", time.time())
    with only_run(home, "training run"):
        manners = Manners(home, settings)
        download_lists(manners, report, only_missing=True)
        crawl_and_retrain(manners, sites, render, report, progress)
    report.seconds = time.time() - report.time
    save_report(home, report)
    return report


def download_lists(manners: Manners, report: Report, only_missing: bool = False) -> dict[str, str | None]:
    results = update_lists(manners, only_missing)
    report.failures |= {name: failure for name, failure in results.items() if failure}
    report.notes += (f"Downloaded {name}" for name, failure in results.items() if not failure)
    return results


def crawl_and_retrain(manners: Manners, sites: Sequence[str], render: bool, report: Report, progress: Progress) -> None:
    home, settings = manners.home, manners.settings
    render = render or settings.crawl.render
    if render:
        from training_jobs.render import find_browser

        find_browser()
    urls = []
    for site in sites:
        try:
            urls.append(named_url(site))
        except UserError as error:
            report.failures[site] = str(error)
    crawled = _crawl(manners, list(dict.fromkeys(urls)), render, report, progress)
    if sites and not crawled:
        return
    result = retrain(home, settings)
    report.version, report.held_back = result.version, result.held_back
    report.ad_subtrees = {site: found for site in sorted(crawled) if (found := result.ad_subtrees.get(site))}
    report.notes += result.warnings


def _crawl(manners: Manners, urls: list[str], render: bool, report: Report, progress: Progress) -> set[str]:
    """Each site's labels are stored as it finishes. Returns the sites that gave some."""
    home = manners.home
    job = partial(
        crawl_site,
        manners=manners,
        answers=Answers(recall_answers(home)),
        lists=FilterLists.load(home, manners.settings),
        render=render,
    )
    crawled = set()
    labels: Counter[str] = Counter()
    skips: Counter[str] = Counter()
    progress("sites", 0, len(urls))
    with closing(in_parallel(job, urls, manners, MAX_BROWSERS if render else MAX_JOBS)) as finished:
        for done, (url, future) in enumerate(finished, 1):
            progress("sites", done, len(urls))
            if error := future.exception():  # one site's strange page must not cost the others their night
                report.failures[url] = str(error) if isinstance(error, UserError | Refused) else repr(error)
                continue
            crawl = future.result()
            add_labels(home, crawl.labels)
            remember_answers(home, crawl.answers)
            try:
                add_crawled_pages(home, crawl.pages)
            except UserError as error:
                report.failures["link graph"] = str(error)
            crawled.add(site_of_url(crawl.pages[0].url))
            report.sites += 1
            report.pages += len(crawl.pages)
            labels.update(label.label for label in crawl.labels)
            skips += crawl.skips
    report.labels = {label: labels[label] for label in ("ad", "ok", "unknown")}
    report.skips = dict(skips.most_common())
    return crawled
