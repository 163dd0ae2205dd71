"""What the crawler remembers between runs: where probes led, and which hosts asked it to stay away."""

import time
from collections.abc import Iterable
from typing import NamedTuple

from storage.database import Database
from storage.home import Home

ANSWER_DAYS = 7


class Answer(NamedTuple):
    host: str
    branch: str
    subtree: str
    url: str
    marked: bool
    """The link showed clear signs of payment."""
    leaves: bool
    end: str
    """The first address on another site, or else the last on its own."""


MEMORY = Database(
    "crawl.sqlite",
    [
        """
        CREATE TABLE answers (
            host TEXT NOT NULL, branch TEXT NOT NULL, subtree TEXT NOT NULL, url TEXT PRIMARY KEY,
            marked INTEGER NOT NULL, leaves INTEGER NOT NULL, end TEXT NOT NULL, time REAL NOT NULL
        );
        CREATE TABLE pauses (host TEXT PRIMARY KEY, until REAL NOT NULL)
        """
    ],
)


def recall_answers(home: Home) -> list[Answer]:
    with MEMORY.open(home) as db:
        db.execute("DELETE FROM answers WHERE time < ?", (time.time() - ANSWER_DAYS * 86400,))
        return list(map(Answer._make, db.execute(f"SELECT {', '.join(Answer._fields)} FROM answers")))


def remember_answers(home: Home, answers: Iterable[Answer]) -> None:
    now = time.time()
    with MEMORY.open(home) as db:
        db.executemany("REPLACE INTO answers VALUES (?, ?, ?, ?, ?, ?, ?, ?)", ((*answer, now) for answer in answers))


def recall_pauses(home: Home) -> dict[str, float]:
    with MEMORY.open(home) as db:
        db.execute("DELETE FROM pauses WHERE until < ?", (time.time(),))
        return dict(db.execute("SELECT host, until FROM pauses"))


def remember_pause(home: Home, host: str, until: float) -> None:
    with MEMORY.open(home) as db:
        db.execute("REPLACE INTO pauses VALUES (?, ?)", (host, until))
