"""Learning the weights of `shape` by logistic regression."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from learner.examples import AGREEING_SITES, CORRECTION, CRAWLED, Example
from learner.shape import BIAS, PARTS, Weights, bias_words, host_words, path_words, query_words

MIN_AD_DOMAINS = 5
MIN_OK_DOMAINS = 10
MIN_DOMAINS_PER_WORD = 3
MAX_EXAMPLES_PER_DOMAIN = 40
MAX_DOMAINS = 10_000

MIN_OK_TO_AD = 8
"""Labels that are mostly ads must not teach that the web is."""

_PENALTY = 1.0
_FAMILY_SCALE = 1.7

type _Feature = tuple[str, str]


def _features(example: Example) -> list[_Feature]:
    words = (host_words(example.host), path_words(example.path), query_words(example.query))
    return [
        *((BIAS, word) for word in bias_words(example.type, example.is_own)),
        *((part, word) for part, found in zip(PARTS, words, strict=True) for word in sorted(found)),
    ]


def _sample[Item](items: Sequence[Item], limit: int) -> Sequence[Item]:
    return items[:: -(-len(items) // limit) or 1]


def fit_shape(domains: Iterable[Sequence[Example]]) -> Weights | None:
    """None while the labels are too few to say anything about strangers."""
    ads, oks = [], []
    for examples in domains:
        usable = [example for example in examples if example.rank != CORRECTION]
        if group := [example for example in usable if example.weight > 0]:
            ads.append(_sample(group, MAX_EXAMPLES_PER_DOMAIN))
        if group := [example for example in usable if example.weight < 0]:
            oks.append(_sample(group, MAX_EXAMPLES_PER_DOMAIN))
    if len(ads) < MIN_AD_DOMAINS or len(oks) < MIN_OK_DOMAINS:
        return None

    # Each domain has one vote, because the question is what the next domain will look like.
    rows, votes = [], []
    domains_with: Counter[_Feature] = Counter()
    voters: dict[_Feature, set[str]] = defaultdict(set)
    imported = set()
    for sample in _sample(ads + oks, MAX_DOMAINS):
        features = list(map(_features, sample))
        rows += features
        votes += [example.weight / len(sample) for example in sample]
        domains_with.update({feature for row in features for feature in row})
        for example, row in zip(sample, features, strict=True):
            if example.weight > 0 and example.rank != CRAWLED:
                imported.update(row)
            elif example.weight > 0:
                for feature in row:
                    voters[feature].add(example.site)
    known = sorted(feature for feature, count in domains_with.items() if count >= MIN_DOMAINS_PER_WORD)
    # The three-site rule: a word counts against a stranger only when that many sites agree.
    may_accuse = [
        feature[0] != BIAS and (feature in imported or len(voters[feature]) >= AGREEING_SITES) for feature in known
    ]
    weights: dict[str, dict[str, float]] = {part: {} for part in (BIAS, *PARTS)}
    for (part, word), weight in zip(known, _regress(rows, votes, known, may_accuse), strict=True):
        if abs(weight) >= 0.02:
            weights[part][word] = round(weight, 2)
    return weights


def _regress(
    rows: list[list[_Feature]], votes: list[float], known: list[_Feature], may_accuse: list[bool]
) -> list[float]:
    import numpy as np
    from scipy.optimize import minimize
    from scipy.sparse import csr_array
    from scipy.special import expit

    column = {feature: index for index, feature in enumerate(known)}
    columns = [[column[feature] for feature in row if feature in column] for row in rows]
    starts = np.cumsum([0, *map(len, columns)])
    matrix = csr_array(
        (np.ones(starts[-1]), [index for row in columns for index in row], starts), (len(rows), len(known))
    )
    is_ad, weight = np.array(votes) > 0, np.abs(votes)
    weight[is_ad] *= min(1.0, weight[~is_ad].sum() / weight[is_ad].sum() / MIN_OK_TO_AD)
    penalty = np.array(
        [
            0.01 if (part, word) == (BIAS, "any") else _PENALTY / _FAMILY_SCALE**2 if " " in word else _PENALTY
            for part, word in known
        ]
    )

    def loss(weights: "np.ndarray") -> tuple[float, "np.ndarray"]:
        scores = matrix @ weights
        value = (weight * (np.logaddexp(0, scores) - is_ad * scores)).sum() + (penalty * weights**2).sum() / 2
        return value, matrix.T @ (weight * (expit(scores) - is_ad)) + penalty * weights

    bounds = [(None, None if accuses else 0) for accuses in may_accuse]
    fitted = minimize(loss, np.zeros(len(known)), jac=True, bounds=bounds, options={"maxiter": 150})
    return list(map(float, fitted.x))
