"""The nightly job. A step that fails is named in the report, and the others still run."""

import time
from collections.abc import Callable
from dataclasses import replace
from functools import cache

from learner.urls import parse_typed_url
from storage.errors import UserError
from storage.home import Home
from storage.reports import Report, save_report
from storage.settings import Settings
from storage.watches import list_watches
from training_jobs.assistant_night import run_assistant_night
from training_jobs.jobs import Progress, only_run, silent
from training_jobs.manners import Manners
from training_jobs.train import crawl_and_retrain, download_lists
from training_jobs.watch_checks import WatchChecker, send_alerts, summary
from webwatcher.addresses import IsAd, no_ads


def nightly(
    home: Home, settings: Settings, load_verdicts: Callable[[], IsAd], progress: Progress = silent
) -> tuple[Report, bool]:
    """Returns the report, and whether the night was in vain: there was work to do, and all of it failed."""
    report = Report("nightly", time.time())
    is_ad: IsAd = no_ads
    manners = cache(lambda: Manners(home, settings))  # made within a step, since it reads a store

    # Each step returns whether it achieved anything that the user asked for, or None if nothing was asked.
    def lists() -> bool | None:
        results = download_lists(manners(), report)
        return not all(results.values()) if results else None

    def training() -> bool | None:
        crawl_and_retrain(manners(), settings.sites, False, report, progress)
        return bool(report.sites) if settings.sites else None

    def verdicts() -> None:
        nonlocal is_ad
        is_ad = load_verdicts()

    def watches() -> bool | None:
        outcomes = WatchChecker(manners(), is_ad).check(list_watches(home), progress)
        if outcomes:
            report.notes.append(summary(outcomes))
        return any(outcome.state not in ("failed", "down") for outcome in outcomes) if outcomes else None

    def alerts() -> None:
        if causes := send_alerts(home, settings):
            report.failures["alerts"] = " ".join(causes)

    def assistant() -> None:
        sites = tuple(filter(parse_typed_url, settings.sites))  # training has reported the others
        report.notes.append(run_assistant_night(home, replace(settings, sites=sites), is_ad))

    achieved = set()
    with only_run(home, "training run"):
        for step in (lists, training, verdicts, watches, alerts, assistant):
            progress(step.__name__, 0, 1)
            try:
                achieved.add(step())
            except Exception as error:
                report.failures[step.__name__] = str(error) if isinstance(error, UserError) else repr(error)
                achieved.add(False if step in (lists, training, watches) else None)
    report.seconds = time.time() - report.time
    save_report(home, report)
    return report, achieved - {None} == {False}
