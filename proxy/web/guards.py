"""Who may see and change what. Loopback is not a login, and the visited page is untrusted."""

import hmac
from collections.abc import Iterable
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from flask import Response, abort, make_response, redirect, render_template, request

from learner.urls import INTERNAL_HOST
from proxy.web.context import shared, state

INTERNAL_ORIGIN = f"https://{INTERNAL_HOST}"
# The longest that browsers keep a cookie. Every visit renews it.
COOKIE_SECONDS = 400 * 86400
POLICY = (
    "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; "
    f"connect-src 'self' http://{INTERNAL_HOST} {INTERNAL_ORIGIN}; "
    "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)
_DEFAULT_HEADERS = {
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    # With `no-referrer`, our own forms would send `Origin: null`.
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def mounted_at(root: str, application: WSGIApplication) -> WSGIApplication:
    """Also serves every page below `root`, where `url_for` then stays."""

    def serve(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        path = environ["PATH_INFO"]
        if hmac.compare_digest(path[: len(root) + 1].encode(), f"{root}/".encode()):
            environ["SCRIPT_NAME"], environ["PATH_INFO"] = root, path[len(root) :]
        return application(environ, start_response)

    return serve


def is_guest() -> bool:
    return bool(request.environ["adprune.is_guest"])


def is_internal() -> bool:
    return request.host == INTERNAL_HOST


def proxy_address() -> str:
    """Where this client reached the proxy."""
    address = request.environ["adprune.proxy_address"]
    return f"[{address}]:{state().port}" if ":" in address else f"{address}:{state().port}"


def own_hosts() -> set[str]:
    return {INTERNAL_HOST, proxy_address(), f"localhost:{state().port}", f"127.0.0.1:{state().port}"}


def check_request() -> None:
    """For every request, the bar's too."""
    if request.host not in own_hosts() or is_internal() != (request.environ["SERVER_NAME"] == INTERNAL_HOST):
        abort(421, "adprune does not answer under this name.")
    if is_guest() and request.blueprint != "setup" and request.endpoint != "static":
        abort(403, "The dashboard opens only on the machine that runs adprune.")
    if request.method not in ("GET", "HEAD") and request.origin != f"{request.scheme}://{request.host}":
        abort(403, "Changes are accepted only from adprune's own pages.")


def _cookie() -> tuple[str, str, str]:
    """Its name, value and path."""
    keys = shared().keys
    if is_internal():
        return "__Host-adprune", keys.internal_cookie, "/"
    return "adprune", keys.loopback_cookie, f"{keys.loopback_root}/"


def is_signed_in() -> bool:
    name, value, _ = _cookie()
    given = request.cookies.getlist(name) if request.is_secure or request.script_root else []
    return not is_guest() and any(hmac.compare_digest(each.encode(), value.encode()) for each in given)


def sign_in(response: Response) -> Response:
    name, value, path = _cookie()
    # Lax, because the bar's links start in a frame on another site.
    response.set_cookie(name, value, COOKIE_SECONDS, path=path, secure=is_internal(), httponly=True, samesite="Lax")
    return response


def renew_cookie(response: Response) -> Response:
    return sign_in(response) if is_signed_in() else response


def require_owner() -> Response | None:
    """A `before_request` for top-level pages that show or change anything of the owner's."""
    path = request.script_root + request.full_path.removesuffix("?")
    if is_internal() and not request.is_secure:
        return make_response(redirect(INTERNAL_ORIGIN + path))
    if not is_signed_in():
        return make_response(render_template("signed_out.html"), 403)
    # Another site may not put one of our buttons under the pointer, or time a search of the history.
    if request.headers.get("Sec-Fetch-Site", "none") not in ("same-origin", "none"):
        return make_response(render_template("from_elsewhere.html", path=path), 403)
    return None


def add_default_headers(response: Response) -> Response:
    """A page that sets a policy of its own also decides who may frame it."""
    if "Content-Security-Policy" not in response.headers:
        response.headers["Content-Security-Policy"] = POLICY
        response.headers["X-Frame-Options"] = "DENY"
    for name, value in _DEFAULT_HEADERS.items():
        response.headers.setdefault(name, value)
    return response
