"""From examples to the sections of a model."""

import json
import zlib
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from learner.examples import AGREEING_SITES, CORRECTION, CRAWLED, Example
from learner.growing import Branch, grow
from learner.nodes import Forest, Node
from learner.pruning import limited, published
from learner.rates import DEFAULT_RATES, RateTable, borrow_rates, fit_rates, infer, set_rates
from learner.sections import encode_forest
from learner.shape_fitting import fit_shape
from learner.starter import networks_at
from learner.urls import site_of

MAX_FITTING_EXAMPLES = 15_000
MAX_FITTING_EXAMPLES_PER_DOMAIN = 40

type Domains = dict[str, list[Example]]


class Recipe(NamedTuple):
    """The extensions of the paper's model. A benchmark turns each off to measure what it is worth."""

    fitted_rates: bool = True
    edge_priors: bool = True
    shared_tree: bool = True
    shape: bool = True


EVERYTHING = Recipe()


def by_domain(examples: Iterable[Example]) -> Domains:
    domains = defaultdict(list)
    for example in examples:
        if example.weight:
            domains[site_of(example.host)].append(example)
    return domains


def train(sites: Mapping[str, Sequence[Example]], recipe: Recipe = EVERYTHING) -> dict[str, bytes]:
    domains = by_domain(example for examples in sites.values() for example in examples if example.is_shareable)
    rates = fit_rates(_fitting_sample(domains)) if recipe.fitted_rates else DEFAULT_RATES
    shared = _shared_forest(domains, rates) if recipe.shared_tree else {}
    sections = {f"shared {name}": encode_forest({name: node}) for name, node in shared.items()}
    corrections = by_domain(
        example for examples in sites.values() for example in examples if example.rank == CORRECTION
    )
    for site, examples in sites.items():
        if site and (forest := site_forest(site, examples, corrections, shared, rates, recipe.edge_priors)):
            sections[f"site {site}"] = encode_forest(forest)
    for kind, is_link in (("links", True), ("requests", False)) if recipe.shape else ():
        groups = ([example for example in group if example.is_link == is_link] for group in domains.values())
        if weights := fit_shape(groups):
            sections[f"shape {kind}"] = json.dumps(weights).encode()
    return sections


def _fitting_sample(domains: Domains) -> list[Branch]:
    sample, size = [], 0
    for name in sorted(domains, key=lambda name: zlib.crc32(name.encode())):
        examples = domains[name][:: len(domains[name]) // MAX_FITTING_EXAMPLES_PER_DOMAIN + 1]
        sample.append(grow(examples, in_full=True))
        if (size := size + len(examples)) > MAX_FITTING_EXAMPLES:
            break
    return sample


def _shared_forest(domains: Domains, rates: RateTable) -> Forest:
    forest: Forest = {}
    for name, seen in domains.items():
        examples = [example for example in seen if example.rank != CRAWLED or example.site != name]
        is_the_users = any(example.rank != CRAWLED for example in examples)
        if is_the_users or len({example.site for example in examples}) >= AGREEING_SITES:
            domain = _inferred(name, examples, rates, None)
            if node := published(name, domain, _in_starter(examples), AGREEING_SITES):
                forest |= limited({name: node})
    return forest


def site_forest(
    site: str,
    seen: Iterable[Example],
    corrections: Domains,
    shared: Forest,
    rates: RateTable = DEFAULT_RATES,
    edge_priors: bool = True,
) -> Forest:
    forest = {}
    for name, examples in by_domain(seen).items():
        examples += [correction for correction in corrections.get(name, ()) if correction.site != site]
        elsewhere = shared.get(name)
        domain = _inferred(name, examples, rates, elsewhere if edge_priors and name != site else None)
        if node := published(name, domain, bool(elsewhere and elsewhere.ad) or _in_starter(examples)):
            forest[name] = node
    return limited(forest)


def _inferred(name: str, examples: Sequence[Example], rates: RateTable, elsewhere: Node | None) -> Branch:
    domain = grow(examples)
    # Fitted rates may let one label speak for a whole domain. One click on "This is an ad" must not.
    only_corrected = all(example.rank == CORRECTION for example in examples if example.weight > 0)
    set_rates(name, domain, DEFAULT_RATES if only_corrected else rates)
    if elsewhere:
        borrow_rates(domain, elsewhere)
    infer(domain)
    return domain


def _in_starter(examples: Sequence[Example]) -> bool:
    return any(networks_at(host) for host in {example.host for example in examples})
