"""`train`, `nightly`, `sites` and `lists`."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated

import typer

from adprune.app import JsonFlag, app, configured, group, note, say, say_json
from storage.errors import UserError
from storage.home import Home
from storage.settings import Settings

if TYPE_CHECKING:
    from storage.reports import Report
    from training_jobs.jobs import Progress

_MOST_SITES_SHOWN = 20
_MOST_SUBTREES_SHOWN = 8

Sites = Annotated[list[str], typer.Argument(metavar="SITE...", help="Such as example.com.")]


@contextmanager
def progress_bar() -> Iterator["Progress"]:
    """On standard error, and only at a terminal: cron would mail every frame."""
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, SpinnerColumn, TimeElapsedColumn

    columns = (SpinnerColumn(), "{task.description}", BarColumn(), MofNCompleteColumn(), TimeElapsedColumn())
    with Progress(*columns, console=Console(stderr=True), transient=True, disable=not sys.stderr.isatty()) as bar:
        task = bar.add_task("Starting", total=None)
        yield lambda what, done, total: bar.update(task, description=what, completed=done, total=total)


def load_verdicts(home: Home, settings: Settings) -> Callable[[str, str], bool]:
    from proxy.verdict import Judge

    return Judge.load(home, settings, note).is_ad


@app.command()
def train(
    sites: Annotated[list[str] | None, typer.Argument(metavar="[SITE]...", help="Default: the nightly list.")] = None,
    render: Annotated[bool, typer.Option("--render", help="Run the pages' scripts in Chromium.")] = False,
    json: JsonFlag = False,
) -> None:
    """Crawl sites, label their ads, retrain and publish."""
    from training_jobs.train import train
    from webwatcher.site_list import NO_SITES_ADVICE, named_url

    home, settings = configured()
    urls = list(map(named_url, sites)) if sites else settings.sites
    if not urls:
        note(f"{NO_SITES_ADVICE} Retraining on the stored labels alone.")
    with progress_bar() as progress:
        report = train(home, settings, urls, render, progress)
    show_report(report, json)
    if urls and not report.sites:
        raise UserError("No site could be crawled, so the model is as it was.")


@app.command()
def nightly(json: JsonFlag = False) -> None:
    """Refresh lists, train on your sites, check watches and build The Daily You."""
    from training_jobs.nightly import nightly
    from webwatcher.site_list import NO_SITES_ADVICE

    home, settings = configured()
    if not settings.sites:
        note(NO_SITES_ADVICE)
    with progress_bar() as progress:
        report, was_in_vain = nightly(home, settings, lambda: load_verdicts(home, settings), progress)
    show_report(report, json)
    if was_in_vain:
        raise UserError("Nothing could be done tonight.")


def show_report(report: "Report", json: bool) -> None:
    from dataclasses import asdict

    for what, cause in report.failures.items():
        note(f"Failed: {what}: {cause}")
    if json:
        return say_json(asdict(report))
    if report.sites:
        say(f"Crawled {count(report.pages, 'page')} of {count(report.sites, 'site')} in {report.seconds:.0f} s.")
        say("Labels: " + ", ".join(f"{number:,} {label}" for label, number in report.labels.items()) + ".")
        if report.skips:
            say("Links skipped:")
        for reason, number in report.skips.items():
            say(f"  {number:>6,}  {reason}")
        say("Ad subtrees:" if report.ad_subtrees else "No ad subtrees were found.")
    for site, subtrees in list(report.ad_subtrees.items())[:_MOST_SITES_SHOWN]:
        say(f"  {site}")
        for subtree in subtrees[:_MOST_SUBTREES_SHOWN]:
            say(f"    {subtree}")
        if len(subtrees) > _MOST_SUBTREES_SHOWN:
            say(f"    and {len(subtrees) - _MOST_SUBTREES_SHOWN:,} more")
    if len(report.ad_subtrees) > _MOST_SITES_SHOWN:
        say(f"  and on {count(len(report.ad_subtrees) - _MOST_SITES_SHOWN, 'more site')}")
    for site, reason in report.held_back.items():
        say(f"Held back for {site}: {reason}")
    if report.version:
        say(f"Model {report.version} is in use.")
    for line in report.notes:
        say(line)
    return None


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


sites_app = group("sites", "Keep the list of sites that the nightly job crawls.")


@sites_app.command("add")
def add_sites(sites: Sites) -> None:
    """Add sites to the nightly list."""
    from webwatcher.site_list import add_sites

    new = add_sites(configured()[0], sites)
    for url in new:
        say(f"Added {url}")
    note("Run `adprune train` to learn now, without waiting for the night." if new else "Already on the list.")


@sites_app.command("remove")
def remove_sites(sites: Sites) -> None:
    """Take sites off the nightly list. What was learned there fades with time."""
    from webwatcher.site_list import remove_sites

    remove_sites(configured()[0], sites)
    say(f"Removed {', '.join(sites)}")


@sites_app.command("list")
def list_sites(json: JsonFlag = False) -> None:
    """Show the nightly list."""
    from webwatcher.site_list import NO_SITES_ADVICE

    sites = configured()[1].sites
    for url in sites:
        say_json({"url": url}) if json else say(url)
    if not sites:
        note(NO_SITES_ADVICE)


lists_app = typer.Typer(rich_markup_mode=None)
app.add_typer(lists_app, name="lists")


@lists_app.callback(invoke_without_command=True)
def show_lists(context: typer.Context, json: JsonFlag = False) -> None:
    """Show the state of each filter list, or download them."""
    if context.invoked_subcommand:
        return
    import time

    from training_jobs.list_states import list_states

    states = list_states(*configured())
    for state in states:
        if json:
            say_json(state._asdict())
        elif state.updated is None:
            say(f"{state.source}: {state.problem}")
        else:
            when = time.strftime("%Y-%m-%d %H:%M", time.localtime(state.updated))
            say(f"{state.source}: {count(state.rules, 'rule')} ({state.skipped:,} not supported), of {when}")
    if not states:
        note("No filter lists are set. Name some under `lists` in config.toml.")


@lists_app.command("update")
def update_lists(
    missing: Annotated[bool, typer.Option("--missing", help="Only those with no copy yet.")] = False,
) -> None:
    """Download the lists that are given by URL."""
    from training_jobs.list_downloads import update_lists
    from training_jobs.manners import Manners

    results = update_lists(Manners(*configured()), missing)
    for name, failure in results.items():
        note(f"Failed: {name}: {failure}") if failure else say(f"Downloaded {name}")
    if not results:
        say("There is nothing to download.")
    if any(results.values()):
        raise typer.Exit(1)
