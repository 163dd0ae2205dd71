"""The published model: a verdict is one walk down precomputed posteriors."""

from functools import lru_cache
from typing import Literal, NamedTuple

from learner import starter
from learner.nodes import (
    CORRECTED,
    LINK_ADS,
    REQUEST_ADS,
    Forest,
    Node,
    decode_forest,
    descend_host,
    descend_path,
    describe,
    split_sections,
    trails,
)
from learner.starter import Network
from learner.steps import HOST_END, host_steps
from learner.urls import Url, site_of

NO_EVIDENCE = 0.01

MAX_DECODED_SITES = 48
MAX_DECODED_DOMAINS = 1024
MAX_CACHED_HOSTS = 256
MAX_AD_PREFIXES = 50


class Explanation(NamedTuple):
    probability: float
    source: Literal["learned", "starter"]
    reason: str


class _Host(NamedTuple):
    """All that is known about a host on one site, found once."""

    here: list[Node]
    shared: list[Node]
    networks: list[Network]
    is_own: bool
    is_main: bool
    """The bare domain or `www`, where a company keeps its own pages."""
    has_ads: bool


class _Finding(NamedTuple):
    probability: float
    trail: list[Node]
    is_shared: bool = False
    network: Network | None = None


_NOTHING = _Finding(NO_EVIDENCE, [])


class Model:
    def __init__(self, data: bytes | None, starter: bool) -> None:
        self.sections = sections = split_sections(data)
        self.starter = starter
        self.shared_tree = lru_cache(MAX_DECODED_DOMAINS)(
            lambda domain: decode_forest(sections.get(f"shared {domain}")).get(domain)
        )
        self._sites: dict[str, SiteModel] = {}

    def for_site(self, page_site: str) -> "SiteModel":
        site = self._sites.get(page_site)
        if site is None:
            if len(self._sites) >= MAX_DECODED_SITES:
                self._sites = {}
            site = self._sites[page_site] = SiteModel(self, page_site)
        return site

    def sites(self) -> list[str]:
        return [name.removeprefix("site ") for name in self.sections if name.startswith("site ")]

    def forest(self, site: str) -> Forest:
        return decode_forest(self.sections.get(f"site {site}"))

    def tree(self, site: str) -> Node:
        """All that was learned on a site, under one root."""
        forest = self.forest(site)
        ad, ok = sum(node.ad for node in forest.values()), sum(node.ok for node in forest.values())
        return Node(site, 0.0, ad, ok, 0, "", forest)

    def ad_subtrees(self, site: str, threshold: float) -> list[str]:
        """The topmost subtrees that are ads on a site, those with the most evidence first."""
        found = [
            trail
            for trail in trails(self.forest(site))
            if trail[-1].posterior > threshold and all(node.posterior <= threshold for node in trail[:-1])
        ]
        return [describe(trail) for trail in sorted(found, key=lambda trail: -trail[-1].ad)]

    def ad_prefixes(self, site: str, threshold: float) -> list[str]:
        """URL prefixes on the site's own domain under which every link is an ad."""
        own = self.for_site(site).forest.get(site)
        prefixes: list[str] = []
        for trail in trails({site: own} if own else {}):
            node = trail[-1]
            if node.name[0] != "/" or not node.flags & LINK_ADS:
                continue
            if all(below[-1].posterior > threshold for below in trails({"": node})):
                name = describe(trail)
                if name.endswith("…"):
                    names = [name[:-1] + digit for digit in "0123456789"]
                else:
                    names = [f"{name}/"] if node.name == HOST_END else [f"{name}/", f"{name}?"]
                prefixes += [name for name in names if not name.startswith(tuple(prefixes))]
            if len(prefixes) >= MAX_AD_PREFIXES:
                break
        prefixes += [f"www.{name}" for name in prefixes if name.startswith(f"{site}/")]
        return [f"{scheme}://{name}" for name in prefixes for scheme in ("https", "http")]


class SiteModel:
    """The model as it applies on one site's pages."""

    def __init__(self, model: Model, site: str) -> None:
        self.site = site
        self.forest = model.forest(site)
        self._shared_tree, self._starter = model.shared_tree, model.starter
        self._hosts: dict[str, _Host] = {}

    def probability(self, url: Url, type: str) -> float:
        host = self._hosts.get(url.hostname) or self._host(url.hostname)
        if type == "link" and not host.has_ads:
            return NO_EVIDENCE
        return self._find(host, url, type).probability

    def explain(self, url: Url, type: str) -> Explanation:
        probability, trail, is_shared, network = self._find(self._host(url.hostname), url, type)
        if network:
            reason = f"{network} is a well-known ad network (starter evidence, model-labelled)"
        elif trail:
            where = "across sites" if is_shared else f"on {self.site}"
            yours = ", with your correction" if trail[-1].flags & CORRECTED else ""
            reason = (
                f"{describe(trail)} has {trail[-1].ad:g} ad and {trail[-1].ok:g} ok labels {where}{yours}"
            )
        else:
            reason = "nothing learned marks this address as an ad"
        source: Literal["learned", "starter"] = "starter" if network else "learned"
        return Explanation(probability, source, f"{reason}; probability {probability:.2f}")

    def _host(self, name: str) -> _Host:
        steps = host_steps(name)
        here, shared = (
            descend_host(domain, steps) if domain else []
            for domain in (self.forest.get(steps[0]), self._shared_tree(steps[0]))
        )
        is_own = steps[0] == self.site
        networks = starter.networks_at(name) if self._starter else []
        # An ad company's own site must still work.
        networks = [network for network in networks if not is_own or str(network) != site_of(network.host)]
        has_ads = bool(networks) or any(trail and trail[0].ad for trail in (here, shared))
        if len(self._hosts) >= MAX_CACHED_HOSTS:
            self._hosts = {}
        host = self._hosts[name] = _Host(here, shared, networks, is_own, len(steps) == 2, has_ads)
        return host

    def _find(self, host: _Host, url: Url, type: str) -> _Finding:
        path, query, is_link = url.pathname, url.search, type == "link"
        trail, shared = _walk(host.here, path, query), _walk(host.shared, path, query)
        is_shared = len(shared) > len(trail)
        if is_shared:
            trail = shared
        finding = _NOTHING
        if trail:
            node = trail[-1]
            is_foreign = not node.flags & (LINK_ADS if is_link else REQUEST_ADS) or (
                is_shared and host.is_own
            )
            if not (node.ad and is_foreign) or _is_close(trail, host):
                finding = _Finding(node.posterior, trail, is_shared)
        for network in host.networks:
            if (network.covers_links or not is_link) and path.startswith(network.path):
                if not (trail and trail[-1].ok > trail[-1].ad and _is_close(trail, host)):
                    finding = _Finding(starter.PROBABILITY, [], network=network)
                break
        return finding


def _walk(trail: list[Node], path: str, query: str) -> list[Node]:
    if trail and trail[-1].name == HOST_END and trail[-1].children:
        return trail + descend_path(trail[-1], path, query)
    return trail


def _is_close(trail: list[Node], host: _Host) -> bool:
    """Whether the evidence is about this very folder, or this very host if that is not the main one."""
    name = trail[-1].name
    return not host.is_main if name == HOST_END else name[0] in "/?#"
