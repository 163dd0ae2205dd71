import numpy as np
import pytest

from webwatcher import fitting
from webwatcher.features import NAMES, PRIOR
from webwatcher.fitting import Click, fit

A, B = NAMES.index("position"), NAMES.index("in_links")


def clicks(count, truth, site="a.example", seed=0):
    """Choices among six links, drawn from the softmax of `truth`."""
    random = np.random.default_rng(seed)
    for _ in range(count):
        features = np.zeros((6, len(NAMES)), np.float32)
        features[:, [A, B]] = random.normal(size=(6, 2))
        order = np.argsort(-truth(features) - random.gumbel(size=6))
        yield Click(features[order], np.zeros(6, np.float32), 1.0, site)


def test_it_recovers_the_weights_and_keeps_the_prior_where_clicks_say_nothing():
    weights = fit(list(clicks(1500, lambda x: 1.5 * x[:, A] - x[:, B])))
    assert weights.linear[[A, B]] == pytest.approx([1.5, -1], abs=0.15)
    assert np.delete(weights.linear, [A, B]) == pytest.approx(np.delete(PRIOR, [A, B]))


def test_each_site_keeps_its_own_habits():
    weights = fit([*clicks(100, lambda x: 2 * x[:, A]), *clicks(100, lambda x: -2 * x[:, A], "b.example")])
    late_link = np.eye(len(NAMES), dtype=np.float32)[[A]]
    assert weights.scores(late_link, "a.example") > 1 > weights.scores(late_link, "new.example")
    assert weights.scores(late_link, "new.example") > -1 > weights.scores(late_link, "b.example")


def test_the_network_learns_what_a_line_cannot():
    def truth(x):
        return 4 * x[:, A] * x[:, B]

    weights = fit(list(clicks(fitting.MIN_NETWORK_CLICKS, truth)))
    assert np.mean([weights.scores(click.features).argmax() == 0 for click in clicks(300, truth, seed=1)]) > 0.6
