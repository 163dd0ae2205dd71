"""The recorded requests, as labels to train on and as page loads to replay."""

import random
import subprocess
import sys
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

from benchmarks.peers.proxies import Lab
from learner.urls import parse_url, site_of
from storage.records import read_records, write_records

TRAINED_SITES = 1000
REPLAYED_SITES = 60

_DESTINATIONS = {
    "script": "script",
    "image": "image",
    "stylesheet": "style",
    "font": "font",
    "subdocument": "iframe",
}


class Replayed(NamedTuple):
    host: str
    path: str
    destination: str


def _stand_in(host: str) -> str:
    """The recorded hosts are never requested. Each gets a name under one wildcard certificate."""
    return f"h{host.replace('.', '-').replace('_', '-')[-60:]}.replay.example"


def train(lab: Lab, data: Path) -> None:
    """On every recorded label, and more sites' worth until there are a thousand."""
    records = [record for _, record in read_records(data / "requests.jsonl.gz")]
    sites = {site_of(url.hostname) for record in records if (url := parse_url(record["page"]))}
    pages = ["https://localhost/", *(f"https://site{n}.example/" for n in range(TRAINED_SITES - len(sites)))]
    for page in pages:
        for n in range(40):
            records.append({"url": f"{page}promo/click/{n}", "page": page, "type": "link", "label": "ad"})
            records.append({"url": f"{page}news/{n % 5}/story-{n}", "page": page, "type": "link", "label": "ok"})
    write_records(labels := lab.folder / "labels.jsonl", records)
    subprocess.run(lab.adprune("import", "labels", labels), env=lab.environment, stdout=sys.stderr, check=True)


def page_loads(data: Path) -> tuple[dict[str, list[Replayed]], list[str]]:
    """Each page's requests, and the hosts that served nothing but ads."""
    by_page: dict[str, list[Replayed]] = defaultdict(list)
    labels: dict[str, set[str]] = defaultdict(set)
    for _, record in read_records(data / "requests.jsonl.gz"):
        if (url := parse_url(record["url"])) and (page := parse_url(record["page"])):
            host = _stand_in(url.hostname)
            labels[host].add(record["label"])
            path = (url.pathname + url.search)[:4000]
            by_page[_stand_in(page.hostname)].append(Replayed(host, path, _DESTINATIONS.get(record["type"], "empty")))
    ad_hosts = {host for host, seen in labels.items() if seen == {"ad"}} - by_page.keys()
    chosen = random.Random(7).sample(sorted(by_page), REPLAYED_SITES)
    return {page: by_page[page] for page in chosen}, sorted(ad_hosts)
