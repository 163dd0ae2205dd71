"""What the user reads: The Daily You, marks and history."""

from flask import Blueprint, Response, render_template, request, url_for

from proxy.web.context import done, state
from proxy.web.paging import PAGE_ROWS, before, part_of
from webwatcher import daily, forgetting, history, marks

pages = Blueprint("reading", __name__)


@pages.get("/daily")
def front_page() -> str:
    proxy = state()
    proxy.journal.flush()
    return render_template(
        "daily.html",
        picks=daily.picks(proxy.home),
        built=daily.built_at(proxy.home),
        job=proxy.jobs.get("daily"),
    )


@pages.post("/daily")
def build() -> Response:
    state().jobs.start("daily")
    return done("Putting today's page together.")


@pages.post("/daily/feedback")
def feedback() -> Response:
    daily.give_feedback(state().home, request.form["url"], more := request.form["wish"] == "more")
    return done(f"The next edition will have {'more' if more else 'less'} like that.")


@pages.get("/marks")
def marked() -> str:
    return render_template("marks.html", marks=part_of(marks.marks(state().home), lambda each: each.url + each.title))


@pages.post("/marks/remove")
def unmark() -> Response:
    marks.unmark(state().home, request.form["url"])
    return done("The mark is removed.")


@pages.get("/history")
def visits() -> str:
    proxy, search = state(), request.args.get("q", "")
    proxy.journal.flush()
    rows = history.recent_visits(proxy.home, search, PAGE_ROWS + 1, before())
    return render_template(
        "history.html",
        visits=rows[:PAGE_ROWS],
        older=rows[PAGE_ROWS - 1].id if len(rows) > PAGE_ROWS else None,
        search=search,
        status=history.history_status(proxy.home),
        days=proxy.settings.history_days,
    )


@pages.post("/history/pause")
def pause() -> Response:
    state().journal.flush()  # what is queued belongs to the time before the change
    history.set_paused(state().home, paused := request.form["paused"] == "yes")
    return done("History is paused. Ads are still removed." if paused else "History is being kept again.")


def _forget(site: str | None) -> Response:
    proxy = state()
    proxy.journal.flush()
    proxy.served.clear()
    forgotten = forgetting.forget(proxy.home, site)
    return done(f"{forgotten or 'All history'} is erased from the files.", to=url_for(".visits"))


@pages.post("/history/forget")
def forget_site() -> Response:
    return _forget(request.form["site"])


@pages.post("/history/forget-all")
def forget_all() -> Response:
    return _forget(None)
