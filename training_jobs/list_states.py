"""The state of each filter list on disk."""

from typing import NamedTuple

from heuristics.filter_lists import count_skipped, read_rules
from learner.urls import parse_url
from storage.errors import UserError
from storage.home import Home
from storage.list_files import is_remote, list_path
from storage.settings import Settings


class ListState(NamedTuple):
    source: str
    rules: int = 0
    skipped: int = 0
    updated: float | None = None
    problem: str = ""


def list_name(source: str) -> str:
    """For messages and reports: a private list's address may hold its password."""
    url = parse_url(source)
    return url.origin + url.pathname if url else source


def list_states(home: Home, settings: Settings) -> list[ListState]:
    return [_state(home, source) for source in settings.lists]


def _state(home: Home, source: str) -> ListState:
    name, path = list_name(source), list_path(home, source)
    if is_remote(source) and not path.exists():
        return ListState(name, problem="not downloaded yet. Run `adprune lists update`.")
    try:
        rules = read_rules(path)
    except UserError as error:
        return ListState(name, problem=str(error))
    return ListState(name, len(rules), count_skipped(rules), path.stat().st_mtime)
