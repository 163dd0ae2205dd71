"""SQLite files with a format version. Each store is one file, described by one `Database`."""

import os
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from storage.errors import UserError
from storage.files import set_aside
from storage.home import Home

BUSY_SECONDS = 30


class DamagedError(UserError):
    """A store could not be read and was set aside. The next use starts an empty one."""


@dataclass(frozen=True)
class Database:
    name: str
    migrations: Sequence[str]
    """SQL scripts. Script n takes format n to n + 1; a released script is never edited."""

    def path(self, home: Home) -> Path:
        return home.data / self.name

    @contextmanager
    def open(self, home: Home) -> Iterator[sqlite3.Connection]:
        """One transaction: committed at the end of the block, and rolled back on any error."""
        path = home.folder() / self.name
        try:
            if not path.exists():  # closing any descriptor of a file drops this process's SQLite locks on it
                os.close(os.open(path, os.O_CREAT | os.O_EXCL | os.O_WRONLY, 0o600))
        except FileExistsError:
            pass
        except OSError as error:
            raise UserError(f"Cannot write {path}: {error.strerror}.") from error
        try:
            with closing(sqlite3.connect(path, timeout=BUSY_SECONDS)) as db:
                self._migrate(db, path)
                # Erased history must be gone from the file, not merely unlinked in it.
                db.execute("PRAGMA secure_delete = ON")
                with db:
                    yield db
        except sqlite3.DatabaseError as error:
            code = getattr(error, "sqlite_errorcode", 0) & 0xFF
            if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
                raise DamagedError(
                    f"{path} is damaged ({error}). It was set aside as {set_aside(path).name}, "
                    "and an empty one takes its place."
                ) from error
            if isinstance(error, sqlite3.OperationalError):
                raise UserError(f"Cannot use {path}: {error}. Nothing in it was changed.") from error
            raise

    def _migrate(self, db: sqlite3.Connection, path: Path) -> None:
        newest = len(self.migrations)
        version = _version(db)
        if version > newest:
            raise UserError(
                f"{path} was written by a newer adprune (format {version}; this one reads up to {newest}). "
                "It was left untouched. Upgrade adprune."
            )
        if version == newest:
            return
        from filelock import FileLock

        # Switching to WAL does not wait for other connections, so first users take turns.
        with FileLock(path.with_name(".migration.lock")):
            db.execute("PRAGMA journal_mode = WAL")
            for step in range(_version(db), newest):
                db.executescript(f"BEGIN; {self.migrations[step]}; PRAGMA user_version = {step + 1}; COMMIT")


def _version(db: sqlite3.Connection) -> int:
    return int(db.execute("PRAGMA user_version").fetchone()[0])
