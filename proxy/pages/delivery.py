"""One page's way through the proxy: whether it is rewritten, its new headers, and its body."""

import re
from collections.abc import Iterator

from proxy.bar.stub import STUB_SCRIPT
from proxy.pages.content_policy import admit_bar, style_tag
from proxy.pages.hiding import Hider, Names
from proxy.pages.inflating import ERRORS, Inflater, inflater_for
from proxy.pages.reader import PageReader, charset_in
from proxy.pages.rewriter import Rewriter
from proxy.pages.validators import stamped_etag
from proxy.served_pages import ServedPage, hides_referrer
from proxy.verdict import PageJudge

type Fields = tuple[tuple[bytes, bytes], ...]

_POLICY = b"content-security-policy"
_POLICIES = (_POLICY, b"content-security-policy-report-only")
_DESCRIBES_THE_OLD_BODY = frozenset(
    b"content-length content-encoding transfer-encoding accept-ranges etag content-md5 content-digest "
    b"repr-digest digest use-as-dictionary".split()
)
_HTML = re.compile(r"\s*text/html\s*(?:;|$)", re.IGNORECASE)


class CutShort(Exception):
    """The body is broken or ends early. The browser must not take it for whole."""


def _values(fields: Fields, name: bytes) -> list[str]:
    return [value.decode("latin-1") for key, value in fields if key.lower() == name]


def page_inflater(fields: Fields) -> Inflater | None:
    """How to read this response's body, or None if it is not a page that can be rewritten."""
    types = _values(fields, b"content-type")
    if not types or not all(map(_HTML.match, types)):
        return None
    # In these encodings an ASCII byte may be part of another character.
    if (charset_in(types[-1]) or "").startswith(("utf-16", "utf-32", "utf-7", "iso2022", "hz")):
        return None
    if any(not value.lower().startswith("inline") for value in _values(fields, b"content-disposition")):
        return None
    return inflater_for(",".join(_values(fields, b"content-encoding")))


def bar_is_possible(fields: Fields) -> bool:
    return all(admit_bar(policy) is not None for policy in _values(fields, _POLICY))


def page_headers(fields: Fields, stamp: str, has_bar: bool) -> Fields:
    """The headers of a rewritten page, or of a 304 that renews one."""
    headers = []
    for key, value in fields:
        name = key.lower()
        if has_bar and name in _POLICIES:
            headers.append((key, (admit_bar(value.decode("latin-1")) or value.decode("latin-1")).encode("latin-1")))
        elif name not in _DESCRIBES_THE_OLD_BODY:
            headers.append((key, value))
    etag = next((value for key, value in fields if key.lower() == b"etag"), b"")
    # Without no-cache, a script that fetches this URL would get the rewritten bytes from the browser's cache.
    return (*headers, (b"etag", stamped_etag(stamp, etag)), (b"cache-control", b"no-cache"))


class PageBody:
    def __init__(
        self,
        page: ServedPage,
        fields: Fields,
        inflater: Inflater,
        on_page: PageJudge,
        hider: Hider,
        has_bar: bool,
    ) -> None:
        caching = ",".join(_values(fields, b"cache-control")).lower()
        page.privacy = "secret" if "no-store" in caching else "private" if "private" in caching else page.privacy
        page.hides_referrer = hides_referrer(",".join(_values(fields, b"referrer-policy")))
        self._page = page
        self._inflater = inflater
        self._on_page = on_page
        self._hider = hider
        self._has_bar = has_bar
        self._policies = _values(fields, _POLICY) + _values(fields, _POLICIES[1])
        charset = charset_in(_values(fields, b"content-type")[-1])
        self._reader = PageReader(page, on_page.decide, charset, hider.judge.innocent_on(page.url))
        self._rewriter = Rewriter(self._reader)
        self._names = Names() if hider.judge.lists.rule_count else None

    def feed(self, data: bytes) -> Iterator[bytes]:
        try:
            for piece in self._inflater.inflate(data):
                if self._names and self._rewriter.is_reading:
                    self._names.feed(piece)
                yield self._rewriter.feed(piece)
        except ERRORS as error:
            raise CutShort from error

    def close(self) -> bytes:
        if not self._inflater.is_whole:
            raise CutShort
        rest = self._rewriter.close()
        return rest + self._ending() if self._rewriter.can_append else rest

    def _ending(self) -> bytes:
        """After the last byte, nothing that we add can change how the page is decoded or parsed."""
        in_markup = self._reader.policies
        ending = ""
        tag = style_tag(self._policies + in_markup)
        if tag and (css := self._hider.style(self._page, self._on_page, self._names)):
            ending += f"{tag}{css}</style>"
        # A header cannot loosen a policy in a meta tag.
        if self._has_bar and all(admit_bar(policy) == policy for policy in in_markup):
            ending += f"<script>{STUB_SCRIPT}</script>"
        return ending.encode("ascii")
