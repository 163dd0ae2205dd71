"""`watch add`, `remove`, `list`, `check` and `changes`."""

import time
from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

import typer

from adprune.app import JsonFlag, configured, group, note, say, say_json
from adprune.commands.training import load_verdicts, progress_bar
from storage.home import Home
from storage.settings import Settings

if TYPE_CHECKING:
    from storage.watches import Watch
    from training_jobs.watch_checks import Outcome

watch_app = group("watch", "Be told when a page changes.")

Url = Annotated[str, typer.Argument(metavar="URL")]
_NO_WATCHES = "No pages are watched. Add one with `adprune watch add URL`."


def _check(home: Home, settings: Settings, watches: Sequence["Watch"]) -> list["Outcome"]:
    from training_jobs.manners import Manners
    from training_jobs.watch_checks import WatchChecker

    with progress_bar() as progress:
        return WatchChecker(Manners(home, settings), load_verdicts(home, settings)).check(watches, progress)


def _when(moment: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M", time.localtime(moment))


def _indented(text: str) -> None:
    for line in text.split("\n"):
        say(f"    {line}")


@watch_app.command()
def add(
    url: Url, selector: Annotated[str, typer.Option(help="Watch only what this CSS selector matches.")] = ""
) -> None:
    """Watch a page, and take note of what it says now."""
    from webwatcher.watches import add_watch, existing_watch

    home, settings = configured()
    watch = existing_watch(home, add_watch(home, url, selector))
    say(f"Watching {watch.url}")
    for outcome in _check(home, settings, [watch]) if watch.checked is None else ():
        if outcome.state == "failed":
            note(f"It could not be read just now: {outcome.text}.")
    if not settings.notify:
        note("Changes will show in the bar and the dashboard. To get them by mail, set `notify` in config.toml.")


@watch_app.command()
def remove(url: Url) -> None:
    """Stop watching a page, and forget its changes."""
    from webwatcher.watches import remove_watch

    remove_watch(configured()[0], url)
    say(f"No longer watching {url}")


@watch_app.command("list")
def list_(json: JsonFlag = False) -> None:
    """Show the watched pages."""
    from storage.watches import list_watches

    watches = list_watches(configured()[0])
    for watch in watches:
        if json:
            say_json({key: getattr(watch, key) for key in ("url", "selector", "title", "checked", "problem")})
            continue
        say(f"{watch.url}  {watch.selector}".rstrip())
        state = f"checked {_when(watch.checked)}" if watch.checked else "not checked yet"
        _indented("; ".join(filter(None, (watch.title, state, watch.problem and f"failed: {watch.problem}"))))
    if not watches:
        note(_NO_WATCHES)


@watch_app.command()
def check(
    urls: Annotated[list[str] | None, typer.Argument(metavar="[URL]...", help="Default: all.")] = None,
    json: JsonFlag = False,
) -> None:
    """Check now, and send any alerts."""
    from storage.watches import list_watches
    from training_jobs.watch_checks import send_alerts, summary
    from webwatcher.watches import existing_watch

    home, settings = configured()
    watches = [existing_watch(home, url) for url in urls] if urls else list_watches(home)
    outcomes = _check(home, settings, watches)
    for outcome in outcomes:
        if json:
            say_json(outcome._asdict())
        elif outcome.text:
            say(f"{'Changed' if outcome.state == 'changed' else 'Could not read'}: {outcome.url}")
            _indented(outcome.text)
    note(summary(outcomes) if watches else _NO_WATCHES)
    for cause in send_alerts(home, settings):
        note(cause)


@watch_app.command()
def changes(json: JsonFlag = False) -> None:
    """Show the latest changes, newest first."""
    from storage.watches import recent_changes

    found = recent_changes(configured()[0])
    for change in found:
        if json:
            say_json({key: getattr(change, key) for key in ("url", "title", "time", "kind", "text")})
        else:
            say(f"{_when(change.time)}  {change.kind}  {change.url}")
            _indented(change.text)
    if not found:
        note("No watched page has changed yet.")
