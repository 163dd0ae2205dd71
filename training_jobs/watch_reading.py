"""Reading a watched page: its main text as lines, or the reason why this is not the page."""

import re
from collections.abc import Iterator
from itertools import groupby, islice
from typing import NamedTuple

import turbohtml
from bs4.element import NavigableString, Tag

from heuristics.addresses import Address, vocabulary
from heuristics.hops import MAX_TAGS, Refused, Response, follow
from heuristics.innocent import is_wall
from heuristics.page_items import base_of, soup_of, title_of, urls_of
from heuristics.places import Place, attribute
from learner.urls import Url
from storage.watches import Line, Watch
from training_jobs.fetcher import MAX_PAGE_BYTES, Fetcher

MAX_LINES = 10_000
NEEDS_LOGIN = "it needs a login or a consent. adprune fetches pages without your cookies, so it cannot see this one"
_SHORTEST_REAL_PAGE = 500
_LONGEST_BARE_APOLOGY = 150

_CHOSEN = "data-adprune-chosen"
_UNSEEN = (
    'script, noscript, iframe, select, textarea, dialog, [hidden], [style*="display:none"], [style*="display: none"]'
)
_CHROME = (
    "body > header, body > div > header, [role=banner], body > #header, body > .header, .site-header, #masthead, "
    ".breadcrumb, .breadcrumbs, .related, .related-posts, .cookie-banner, #cookie-banner"
)
_INLINE = vocabulary(
    "a abbr b bdi cite code data del em font i img ins kbd label mark q s samp small span strong sub sup time u wbr"
)
_CELLS = ("td", "th")
_ASKS_TO_SIGN_IN = re.compile(r"\b(log|sign)[ -]?(in|on)\b|password|anmeld|connexion|iniciar sesi", re.I)
_APOLOGY = re.compile(
    r"maintenance|unavailable|be (right )?back|try again|just a moment|checking your browser|access denied"
    r"|captcha|too many requests|bad gateway|time-?out|went wrong|not found|\berror\b|enable javascript",
    re.I,
)


class Reading(NamedTuple):
    title: str
    lines: list[Line]


def read_watched_page(fetcher: Fetcher, watch: Watch) -> Reading:
    """Raises `Refused`, whose words are for the user."""
    response = _fetch(fetcher, watch.url)
    if not response.complete or response.body.count(b"<") >= MAX_TAGS:
        raise Refused(f"it has more than {MAX_PAGE_BYTES:,} bytes or {MAX_TAGS:,} tags")
    if response.is_html:
        reading = _read_html(response, watch)
    elif re.search("text/|json|xml", response.headers["content-type"]):
        text = response._replace(body=b"<plaintext>" + response.body).document().text
        reading = Reading(watch.title, [((line, ""),) for line in text.splitlines() if line.strip()])
    else:
        raise Refused("it is neither a page nor text")
    if len(reading.lines) > MAX_LINES:
        raise Refused(f"it has more than {MAX_LINES:,} lines. Narrow the watch with a selector")
    if not reading.lines:
        raise Refused("it shows no text. adprune runs no scripts for a watch")
    return reading


def _fetch(fetcher: Fetcher, url: str) -> Response:
    def get(hop: str) -> Response:
        if is_wall(Address(url), Address(hop)):
            raise Refused(NEEDS_LOGIN)
        return fetcher.get(hop)

    try:
        return follow(url, get, may_leave=True).last
    except Refused as refusal:
        if refusal.reason == "status 401":
            raise Refused(NEEDS_LOGIN) from None
        if refusal.reason == "status 403":
            raise Refused("status 403", "it needs a login, or turns robots away") from None
        raise


def _read_html(response: Response, watch: Watch) -> Reading:
    document = response.document()
    title, base = title_of(document), base_of(document, response.url)
    _refuse_stand_in(response.document(), title, watch)
    if watch.selector:
        chosen = document.select(watch.selector)
        if not chosen:
            raise Refused("the selector matches nothing on the page")
    else:
        chosen = document.select("main, [role=main]") or document.remove(_CHROME).select("body")
    for element in chosen:
        element.attrs[_CHOSEN] = ""
        element.remove(_UNSEEN)
    with soup_of(document) as soup:
        tops = [tag for tag in soup.find_all(True, {_CHOSEN: True}) if not tag.find_parent(None, {_CHOSEN: True})]
        lines = [
            line
            for tag in tops
            for line in islice(_lines(tag, base, whole=bool(watch.selector)), MAX_LINES + 1)
            if watch.selector or not _is_a_row_of_links(line)
        ]
    if watch.selector and not lines:  # a notice box that has been emptied is news
        lines = [(("(no text)", ""),)]
    return Reading(title, lines)


def _refuse_stand_in(document: turbohtml.Document, title: str, watch: Watch) -> None:
    """A sign-in form or an apology, served with status 200 in the page's place."""
    document.remove("head, script, style, nav, aside, footer")
    headline = " ".join([title, *(heading.text for heading in document.select("h1"))])
    has_password_field = bool(document.select('input[type="password" i]'))
    text = " ".join(document.stripped_strings)
    if len(text) >= _SHORTEST_REAL_PAGE:
        return
    if has_password_field and (_ASKS_TO_SIGN_IN.search(headline) or not document.select("h1, article")):
        raise Refused(NEEDS_LOGIN)
    # A status page that reports an outage keeps its title, and an apology seldom has a selector's element.
    if watch.selector or (title and title == watch.title) or (not watch.title and len(text) > _LONGEST_BARE_APOLOGY):
        return
    if _APOLOGY.search(headline.strip() or text):
        raise Refused("it shows an error page")


def _lines(top: Tag, base: Url | None, whole: bool) -> Iterator[Line]:
    """With `whole`, the user chose this element, and its navigation and comments count too."""
    for is_break, runs in groupby(_runs(top, base, whole), key=lambda run: run is None):
        if not is_break:
            merged = [
                (re.sub(r"\s+", " ", "".join(words for words, _ in same)), url)
                for url, same in groupby(filter(None, runs), key=lambda run: run[1])
            ]
            shown = [index for index, (words, _) in enumerate(merged) if words.strip()]
            if shown:
                yield tuple(merged[shown[0] : shown[-1] + 1])


def _runs(top: Tag, base: Url | None, whole: bool) -> Iterator[tuple[str, str] | None]:
    """Text with the URL that it links to, and None wherever a line ends."""
    waiting: list[tuple[object, str]] = [(top, "")]
    while waiting:
        node, link = waiting.pop()
        if node is None:
            yield None
        elif type(node) is NavigableString:
            for number, part in enumerate(node.split("\n") if node.parent and node.parent.name == "pre" else [node]):
                yield from [None] * bool(number)
                yield str(part), link
        elif isinstance(node, Tag):
            place = Place() if node is top else Place().inside(node, 0)
            if place.slot == "ad" or "sponsored" in attribute(node, "rel") or (place.region and not whole):
                continue
            if node.name == "a":
                link = next(urls_of(node, base), "")
            if node.name in _CELLS:
                yield " ", ""
            elif node.name not in _INLINE:
                yield None
                waiting.append((None, ""))
            waiting += ((child, link) for child in reversed(node.contents))


def _is_a_row_of_links(line: Line) -> bool:
    """A menu with no markup to say so. A list of jobs or releases has one link a line."""
    return sum(bool(url) for _, url in line) >= 2 and not any(
        character.isalnum() for words, url in line if not url for character in words
    )
