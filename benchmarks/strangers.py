"""What a model removes on unrelated real pages: python -m benchmarks.strangers DATA_FOLDER

Each row counts the links, and the scripts, frames and images, that EasyList and EasyPrivacy leave alone
and the model removes. Add `-v` to see them.
"""

import gzip
import json
import random
import sys
import time
from collections import Counter
from pathlib import Path

from benchmarks.learning import as_crawled, read_requests
from heuristics.filter_lists import FilterLists, read_rules
from heuristics.hops import Response
from heuristics.page_items import parse_page
from learner.examples import examples_by_site
from learner.model import Model
from learner.sections import join_sections
from learner.training import train
from learner.urls import parse_url
from storage.labels import Label
from training_jobs.evaluate import page_site


def real_items(data: Path) -> list[Label]:
    """Everything that the saved pages link to or load, labelled by the lists and `rel=sponsored`."""
    lists = FilterLists(read_rules(path) for path in sorted((data / "lists").glob("easy*")))
    items = []
    for entry in map(json.loads, (data / "pages" / "index.jsonl").read_text().splitlines()):
        body = gzip.decompress((data / "pages" / entry["file"]).read_bytes())
        for item in parse_page(Response(entry["url"], 200, {}, body)).items:
            match = lists.match(item.url, entry["url"], item.type)
            is_ad = (match and match.blocks) or "sponsored" in item.rel
            items.append(Label(item.url, entry["url"], item.type, "ad" if is_ad else "ok", "list"))
    return items


def model_of(labels: list[Label], starter: bool = False) -> Model:
    return Model(join_sections(train(examples_by_site(labels, time.time()))), starter)


def report(name: str, model: Model, items: list[Label]) -> None:
    removed = [
        item
        for item in items
        if (url := parse_url(item.url)) and model.for_site(page_site(item)).probability(url, item.type) > 0.5
    ]
    total, gone = (Counter((item.type == "link", item.label) for item in each) for each in (items, removed))
    cells = [
        f"{kind} {gone[key]:4} of {total[key]:6,} ({gone[key] / total[key]:7.3%})"
        for kind, key in (("links", (True, "ok")), ("loads", (False, "ok")), ("listed loads", (False, "ad")))
    ]
    print(f"{name:42}", *cells, sep="  ", flush=True)
    if "-v" in sys.argv:
        wrong = {item.url.split("/")[2]: item for item in removed if item.label == "ok"}
        for item in list(wrong.values())[:25]:
            reason = model.for_site(page_site(item)).explain(parse_url(item.url), item.type).reason
            print(f"    {item.type} {item.url[:80]}  {reason[:150]}")


def main(data: Path) -> None:
    items, requests = real_items(data), read_requests(data)
    labels = [label for _, label in requests]
    report("starter evidence", Model(None, starter=True), items)
    report("all requests, imported", model_of(labels), items)
    report("their ads alone, imported", model_of([each for each in labels if each.label == "ad"]), items)
    for count in (5, 30):
        chosen = random.Random(count).sample(sorted({site for site, each in requests if each.label == "ad"}), count)
        few = [label for site, label in requests if site in chosen]
        report(f"{count} sites' requests, imported", model_of(few), items)
        report(f"{count} sites' requests, crawled", model_of(as_crawled(few)), items)
    sites = sorted(set(map(page_site, items)))
    crawled = set(sites[::2])
    report(
        "half of these pages' sites, crawled",
        model_of([item for item in items if page_site(item) in crawled]),
        [item for item in items if page_site(item) not in crawled],
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
