"""How a link is described to the ranker, and what each trait is worth before there are any tours."""

from collections.abc import Mapping, Sequence

import numpy as np

from webwatcher.knowledge import Bearings, Choices
from webwatcher.meaning import Floats

# What the link itself says about the goal.
_WORDING = {
    "label_match": 1.0,
    "label_is_goal": 2.5,
    "url_match": 1.0,
    "label_meaning": 2.0,
    "kind_meaning": 3.0,
    "label_context": 2.0,
}
# What is known of the page behind it.
_LOOKAHEAD = {
    "summary_meaning": 0.0,
    "summary_context": 0.5,
    "holds_words": 0.7,
    "shares_keywords": 3.0,
    "is_destination": 1.0,
    "links_to_destination": 0.5,
    "linked_from_destination": 0.5,
    "two_steps_away": 0.2,
    "share_two_steps_away": 0.0,
    "best_onward_words": 1.0,
    "mean_onward_words": 0.0,
    "shares_links": 0.5,
    "cited_together": 0.5,
    "cited_unusually": 0.0,
}
_LIKE_GOALS = {
    "near_goal_clicks": 0.15,
    "near_goal_share": 0.0,
    "near_goal_link_clicks": 0.1,
    "alike_goal_clicks": 0.4,
    "next_click_nears": 0.3,
    "later_clicks_near": 0.3,
}
_ANY_GOAL = {
    "known": -0.7,
    "in_links": 0.0,
    "out_links": 0.0,
    "navigation": -1.0,
    "off_site": -0.2,
    "position": -0.3,
    "log_position": -0.2,
    "visited": -1.5,
    "like_here": 0.0,
    "link_clicks": 0.0,
    "link_share": 0.4,
    "page_clicks": 0.1,
    "ignored": -0.7,
}
# The same for every link of a page, so only the network can use them.
_SITUATION = dict.fromkeys(
    (
        "link_count",
        "steps",
        "here_holds_words",
        "best_context",
        "best_approach",
        "here_context",
        "here_approaches",
        "approach_count",
    ),
    0.0,
)

_PRIOR = _WORDING | _LOOKAHEAD | _LIKE_GOALS | _ANY_GOAL | _SITUATION
NAMES = tuple(_PRIOR)
PRIOR = np.array(list(_PRIOR.values()), np.float32)
ABOUT_THE_GOAL = np.array([name in _WORDING | _LOOKAHEAD | _LIKE_GOALS for name in NAMES])
NEEDS_THE_PAGE = np.array([name in {*_LOOKAHEAD, "known", "out_links"} for name in NAMES])


def describe(
    choices: Choices,
    bearings: Bearings,
    experience: Mapping[str, Floats],
    visited: Sequence[bool],
    steps: int,
) -> Floats:
    """One row for each link, in the order of `NAMES`."""
    count = len(choices.ids)
    label_match, matched, url_match = np.zeros((3, count), np.float32)
    for term, weight in bearings.terms.items():
        if links := choices.label_terms.get(term):
            label_match[links] += weight
            matched[links] += 1
        if links := choices.url_terms.get(term):
            url_match[links] += weight
    slots = bearings.tables.shape[1]
    destination, holds, approaches, leaves, cited = bearings.tables[:, choices.ids % slots]
    destination *= [page in bearings.destinations for page in choices.ids.tolist()]  # ids can share a slot
    onward = bearings.tables[1:4].take(choices.onward.slots, axis=1)
    onward_words, two_steps, shared = np.add.reduceat(onward, choices.onward.starts, axis=1)
    out_links = np.exp(choices.standing["out_links"])
    keywords = bearings.keywords.take(choices.keywords.slots) * choices.keyword_weights
    label_context = choices.labels @ bearings.context
    columns = {
        "label_match": label_match,
        "label_is_goal": (label_match * matched / choices.label_lengths) ** 2,
        "url_match": url_match,
        "label_meaning": choices.labels @ bearings.meaning,
        "kind_meaning": choices.labels @ bearings.hint,
        "label_context": label_context,
        "summary_meaning": choices.summaries @ bearings.meaning,
        "summary_context": choices.summaries @ bearings.context,
        "holds_words": holds,
        "shares_keywords": np.sqrt(np.add.reduceat(keywords, choices.keywords.starts)),
        "is_destination": destination,
        "links_to_destination": approaches,
        "linked_from_destination": leaves,
        "two_steps_away": np.log1p(two_steps),
        "share_two_steps_away": np.sqrt(two_steps / out_links),
        "best_onward_words": np.maximum.reduceat(onward[0], choices.onward.starts),
        "mean_onward_words": np.sqrt(onward_words / out_links),
        "shares_links": np.sqrt(shared / out_links),
        "cited_together": np.sqrt(cited),
        "cited_unusually": np.sqrt(cited / np.exp(choices.standing["in_links"] / 2)),
        "like_here": choices.labels @ choices.here,
        "here_context": choices.here @ bearings.context,
        "here_approaches": bearings.tables[2, choices.page % slots],
        "approach_count": np.log1p(bearings.approach_count),
        "visited": visited,
        "steps": np.log1p(min(steps, 10)),
        "here_holds_words": bearings.tables[1, choices.page % slots],
        "best_context": label_context.max(),
        "best_approach": max(approaches.max(), 2 * destination.max()),
        **choices.standing,
        **experience,
    }
    rows = np.empty((count, len(NAMES)), np.float32)
    for index, name in enumerate(NAMES):
        rows[:, index] = columns[name]
    return rows
