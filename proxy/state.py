"""What the addons, the bar and the dashboard share in a running proxy."""

import logging
import os
import threading
import time
from collections import deque
from collections.abc import Callable, Hashable
from dataclasses import replace

from heuristics.filter_lists import FilterLists
from learner.model import Model
from proxy.authority import Authority
from proxy.bar.switch import BarSwitch
from proxy.jobs import Jobs
from proxy.journal import Journal
from proxy.memory import give_memory_back
from proxy.sensitive_sites import SensitiveSites
from proxy.served_pages import ServedPages
from proxy.tunnels import Tunnels
from proxy.user_rules import UserRules
from proxy.verdict import Judge
from storage.errors import UserError
from storage.home import Home
from storage.list_files import list_path
from storage.models import model_stamp, read_model
from storage.rules import read_rules, rules_stamp
from storage.settings import Settings

REFRESH_EVERY_SECONDS = 0.3
TRIM_EVERY_SECONDS = 10
FIRST_EXPIRY_SECONDS = 300
EXPIRE_EVERY_SECONDS = 86400

log = logging.getLogger("adprune")


class ProxyState:
    def __init__(self, home: Home, settings: Settings) -> None:
        self.home = home
        self.settings = settings
        self.port = settings.port
        """The real one, once the proxy listens."""
        self.secret = os.urandom(32)
        """Signs what this run hands out. It never leaves the process."""
        self.authority = Authority(home)
        self.sensitive = SensitiveSites(settings.tunnel)
        self.tunnels = Tunnels()
        self.served = ServedPages()
        self.journal = Journal(home, self.warn)
        self.jobs = Jobs(home)
        self.bar = BarSwitch(home, settings)
        self.warnings: deque[tuple[float, str]] = deque(maxlen=20)
        self.paused_until = 0.0
        self.generation = 0
        """Goes up whenever a verdict may have changed."""
        self._lock = threading.Lock()
        self._stamps: dict[str, Hashable] = {"lists": self._lists_stamp()}
        # A list file that cannot be read stops the start, where the user sees it. Later, the old lists stay.
        lists = FilterLists.load(home, settings, hides=True)
        self.judge = Judge(Model(None, settings.starter), lists, UserRules(), settings.threshold)
        self.refresh()

    def warn(self, message: str) -> None:
        self.warnings.append((time.time(), message))
        log.warning("%s", message)

    def refresh(self) -> None:
        """Take up a changed model, rules or lists. It reads the disk, so the event loop must not call it."""
        with self._lock:
            before = self.judge
            self._reload("rules", rules_stamp(self.home), self._load_rules)
            self._reload("model", model_stamp(self.home), self._load_model)
            self._reload("lists", self._lists_stamp(), self._load_lists)
            if (paused := self.paused_until > time.time()) != self.judge.paused:
                self.judge = replace(self.judge, paused=paused)
            if self.judge is not before:
                self.generation += 1

    def refresh_until(self, stop: threading.Event) -> None:
        next_trim, next_expiry = time.time(), time.time() + FIRST_EXPIRY_SECONDS
        while not stop.wait(REFRESH_EVERY_SECONDS):
            try:
                self.refresh()
                if time.time() > next_trim:
                    next_trim = time.time() + TRIM_EVERY_SECONDS
                    give_memory_back()
                if time.time() > next_expiry:  # not everyone schedules the nightly job
                    next_expiry = time.time() + EXPIRE_EVERY_SECONDS
                    self.jobs.start("history", "expire")
            except Exception:
                log.exception("Could not take up a changed file")

    def _reload(self, part: str, stamp: Hashable, load: Callable[[], None]) -> None:
        if part not in self._stamps or self._stamps[part] != stamp:
            self._stamps[part] = stamp
            try:
                load()
            except UserError as error:
                self.warn(f"{error} Browsing goes on.")

    def _load_rules(self) -> None:
        rules, self.paused_until = read_rules(self.home)
        self.judge = replace(self.judge, rules=UserRules(rules))

    def _load_model(self) -> None:
        if (data := read_model(self.home, self.warn)) is not None:
            self.judge = replace(self.judge, model=Model(data, self.settings.starter))

    def _load_lists(self) -> None:
        self.judge = replace(self.judge, lists=FilterLists.load(self.home, self.settings, hides=True))

    def _lists_stamp(self) -> Hashable:
        def stamp(source: str) -> tuple[int, int] | None:
            try:
                status = list_path(self.home, source).stat()
            except OSError:
                return None
            return status.st_mtime_ns, status.st_size

        return tuple(map(stamp, self.settings.lists))
