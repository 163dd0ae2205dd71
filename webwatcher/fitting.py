"""Fitting the ranker's weights to clicks, by the likelihood of a softmax over each page's links."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from webwatcher.knowledge import Ints
from webwatcher.meaning import Floats
from webwatcher.ranker import Weights

PRIOR_STRENGTH = 3.0
SITE_STRENGTH = 10.0
MAX_LINEAR_CLICKS = 8000
"""A few dozen weights need no more."""
MIN_NETWORK_CLICKS = 3000
HIDDEN = 64
EPOCHS = 12
BATCH = 128


class Click(NamedTuple):
    features: Floats
    """The first row is the link that was clicked."""
    offsets: Floats
    """Added to the scores, so that a sample of a page's links can stand for them all."""
    weight: float
    site: str


class _Batch(NamedTuple):
    features: Floats
    offsets: Floats
    starts: Ints
    sizes: Ints
    weights: Floats

    @classmethod
    def of(cls, clicks: Sequence[Click]) -> "_Batch":
        sizes = np.array([len(click.features) for click in clicks])
        return cls(
            np.concatenate([click.features for click in clicks]),
            np.concatenate([click.offsets for click in clicks]),
            np.cumsum(sizes) - sizes,
            sizes,
            np.array([click.weight for click in clicks], np.float32),
        )

    def chances(self, scores: Floats) -> Floats:
        scores = scores + self.offsets
        odds = np.exp(scores - np.repeat(np.maximum.reduceat(scores, self.starts), self.sizes))
        chances: Floats = odds / np.repeat(np.add.reduceat(odds, self.starts), self.sizes)
        return chances

    def errors(self, chances: Floats) -> Floats:
        """The gradient of the loss by each score."""
        errors = chances * np.repeat(self.weights, self.sizes)
        errors[self.starts] -= self.weights
        return errors


def fit(clicks: Sequence[Click]) -> Weights:
    """`clicks` come in random order."""
    weights = Weights.untrained()
    if not clicks:
        return weights
    weights = weights._replace(linear=weights.linear + _correction(clicks, weights, PRIOR_STRENGTH))
    if len(clicks) >= MIN_NETWORK_CLICKS:
        weights = _with_network(clicks, weights)
    by_site: dict[str, list[Click]] = {}
    for click in clicks:
        by_site.setdefault(click.site, []).append(click)
    if len(by_site) == 1:
        return weights
    corrections = [_correction(some, weights, SITE_STRENGTH) for some in by_site.values()]
    return weights._replace(sites=np.array(list(by_site)), site_linear=np.array(corrections))


def _correction(clicks: Sequence[Click], weights: Weights, strength: float) -> Floats:
    """The most probable change to the linear weights, under a normal prior around none. Newton's method."""
    batch = _Batch.of(clicks[:MAX_LINEAR_CLICKS])
    features, base = batch.features, weights.scores(batch.features)

    def loss(change: Floats) -> float:
        clicked = batch.chances(base + features @ change)[batch.starts]
        return float(strength / 2 * change @ change - batch.weights @ np.log(clicked + 1e-30))

    change = np.zeros_like(weights.linear)
    for _ in range(12):
        chances = batch.chances(base + features @ change)
        means = np.add.reduceat(features * chances[:, None], batch.starts)
        spread = features - np.repeat(means, batch.sizes, axis=0)
        curvature = spread.T @ (spread * (chances * np.repeat(batch.weights, batch.sizes))[:, None])
        gradient = batch.errors(chances) @ features + strength * change
        step = np.linalg.solve(curvature + strength * np.eye(len(change)), gradient).astype(np.float32)
        before = loss(change)
        while np.abs(step).max() > 1e-3 and loss(change - step) > before:
            step /= 2
        change -= step
        if np.abs(step).max() < 1e-2:
            break
    return change


def _with_network(clicks: Sequence[Click], weights: Weights) -> Weights:
    """One hidden layer beside the linear weights, trained with Adam on standardised features."""
    random = np.random.default_rng(0)
    sample = _Batch.of(clicks[:MIN_NETWORK_CLICKS]).features
    mean, varies = sample.mean(axis=0), sample.std(axis=0) > 1e-4
    scale = varies / (sample.std(axis=0) + np.float32(0.05))  # what no tour showed keeps its prior weight
    hidden = (random.normal(size=(len(mean), HIDDEN)) / np.sqrt(len(mean))).astype(np.float32)
    bias, output = np.zeros((2, HIDDEN), np.float32)
    linear = np.zeros_like(mean)
    batches = [_Batch.of(clicks[start : start + BATCH]) for start in range(0, len(clicks), BATCH)]
    bases = [weights.scores(batch.features) for batch in batches]
    order = np.concatenate([random.permutation(len(batches)) for _ in range(EPOCHS)])
    adam = _Adam([hidden, bias, output, linear])
    for step, index in enumerate(order):
        batch = batches[index]
        inputs = (batch.features - mean) * scale
        active = np.maximum(inputs @ hidden + bias, 0)
        errors = batch.errors(batch.chances(bases[index] + inputs @ linear + active @ output)) / BATCH
        back = (active > 0) * errors[:, None]
        gradients = (inputs.T @ back * output, back.sum(axis=0) * output, errors @ active, errors @ inputs)
        adam.step(gradients, rate=0.01 * (1 - step / len(order)))
    hidden *= scale[:, None]
    return weights._replace(
        linear=weights.linear + linear * scale, hidden=hidden, hidden_bias=bias - mean @ hidden, output=output
    )


class _Adam:
    DECAY = 0.1

    def __init__(self, parameters: Sequence[Floats]) -> None:
        self.state = [(values, np.zeros_like(values), np.zeros_like(values)) for values in parameters]
        self.steps = 0

    def step(self, gradients: Iterable[Floats], rate: float) -> None:
        self.steps += 1
        for (values, mean, square), gradient in zip(self.state, gradients, strict=True):
            mean += 0.1 * (gradient - mean)
            square += 0.01 * (gradient**2 - square)
            direction = mean / (1 - 0.9**self.steps) / (np.sqrt(square / (1 - 0.99**self.steps)) + 1e-8)
            values -= rate * (direction + self.DECAY * values)
