"""What each run of `train` or `nightly` did. The dashboard and `doctor` read these."""

import json
from dataclasses import asdict, dataclass, field
from itertools import islice
from typing import Any

from storage.database import DamagedError, Database
from storage.home import Home

MAX_REPORTS = 60
MAX_ENTRIES = 200
"""Of each table in a stored report."""

REPORTS = Database(
    "reports.sqlite",
    ["CREATE TABLE reports (id INTEGER PRIMARY KEY, kind TEXT NOT NULL, report TEXT NOT NULL)"],
)


@dataclass
class Report:
    kind: str
    """`train` or `nightly`."""
    time: float
    seconds: float = 0.0
    sites: int = 0
    """Those that were crawled with success."""
    pages: int = 0
    labels: dict[str, int] = field(default_factory=dict)
    """How many were `ad`, `ok` and `unknown`."""
    skips: dict[str, int] = field(default_factory=dict)
    """How many links got no answer, by reason."""
    version: int = 0
    """The model in use afterwards, or 0 if none was trained."""
    ad_subtrees: dict[str, list[str]] = field(default_factory=dict)
    held_back: dict[str, str] = field(default_factory=dict)
    failures: dict[str, str] = field(default_factory=dict)
    """The cause, by site, list or step."""
    notes: list[str] = field(default_factory=list)
    """A line from each other step that did something, and any warnings."""


def save_report(home: Home, report: Report) -> None:
    try:
        _insert(home, report)
    except DamagedError as error:  # old reports are no reason to fail a run
        report.notes.append(str(error))
        _insert(home, report)


def _insert(home: Home, report: Report) -> None:
    def bounded(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: bounded(entry) for key, entry in islice(value.items(), MAX_ENTRIES)}
        return value[:MAX_ENTRIES] if isinstance(value, list) else value

    with REPORTS.open(home) as db:
        db.execute("INSERT INTO reports VALUES (NULL, ?, ?)", (report.kind, json.dumps(bounded(asdict(report)))))
        db.execute(
            "DELETE FROM reports WHERE id IN "
            "(SELECT id FROM reports WHERE kind = ? ORDER BY id DESC LIMIT -1 OFFSET ?)",
            (report.kind, MAX_REPORTS),
        )


def recent_reports(home: Home, limit: int = MAX_REPORTS, kind: str | None = None) -> list[Report]:
    """Newest first."""
    with REPORTS.open(home) as db:
        rows = db.execute(
            "SELECT report FROM reports WHERE kind = coalesce(?, kind) ORDER BY id DESC LIMIT ?",
            (kind, limit),
        )
        return [Report(**json.loads(text)) for (text,) in rows]


def latest_report(home: Home, kind: str | None = None) -> Report | None:
    return next(iter(recent_reports(home, 1, kind)), None)
