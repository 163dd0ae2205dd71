"""Mutation rates by depth, and fitting them to data (the paper's section 2.5)."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from enum import Enum

from learner.growing import Branch, Level
from learner.nodes import Node
from learner.steps import HOST_END
from learner.tree import Rates, pass_down, pass_up


class Role(Enum):
    """What a domain is to the pages that name it. Each has its own rates."""

    OWN = "own"
    LINKED = "linked"
    LOADED = "loaded"


type RateTable = dict[tuple[Role, Level], Rates]

# Mutations are likelier deep in the tree, so a few labels condemn a folder before they condemn a host.
_FORWARD = {
    Role.OWN: (0.002, 0.004, 0.001, 0.03, 0.01, 0.04, 0.002),
    Role.LINKED: (0.002, 0.004, 0.001, 0.03, 0.01, 0.04, 0.002),
    Role.LOADED: (0.01, 0.006, 0.001, 0.03, 0.01, 0.04, 0.002),
}
_BACKWARD = 0.02
DEFAULT_RATES: RateTable = {
    (role, level): Rates(forward[level], _BACKWARD) for role, forward in _FORWARD.items() for level in Level
}

NEVER = Rates(1e-300, 1 - 1e-9)
"""The edge into a site's own root: however many ads it carries, the site is not one."""

FIT_ROUNDS = 6
MIN_OK_DOMAINS_TO_FIT = 50
PRIOR_EDGES = 50
"""The defaults weigh as much as this many edges of data."""


def role_of(domain: Branch) -> Role:
    ads = [example for example in domain.examples if example.weight > 0] or domain.examples
    if all(example.is_own for example in ads):
        return Role.OWN
    return Role.LINKED if all(example.is_link for example in ads) else Role.LOADED


def set_rates(domain: Branch, table: RateTable) -> None:
    role = role_of(domain)
    by_level = [table[role, level] for level in Level]
    for _, branch in _edges(domain):
        is_page_host = role == Role.OWN and branch.level <= Level.HOST and _serves_pages(branch)
        branch.rates = NEVER if is_page_host else by_level[branch.level]
    if role == Role.OWN:
        domain.rates = NEVER
        if main_host := domain.children.get(HOST_END):
            main_host.rates = NEVER


def _serves_pages(branch: Branch) -> bool:
    return any(example.host == example.page_host for example in branch.examples)


def borrow_rates(branch: Branch, elsewhere: Node, parent_is_ad: bool = False) -> None:
    """Per-edge priors: where the tree of all sites mutates, this site's is expected to."""
    if elsewhere.ad + elsewhere.ok < branch.ad + branch.ok + 2:
        return  # nothing but this site's own labels, which must not count twice
    if branch.level == Level.DOMAIN or elsewhere.is_ad != parent_is_ad:
        prior = min(0.95, max(0.001, elsewhere.posterior))
        branch.rates = Rates(prior, 1 - prior)
    for step, child in branch.children.items():
        if step in elsewhere.children:
            borrow_rates(child, elsewhere.children[step], elsewhere.is_ad)


def infer(domain: Branch) -> None:
    """Every node's posterior. The root above all domains is never an ad."""
    pass_up(domain)
    pass_down(domain, 0.0)


def _edges(domain: Branch) -> Iterator[tuple[float, Branch]]:
    """Each branch with its parent's posterior."""
    stack = [(0.0, domain)]
    while stack:
        yield (edge := stack.pop())
        stack += [(edge[1].posterior, child) for child in edge[1].children.values()]


def fit_rates(domains: Sequence[Branch]) -> RateTable:
    """Expectation-maximisation: each rate becomes the expected share of its edges that mutated."""
    # Where mutations lie can be read only from a fair sample of the web, in which most domains are innocent.
    innocent = Counter(role_of(domain) for domain in domains if not domain.ad)
    guilty = Counter(role_of(domain) for domain in domains if not domain.ok)
    fair = {role for role, count in innocent.items() if count >= max(MIN_OK_DOMAINS_TO_FIT, guilty[role])}
    domains = [domain for domain in domains if role_of(domain) in fair]
    table = DEFAULT_RATES
    for _ in range(FIT_ROUNDS):
        counts: dict[tuple[Role, Level], list[float]] = defaultdict(lambda: [0.0] * 4)
        for domain in domains:
            set_rates(domain, table)
            infer(domain)
            role = role_of(domain)
            for parent, branch in _edges(domain):
                if branch.rates is not NEVER:
                    forward, backward = branch.given_evidence()
                    count = counts[role, branch.level]
                    count[0] += (1 - parent) * forward
                    count[1] += 1 - parent
                    count[2] += parent * backward
                    count[3] += parent
        table = {
            key: Rates(
                _smoothed(counts[key][:2], default.forward), _smoothed(counts[key][2:], default.backward)
            )
            for key, default in DEFAULT_RATES.items()
        }
    return table


def _smoothed(count: list[float], default: float) -> float:
    mutations, edges = count
    return min(0.2, (mutations + PRIOR_EDGES * default) / (edges + PRIOR_EDGES))
