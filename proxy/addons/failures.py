"""What the user sees when a site cannot be reached."""

import time

from mitmproxy import http

from proxy.addons.exchange import exchange_of, refuse

RELOAD_SECONDS = (0.5, 60)
MAX_HOSTS = 1000


class Failures:
    def __init__(self) -> None:
        self._failed_at: dict[str, float] = {}

    def unreachable(self, flow: http.HTTPFlow) -> None:
        exchange, cause = exchange_of(flow), flow.error.msg if flow.error else ""
        if exchange.kind.type == "document" and self._may_be_a_guess(flow):
            flow.kill()
        elif "certificate" in cause.lower():
            advice = f"If this is your own device, add {exchange.host} to `tunnel`, and the browser will judge it."
            refuse(flow, 502, "This site's certificate is not trusted", f"{cause}. Nothing was sent. {advice}")
        else:
            refuse(flow, 502, "This site cannot be reached", cause)

    def _may_be_a_guess(self, flow: http.HTTPFlow) -> bool:
        """Browsers try HTTPS first, and fall back to HTTP only on a broken connection. So a reload gets the reason."""
        exchange = exchange_of(flow)
        is_browser = exchange.headers.get("user-agent", "").startswith("Mozilla/")
        if not (is_browser and flow.request.scheme == "https" and flow.request.port == 443):
            return False
        if len(self._failed_at) >= MAX_HOSTS:
            self._failed_at.clear()
        since = time.time() - self._failed_at.get(exchange.host, 0)
        if since > RELOAD_SECONDS[1]:
            self._failed_at[exchange.host] = time.time()
        return not RELOAD_SECONDS[0] < since <= RELOAD_SECONDS[1]
