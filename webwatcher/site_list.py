"""The sites that the nightly job crawls. They are kept in `config.toml`, where the user can see them."""

from collections.abc import Sequence

from filelock import FileLock

from learner.acting_links import acts
from learner.urls import parse_typed_url
from storage.errors import UserError
from storage.home import Home
from storage.settings import load_settings, save_setting

NO_SITES_ADVICE = "No sites are named for nightly training. Add one with `adprune sites add example.com`."


def named_url(typed: str) -> str:
    """The URL of a site or a page that the user named for the fetcher."""
    url = parse_typed_url(typed)
    if url is None or not url.hostname.strip("."):
        raise UserError(f"{typed!r} is not a web address. Give one like example.com or https://example.com/.")
    if acts(url.href):
        raise UserError(
            f"That address on {url.host} holds a password or a token, or does something such as signing out. "
            "adprune never requests one."
        )
    return url.href.partition("#")[0]


def add_sites(home: Home, typed: Sequence[str]) -> list[str]:
    """Returns the URLs that are new to the list."""
    with FileLock(home.folder() / ".sites.lock"):
        sites = load_settings(home).sites
        known = set(map(_key, sites))
        new = []
        for url in map(named_url, typed):
            if _key(url) not in known:
                known.add(_key(url))
                new.append(url)
        if new:
            save_setting(home, "sites", [*sites, *new])
    return new


def remove_sites(home: Home, typed: Sequence[str]) -> None:
    with FileLock(home.folder() / ".sites.lock"):
        sites = load_settings(home).sites
        unwanted = {_key(text): text for text in typed}
        for key in unwanted.keys() - set(map(_key, sites)):
            raise UserError(f"{unwanted[key]} is not on the list. `adprune sites list` shows it.")
        save_setting(home, "sites", [site for site in sites if _key(site) not in unwanted])


def is_listed(home: Home, typed: str) -> bool:
    return _key(typed) in map(_key, load_settings(home).sites)


def _key(typed: str) -> str:
    """The same for the ways of typing one site. An entry that is no URL stays removable."""
    url = parse_typed_url(typed)
    return url.host.removeprefix("www.") + url.pathname.rstrip("/") + url.search if url else typed
