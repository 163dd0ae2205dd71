"""Checking watches, and sending what has changed."""

import hashlib
import time
from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import closing
from typing import NamedTuple

from filelock import FileLock

from heuristics.addresses import Address
from heuristics.filter_lists import FilterLists
from heuristics.hops import Refused
from heuristics.labelling import label_site
from heuristics.page_items import Item, ParsedPage
from heuristics.probes import Answers, Prober
from heuristics.signs import AD_WORDS, COUNTER_WORDS
from storage.crawl_memory import recall_answers, remember_answers
from storage.home import Home
from storage.settings import Settings
from storage.watches import (
    Line,
    Watch,
    read_snapshot,
    read_watch,
    record_check,
    record_delivery,
    unsent_changes,
)
from training_jobs.fetcher import Fetcher
from training_jobs.jobs import Progress, in_parallel, silent
from training_jobs.manners import Manners
from training_jobs.notify import send
from training_jobs.watch_reading import read_watched_page
from webwatcher.addresses import IsAd
from webwatcher.watch_diff import changed_links, difference

# A server that stumbles in a new way each time is given longer than one that keeps giving the same answer.
DOWN_AFTER_REPEATS = 3
DOWN_AFTER_FAILURES = 7
MAX_SEND_FAILURES = 3
"""For one channel in one run."""


class Outcome(NamedTuple):
    url: str
    state: str
    """`first`, `same`, `changed`, `failed`, or `down` the one time that a lasting failure is reported."""
    text: str = ""
    """The diff, or the problem."""


class WatchChecker:
    def __init__(self, manners: Manners, is_ad: IsAd) -> None:
        self._manners = manners
        self._home = manners.home
        self._is_ad = is_ad
        self._answers = Answers(recall_answers(self._home))
        self._no_lists = FilterLists()

    def check(self, watches: Sequence[Watch], progress: Progress = silent) -> list[Outcome]:
        by_host = defaultdict(list)
        for watch in watches:
            by_host[watch.url.split("/")[2]].append(watch.url)
        outcomes: list[Outcome] = []
        progress("watches", 0, len(watches))
        # Two runs that saw the same change would both report it, so the second waits.
        with (
            FileLock(self._home.folder() / ".watches.lock"),
            closing(in_parallel(self._check_host, list(by_host.values()), self._manners)) as finished,
        ):
            for _, future in finished:
                outcomes += future.result()
                progress("watches", len(outcomes), len(watches))
        return sorted(outcomes)

    def _check_host(self, urls: list[str]) -> list[Outcome]:
        with Fetcher(self._manners, urls[0]) as fetcher:
            watches = (read_watch(self._home, url) for url in urls)
            return [self._check(fetcher, watch) for watch in watches if watch]

    def _check(self, fetcher: Fetcher, watch: Watch) -> Outcome:
        try:
            title, lines = read_watched_page(fetcher, watch)
        except Refused as refusal:
            if self._manners.stopping.is_set():
                raise
            return self._failed(watch, refusal)
        except (ValueError, RecursionError) as error:  # one strange page must not end the run
            return self._failed(watch, Refused("it could not be parsed", str(error)))
        old = read_snapshot(self._home, watch.url)
        diff = difference(old, lines) if old is not None and old != lines else ""
        if old is not None and diff:
            diff = difference(old, lines, self._ads(fetcher, watch.url, old, lines))
        state = "first" if old is None else "changed" if diff else "same"
        watch = watch._replace(title=title, checked=time.time(), problem="", failures=0, repeats=0, reported_down=False)
        record_check(self._home, watch, None if old == lines else lines, "changed" if diff else "", diff)
        return Outcome(watch.url, state, diff)

    def _failed(self, watch: Watch, refusal: Refused) -> Outcome:
        problem = str(refusal)
        failures = watch.failures + 1
        repeats = watch.repeats + 1 if watch.problem.startswith(refusal.reason) else 1
        is_down = repeats >= DOWN_AFTER_REPEATS or failures >= DOWN_AFTER_FAILURES
        is_news = is_down and not watch.reported_down
        watch = watch._replace(
            checked=time.time(),
            problem=problem,
            failures=failures,
            repeats=repeats,
            reported_down=is_down or watch.reported_down,
        )
        record_check(self._home, watch, None, "down" if is_news else "", problem)
        return Outcome(watch.url, "down" if is_news else "failed", problem)

    def _ads(self, fetcher: Fetcher, page: str, old: list[Line], new: list[Line]) -> set[str]:
        """The model may never have seen this site, so Redirect looks at the links that changed."""
        gone, come = changed_links(old, new)
        ads = {url for url, _, _ in gone + come if self._is_ad(url, page)}
        # Ads rotate. A link that is only added may be a new job on a board that redirects to employers.
        items = [
            Item(url, "link", text=text, in_running_text=runs)
            for url, text, runs in gone + come
            if url not in ads and ((gone and come) or Address(url).words & (AD_WORDS | COUNTER_WORDS))
        ]
        if not items:
            return ads
        prober = Prober(fetcher.peek, self._answers)
        labels = label_site([ParsedPage(page, items=items)], prober, fetcher.obstacle, self._no_lists)
        if prober.new_answers:
            remember_answers(self._home, prober.new_answers)
        return ads | {label.url for label in labels if label.label == "ad"}


def send_alerts(home: Home, settings: Settings) -> list[str]:
    """Send each waiting change to each channel that lacks it. Returns the causes of failure."""
    channels = {hashlib.sha256(channel.encode()).hexdigest()[:12]: channel for channel in settings.notify}
    failures: Counter[str] = Counter()
    causes = set()
    with FileLock(home.folder() / ".alerts.lock"):
        for change, delivered in unsent_changes(home):
            name = change.title or change.url
            if change.kind == "changed":
                title, body = f"Changed: {name}", f"{change.url}\n\n{change.text}"
            else:
                title = f"Cannot check: {name}"
                body = f"{change.url}\n\nThe last checks all failed: {change.text}.\nThis is said only once."
            for key, channel in channels.items():
                if key in delivered or failures[key] >= MAX_SEND_FAILURES:
                    continue
                if cause := send(channel, title, body):
                    failures[key] += 1
                    causes.add(f"{cause} The alert is kept for the next check.")
                else:
                    delivered.add(key)
            record_delivery(home, change, delivered, to_all=delivered >= channels.keys())
    return sorted(causes)


def summary(outcomes: Sequence[Outcome]) -> str:
    states = Counter(outcome.state for outcome in outcomes)
    return (
        f"Watches: {len(outcomes):,} checked, {states['changed']:,} changed, "
        f"{states['failed'] + states['down']:,} could not be read."
    )
