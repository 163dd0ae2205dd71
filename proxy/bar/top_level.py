"""The bar's pages of their own. No site can frame or cover them."""

from flask import Blueprint, Response, abort, make_response, redirect, render_template, request, url_for

from learner.urls import Url, parse_url, site_of
from proxy.bar.actions import Actions
from proxy.bar.binding import page_for
from proxy.state import ProxyState
from proxy.web.guards import require_owner
from storage.errors import UserError
from webwatcher.tours import current_tour


def _back_to(url: str) -> Response:
    """By refresh, because form-action forbids a form's redirect to another site."""
    return make_response(render_template("bar/returning.html", url=url), {"Refresh": f"0; url={url}"})


def add_top_level_pages(bar: Blueprint, state: ProxyState, actions: Actions) -> None:
    def page_of_link() -> Url:
        """The page that offered the tour. Unless its link names it, browsers tell only its origin."""
        referrer = request.referrer or ""
        served = state.served.behind(referrer)
        url = parse_url(request.values.get("page") or (served.url if served else referrer))
        if url is None:
            raise UserError("This link does not say which page the tour starts from. Start one from the bar.")
        if state.sensitive.covers(url.hostname) or not state.bar.shows_on(site_of(url.hostname)):
            raise UserError(f"A tour needs the bar, which does not show on {url.hostname}.")
        return url

    @bar.route("/tour", methods=["GET", "POST"])
    def tour() -> Response | str:
        url = page_of_link()
        if request.method == "POST":
            actions.start_tour(url.href, request.form)
            return _back_to(url.href)
        return render_template(
            "bar/tour.html", url=url.href, site=site_of(url.hostname), has_tour=bool(current_tour(state.home))
        )

    @bar.route("/bar/confirm/<action>", methods=["GET", "POST"])
    def confirm(action: str) -> Response | str:
        if action not in actions.confirmed:
            abort(404)
        page = page_for(state, request.args.get("token", ""))
        if request.method == "POST":
            actions.confirmed[action](page, request.form)
            return _back_to(page.url)
        return render_template("bar/confirm.html", action=action, page=page)

    @bar.route("/bar/switch", methods=["GET", "POST"])
    def switch() -> Response | str:
        if refusal := require_owner():
            return refusal
        page = parse_url(request.args.get("page", ""))
        if request.method == "POST":
            state.bar.turn(request.form["turn"] == "on", request.form.get("site"))
            return make_response(redirect(url_for(".switch", page=page.href if page else None), 303))
        return render_template(
            "bar/switch.html",
            is_enabled=state.settings.bar,
            choices=state.bar.choices,
            url=page and page.href,
            site=page and site_of(page.hostname),
        )
