"""Undoing what adprune set up, and deleting its data."""

import shutil
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from proxy.authority import Authority, certificate_path
from proxy.setup.background import stop_proxy
from proxy.setup.browsers import profiles
from proxy.setup.profiles import is_open, withdraw_trust
from proxy.setup.schedule import remove_line
from storage.errors import UserError
from storage.home import Home

# $ADPRUNE_HOME may be a folder that holds other things too, so only these names are ever deleted.
_STORES = (
    *("log.db", "rules.db", "history.db", "graph.db", "bar.db"),
    *("labels.sqlite", "models/spare-labels.sqlite", "crawl.sqlite", "reports.sqlite", "watches.sqlite"),
)
_KEYS = ("ca/private-key.pem", "ca/adprune-ca.pem", "ca/upstream-roots.pem", "dashboard.token")
_HEX = "[0-9a-f]"
_DATA = (
    *(name + ending for name in _STORES for ending in ("", "-wal", "-shm", ".damaged-*")),
    *("models/current.model*", f"models/{'[0-9]' * 6}.model*", "ranker.npz*"),
    *(f"lists/{_HEX * 16}.txt", f"sign-in/{_HEX * 32}.html"),
    *("history-paused", "rules.changed", "proxy.lock", "proxy.port", "proxy.log", "nightly.log"),
    *(f".{name}.lock" for name in ("alerts", "migration", "ranker", "sites", "watches", "training-run")),
    *(f"{folder}/.*lock" for folder in ("ca", "models", "lists", "sign-in")),
    *(f"{folder}.*.{_HEX * 8}.draft" for folder in ("", "ca/", "models/", "lists/")),
)
_FOLDERS = ("ca", "models", "lists", "sign-in", "browser-profiles", "")


def _delete(home: Home, patterns: tuple[str, ...]) -> None:
    for pattern in patterns:
        for path in list(home.data.glob(pattern)):
            try:
                path.unlink()
            except OSError as error:
                raise UserError(f"Cannot delete {path}: {error.strerror}.") from error


def undo_setup(home: Home) -> Iterator[str]:
    """Says each thing as it is done. The user's data stays."""
    if any(map(is_open, profiles(home))):
        raise UserError("Close the browser that `adprune browser` opened, and run this again.")
    if remove_line(home):
        yield "Removed the nightly line from your crontab."
    if stop_proxy(home):
        yield "Stopped the proxy."
    for profile in profiles(home):
        withdraw_trust(profile)
        yield f"Took the proxy and the certificate out of adprune's {profile.name} profile."
    if certificate_path(home).exists():
        name = "adprune"
        with suppress(UserError):
            name = Authority(home).certificate.subject.rfc4514_string().removeprefix("CN=")
        _delete(home, _KEYS)
        yield "Deleted the certificate's key, so any trust that is left in it is harmless."
        yield f'Where you set up a browser or a phone by hand, turn its proxy off and remove "{name}".'


def delete_data(home: Home) -> list[Path]:
    """Returns what is left in the folder, which adprune did not make."""
    for profile in profiles(home):
        shutil.rmtree(profile.resolve(), ignore_errors=True)
        if profile.is_symlink():
            profile.unlink()
    _delete(home, _KEYS + _DATA)
    with suppress(OSError):
        home.config.unlink()
    for folder in (*(home.data / name for name in _FOLDERS), home.config.parent):
        with suppress(OSError):
            folder.rmdir()
    return sorted(home.data.glob("*"))
