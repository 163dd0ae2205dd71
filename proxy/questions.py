"""The questions that users put to the verdict: one typed, or a file of them."""

from collections.abc import Iterator
from pathlib import Path

from learner.steps import REQUEST_TYPES
from learner.urls import parse_typed_url
from proxy.request_kinds import type_by_extension
from proxy.verdict import Judge, Verdict
from storage.errors import UserError
from storage.records import bad_line, read_records


def answer(judge: Judge, url: str, page: str = "", type: str = "") -> Verdict:
    parsed, parent = parse_typed_url(url), parse_typed_url(page)
    if parsed is None:
        raise UserError(f"{url[:200]!r} is not an http or https URL")
    if page.strip() and parent is None:
        raise UserError(f"the page {page[:200]!r} is not an http or https URL")
    type = type.strip().lower() or type_by_extension(parsed.pathname) or "link"
    if type not in REQUEST_TYPES:
        raise UserError(f"{type[:40]!r} is not a type. Use one of {', '.join(REQUEST_TYPES)}")
    return judge.on_page(parent.href if parent else "").verdict(parsed, type)


def answer_file(judge: Judge, path: Path) -> Iterator[tuple[str, Verdict]]:
    for number, record in read_records(path):
        url, page, type = (record.get(field) or "" for field in ("url", "page", "type"))
        if not (url and isinstance(url, str) and isinstance(page, str) and isinstance(type, str)):
            raise bad_line(path, number, '"url" is needed, and "url", "page" and "type" must be text')
        try:
            yield url, answer(judge, url, page, type)
        except UserError as error:
            raise bad_line(path, number, str(error)) from error
