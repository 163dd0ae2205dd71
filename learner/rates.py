"""Mutation rates by depth, fitted from data, and for single edges (the paper's section 2.5)."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from enum import IntEnum

from learner.growing import Branch, Level
from learner.nodes import Node
from learner.shape import names_ads
from learner.steps import HOST_END
from learner.tree import Rates, pass_down, pass_up


class Role(IntEnum):
    """What a domain is to the pages that name it."""

    OWN = 0
    LINKED = 1
    LOADED = 2


type EdgeKind = tuple[Role, Level, bool]
"""The last part says whether the labels below the edge fork, or all go the same way."""
type RateTable = dict[EdgeKind, Rates]

# By level. A mutation is likeliest where the labels fork, so a few of them condemn only what they have in common.
_FORWARD = (0.005, 0.005, 0.002, 0.03, 0.02, 0.04, 0.002)
_WITHOUT_A_FORK = 0.05
_BACKWARD = 0.02
DEFAULT_RATES: RateTable = {
    (role, level, forks): Rates(_FORWARD[level] * (1 if forks else _WITHOUT_A_FORK), _BACKWARD)
    for role in Role
    for level in Level
    for forks in (True, False)
}

NEVER = Rates(1e-300, 1 - 1e-9)
"""The edge into a site's own root: however many ads it carries, the site is not one."""

_NAMED_FOR_ADS = 0.1
"""The least forward rate into a step such as `/ads` or `adserver.`."""

# These serve sign-in, payment, captchas or everyone's files. Ads in some of their folders never condemn the rest.
_PLATFORMS = re.compile(
    r"google\.[a-z.]+|amazon\.[a-z.]+|yandex\.[a-z.]+|yahoo\.[a-z.]+|(googleapis|gstatic|googleusercontent|youtube|ytimg"
    r"|facebook|fbcdn|instagram|twitter|twimg|x|linkedin|reddit|tiktok|microsoft|msn|bing|live|apple|paypal|stripe|baidu"
    r"|qq|vk|yimg|media-amazon|amazonaws|cloudflare|jsdelivr|unpkg|github|wp|wordpress|shopify|imgur|vimeo|ebay)"
    r"\.(com|net)|mail\.ru"
)

FIT_ROUNDS = 6
MIN_OK_DOMAINS_TO_FIT = 50
_PRIOR_EDGES = 50
_HIGHEST_RATE = 0.2


def role_of(domain: Branch) -> Role:
    ads = [example for example in domain.examples if example.weight > 0] or domain.examples
    if all(example.is_own for example in ads):
        return Role.OWN
    return Role.LINKED if all(example.is_link for example in ads) else Role.LOADED


def _kind(role: Role, branch: Branch) -> EdgeKind:
    return role, branch.level, len(branch.children) != 1 or next(iter(branch.children))[0] == "#"


def set_rates(name: str, domain: Branch, table: RateTable) -> None:
    role = role_of(domain)
    is_a_site = role == Role.OWN or bool(_PLATFORMS.fullmatch(name))
    stack = [(name, domain)]
    while stack:
        step, branch = stack.pop()
        branch.rates = rates = table[_kind(role, branch)]
        if is_a_site and branch.level <= Level.HOST and _is_the_site(branch, domain):
            branch.rates = NEVER
        elif branch.ad and not branch.ok and branch.level < Level.URL and names_ads(step):
            branch.rates = Rates(max(rates.forward, _NAMED_FOR_ADS), rates.backward)
        stack += branch.children.items()


def _is_the_site(branch: Branch, domain: Branch) -> bool:
    is_root = branch is domain or branch is domain.children.get(HOST_END)
    return is_root or any(
        example.host == example.page_host or example.host.startswith(("cdn", "static.", "assets."))
        for example in branch.examples
    )


def borrow_rates(branch: Branch, elsewhere: Node, parent_is_ad: bool = False) -> None:
    """Per-edge priors: where the tree of all sites mutates, this site's is expected to."""
    if elsewhere.ad + elsewhere.ok < branch.ad + branch.ok + 2:
        return  # nothing but this site's own labels, which must not count twice
    if branch.rates is not NEVER and (branch.level == Level.DOMAIN or elsewhere.is_ad != parent_is_ad):
        prior = min(0.95, max(0.001, elsewhere.posterior))
        branch.rates = Rates(prior, 1 - prior)
    for step, child in branch.children.items():
        if step in elsewhere.children:
            borrow_rates(child, elsewhere.children[step], elsewhere.is_ad)


def infer(domain: Branch) -> None:
    """Every node's posterior. The root above all domains is never an ad."""
    pass_up(domain)
    pass_down(domain, 0.0)


def _edges(domain: Branch) -> Iterator[tuple[Branch | None, Branch]]:
    stack: list[tuple[Branch | None, Branch]] = [(None, domain)]
    while stack:
        yield (edge := stack.pop())
        stack += [(edge[1], child) for child in edge[1].children.values()]


def fit_rates(domains: Sequence[Branch]) -> RateTable:
    """Expectation-maximisation: each rate becomes the expected share of its kind of edge that mutated."""
    # That can be read only from a fair sample of the web, in which most domains are innocent.
    roles = list(zip(domains, map(role_of, domains), strict=True))
    innocent = Counter(role for domain, role in roles if not domain.ad)
    guilty = Counter(role for domain, role in roles if not domain.ok)
    roles = [each for each in roles if innocent[each[1]] >= max(MIN_OK_DOMAINS_TO_FIT, guilty[each[1]])]
    edges = [(_kind(role, edge[1]), *edge) for domain, role in roles for edge in _edges(domain)]
    table = DEFAULT_RATES
    for _ in range(FIT_ROUNDS):
        for kind, _, branch in edges:
            branch.rates = table[kind]
        for domain, _ in roles:
            infer(domain)
        counts: dict[EdgeKind, list[float]] = defaultdict(lambda: [0.0] * 4)
        for kind, parent, branch in edges:
            above = parent.posterior if parent else 0.0
            forward, backward = branch.given_evidence()
            count = counts[kind]
            count[0] += (1 - above) * forward
            count[1] += 1 - above
            count[2] += above * backward
            count[3] += above
        table = {
            kind: Rates(_smoothed(counts[kind][:2], rates.forward), _smoothed(counts[kind][2:], rates.backward))
            for kind, rates in DEFAULT_RATES.items()
        }
    return table


def _smoothed(count: list[float], default: float) -> float:
    mutations, edges = count
    return min(_HIGHEST_RATE, (mutations + _PRIOR_EDGES * default) / (edges + _PRIOR_EDGES))
