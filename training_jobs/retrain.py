"""Rebuild the model from the labels, check it, and publish it."""

import gc
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from learner.examples import CORRECTION, Example, examples_by_site
from learner.model import Model
from learner.sections import join_sections
from learner.starter import serves_ads
from learner.training import train
from storage.database import DamagedError
from storage.errors import UserError
from storage.home import Home
from storage.labels import Label, expire_labels, read_labels, restore_from_spare, save_spare, store_identity
from storage.models import publish_model, publishing, read_current
from storage.settings import Settings
from training_jobs.publish_check import broken_corrections, latest_corrections, removes_too_much

_STORE = "labels store"


@dataclass
class RetrainReport:
    version: int = 0
    """The version in use afterwards."""
    labels: int = 0
    held_back: dict[str, str] = field(default_factory=dict)
    """Sites that keep their last tree, with the reason."""
    ad_subtrees: dict[str, list[str]] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)


def retrain(home: Home, settings: Settings, force: bool = False) -> RetrainReport:
    """`force` publishes whatever the checks say."""
    report = RetrainReport()
    with publishing(home), _without_cycle_collection():
        current = read_current(home, report.warnings.append)
        last = Model(current[1] if current else None, starter=False)
        sites = _read_examples(home, settings, report.warnings)
        report.labels = sum(map(len, sites.values()))
        store = store_identity(home).encode()
        if current and not force and last.sections.get(_STORE) != store and report.labels < current[0].labels / 2:
            report.version = current[0].number
            report.warnings.append(
                f"The labels behind model version {report.version} are lost, so it stays in use until half as many "
                "are back. `adprune model retrain --force` replaces it now."
            )
            return report

        sections = train(sites) if force else _checked(sites, last, settings.threshold, report.held_back)
        del sites
        data = join_sections(sections | {_STORE: store})
        model = Model(data, starter=False)
        report.ad_subtrees = {site: model.ad_subtrees(site, settings.threshold) for site in model.sites()}
        if current and current[1] == data:
            report.version = current[0].number
        else:
            note = "; ".join(f"held back on {site}: {why}" for site, why in list(report.held_back.items())[:10])
            report.version = publish_model(home, data, report.labels, note or "trained").number
        try:
            save_spare(home)
        except UserError as error:
            report.warnings.append(f"The spare copy of the labels was not renewed. {error}")
    return report


@contextmanager
def _without_cycle_collection() -> Iterator[None]:
    """Training makes millions of objects and no cycles, so looking for some only takes time."""
    gc.disable()
    try:
        yield
    finally:
        gc.enable()


def _read_examples(home: Home, settings: Settings, warnings: list[str]) -> dict[str, list[Example]]:
    def read() -> dict[str, list[Example]]:
        if restored := restore_from_spare(home):
            warnings.append(f"The labels' file was lost. {restored:,} labels were restored from the spare copy.")
        expire_labels(home)
        labels = read_labels(home)
        return examples_by_site(map(_beside_starter, labels) if settings.starter else labels, time.time())

    for _ in ("the labels", "their spare copy"):  # either may be damaged, or both
        try:
            return read()
        except DamagedError as error:
            warnings.append(str(error))
    return read()


def _beside_starter(label: Label) -> Label:
    """That no list or markup marks a known ad network as one is no reason to unblock it."""
    if label.label == "ok" and label.source in ("list", "markup") and serves_ads(label.url):
        return label._replace(label="unknown")
    return label


def _checked(
    sites: dict[str, list[Example]], last: Model, threshold: float, held_back: dict[str, str]
) -> dict[str, bytes]:
    for site, examples in sites.items():
        if site and (reason := removes_too_much(site, examples, last, threshold)):
            held_back[site] = reason
            # Labels that cannot be believed here must not teach other sites either.
            sites[site] = [example for example in examples if example.rank == CORRECTION]
    sections = train(sites)
    corrections = latest_corrections(example for examples in sites.values() for example in examples)
    new = Model(join_sections(sections), starter=False)
    broken_before = dict(broken_corrections(last, corrections, threshold))
    for site, reason in broken_corrections(new, corrections, threshold):
        if site and site not in broken_before:
            held_back.setdefault(site, reason)
    for site in held_back:
        if tree := last.sections.get(f"site {site}"):
            sections[f"site {site}"] = tree
    return sections
