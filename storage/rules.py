"""The user's own word: allow and block rules, and the pause."""

import time
from typing import Literal, NamedTuple

from storage.database import Database
from storage.files import write_atomically
from storage.home import Home

RULES = Database(
    "rules.db",
    [
        """
        CREATE TABLE rules (
            target TEXT NOT NULL, scope TEXT NOT NULL, action TEXT NOT NULL, time REAL NOT NULL,
            PRIMARY KEY (target, scope)
        );
        CREATE TABLE pause (until REAL NOT NULL);
        INSERT INTO pause VALUES (0)
        """
    ],
)

type Action = Literal["allow", "block"]
type Scope = Literal["site", "prefix", "url"]


class Rule(NamedTuple):
    target: str
    """A host name, which covers its subdomains too; or a URL without its scheme."""
    scope: Scope
    action: Action


def rules_stamp(home: Home) -> tuple[int, int]:
    """Changes whenever the rules do. SQLite's own file changes only at a checkpoint."""
    try:
        status = (home.data / "rules.changed").stat()
    except OSError:
        return 0, 0
    return status.st_mtime_ns, status.st_ino


def _change(home: Home, statement: str, *values: object) -> int:
    with RULES.open(home) as db:
        count = db.execute(statement, values).rowcount
    write_atomically(home.data / "rules.changed", b"")
    return count


def add_rule(home: Home, rule: Rule) -> None:
    _change(home, "INSERT OR REPLACE INTO rules VALUES (?, ?, ?, ?)", *rule, time.time())


def remove_rule(home: Home, rule: Rule) -> None:
    _change(home, "DELETE FROM rules WHERE target = ? AND scope = ?", rule.target, rule.scope)


def pause_until(home: Home, until: float) -> None:
    _change(home, "UPDATE pause SET until = ?", until)


def read_rules(home: Home) -> tuple[list[Rule], float]:
    """Every rule, newest first, and the time at which the pause ends."""
    if not RULES.path(home).exists():
        return [], 0
    with RULES.open(home) as db:
        rows = db.execute("SELECT target, scope, action FROM rules ORDER BY time DESC")
        return [Rule(*row) for row in rows], db.execute("SELECT until FROM pause").fetchone()[0]
