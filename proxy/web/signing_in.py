"""Trades a one-time ticket for the owner's cookie."""

from flask import Blueprint, Response, make_response, render_template, request

from proxy.setup.sign_in import issue_ticket, redeem_ticket
from proxy.web.context import shared, state
from proxy.web.guards import INTERNAL_ORIGIN, is_internal, sign_in

pages = Blueprint("signing_in", __name__)


@pages.get("/sign-in")
def redeem() -> Response:
    home = state().home
    is_exposed = is_internal() and not request.is_secure
    if is_exposed or not redeem_ticket(home, request.args.get("ticket", "")):
        return make_response(render_template("signed_out.html", is_spent=True), 403)
    destination = request.args.get("to", "/dashboard")
    if is_internal():
        return sign_in(make_response(render_template("signing_in.html", destination=destination)))
    # If this browser turns out to use the proxy, it signs in where the bar's links lead, too.
    page = render_template(
        "signing_in.html",
        destination=shared().keys.loopback_root + destination,
        onward=issue_ticket(home, INTERNAL_ORIGIN, destination).link,
        probe=f"{INTERNAL_ORIGIN}/setup/check/{state().authority.certificate.serial_number:x}",
    )
    return sign_in(make_response(page))
