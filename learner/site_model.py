"""The model as it applies on one site's pages: which evidence decides a URL, and why."""

from typing import Literal, NamedTuple

from learner import shape, starter
from learner.nodes import (
    CORRECTED,
    LINK_ADS,
    REQUEST_ADS,
    USERS_ADS,
    Node,
    descend_host,
    descend_path,
    describe,
)
from learner.sections import Sections
from learner.starter import Network
from learner.steps import HOST_END, LINK_TYPES, host_steps
from learner.tree import logit, sigmoid
from learner.urls import Url, site_of

NO_EVIDENCE = 0.01
MAX_CACHED_HOSTS = 256
MAX_AD_PATHS = 100
"""Trying more prefixes than this is slower than walking the tree."""

# Chosen by cross-validation: see docs/learning.md.
_TREE_IS_SURE = 0.9
_LEAST_PRIOR = 0.002
_USUAL_SHAPE = -2.0
_SHAPE_WEIGHT = 0.8
_STRANGERS_DOUBT = 1.0
_LINKS_DOUBT = 1.0


class Explanation(NamedTuple):
    probability: float
    source: Literal["learned", "starter"]
    reason: str


class _Host(NamedTuple):
    """All that is known about a host on one site, found once."""

    name: str
    here: list[Node]
    shared: list[Node]
    networks: list[Network]
    is_own: bool
    is_main: bool
    """The bare domain or `www`, where a company keeps its own pages."""
    has_ads: bool
    ad_paths: tuple[str, ...]
    """On the site's own hosts, how the paths start that have ad labels or starter evidence."""
    elsewhere: float
    """The most that the trees say for any other path."""
    shape_scores: dict[str, float]
    """For each type, the part of the shape's score that the path and query do not change."""


class _Finding(NamedTuple):
    probability: float
    trail: list[Node]
    is_shared: bool = False
    network: Network | None = None


_NOTHING = _Finding(NO_EVIDENCE, [])


class SiteModel:
    def __init__(self, sections: Sections, site: str, starter: bool) -> None:
        self.site = site
        self.forest = sections.forest(site)
        self._sections, self._starter = sections, starter
        self._link_shape: shape.Weights | None = sections.shape("links")
        self._hosts: dict[str, _Host] = {}

    def probability(self, url: Url, type: str, threshold: float = 0.0) -> float:
        """An answer at or below `threshold` may be only an upper bound, which is quicker to find."""
        host = self._hosts.get(url.hostname) or self._host(url.hostname)
        if type in LINK_TYPES:
            if not self.site:
                return self.explain(url, type).probability
            if not host.has_ads and (host.is_own or not self._link_shape or not url.has_search()):
                return NO_EVIDENCE
            if host.elsewhere <= threshold and not url.pathname.startswith(host.ad_paths):
                return host.elsewhere
        elif not host.has_ads and not self._weights(type):
            return NO_EVIDENCE
        path, query = url.pathname, url.search
        return self._with_shape(_find(host, path, query, type), host, path, query, type)

    def explain(self, url: Url, type: str) -> Explanation:
        host = self._hosts.get(url.hostname) or self._host(url.hostname)
        path, query = url.pathname, url.search
        finding = _find(host, path, query, type)
        probability = self._with_shape(finding, host, path, query, type)
        if finding.network:
            reason = f"{finding.network} is a well-known ad network (starter evidence, model-labelled)"
            return Explanation(probability, "starter", f"{reason}; probability {probability:.2f}")
        reason = "No learned subtree covers this address"
        if finding.trail:
            node, where = finding.trail[-1], "across sites" if finding.is_shared else f"on {self.site}"
            reason = f"{describe(finding.trail)} has {node.ad:g} ad and {node.ok:g} ok labels {where}"
            reason += ", with your correction" if node.flags & CORRECTED else ""
        if probability > finding.probability + 0.1 and (weights := self._weights(type)):
            words = shape.telling_words(weights, host.name, path, query)
            reason += f", but it has the shape of ads on other domains ({words})"
        found = Explanation(probability, "learned", f"{reason}; probability {probability:.2f}")
        own_site = site_of(host.name)
        if not self.site and type in LINK_TYPES and f"site {own_site}" in self._sections.raw:
            # An address opened from nowhere is on its own site as much as on any.
            return max(found, SiteModel(self._sections, own_site, self._starter).explain(url, type))
        return found

    def knows_as_ok(self, host: str, path: str, query: str) -> bool:
        """Whether this site's tree has the very folder, and calls it content."""
        trail = _walk((self._hosts.get(host) or self._host(host)).here, path, query)
        return bool(trail) and _is_about_the_path(trail) and trail[-1].ok > trail[-1].ad

    def _host(self, name: str) -> _Host:
        steps = host_steps(name)
        own_tree, shared_tree = self.forest.get(steps[0]), self._sections.shared_tree(steps[0])
        here = descend_host(own_tree, steps) if own_tree else []
        shared = descend_host(shared_tree, steps) if shared_tree else []
        is_own = steps[0] == self.site
        networks = starter.networks_at(name) if self._starter else []
        if is_own:  # an ad company's own site must still work
            networks = [network for network in networks if network.path or network.host != self.site]
        has_ads = bool(networks or (own_tree and own_tree.ad) or (shared_tree and shared_tree.ad))
        ad_paths, elsewhere = _bounds((here, shared), networks) if has_ads and is_own else ((), 1.0)
        if len(self._hosts) >= MAX_CACHED_HOSTS:
            self._hosts = {}
        host = _Host(name, here, shared, networks, is_own, len(steps) == 2, has_ads, ad_paths, elsewhere, {})
        self._hosts[name] = host
        return host

    def _weights(self, type: str) -> shape.Weights | None:
        return self._link_shape if type in LINK_TYPES else self._sections.shape("requests")

    def _with_shape(self, finding: _Finding, host: _Host, path: str, query: str, type: str) -> float:
        """Where a URL leaves the tree, its shape sets the chance of a mutation on that new edge."""
        probability, trail = finding.probability, finding.trail
        is_link = type in LINK_TYPES
        if probability > _TREE_IS_SURE or (is_link and (host.is_own or not query)):
            return probability
        if trail and not finding.is_shared and (host.is_own or _is_about_the_path(trail)):
            return probability  # the site's own evidence decides
        if not (weights := self._weights(type)) or (trail and trail[-1].name[0] == "#"):
            return probability
        if (score := host.shape_scores.get(type)) is None:
            score = shape.score(weights["host"], shape.host_words(host.name))
            score += shape.score(weights[shape.BIAS], shape.bias_words(type, host.is_own))
            host.shape_scores[type] = score = score - (_LINKS_DOUBT if is_link else 0.0)
        score += shape.score(weights["path"], shape.path_words(path))
        if query:
            score += shape.score(weights["query"], shape.query_words(query))
        if not trail:
            return sigmoid(score - _STRANGERS_DOUBT)
        shifted = sigmoid(logit(max(probability, _LEAST_PRIOR)) + _SHAPE_WEIGHT * (score - _USUAL_SHAPE))
        return max(shifted, probability) if probability > 0.5 else shifted


