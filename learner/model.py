"""The published model: a verdict is one walk down precomputed posteriors."""

import json
from collections.abc import Iterator
from functools import cache, lru_cache
from itertools import islice

from learner.nodes import (
    LINK_ADS,
    MERGED,
    Forest,
    Node,
    ad_subtrees,
    decode_forest,
    describe,
    split_sections,
    trails,
)
from learner.site_model import Explanation, SiteModel
from learner.steps import ANY_ID, HOST_END

__all__ = ["Explanation", "Model", "SiteModel"]

MAX_DECODED_SITES = 48
MAX_DECODED_DOMAINS = 1024
MAX_AD_PREFIXES = 50


class Model:
    def __init__(self, data: bytes | None, starter: bool) -> None:
        self.sections = sections = split_sections(data)
        self.starter = starter
        self.shared_tree = lru_cache(MAX_DECODED_DOMAINS)(
            lambda domain: decode_forest(sections.get(f"shared {domain}")).get(domain)
        )
        self.shape = cache(lambda kind: json.loads(sections.get(f"shape {kind}", b"null")))
        self._sites: dict[str, SiteModel] = {}

    def for_site(self, page_site: str) -> SiteModel:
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
        return ad_subtrees(self.forest(site), threshold)

    def ad_prefixes(self, site: str, threshold: float) -> list[str]:
        """URL prefixes on the site's own domain under which every link is an ad."""
        own = self.for_site(site).forest.get(site)
        names = list(islice(_prefixes([own], threshold), MAX_AD_PREFIXES)) if own else []
        names += [f"www.{name}" for name in names if name.startswith(f"{site}/")]
        return [f"{scheme}://{name}" for name in names for scheme in ("https", "http")]


def _prefixes(trail: list[Node], threshold: float) -> Iterator[str]:
    node = trail[-1]
    if not node.flags & LINK_ADS or node.flags & MERGED or node.name == ANY_ID or node.name[0] in "?#":
        return  # a prefix cannot say "any number", or find a key in a query
    is_all_ads = node.name[0] == "/" and all(below[-1].posterior > threshold for below in trails({"": node}))
    if not is_all_ads:
        for child in node.children.values():
            yield from _prefixes([*trail, child], threshold)
    elif node.is_stem:
        yield from (describe(trail)[:-1] + digit for digit in "0123456789")
    else:
        yield from (describe(trail) + end for end in (("/",) if node.name == HOST_END else ("/", "?")))
