"""The link ranker: the chance of each link being the next click, as a softmax over the page's links.

A link's score is linear in its features, and starts from `PRIOR`. Tours move the weights, each site gets
a correction of its own, and with thousands of clicks a small network adds what a line cannot express.
"""

import zipfile
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from storage.files import replacing
from storage.graph import RANKER_FILE
from storage.home import Home
from webwatcher.experience import Experience, Record
from webwatcher.features import NAMES, PRIOR
from webwatcher.meaning import Floats


class Weights(NamedTuple):
    linear: Floats
    sites: Any
    site_linear: Floats
    hidden: Floats
    hidden_bias: Floats
    output: Floats

    @classmethod
    def untrained(cls) -> "Weights":
        rows, none = np.zeros((0, len(NAMES)), np.float32), np.zeros(0, np.float32)
        return cls(PRIOR, np.array([], str), rows, rows.T, none, none)

    def scores(self, features: Floats, site: str = "") -> Floats:
        linear = self.linear + self.site_linear[self.sites == site].sum(axis=0)
        scores: Floats = features @ linear + np.maximum(features @ self.hidden + self.hidden_bias, 0) @ self.output
        return scores


class Ranker(NamedTuple):
    weights: Weights
    experience: Experience
    trained_on: Sequence[int] = ()
    """What tells whether the tours have changed since."""


def save_ranker(home: Home, ranker: Ranker) -> None:
    arrays = ranker.weights._asdict() | ranker.experience.record._asdict()
    with replacing(home.folder() / RANKER_FILE) as file:
        np.savez(file, names=NAMES, trained_on=ranker.trained_on, **arrays)


def load_ranker(home: Home) -> Ranker:
    path = home.data / RANKER_FILE
    try:
        return _load(path, path.stat().st_mtime_ns)
    except (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile):
        # It is made from the tours alone, so a missing or unreadable one is simply out of date.
        _load.cache_clear()
        return Ranker(Weights.untrained(), Experience(Record.empty()))


@lru_cache(maxsize=1)
def _load(path: Path, modified: int) -> Ranker:
    with path.open("rb") as file, np.load(file, allow_pickle=False) as arrays:
        if tuple(arrays["names"]) != NAMES:
            raise ValueError("trained on other features")
        return Ranker(
            Weights(*(arrays[name] for name in Weights._fields)),
            Experience(Record(*(arrays[name] for name in Record._fields))),
            arrays["trained_on"].tolist(),
        )
