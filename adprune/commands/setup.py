"""Getting started and leaving: `browser`, `dashboard`, `stop`, `schedule`, `doctor` and `uninstall`."""

from typing import Annotated

import typer

from adprune.app import JsonFlag, app, note, say, say_json
from storage.errors import UserError
from storage.home import Home


def _running_address(home: Home) -> str:
    from proxy.setup.background import ensure_running, local_address

    port, is_new = ensure_running(home)
    address = local_address(port)
    if is_new:
        say(f"Started the proxy at {address}, in the background. `adprune stop` stops it.")
    return address


@app.command()
def browser(
    url: Annotated[str, typer.Argument(help="Default: the dashboard.", show_default=False)] = "",
    program: Annotated[
        str, typer.Option("--browser", metavar="NAME", help="chromium, chrome, firefox, or a program's path.")
    ] = "",
) -> None:
    """Open a browser that is set up for the proxy, starting the proxy if needed."""
    from learner.urls import parse_typed_url
    from proxy.setup.browsers import find_browser, open_browser
    from proxy.setup.profiles import CERTUTIL_ADVICE

    home = Home.find()
    page = parse_typed_url(url) if url else None
    if url and page is None:
        raise UserError(f"{url!r} is not a web address.")
    found = find_browser(program)
    open_browser(home, found, _running_address(home), page.href if page else "")
    say(f"Opened {found.name} with a profile of its own. Your usual profile is untouched.")
    if not found.can_be_given_trust:
        note(f"Firefox needs the certificate once: follow the page that opens, or {CERTUTIL_ADVICE}.")


@app.command()
def dashboard() -> None:
    """Open the dashboard in your default browser, signed in."""
    import webbrowser

    from proxy.setup.sign_in import TICKET_SECONDS, issue_ticket

    home = Home.find()
    origin = f"http://{_running_address(home)}"
    say(f"If no dashboard opens, paste this into a browser. It works once, for {TICKET_SECONDS // 60} minutes:")
    print(f"  {issue_ticket(home, origin).link}", flush=True)
    webbrowser.open(issue_ticket(home, origin).page.as_uri())


@app.command()
def stop() -> None:
    """Stop the proxy."""
    from proxy.setup.background import stop_proxy

    say("Stopped the proxy." if stop_proxy(Home.find()) else "The proxy is not running.")


@app.command()
def schedule(
    show: Annotated[bool, typer.Option("--print", help="Show the line, and change nothing.")] = False,
    remove: Annotated[bool, typer.Option("--remove", help="Take the line out again.")] = False,
    up_to_date: Annotated[
        bool,
        typer.Option("--up-to-date", help="Exit with 0 if last night's job has run, and 1 if it is due."),
    ] = False,
) -> None:
    """Install the cron line for the nightly job."""
    from datetime import datetime

    from proxy.setup.schedule import NIGHT_HOUR, cron_line, install_line, is_up_to_date, remove_line

    home = Home.find()
    if up_to_date:
        raise typer.Exit(not is_up_to_date(home, datetime.now()))
    if show:
        say(cron_line(home))
    elif remove:
        say("Removed the nightly line." if remove_line(home) else "There is no nightly line.")
    else:
        say("Added the nightly line to your crontab." if install_line(home) else "It is scheduled already.")
        say(f"The job runs after {NIGHT_HOUR:02}:00, or within an hour of waking if the machine was asleep.")


@app.command()
def doctor(json: JsonFlag = False) -> None:
    """Check the port, certificate, model, lists and nightly job, and say what to do."""
    from proxy.setup.doctor import examine

    has_failed = False
    for finding in examine(Home.find()):
        has_failed |= finding.status == "fail"
        if json:
            say_json(finding._asdict())
            continue
        say(f"{finding.status:4}  {finding.check:8}  {finding.message}")
        if finding.advice:
            say(f"{'':16}{finding.advice}")
    raise typer.Exit(has_failed)


@app.command()
def uninstall(
    delete: Annotated[
        bool | None, typer.Option("--delete-data/--keep-data", help="Answer the question beforehand.")
    ] = None,
) -> None:
    """Undo what adprune set up, and ask whether to delete its data."""
    from contextlib import suppress

    from proxy.setup.leaving import delete_data, undo_setup

    home = Home.find()
    for line in undo_setup(home):
        say(line)
    if delete is None and home.data.exists():
        with suppress(typer.Abort):  # with nobody to answer, the data stays
            delete = typer.confirm(
                f"Also delete your settings, history, rules, model and adprune's browser profiles in {home.data}?"
            )
    if delete:
        left = delete_data(home)
        say("Deleted the data.")
        if left:
            say(f"Left in {home.data}, as adprune did not make them: {', '.join(p.name for p in left[:10])}")
    elif home.data.exists():
        say(f"Your data stays in {home.data}.")
    say("To remove the program itself: `uv tool uninstall adprune`, or `pipx uninstall adprune`.")
