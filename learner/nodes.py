"""The published form of the trees."""

from collections.abc import Iterator, Mapping
from itertools import pairwise
from typing import NamedTuple

from learner.steps import HOST_END, last_step, parameters, path_steps, stem_step

# The flags of a node.
LINK_ADS = 1
REQUEST_ADS = 2
CORRECTED = 4
HAS_STEMS = 8
USERS_ADS = 16
MERGED = 32
"""A stem whose members are not told apart: its children are the segments that follow them."""


class Node(NamedTuple):
    name: str
    """The step from its parent."""
    posterior: float
    """The probability that a URL which gets this far, and no further, is an ad."""
    ad: float
    ok: float
    """The labels in this subtree. Old and soft ones count for less than 1."""
    flags: int
    route: str
    """The query key that parts its children, if one does."""
    children: dict[str, "Node"]

    @property
    def is_ad(self) -> bool:
        return self.posterior > 0.5

    @property
    def is_stem(self) -> bool:
        """Whether its children are whole segments that start as it does."""
        return self.name[0] == "/" and self.name.endswith("…") and not self.flags & MERGED


type Forest = dict[str, Node]
"""One tree for each registrable domain."""


def descend_host(domain: Node, steps: list[str]) -> list[Node]:
    trail = [domain]
    for step in steps[1:]:
        child = trail[-1].children.get(step)
        if child is None:
            break
        trail.append(child)
    return trail


def descend_path(node: Node, path: str, query: str) -> list[Node]:
    """The nodes below a host that a URL passes through."""
    trail = []
    for step in path_steps(path):
        child = node.children.get(step)
        if child is None and node.flags & HAS_STEMS and (stem := node.children.get(stem_step(step) or "")):
            if stem.flags & MERGED:
                child = stem
            else:
                trail.append(stem)
                child = stem.children.get(step)
        if child is None:
            return trail
        trail.append(node := child)
        if not node.children:
            return trail
    values = parameters(query) if node.route else {}
    while node.route in values:
        child = node.children.get(f"?{node.route}={values[node.route]}") or node.children.get(f"?{node.route}")
        if child is None:
            return trail
        trail.append(node := child)
    if leaf := node.children.get(last_step(query)):
        trail.append(leaf)
    return trail


def describe(trail: list[Node]) -> str:
    """The subtree that a trail ends in, as people write it: `*.ads.example`, `news.example/go`."""
    host, rest, parameters_seen = trail[0].name, None, []
    for parent, node in pairwise(trail):
        if node.name == HOST_END:
            rest = ""
        elif rest is None:
            host = node.name + host
        elif node.name[0] == "#":
            return host + rest + node.name[1:]
        elif node.name[0] == "?":
            parameters_seen.append(node.name[1:])
        else:
            rest = (rest.rpartition("/")[0] if parent.is_stem else rest) + node.name
    if rest is None:
        return f"*.{host}"
    return host + rest + (f"?{'&'.join(parameters_seen)}" if parameters_seen else "")


def trails(forest: Mapping[str, Node], above: tuple[Node, ...] = ()) -> Iterator[list[Node]]:
    """Every node with its ancestors, parents first."""
    for node in forest.values():
        yield [*above, node]
        yield from trails(node.children, (*above, node))


def ad_subtrees(forest: Forest, threshold: float) -> list[str]:
    """The topmost subtrees that are ads, those with the most evidence first."""

    def topmost(nodes: Forest, above: list[Node]) -> Iterator[list[Node]]:
        for node in nodes.values():
            if node.posterior > threshold:
                yield [*above, node]
            elif node.ad:
                yield from topmost(node.children, [*above, node])

    return [describe(trail) for trail in sorted(topmost(forest, []), key=lambda trail: -trail[-1].ad)]
