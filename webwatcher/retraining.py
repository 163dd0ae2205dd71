"""Turning the stored tours into a ranker."""

import sqlite3
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from random import Random

import numpy as np

from storage.graph import among, page_ids, ranker_lock
from storage.history import HISTORY
from storage.home import Home
from webwatcher.addresses import site_of_url
from webwatcher.experience import Experience, Record, goal_key
from webwatcher.features import NEEDS_THE_PAGE, PRIOR, describe
from webwatcher.fitting import Click, fit
from webwatcher.graph import links_of, reading, writing
from webwatcher.knowledge import Choices, Knowledge
from webwatcher.meaning import Floats, meanings, unit
from webwatcher.ranker import Ranker, load_ranker, save_ranker
from webwatcher.tours import Goal

MAX_TRAINING_CLICKS = 70_000
MAX_TRAINING_GOALS = 2000
MAX_CLICKS_A_GOAL = 50
"""These bound the fitting. Every click is still counted in the ranker's experience."""
RIVAL_LINKS = 24
SAMPLED_LINKS = 10
WORTH = {True: 1.0, None: 0.5, False: 0.2}
"""Of a click, by its tour's outcome. A click that the user came back from is worth half as much again."""
BLIND_SHARE = 0.1
"""Of the examples are shown with the pages behind some links unknown, as they are on a new site."""
_ENDED = "(started IS NULL OR ended IS NOT NULL)"


@dataclass
class _Walk:
    found: bool | None
    clicks: list[tuple[str, str]] = field(default_factory=list)
    advised: list[tuple[str, str]] = field(default_factory=list)

    def worths(self) -> list[float]:
        onward = [source for source, _ in self.clicks[1:]]
        return [
            WORTH[self.found] * (0.5 if index < len(onward) and onward[index] != target else 1)
            for index, (_, target) in enumerate(self.clicks)
        ]


def _state(db: sqlite3.Connection) -> list[int]:
    query = f"SELECT count(*), coalesce(max(id), 0), (SELECT count(*) FROM clicks) FROM tours WHERE {_ENDED}"
    return list(db.execute(query).fetchone())


def retrain_if_stale(home: Home) -> None:
    with HISTORY.open(home) as db:
        state = _state(db)
    if state[0] and state != load_ranker(home).trained_on:
        retrain(home)


def retrain(home: Home) -> int:
    """Returns the number of tours learned from."""
    with ranker_lock(home):
        with HISTORY.open(home) as db:
            db.execute("BEGIN")
            state, walks = _state(db), _read_walks(db)
        if not walks:
            return 0
        urls = {url for some in walks.values() for w in some for pair in w.clicks + w.advised for url in pair}
        with writing(home) as db:
            statement = "INSERT OR IGNORE INTO pages (url, first_seen) SELECT value, unixepoch() FROM json_each(?)"
            among(db, statement, urls - page_ids(db, urls).keys())
            ids = page_ids(db, urls)
        with reading(home) as db:
            knowledge = Knowledge(db)
            experience = Experience(_record(knowledge, walks, ids))
            clicks = list(_examples(knowledge, experience, walks, ids))
        Random(0).shuffle(clicks)
        save_ranker(home, Ranker(fit(clicks), experience, state))
    return state[0]


def _read_walks(db: sqlite3.Connection) -> dict[Goal, list[_Walk]]:
    """By goal, the latest goal first."""
    walks: dict[int, _Walk] = {}
    by_key: dict[str, tuple[Goal, list[_Walk]]] = {}
    key_of = lru_cache(maxsize=None)(goal_key)
    for tour, kind, words, found in db.execute(
        f"SELECT id, kind, goal, found FROM tours WHERE {_ENDED} ORDER BY id DESC"
    ):
        goal, walks[tour] = Goal(words, kind), _Walk(None if found is None else bool(found))
        by_key.setdefault(key_of(goal), (goal, []))[1].append(walks[tour])
    for tour, source, target in db.execute("SELECT * FROM clicks ORDER BY rowid"):
        if tour in walks:
            walks[tour].clicks.append((source, target))
    for tour, source, target in db.execute("SELECT * FROM advice WHERE target != ''"):
        if tour in walks:
            walks[tour].advised.append((source, target))
    return dict(by_key.values())


