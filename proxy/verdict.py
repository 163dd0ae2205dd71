"""The one verdict, for the proxy, `check` and the dashboard.

Precedence: the user's rules, a list's exception, a list's block, the learned model.
"""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple, Self

from heuristics.filter_lists import FilterLists
from learner.model import Model
from learner.urls import INTERNAL_HOST, Url, origin_of, parse_url, site_of
from proxy.user_rules import UserRules
from storage.home import Home
from storage.models import read_model
from storage.rules import Rule, read_rules
from storage.settings import Settings

MAX_CACHED_PAGES = 128
MAX_REMEMBERED_URLS = 10_000

type Innocent = dict[tuple[str, str], str]
"""The URLs that have passed on one origin, by their text in the page and their type. Sites repeat them."""


class Verdict(NamedTuple):
    ad: bool
    probability: float
    source: str
    """`rule`, `list`, `learned` or `starter`."""
    reason: str


def _by_rule(rule: Rule) -> Verdict:
    blocks = rule.action == "block"
    return Verdict(blocks, float(blocks), "rule", f"Your rule: {rule.action} {rule.target}")


def _by_exception(rule: str) -> Verdict:
    return Verdict(False, 0.0, "list", f"Filter list exception: {rule}")


@dataclass(frozen=True)
class Judge:
    """Everything that a verdict rests on. It never changes: the proxy swaps in a new one whole."""

    model: Model
    lists: FilterLists
    rules: UserRules
    threshold: float
    paused: bool = False
    _innocent: dict[str, Innocent] = field(default_factory=dict, init=False, repr=False)
    _pages: dict[str, "PageJudge"] = field(default_factory=dict, init=False, repr=False)

    @classmethod
    def load(cls, home: Home, settings: Settings, warn: Callable[[str], None]) -> Self:
        rules, paused_until = read_rules(home)
        return cls(
            Model(read_model(home, warn), settings.starter),
            FilterLists.load(home, settings),
            UserRules(rules),
            settings.threshold,
            paused_until > time.time(),
        )

    def on_page(self, page: str) -> "PageJudge":
        """`page` is empty when it is not known."""
        if (known := self._pages.get(page)) is None:
            if len(self._pages) >= MAX_CACHED_PAGES:
                self._pages.clear()
            known = self._pages[page] = PageJudge(self, page)
        return known

    def innocent_on(self, page: str) -> Innocent:
        on_page = self.on_page(page)
        if on_page.switched_off or on_page.excused:
            return {}
        if sum(map(len, self._innocent.values())) + len(self._innocent) > MAX_REMEMBERED_URLS:
            self._innocent.clear()
        return self._innocent.setdefault(origin_of(page), {})

    def is_ad(self, url: str, page: str) -> bool:
        """Whether a link is an ad, for the assistant, which must not suggest one."""
        link = parse_url(url)
        return bool(link and (verdict := self.on_page(page).decide(link, "link")) and verdict.ad)

    def blocks_host(self, host: str) -> Verdict | None:
        """A verdict that holds for anything on this host, for traffic that the proxy cannot read."""
        root = parse_url(f"https://{host}/")
        if root is None or self.rules.allows_under(root):
            return None
        anywhere = self.on_page("")
        samples = (("/", "script"), ("/index.html", "subdocument"), ("/a/b.png", "image"))
        verdicts = [anywhere.decide(root + path, type) for path, type in samples]
        return verdicts[0] if all(verdict and verdict.ad for verdict in verdicts) else None


class PageJudge:
    def __init__(self, judge: Judge, page: str) -> None:
        parsed = parse_url(page)
        self.host = parsed.hostname if parsed else ""
        self.site = site_of(self.host)
        self._model = judge.model.for_site(self.site)
        self._threshold = judge.threshold
        self._rules = judge.rules or None
        self._lists = judge.lists if judge.lists.rule_count else None
        self.switched_off: Verdict | None = None
        """Set when the user has turned filtering off here."""
        if judge.paused:
            self.switched_off = Verdict(False, 0.0, "rule", "You have paused filtering")
        elif (rule := judge.rules.for_site(self.host)) and rule.action == "allow":
            self.switched_off = _by_rule(rule)
        excused = judge.lists.page_exception(page, self.host) if self._lists else None
        self.excused = _by_exception(excused) if excused else None

    def decide(self, url: Url, type: str) -> Verdict | None:
        """None for the usual case, in which nothing calls this URL an ad. Most links take that path."""
        if self.switched_off:
            return self.switched_off
        if self._rules and (rule := self._rules.for_url(url)):
            return _by_rule(rule)
        if self.excused:
            return self.excused
        if self._lists:
            host = url.hostname
            third_party = host != self.host and site_of(host) != self.site
            if listed := self._lists.block(url.href, host, self.host, type, third_party):
                return Verdict(True, 1.0, "list", f"Filter list rule: {listed}")
        if self._model.probability(url, type, self._threshold) <= self._threshold or url.hostname == INTERNAL_HOST:
            return None
        return self._overruled_or_learned(url, type)

    def verdict(self, url: Url, type: str) -> Verdict:
        return self.decide(url, type) or self._overruled_or_learned(url, type)._replace(ad=False)

    def _overruled_or_learned(self, url: Url, type: str) -> Verdict:
        if self._lists:
            third_party = site_of(url.hostname) != self.site
            if exception := self._lists.exception(url.href, url.hostname, self.host, type, third_party):
                return _by_exception(exception)
        found = self._model.explain(url, type)
        return Verdict(True, found.probability, found.source, found.reason)
