"""The frame's document, and the requests that it makes."""

import time
from pathlib import Path
from typing import Any

from flask import Blueprint, Response, abort, get_template_attribute, render_template, request

from proxy.bar.actions import Actions
from proxy.bar.binding import BoundPage, bind, page_for, token_for
from proxy.bar.view import View, eye_size
from proxy.pages.content_policy import hash_source
from proxy.state import ProxyState
from storage.errors import UserError
from webwatcher.addresses import host_of
from webwatcher.tours import KINDS, MAX_GOAL_CHARACTERS

PANELS = ("related", "marks", "ads", "tour", "goodbye", "changes", "more")

# Browsers keep a cache for each site, so as files these would cost two more requests on every new site.
_SCRIPT = Path(__file__).with_name("frame.js").read_text("utf-8")
_STYLE = Path(__file__).with_name("frame.css").read_text("utf-8")

_POLICY = (
    f"default-src 'none'; script-src {hash_source(_SCRIPT)}; style-src {hash_source(_STYLE)}; "
    "connect-src 'self'; form-action 'none'; base-uri 'none'; frame-ancestors "
)
_FOR_PAGES_UNDER_COEP = {
    "Cross-Origin-Resource-Policy": "cross-origin",
    "Cross-Origin-Embedder-Policy": "require-corp",
}


def add_frame(bar: Blueprint, state: ProxyState, actions: Actions) -> None:
    bar.add_app_template_filter(lambda url: host_of(url).removeprefix("www."), "bar_host")
    bar.add_app_template_filter(lambda url: url.partition("://")[2].removeprefix("www."), "bar_address")
    bar.add_app_template_filter(lambda when: time.strftime("%d %b, %H:%M", time.localtime(when)), "bar_time")
    bar.add_app_template_filter(eye_size, "bar_eye_size")
    bar.add_app_template_global({"kinds": KINDS, "limit": MAX_GOAL_CHARACTERS}, "bar_goals")  # type: ignore[arg-type]

    def asking_page() -> BoundPage:
        return page_for(state, request.form.get("token", ""))

    @bar.get("/bar/frame")
    def frame() -> Response:
        """A page can time this, so it reads nothing of the user's. The frame then asks for the rest."""
        claims = (request.args.get(name, "") for name in ("page", "served", "title"))
        is_framed = request.headers.get("Sec-Fetch-Dest") == "iframe"
        page = bind(state, request.referrer or "", *claims) if is_framed else None
        if page is None:
            return Response(status=204)
        html = render_template(
            "bar/frame.html",
            script=_SCRIPT,
            style=_STYLE,
            page=page,
            token=token_for(state, page),
            is_collapsed=state.bar.choices.is_collapsed,
        )
        return Response(html, headers={"Content-Security-Policy": _POLICY + page.origin, **_FOR_PAGES_UNDER_COEP})

    @bar.post("/bar/frame/view")
    def view() -> dict[str, Any]:
        """Does the action, if there is one, and then draws the strip and the open panel."""
        action, panel = request.form.get("action", ""), request.form.get("panel", "")
        if (action and action not in actions.in_frame) or (panel and panel not in PANELS):
            abort(404)
        try:
            page = asking_page()
            try:
                said = {"note": actions.in_frame[action](page, request.form)} if action else {}
            except UserError as error:
                said = {"problem": str(error)}
            shown = View(state, actions.searcher, page)
            values = {
                "view": shown,
                "token": request.form["token"],
                "has_links": "collapsed" not in request.form,
            }
            return {
                **said,
                "strip": render_template("bar/strip.html", **values),
                "panel": render_template(f"bar/panels/{panel}.html", **values) if panel else "",
                "eyes": shown.eyes,
            }
        except UserError as error:
            return {"problem": str(error)}

    @bar.post("/bar/frame/count")
    def count() -> dict[str, Any]:
        label = get_template_attribute("bar/parts.html", "ad_count")
        return {"count": label(View(state, actions.searcher, asking_page()))}

    @bar.post("/bar/frame/follow")
    def follow() -> Response:
        actions.follow(asking_page(), request.form["url"])
        return Response(status=204)
