"""How well the model finds ads in real traffic: python -m benchmarks.learning DATA_FOLDER [PLOT.svg]"""

import gzip
import json
import sys
import zlib
from pathlib import Path

import numpy as np

from learner.training import Recipe
from storage.labels import Label
from training_jobs.evaluate import Classifier, adprune_model, naive_bayes, page_site, papers_tree

FOLDS = 5
BASELINES = {
    "Token naive Bayes": (92.7, 2.30),
    "Host table": (87.2, 0.85),
    "One tree, split host": (94.2, 0.15),
    "Logistic regression": (93.9, 0.07),
}
"""Recall and false positives in percent, as published with the data."""


def read_requests(data: Path) -> list[tuple[str, Label]]:
    with gzip.open(data / "requests.jsonl.gz") as file:
        rows = list(map(json.loads, file))
    return [(row["site"], Label(row["url"], row["page"], row["type"], row["label"], "import")) for row in rows]


def unseen_site_split(requests: list[tuple[str, Label]]) -> tuple[list[Label], list[Label]]:
    training = [label for site, label in requests if zlib.crc32(site.encode()) % 2 == 0]
    return training, [label for site, label in requests if zlib.crc32(site.encode()) % 2]


def as_crawled(labels: list[Label]) -> list[Label]:
    return [label._replace(source="list") for label in labels]


def answers(classifier: Classifier, labels: list[Label]) -> np.ndarray:
    return np.array([(label.label == "ad", classifier(label)) for label in labels])


def report(name: str, results: np.ndarray) -> np.ndarray:
    is_ad, says_ad = results[:, 0] == 1, results[:, 1] > 0.5
    chance = np.clip(np.where(is_ad, results[:, 1], 1 - results[:, 1]), 0.001, 1)
    print(
        f"  {name:32} recall {says_ad[is_ad].mean():6.1%}  false positives {says_ad[~is_ad].mean():6.2%}  "
        f"precision {is_ad[says_ad].mean():6.1%}  log loss {-np.log(chance).mean():.4f}",
        flush=True,
    )
    return results


def cross_validated(training: list[Label], recipe: Recipe) -> np.ndarray:
    def fold(label: Label) -> int:
        return zlib.crc32(label.page.encode()) % FOLDS

    return np.concatenate(
        [
            answers(
                adprune_model([label for label in training if fold(label) != number], recipe),
                [label for label in training if fold(label) == number],
            )
            for number in range(FOLDS)
        ]
    )


def plot(curves: dict[str, np.ndarray], path: Path) -> None:
    import matplotlib.pyplot as plt
    from sklearn.metrics import precision_recall_curve

    plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "adprune"})
    figure, axes = plt.subplots(figsize=(7.5, 4.4), layout="constrained")
    for name, results in curves.items():
        is_ad, says_ad = results[:, 0] == 1, results[:, 1] > 0.5
        precision, recall, _ = precision_recall_curve(is_ad, results[:, 1].round(3))
        (line,) = axes.plot(100 * recall, 100 * precision, label=name)
        axes.plot(100 * says_ad[is_ad].mean(), 100 * is_ad[says_ad].mean(), "o", color=line.get_color())
    ads, others = is_ad.sum(), (~is_ad).sum()
    for (name, (recall, wrong)), marker in zip(BASELINES.items(), "vs^D", strict=True):
        axes.plot(recall, 100 * recall * ads / (recall * ads + wrong * others), marker, color="0.35", label=name)
    axes.set(xlim=(80, 100), ylim=(75, 100.5), xlabel="Recall (%)", ylabel="Precision (%)")
    axes.set_title("Real requests on unseen sites. Dots mark the default threshold.", fontsize=10)
    axes.grid(alpha=0.3)
    axes.legend(loc="lower left", fontsize=9)
    figure.savefig(path, metadata={"Date": None})


def main(data: str, picture: str = "") -> None:
    requests = read_requests(Path(data))
    training, test = unseen_site_split(requests)
    print("Unseen sites")
    curves = {
        name: report(name, answers(adprune_model(labels), test))
        for name, labels in (
            ("adprune, imported", training),
            ("adprune, three-site rule", as_crawled(training)),
        )
    }
    report("adprune, without shape", answers(adprune_model(training, Recipe(shape=False)), test))
    missed = [
        label for label, (is_ad, chance) in zip(test, curves["adprune, imported"], strict=True) if is_ad > 0.5 >= chance
    ]
    own = sum(page_site(label) == page_site(label._replace(page=label.url)) for label in missed)
    print(f"  Of {len(missed)} missed ads, {own} are on the visited site's own domain")
    if picture:
        plot(curves, Path(picture))

    print("Calibration on unseen sites")
    results = curves["adprune, imported"]
    for low, high in ((0, 0.02), (0.02, 0.1), (0.1, 0.3), (0.3, 0.5), (0.5, 0.9), (0.9, 1.01)):
        band = results[(low <= results[:, 1]) & (results[:, 1] < high)]
        print(f"  {len(band):6} requests at {band[:, 1].mean():.3f}, of which ads {band[:, 0].mean():.3f}")

    print("Cross-validation by site, within the training half")
    report("everything", cross_validated(training, Recipe()))
    for part in ("fitted_rates", "shape"):
        report(f"without {part}", cross_validated(training, Recipe(**{part: False})))

    print("Known sites of the training half: trained on half of each site's URLs, as crawled")
    seen = as_crawled([label for label in training if zlib.crc32(label.url.encode()) % 2])
    rest = [label for label in training if not zlib.crc32(label.url.encode()) % 2]
    report("everything", answers(adprune_model(seen), rest))
    for part in Recipe._fields:
        report(f"without {part}", answers(adprune_model(seen, Recipe(**{part: False})), rest))
    report("the paper's tree", answers(papers_tree(seen), rest))
    report("naive Bayes", answers(naive_bayes(seen), rest))


if __name__ == "__main__":
    main(*sys.argv[1:])
