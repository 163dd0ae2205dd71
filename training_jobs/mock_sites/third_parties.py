"""The rest of the mock sites' web: ad servers, advertisers, and the innocent redirectors beside them."""

import json
import re
from collections.abc import Callable

from training_jobs.mock_sites.ads import Scheme, Scripted, creative, is_wide, landing, linked_banner
from training_jobs.mock_sites.pictures import ADVERTISERS
from training_jobs.mock_web import Reply, Request, Responder, redirect

SOURCES = ("openatlas.example", "fieldjournal.example", "publicrecord.example", "almanac.example")
NOT_FOUND = Reply("<h1>Not found</h1>", 404)


def source(number: int) -> str:
    return f"https://{SOURCES[number % len(SOURCES)]}/reports/notes-and-figures-{number}"


def _numbered(routes: dict[str, Callable[[int], Reply]]) -> Responder:
    """A host whose paths are a prefix and a number."""

    def respond(request: Request) -> Reply:
        found = re.fullmatch(r"(.*?)(\d+)(\.svg)?", request.path)
        return routes[found[1]](int(found[2])) if found and found[1] in routes else NOT_FOUND

    return respond


def _plain(title: str) -> Responder:
    page = Reply(
        f'<!doctype html><title>{title}</title><body style="font:18px Georgia;margin:15vh 25vw">'
        f"<h1>{title}</h1><p>This is a pretend site, so there is nothing more to see.</p>"
    )
    return lambda request: NOT_FOUND if request.path == "/robots.txt" else page


def _refresh(number: int) -> Reply:
    if number % 2:
        return Reply(headers={"Refresh": f"0; url={landing(number)}"})
    return Reply(f'<meta http-equiv="refresh" content="0;URL={landing(number)}">')


def _frame(number: int) -> Reply:
    inside = linked_banner(f"/hit/{number}", f"/art/{number}.svg", is_wide(number))
    return Reply(f'<!doctype html><base target="_top"><body style="margin:0">{inside}')


def _tag(number: int) -> Reply:
    markup = json.dumps(Scheme.banner(Scripted(), number)[0])
    return Reply(f"document.currentScript.insertAdjacentHTML('afterend', {markup})", content_type="text/javascript")


def _click(number: int) -> Reply:
    return redirect(landing(number))


def _cite(number: int) -> Reply:
    return redirect(source(number), 301)


THIRD_PARTIES: dict[str, Responder] = {
    "go.brightreach.example": _numbered(
        {"/k/": lambda number: redirect(f"https://count.brightreach.example/seen/{number}")}
    ),
    "count.brightreach.example": _numbered({"/seen/": _refresh}),
    "img.brightreach.example": _numbered({"/c/": creative}),
    "panels.viewgrid.example": _numbered({"/unit/": _frame, "/hit/": _click, "/art/": creative}),
    "tag.pixelmint.example": _numbered({"/show.js?i=": _tag, "/c?i=": _click, "/m/": creative}),
    "lnk.example": _numbered({"/x": _cite, "/c": _cite}),
    "doi.example": _numbered({"/10.5555/": _cite}),
    "id.passgate.example": _plain("Sign in"),
    "checkout.tillpoint.example": _plain("Payment"),
    "files.swiftcache.example": _plain("Download"),
    "hiringboard.example": _plain("Jobs"),
    **{host: _plain("Notes and figures") for host in SOURCES},
    **{advertiser.host: _plain(advertiser.name) for advertiser in ADVERTISERS},
}

# Like a real list, it knows the third parties and the obvious folder, and misses the sites' own counters.
FILTER_LIST = """[Adblock Plus 2.0]
! Title: A list for the mock sites
||brightreach.example^$third-party
||viewgrid.example^$third-party
||pixelmint.example^$third-party
/adserver/*
"""
