"""Setting up one's own browser or phone. These are the only pages that guests see."""

from flask import Blueprint, Response, abort, render_template, request

from learner.reach import Reach, reach_of
from proxy.setup.doctor import fingerprint
from proxy.web.context import state
from proxy.web.guards import is_guest, is_internal, own_hosts, proxy_address

pages = Blueprint("setup", __name__)

# The first match wins: Android calls itself Linux too, and an iPhone a Mac.
_PLATFORMS = {
    "iPhone": "ios",
    "iPad": "ios",
    "Android": "android",
    "Firefox": "firefox",
    "Windows": "windows",
    "Macintosh": "macos",
    "Linux": "linux",
}


def check_path() -> str:
    """It names this install, so that neither another adprune nor a visited page can pass the check."""
    return f"/setup/check/{state().authority.certificate.serial_number:x}"


@pages.get("/")
def show() -> str:
    host, _, port = proxy_address().rpartition(":")
    listen = state().settings.listen
    return render_template(
        "setup.html",
        host=host,
        port=port,
        is_guest=is_guest(),
        is_proxied=is_internal(),
        is_shared=reach_of(listen) != Reach.LOOPBACK or listen in ("0.0.0.0", "::"),
        check_path=check_path(),
        name=state().authority.certificate.subject.rfc4514_string().removeprefix("CN="),
        fingerprint=fingerprint(state().authority),
        platform=next((name for sign, name in _PLATFORMS.items() if sign in request.user_agent.string), ""),
    )


@pages.get("/adprune.crt")
def certificate() -> Response:
    # With this type, and as no attachment, Firefox and iOS offer to install it.
    return Response(state().authority.pem, content_type="application/x-x509-ca-cert")


@pages.get("/proxy.pac")
def pac() -> Response:
    script = f'function FindProxyForURL(url, host) {{\n  return "PROXY {proxy_address()}; DIRECT";\n}}\n'
    return Response(script, content_type="application/x-ns-proxy-autoconfig")


@pages.get("/setup/check/<_serial>")
def check(_serial: str) -> Response:
    """Over HTTP, an answer shows that the browser uses the proxy. Over HTTPS, that it trusts the certificate."""
    origin = request.origin or f"{request.scheme}://{request.host}"
    if request.path != check_path() or origin.partition("://")[2] not in own_hosts():
        abort(404)
    if request.is_secure:
        state().tunnels.setup_passed(request.remote_addr or "")
    return Response("It works.", headers={"Access-Control-Allow-Origin": origin}, mimetype="text/plain")
