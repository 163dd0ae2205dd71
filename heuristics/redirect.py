"""Redirect: a link that goes to one site and is then sent on to a third party is an ad.

A link is labelled without a request where that can be done. The rest are probed, a few for each subtree.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable

from heuristics.addresses import Address, vocabulary
from heuristics.filter_lists import FilterLists
from heuristics.innocent import FORWARDS, Redirector, errand, excuse, is_forwarder, is_wall
from heuristics.known_hosts import COMMON_GROUND, is_pay_per_click
from heuristics.probes import Prober, subtree_of
from heuristics.signs import AD_WORDS, CLEAR, DECLARED, HINT, Finding, SiteLink, is_paid_campaign
from learner.acting_links import acts
from storage.crawl_memory import Answer

type Obstacle = Callable[[str], str | None]
"""Why a URL may not be requested, if there is a reason."""

WALLED = Finding("unknown", "redirect", "every link leads to the same page, such as a consent wall")
ACTS = Finding("unknown", "markup", "a link that acts")
_ABOUT_ADS = re.compile(
    r"ad ?choices?|^advertise\b|(why|about|report) (this|these|our) ads?\b|^privacy|^ad feedback", re.I
)
_CLICK_SERVER = AD_WORDS | vocabulary("c r go out click clicks clk ck clickthrough track tracker trk redirect")
_SHARING = vocabulary("share sharer sharing forward bookmark intent submit translate")


def listed(lists: FilterLists, url: str, page: str, type: str) -> Finding | None:
    if not lists.rule_count or not (match := lists.match(url, page, type)):
        return None
    # An exception keeps a page working. It does not say that the URL is no ad.
    return Finding("ad", "list", f"the list rule {match.rule}") if match.blocks else None


def _paid_for(link: SiteLink, reason: str) -> Finding:
    """A paid link straight to a shop is an ad here. The shop's page is none, however many sites are paid for it."""
    address = link.address
    counts_clicks = (
        address.written_destination
        or is_pay_per_click(address.host, address.path)
        or (address.without_query.words | address.host_words) & _CLICK_SERVER
    )
    return Finding("ad", "markup" if link.is_first_party or counts_clicks else "placement", reason)


