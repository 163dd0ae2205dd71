"""From examples to the sections of a model."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from learner.examples import CORRECTION, CRAWLED, Example
from learner.growing import Branch, grow
from learner.nodes import Forest, encode_forest
from learner.pruning import limited, published
from learner.rates import DEFAULT_RATES, RateTable, infer, set_rates
from learner.starter import networks_at
from learner.urls import site_of

AGREEING_SITES = 3


def by_domain(examples: Iterable[Example]) -> dict[str, list[Example]]:
    domains = defaultdict(list)
    for example in examples:
        if example.weight:
            domains[site_of(example.host)].append(example)
    return domains


def inferred(examples: Sequence[Example], rates: RateTable) -> Branch:
    domain = grow(examples)
    set_rates(domain, rates)
    infer(domain)
    return domain


def train(sites: Mapping[str, Sequence[Example]]) -> dict[str, bytes]:
    rates = DEFAULT_RATES
    everything = [example for examples in sites.values() for example in examples]
    corrections = by_domain(example for example in everything if example.rank == CORRECTION)
    sections = {}
    contested = set()
    shared = by_domain(example for example in everything if example.rank != CRAWLED or not example.is_own)
    for name, examples in shared.items():
        domain = inferred(examples, rates)
        if node := published(name, domain, _in_starter(examples), AGREEING_SITES):
            sections[f"shared {name}"] = encode_forest(limited({name: node}))
            if node.ad:
                contested.add(name)
    for site, seen in sites.items():
        forest: Forest = {}
        for name, examples in by_domain(seen).items():
            examples += [correction for correction in corrections.get(name, ()) if correction.site != site]
            if node := published(name, inferred(examples, rates), name in contested or _in_starter(examples)):
                forest[name] = node
        if site and forest:
            sections[f"site {site}"] = encode_forest(limited(forest))
    return sections


def _in_starter(examples: Sequence[Example]) -> bool:
    return any(networks_at(host) for host in {example.host for example in examples})
