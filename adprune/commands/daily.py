"""`daily`."""

from typing import Annotated

import typer

from adprune.app import JsonFlag, app, configured, note, say, say_json
from adprune.commands.assistant import ad_check


@app.command()
def daily(
    more: Annotated[str | None, typer.Option(metavar="URL", help="Ask for more like this page.")] = None,
    less: Annotated[str | None, typer.Option(metavar="URL", help="Ask for less like this page.")] = None,
    limit: Annotated[int | None, typer.Option(min=1, max=1000, help="20 by default; all with --json.")] = None,
    json: JsonFlag = False,
) -> None:
    """Show The Daily You: unread links on your sites, picked by what you read."""
    from webwatcher.addresses import typed_page_url
    from webwatcher.daily import give_feedback, picks
    from webwatcher.interests import MAX_PICKS, build_daily, is_stale

    home, settings = configured()
    for url, is_wanted in ((more, True), (less, False)):
        if url:
            give_feedback(home, typed_page_url(url), is_wanted)
    if is_stale(home):
        build_daily(home, settings, ad_check())
    chosen = picks(home, limit or (MAX_PICKS if json else 20))
    for number, pick in enumerate(chosen, 1):
        if json:
            say_json(pick._asdict())
        else:
            say(f"{number:2}. {pick.title}")
            say(f"    {pick.url}")
            say(f"    {pick.reason}")
    if not chosen:
        note("No picks yet. Add a site with `adprune sites add URL`, then run `adprune nightly`.")
