"""Rebuild the model from the labels, check it, and publish it."""

import time
from dataclasses import dataclass, field

from learner.examples import examples_by_site
from learner.model import Model
from learner.nodes import join_sections
from learner.training import train
from storage.home import Home
from storage.labels import read_labels
from storage.models import publish_model, publishing
from storage.settings import Settings


@dataclass(frozen=True)
class RetrainReport:
    version: int
    """The version in use afterwards, or 0 if there is none."""
    labels: int
    held_back: dict[str, str] = field(default_factory=dict)
    """Sites that keep their last tree, with the reason."""
    ad_subtrees: dict[str, list[str]] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)


def retrain(home: Home, settings: Settings) -> RetrainReport:
    with publishing(home):
        sites = examples_by_site(read_labels(home), time.time())
        count = sum(map(len, sites.values()))
        data = join_sections(train(sites))
        version = publish_model(home, data, count, "trained")
    model = Model(data, starter=False)
    subtrees = {site: model.ad_subtrees(site, settings.threshold) for site in model.sites()}
    return RetrainReport(version.number, count, {}, subtrees)
