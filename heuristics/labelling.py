"""All the labellers, run over the pages of one site."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from heuristics.addresses import Address
from heuristics.filter_lists import FilterLists
from heuristics.hops import site_of_url
from heuristics.known_hosts import PAGE_PARTS
from heuristics.page_items import Item, ParsedPage
from heuristics.probes import Prober
from heuristics.redirect import Obstacle, Redirect
from heuristics.resources import Resource, ResourceLabeller
from heuristics.signs import AD_WORDS, Finding, site_links
from storage.labels import Label

_LONGEST_AD_FRAME_TEXT = 300


def label_site(pages: Sequence[ParsedPage], prober: Prober, obstacle: Obstacle, lists: FilterLists) -> list[Label]:
    """One label for each URL and type on the pages, which are all of one site. Readers' links get none."""
    site = site_of_url(pages[0].url)
    items = [(page.url, item) for page in pages for item in _with_frames(page) if not item.by_a_reader]
    links = site_links(site, items)
    findings = Redirect(site, prober, obstacle, lists).label(list(links.values()))

    resources: dict[tuple[str, str], Resource] = {}
    for page, item in items:
        if item.type != "link":
            if (key := (item.url, item.type)) not in resources:
                resources[key] = Resource(Address(item.url), item.type, page)
            resources[key].appearances.append(item)
    known = _frames(pages, findings)
    known |= _scripts(site, [item for _, item in items], findings | known)
    loaded = list(resources.values())
    loaded_findings = ResourceLabeller(site, links, findings, lists).label(loaded, known)

    return [
        *(Label(url, link.page, "link", *findings[url]) for url, link in links.items()),
        *(
            Label(resource.address.url, resource.page, resource.type, *finding)
            for resource, finding in zip(loaded, loaded_findings, strict=True)
        ),
    ]


def _with_frames(page: ParsedPage) -> Iterator[Item]:
    yield from page.items
    for frame in page.frames.values():
        yield from frame.items


def _frames(pages: Sequence[ParsedPage], findings: dict[str, Finding]) -> dict[str, Finding]:
    """A frame that holds little but ad links is an ad, and so are its neighbours that nobody opened."""
    opened: dict[str, Finding] = {}
    for page in pages:
        for url, frame in page.frames.items():
            labels = [findings[item.url].label for item in frame.items if item.url in findings]
            is_brief = len(frame.text) <= _LONGEST_AD_FRAME_TEXT
            if is_brief and labels and 2 * labels.count("ad") >= len(labels):
                opened[url] = Finding("ad", "redirect", "a frame that holds only ads")
            elif not is_brief or (labels and set(labels) == {"ok"}):
                opened[url] = Finding("ok", "markup", "a frame with content of its own")
    by_subtree: defaultdict[str, set[Finding]] = defaultdict(set)
    for url, finding in opened.items():
        by_subtree[Address(url).subtree].add(finding)
    unopened = {
        item.url: next(iter(agreed))
        for page in pages
        for item in page.items
        if item.type == "subdocument" and len(agreed := by_subtree[Address(item.url).subtree]) == 1
    }
    return unopened | opened


def _scripts(site: str, items: list[Item], findings: dict[str, Finding]) -> dict[str, Finding]:
    """A script that inserts ads and no other link or frame is an ad."""
    inserted: defaultdict[str, set[str]] = defaultdict(set)
    for item in items:
        if item.inserted_by and item.url in findings:
            inserted[item.inserted_by].add(findings[item.url].label)
    scripts = {}
    for url, labels in inserted.items():
        address = Address(url)
        if "ok" in labels:
            scripts[url] = Finding("ok", "markup", "a script that inserts content")
        # The site's own script may do other work that cannot be seen here.
        elif "ad" in labels and address.host not in PAGE_PARTS and (address.site != site or address.words & AD_WORDS):
            scripts[url] = Finding("ad", "redirect", "a script that inserts only ads")
    return scripts
