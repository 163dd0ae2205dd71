"""Redirect's guards: the ways in which a link leaves for a third party and is no ad.

Each yields to signs of payment, some sooner than others. In doubt they keep the link.
"""

import re
from dataclasses import dataclass
from functools import cached_property
from urllib.parse import unquote

from heuristics.addresses import Address, vocabulary
from heuristics.known_hosts import COMMON_GROUND, FORWARDERS, is_pay_per_click
from heuristics.signs import CLEAR, COUNTER_WORDS, DECLARED, Finding, SiteLink, is_paid_campaign
from storage.crawl_memory import Answer

_SIGN_IN = vocabulary("""
    login logon signin signup register sso oauth oidc openid saml auth authorize authenticate account accounts
    myaccount idp samlrequest clientid redirecturi
""")
_PAYMENT = vocabulary("pay payment payments checkout billing donate donation subscribe subscription membership")
_DOWNLOAD = vocabulary("download downloads dl files file attachment attachments releases mirror mirrors")
_ERRANDS = {"sign-in": _SIGN_IN, "payment": _PAYMENT, "download": _DOWNLOAD}
_ERRAND_TEXTS = {
    "sign-in": re.compile(r"((sign|log)[ -]?(in|on)|continue)( (with|using) .*)?|register|(my|your) account", re.I),
    "payment": re.compile(r"donate.*|subscribe|check ?out|pay( (now|online|with .*|(your|my) .*))?", re.I),
    "download": re.compile(r"download(?!.*\b(free|app|now)\b).*", re.I),
}
FILE_EXTENSIONS = vocabulary("""
    zip gz tgz bz2 xz zst 7z rar tar exe msi dmg pkg deb rpm apk appimage iso img bin whl jar pdf epub csv xls
    xlsx doc docx ppt pptx odt mp3 m4a ogg flac mp4 mkv webm jpg jpeg png gif webp svg ics torrent
""")
_SURE_WALL = vocabulary("consent collectconsent cookiewall gdpr cmp paywall captcha agegate")
# An advertiser's landing page may be called any of these too.
_WALL = (
    _SURE_WALL | _SIGN_IN | vocabulary("cookie cookies wall gate subscribe challenge blocked unavailable maintenance")
)
_RESOLVER_NAMES = vocabulary("doi hdl handle purl resolver permalink")
_PERSISTENT_ID = re.compile(r"/10\.\d{4,9}/|/ark:|/urn:|/(doi|hdl|handle|purl)/")
_EXIT_WORDS = vocabulary("out outbound outgoing external ext exit leave leaving away link links source cite")
_REDIRECTOR_WORDS = COUNTER_WORDS | vocabulary("go goto out redirect redir rd jump visit hop away r c l t")
_SHORT_CODE = re.compile(r"/[\w-]{1,14}/?")
_MANY_SOURCES = 6
FORWARDS = "a shortener or resolver, which passes on anybody's links"


@dataclass
class Redirector:
    """The links of one subtree on one site, and what probes found there."""

    links: list[SiteLink]
    answers: list[Answer]

    @cached_property
    def looks_paid(self) -> bool:
        return 3 * sum(link.looks_paid for link in self.links) >= len(self.links)

    @cached_property
    def destinations(self) -> list[Address]:
        return [Address(answer.end) for answer in self.answers if answer.leaves]

    @property
    def fans_out(self) -> bool:
        return len({destination.site for destination in self.destinations}) > 1

    @cached_property
    def _is_named_as_an_exit(self) -> bool:
        return bool(self.links[0].address.without_query.words & _EXIT_WORDS)

    @cached_property
    def advertisers(self) -> set[str]:
        """The sites that its paid links spell out. Through `/out`, a bare picture may be a photo credit."""
        return {
            link.address.written_destination.site
            for link in self.links
            if link.address.written_destination and link.looks_paid
            if link.is_sponsored or link.weight >= CLEAR or not self._is_named_as_an_exit
        }

    @cached_property
    def wraps_editorial_links(self) -> bool:
        """For a subtree whose links spell out their destinations."""
        plain = [link for link in self.links if not link.looks_paid]
        if plain and self._is_named_as_an_exit:
            return True
        if any(link.weight == 0 and (link.in_running_text or not self.looks_paid) for link in plain):
            return True
        cited = (link.address.written_destination for link in self.links if link.in_running_text)
        return len({destination.site for destination in cited if destination}) >= _MANY_SOURCES

    @cached_property
    def forwards_editorial_links(self) -> bool:
        """For an opaque one: a shortener, or a site's own counter of its citations."""
        if self.looks_paid:
            return False
        first = self.links[0]
        address = first.address
        if not first.is_first_party and not address.query and _SHORT_CODE.fullmatch(address.path):
            return True
        if 2 * sum(link.in_running_text for link in self.links) <= len(self.links):
            return False
        documents = sum(destination.reads_like_a_document for destination in self.destinations)
        return self._is_named_as_an_exit or (self.fans_out and 2 * documents > len(self.destinations))


