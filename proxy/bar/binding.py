"""Ties a frame to the page that the proxy served, with no cookie and no word taken from the page."""

import hashlib
import re
from typing import NamedTuple

from itsdangerous import BadData, URLSafeSerializer

from learner.urls import origin_of, parse_url, site_of
from proxy.served_pages import ServedPage
from proxy.state import ProxyState
from storage.errors import UserError
from storage.pages import Page
from webwatcher.addresses import one_line, site_of_url

MAX_PAGE_URL_CHARACTERS = 8000

_PRIVACY = ("open", "private", "secret")
# A URL's host may hold `;` or `*`, which mean something else in frame-ancestors.
_PLAIN_ORIGIN = re.compile(r"https?://[\w.-]+(:\d+)?", re.ASCII)


class BoundPage(NamedTuple):
    url: str
    """What the address bar shows. In a single-page app, that need not be `served_url`."""
    served_url: str
    title: str
    privacy: str

    @property
    def origin(self) -> str:
        return origin_of(self.url)

    @property
    def site(self) -> str:
        return site_of_url(self.url)

    def served(self, state: ProxyState) -> ServedPage | None:
        """None once the proxy has forgotten it."""
        return state.served.get(self.served_url)

    def content(self, state: ProxyState) -> Page:
        """With links only if the proxy saw them. Many pages tidy their query away as they load."""
        served = state.served.get(self.url) or self.served(state)
        if served and served.url.partition("?")[0] == self.url.partition("?")[0]:
            return served.as_page()._replace(url=self.url, title=self.title)
        return Page(self.url, self.title)


def bind(state: ProxyState, referrer: str, url: str, served_url: str, title: str) -> BoundPage | None:
    """The browser vouches for `referrer`. The rest is the page's claim, believed only within its own origin."""
    parsed = parse_url(url) if len(url) <= MAX_PAGE_URL_CHARACTERS else None
    if not parsed or parsed.origin != origin_of(referrer) or not _PLAIN_ORIGIN.fullmatch(parsed.origin):
        return None
    parsed.username = parsed.password = parsed.hash = ""
    loaded = state.served.get(served_url) if origin_of(served_url) == parsed.origin else None
    served = loaded or state.served.behind(parsed.href)
    if not served or not state.bar.shows_on(site_of(parsed.hostname)):
        return None
    # A page that was not read to its end may hold a password field.
    privacy = max(
        (page.privacy if page.is_complete else "secret" for page in (served, state.served.get(parsed.href)) if page),
        key=_PRIVACY.index,
    )
    title = (served.title if served.url == parsed.href else "") or one_line(title)
    return BoundPage(parsed.href, served.url, title, privacy)


def _signer(state: ProxyState) -> URLSafeSerializer:
    return URLSafeSerializer(state.secret, salt="bar", signer_kwargs={"digest_method": hashlib.sha256})


def token_for(state: ProxyState, page: BoundPage) -> str:
    """Only the frame gets it, and it lets the frame act on this one page."""
    return _signer(state).dumps(page)


def page_for(state: ProxyState, token: str) -> BoundPage:
    try:
        return BoundPage(*_signer(state).loads(token))
    except BadData as error:
        raise UserError("adprune has restarted since this page was opened. Reload the page.") from error
