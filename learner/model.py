"""The published model: a verdict is one walk down precomputed posteriors."""

from collections.abc import Iterator
from itertools import islice

from learner.nodes import LINK_ADS, MERGED, Node, ad_subtrees, describe, trails
from learner.sections import Sections
from learner.site_model import Explanation, SiteModel
from learner.steps import ANY_ID, HOST_END

__all__ = ["Explanation", "Model", "SiteModel"]

MAX_DECODED_SITES = 48
MAX_AD_PREFIXES = 50


class Model:
    def __init__(self, data: bytes | None, starter: bool) -> None:
        self._decoder = decoder = Sections(data)
        self.sections, self.forest, self.shared_tree = decoder.raw, decoder.forest, decoder.shared_tree
        self._starter = starter
        self._sites: dict[str, SiteModel] = {}

    def for_site(self, page_site: str) -> SiteModel:
        site = self._sites.get(page_site)
        if site is None:
            if len(self._sites) >= MAX_DECODED_SITES:
                self._sites = {}
            site = self._sites[page_site] = SiteModel(self._decoder, page_site, self._starter)
        return site

    def sites(self) -> list[str]:
        return [name.removeprefix("site ") for name in self.sections if name.startswith("site ")]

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
