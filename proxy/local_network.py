"""Keeps public pages from reaching the local network, which a browser stops doing once it has a proxy."""

import time
from collections.abc import Mapping
from enum import Enum, auto

from learner.reach import Reach, reach_of
from learner.urls import parse_url
from proxy.recent import remember
from proxy.request_kinds import RequestKind

OPENED_PROBE = "/.adprune/opened"
ANONYMOUS_SECONDS = 600
MAX_HOSTS = 4096


class Admission(Enum):
    ALLOW = auto()
    REFUSE = auto()
    ASK_FOR_TAB = auto()
    """A navigation that may be a hidden frame's."""
    NOTE_TAB = auto()


class LocalNetwork:
    def __init__(self) -> None:
        self._opened: dict[str, float] = {}
        """Local hosts that the user has navigated to, and when each was last used."""
        self._public_pages: dict[str, float] = {}

    def note_public_page(self, host: str) -> None:
        _remember(self._public_pages, host)
        self._opened.pop(host, None)

    def admit(self, host: str, method: str, path: str, kind: RequestKind, headers: Mapping[str, str]) -> Admission:
        """Decide on a request for a host that has a local address."""
        # A name that served a public page a moment ago has been rebound, and that page's scripts may still run.
        if time.time() - self._public_pages.get(host, 0) < ANONYMOUS_SECONDS:
            return Admission.REFUSE
        page = parse_url(kind.page)
        if page and page.hostname == host and path == OPENED_PROBE:
            _remember(self._opened, host)
            return Admission.NOTE_TAB
        from_local_page = bool(page and (page.hostname in self._opened or reach_of(page.hostname) != Reach.PUBLIC))
        relation = headers.get("sec-fetch-site")
        if from_local_page or relation == "none" or (relation == "same-origin" and self._is_local(host)):
            return self._allow(host, kind)
        # Only a browser can be steered by a page, and a page can set the User-Agent only along with an Origin.
        if not (page or relation or "origin" in headers or headers.get("user-agent", "").startswith("Mozilla/")):
            return Admission.ALLOW
        if kind.type == "document" and "sec-fetch-dest" in headers:
            # Signing in to a local app often ends with a form posted from the identity provider.
            return self._allow(host, kind) if method == "GET" or host in self._opened else Admission.REFUSE
        is_anonymous = not (page or relation)
        is_in_use = time.time() - self._opened.get(host, 0) < ANONYMOUS_SECONDS
        if is_in_use and (is_anonymous or kind.type == "document"):
            return self._allow(host, kind)
        return Admission.ASK_FOR_TAB if kind.type == "document" and method == "GET" else Admission.REFUSE

    def _is_local(self, host: str) -> bool:
        return host in self._opened or reach_of(host) != Reach.PUBLIC

    def _allow(self, host: str, kind: RequestKind) -> Admission:
        if kind.is_navigation or (kind.page and host in self._opened):
            _remember(self._opened, host)
        return Admission.ALLOW


def _remember(times: dict[str, float], host: str) -> None:
    remember(times, host, time.time(), MAX_HOSTS)
