"""What the bar can do to the page that it is bound to. Each action returns what to tell the user."""

from collections.abc import Callable, Mapping

from proxy.bar.binding import BoundPage
from proxy.bar.searching import Searcher
from proxy.state import ProxyState
from storage.errors import UserError
from storage.watches import mark_changes_seen
from webwatcher import marks, tours, watches
from webwatcher.addresses import page_url
from webwatcher.site_list import add_sites, named_url

type Form = Mapping[str, str]
type Action = Callable[[BoundPage, Form], str | None]


def training_of(page: BoundPage) -> tuple[str, ...]:
    """The arguments of the job that learns a page's site."""
    return "train", "--", f"{page.origin}/"


class Actions:
    def __init__(self, state: ProxyState) -> None:
        self._state = state
        self._home = state.home
        self.searcher = Searcher(state.jobs)
        self.confirmed: dict[str, Action] = {
            "learn": self._learn,
            "watch": self._watch,
            "unwatch": self._unwatch,
            "highlight": self._highlight,
        }
        """What a page would gain by luring a click. Each has a top-level page that asks first."""
        self.in_frame: dict[str, Action] = {
            "collapse": lambda *_: state.bar.collapse(True),
            "expand": lambda *_: state.bar.collapse(False),
            "mark": self._mark,
            "unmark": self._unmark,
            "start-tour": lambda page, form: self.start_tour(page.url, form),
            "found": lambda *_: self._end_tour(found=True),
            "give-up": lambda *_: self._end_tour(found=False),
            "search": self._search,
            "stop-search": lambda *_: self.searcher.stop(),
            "read-changes": lambda *_: mark_changes_seen(state.home),
            # The frame sends these only while the browser vouches that nothing covers it.
            "learn": self._learn,
            "watch": self._watch,
            "unwatch": self._unwatch,
        }

    def start_tour(self, url: str, form: Form) -> None:
        # Words must be typed, so lured clicks alone cannot start a tour.
        if not form.get("goal", "").strip():
            raise UserError("Say in a few words what you are looking for.")
        tours.start_tour(self._home, form.get("kind", "anything"), form["goal"], url)
        self.searcher.stop()

    def follow(self, page: BoundPage, url: str) -> None:
        """A link in the frame leaves no referrer for the tour to learn from."""
        if page.privacy == "open":
            tours.record_click(self._home, page.url, url)

    def _mark(self, page: BoundPage, _: Form) -> str:
        if page.privacy == "secret":
            raise UserError("Not marked: this page has a password field or asks not to be stored.")
        marks.mark(self._home, page.url, page.title)
        return "Marked as interesting."

    def _unmark(self, page: BoundPage, _: Form) -> str:
        marks.unmark(self._home, page.url)
        return "The mark is removed."

    def _end_tour(self, found: bool) -> str:
        tours.end_tour(self._home, found)
        self.searcher.stop()
        self._state.jobs.start("history", "retrain", again=True)
        return "Goodbye, and glad you found it." if found else "Goodbye, and sorry it did not turn up."

    def _open_tour(self) -> tours.Tour:
        if tour := tours.current_tour(self._home):
            return tour
        raise UserError("That tour has ended.")

    def _search(self, page: BoundPage, _: Form) -> None:
        self.searcher.start(self._open_tour(), page)

    def _highlight(self, page: BoundPage, _: Form) -> None:
        self._open_tour()
        tours.add_tour_site(self._home, page.url)

    def _learn(self, page: BoundPage, _: Form) -> None:
        add_sites(self._home, [f"{page.origin}/"])
        self._state.jobs.start(*training_of(page))

    def _watch(self, page: BoundPage, _: Form) -> str:
        # Checked whole first: without its token, an address that acts could pass for one that does not.
        url = page_url(named_url(page.url))
        if url is None:
            raise UserError("This page cannot be watched, because its address holds a secret.")
        watches.add_watch(self._home, url, title="" if page.privacy == "secret" else page.title)
        # The first check notes what the page says now, so a change before tonight is not missed.
        self._state.jobs.start("watch", "check", "--", url)
        return "Watching this page. It is checked every night."

    def _unwatch(self, page: BoundPage, _: Form) -> str:
        watches.remove_watch(self._home, page_url(page.url) or page.url)
        return "No longer watching this page."
