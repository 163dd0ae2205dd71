"""The rewriter on the saved pages: its time, what EasyList removes, and its links beside html5lib's.

Usage: python -m benchmarks.real_pages DATA_FOLDER
"""

import statistics
import sys
import time
from collections import Counter
from dataclasses import replace
from pathlib import Path

import adblock
import html5lib

from heuristics.filter_lists import FilterLists, read_rules
from learner.model import Model
from learner.urls import parse_url
from proxy.pages.delivery import PageBody, page_inflater
from proxy.pages.hiding import Hider
from proxy.served_pages import ServedPage
from proxy.user_rules import UserRules
from proxy.verdict import Judge
from tests.proxy.pages.test_rewriter import links_by_html5lib, links_by_rewriter
from tests.real_pages import unzipped_pages

HEADERS = ((b"content-type", b"text/html"),)
CHUNK_BYTES = 65_536
ELEMENTS = {
    "a": ("href", "other"),
    "img": ("src", "image"),
    "script": ("src", "script"),
    "iframe": ("src", "subdocument"),
}


def rewrite(hider: Hider, url: str, data: bytes) -> bytes:
    inflater = page_inflater(HEADERS)
    assert inflater
    body = PageBody(ServedPage(url), HEADERS, inflater, hider.judge.on_page(url), hider, has_bar=True)
    chunks = (data[start : start + CHUNK_BYTES] for start in range(0, len(data), CHUNK_BYTES))
    return b"".join([piece for chunk in chunks for piece in body.feed(chunk)]) + body.close()


def median_ms(judge: Judge, pages: list[tuple[str, bytes]]) -> float:
    """The median of three passes, each with cold caches."""
    passes = []
    for _ in range(3):
        hider, times = Hider(replace(judge, model=Model(None, starter=True))), []
        for url, data in pages:
            start = time.thread_time()
            rewrite(hider, url, data)
            times.append(time.thread_time() - start)
        passes.append(statistics.median(times))
    return statistics.median(passes) * 1000


def elements(url: str, data: bytes) -> Counter[tuple[str, str]]:
    """By an independent parser: each element's request type and URL."""
    tree = html5lib.parse(data, transport_encoding="utf-8", namespaceHTMLElements=False)
    page = parse_url(url)
    base = next((parse_url(tag.get("href"), page) for tag in tree.iter("base") if tag.get("href")), None) or page
    return Counter(
        (type, target.href)
        for tag, (attribute, type) in ELEMENTS.items()
        for element in tree.iter(tag)
        if element.get(attribute) and (target := parse_url(element.get(attribute), base))
    )


def main(data: Path) -> None:
    pages, easylist = unzipped_pages(data), data / "lists" / "easylist-2024-10.txt"
    starter = Judge(Model(None, starter=True), FilterLists(), UserRules(), 0.5)
    listed = replace(starter, lists=FilterLists([read_rules(easylist)]))
    print(f"Median page ({statistics.median(len(page) for _, page in pages) / 1000:.0f} KB) of {len(pages)}:")
    print(f"  starter evidence     {median_ms(starter, pages):.2f} ms")
    print(f"  with EasyList too    {median_ms(listed, pages):.2f} ms", flush=True)

    rules = adblock.FilterSet()
    rules.add_filter_list(easylist.read_text())
    oracle, hider = adblock.Engine(rules), Hider(listed)
    total: Counter[str] = Counter()
    lost: Counter[str] = Counter()
    for url, page in pages:
        before = elements(url, page)
        gone = before - elements(url, rewrite(hider, url, page))
        for (type, target), count in before.items():
            is_listed = oracle.check_network_urls(target, url, type).matched
            group = (
                "elements that EasyList matches"
                if is_listed
                else "other links"
                if type == "other"
                else "other elements"
            )
            total[group] += count
            lost[group] += gone[type, target]
    for group, count in total.items():
        print(f"Removed {lost[group]:,} of {count:,} {group} ({lost[group] / count:.3%})")
    agreeing = sum(links_by_rewriter(url, page) == links_by_html5lib(url, page) for url, page in pages)
    print(f"The same links as html5lib on {agreeing} of {len(pages)} pages")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
