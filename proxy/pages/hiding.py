"""Style rules that close the holes which ads leave, and hide ad links that scripts add later.

A page can read them. So they come from the lists, which are public, and from this site's own tree, never another's.
"""

import re
from collections.abc import Iterable, Iterator

from learner.urls import parse_url
from proxy.served_pages import ServedPage, origin_of
from proxy.verdict import Judge, PageJudge

MAX_PREFIXES = 100
MAX_CACHED_HOSTS = 256

# A selector with any of these could close its rule or the style, and write something else.
_ESCAPES_ITS_RULE = re.compile(r"[{}<]|/\*|^@|\\$")
_STRING_OR_ESCAPE = re.compile(r"""\\.|"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'""")
_PAIR = re.compile(r"\([^()\[\]]*\)|\[[^()\[\]]*\]")
_NOT_ASCII = re.compile(r"[^ -~]")
_NOT_A_WORD = re.compile(r"[^A-Za-z0-9_-]")


def _escaped(text: str, unsafe: re.Pattern[str]) -> str:
    return unsafe.sub(lambda found: f"\\{ord(found[0]):x} ", text)


def _is_closed(selector: str) -> bool:
    """An open quote or bracket would swallow the rules after it."""
    rest, count = _STRING_OR_ESCAPE.subn("", selector)[0], 1
    while count:
        rest, count = _PAIR.subn("", rest)
    return not any(mark in rest for mark in "\"'()[]")


def _rules(selectors: Iterable[str]) -> str:
    """One rule each, since a browser drops a whole rule for one selector that it does not know."""
    return "".join(
        f"{_escaped(selector, _NOT_ASCII)}{{display:none!important}}"
        for selector in selectors
        if not _ESCAPES_ITS_RULE.search(selector) and _is_closed(selector)
    )


class Hider:
    """Belongs to one `Judge`, and is replaced with it."""

    def __init__(self, judge: Judge) -> None:
        self.judge = judge
        self._by_host: dict[str, tuple[str, set[str], bool]] = {}
        self._by_selectors: dict[tuple[str, ...], str] = {}

    def style(self, page: ServedPage, on_page: PageJudge, classes: Iterable[str], ids: Iterable[str]) -> str:
        if on_page.switched_off or on_page.excused:
            return ""
        css = _rules(self._link_selectors(page, on_page))
        if self.judge.lists.rule_count:
            listed, exceptions, allows_generic = self._listed(page.url, on_page.host)
            css += listed
            if allows_generic:
                names = set(" ".join(classes).split())
                css += _rules(self.judge.lists.hiding_by_name(_ascii(names), _ascii(ids), exceptions))
        return css

    def _listed(self, url: str, host: str) -> tuple[str, set[str], bool]:
        if host not in self._by_host:
            if len(self._by_host) >= MAX_CACHED_HOSTS:
                self._by_host.clear()
                self._by_selectors.clear()
            selectors, exceptions, allows_generic = self.judge.lists.hiding(url)
            key = tuple(selectors)  # most hosts have the very same ones
            if key not in self._by_selectors:
                self._by_selectors[key] = _rules(selectors)
            self._by_host[host] = self._by_selectors[key], exceptions, allows_generic
        return self._by_host[host]

    def _link_selectors(self, page: ServedPage, on_page: PageJudge) -> Iterator[str]:
        own = self.judge.model.ad_prefixes(on_page.site, self.judge.threshold)[:MAX_PREFIXES]
        # A page that draws itself again from its scripts' data would bring a listed link back.
        listed = [
            re.split("[?#]", removal.url)[0]
            for removal in page.cut
            if removal.type == "link" and removal.verdict.source == "list"
        ]
        for prefix in dict.fromkeys(own + listed):
            url = parse_url(prefix)
            if not url or self.judge.rules.allows_under(url):
                continue
            verdict = on_page.decide(url, "link")
            if verdict.ad if verdict else prefix in own:
                yield from _spellings(prefix, page.url)


def _ascii(names: Iterable[str]) -> list[str]:
    return [name for name in names if name.isascii()]


def _spellings(prefix: str, page: str) -> Iterator[str]:
    origin = origin_of(prefix)
    address = prefix.partition(":")[2]
    spellings = [f"https:{address}", f"http:{address}", address]
    if origin.partition(":")[2] == origin_of(page).partition(":")[2] and len(prefix) > len(origin) + 1:
        spellings.append(prefix[len(origin) :])
    for spelling in spellings:
        yield f'a[href^="{_escaped(spelling, _NOT_A_WORD)}"]'
