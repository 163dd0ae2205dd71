"""Style rules that close the holes which ads leave, and hide ad links that scripts add later.

A page can read them. So they come from the lists, which are public, and from this site's own tree, never another's.
"""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache

from learner.urls import origin_of, parse_url
from proxy.recent import remember
from proxy.served_pages import ServedPage
from proxy.verdict import Judge, PageJudge

MAX_PREFIXES = 100
MAX_CACHED_HOSTS = 256
MAX_NAMES = 20_000

# Starting at the equals sign lets the search skip ahead, and one pass for both costs a third less than two.
_CLASS_OR_ID = re.compile(rb"""=(?:(?<=class=)|(?<=id=))["']?([^"'>=]{1,240}+)(?=["'>=])""")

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


@lru_cache(maxsize=4096)
def _rule(selector: str) -> str:
    """One rule each, since a browser drops a whole rule for one selector that it does not know."""
    if _ESCAPES_ITS_RULE.search(selector) or not _is_closed(selector):
        return ""
    return f"{_escaped(selector, _NOT_ASCII)}{{display:none!important}}"


def _rules(selectors: Iterable[str]) -> str:
    return "".join(map(_rule, selectors))


class Names:
    """The classes and ids that a page mentions, in its scripts too.

    The lists hide some 15,000 of them everywhere, which is too many rules to add to every page.
    """

    def __init__(self) -> None:
        self._values: set[bytes] = set()
        self._tail = b""

    def feed(self, data: bytes) -> None:
        if len(self._values) < MAX_NAMES:
            data = self._tail + data
            self._values.update(_CLASS_OR_ID.findall(data))
            self._tail = data[-256:]

    def found(self) -> set[str]:
        return set(b" ".join(self._values).decode("ascii", "ignore").split())


class Hider:
    """Belongs to one `Judge`, and is replaced with it."""

    def __init__(self, judge: Judge) -> None:
        self.judge = judge
        self._everywhere = judge.lists.hiding("https://nowhere.invalid/").selectors
        self._style_everywhere = _rules(sorted(self._everywhere))
        self._by_host: dict[str, tuple[tuple[str, ...], set[str], bool]] = {}
        self._by_origin: dict[str, str] = {}

    def style(self, page: ServedPage, on_page: PageJudge, names: Names | None) -> str:
        if on_page.switched_off or on_page.excused:
            return ""
        origin = origin_of(page.url)
        css = [self._learned_links(origin, on_page), _rules(self._listed_links(page, origin, on_page))]
        if names:
            listed, exceptions, allows_generic = self._listed(page.url, on_page.host)
            css += listed
            if allows_generic:
                css.append(_rules(self.judge.lists.hiding_by_name(names.found(), exceptions)))
        return "".join(css)

    def _listed(self, url: str, host: str) -> tuple[tuple[str, ...], set[str], bool]:
        if host not in self._by_host:
            selectors, exceptions, allows_generic = self.judge.lists.hiding(url)
            css: tuple[str, ...] = (self._style_everywhere, _rules(sorted(selectors - self._everywhere)))
            if not selectors >= self._everywhere:
                css = (_rules(sorted(selectors)),)
            remember(self._by_host, host, (css, exceptions, allows_generic), MAX_CACHED_HOSTS)
        return self._by_host[host]

    def _learned_links(self, origin: str, on_page: PageJudge) -> str:
        if origin not in self._by_origin:
            prefixes = self.judge.model.ad_prefixes(on_page.site, self.judge.threshold)[:MAX_PREFIXES]
            css = _rules(self._link_selectors(prefixes, origin, on_page, by_default=True))
            remember(self._by_origin, origin, css, MAX_CACHED_HOSTS)
        return self._by_origin[origin]

    def _listed_links(self, page: ServedPage, origin: str, on_page: PageJudge) -> Iterator[str]:
        """A page that draws itself again from its scripts' data would bring a listed link back."""
        urls = (cut.url for cut in page.cut if cut.type == "link" and cut.verdict.source == "list")
        return self._link_selectors([re.split("[?#]", url)[0] for url in urls], origin, on_page, by_default=False)

    def _link_selectors(self, prefixes: list[str], origin: str, on_page: PageJudge, by_default: bool) -> Iterator[str]:
        """`by_default` says whether to hide a prefix that, as a URL itself, gets no verdict."""
        for prefix in dict.fromkeys(prefixes):
            url = parse_url(prefix)
            if not url or self.judge.rules.allows_under(url):
                continue
            verdict = on_page.decide(url, "link")
            if verdict.ad if verdict else by_default:
                yield from _spellings(prefix, origin)


def _spellings(prefix: str, page_origin: str) -> Iterator[str]:
    origin = origin_of(prefix)
    address = prefix.partition(":")[2]
    spellings = [f"https:{address}", f"http:{address}", address]
    if origin.partition(":")[2] == page_origin.partition(":")[2] and len(prefix) > len(origin) + 1:
        spellings.append(prefix[len(origin) :])
    for spelling in spellings:
        yield f'a[href^="{_escaped(spelling, _NOT_A_WORD)}"]'