def is_forwarder(address: Address) -> bool:
    """A well-known shortener, or a resolver of persistent identifiers."""
    return address.host in FORWARDERS or bool(
        address.host_words & _RESOLVER_NAMES or _PERSISTENT_ID.search(address.path)
    )


def is_wall(start: Address, end: Address, surely: bool = False) -> bool:
    """Whether a request ended at a page that asks for consent, money or a sign-in first."""
    if start.endpoint == end.endpoint:
        return False
    comes_back = len(start.path) > 1 and start.path in unquote(unquote(end.query))
    named = end.words if start.site == end.site else end.words | end.host_words
    return comes_back or bool((named - start.words) & (_SURE_WALL if surely else _WALL))


def errand(link: SiteLink) -> str | None:
    """What the link itself says that it is for."""
    if link.address.extension in FILE_EXTENSIONS or any(item.is_download for item in link.appearances):
        return "download"
    for name, words in _ERRANDS.items():
        if link.address.words & words or (link.weight < CLEAR and _ERRAND_TEXTS[name].fullmatch(link.text)):
            return name
    return None


def excuse(link: SiteLink, answer: Answer, redirector: Redirector, site: str) -> Finding | None:
    """Why this link is no ad, if it leaves as `answer` did. None when nothing excuses it."""
    start, end = Address(answer.url), Address(answer.end)
    if end.site == site:
        return _ok("leads back to this site")
    is_walled = is_wall(start, end, surely=link.looks_paid or redirector.fans_out)
    if link.weight >= DECLARED and not is_walled:
        return None
    has_ad_word = "an ad word in its address" in link.signs
    if not has_ad_word and (purpose := errand(link)):
        return _ok(f"a {purpose} link")
    if is_pay_per_click(end.host, end.path):
        return None
    if is_walled:
        return Finding("unknown", "redirect", f"stopped by a consent, sign-in or pay wall at {end.host}")
    if end.extension in FILE_EXTENSIONS and not (has_ad_word or (redirector.looks_paid and redirector.fans_out)):
        return _ok(f"a download from {end.host}")
    if not has_ad_word and (move := _same_page_elsewhere(start, end)) and link.weight <= CLEAR:
        return _ok(move)
    if is_paid_campaign(end):
        return None
    if redirector.forwards_editorial_links:
        if link.is_first_party:
            return _ok("the site's own wrapper for outbound links")
        return Finding("unknown", "redirect", FORWARDS)
    if link.weight >= CLEAR or (redirector.looks_paid and len(redirector.links) > 1):
        return None
    if end.host in COMMON_GROUND or (end.words | end.host_words) & (_PAYMENT | _DOWNLOAD | {"cdn"}):
        return _ok(f"leads to a profile, a payment or a download at {end.host}")
    if _has_moved(link, start, end, redirector):
        return _ok(f"a page that has moved to {end.host}")
    return None


def _ok(reason: str) -> Finding:
    return Finding("ok", "redirect", reason)


def _same_page_elsewhere(start: Address, end: Address) -> str | None:
    if start.words & _REDIRECTOR_WORDS:
        return None
    kept = end.segments[-len(start.segments) :] if re.search("[a-z]{3}", start.path) else end.segments
    if start.segments and kept == start.segments:
        return f"the same page, moved to {end.host}"
    if start.site.partition(".")[0] == end.site.partition(".")[0]:
        return f"its owner's other domain, {end.site}"
    return None


def _has_moved(link: SiteLink, start: Address, end: Address, redirector: Redirector) -> bool:
    """A click counter's address is an id, and its subtree leads all over the web. A moved page has a name."""
    if start.words & _REDIRECTOR_WORDS and len(start.segments) + len(start.fields) > 1:
        return False
    if len(start.segments) <= 1 and start.is_plain and (link.is_first_party or not redirector.fans_out):
        return not start.words & COUNTER_WORDS or link.only_in("nav")
    if redirector.fans_out:
        return False
    name = start.site.partition(".")[0]
    keeps_name = len(name) >= 4 and name in (*re.split(r"[.-]", end.host), *end.segments[:1])
    is_named = start.is_plain and (len(redirector.links) <= 2 or not link.is_first_party)
    return keeps_name or start.reads_like_a_document or (is_named and not link.is_only_a_picture)
