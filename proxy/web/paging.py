"""Long lists are shown a page at a time."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from flask import request, url_for

PAGE_ROWS = 50


class Part[Row](NamedTuple):
    rows: Sequence[Row]
    total: int
    """Before any search."""
    search: str
    more: str
    """The address of the next page, if there is one."""

    @property
    def is_long(self) -> bool:
        return self.total > PAGE_ROWS // 5


def before() -> int | None:
    """The id at which a page of the log or the history starts."""
    value = request.args.get("before", 0, int)
    return value if 0 < value < 2**62 else None


def part_of[Row](rows: Sequence[Row], text_of: Callable[[Row], str]) -> Part[Row]:
    """The rows that the request's `q` and `start` ask for."""
    search, start = request.args.get("q", "").strip(), max(0, request.args.get("start", 0, int))
    wanted = search.casefold()
    found = [row for row in rows if wanted in text_of(row).casefold()] if search else rows
    end = start + PAGE_ROWS
    kept = {name: request.args.get(name) for name in ("url", "q")}
    more = url_for(request.endpoint or "", start=end, **kept) if end < len(found) else ""  # type: ignore[arg-type]
    return Part(found[start:end], len(rows), search, more)
