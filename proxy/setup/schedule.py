"""The cron line for the nightly job.

Plain cron skips a job whose minute passed while the machine slept. So the line fires every hour, and runs
the job only if it has not run since the last 03:00.
"""

import os
import shlex
import shutil
import subprocess
import zlib
from datetime import datetime, timedelta

from proxy.setup.background import ADPRUNE
from storage.errors import UserError
from storage.home import Home
from storage.reports import latest_report

NIGHT_HOUR = 3
# A laptop often wakes before its network does.
RETRY_HOURS = 3


def is_up_to_date(home: Home, now: datetime) -> bool:
    report = latest_report(home, "nightly")
    if report is None:
        return False
    ran = datetime.fromtimestamp(report.time)
    night = (now - timedelta(hours=NIGHT_HOUR)).replace(hour=NIGHT_HOUR, minute=0, second=0, microsecond=0)
    was_offline = not report.sites and any("://" in what for what in report.failures)
    return night <= ran <= now and not (was_offline and now - ran >= timedelta(hours=RETRY_HOURS))


def _number(home: Home) -> int:
    return zlib.crc32(os.fsencode(home.data))


def _marker(home: Home) -> str:
    """Each home folder has a line of its own."""
    return f"# adprune {_number(home):08x}"


def _quoted(word: str) -> str:
    if not word.isprintable():
        raise UserError(f"A cron line cannot hold this path: {word!r}")
    # cron reads a bare % as a line break. Some crons leave the backslash in, so it stays outside the quotes.
    return r"\%".join(map(shlex.quote, word.split("%")))


def cron_line(home: Home) -> str:
    if home == Home.at(home.data):
        variables = {"ADPRUNE_HOME": str(home.data)}
    else:
        variables = {name: os.environ[name] for name in ("XDG_DATA_HOME", "XDG_CONFIG_HOME") if name in os.environ}
    adprune = " ".join([*(f"{name}={_quoted(value)}" for name, value in variables.items()), *map(_quoted, ADPRUNE)])
    log = _quoted(str(home.folder() / "nightly.log"))
    command = f"{adprune} schedule --up-to-date 2>/dev/null || {adprune} nightly >{log} 2>&1"
    return f"{_number(home) % 60} * * * * {command} {_marker(home)}"


def _crontab(*arguments: str, table: bytes = b"") -> subprocess.CompletedProcess[bytes]:
    return subprocess.run(["crontab", *arguments], input=table, capture_output=True, env=os.environ | {"LC_ALL": "C"})


def _failure(verb: str, done: subprocess.CompletedProcess[bytes]) -> UserError:
    return UserError(f"Cannot {verb} your crontab, so it is as it was: {done.stderr.decode(errors='replace').strip()}")


def _read_lines() -> list[bytes]:
    if not shutil.which("crontab"):
        return []
    listed = _crontab("-l")
    if listed.returncode and not any(words in listed.stderr.lower() for words in (b"no crontab", b"no such file")):
        raise _failure("read", listed)
    return listed.stdout.removesuffix(b"\n").split(b"\n") if listed.stdout else []


def _is_ours(home: Home, line: bytes) -> bool:
    return line.rstrip().endswith(_marker(home).encode())


def is_scheduled(home: Home) -> bool:
    return any(_is_ours(home, line) and not line.lstrip().startswith(b"#") for line in _read_lines())


def _replace(home: Home, ours: list[bytes]) -> bool:
    """Returns whether anything changed."""
    lines = _read_lines()
    if [line for line in lines if _is_ours(home, line)] == ours:
        return False
    kept = [line for line in lines if not _is_ours(home, line)]
    if (written := _crontab("-", table=b"".join(line + b"\n" for line in kept + ours))).returncode:
        raise _failure("write", written)
    return True


def install_line(home: Home) -> bool:
    if not shutil.which("crontab"):
        raise UserError("There is no cron here. docs/setup.md has the steps for systemd, launchd and Windows.")
    return _replace(home, [os.fsencode(cron_line(home))])


def remove_line(home: Home) -> bool:
    return _replace(home, [])
