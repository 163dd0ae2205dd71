"""Starting and ending a page watch, from the bar, the dashboard or the command line."""

import turbohtml

from learner.urls import parse_typed_url
from storage.errors import UserError
from storage.home import Home
from storage.watches import Watch, delete_watch, read_watch, save_watch
from webwatcher.site_list import named_url

MAX_SELECTOR_CHARACTERS = 500


def add_watch(home: Home, typed: str, selector: str = "", title: str = "") -> str:
    """Returns the page's URL. Its first check only takes note of what it says."""
    url, selector = named_url(typed), selector.strip()
    if len(selector) > MAX_SELECTOR_CHARACTERS:
        raise UserError(f"A selector may have at most {MAX_SELECTOR_CHARACTERS} characters.")
    if selector:
        try:
            turbohtml.parse("").select(selector)
        except ValueError as error:
            raise UserError(f"{selector!r} is not a CSS selector: {error}.") from error
    save_watch(home, url, selector, title)
    return url


def find_watch(home: Home, typed: str) -> Watch | None:
    url = parse_typed_url(typed)
    return read_watch(home, url.href.partition("#")[0]) if url else None


def existing_watch(home: Home, typed: str) -> Watch:
    if watch := find_watch(home, typed):
        return watch
    raise UserError(f"{typed} is not watched. `adprune watch list` shows what is.")


def remove_watch(home: Home, typed: str) -> None:
    """Its changes go with it."""
    delete_watch(home, existing_watch(home, typed).url)
