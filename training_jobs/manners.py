"""What every job of one run owes each host: one request at a time, a delay between them, and its robots.txt."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from email.utils import parsedate_to_datetime

from protego import Protego

from heuristics.hops import Refused, Response
from storage.crawl_memory import recall_pauses, remember_pause
from storage.home import Home
from storage.settings import Settings

MAX_WAIT_SECONDS = 30
"""A host that wants a longer pause than this, beyond the user's delay, is left for another run."""
MAX_PAUSE_DAYS = 30
MAX_FAILURES_IN_A_ROW = 4
_DELAYS_AFTER_429 = 5


@dataclass
class _Host:
    turn: threading.Lock = field(default_factory=threading.Lock)
    last_request: float = float("-inf")
    failures: int = 0


@dataclass
class Robots:
    lock: threading.Lock = field(default_factory=threading.Lock)
    rules: Protego | Refused | None = None


class Manners:
    def __init__(self, home: Home, settings: Settings) -> None:
        self.settings = settings
        self.home = home
        self._hosts: dict[str, _Host] = {}
        self._robots: dict[str, Robots] = {}
        self._pauses = recall_pauses(home)
        self.stopping = threading.Event()
        """While it is set, every request is refused."""

    def robots_of(self, origin: str) -> Robots:
        return self._robots.setdefault(origin, Robots())

    @contextmanager
    def turn(self, name: str, crawl_delay: float = 0) -> Iterator[None]:
        """Wait until this host may be asked again. The delay counts from the end of its last answer."""
        host = self._hosts.setdefault(name, _Host())
        delay = self.settings.crawl.delay
        with host.turn:
            if host.failures >= MAX_FAILURES_IN_A_ROW:
                raise Refused("the host stopped answering")
            wait = max(
                host.last_request + max(delay, crawl_delay) - time.monotonic(),
                self._pauses.get(name, 0) - time.time(),
            )
            if wait > delay + MAX_WAIT_SECONDS:
                raise Refused("the host asked for a pause", f"{wait:.0f} s")
            if self.stopping.wait(max(wait, 0)):
                raise Refused("stopped")
            try:
                yield
                host.failures = 0
            except Refused:
                host.failures += 1
                raise
            finally:
                host.last_request = time.monotonic()

    def heed(self, name: str, response: Response) -> None:
        """Take note of a request to slow down."""
        if response.status not in (429, 503):
            return
        seconds = _retry_after(response.headers.get("retry-after", ""))
        if seconds is None:
            seconds = _DELAYS_AFTER_429 * self.settings.crawl.delay * (response.status == 429)
        self._pauses[name] = time.time() + min(seconds, MAX_PAUSE_DAYS * 86400)
        if seconds > MAX_WAIT_SECONDS:
            remember_pause(self.home, name, self._pauses[name])


def _retry_after(value: str) -> float | None:
    try:
        return float(value) if value.strip().isdecimal() else parsedate_to_datetime(value).timestamp() - time.time()
    except (ValueError, OverflowError):
        return None
