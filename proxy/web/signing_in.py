"""What a one-time ticket buys: the owner's cookie, or the proxy's end."""

import signal
import threading

from flask import Blueprint, Response, abort, make_response, render_template, request

from proxy.setup.sign_in import issue_ticket, redeem_ticket
from proxy.web.context import shared, state
from proxy.web.guards import INTERNAL_ORIGIN, is_internal, sign_in
from proxy.web.setup import check_path

PROBE_SECONDS = 2
PROXIED_PROBE_SECONDS = 30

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
    # `adprune browser` names a destination, and its browser is meant to: failing that, it needs setting up.
    expects_proxy = "to" in request.args
    page = render_template(
        "signing_in.html",
        destination=shared().keys.loopback_root + ("/" if expects_proxy else destination),
        patience=PROXIED_PROBE_SECONDS if expects_proxy else PROBE_SECONDS,
        onward=issue_ticket(home, INTERNAL_ORIGIN, destination).link,
        probe=INTERNAL_ORIGIN + check_path(),
    )
    return sign_in(make_response(page))


@pages.post("/stop")
def stop() -> str:
    if not redeem_ticket(state().home, request.args.get("ticket", "")):
        abort(403, "Run `adprune stop`.")
    # As Ctrl-C does, once this answer has left. Windows has no other way to end a process in good order.
    threading.Timer(0.1, signal.raise_signal, [signal.SIGINT]).start()
    return "Stopping."
