"""Asking where links lead. A probe can count as an ad click, so a few links answer for their whole subtree."""

import threading
from collections import Counter, defaultdict
from collections.abc import Iterable

from heuristics.addresses import Address
from heuristics.hops import Fetch, Refused, Trail, follow
from heuristics.page_items import MAX_URL_CHARACTERS
from heuristics.signs import CLEAR, SiteLink
from storage.crawl_memory import Answer

PROBES_PER_SUBTREE = 3
PROBES_PER_MIXED_SUBTREE = 8
MAX_DEPARTURES_PER_BRANCH = 5
MAX_PROBES_PER_SITE = 80
MAX_PROBES_PER_THIRD_PARTY = 30
"""For one host in one run, however many sites link to it."""


class Answers:
    """What probes have found, on earlier nights and by every job of this run."""

    def __init__(self, remembered: Iterable[Answer] = ()) -> None:
        self._by_host: defaultdict[str, dict[str, Answer]] = defaultdict(dict)
        self._locks: dict[str, threading.Lock] = {}
        self._spent: Counter[tuple[str, str]] = Counter()
        for answer in remembered:
            self.add(answer)

    def add(self, answer: Answer) -> None:
        self._by_host[answer.host][answer.url] = answer

    def on(self, host: str) -> list[Answer]:
        return list(self._by_host.get(host, {}).values())

    def spend(self, host: str, purpose: str) -> bool:
        """Whether this run may make one more request of a third party."""
        self._spent[host, purpose] += 1
        return self._spent[host, purpose] <= MAX_PROBES_PER_THIRD_PARTY

    def lock(self, host: str) -> threading.Lock:
        """Held while deciding on a probe and making it, so that other jobs get the answer for nothing."""
        return self._locks.setdefault(host, threading.Lock())


def subtree_of(link: SiteLink) -> str:
    """A third party's one-word paths are codes. A site's own are separate pages."""
    address = link.address
    is_code = not link.is_first_party and len(address.segments) == 1 and not address.query
    return f"{address.host}/*" if is_code else address.subtree


class Prober:
    """One site's probes."""

    def __init__(self, fetch: Fetch, answers: Answers) -> None:
        self._fetch = fetch
        self._answers = answers
        self._failures: defaultdict[str, list[Refused]] = defaultdict(list)
        self._made = 0
        self.new_answers: list[Answer] = []
        self.refusals: dict[str, Refused] = {}

    def visit(self, link: SiteLink, fetch: Fetch) -> Trail | None:
        """Follow the link now, and keep what that shows."""
        address = link.address
        try:
            trail = follow(link.url, fetch)
        except Refused as refusal:
            self.refusals[link.url] = refusal
            self._failures[subtree_of(link)].append(refusal)
            return None
        end, leaves = (trail.leaves_to or trail.last.url)[:MAX_URL_CHARACTERS], bool(trail.leaves_to)
        answer = Answer(address.host, address.branch, subtree_of(link), link.url, link.weight >= CLEAR, leaves, end)
        self._answers.add(answer)
        self.new_answers.append(answer)
        return trail

    def probe(self, links: Iterable[SiteLink]) -> None:
        """Every subtree gets its first probe before any gets its second, the likeliest ads first."""
        turns: Counter[str] = Counter()
        queue = []
        for link in sorted(links, key=lambda link: -link.weight):
            turns[subtree_of(link)] += 1
            queue.append((turns[subtree_of(link)] - link.weight, link))
        for _, link in sorted(queue, key=lambda entry: entry[0]):
            host = link.address.host
            with self._answers.lock(host):
                if self._made >= MAX_PROBES_PER_SITE:
                    return
                if self._is_worth_asking(link) and (link.is_first_party or self._answers.spend(host, "probe")):
                    self._made += 1
                    self.visit(link, self._fetch)

    def evidence(self, link: SiteLink) -> list[Answer]:
        """The answers that speak for this link's subtree."""
        known = self._answers.on(link.address.host)
        subtree = subtree_of(link)
        near = [answer for answer in known if answer.subtree == subtree]
        if near and all(answer.leaves for answer in near):
            return near
        if near:  # a banner among stories is not answered for by the stories
            return [answer for answer in near if answer.marked == (link.weight >= CLEAR)]
        return self._departures(link.address)

    def own_answer(self, link: SiteLink) -> Answer | None:
        return next((answer for answer in self._answers.on(link.address.host) if answer.url == link.url), None)

    def failure_near(self, link: SiteLink) -> Refused | None:
        return next(iter(self._failures.get(subtree_of(link), ())), None)

    def has_given_up_on(self, link: SiteLink) -> bool:
        failures = self._failures.get(subtree_of(link), [])
        if any(failure.reason == "timed out" for failure in failures):
            return len(failures) >= 2 or not self.evidence(link)
        return len(failures) >= PROBES_PER_SUBTREE + len(self.evidence(link))

    def _departures(self, address: Address) -> list[Answer]:
        """A branch that has only ever led away, as /click/ does with a folder for each advertiser."""
        branch = [answer for answer in self._answers.on(address.host) if answer.branch == address.branch]
        is_settled = len(branch) >= MAX_DEPARTURES_PER_BRANCH and all(answer.leaves for answer in branch)
        return branch if is_settled else []

    def _is_worth_asking(self, link: SiteLink) -> bool:
        if link.url in self.refusals or self.own_answer(link) or self.has_given_up_on(link):
            return False
        evidence = self.evidence(link)
        is_mixed = len({answer.leaves for answer in evidence}) > 1
        enough = PROBES_PER_MIXED_SUBTREE if is_mixed else PROBES_PER_SUBTREE
        return len(evidence) < enough and not self._departures(link.address)
