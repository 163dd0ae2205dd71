"""Scoring the model, the paper's tree and naive Bayes on labels that they were not trained on."""

import time
import zlib
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from math import log
from pathlib import Path
from typing import NamedTuple, Self

from learner.examples import examples_by_site
from learner.model import Model
from learner.sections import join_sections
from learner.steps import host_steps, path_steps
from learner.training import EVERYTHING, Recipe, train
from learner.tree import CERTAIN, Rates, Tree, sigmoid
from learner.urls import parse_url, site_of
from storage.errors import UserError
from storage.home import Home
from storage.labels import Label, read_labels
from storage.settings import Settings
from training_jobs.label_files import read_label_file

PAPER_RATES = Rates(forward=0.05, backward=0.05)

type Classifier = Callable[[Label], float]
"""The probability that a label's URL is an ad. It does not look at the answer."""


class Score(NamedTuple):
    ads: int
    others: int
    caught: int
    false_positives: int

    @classmethod
    def of(cls, truths_and_verdicts: Iterable[tuple[bool, bool]]) -> Self:
        counts = Counter(truths_and_verdicts)
        caught, wrong = counts[True, True], counts[False, True]
        return cls(caught + counts[True, False], wrong + counts[False, False], caught, wrong)

    def rates(self) -> dict[str, float | None]:
        shares = {
            "precision": (self.caught, self.caught + self.false_positives),
            "recall": (self.caught, self.ads),
            "false_positive_rate": (self.false_positives, self.others),
            "accuracy": (self.caught + self.others - self.false_positives, self.ads + self.others),
        }
        return {name: part / whole if whole else None for name, (part, whole) in shares.items()}


def score(classifier: Classifier, labels: Iterable[Label], threshold: float) -> Score:
    return Score.of((label.label == "ad", classifier(label) > threshold) for label in labels)


def page_site(label: Label) -> str:
    return site_of(page.hostname) if (page := parse_url(label.page)) else ""


def adprune_model(labels: Iterable[Label], recipe: Recipe = EVERYTHING) -> Classifier:
    model = Model(join_sections(train(examples_by_site(labels, time.time()), recipe)), starter=False)

    def probability(label: Label) -> float:
        url = parse_url(label.url)
        return model.for_site(page_site(label)).probability(url, label.type) if url else 0.0

    return probability


def _words(label: Label) -> list[str]:
    """The paper's features: the parts of a URL between `/` and `?`."""
    url = parse_url(label.url)
    return [*host_steps(url.hostname)[:-1], *path_steps(url.pathname), url.search] if url else []


type _Scope = Callable[[Label], str]


def papers_tree(labels: Iterable[Label], scope: _Scope = page_site) -> Classifier:
    trees: dict[str, Tree] = defaultdict(lambda: Tree(PAPER_RATES))
    for (site, words), is_ad in {(scope(each), (*_words(each),)): each.label == "ad" for each in labels}.items():
        trees[site].observe(words, CERTAIN if is_ad else -CERTAIN)
    return lambda label: trees[scope(label)].probability(_words(label))


def naive_bayes(labels: Iterable[Label], scope: _Scope = page_site) -> Classifier:
    """On the tree's words, with add-one smoothing. A word that was never seen says nothing."""
    words: Counter[tuple[str, str, str]] = Counter()
    totals: Counter[tuple[str, str]] = Counter()
    for label in labels:
        site = scope(label)
        totals[site, label.label] += 1
        words.update((site, label.label, word) for word in set(_words(label)))

    def probability(label: Label) -> float:
        site = scope(label)
        ads, oks = totals[site, "ad"], totals[site, "ok"]
        log_odds = log((ads + 1) / (oks + 1))
        for word in set(_words(label)):
            in_ads, in_oks = words[site, "ad", word], words[site, "ok", word]
            if in_ads or in_oks:
                log_odds += log((in_ads + 1) / (ads + 2)) - log((in_oks + 1) / (oks + 2))
        return sigmoid(log_odds) if ads else 0.0

    return probability


def labels_to_evaluate(home: Home, settings: Settings, file: Path | None) -> list[Label]:
    labels = read_label_file(file, home, settings) if file else read_labels(home)
    return [label for label in labels if label.label != "unknown"]


def _halves(labels: Sequence[Label], by_page: bool) -> tuple[list[Label], list[Label]]:
    if by_page:
        pages = sorted({(page_site(label), zlib.crc32(label.page.encode()), label.page) for label in labels})
        held_out = {page for before, (site, _, page) in zip(pages[::2], pages[1::2], strict=False) if before[0] == site}
    else:
        sites = {label.page: page_site(label) for label in labels}
        held_out = {page for page, site in sites.items() if zlib.crc32(site.encode()) % 2}
    training = [label for label in labels if label.page not in held_out]
    test = [label for label in labels if label.page in held_out]
    if not (training and test):
        raise UserError(
            "No site has labels from two pages. Try --hold-out sites."
            if by_page
            else "The labels are from too few sites to hold half out. Try --hold-out pages, or --paper."
        )
    return training, test


def evaluate(labels: Sequence[Label], by_page: bool, as_crawled: bool, threshold: float) -> dict[str, Score]:
    training, test = _halves(labels, by_page)
    if as_crawled:
        training = [label._replace(source="list") for label in training]
    # A tree for each site knows nothing of a new one, so there the baselines get one for all sites.
    scope = page_site if by_page else lambda _: ""
    return {
        "adprune": score(adprune_model(training), test, threshold),
        "The paper's tree": score(papers_tree(training, scope), test, 0.5),
        "Naive Bayes": score(naive_bayes(training, scope), test, 0.5),
    }
