"""The labels behind one node of a site's tree."""

from learner.nodes import Forest, Node, descend_host, descend_path
from learner.steps import HOST_END, host_steps
from learner.urls import parse_url
from storage.home import Home
from storage.labels import Label, labels_on_site

MAX_LABELS_READ = 2000
MAX_LABELS_SHOWN = 20


def _passes(forest: Forest, address: str, node: Node) -> bool:
    url = parse_url(address)
    steps = host_steps(url.hostname) if url else [""]
    if url is None or steps[0] not in forest:
        return False
    trail = descend_host(forest[steps[0]], steps)
    if trail[-1].name == HOST_END:
        trail += descend_path(trail[-1], url.pathname, url.search)
    return any(each is node for each in trail)


def evidence(home: Home, site: str, forest: Forest, node: Node) -> list[Label]:
    """Some of each kind, so that the rarer one shows too: corrections first, and then the newest."""
    labels = [label for label in labels_on_site(home, site, MAX_LABELS_READ) if _passes(forest, label.url, node)]
    labels.sort(key=lambda label: (label.source != "user", -label.time))
    ads, others = ([label for label in labels if label.label == kind] for kind in ("ad", "ok"))
    ads = ads[: max(MAX_LABELS_SHOWN // 2, MAX_LABELS_SHOWN - len(others))]
    return (ads + others)[:MAX_LABELS_SHOWN]
