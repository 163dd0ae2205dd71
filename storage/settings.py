"""`config.toml`: its keys, their defaults, and a message that names any that is wrong."""

import tomllib
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from storage.errors import UserError
from storage.files import write_atomically
from storage.home import Home


@dataclass(frozen=True)
class CrawlSettings:
    pages: int = 12
    delay: float = 1.0
    render: bool = False


@dataclass(frozen=True)
class Settings:
    port: int = 8228
    listen: str = "127.0.0.1"
    password: str | None = None
    upstream_proxy: str | None = None
    upstream_ca: str | None = None
    lists: tuple[str, ...] = ("https://easylist.to/easylist/easylist.txt",)
    starter: bool = True
    bar: bool = True
    threshold: float = 0.5
    sites: tuple[str, ...] = ()
    tunnel: tuple[str, ...] = ()
    history_days: int = 90
    notify: tuple[str, ...] = ()
    daily_digest: bool = False
    crawl: CrawlSettings = field(default_factory=CrawlSettings)


def _is_text(value: Any) -> bool:
    return isinstance(value, str) and bool(value.strip())


def _is_proxy(value: Any) -> bool:
    try:
        parts = urlsplit(value) if _is_text(value) else None
        return bool(parts and parts.scheme in ("http", "https") and parts.hostname and parts.port != 0)
    except ValueError:
        return False


type _Check = tuple[Callable[[Any], bool], str]


def _whole(low: int, high: int) -> _Check:
    return lambda value: type(value) is int and low <= value <= high, f"a whole number from {low} to {high}"


def _number(low: int, high: int) -> _Check:
    return (
        lambda value: type(value) in (int, float) and low <= value <= high,
        f"a number from {low} to {high}",
    )


_SWITCH: _Check = (lambda value: isinstance(value, bool), "true or false, without quotes")
_TEXT: _Check = (_is_text, "text in quotes")
_TEXTS: _Check = (
    lambda value: isinstance(value, list) and all(map(_is_text, value)),
    'a list like ["a", "b"]',
)
_CHECKS: dict[str, _Check] = {
    "port": _whole(0, 65535),
    "listen": _TEXT,
    "password": _TEXT,
    "upstream_proxy": (_is_proxy, 'an address like "http://127.0.0.1:3128"'),
    "upstream_ca": _TEXT,
    "lists": _TEXTS,
    "starter": _SWITCH,
    "bar": _SWITCH,
    "threshold": _number(0, 1),
    "sites": _TEXTS,
    "tunnel": _TEXTS,
    "history_days": _whole(1, 3650),
    "notify": _TEXTS,
    "daily_digest": _SWITCH,
    "crawl": (lambda value: isinstance(value, dict), "a section, written [crawl]"),
    "crawl.pages": _whole(1, 1000),
    "crawl.delay": _number(0, 600),
    "crawl.render": _SWITCH,
}


def _checked(table: dict[str, Any], section: str, file: Path) -> dict[str, Any]:
    for key, value in table.items():
        name = section + key
        if name not in _CHECKS:
            raise UserError(f"{file}: unknown setting {name!r}.{_suggestion(section, key)}")
        is_valid, expected = _CHECKS[name]
        if not is_valid(value):
            raise UserError(f"{file}: {name} must be {expected}.")
    return {key: tuple(value) if isinstance(value, list) else value for key, value in table.items()}


def _suggestion(section: str, key: str) -> str:
    import difflib

    if section and key in _CHECKS:
        return f" Move {key} above the [crawl] line."
    if f"crawl.{key}" in _CHECKS:
        return " It belongs under a [crawl] line."
    close = difflib.get_close_matches((section + key).lower(), _CHECKS, n=1)
    return f" Did you mean {close[0]!r}?" if close else ""


def _read(file: Path) -> str:
    try:
        return file.read_text(encoding="utf-8-sig")
    except (FileNotFoundError, NotADirectoryError):
        return ""
    except OSError as error:
        raise UserError(f"Cannot read {file}: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise UserError(f"{file} is not UTF-8 text. Save it as UTF-8.") from error


def _parse(text: str, file: Path) -> Settings:
    try:
        values = _checked(tomllib.loads(text), "", file)
    except tomllib.TOMLDecodeError as error:
        raise UserError(f"{file} is not valid TOML: {error}.") from error
    values["crawl"] = CrawlSettings(**_checked(values.get("crawl", {}), "crawl.", file))

    # cron and the proxy start in different folders, so a relative path starts at the settings file.
    def located(name: str) -> str:
        return name if "://" in name else str(file.parent / Path(name).expanduser())

    if "lists" in values:
        values["lists"] = tuple(map(located, values["lists"]))
    if "upstream_ca" in values:
        values["upstream_ca"] = located(values["upstream_ca"])
        if not Path(values["upstream_ca"]).is_file():
            raise UserError(f"{file}: upstream_ca names {values['upstream_ca']}, which is not a file.")
    return Settings(**values)


def load_settings(home: Home) -> Settings:
    return _parse(_read(home.config), home.config)


def save_setting(home: Home, key: str, value: bool | list[str]) -> None:
    """Change one top-level key, keeping the user's comments and layout."""
    import tomlkit

    load_settings(home)
    document = tomlkit.parse(_read(home.config))
    document[key] = value
    text = tomlkit.dumps(document)
    _parse(text, home.config)
    home.config.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    write_atomically(home.config, text.encode())
