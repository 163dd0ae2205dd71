"""Checks on a new model, each of which holds one site's new tree back with a reason."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from learner.examples import CORRECTION, CRAWLED, Example
from learner.model import Model, SiteModel
from learner.sections import encode_forest, join_sections
from learner.training import site_forest
from learner.urls import parse_url

MAX_SHARE_OF_LINKS = 0.5
MIN_LINKS_TO_JUDGE = 20


def _is_ad(model: SiteModel, example: Example, threshold: float) -> bool:
    url = parse_url(example.url)
    return url is not None and model.probability(url, example.type) > threshold


def removes_too_much(site: str, examples: Sequence[Example], last: Model, threshold: float) -> str | None:
    """Why the tree that these examples give is not believable, if it is not."""
    links = [example for example in examples if example.is_link]
    if len(links) < MIN_LINKS_TO_JUDGE or not any(link.weight > 0 for link in links):
        return None
    tree = encode_forest(site_forest(site, links, corrections={}, shared={}))
    new, old = Model(join_sections({f"site {site}": tree}), starter=False).for_site(site), last.for_site(site)
    removed = [link for link in links if _is_ad(new, link, threshold)]
    if len(removed) <= MAX_SHARE_OF_LINKS * len(links):
        return None
    newly = [link for link in removed if not _is_ad(old, link, threshold)]
    if len(newly) <= MAX_SHARE_OF_LINKS * MIN_LINKS_TO_JUDGE:
        return None

    # An import may well list nothing but ads, so its share says nothing. Turning known content into ads does.
    reversed_ = sum(old.knows_as_ok(link.host, link.path, link.query) for link in newly)
    if reversed_ > MAX_SHARE_OF_LINKS * len(links):
        return f"it would remove {reversed_} of {len(links)} links that the last model knew as content"

    # Each page has ads of its own and shares its other links with the rest. A URL is stored once, so the
    # share over the whole crawl overstates the ads, and only the page with the most labels shows the true one.
    pages = Counter(link.page for link in links if link.rank == CRAWLED)
    for page, count in pages.most_common(1):
        gone = sum(link.page == page and link.rank == CRAWLED for link in removed)
        if pages.total() >= MIN_LINKS_TO_JUDGE and gone > MAX_SHARE_OF_LINKS * count:
            return f"it would remove {len(removed) / len(links):.0%} of the site's {len(links)} links"
    return None


def latest_corrections(examples: Iterable[Example]) -> list[Example]:
    corrections = sorted((each for each in examples if each.rank == CORRECTION), key=lambda each: each.time)
    return list({correction.url: correction for correction in corrections}.values())


def broken_corrections(model: Model, corrections: Iterable[Example], threshold: float) -> Iterator[tuple[str, str]]:
    """Each site on which the model goes against the user, with the reason."""
    for correction in corrections:
        is_ad = correction.weight > 0
        if _is_ad(model.for_site(correction.site), correction, threshold) != is_ad:
            said = "is an ad" if is_ad else "is not an ad"
            yield correction.site, f"it goes against your correction that {correction.url[:200]} {said}"
