"""The per-install token, and the one-time tickets that hand a browser a cookie made from it.

Whoever can write to the home folder is the owner, so a ticket is a file there. The file is named for the
ticket's hash, and is also a page that leads to the sign-in link. A browser can therefore be started on the
file, and no secret shows in the process list.
"""

import hashlib
import hmac
import html
import secrets
import time
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlencode

from filelock import FileLock

from storage.files import write_atomically
from storage.home import Home

TICKET_SECONDS = 600


class Keys(NamedTuple):
    internal_cookie: str
    loopback_cookie: str
    loopback_root: str
    """Browsers send a host's cookies to all its ports, so the loopback cookie is kept to a secret path."""


class Ticket(NamedTuple):
    link: str
    page: Path


def load_keys(home: Home) -> Keys:
    """Deleting the token signs every browser out at the next start."""
    path = home.folder() / "dashboard.token"
    with FileLock(home.folder("sign-in") / ".lock"):
        if not path.exists() or not path.stat().st_size:
            write_atomically(path, secrets.token_urlsafe(32).encode())
    internal, loopback, root = (
        hmac.new(path.read_bytes(), purpose, "sha256").hexdigest() for purpose in (b"https", b"http", b"root")
    )
    return Keys(internal, loopback, f"/{root[:24]}")


def _page_of(home: Home, secret: str) -> Path:
    return home.folder("sign-in") / f"{hashlib.sha256(secret.encode()).hexdigest()[:32]}.html"


def _drop_expired(home: Home) -> None:
    for page in home.folder("sign-in").glob("*.html"):
        try:
            if page.stat().st_mtime < time.time() - TICKET_SECONDS:
                page.unlink()
        except FileNotFoundError:
            continue


def issue_ticket(home: Home, origin: str, destination: str = "") -> Ticket:
    """Signs a browser in at `origin`, which then goes on to `destination`: a path there, or a web page."""
    _drop_expired(home)
    secret = secrets.token_urlsafe(24)
    link = f"{origin}/sign-in?" + urlencode({"ticket": secret} | ({"to": destination} if destination else {}))
    page = _page_of(home, secret)
    markup = f'<!doctype html><title>adprune</title><meta http-equiv="refresh" content="0;url={html.escape(link)}">'
    write_atomically(page, markup.encode())
    return Ticket(link, page)


def redeem_ticket(home: Home, secret: str) -> bool:
    _drop_expired(home)
    try:
        _page_of(home, secret).unlink()
    except FileNotFoundError:
        return False
    return True
