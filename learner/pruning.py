"""From a grown tree to the published one: calibrated, and without the nodes that decide nothing."""

import heapq
from itertools import count

from learner.growing import Branch, Level
from learner.nodes import CORRECTED, Forest, Node, trails
from learner.rates import NEVER

MAX_NODES_PER_SITE = 5000

_STAYS_THE_SAME = 0.98
_POSTERIOR_WEIGHT = 1.0
_UNSURE = 0.45


def probability(branch: Branch) -> float:
    """The chance that a new URL below this branch is an ad.

    A posterior is the chance that the branch *tends* to ads, so a folder that is 60% ads has one near 1.
    Where labels disagree, it is therefore only a prior for the share of the branch's children that are ads.
    """
    if branch.level == Level.URL:
        return branch.posterior
    inherited = branch.posterior * _STAYS_THE_SAME
    if not (branch.ad and branch.ok) or branch.rates is NEVER:
        return inherited
    ads, children = inherited * _POSTERIOR_WEIGHT, _POSTERIOR_WEIGHT
    for child in branch.children.values():
        labels = max(1.0, child.ad + child.ok)
        ads += child.ad / labels
        children += (child.ad + child.ok) / labels
    if branch.route and branch.examples[0].is_own:
        inherited = 0.0  # a site that routes by query has more pages behind this path than were seen
    # A share alone convicts nobody: one folder of ads beside one of photos says little about a third.
    return min(ads / children, max(inherited, _UNSURE))


def published(name: str, branch: Branch, is_contested: bool, agreeing_sites: int = 0) -> Node | None:
    """`is_contested`: other evidence calls part of this domain an ad, so every ok folder has a say."""
    chance = probability(branch)
    is_agreed = (
        not agreeing_sites
        or branch.is_agreed(True, agreeing_sites)
        or (chance <= 0.5 and branch.is_agreed(False, agreeing_sites))
    )
    children = {}
    for step, child in branch.children.items():
        node = published(step, child, is_contested, agreeing_sites)
        if node and (node.children or _has_a_say(child, node, chance if is_agreed else 0.0, is_contested)):
            children[step] = node
    if not (is_agreed or children):
        return None
    chance = round(chance, 4) if is_agreed else 0.0
    return Node(name, chance, _rounded(branch.ad), _rounded(branch.ok), branch.flags, branch.route, children)


def _rounded(labels: float) -> float:
    return round(labels) if labels > 10 or labels.is_integer() else round(labels, 2)


def _has_a_say(branch: Branch, node: Node, parent: float, is_contested: bool) -> bool:
    if branch.level < Level.FOLDER or node.flags & CORRECTED or (is_contested and not branch.ad):
        return True
    if branch.level == Level.FOLDER and (branch.ad or branch.ok >= 2):
        return True
    return abs(node.posterior - parent) > 0.05


def limited(forest: Forest) -> Forest:
    """At most `MAX_NODES_PER_SITE` nodes: corrections first, then the most evidence."""
    if sum(1 for _ in trails(forest)) <= MAX_NODES_PER_SITE:
        return forest
    kept: set[int] = set()
    order = count()
    waiting: list[tuple[bool, float, int, Node]] = []
    children = forest
    while len(kept) < MAX_NODES_PER_SITE:
        for node in children.values():
            heapq.heappush(waiting, (not node.flags & CORRECTED, -node.ad - node.ok, -next(order), node))
        node = heapq.heappop(waiting)[-1]
        kept.add(id(node))
        children = node.children
    return _only(forest, kept)


def _only(forest: Forest, kept: set[int]) -> Forest:
    nodes = {}
    for name, node in forest.items():
        if id(node) in kept:
            # A subtree that loses one of its exceptions can no longer be trusted as an ad.
            is_safe = all(child.is_ad or id(child) in kept for child in node.children.values())
            posterior = node.posterior if is_safe or not node.is_ad else 0.0
            nodes[name] = node._replace(posterior=posterior, children=_only(node.children, kept))
    return nodes
