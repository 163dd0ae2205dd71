"""What past tours did on each link: clicks, weighted by the outcome, and advice that was ignored."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from webwatcher.knowledge import Bearings, Choices, Ints, terms_of
from webwatcher.meaning import DIMENSIONS, Floats
from webwatcher.tours import Goal

SIMILAR_GOALS = 40
REWORDED = 0.2
"""A goal at least this alike is the same wish in other words."""


def goal_key(goal: Goal) -> str:
    """The same for the same words in any order or case."""
    return " ".join([goal.kind, *sorted(terms_of(goal.keywords))])


def link_keys(page: int | Ints, targets: Ints) -> Ints:
    return (np.int64(1) << 32) * page + targets


class Tally(NamedTuple):
    keys: Ints
    sums: Floats

    @classmethod
    def of(cls, keys: Ints, amounts: Floats) -> "Tally":
        distinct, positions = np.unique(np.concatenate([keys, [1 << 62]]), return_inverse=True)
        return cls(distinct, np.bincount(positions, np.concatenate([amounts, [0]])).astype(np.float32))

    def at(self, keys: Ints) -> Floats:
        positions = self.keys.searchsorted(keys)
        found: Floats = self.sums[positions] * (self.keys[positions] == keys)
        return found


class Record(NamedTuple):
    """One row for each goal and link, in the order of the goals."""

    goal_keys: Any
    goal_meanings: Floats
    goal_contexts: Floats
    goal_starts: Ints
    links: Ints
    clicks: Floats
    ignored: Floats
    arrivals: Floats
    """How often a tour that found its goal ended with this link."""

    @classmethod
    def empty(cls) -> "Record":
        vectors, none = np.zeros((0, DIMENSIONS), np.float32), np.zeros(0, np.float32)
        return cls(
            np.array([], str),
            vectors,
            vectors,
            np.zeros(1, np.int64),
            none.astype(np.int64),
            none,
            none,
            none,
        )


class Recollection(NamedTuple):
    """Experience as it bears on one goal."""

    own_links: Tally
    own_pages: Tally
    own_ignored: Tally
    reworded_links: Tally
    near_pages: Tally
    near_links: Tally
    alike_pages: Tally
    next_click: Tally
    later_clicks: Tally
    arrivals: dict[int, float]
    """Where tours with this goal, or nearly this one, found it."""


class Experience:
    def __init__(self, record: Record) -> None:
        self.record = record
        self.goals = {str(key): number for number, key in enumerate(record.goal_keys)}
        self.targets = record.links & 0xFFFFFFFF
        self.links = Tally.of(record.links, record.clicks)
        self.pages = Tally.of(self.targets, record.clicks)
        self.ignored = Tally.of(record.links, record.ignored)
        ends = np.stack([self.links.keys >> 32, self.links.keys & 0xFFFFFFFF])
        self.walked = np.unique(np.concatenate([ends.ravel(), [1 << 62]]))
        self.leaves, self.enters = self.walked.searchsorted(ends)

    def recall(self, goal: Goal, bearings: Bearings) -> Recollection:
        record, own = self.record, self.goals.get(goal_key(goal))
        wording, subject = record.goal_meanings @ bearings.meaning, record.goal_contexts @ bearings.context
        if own is not None:
            wording[own] = subject[own] = -1
        mine, _ = self._rows({} if own is None else {own: 1.0})
        near, nearness = self._rows(_closest(subject, sharpness=5))
        alike, likeness = self._rows(_closest(wording, sharpness=6))
        both = np.concatenate([mine, alike])
        arrived = record.arrivals[both] * np.concatenate([np.ones(len(mine), np.float32), likeness])
        ends = Tally.of(self.targets[both][arrived > REWORDED], arrived[arrived > REWORDED])
        return Recollection(
            Tally.of(record.links[mine], record.clicks[mine]),
            Tally.of(self.targets[mine], record.clicks[mine]),
            Tally.of(record.links[mine], record.ignored[mine]),
            Tally.of(record.links[alike], record.clicks[alike] * likeness * (likeness > REWORDED)),
            Tally.of(self.targets[near], record.clicks[near] * nearness),
            Tally.of(record.links[near], record.clicks[near] * nearness),
            Tally.of(self.targets[alike], record.clicks[alike] * likeness),
            *self._prospects(bearings, mine),
            dict(zip(ends.keys[:-1].tolist(), ends.sums[:-1].tolist(), strict=True)),
        )

    def _prospects(self, bearings: Bearings, own_rows: Ints) -> tuple[Tally, Tally]:
        """From each page, the chance that people's usual clicks come near the goal: at once, and soon after."""
        clicks = self.links.sums.copy()
        clicks[self.links.keys.searchsorted(self.record.links[own_rows])] -= self.record.clicks[own_rows]
        clicks, size = np.maximum(clicks, 0), len(self.walked)
        chances = clicks / (np.bincount(self.leaves, clicks, size) + 3)[self.leaves]
        is_it, _, leads_to_it, follows_it, _ = bearings.tables[:, self.walked % bearings.tables.shape[1]]
        values = [is_it + leads_to_it + 0.3 * follows_it]
        for _ in range(3):
            values.append(np.bincount(self.leaves, chances * values[-1][self.enters], size).astype(np.float32))
        return Tally(self.walked, values[1]), Tally(self.walked, values[2] + values[3])

    def _rows(self, goals: Mapping[int, float]) -> tuple[Ints, Floats]:
        """The rows of these goals, and each row's goal's weight. A much-toured goal does not drown the rest."""
        starts = self.record.goal_starts
        ranges: Sequence[Ints] = [np.arange(starts[goal], starts[goal + 1]) for goal in goals]
        lengths = np.array([len(rows) for rows in ranges], np.int64)
        weights = np.array(list(goals.values())) / np.sqrt(1 + lengths / 20)
        return np.concatenate([np.zeros(0, np.int64), *ranges]), np.repeat(weights, lengths).astype(np.float32)

    def of_other_goals(self, choices: Choices, recalled: Recollection) -> dict[str, Floats]:
        """The goal's own tours are left out, in training and in use alike, so that no click predicts itself."""
        links = link_keys(choices.page, choices.ids)
        clicks = np.maximum(self.links.at(links) - recalled.own_links.at(links), 0)
        arrivals = np.maximum(self.pages.at(choices.ids) - recalled.own_pages.at(choices.ids), 0)
        ignored = np.maximum(self.ignored.at(links) - recalled.own_ignored.at(links), 0)
        near = recalled.near_pages.at(choices.ids)
        return {
            "next_click_nears": np.sqrt(recalled.next_click.at(choices.ids)),
            "later_clicks_near": np.sqrt(recalled.later_clicks.at(choices.ids)),
            "link_clicks": np.log1p(clicks),
            "link_share": np.log((clicks + 0.5) / (clicks.mean() + 0.5)),
            "page_clicks": np.log1p(arrivals),
            "ignored": np.log1p(ignored / (1 + clicks)),
            "near_goal_clicks": np.log1p(20 * near),
            "near_goal_share": np.sqrt(near / (arrivals + 3)) * 5,
            "near_goal_link_clicks": np.log1p(20 * recalled.near_links.at(links)),
            "alike_goal_clicks": np.log1p(10 * recalled.alike_pages.at(choices.ids)),
        }


def _closest(similarities: Floats, sharpness: float) -> dict[int, float]:
    best = np.argsort(-similarities)[:SIMILAR_GOALS]
    return {int(goal): float(np.exp(sharpness * (similarities[goal] - 1))) for goal in best if similarities[goal] > 0}
