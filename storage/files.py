"""Replacing and setting aside files without ever losing one."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from storage.errors import UserError


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Readers see the old file or the new one, whenever this process dies. Only the owner can read it."""
    draft = None
    try:
        if path.is_char_device() or path.is_fifo():  # such as /dev/stdout, which must not be replaced
            with path.open("wb") as device:
                yield device
            return
        path = path.resolve()  # a settings file is often a link into a dotfiles folder
        draft = path.with_name(f".{path.name}.{os.urandom(4).hex()}.draft")
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    except OSError as error:
        raise UserError(f"Cannot write {path}: {error.strerror}. It was left as it was.") from error
    finally:
        if draft:
            with suppress(OSError):
                draft.unlink()


def write_atomically(path: Path, content: bytes) -> None:
    with replacing(path) as file:
        file.write(content)


def set_aside(path: Path) -> Path:
    """Rename a damaged file, with any SQLite journal beside it, so that nothing overwrites it."""
    kept = path.with_name(f"{path.name}.damaged-{time.time_ns()}")
    for journal in ("-wal", "-shm", ""):
        if (part := Path(f"{path}{journal}")).exists():
            part.rename(f"{kept}{journal}")
    return kept