def _record(knowledge: Knowledge, walks: Mapping[Goal, Sequence[_Walk]], ids: Mapping[str, int]) -> Record:
    links: list[int] = []
    counts: list[list[float]] = []
    starts, ends = [0], []
    for some in walks.values():
        tally: dict[tuple[str, str], list[float]] = defaultdict(lambda: [0.0, 0.0, 0.0])
        for walk in some:
            for click, worth in zip(walk.clicks, walk.worths(), strict=True):
                tally[click][0] += worth
            for link in set(walk.advised) - set(walk.clicks):
                tally[link][1] += 1
            if walk.found and walk.clicks:
                tally[walk.clicks[-1]][2] += 1
        links += [ids[source] << 32 | ids[target] for source, target in tally]
        counts += tally.values()
        starts.append(len(links))
        last = max(tally, key=lambda link: tally[link][2], default=None)
        ends.append(ids[last[1]] if last and tally[last][2] else 0)
    known = knowledge.pages(ends)
    wording = meanings([goal.keywords for goal in walks])
    contexts = unit(0.3 * wording + meanings([known[end].summary if end in known else "" for end in ends]))
    clicks, ignored, arrivals = np.array(counts, np.float32).reshape(-1, 3).T
    keys = np.array([goal_key(goal) for goal in walks])
    return Record(keys, wording, contexts, np.array(starts), np.array(links, np.int64), clicks, ignored, arrivals)


def _examples(
    knowledge: Knowledge,
    experience: Experience,
    walks: Mapping[Goal, Sequence[_Walk]],
    ids: Mapping[str, int],
) -> Iterator[Click]:
    random, remaining = np.random.default_rng(0), MAX_TRAINING_CLICKS

    @lru_cache(maxsize=1500)
    def choices_on(url: str) -> Choices | None:
        anchors = links_of(knowledge.db, [ids[url]]).get(ids[url], {})
        if len(anchors) < 2:
            return None
        known = knowledge.pages(anchors)
        words = {known[target].url: text for target, text in anchors.items()}
        return knowledge.choices(ids[url], url, words, {page.url: target for target, page in known.items()})

    for goal in [goal for goal in walks if goal != Goal("")][:MAX_TRAINING_GOALS]:
        steps = [(walk, index) for walk in walks[goal][:MAX_CLICKS_A_GOAL] for index in range(len(walk.clicks))]
        steps = steps[: min(MAX_CLICKS_A_GOAL, remaining)]
        remaining -= len(steps)
        if not any(choices_on(walk.clicks[index][0]) for walk, index in steps):
            continue
        bearings = knowledge.bearings(goal)
        recalled = experience.recall(goal, bearings)
        for walk, index in steps:
            source, target = walk.clicks[index]
            choices = choices_on(source)
            if choices is None or target not in choices.urls:
                continue
            seen = {source, *(url for click in walk.clicks[:index] for url in click)}
            past = experience.of_other_goals(choices, recalled)
            features = describe(choices, bearings, past, [url in seen for url in choices.urls], len(seen))
            if random.random() < BLIND_SHARE:
                features[np.ix_(random.random(len(features)) < 1.5 * random.random(), NEEDS_THE_PAGE)] = 0
            features, offsets = _sampled(features, choices.urls.index(target), random)
            yield Click(features, offsets, max(0.5, WORTH[walk.found]), site_of_url(source))


def _sampled(features: Floats, clicked: int, random: np.random.Generator) -> tuple[Floats, Floats]:
    """The clicked link, its likeliest rivals, and a few of the rest with the offset that lets them stand for all."""
    order = np.argsort(-(features @ PRIOR))
    rivals, rest = np.split(order[order != clicked], [RIVAL_LINKS])
    rows = np.concatenate([[clicked], rivals, random.permutation(rest)[:SAMPLED_LINKS]])
    offsets = np.zeros(len(rows), np.float32)
    offsets[1 + RIVAL_LINKS :] = np.log(max(1, len(rest) / SAMPLED_LINKS))
    return features[rows], offsets
