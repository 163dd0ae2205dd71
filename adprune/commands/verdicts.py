"""`check`, and the user's rules: `allow`, `block`, `rules` and `pause`."""

from pathlib import Path
from typing import Annotated

import typer

from adprune.app import JsonFlag, app, configured, group, note, say, say_json
from storage.errors import UserError

Target = Annotated[str, typer.Argument(help="A site, such as news.example, or a URL prefix.")]


@app.command()
def check(
    url: Annotated[str | None, typer.Argument(show_default=False)] = None,
    page: Annotated[str, typer.Option(help="The page that it is on.")] = "",
    type: Annotated[
        str,
        typer.Option(help="link, script, image, subdocument, xmlhttprequest... By default, the URL tells."),
    ] = "",
    file: Annotated[
        Path | None, typer.Option(help='JSON Lines of {"url", "page", "type"}; - is standard input.')
    ] = None,
    json: JsonFlag = False,
) -> None:
    """Give the verdict on a URL, and its reason."""
    from proxy.questions import answer, answer_file
    from proxy.verdict import Judge

    if (url is None) == (file is None):
        raise UserError("Give one URL, or --file with one question a line.")
    judge = Judge.load(*configured(), warn=note)
    for asked, verdict in answer_file(judge, file) if file else [(url, answer(judge, url or "", page, type))]:
        if json:
            say_json({"url": asked, **verdict._asdict()})
        else:
            say(f"{'ad' if verdict.ad else 'not an ad'}: {asked}")
            say(f"  [{verdict.source}] {verdict.reason}")


@app.command()
def allow(target: Target) -> None:
    """Never block a URL prefix, or turn filtering off on a site."""
    from proxy.user_rules import parse_rule
    from storage.rules import add_rule

    add_rule(configured()[0], rule := parse_rule(target, "allow"))
    say(f"Filtering is off on {rule.target}." if rule.scope == "site" else f"Allowing URLs that start {rule.target}")


@app.command()
def block(target: Target) -> None:
    """Always block a site or a URL prefix."""
    from proxy.user_rules import parse_rule
    from storage.rules import add_rule

    add_rule(configured()[0], rule := parse_rule(target, "block"))
    say(f"Blocking {rule.target} everywhere." if rule.scope == "site" else f"Blocking URLs that start {rule.target}")


rules_app = group("rules", "List and remove your allow and block rules.")


@rules_app.command("list")
def list_rules(json: JsonFlag = False) -> None:
    """Show every rule, newest first."""
    from storage.rules import read_rules

    rules, _ = read_rules(configured()[0])
    for rule in rules:
        if json:
            say_json(rule._asdict())
        else:
            say(f"{rule.action:5}  {rule.scope:6}  {rule.target}")
    if not rules:
        note("There are no rules. `adprune allow` and `adprune block` make them.")


@rules_app.command()
def remove(target: Target) -> None:
    """Remove a rule."""
    from proxy.corrections import withdraw
    from proxy.user_rules import parse_rule
    from storage.rules import read_rules

    home, settings = configured()
    meant = {parse_rule(target, "allow", exact).target for exact in (False, True)}
    rules = [rule for rule in read_rules(home)[0] if rule.target in meant]
    if not rules:
        raise UserError(f"There is no rule for {target}. `adprune rules list` shows them.")
    for rule in rules:
        if withdraw(home, rule):
            from training_jobs.retrain import retrain

            retrain(home, settings)
        say(f"Removed: {rule.action} {rule.target}")


@app.command()
def pause(minutes: Annotated[float, typer.Argument(min=0, max=1440, help="0 resumes.")] = 10) -> None:
    """Turn filtering off everywhere for a while."""
    import time

    from storage.rules import pause_until

    pause_until(configured()[0], time.time() + minutes * 60)
    say(f"Filtering is paused for {minutes:g} minutes." if minutes else "Filtering is on.")
