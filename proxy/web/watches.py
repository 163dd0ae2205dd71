"""Watched pages and their changes."""

from flask import Blueprint, Response, render_template, request

from proxy.web.context import done, state
from proxy.web.paging import part_of
from storage.watches import list_watches, mark_changes_seen, recent_changes
from webwatcher.watches import add_watch, remove_watch

MAX_CHANGES_SHOWN = 20

pages = Blueprint("watches", __name__)


@pages.get("/watches")
def show() -> str:
    proxy, url = state(), request.args.get("url")
    return render_template(
        "watches.html",
        watches=part_of(list_watches(proxy.home)[::-1], lambda watch: watch.url + watch.title),
        changes=recent_changes(proxy.home, MAX_CHANGES_SHOWN, url),
        only=url,
        has_channel=bool(proxy.settings.notify),
        job=proxy.jobs.get("watch", "check"),
        job_for=lambda url: proxy.jobs.get("watch", "check", "--", url),
    )


@pages.post("/watches")
def add() -> Response:
    form = request.form
    url = add_watch(state().home, form["url"], form.get("selector", ""), form.get("title", ""))
    state().jobs.start("watch", "check", "--", url)
    return done("Watching it. The nightly job will look for changes.")


@pages.post("/watches/remove")
def remove() -> Response:
    remove_watch(state().home, request.form["url"])
    return done("No longer watching it.")


@pages.post("/watches/check")
def check() -> Response:
    state().jobs.start("watch", "check")
    return done("Checking every watch now.")


@pages.post("/watches/seen")
def seen() -> Response:
    mark_changes_seen(state().home)
    return done("Marked as read.")
