"""Published models: checksummed bytes, with the last few versions kept.

`current.model` is a copy of the newest numbered file, so damage to either one loses nothing.
"""

import json
import time
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from storage.errors import UserError
from storage.files import set_aside, write_atomically
from storage.home import Home

FORMAT = 1
MAX_VERSIONS = 10
MAX_LOCK_WAIT_SECONDS = 900

type Warn = Callable[[str], object]


class Version(NamedTuple):
    number: int
    time: float
    labels: int
    note: str
    restores: int = 0
    """The version that a rollback copied."""


class DamagedModelError(UserError):
    pass


def _current(home: Home) -> Path:
    return home.data / "models" / "current.model"


def _numbered(home: Home, number: int) -> Path:
    return _current(home).with_name(f"{number:06}.model")


def _kept(home: Home) -> list[Path]:
    """Newest first."""
    return sorted(_current(home).parent.glob("[0-9]" * 6 + ".model"), reverse=True)


def _read(path: Path) -> tuple[Version, bytes]:
    with path.open("rb") as file:
        seal, header, data = file.readline(100).split(), file.readline(), file.read()
    if len(seal) > 1 and seal[0] == b"adprune-model" and seal[1].isdigit() and int(seal[1]) > FORMAT:
        raise UserError(
            f"{path} was written by a newer adprune (format {int(seal[1])}; this one reads up to {FORMAT}). "
            "It was left untouched. Upgrade adprune."
        )
    if seal != _seal(header, data).split():
        raise DamagedModelError(f"{path} is damaged (its checksum is wrong).")
    return Version(**json.loads(header)), data


def _seal(header: bytes, data: bytes) -> bytes:
    return b"adprune-model %d %08x\n" % (FORMAT, zlib.crc32(data, zlib.crc32(header)))


def model_stamp(home: Home) -> tuple[int, int] | None:
    """Changes whenever a model is published or rolled back."""
    try:
        status = _current(home).stat()
    except OSError:
        return None
    return status.st_ino, status.st_mtime_ns


def read_current(home: Home, warn: Warn) -> tuple[Version, bytes] | None:
    """The model in use, or else the last good version."""
    faults = []
    found = None
    for path in (_current(home), *_kept(home)):
        try:
            found = _read(path)
            break
        except (FileNotFoundError, NotADirectoryError):
            pass
        except DamagedModelError as error:
            try:
                faults.append(f"{error} It was set aside as {set_aside(path).name}.")
            except OSError:
                faults.append(str(error))
        except UserError as error:
            faults.append(str(error))
        except OSError as error:
            faults.append(f"Cannot read {path}: {error.strerror}.")
    if faults:
        outcome = (
            f"Using model version {found[0].number}, the last good one."
            if found
            else "No learned model is in use. `adprune model retrain` rebuilds it from the labels."
        )
        warn(" ".join([*faults, outcome]))
    return found


def read_model(home: Home, warn: Warn) -> bytes | None:
    found = read_current(home, warn)
    return found[1] if found else None


def _read_version(home: Home, number: int) -> tuple[Version, bytes]:
    for path in (_numbered(home, number), _current(home)):
        with suppress(OSError):
            version, data = _read(path)
            if version.number == number:
                return version, data
    raise UserError(f"There is no model version {number}. `adprune model` lists them.")


def read_with_previous(home: Home, number: int | None) -> tuple[int, bytes, bytes | None]:
    """A version's number and bytes, and the bytes of the one before. By default it is the one in use."""
    numbers = [version.number for version in list_versions(home)]
    if number is None and not numbers:
        raise UserError("There is no model yet. `adprune train SITE` makes one.")
    version, data = _read_version(home, numbers[0] if number is None else number)
    earlier = next((each for each in numbers if each < version.number), None)
    return version.number, data, _read_version(home, earlier)[1] if earlier else None


def list_versions(home: Home) -> list[Version]:
    """The readable versions, newest first. The first is the one in use."""
    versions: list[Version] = []
    for path in (_current(home), *_kept(home)):
        with suppress(UserError, OSError):
            version = _read(path)[0]
            if not versions or version.number < versions[-1].number:
                versions.append(version)
    return versions


@contextmanager
def publishing(home: Home) -> Iterator[None]:
    """The right to publish. Others wait their turn, and the lock dies with its process."""
    from filelock import FileLock, Timeout

    folder = home.folder("models")
    lock = FileLock(folder / ".lock", timeout=MAX_LOCK_WAIT_SECONDS)
    try:
        lock.acquire()
    except Timeout as error:
        raise UserError("Another adprune is still training. Try again when it has finished.") from error
    except OSError as error:
        raise UserError(f"Cannot write to {folder}: {error.strerror}.") from error
    try:
        with suppress(DamagedModelError, OSError):
            _read(_current(home))  # refuses a newer format
        for draft in folder.glob(".*.draft*"):  # left by a killed run
            draft.unlink()
        yield
    finally:
        lock.release()


def publish_model(home: Home, data: bytes, labels: int, note: str, restores: int = 0) -> Version:
    """Call inside `publishing`."""
    kept = _kept(home)
    newest = int(kept[0].stem) if kept else 0
    with suppress(DamagedModelError, OSError):
        if (last := _read(_current(home)))[0].number > newest:  # a run died between its two writes
            newest = last[0].number
            write_atomically(_numbered(home, newest), _current(home).read_bytes())
            kept = _kept(home)
    version = Version(newest + 1, time.time(), labels, note, restores)
    header = json.dumps(version._asdict()).encode() + b"\n"
    content = _seal(header, data) + header + data
    write_atomically(_current(home), content)
    with suppress(UserError):  # it is published; the next run makes the copy if the disk is full now
        write_atomically(_numbered(home, version.number), content)
    for old in kept[MAX_VERSIONS - 1 :]:
        old.unlink(missing_ok=True)
    return version


def roll_back(home: Home, number: int | None = None) -> Version:
    """Publish an earlier version again: by default, the one before the model in use."""
    with publishing(home):
        read_current(home, lambda _: None)  # sets a damaged file aside, which must not be overwritten
        if number is None:
            versions = list_versions(home)
            in_use = versions and (versions[0].restores or versions[0].number)
            earlier = [version.number for version in versions if in_use and version.number < in_use]
            if not earlier:
                raise UserError("There is no earlier model version to roll back to.")
            number = earlier[0]
        version, data = _read_version(home, number)
        note = f"rolled back to version {number}"
        return publish_model(home, data, version.labels, note, version.restores or number)
