"""`forget` and `history`."""

import time
from typing import Annotated

import typer

from adprune.app import JsonFlag, app, configured, group, note, say, say_json

history_app = group("history", "See, pause and resume your browsing history.")


@app.command()
def forget(
    site: Annotated[str | None, typer.Argument(help="Only this site.", show_default=False)] = None,
) -> None:
    """Erase history, tours, marks and known pages from the files."""
    from webwatcher import forgetting

    home, _ = configured()
    if forgotten := forgetting.forget(home, site):
        from webwatcher.retraining import retrain

        retrain(home)
    say(f"Forgot {forgotten}." if forgotten else "Forgot all history, tours, marks and known pages.")


@history_app.command("list")
def list_visits(
    words: Annotated[list[str] | None, typer.Argument(help="Only visits with these in the title or URL.")] = None,
    limit: Annotated[int, typer.Option(min=1, max=10**9)] = 30,
    json: JsonFlag = False,
) -> None:
    """Show the latest visits."""
    from webwatcher.history import recent_visits

    visits = recent_visits(configured()[0], " ".join(words or ()), limit)
    for visit in visits:
        if json:
            say_json({"url": visit.url, "title": visit.title, "time": visit.time})
        else:
            say(f"{time.strftime('%Y-%m-%d %H:%M', time.localtime(visit.time))}  {visit.url}  {visit.title}")
    if not visits:
        note("No visit has those words." if words else "History is empty.")


@history_app.command()
def status(json: JsonFlag = False) -> None:
    """Say whether history is being kept, and how much there is."""
    from webwatcher.history import history_status

    home, settings = configured()
    state = history_status(home)
    if json:
        say_json(state._asdict() | {"days": settings.history_days})
    else:
        say("History is paused." if state.paused else f"History is kept for {settings.history_days} days.")
        say(f"Visits: {state.visits:,}. With the link graph it takes {state.bytes / 1e6:,.1f} MB in {home.data}")


@history_app.command()
def pause() -> None:
    """Record no visits or tours until `history resume`. Ads are still blocked."""
    from webwatcher.history import set_paused

    set_paused(configured()[0], True)
    say("History is paused.")


@history_app.command()
def resume() -> None:
    """Record visits and tours again."""
    from webwatcher.history import set_paused

    set_paused(configured()[0], False)
    say("History is being kept.")


@history_app.command()
def retrain(json: JsonFlag = False) -> None:
    """Train link advice on your tours. The bar and the nightly job do this for you."""
    from webwatcher import retraining

    tours = retraining.retrain(configured()[0])
    if json:
        say_json({"tours": tours})
    else:
        say(f"Link advice has learned from {tours:,} tour{'s' * (tours != 1)}.")


@history_app.command()
def expire() -> None:
    """Erase what is older than `history_days`. The proxy and the nightly job do this for you."""
    from webwatcher import forgetting

    home, settings = configured()
    forgetting.expire(home, settings.history_days)
    say(f"History older than {settings.history_days} days is erased.")
