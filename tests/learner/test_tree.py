import itertools
import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from learner.tree import CERTAIN, Rates, Tree, Vertex, pass_down, pass_up

rates = st.builds(Rates, st.floats(0.001, 0.49), st.floats(0.001, 0.49))
paths = st.lists(st.sampled_from("ab"), max_size=3).map(tuple)
evidence = st.sampled_from([CERTAIN, -CERTAIN]) | st.floats(-6, 6)
observations = st.dictionaries(paths, evidence, max_size=4)


def enumerated(rates_of, root_prior, seen, query):
    """p(evidence) and p(query is an ad | evidence), summed over every colouring of the tree."""
    nodes = sorted({path[:end] for path in [*seen, query] for end in range(len(path) + 1)})
    total = as_ad = 0.0
    for colours in itertools.product((0, 1), repeat=len(nodes)):
        is_ad = dict(zip(nodes, colours, strict=True))
        joint = 1.0
        for node in nodes:
            forward, backward = rates_of(node)
            chance = root_prior if not node else 1 - backward if is_ad[node[:-1]] else forward
            joint *= chance if is_ad[node] else 1 - chance
            if (ratio := seen.get(node, 0)) and (ratio > 0) != is_ad[node]:
                joint *= math.exp(-abs(ratio))
        total += joint
        as_ad += joint * is_ad[query]
    return total, as_ad / total


def batch(rates_of, seen):
    vertices = {(): Vertex(rates_of(()), seen.get((), 0))}
    for path in sorted({leaf[:end] for leaf in seen for end in range(1, len(leaf) + 1)}):
        vertices[path] = vertices[path[:-1]].children[path[-1]] = Vertex(rates_of(path), seen.get(path, 0))
    pass_up(vertices[()])
    return vertices


@given(rates, observations, paths)
def test_queries_match_enumeration_for_new_nodes_too(rates, seen, query):
    tree = Tree(rates)
    for path, ratio in seen.items():
        tree.observe(path, ratio)
    total, probability = enumerated(lambda _: rates, rates.stationary, seen, query)
    assert tree.log_evidence() == pytest.approx(math.log(total), abs=1e-9)
    assert tree.probability(query) == pytest.approx(probability, abs=1e-9)


@given(st.lists(rates, min_size=4, max_size=4), observations)
def test_precomputed_posteriors_match_enumeration_with_rates_by_depth(by_depth, seen):
    def rates_of(path):
        return by_depth[len(path)]

    vertices = batch(rates_of, seen)
    pass_down(vertices[()], 0.0)
    for path, vertex in vertices.items():
        assert vertex.posterior == pytest.approx(enumerated(rates_of, by_depth[0].forward, seen, path)[1], abs=1e-9)


@given(rates, st.lists(st.tuples(paths, evidence), max_size=30))
def test_incremental_updates_match_the_full_pass(rates, updates):
    tree, summed = Tree(rates), {}
    for path, ratio in updates:
        tree.observe(path, ratio)
        summed[path] = summed.get(path, 0) + ratio
    root = batch(lambda _: rates, summed)[()]
    assert (tree.root.log_p0, tree.root.log_p1) == pytest.approx((root.log_p0, root.log_p1), abs=1e-7)


@given(rates, st.integers(0, 40))
def test_without_evidence_every_depth_has_the_stationary_prior(rates, depth):
    assert Tree(rates).probability(["x"] * depth) == pytest.approx(rates.stationary)


def test_many_labels_do_not_underflow():
    tree = Tree(Rates(0.05, 0.05))
    for number in range(5000):
        tree.observe(["ads", str(number)], CERTAIN)
        tree.observe(["news", str(number)], -CERTAIN)
    assert math.exp(tree.log_evidence()) < 1e-200
    assert (tree.probability(["ads", "new"]), tree.probability(["news", "new"])) == pytest.approx((0.95, 0.05))
