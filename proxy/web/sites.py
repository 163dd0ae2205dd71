"""Training: the sites that are crawled, what each run did, and the model's versions."""

from flask import Blueprint, Response, render_template, request

from learner.urls import parse_typed_url, site_of
from proxy.web.context import done, shared, state
from proxy.web.paging import part_of
from storage.models import list_versions, roll_back
from storage.reports import latest_report, recent_reports
from storage.settings import load_settings
from webwatcher.history import most_visited_sites
from webwatcher.site_list import add_sites, named_url, remove_sites

MAX_SUGGESTIONS = 8
MAX_REPORTS_SHOWN = 14

pages = Blueprint("sites", __name__)


def _site(typed: str) -> str:
    url = parse_typed_url(typed)
    return site_of(url.hostname) if url else typed


@pages.get("/sites")
def show() -> str:
    proxy = state()
    proxy.journal.flush()
    listed = [(url, _site(url)) for url in load_settings(proxy.home).sites]
    known = {site for _, site in listed}
    visited = most_visited_sites(proxy.home, len(known) + MAX_SUGGESTIONS)
    return render_template(
        "sites.html",
        sites=part_of(listed, " ".join),
        learned=set(proxy.judge.model.sites()),
        suggestions=[(site, visits) for site, visits in visited if site not in known][:MAX_SUGGESTIONS],
        unfinished=shared().learning.unfinished,
        failures=report.failures if (report := latest_report(proxy.home)) else {},
        job_for=lambda url: proxy.jobs.get("train", "--", url),
    )


@pages.post("/sites")
def learn() -> Response:
    url = named_url(request.form["site"])
    add_sites(state().home, [url])
    shared().learning.add(url)
    return done(f"Learning {_site(url)} now. The nightly job will keep it up.")


@pages.post("/sites/remove")
def remove() -> Response:
    remove_sites(state().home, [request.form["site"]])
    return done("It is off the list. What was learned there fades with time.")


@pages.get("/reports")
def reports() -> str:
    proxy = state()
    return render_template(
        "reports.html",
        reports=recent_reports(proxy.home, MAX_REPORTS_SHOWN),
        job=proxy.jobs.get("nightly"),
    )


@pages.post("/reports/nightly")
def run_nightly() -> Response:
    state().jobs.start("nightly")
    return done("The nightly job has started.")


@pages.get("/model")
def model() -> str:
    return render_template("model.html", versions=list_versions(state().home))


@pages.post("/model/rollback")
def rollback() -> Response:
    number = request.form.get("version", 0, int)
    roll_back(state().home, number)
    state().refresh()
    return done(f"Rolled back to version {number}. Your rules and corrections still hold.")
