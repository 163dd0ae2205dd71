""" "Search for me": `adprune seek` as a job, and what it has said so far."""

import json
from typing import Any, NamedTuple

from learner.acting_links import acts
from proxy.bar.binding import BoundPage
from proxy.jobs import Job, Jobs
from storage.errors import UserError
from webwatcher.addresses import page_url
from webwatcher.tours import Tour


class Search(NamedTuple):
    is_running: bool
    progress: dict[str, Any] | None
    """The latest progress event."""
    results: list[dict[str, Any]]
    problem: str


def last_words(job: Job) -> str:
    """Why a job failed."""
    return next((line for line in reversed(job.lines) if line.strip()), "It ended early.").removeprefix("adprune: ")


class Searcher:
    """One search at a time, which belongs to one tour."""

    def __init__(self, jobs: Jobs) -> None:
        self._jobs = jobs
        self._latest: tuple[Tour, Job] | None = None

    def start(self, tour: Tour, page: BoundPage) -> None:
        # A site sees which of its links are fetched, which tells it as much as the eyes do.
        if not tour.highlights_on(page.url):
            raise UserError(f"Add {page.site} to the tour first.")
        if (search := self.of(tour)) and search.is_running:
            return
        self.stop()
        can_start_here = page.privacy != "secret" and not acts(page.url)
        url = (can_start_here and page_url(page.url)) or f"{page.origin}/"
        arguments = ("seek", "--json", f"--goal={tour.keywords}", f"--kind={tour.kind}", "--", url)
        self._latest = tour, self._jobs.start(*arguments)

    def stop(self) -> None:
        if self._latest:
            self._latest[1].stop()

    def of(self, tour: Tour) -> Search | None:
        if not self._latest or self._latest[0].started != tour.started:
            return None
        job = self._latest[1]
        exit_code = job.exit_code  # before the lines, so that an ended job has said everything
        events = [json.loads(line) for line in list(job.lines) if line.startswith('{"event"')]
        return Search(
            exit_code is None,
            next((event for event in reversed(events) if event["event"] == "progress"), None),
            [event for event in events if event["event"] == "result"],
            last_words(job) if exit_code and exit_code > 0 else "",
        )
