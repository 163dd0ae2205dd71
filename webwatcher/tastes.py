"""What the user likes to read, after section 3.2 of Shih and Karger: one Bayesian tree over URLs and one over
places in a page's layout, each taught by the links that were followed and those that were passed over."""

from collections import Counter
from collections.abc import Sequence
from math import log
from typing import NamedTuple

from learner.steps import host_steps, parameters, path_steps
from learner.tree import Rates, Vertex, logit, pass_down, pass_up
from webwatcher.addresses import host_of
from webwatcher.words import words_of

RATES = Rates(forward=0.05, backward=0.15)
FOLLOWED = 2.5
PASSED = 0.4
"""The log odds against all the links passed over on a site come to this much for each one followed there."""
RATE_WEIGHT = 0.6
ASKED = 5
"""More or less like this counts as that many links followed, or spurned."""

type Path = tuple[str, ...]


class Story(NamedTuple):
    url: str
    title: str
    place: Path
    """The site and the enclosing elements, or empty if the crawler never met the link."""


def url_path(url: str) -> Path:
    """The folders that hold a page. Numbers are left out, or each day's stories would start a new branch."""
    path, mark, query = ("/" + url.split("/", 3)[3]).partition("?")
    folders = path_steps(path)[: None if query else -1]
    fields = [f"?{key}={value}" for key, value in parameters(mark + query).items() if value.isalpha()]
    return (*host_steps(host_of(url)), *(step for step in folders if not step[1:].isdigit()), *fields[:3])


def _words(story: Story) -> set[str]:
    return set(words_of(f"{story.title} {story.url.split('/', 3)[3]}"))


class Hierarchy:
    """Each link is a leaf. A followed link says much and one passed over little: nobody reads everything."""

    def __init__(self, followed: Sequence[Path], passed: Sequence[Path], spurned: Sequence[Path]) -> None:
        self.root = Vertex(RATES)
        self.followed: Counter[Path] = Counter()
        self.offered: Counter[Path] = Counter()
        sites_followed, sites_passed = (Counter(path[0] for path in paths) for paths in (followed, passed))
        for path in followed:
            self._add(path, FOLLOWED)
        for path in passed:
            rate = (sites_followed[path[0]] + 0.5) / (sites_followed[path[0]] + sites_passed[path[0]] + 2)
            self._add(path, log(1 - min(0.5, PASSED * rate)))
        for path in spurned:
            self._add(path, -2 * FOLLOWED)
        pass_up(self.root)
        # Each site starts from the same prior: a taste for one paper says nothing of the next.
        for site in self.root.children.values():
            pass_down(site, RATES.stationary)

    def _add(self, path: Path, evidence: float) -> None:
        vertex = self.root
        for depth, step in enumerate(path, 1):
            if step not in vertex.children:
                vertex.children[step] = Vertex(RATES)
            vertex = vertex.children[step]
            self.followed[path[:depth]] += evidence > 0
            self.offered[path[:depth]] += 1
        vertex.children[f"#{len(vertex.children)}"] = Vertex(RATES, evidence)

    def lift(self, path: Path) -> float:
        """For a new link there, the log odds of interest above the prior."""
        vertex: Vertex | None = self.root
        chance = RATES.stationary
        for step in path:
            vertex = vertex and vertex.children.get(step)
            chance = vertex.posterior if vertex else RATES.inherited(chance)
        return logit(RATES.inherited(chance)) - logit(RATES.stationary) + RATE_WEIGHT * self._rate(path)

    def _rate(self, path: Path) -> float:
        """The tree is equally sure of any two branches that are liked. How often each is followed parts them."""
        branch, site = self.nearest_followed(path), path[:1]
        expected = self.offered[branch] * self.followed[site] / max(1, self.offered[site])
        return log((self.followed[branch] + 1) / (expected + 1))

    def nearest_followed(self, path: Path) -> Path:
        return next((path[:depth] for depth in range(len(path), 0, -1) if self.followed[path[:depth]]), ())


class Tastes:
    def __init__(
        self, read: Sequence[Story], passed: Sequence[Story], more: Sequence[Story], less: Sequence[Story]
    ) -> None:
        groups = ([*read, *[*more] * ASKED], passed, [*less] * ASKED)
        self.urls = Hierarchy(*([url_path(story.url) for story in group] for group in groups))
        self.places = Hierarchy(*([story.place for story in group if story.place] for group in groups))
        self.asked_for = {url_path(story.url) for story in more} | {story.place for story in more if story.place}
        self.liked, self.unread, self.disliked = (
            Counter(word for story in group for word in _words(story)) for group in groups
        )
        self.liked_count, self.unread_count = len(groups[0]), len(passed)

    def score(self, story: Story) -> float:
        return self.urls.lift(url_path(story.url)) + self.places.lift(story.place) + self._echo(story)

    def _echo(self, story: Story) -> float:
        """How much its words are those of what was read, rather than of what was passed over."""
        words = _words(story)
        total = sum(
            log(1 + self.liked[word] / (1 + self.unread[word] * self.liked_count / (self.unread_count + 1)))
            - log(1 + self.disliked[word] / (1 + self.unread[word] + self.liked[word]))
            for word in words
        )
        return total / (len(words) + 2)

    def reason(self, story: Story) -> str | None:
        path = url_path(story.url)
        by_url, by_place = self.urls.lift(path), self.places.lift(story.place)
        if max(by_url, by_place) < 0.5:
            return "Its words are like those of pages that you read" if self._echo(story) > 0.5 else None
        if (story.place if by_place > by_url else path) in self.asked_for:
            return "You asked for more like this"
        folders = "".join(step for step in self.urls.nearest_followed(path) if step[0] in "/?" and step != "//")
        if by_place > by_url + 0.3 or (by_place >= 0.5 and not folders):
            count = self.places.followed[self.places.nearest_followed(story.place)]
            return f"You followed {_some(count, 'link')} from this part of the page on {story.place[0]}"
        count = self.urls.followed[self.urls.nearest_followed(path)]
        return f"You read {_some(count, 'page')} {'in' if folders else 'on'} {path[0]}{folders}"


def _some(count: int, noun: str) -> str:
    return f"a {noun}" if count == 1 else f"{count} {noun}s"
