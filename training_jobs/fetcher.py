"""The guarded fetcher. Every request that adprune makes on its own account goes through it."""

import threading
import time
from contextlib import suppress
from typing import Self

import requests
import urllib3
from protego import Protego
from requests_hardened.ip_filter import InvalidIPAddress

from heuristics.hops import MAX_HOPS, Refused, Response
from heuristics.known_hosts import is_pay_per_click
from learner.acting_links import acts
from learner.reach import Reach, reach_of
from learner.urls import parse_url
from training_jobs.connections import ROBOT_NAME, Session
from training_jobs.manners import Manners

MAX_PAGE_BYTES = 4_000_000
"""After inflating."""
MAX_PROBE_BYTES = 64_000
MAX_ROBOTS_BYTES = 512_000
PAGE_SECONDS = 20.0
"""For the whole request, however slowly the bytes drip."""
PROBE_SECONDS = 10.0

DISALLOWED = "disallowed by robots.txt"
OUT_OF_TIME = "the site's time ran out"
PRIVATE = "a private address"


class Fetcher:
    """One job's requests. Only the host of `named_url`, which the user gave, may be a private one."""

    def __init__(self, manners: Manners, named_url: str, seconds: float = float("inf")) -> None:
        named = parse_url(named_url)
        self._named_host = named.host if named else ""
        self._manners = manners
        self._session = Session(manners.settings, self._named_host)
        self._last_host = ""
        self._deadline = time.monotonic() + seconds

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._session.close()

    def get(self, url: str) -> Response:
        """One request, with no redirect followed. Raises `Refused`."""
        return self._request(url, MAX_PAGE_BYTES, PAGE_SECONDS, self._permission(url))

    def peek(self, url: str) -> Response:
        """The same, reading only enough to see where it leads."""
        return self._request(url, MAX_PROBE_BYTES, PROBE_SECONDS, self._permission(url))

    def download(self, url: str, limit: int, seconds: float) -> Response:
        """A file that the user asked for by name. That is not crawling, so robots.txt has no say."""
        self._admit(url)
        return self._request(url, limit, seconds)

    def obstacle(self, url: str) -> str | None:
        try:
            self._permission(url)
        except Refused as refusal:
            return refusal.reason
        return None

    def _admit(self, url: str) -> str:
        """Returns its origin."""
        if time.monotonic() > self._deadline:
            raise Refused(OUT_OF_TIME)
        parsed = parse_url(url)
        if parsed is None:
            raise Refused("not a web address")
        if parsed.host != self._named_host and reach_of(parsed.hostname) != Reach.PUBLIC:
            raise Refused(PRIVATE)
        if is_pay_per_click(parsed.hostname, parsed.pathname):
            raise Refused("a pay-per-click address")
        return parsed.origin

    def _permission(self, url: str) -> float:
        """Raises `Refused`, or returns the delay that robots.txt asks for."""
        origin = self._admit(url)
        if acts(url):
            raise Refused("a link that acts")
        robots = self._manners.robots_of(origin)
        with robots.lock:
            if robots.rules is None:
                try:
                    robots.rules = self._read_robots(f"{origin}/robots.txt")
                except Refused as refusal:
                    # Another job may have more time, or have been given this host by name.
                    if refusal.reason in (PRIVATE, OUT_OF_TIME):
                        raise
                    robots.rules = refusal.with_traceback(None)
        if isinstance(robots.rules, Refused):
            raise Refused(robots.rules.reason, robots.rules.detail)
        if not robots.rules.can_fetch(url, ROBOT_NAME):
            raise Refused(DISALLOWED)
        return robots.rules.crawl_delay(ROBOT_NAME) or 0

    def _read_robots(self, url: str) -> Protego:
        """As RFC 9309 has it: a missing file allows everything, and a failing server nothing."""
        for _ in range(MAX_HOPS):
            response = self.download(url, MAX_ROBOTS_BYTES, PROBE_SECONDS)
            if response.status == 429 or response.status >= 500:
                raise Refused(f"status {response.status}", "for robots.txt")
            if response.status < 300:
                return Protego.parse(response.body.decode("utf-8-sig", "replace"))
            target = parse_url(response.headers.get("location", url), parse_url(url))
            # A click counter may send every path to the advertiser, this one too.
            if not target or target.href == url or not target.pathname.endswith("/robots.txt"):
                break
            url = target.href
        return Protego.parse("")

    def _request(self, url: str, limit: int, seconds: float, crawl_delay: float = 0) -> Response:
        parsed = parse_url(url)
        assert parsed
        host, url = parsed.hostname.rstrip("."), parsed.href
        if host != self._last_host:  # hundreds of jobs cannot each keep a socket to every host
            self._session.close()
            self._last_host = host
        with self._manners.turn(host, crawl_delay):
            response = self._exchange(url, limit, seconds)
            self._manners.heed(host, response)
        return response

    def _exchange(self, url: str, limit: int, seconds: float) -> Response:
        late = threading.Event()
        silence = (min(seconds, PROBE_SECONDS), min(seconds, PAGE_SECONDS))
        reply = None

        def cut_off() -> None:
            late.set()
            self._session.cut_off()
            if reply is not None:
                with suppress(OSError, ValueError, RuntimeError):
                    reply.raw.shutdown()

        watchdog = threading.Timer(seconds, cut_off)
        watchdog.daemon = True
        watchdog.start()
        try:
            with self._session.get(url, stream=True, allow_redirects=False, timeout=silence) as reply:
                # Headers arrive as Latin-1, and browsers read a Location as UTF-8.
                headers = {
                    name.lower(): value.encode("latin-1").decode(errors="replace")
                    for name, value in reply.headers.items()
                }
                body = bytearray()
                if reply.status_code < 300 or reply.headers.get("content-length") == "0":
                    for chunk in reply.iter_content(65536):
                        body += chunk
                        if len(body) > limit:
                            break
        except (requests.RequestException, urllib3.exceptions.HTTPError, OSError, ValueError) as error:
            raise (Refused("timed out") if late.is_set() else _refusal(error)) from None
        finally:
            watchdog.cancel()
        if late.is_set():
            raise Refused("timed out")
        return Response(url, reply.status_code, headers, bytes(body[:limit]), len(body) <= limit)


def _refusal(error: Exception) -> Refused:
    if isinstance(error, InvalidIPAddress):
        return Refused(PRIVATE)
    if isinstance(error, requests.Timeout) or "timed out" in str(error):
        return Refused("timed out")
    if isinstance(error, requests.exceptions.SSLError):
        return Refused("no trusted TLS connection")
    if isinstance(error, requests.exceptions.ProxyError):
        return Refused("could not connect", "through the upstream proxy")
    if isinstance(error, requests.ConnectionError):
        return Refused("could not connect")
    return Refused("a broken response")
