"""Whether a proxy is running on this home folder, and where."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from filelock import FileLock, Timeout

from storage.errors import UserError
from storage.home import Home

# Longer than `running_port` holds the lock.
LOCK_WAIT_SECONDS = 0.5


@contextmanager
def announce_running(home: Home, port: int) -> Iterator[None]:
    lock = FileLock(home.folder() / "proxy.lock")
    try:
        lock.acquire(timeout=LOCK_WAIT_SECONDS)
    except Timeout:
        raise UserError(f"adprune is running already, on port {running_port(home)}.") from None
    try:
        with suppress(OSError):  # a full disk must not stop browsing
            (home.data / "proxy.port").write_text(str(port))
        yield
    finally:
        with suppress(OSError):
            (home.data / "proxy.port").unlink()
        lock.release()


def running_port(home: Home) -> int | None:
    try:
        port = int((home.data / "proxy.port").read_text())
        with FileLock(home.data / "proxy.lock", timeout=0):
            return None  # a proxy that was killed left the file behind
    except Timeout:
        return port
    except (OSError, ValueError):
        return None
