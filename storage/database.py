"""SQLite files with a format version. Each store is one file, described by one `Database`."""

import os
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from threading import Lock

from storage.errors import UserError
from storage.files import set_aside
from storage.home import Home

BUSY_SECONDS = 30
MAX_IDLE_CONNECTIONS = 2

_idle: dict[Path, list[tuple[sqlite3.Connection, int]]] = {}
"""For each store that is kept open, its idle connections, each with the inode of the file that it opened."""
_idle_lock = Lock()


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
        path = self.path(home)
        try:
            db, inode = _take_idle(path) or self._connect(home)
            try:
                self._migrate(db, path)
                with db:
                    yield db
            except BaseException:
                db.close()
                raise
            _put_back(path, db, inode)
        except sqlite3.DatabaseError as error:
            code = getattr(error, "sqlite_errorcode", 0) & 0xFF
            if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
                while idle := _take_idle(path):  # Windows does not rename an open file
                    idle[0].close()
                raise DamagedError(
                    f"{path} is damaged ({error}). It was set aside as {set_aside(path).name}, "
                    "and an empty one takes its place."
                ) from error
            if isinstance(error, sqlite3.OperationalError):
                raise UserError(f"Cannot use {path}: {error}. Nothing in it was changed.") from error
            raise

    def _connect(self, home: Home) -> tuple[sqlite3.Connection, int]:
        path = home.folder() / self.name
        try:
            # Closing any descriptor of a file drops this process's SQLite locks on it, so only a new one is opened.
            with suppress(FileExistsError):
                os.close(os.open(path, os.O_CREAT | os.O_EXCL | os.O_WRONLY, 0o600))
        except OSError as error:
            raise UserError(f"Cannot write {path}: {error.strerror}.") from error
        inode = _inode(path)
        db = sqlite3.connect(path, timeout=BUSY_SECONDS, check_same_thread=False)
        # Erased history must be gone from the file, not merely unlinked in it.
        db.execute("PRAGMA secure_delete = ON")
        return db, inode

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


@contextmanager
def keeping_open(home: Home, stores: Sequence[Database], warn: Callable[[str], None]) -> Iterator[None]:
    """For the proxy. Opening and closing its stores would cost a page view as much as the queries do."""
    _idle.update({store.path(home): [] for store in stores})
    try:
        for store in stores:
            try:
                with store.open(home):
                    pass
            except UserError as error:
                warn(str(error))
        yield
    finally:
        with _idle_lock:
            kept = [db for store in stores for db, _ in _idle.pop(store.path(home), [])]
        for db in kept:
            db.close()


def _inode(path: Path) -> int:
    try:
        return path.stat().st_ino
    except OSError:
        return -1


def _take_idle(path: Path) -> tuple[sqlite3.Connection, int] | None:
    while True:
        with _idle_lock:
            if not _idle.get(path):
                return None
            db, inode = _idle[path].pop()
        if inode == _inode(path):
            return db, inode
        db.close()  # its file has been set aside or deleted


def _put_back(path: Path, db: sqlite3.Connection, inode: int) -> None:
    if path in _idle:
        db.execute("PRAGMA synchronous = FULL")  # the last user may have traded safety for speed
        with _idle_lock:
            if path in _idle and len(_idle[path]) < MAX_IDLE_CONNECTIONS:
                _idle[path].append((db, inode))
                return
    db.close()
