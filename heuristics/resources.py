"""Labels for what a page loads: images, scripts, styles and frames.

Redirect says little about these, so they take their labels from the links around them and from their places.
"""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field

from heuristics.addresses import Address
from heuristics.filter_lists import FilterLists
from heuristics.known_hosts import PAGE_PARTS, PAY_PER_CLICK
from heuristics.page_items import Item
from heuristics.redirect import listed
from heuristics.signs import AD_WORDS, BANNER_SIZES, Finding, SiteLink

_LIBRARY = re.compile(r"jquery|bootstrap|react|angular|\bvue\b|polyfill|modernizr|lazy|recaptcha", re.I)
_LIBRARY_FOLDER = re.compile(r"/(libs?|vendor|embed|player|widgets?|comments|maps?)\b", re.I)
# Sites have editorial banners and promotions of their own.
_SURE_AD_WORDS = AD_WORDS - {"banner", "banners", "promo", "promos", "sponsor", "adv", "aff"}
_PICTURES = ("image", "media")
_FOR_WANT_OF_SIGNS = 0.5
_NO_GROUNDS = Finding("unknown", "markup", "nothing tells what it is")


@dataclass
class Resource:
    """One URL of one type, with every appearance that it makes on the site."""

    address: Address
    type: str
    page: str
    appearances: list[Item] = field(default_factory=list)

    @property
    def is_banner_sized(self) -> bool:
        return any(item.size in BANNER_SIZES for item in self.appearances)


class ResourceLabeller:
    def __init__(self, site: str, links: dict[str, SiteLink], findings: dict[str, Finding], lists: FilterLists) -> None:
        self._site = site
        self._findings = findings
        self._lists = lists
        servers: defaultdict[str, set[str]] = defaultdict(set)
        for url, link in links.items():
            finding = findings[url]
            # A sponsored link may lead straight to a shop or a video site, which is no ad server.
            counts_clicks = finding.source == "redirect" or link.address.written_destination
            if finding.label == "ok" or counts_clicks or link.is_first_party or link.address.words & AD_WORDS:
                servers[self._server(link.address, link.page)].add(finding.label)
        self._ad_servers = {server for server, labels in servers.items() if labels - {"unknown"} == {"ad"}}

    def _server(self, address: Address, page: str) -> str:
        """A host, or on the page's own host a top folder."""
        if address.host != Address(page).host:
            return address.host
        return address.branch if len(address.segments) > 1 and "*" not in address.branch else address.subtree

    def label(self, resources: list[Resource], known: dict[str, Finding]) -> list[Finding]:
        """`known` holds what was learned by looking inside frames and by watching scripts."""
        findings = [
            listed(self._lists, resource.address.url, resource.page, resource.type)
            or known.get(resource.address.url)
            or self._label(resource)
            for resource in resources
        ]
        return self._protect_neighbours(resources, findings)

    def _label(self, resource: Resource) -> Finding:
        address = resource.address
        is_own = address.site == self._site
        around = {
            self._findings[item.link.url].label if item.link and item.link.url in self._findings else None
            for item in resource.appearances
        }
        if around == {"ad"} and address.host not in PAGE_PARTS:
            return Finding("ad", "redirect", "the creative inside an ad link")
        if address.host in PAY_PER_CLICK:
            return Finding("ad", "markup", "a known pay-per-click host")
        if "ok" in around:
            return Finding("ok", "markup", "inside a link that is no ad")
        if resource.type in ("stylesheet", "font") or address.host in PAGE_PARTS:
            return Finding("ok", "markup", "a part of the page's design")
        words = address.words if is_own else address.without_query.words | address.host_words
        on_ad_server = self._server(address, resource.page) in self._ad_servers
        is_library = _LIBRARY.search(address.path) or (on_ad_server and _LIBRARY_FOLDER.search(address.path))
        if is_library and resource.type not in _PICTURES and not words & AD_WORDS:
            return Finding("ok", "markup", "a library or a player")
        if all(item.place.slot == "ad" for item in resource.appearances):
            # On a site of classified ads, the photographs are in such slots too.
            if resource.type not in _PICTURES or resource.is_banner_sized or words & AD_WORDS:
                return Finding("ad", "markup", "in an ad slot")
            return _NO_GROUNDS
        if on_ad_server:
            return Finding("ad", "redirect", "from the server of the site's ad links")
        if words & _SURE_AD_WORDS and (resource.is_banner_sized or not (is_own or resource.type in _PICTURES)):
            return Finding("ad", "markup", "an ad word in its address")
        if words & AD_WORDS or resource.is_banner_sized or any(item.link for item in resource.appearances):
            return _NO_GROUNDS
        if is_own:
            return Finding("ok", "markup", "the site's own, with no sign of an ad", _FOR_WANT_OF_SIGNS)
        sizes = [max(item.size) for item in resource.appearances if item.size]
        is_beacon = min(sizes) <= 2 if sizes else bool(address.query and not address.extension)
        if resource.type in _PICTURES and not is_beacon:
            return Finding("ok", "markup", "a picture with no sign of an ad", _FOR_WANT_OF_SIGNS)
        return _NO_GROUNDS

    def _protect_neighbours(self, resources: list[Resource], findings: list[Finding]) -> list[Finding]:
        """Keep the tree from spreading an ad's label over the innocent things that lie beside it."""
        pairs = list(zip(resources, findings, strict=True))
        counts = Counter((_folder(resource.address), finding.label) for resource, finding in pairs)
        stems = {
            (_folder(resource.address), _stem(resource.address)) for resource, finding in pairs if finding.label == "ok"
        }
        listed_sites = {resource.address.site for resource, finding in pairs if finding.source == "list"}
        protected = []
        for resource, finding in pairs:
            folder = _folder(resource.address)
            stem = _stem(resource.address)
            stands_apart = stem and (folder, stem) not in stems and counts[folder, "ok"] >= 2 * counts[folder, "ad"]
            is_shared = counts[folder, "ok"] and not stands_apart
            if finding.label == "ad" and finding.source != "list" and is_shared and resource.type in _PICTURES:
                # Such a creative still goes, with the link around it.
                finding = Finding("unknown", "markup", "a creative in a folder of the site's own pictures")
            elif finding is _NO_GROUNDS and resource.address.site in listed_sites:
                finding = Finding("ok", "list", "the lists block its neighbours and pass it")
            protected.append(finding)
        return protected


def _stem(address: Address) -> str:
    """The word that starts a file's name, as in `banner-12.png`."""
    found = re.match(r"[a-z]{2,}(?=[-_])|[a-f]*[g-z][a-z]*(?=\d+\.)", address.path.rpartition("/")[2].lower())
    return found[0] if found else ""


def _folder(address: Address) -> str:
    return address.subtree if address.extension in ("", "php") else address.host + address.path.rpartition("/")[0]
