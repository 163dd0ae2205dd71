"""What changed between two models."""

from collections.abc import Iterator
from typing import NamedTuple

from learner.model import Model
from learner.nodes import ad_subtrees
from learner.sections import decode_forest

EVERYWHERE = "every site"


class Change(NamedTuple):
    site: str
    subtree: str
    is_ad: bool
    """Whether it is an ad now. It was the opposite before."""


def changes(old: Model, new: Model, threshold: float) -> Iterator[Change]:
    for section in sorted(old.sections.keys() | new.sections.keys(), reverse=True):
        kind, _, name = section.partition(" ")
        if kind in ("site", "shared") and old.sections.get(section) != new.sections.get(section):
            site = name if kind == "site" else EVERYWHERE
            before, after = (
                dict.fromkeys(ad_subtrees(decode_forest(model.sections.get(section)), threshold))
                for model in (old, new)
            )
            yield from (Change(site, subtree, True) for subtree in after if subtree not in before)
            yield from (Change(site, subtree, False) for subtree in before if subtree not in after)
