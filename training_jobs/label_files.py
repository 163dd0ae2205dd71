"""Labels in and out, as JSON Lines, CSV, or a browser's HAR file."""

import csv
import re
import time
from codecs import BOM_UTF8
from collections.abc import Iterator, Mapping
from functools import lru_cache
from io import BufferedReader
from itertools import islice
from pathlib import Path
from typing import Any, TextIO, cast

from learner.steps import REQUEST_TYPES
from learner.urls import parse_typed_url
from storage.errors import UserError
from storage.home import Home
from storage.labels import SOURCES, Label, read_labels, restore_from_spare
from storage.records import (
    MAX_LINE_CHARACTERS,
    bad_line,
    create_text,
    open_text,
    parse_records,
    write_records,
)
from storage.settings import Settings

MAX_URL_CHARACTERS = 65_536
MAX_LINES_BEFORE_HEADER = 20

COLUMNS = ("url", "page", "type", "label", "taught_by", "reason", "strength", "labelled_at")
_TYPE_NAMES = {type: type for type in REQUEST_TYPES} | {
    "": "link",
    "xhr": "xmlhttprequest",
    "fetch": "xmlhttprequest",
    "main_frame": "document",
    "sub_frame": "subdocument",
    "beacon": "ping",
    "iframe": "subdocument",
    "popup": "document",
    **dict.fromkeys(("csp_report", "eventsource", "manifest", "preflight", "texttrack"), "other"),
}
_HAR_START = re.compile(rb'\{\s*"log"\s*:\s*\{')
_FORMULA = re.compile(r"^(?='*[=+\-@\t\r])")
_GUARDED_FORMULA = re.compile(r"^'(?='*[=+\-@\t\r])")


def read_label_file(path: Path, home: Home, settings: Settings) -> Iterator[Label]:
    """The format is told from the content. A bad row raises an error that names its line."""
    with open_text(path) as file:
        start = cast(BufferedReader, file.buffer).peek(4096).removeprefix(BOM_UTF8).lstrip()
        if _HAR_START.match(start):
            from training_jobs.har_files import label_har

            yield from label_har(file, path, home, settings)
            return
        records = parse_records(file, path) if start[:1] in b"{[" else _csv_records(file, path)
        for number, record in records:
            try:
                yield _label(record)
            except ValueError as error:
                raise bad_line(path, number, str(error)) from error


def _csv_records(file: TextIO, path: Path) -> Iterator[tuple[int, dict[str, Any]]]:
    lines = iter(lambda: file.readline(MAX_LINE_CHARACTERS), "")
    skipped, separator, names = _header(islice(lines, MAX_LINES_BEFORE_HEADER), path)
    rows = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    try:
        for row in rows:
            if any(cell.strip() for cell in row[len(names) :]):
                cause = f"more cells than the header has. Put quotes around a URL that holds {separator!r}"
                raise bad_line(path, skipped + rows.line_num, cause)
            if any(cell.strip() for cell in row):
                record = dict(zip(names, row, strict=False))
                record["reason"] = _GUARDED_FORMULA.sub("", record.get("reason", ""))
                yield skipped + rows.line_num, record
    except csv.Error as error:
        raise bad_line(path, skipped + rows.line_num, f"not CSV ({error})") from error


def _header(head: Iterator[str], path: Path) -> tuple[int, str, list[str]]:
    """The header's line number, separator and names. Titles may stand above it."""
    for number, line in enumerate(head, 1):
        for separator in ",;\t|":
            names = [name.strip().strip('"').strip().lower() for name in line[:10_000].split(separator)]
            if "url" in names and "label" in names:
                if twice := [name for name in COLUMNS if names.count(name) > 1]:
                    raise bad_line(path, number, f"two columns are named {twice[0]!r}")
                return number, separator, names
    raise UserError(f"{path} is not JSON Lines, HAR, or CSV with a header line that names the columns url and label.")


def _text(record: Mapping[str, Any], name: str) -> str:
    value = record.get(name)
    if value is None:
        return ""
    if not isinstance(value, str):
        raise ValueError(f'"{name}" must be text')
    if not value.isascii():
        value.encode()  # half a surrogate pair is a ValueError too
    return value.strip()


def _address(text: str, name: str) -> str:
    if len(text) > MAX_URL_CHARACTERS:
        raise ValueError(f"the {name} is longer than {MAX_URL_CHARACTERS:,} characters")
    if text.startswith(("ws://", "wss://")):  # a WebSocket starts as an HTTP request
        text = f"http{text[2:]}"
    url = parse_typed_url(text)
    is_bare = not text.lower().startswith(("http://", "https://"))
    if url is None or (is_bare and (text[0] in "/." or "." not in url.hostname or url.has_credentials())):
        raise ValueError(f"the {name} {text[:100]!r} is not an http or https URL")
    if url.has_credentials():
        return url.origin + url.pathname + url.search
    return url.href if is_bare else text


_page = lru_cache(maxsize=256)(_address)


def _number(record: Mapping[str, Any], name: str, default: float, highest: float) -> float:
    value = record.get(name)
    if value is None or (text := str(value).strip()) == "":
        return default
    try:
        number = float(text.replace(",", "."))
    except ValueError:
        number = -1
    if not 0 <= number <= highest:
        raise ValueError(f'"{name}" must be a number from 0 to {highest:.0f}, not {text[:40]!r}')
    return number


def _label(record: Mapping[str, Any]) -> Label:
    url, page = _text(record, "url"), _text(record, "page")
    label, type = _text(record, "label").lower(), _text(record, "type").lower()
    source = _text(record, "taught_by").lower() or "import"
    if not url:
        raise ValueError('"url" is missing')
    if label not in ("ad", "ok"):
        raise ValueError(f'"label" must be ad or ok, not {label[:40]!r}')
    if type not in _TYPE_NAMES:
        raise ValueError(f"{type[:40]!r} is not a type. Use one of {', '.join(REQUEST_TYPES)}")
    if source not in SOURCES:
        raise ValueError(f'"taught_by" must be one of {", ".join(SOURCES)}, not {source[:40]!r}')
    reason = _text(record, "reason")[:1000] if isinstance(record.get("reason"), str) else ""
    return Label(
        _address(url, "URL"),
        page and _page(page, "page"),
        _TYPE_NAMES[type],
        label,
        source,
        reason,
        _number(record, "strength", 1.0, 1),
        _number(record, "labelled_at", 0.0, time.time() + 86400),
    )


def write_label_file(path: Path, home: Home) -> int:
    """CSV if the name says so, and JSON Lines otherwise. Links that the crawler could not judge are left out."""
    restore_from_spare(home)
    labels = (label for label in read_labels(home) if label.label != "unknown")
    if not path.name.lower().removesuffix(".gz").endswith(".csv"):
        return write_records(path, (dict(zip(COLUMNS, label, strict=True)) for label in labels))
    count = 0
    with create_text(path) as file:
        writer = csv.writer(file)
        writer.writerow(COLUMNS)
        for label in labels:
            # A reason can quote a page, and a spreadsheet would run one that starts like a formula.
            writer.writerow(label._replace(reason=_FORMULA.sub("'", label.reason)))
            count += 1
    return count
