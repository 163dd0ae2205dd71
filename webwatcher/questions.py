"""The questions that `related` and `advise` answer, from the command line or one a line from a file."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from storage.errors import UserError
from webwatcher.exchange import list_field, text_field, web_address
from webwatcher.related import MAX_QUERY_PAGES
from webwatcher.tours import Goal, checked_goal

MAX_VISITED = 10_000


class AdviceQuestion(NamedTuple):
    page: str
    goal: Goal
    visited: list[str]


def related_question(record: Mapping[str, Any]) -> list[str]:
    given = record.get("urls", record.get("url"))
    urls = [given] if isinstance(given, str) else given
    if not isinstance(urls, list):
        raise UserError('a question needs "urls", like ["https://example.com/"]')
    if len(urls) > MAX_QUERY_PAGES:
        raise UserError(f"At most {MAX_QUERY_PAGES} pages can be combined")
    return [web_address(url, "urls") for url in urls]


def advice_question(record: Mapping[str, Any]) -> AdviceQuestion:
    if "goal" not in record:
        raise UserError('a question needs a "goal"')
    visited = list_field(record, "visited")
    if len(visited) > MAX_VISITED:
        raise UserError(f'"visited" can hold at most {MAX_VISITED:,} pages')
    return AdviceQuestion(
        web_address(record.get("page"), "page"),
        checked_goal(text_field(record, "goal"), text_field(record, "kind") or "anything"),
        [web_address(url, "visited") for url in visited],
    )
