"""Growing one domain's tree from its examples."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from enum import IntEnum
from functools import lru_cache
from math import log

from learner.examples import CORRECTION, CRAWLED, Example
from learner.nodes import CORRECTED, HAS_STEMS, LINK_ADS, MERGED, REQUEST_ADS, USERS_ADS
from learner.steps import HOST_END, host_steps, last_step, parameters, path_steps, stem_step
from learner.tree import CERTAIN, Rates, Vertex

LABEL_EVIDENCE = log(100_000)
"""The log-likelihood ratio of one fresh, full-strength label. Softer and older ones get their share of it."""

MAX_ROUTING_KEYS = 3

_host_steps = lru_cache(maxsize=16384)(host_steps)
_UNSET = Rates(0.5, 0.5)

type _Walker = tuple[list[str], Example]


class Level(IntEnum):
    DOMAIN = 0
    SUBDOMAIN = 1
    HOST = 2
    FOLDER = 3
    PATH = 4
    QUERY = 5
    URL = 6


class Branch(Vertex):
    """A vertex with the examples below it."""

    __slots__ = ("ad", "examples", "flags", "is_leaf", "level", "ok", "route")
    children: dict[str, "Branch"]  # type: ignore[assignment]

    def __init__(self, level: Level, examples: Sequence[Example], in_full: bool) -> None:
        ad = ok = 0.0
        flags = 0
        for example in examples:
            if example.weight > 0:
                ad += example.weight
                flags |= LINK_ADS if example.is_link else REQUEST_ADS
                flags |= 0 if example.rank == CRAWLED else USERS_ADS
            else:
                ok -= example.weight
            if example.rank == CORRECTION:
                flags |= CORRECTED
        self.level, self.examples, self.route = level, examples, ""
        self.ad, self.ok, self.flags = ad, ok, flags
        # A folder with no ad in it is one observation: its inner shape would decide nothing.
        self.is_leaf = level == Level.URL or (level >= Level.FOLDER and not flags and not in_full)
        super().__init__(_UNSET, self._evidence() if self.is_leaf else 0.0)

    def _evidence(self) -> float:
        if self.flags & CORRECTED:
            latest = max(self.examples, key=lambda example: (example.rank, example.time))
            return CERTAIN if latest.weight > 0 else -CERTAIN
        return LABEL_EVIDENCE * (self.ad - self.ok) / max(1.0, self.ad + self.ok)

    def is_agreed(self, is_ad: bool, sites: int) -> bool:
        """Whether enough sites, or the user, say what this node says."""
        voters = set()
        for example in self.examples:
            if (example.weight > 0) == is_ad:
                voters.add(example.site)
                if example.rank != CRAWLED or len(voters) >= sites:
                    return True
        return False


def grow(examples: Sequence[Example], in_full: bool = False) -> Branch:
    """The tree of examples that share a registrable domain. Fitting rates needs it `in_full`."""
    walkers = [(_host_steps(example.host) + path_steps(example.path), example) for example in examples]
    return _grow(Level.DOMAIN, walkers, 1, in_full)


def _grow(level: Level, walkers: list[_Walker], depth: int, in_full: bool) -> Branch:
    branch = Branch(level, [example for _, example in walkers], in_full)
    if branch.is_leaf:
        return branch
    groups: dict[str, list[_Walker]] = defaultdict(list)
    arrived = []
    for walker in walkers:
        if depth < len(walker[0]):
            groups[walker[0][depth]].append(walker)
        else:
            arrived.append(walker[1])
    below = Level.SUBDOMAIN if level < Level.HOST else Level.FOLDER if level == Level.HOST else Level.PATH
    # Below a folder of nothing but ads, there is nothing to tell apart.
    if branch.ad and (level == Level.HOST or (level > Level.HOST and branch.ok)):
        for stem, members in _numbered_siblings(groups):
            branch.children[stem] = _grow_family(below, members, depth + 1, in_full)
            branch.flags |= HAS_STEMS
    for step, group in groups.items():
        branch.children[step] = _grow(Level.HOST if step == HOST_END else below, group, depth + 1, in_full)
    if arrived:
        _grow_queries(branch, arrived, (), in_full)
    return branch


def _grow_family(level: Level, members: dict[str, list[_Walker]], depth: int, in_full: bool) -> Branch:
    walkers = [walker for group in members.values() for walker in group]
    family = Branch(level, [example for _, example in walkers], in_full)
    if family.ad and family.ok:
        # In `/story/7/visit`, it is what follows the number that tells.
        is_ad = [example.weight > 0 for example in family.examples]
        following = ["".join(steps[depth : depth + 1]) for steps, _ in walkers]
        numbers = [steps[depth - 1] for steps, _ in walkers]
        if len(set(following)) > 1 and _impurity(following, is_ad) < _impurity(numbers, is_ad):
            family = _grow(level, walkers, depth, in_full)
            family.flags |= MERGED
            return family
    if not family.is_leaf:
        family.children = {step: _grow(Level.PATH, group, depth, in_full) for step, group in members.items()}
    return family


def _numbered_siblings(groups: dict[str, list[_Walker]]) -> Iterator[tuple[str, dict[str, list[_Walker]]]]:
    """Take `/ad1` and `/ad2` out of `groups` to go under one node, so that `/ad3` is known."""
    stems = defaultdict(list)
    for step in groups:
        if stem := stem_step(step):
            stems[stem].append(step)
    for stem, steps in stems.items():
        if len(steps) > 1:
            yield stem, {step: groups.pop(step) for step in steps}


def _grow_queries(branch: Branch, examples: list[Example], used: tuple[str, ...], in_full: bool) -> None:
    leaves: dict[str, list[Example]] = defaultdict(list)
    routed: dict[str, list[Example]] = defaultdict(list)
    steps = [""] * len(examples)
    if branch.ad and len(examples) > 1 and len(used) < MAX_ROUTING_KEYS:
        queries = [parameters(example.query) for example in examples]
        branch.route = _routing_key(examples, queries, used)
        steps = _route_steps(branch.route, queries)
    for step, example in zip(steps, examples, strict=True):
        (routed[step] if step else leaves[last_step(example.query)]).append(example)
    for step, group in leaves.items():
        branch.children[step] = Branch(Level.URL, group, in_full)
    for step, group in routed.items():
        child = branch.children[step] = Branch(Level.QUERY, group, in_full)
        if not child.is_leaf:
            _grow_queries(child, group, (*used, branch.route), in_full)


def _route_steps(key: str, queries: list[dict[str, str]]) -> list[str]:
    """`?key=value` where the value recurs, `?key` for one-off values, and "" without the key."""
    counts = Counter(query.get(key) for query in queries)
    steps = {
        value: "" if value is None else f"?{key}={value}" if count > 1 else f"?{key}" for value, count in counts.items()
    }
    return [steps[query.get(key)] for query in queries]


def _routing_key(examples: list[Example], queries: list[dict[str, str]], used: tuple[str, ...]) -> str:
    """The query key that best parts ads from the rest, wherever it stands in the query."""
    counts = Counter(key for query in queries for key in query if key not in used)
    keys = [key for key, count in counts.most_common(20) if count > 1]
    is_ad = [example.weight > 0 for example in examples]
    if all(is_ad):
        # Ads alone cannot show that `?do=story` differs from `?do=ad`, so a constant word is kept as a step.
        constant = (key for key in keys if len({query.get(key) for query in queries}) == 1)
        return "" if used else next((key for key in constant if queries[0][key].isalpha()), "")
    best, least = "", _impurity([""] * len(is_ad), is_ad)
    for key in keys:
        if (impurity := _impurity(_route_steps(key, queries), is_ad)) < least:
            best, least = key, impurity
    return best


def _impurity(steps: list[str], is_ad: list[bool]) -> float:
    """Gini impurity, plus a cost for each group, so that a key which only numbers things does not win."""
    sizes, ads = Counter(steps), Counter(step for step, ad in zip(steps, is_ad, strict=True) if ad)
    return sum(ads[step] * (size - ads[step]) / size + 0.3 for step, size in sizes.items())
