"""Where each filter list lies on disk."""

import hashlib
from pathlib import Path

from storage.home import Home


def is_remote(source: str) -> bool:
    return source.lower().startswith(("http://", "https://"))


def list_path(home: Home, source: str) -> Path:
    """The user's own file, or the place for the last good download."""
    if not is_remote(source):
        return Path(source.removeprefix("file://"))
    return home.data / "lists" / f"{hashlib.sha256(source.encode()).hexdigest()[:16]}.txt"