def _bounds(trails: tuple[list[Node], ...], networks: list[Network]) -> tuple[tuple[str, ...], float]:
    ad_paths, elsewhere = [network.path for network in networks], NO_EVIDENCE
    for trail in filter(None, trails):
        elsewhere = max(elsewhere, trail[-1].posterior)
        if trail[-1].name == HOST_END:
            ad_paths += [name.removesuffix("…") for name, child in trail[-1].children.items() if child.ad]
    return (tuple(ad_paths), elsewhere) if len(ad_paths) <= MAX_AD_PATHS else ((), 1.0)


def _find(host: _Host, path: str, query: str, type: str) -> _Finding:
    """The deeper of the two trees' matches decides, and the site's own on a tie."""
    here, shared = _walk(host.here, path, query), _walk(host.shared, path, query)
    is_link = type in LINK_TYPES
    finding = _NOTHING
    if here and _applies(here, host, path, is_link):
        finding = _Finding(here[-1].posterior, here)
    if len(shared) > len(finding.trail) and _applies(shared, host, path, is_link):
        is_the_users_word = shared[-1].flags & USERS_ADS and _is_close(shared, host)
        if not host.is_own or not shared[-1].ad or is_the_users_word:
            finding = _Finding(shared[-1].posterior, shared, True)
    for network in host.networks:
        if path.startswith(network.path):
            if network.section == "keep":
                break
            is_company_page = (
                is_link
                and not network.path
                and (network.section == "companies" or (host.is_main and not query) or starter.is_notice(path))
            )
            if not is_company_page and not _clears(finding.trail, host, path):
                return _Finding(starter.PROBABILITY, [], network=network)
    return finding


def _walk(trail: list[Node], path: str, query: str) -> list[Node]:
    if trail and trail[-1].children and trail[-1].name == HOST_END:
        return trail + descend_path(trail[-1], path, query)
    return trail


def _is_about_the_path(trail: list[Node]) -> bool:
    return trail[-1].name != HOST_END and trail[-1].name[0] in "/?#"


def _is_close(trail: list[Node], host: _Host) -> bool:
    """Whether the evidence is about this very folder, or this very host if that is not the main one."""
    return not host.is_main if trail[-1].name == HOST_END else trail[-1].name[0] in "/?#"


def _applies(trail: list[Node], host: _Host, path: str, is_link: bool) -> bool:
    """Ads that a domain serves say little about links to it, and paid links to it little about what it serves."""
    node = trail[-1]
    if node.posterior < 0.1 or _is_about_the_path(trail):
        return True
    if is_link and (starter.is_notice(path) or (host.is_main and path == "/")):
        return False
    return bool(node.flags & (LINK_ADS if is_link else REQUEST_ADS)) or _is_close(trail, host)


def _clears(trail: list[Node], host: _Host, path: str) -> bool:
    """Whether labels outrank the starter evidence here: one for this very address, or several beside it."""
    if not trail or trail[-1].ok <= trail[-1].ad or not _is_close(trail, host):
        return False
    node = trail[-1]
    return node.ok >= 3 or (_is_about_the_path(trail) and (not node.children or path.endswith(node.name)))
