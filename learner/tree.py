"""The Bayesian tree of Shih and Karger, "Learning Classes Correlated to a Hierarchy" (2003), in log space.

Equation numbers are the paper's. Its pets: someone likes two dogs, and dislikes two cats and a fish.

>>> pets = Tree(Rates(forward=0.1, backward=0.1))
>>> for path in (["dogs", "corgi"], ["dogs", "collie"]):
...     pets.observe(path, CERTAIN)
>>> for path in (["cats", "manx"], ["cats", "siamese"], ["fish"]):
...     pets.observe(path, -CERTAIN)
>>> round(pets.probability(["dogs", "poodle"]), 2), round(pets.probability(["cats", "persian"]), 2)
(0.83, 0.11)
"""

from collections.abc import Iterator, Sequence
from math import exp, log, log1p
from typing import NamedTuple

CERTAIN = 50.0
"""Evidence that leaves no doubt within the precision of a float."""


class Rates(NamedTuple):
    forward: float
    """θ: the chance that a child is an ad when its parent is not (equation 1)."""
    backward: float
    """φ: the chance that a child is not an ad when its parent is (equation 2)."""

    @property
    def stationary(self) -> float:
        return self.forward / (self.forward + self.backward)

    def inherited(self, parent: float) -> float:
        """The probability of a child with no evidence of its own."""
        return parent * (1 - self.backward) + (1 - parent) * self.forward


class Vertex:
    """A node and the edge above it."""

    __slots__ = ("children", "evidence", "log_p0", "log_p1", "posterior", "rates")

    def __init__(self, rates: Rates, evidence: float = 0.0) -> None:
        self.rates = rates
        self.children: dict[str, Vertex] = {}
        self.evidence = evidence
        """What was seen at this very node, as log p(seen | ad) / p(seen | ok)."""
        self.log_p0, self.log_p1 = _likelihoods(evidence)
        """log p(evidence in this subtree | this node is ok, is an ad) (equation 3)."""
        self.posterior = 0.0

    def contribution(self) -> tuple[float, float]:
        return _contribution(self.rates, self.log_p0, self.log_p1)

    def given_evidence(self) -> Rates:
        """This edge's mutation rates once the evidence below it is known."""
        (forward, backward), ad = self.rates, sigmoid(self.log_p1 - self.log_p0)
        ok = sigmoid(self.log_p0 - self.log_p1)
        return Rates(
            forward * ad / (forward * ad + (1 - forward) * ok),
            backward * ok / (backward * ok + (1 - backward) * ad),
        )


def sigmoid(log_odds: float) -> float:
    return 1 / (1 + exp(-log_odds)) if log_odds > -700 else 0.0


def logit(probability: float) -> float:
    return log(probability / (1 - probability))


def _likelihoods(evidence: float) -> tuple[float, float]:
    """Scaled so that the likelier state has 1, which makes `CERTAIN` the paper's labelled node."""
    return (-evidence, 0.0) if evidence > 0 else (0.0, evidence)


def _contribution(rates: Rates, log_p0: float, log_p1: float) -> tuple[float, float]:
    """One child's factors in equations 6 and 7. With no evidence below it, both are 1."""
    forward, backward = rates
    scale = max(log_p0, log_p1)
    p0, p1 = exp(log_p0 - scale), exp(log_p1 - scale)
    return scale + log(p0 * (1 - forward) + p1 * forward), scale + log(p0 * backward + p1 * (1 - backward))


def pass_up(vertex: Vertex) -> None:
    """The full pass from the leaves (equations 6 and 7)."""
    log_p0, log_p1 = _likelihoods(vertex.evidence)
    for child in vertex.children.values():
        if child.children:
            pass_up(child)
        factor0, factor1 = child.contribution()
        log_p0 += factor0
        log_p1 += factor1
    vertex.log_p0, vertex.log_p1 = log_p0, log_p1


def pass_down(vertex: Vertex, parent: float) -> None:
    """After `pass_up`: the posterior of every node, given that of the first one's parent."""
    vertex.posterior = vertex.given_evidence().inherited(parent)
    for child in vertex.children.values():
        pass_down(child, vertex.posterior)


class Tree:
    """The paper's learner: one pair of rates, and updates and queries in time proportional to depth."""

    def __init__(self, rates: Rates) -> None:
        self.rates = rates
        self.root = Vertex(rates)

    def log_evidence(self) -> float:
        return self._at_root(self.root.log_p0, self.root.log_p1)

    def observe(self, path: Sequence[str], evidence: float) -> None:
        """Add evidence at a node, which may be new. Its negative takes it away again."""
        chain = [self.root]
        for step in path:
            chain.append(chain[-1].children.setdefault(step, Vertex(self.rates)))
        old, new = _likelihoods(chain[-1].evidence), _likelihoods(chain[-1].evidence + evidence)
        chain[-1].evidence += evidence
        for vertex, log_p0, log_p1 in list(_updated(chain, new[0] - old[0], new[1] - old[1])):
            vertex.log_p0, vertex.log_p1 = log_p0, log_p1

    def probability(self, path: Sequence[str]) -> float:
        """p(this node is an ad | all evidence) (equation 10). The node may be new."""
        chain = [self.root]
        for step in path:
            chain.append(chain[-1].children.get(step) or Vertex(self.rates))
        *_, (_, log_p0, log_p1) = _updated(chain, float("-inf"), 0.0)
        return exp(self._at_root(log_p0, log_p1) - self.log_evidence())

    def _at_root(self, log_p0: float, log_p1: float) -> float:
        """Equations 8 and 9."""
        prior = self.rates.stationary
        low, high = sorted((log_p0 + log(1 - prior), log_p1 + log(prior)))
        return high + log1p(exp(low - high))


def _updated(chain: list[Vertex], change0: float, change1: float) -> Iterator[tuple[Vertex, float, float]]:
    """Equations 11 and 12: from the last node up, multiply in the new contribution and divide out the old."""
    for vertex in reversed(chain):
        log_p0, log_p1 = vertex.log_p0 + change0, vertex.log_p1 + change1
        yield vertex, log_p0, log_p1
        old, new = vertex.contribution(), _contribution(vertex.rates, log_p0, log_p1)
        change0, change1 = new[0] - old[0], new[1] - old[1]