class Redirect:
    """Labels one site's links."""

    def __init__(self, site: str, prober: Prober, obstacle: Obstacle, lists: FilterLists) -> None:
        self._site = site
        self._prober = prober
        self._obstacle = obstacle
        self._lists = lists

    def label(self, links: list[SiteLink]) -> dict[str, Finding]:
        subtrees: defaultdict[str, list[SiteLink]] = defaultdict(list)
        for link in links:
            subtrees[subtree_of(link)].append(link)
        findings = {}
        for siblings in subtrees.values():
            redirector = Redirector(siblings, [])
            for link in siblings:
                if finding := self._at_sight(link, redirector):
                    findings[link.url] = finding
        self._prober.probe(link for link in links if link.url not in findings)
        for siblings in subtrees.values():
            answers = {answer for link in siblings[:50] for answer in self._prober.evidence(link)}
            redirector = Redirector(siblings, sorted(answers))
            for link in siblings:
                if link.url not in findings:
                    findings[link.url] = self._from_probes(link, redirector)
            _spare_the_innocent(siblings, findings)
        if self._is_walled(links):
            for link in links:
                if link.is_first_party and not link.is_sponsored:
                    findings[link.url] = WALLED
        return findings

    def _at_sight(self, link: SiteLink, redirector: Redirector) -> Finding | None:
        address = link.address
        if finding := listed(self._lists, link.url, link.page, "link"):
            return finding
        if is_forwarder(address) and not link.is_first_party:
            return Finding("unknown", "markup", FORWARDS)
        if link.is_sponsored:
            return _paid_for(link, "marked rel=sponsored")
        if is_pay_per_click(address.host, address.path) and not address.is_home_page:
            return Finding("ad", "markup", "a known pay-per-click address")
        if link.weight >= DECLARED and _ABOUT_ADS.search(link.text):
            return Finding("unknown", "markup", "a note about the ads")
        if not link.is_first_party and link.weight >= DECLARED and address.host not in COMMON_GROUND:
            return _paid_for(link, link.with_signs("leads to a third party"))
        if acts(link.url, link.text):
            return ACTS
        if destination := address.written_destination:
            is_shared = not link.is_first_party and address.words & _SHARING and link.weight < DECLARED
            if not is_shared and destination.site not in (self._site, address.site):
                return self._by_written_destination(link, destination, redirector)
            if is_shared or (link.weight < CLEAR and not link.is_first_party):
                return Finding("ok", "markup", "shares this page, or comes back to it")
        if link.is_first_party:
            is_section = address.is_plain and len(address.segments) <= 1 and link.only_in("nav")
            if is_section and link.weight == 0 and not self._obstacle(link.url):
                return Finding("ok", "markup", "the site's own navigation")
        elif address.is_home_page or address.host in COMMON_GROUND or is_paid_campaign(address):
            # It is its own destination: a probe would only load what may be an advertiser's page.
            if link.weight < CLEAR:
                return Finding("ok", "markup", "a plain link to another site")
            reason = link.with_signs("leads straight to another site")
            is_ad = link.weight > CLEAR and is_paid_campaign(address)
            return _paid_for(link, reason) if is_ad else Finding("unknown", "markup", reason)
        return None

    def _by_written_destination(self, link: SiteLink, destination: Address, redirector: Redirector) -> Finding | None:
        ad = Finding("ad", "markup", link.with_signs(f"passes the click to {destination.site}"))
        if link.weight >= DECLARED or is_pay_per_click(destination.host, destination.path):
            return ad
        if errand(link) in ("sign-in", "payment") or destination.host in COMMON_GROUND:
            return Finding("ok", "markup", f"a wrapped link to {destination.site}")
        if destination.site in redirector.advertisers and redirector.looks_paid:
            return ad if link.weight >= CLEAR or self._obstacle(link.url) else None
        if redirector.wraps_editorial_links:
            is_ad = link.weight > CLEAR or "a banner's size" in link.signs
            return ad if is_ad else Finding("ok", "markup", f"a wrapped link to {destination.site}")
        return ad if link.weight >= CLEAR else None

    def _from_probes(self, link: SiteLink, redirector: Redirector) -> Finding:
        if refusal := self._prober.refusals.get(link.url):
            return Finding("unknown", "redirect", refusal.reason)
        if answer := self._prober.own_answer(link):
            return self._judge(link, answer, redirector)
        evidence = self._prober.evidence(link)
        if not evidence:
            failure = self._prober.failure_near(link)
            return Finding("unknown", "redirect", failure.reason if failure else "over the limit of probes")
        findings = [self._judge(link, answer, redirector) for answer in evidence]
        label, votes = Counter(finding.label for finding in findings).most_common(1)[0]
        if len({answer.leaves for answer in evidence}) > 1 or 3 * votes < 2 * len(findings):
            return Finding("unknown", "redirect", "not probed, and its neighbours disagree")
        if link.is_first_party and (obstacle := self._obstacle(link.url)):
            return Finding("unknown", "redirect", obstacle)
        finding = next(finding for finding in findings if finding.label == label)
        return (
            finding if label == "unknown" else finding._replace(reason=f"judged by a link beside it: {finding.reason}")
        )

    def _judge(self, link: SiteLink, answer: Answer, redirector: Redirector) -> Finding:
        start, end = Address(answer.url), Address(answer.end)
        if answer.leaves:
            if is_forwarder(link.address):
                return Finding("ok", "redirect", "a persistent identifier")
            ad = Finding("ad", "redirect", link.with_signs(f"redirects to {end.site}"))
            return excuse(link, answer, redirector, self._site) or ad
        if is_wall(start, end) and not errand(link):
            return Finding("unknown", "redirect", "stopped by a consent, sign-in or pay wall")
        # Ad servers often answer a robot with an empty page, and so may any link that looks like theirs.
        if link.weight >= (CLEAR + HINT if link.is_first_party else CLEAR) or (
            "an ad word in its address" in link.signs
        ):
            return Finding("unknown", "redirect", "looks paid for, but stays on its site")
        return Finding("ok", "redirect", "stays on its site")

    def _is_walled(self, links: list[SiteLink]) -> bool:
        """Whether the site's ordinary links all end at one page, on this site or another."""
        asked = [
            (link, answer)
            for link in links
            if link.is_first_party and not link.address.is_home_page
            if (answer := self._prober.own_answer(link))
        ]
        ends = Counter(Address(answer.end).endpoint for _, answer in asked if answer.end != answer.url)
        plain = sum(link.weight == 0 for link, _ in asked)
        return len(asked) >= 3 and len(ends) == 1 and ends.total() == len(asked) and 2 * plain >= len(asked)


def _spare_the_innocent(siblings: list[SiteLink], findings: dict[str, Finding]) -> None:
    """Where paid and editorial links share a subtree, too many ad labels would teach the tree to remove them all."""
    ads = [link for link in siblings if findings[link.url].label == "ad"]
    unknown = sum(findings[link.url].label == "unknown" and not link.looks_paid for link in siblings)
    wrapped = sum(findings[link.url].label == "ok" and bool(link.address.written_destination) for link in siblings)
    if wrapped:
        # Each advertiser's first link, then each one's second: the tree tells them apart by destination.
        turns: Counter[str] = Counter()
        order = {}
        for link in ads:
            destination = link.address.written_destination or link.address
            order[link.url] = turns[destination.site]
            turns[destination.site] += 1
        surplus = sorted(ads, key=lambda link: order[link.url])[wrapped:]
    else:
        surplus = ads if unknown > 2 * len(ads) else []
    for link in surplus:
        findings[link.url] = Finding("unknown", "markup", "paid for, but among links that may not be")
