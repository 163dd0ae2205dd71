"""The user name and password in `upstream_proxy`."""

import base64
from urllib.parse import unquote_to_bytes

from mitmproxy import connection, http


class UpstreamLogin:
    def __init__(self, user: str, password: str) -> None:
        self._header = b"Basic " + base64.b64encode(unquote_to_bytes(f"{user}:{password}"))
        self._tunnels: set[str] = set()

    def http_connect_upstream(self, flow: http.HTTPFlow) -> None:
        flow.request.headers["Proxy-Authorization"] = self._header

    def requestheaders(self, flow: http.HTTPFlow) -> None:
        # Inside a tunnel, the header would go on to the site.
        if flow.request.scheme == "http" and flow.client_conn.id not in self._tunnels:
            self.http_connect_upstream(flow)

    def http_connected(self, flow: http.HTTPFlow) -> None:
        self._tunnels.add(flow.client_conn.id)

    def client_disconnected(self, client: connection.Client) -> None:
        self._tunnels.discard(client.id)
