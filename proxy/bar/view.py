"""What the bar shows for one page. The templates read only what they need, and each thing is worked out once."""

from bisect import bisect
from functools import cached_property
from typing import TYPE_CHECKING

from proxy.bar.actions import training_of
from proxy.bar.binding import BoundPage
from proxy.bar.searching import Search, Searcher, last_words
from proxy.jobs import Job
from proxy.served_pages import Removal
from proxy.state import ProxyState
from proxy.verdict import Verdict
from storage.watches import Change, Watch, recent_changes
from webwatcher.addresses import Suggestion, page_url
from webwatcher.marks import is_marked, marks
from webwatcher.related import MAX_QUERY_PAGES, related_pages
from webwatcher.tours import Tour, current_tour, record_advice
from webwatcher.watches import find_watch

if TYPE_CHECKING:
    from webwatcher.advice import Advice, Advised

MAX_CHANGES_SHOWN = 20
EYE_STEPS = (0.3, 0.55)
"""The confidences at which the eyes grow a size."""


def eye_size(confidence: float) -> int:
    return 1 + bisect(EYE_STEPS, confidence)


class View:
    def __init__(self, state: ProxyState, searcher: Searcher, page: BoundPage) -> None:
        self._state = state
        self._home = state.home
        self._searcher = searcher
        self.page = page
        self.served = page.served(state)

    @property
    def removed(self) -> list[Removal]:
        """Each URL once."""
        return list({one.url: one for one in self.served.removed}.values()) if self.served else []

    @property
    def switched_off(self) -> Verdict | None:
        return self._state.judge.on_page(self.page.served_url).switched_off

    @cached_property
    def is_marked(self) -> bool:
        return is_marked(self._home, self.page.url)

    @cached_property
    def marked_urls(self) -> list[str]:
        return [mark.url for mark in marks(self._home)[:MAX_QUERY_PAGES]]

    @cached_property
    def related(self) -> list[Suggestion]:
        content = self.page.content(self._state)
        return related_pages(self._home, [self.page.url], content, self._state.judge.is_ad)

    @cached_property
    def related_to_marks(self) -> list[Suggestion]:
        content = self.page.content(self._state) if self.is_marked else None
        return related_pages(self._home, self.marked_urls, content, self._state.judge.is_ad)

    @cached_property
    def tour(self) -> Tour | None:
        return current_tour(self._home)

    @property
    def highlights(self) -> bool:
        return bool(self.tour and self.tour.highlights_on(self.page.url))

    @cached_property
    def advice(self) -> "Advice":
        from webwatcher.advice import advise  # NumPy stays out of the proxy until there is a tour

        assert self.tour
        advice = advise(self._home, self.tour, self.page.content(self._state), self._state.judge.is_ad)
        # A page in another tab, on a site that the tour has not come to, is no part of it.
        if self.page.privacy == "open" and self.highlights:
            record_advice(self._home, self.page.url, [link.url for link in advice.eyes])
        return advice

    @property
    def eyes(self) -> list[tuple[str, int]]:
        """The only thing of the user's that the page is ever told, and only on the tour's own sites."""
        return [(link.url, eye_size(link.confidence)) for link in self.advice.eyes] if self.highlights else []

    @property
    def glance(self) -> "list[Advised | Suggestion]":
        """The links on the strip, best first."""
        if not self.tour:
            return [*self.related]
        return [
            *self.advice.eyes[:1],
            *self.advice.elsewhere[:1],
            *self.advice.eyes[1:],
            *self.advice.elsewhere[1:],
        ]

    @cached_property
    def search(self) -> Search | None:
        return self._searcher.of(self.tour) if self.tour else None

    @cached_property
    def watch(self) -> Watch | None:
        return find_watch(self._home, page_url(self.page.url) or "")

    @cached_property
    def changes(self) -> list[Change]:
        """Of watched pages, and not yet read."""
        return recent_changes(self._home, MAX_CHANGES_SHOWN, unseen=True)

    @property
    def training(self) -> Job | None:
        return self._state.jobs.get(*training_of(self.page))

    @property
    def training_problem(self) -> str:
        return last_words(self.training) if self.training and self.training.exit_code else ""
