"""Reading and writing the JSON Lines files that users hand to commands."""

import gzip
import io
import json
import sys
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

from storage.errors import UserError
from storage.files import replacing

MAX_LINE_CHARACTERS = 16_000_000


@contextmanager
def open_text(path: Path) -> Iterator[TextIO]:
    """A UTF-8 file, gzipped or not. `-` is standard input."""
    try:
        with open(0, "rb", closefd=False) if str(path) == "-" else path.open("rb") as raw:
            stream = gzip.GzipFile(fileobj=raw) if raw.peek(2)[:2] == b"\x1f\x8b" else raw
            yield io.TextIOWrapper(stream, encoding="utf-8-sig", newline="")
    except UnicodeDecodeError as error:
        raise UserError(f"{path} is not UTF-8 text. Save it as UTF-8.") from error
    except BrokenPipeError:
        raise
    except (OSError, EOFError, zlib.error) as error:
        raise UserError(f"Cannot read {path}: {getattr(error, 'strerror', None) or error}.") from error


def bad_line(path: Path, number: int, cause: str) -> UserError:
    return UserError(f"{path}, line {number}: {cause}.")


def parse_records(file: TextIO, path: Path) -> Iterator[tuple[int, dict[str, Any]]]:
    """Each object with its line number. Keys are lower-cased, and empty lines are passed over."""
    for number, line in enumerate(iter(lambda: file.readline(MAX_LINE_CHARACTERS + 1), ""), 1):
        if len(line) > MAX_LINE_CHARACTERS:
            raise bad_line(path, number, f"longer than {MAX_LINE_CHARACTERS:,} characters")
        if line.isspace():
            continue
        try:
            record = json.loads(line)
        except (ValueError, RecursionError) as error:
            raise bad_line(path, number, f"not a JSON object on one line ({error})") from error
        if not isinstance(record, dict):
            raise bad_line(path, number, "expected one JSON object, like {...}")
        yield number, {key.strip().lower(): value for key, value in record.items()}


def read_records(path: Path) -> Iterator[tuple[int, dict[str, Any]]]:
    with open_text(path) as file:
        yield from parse_records(file, path)


@contextmanager
def create_text(path: Path) -> Iterator[TextIO]:
    """A file that appears only when whole, gzipped if its name says so. `-` is standard output."""
    if str(path) == "-":
        yield sys.stdout
        return
    with replacing(path) as raw:
        packed = gzip.GzipFile(fileobj=raw, mode="wb", compresslevel=3) if path.suffix == ".gz" else None
        file = io.TextIOWrapper(packed or raw, encoding="utf-8", newline="")
        yield file
        file.detach()
        if packed:
            packed.close()


def write_records(path: Path, records: Iterable[Mapping[str, Any]]) -> int:
    count = 0
    with create_text(path) as file:
        for record in records:
            file.write(json.dumps(record) + "\n")
            count += 1
    return count
