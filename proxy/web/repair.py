"""Putting one page right. Each change holds from the next reload."""

import time
from contextlib import suppress

from flask import Blueprint, Response, abort, render_template, request

from learner.steps import REQUEST_TYPES
from learner.urls import parse_url, site_of
from proxy.corrections import correct, withdraw
from proxy.served_pages import ServedPage
from proxy.user_rules import parse_rule
from proxy.web.context import done, state
from proxy.web.paging import part_of
from storage.errors import UserError
from storage.rules import Rule, add_rule, pause_until, read_rules
from webwatcher.watches import find_watch

PAUSE_MINUTES = 10

pages = Blueprint("repair", __name__)


def _rule_for(address: str) -> Rule | None:
    url = parse_url(address)
    return state().judge.rules.for_url(url) if url else None


def _links(page: ServedPage) -> list[tuple[str, str]]:
    """Each link once. Those that leave the site come first, as ads mostly do."""
    texts: dict[str, str] = {}
    for url, text, _ in page.links:
        if url.startswith(("http://", "https://")):
            texts[url] = texts.get(url) or text
    own = "/".join(page.url.split("/", 3)[:3]) + "/"
    return sorted(texts.items(), key=lambda link: (link[0].startswith(own), "?" not in link[0]))


@pages.get("/page")
def show() -> str:
    proxy, address = state(), request.args.get("url", "").partition("#")[0]
    if (url := parse_url(address)) is None:
        abort(404, "That is not the address of a web page.")
    page = proxy.served.get(address)
    removed = {removal.url: removal for removal in page.removed} if page else {}
    chosen, site = request.args.get("item"), site_of(url.hostname)
    return render_template(
        "page.html",
        address=address,
        page=page,
        host=url.hostname.removeprefix("www."),
        site=site,
        site_rule=proxy.judge.rules.for_site(url.hostname),
        is_tunnelled=proxy.sensitive.covers(url.hostname),
        has_tree=site in proxy.judge.model.sites(),
        removed=sorted(removed.values(), key=lambda removal: removal.url != chosen),
        chosen=chosen,
        links=part_of(_links(page) if page else [], " ".join),
        rule_for=_rule_for,
        is_watched=find_watch(proxy.home, address) is not None,
    )


def _take_effect(retrain: bool) -> None:
    state().refresh()
    if retrain:
        with suppress(UserError):  # too many jobs; the rule holds, and the next training takes the label
            state().jobs.start("model", "retrain", again=True)


@pages.post("/correct")
def correct_verdict() -> Response:
    form = request.form
    if form["type"] not in REQUEST_TYPES or parse_url(form["url"]) is None:
        abort(400)
    correct(state().home, form["url"], form["page"], form["type"], is_ad := form["label"] == "ad")
    _take_effect(retrain=True)
    return done(
        f"Noted as {'an ad' if is_ad else 'not an ad'}. Reload the page to see it {'gone' if is_ad else 'back'}."
    )


@pages.post("/rules")
def add() -> Response:
    rule = parse_rule(request.form["target"], "allow" if request.form["action"] == "allow" else "block")
    add_rule(state().home, rule)
    _take_effect(retrain=False)
    if rule.scope == "site" and rule.action == "allow":
        return done(f"Filtering is off on {rule.target}, from the next reload.")
    return done(f"{rule.action.capitalize()}ing {rule.target}, from the next reload.")


@pages.post("/rules/remove")
def remove() -> Response:
    home, meant = state().home, (request.form["target"], request.form["scope"])
    for rule in read_rules(home)[0]:
        if (rule.target, rule.scope) == meant:
            _take_effect(retrain=withdraw(home, rule))
    return done("The rule is removed, from the next reload.")


@pages.post("/pause")
def pause() -> Response:
    pause_until(state().home, time.time() + PAUSE_MINUTES * 60)
    _take_effect(retrain=False)
    return done("Filtering is paused for ten minutes. Reload the page.")


@pages.post("/resume")
def resume() -> Response:
    pause_until(state().home, 0)
    _take_effect(retrain=False)
    return done("Filtering is on again.")
