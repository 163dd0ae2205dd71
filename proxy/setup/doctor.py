"""Checks an install, and says what to do about each fault."""

import os
import socket
import time
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from typing import Literal, NamedTuple

from cryptography.hazmat.primitives import hashes

from heuristics.filter_lists import read_rules
from learner.urls import INTERNAL_HOST
from proxy.authority import Authority, certificate_path
from proxy.setup.background import ask, local_address
from proxy.setup.phrases import ago, count, list_name
from proxy.setup.schedule import is_scheduled
from storage.errors import UserError
from storage.home import Home
from storage.list_files import is_remote, list_path
from storage.models import read_current
from storage.reports import latest_report
from storage.running import running_port
from storage.settings import Settings, load_settings

STALE_MODEL_DAYS = 14
STALE_LIST_DAYS = 14
MISSED_NIGHT_DAYS = 2
EXPIRY_WARNING_DAYS = 60


class Finding(NamedTuple):
    check: str
    status: Literal["ok", "warn", "fail"]
    message: str
    advice: str = ""


type Check = Callable[[Home, Settings], Iterator[Finding]]


def _days_since(moment: float) -> float:
    return (time.time() - moment) / 86400


def _port(home: Home, settings: Settings) -> Iterator[Finding]:
    if port := running_port(home):
        address = local_address(port)
        if ask(address, "GET", "/proxy.pac") == 200:
            yield Finding("port", "ok", f"The proxy answers at {address}.")
        else:
            advice = "End its process and start it again."
            yield Finding("port", "fail", f"The proxy is running, but does not answer at {address}.", advice)
        return
    family = socket.AF_INET6 if ":" in settings.listen else socket.AF_INET
    try:
        socket.create_server((settings.listen, settings.port), family=family).close()
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else error.strerror
        message = f"Cannot listen on {settings.listen}:{settings.port}: {cause}."
        yield Finding("port", "fail", message, f"Stop what uses it, or set `port` in {home.config}.")
    else:
        message = f"The proxy is not running. Port {settings.port} is free."
        yield Finding("port", "warn", message, "Run `adprune browser`, or `adprune run`.")


def fingerprint(authority: Authority) -> str:
    return authority.certificate.fingerprint(hashes.SHA256()).hex(" ").upper()


def _certificate(home: Home, settings: Settings) -> Iterator[Finding]:
    folder = certificate_path(home).parent
    if not certificate_path(home).exists():
        yield Finding("CA", "warn", "There is no certificate yet.", "The proxy makes it when it first starts.")
        return
    authority = Authority(home)
    ends = authority.certificate.not_valid_after_utc
    if (days := (ends - datetime.now(UTC)).days) < EXPIRY_WARNING_DAYS:
        advice = f"Delete {folder}, start the proxy again, and trust the new one at http://{INTERNAL_HOST}/."
        yield Finding("CA", "fail" if days < 0 else "warn", f"The certificate ends on {ends:%Y-%m-%d}.", advice)
    elif os.name == "posix" and folder.stat().st_mode & 0o077:
        yield Finding("CA", "fail", "Other users can open the key's folder.", f"Run `chmod 700 {folder}`.")
    else:
        message = f"Valid until {ends:%Y-%m-%d}. SHA-256: {fingerprint(authority)}"
        yield Finding("CA", "ok", message, f"http://{INTERNAL_HOST}/ shows whether a browser trusts it.")


def _model(home: Home, settings: Settings) -> Iterator[Finding]:
    faults: list[str] = []
    found = read_current(home, faults.append)
    for fault in faults:
        yield Finding("model", "fail", fault, "Run `adprune model retrain`.")
    if found is None:
        advice = "Run `adprune sites add example.com` for a site that you read, then `adprune train`."
        yield Finding("model", "warn", "Nothing has been learned yet.", advice)
        return
    version = found[0]
    message = f"Version {version.number}, from {count(version.labels, 'label')}, made {ago(version.time)}."
    if _days_since(version.time) > STALE_MODEL_DAYS:
        yield Finding("model", "warn", message, "Ads move. Run `adprune train`, and `adprune schedule`.")
    else:
        yield Finding("model", "ok", message)


def _lists(home: Home, settings: Settings) -> Iterator[Finding]:
    if not settings.lists:
        yield Finding("lists", "ok", "No filter lists are set.")
    for source in settings.lists:
        name, path = list_name(source), list_path(home, source)
        advice = "Run `adprune lists update`." if is_remote(source) else f"Correct `lists` in {home.config}."
        if is_remote(source) and not path.exists():
            yield Finding("lists", "warn", f"{name} has not been downloaded.", advice)
            continue
        try:
            rules = len(read_rules(path))
        except UserError as error:
            yield Finding("lists", "fail", str(error), advice)
            continue
        changed = path.stat().st_mtime
        message = f"{name}: {count(rules, 'rule')}, changed {ago(changed)}."
        is_poor = not rules or (is_remote(source) and _days_since(changed) > STALE_LIST_DAYS)
        yield Finding("lists", "warn", message, advice) if is_poor else Finding("lists", "ok", message)


def _nightly(home: Home, settings: Settings) -> Iterator[Finding]:
    report = latest_report(home, "nightly")
    if report is None or _days_since(report.time) > MISSED_NIGHT_DAYS:
        message = f"The nightly job last ran {ago(report.time)}." if report else "The nightly job has never run."
        advice = (
            f"It is scheduled, and due within the hour. If it does not run, see that cron does, and read "
            f"{home.data / 'nightly.log'}."
            if is_scheduled(home)
            else "Run `adprune schedule`."
        )
        yield Finding("nightly", "warn", message, advice)
    elif report.failures:
        what, cause = next(iter(report.failures.items()))
        message = f"It ran {ago(report.time)} with {count(len(report.failures), 'failure')}. {what}: {cause}"
        yield Finding("nightly", "warn", message, "Run `adprune nightly` to try again and see them all.")
    else:
        yield Finding("nightly", "ok", f"It ran {ago(report.time)} and crawled {count(report.sites, 'site')}.")


_CHECKS: dict[str, Check] = {
    "port": _port,
    "CA": _certificate,
    "model": _model,
    "lists": _lists,
    "nightly": _nightly,
}


def examine(home: Home) -> Iterator[Finding]:
    settings = load_settings(home)
    if not os.access(home.folder(), os.W_OK):
        raise UserError(f"Cannot write to {home.data}. Set ADPRUNE_HOME to a folder that you own.")
    where = str(home.config) if home.config.exists() else f"The defaults, since there is no {home.config}"
    yield Finding("settings", "ok", f"{where}. Data is in {home.data}.")
    for name, check in _CHECKS.items():
        try:
            yield from check(home, settings)
        except UserError as error:
            yield Finding(name, "fail", str(error))
