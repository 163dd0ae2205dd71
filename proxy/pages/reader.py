"""Reads a page's tags in order: judges each URL, and notes what the bar and the history need."""

import codecs
import re
from collections.abc import Callable
from contextlib import suppress

from turbohtml import Token

from learner.urls import Url, parse_url
from proxy.pages.cuts import LOOK_BEHIND_TOKENS, NeedsMore, Spans, cut_link, cut_resource, raw_text_end
from proxy.pages.markup import (
    FETCHING_TAGS,
    START,
    TEXT,
    attribute_spans,
    end_of,
    srcset_urls,
    targets,
    tokenize,
)
from proxy.served_pages import Removal, ServedPage, hides_referrer
from proxy.verdict import Innocent, Verdict

MAX_URLS = 50_000
MAX_LINKS_KEPT = 1000
MAX_TEXT_CHARACTERS = 300
MAX_REMEMBERED_CHARACTERS = 500

type Decide = Callable[[Url, str], Verdict | None]

_READ_TAGS = FETCHING_TAGS | {"a", "base", "body", "meta", "noscript", "title"}
_SAME_ON_EVERY_PAGE = ("/", "https://", "http://")
_BYTES = re.compile("[\0-\x7f\udc80-\udcff]+")
_CHARSET = re.compile(r"charset\s*=\s*[\"']?([\w.:-]+)", re.IGNORECASE)


class PassThrough(Exception):
    """The rest of this page is not to be read."""


def charset_in(content_type: str) -> str | None:
    found = _CHARSET.search(content_type)
    with suppress(LookupError):
        return codecs.lookup(found[1]).name if found else None
    return None


class PageReader:
    def __init__(self, page: ServedPage, decide: Decide, charset: str | None, innocent: Innocent | None = None) -> None:
        self.page = page
        self.cuts: Spans = []
        self.policies: list[str] = []
        """Each Content-Security-Policy in a meta tag."""
        self._decide = decide
        self._charset = charset
        self._base = parse_url(page.url)
        self._has_base = self._in_body = False
        self._url_count = 0
        self._cut_until = 0
        self._innocent = {} if innocent is None else innocent
        self._open_link: str | None = None
        self._link_urls: list[str] = []
        self._link_texts: list[str] = []

    def read(self, tokens: list[Token], start: int, is_final: bool) -> int:
        """Read from `tokens[start]` as far as can be decided, and return the index of the first token left."""
        index = start
        try:
            for index in [at for at, token in enumerate(tokens) if token.tag in _READ_TAGS]:
                token = tokens[index]
                if index < start or token.col < self._cut_until:
                    continue
                tag = token.tag or ""
                if tag == "a" and self._open_link:
                    self._close_link(tokens, index)
                if token.type is not START:
                    if tag == "title" and not self.page.title and not self._in_body:
                        self.page.title = self._words(tokens[index - 1].data or "")
                elif tag == "a":
                    self._read_link(tokens, index, is_final)
                elif tag in FETCHING_TAGS:
                    self._read_resource(tokens, index, tag, is_final)
                elif tag == "noscript":
                    self._read_fallback(tokens, index, is_final)
                else:
                    self._read_setting(tag, token)
        except NeedsMore:
            return index
        return len(tokens)

    def finish(self) -> None:
        # Decoding and tidying every link's text at once is many times cheaper than doing each.
        texts = " ".join(self._decoded("\0".join(self._link_texts)).split()).split("\0")
        self.page.link_urls, self.page.link_texts = self._link_urls, list(map(str.strip, texts))
        self.page.is_complete = True

    def _cut(self, spans: Spans, removal: Removal) -> None:
        self.cuts += spans
        self._cut_until = spans[0][1] if spans else 0
        self.page.add_cut(removal)

    def _read_link(self, tokens: list[Token], index: int, is_final: bool) -> None:
        href = tokens[index].attr("href")
        if not href or href[0] == "#":
            return
        found = self._innocent.get((href, "link")) or self._judge(href, "link")
        if isinstance(found, Removal):
            self._cut(cut_link(tokens, index, is_final, self._in_body), found)
        elif len(self._link_urls) < MAX_LINKS_KEPT:
            self._open_link = found

    def _close_link(self, tokens: list[Token], index: int) -> None:
        last = tokens[index - 1]
        text = last.data if last.type is TEXT and tokens[index - 2].tag == "a" else _text_before(tokens, index)
        self._link_urls.append(self._open_link or "")
        self._link_texts.append((text or "").lstrip()[:MAX_TEXT_CHARACTERS].replace("\0", ""))
        self._open_link = None

    def _read_resource(self, tokens: list[Token], index: int, tag: str, is_final: bool) -> None:
        token = tokens[index]
        if tag == "input" and (token.attr("type") or "").lower() == "password":
            self.page.privacy = "secret"
        elif tag == "script" and token.attr("src") is None:
            return
        ads: dict[str, Removal] = {}
        shows_something_else = False
        for attribute, type in targets(tag, token):
            if not (value := token.attr(attribute)):
                continue
            for text in srcset_urls(value) if attribute == "srcset" else (value,):
                found = self._innocent.get((text, type)) or self._judge(text, type)
                if isinstance(found, Removal):
                    ads.setdefault(attribute, found)
                elif found and attribute == "src":
                    shows_something_else = True
        if not ads:
            return
        if shows_something_else or tag in ("video", "audio"):
            spans = list(attribute_spans(token, ads.__contains__))
        else:
            spans = cut_resource(tokens, index, is_final, self._in_body)
        self._cut(spans, next(iter(ads.values())))

    def _read_fallback(self, tokens: list[Token], index: int, is_final: bool) -> None:
        """<noscript> holds markup for a browser without scripts. Its ads go, and nothing else in it counts."""
        end = raw_text_end(tokens, index, is_final)
        offset = end_of(tokens[index])
        # Inside SVG its text is not raw, and decoded text has other offsets.
        if end is None or len(markup := tokens[end - 1].data or "") != tokens[end].col - offset:
            return
        inner = PageReader(ServedPage(""), self._decide, self._charset)
        inner._base, inner._in_body = self._base, True
        inner.read(tokenize(markup), 0, is_final=True)
        self.cuts += [(offset + start, offset + stop) for start, stop in inner.cuts]

    def _read_setting(self, tag: str, token: Token) -> None:
        if tag == "body":
            self._in_body = True
        elif tag == "meta":
            self._read_meta(token)
        elif tag == "base" and not self._has_base and (href := token.attr("href")) is not None:
            self._has_base = True
            self._base = parse_url(self._decoded(href), self._base) or self._base
            self._innocent = {}

    def _read_meta(self, token: Token) -> None:
        directive = (token.attr("http-equiv") or "").lower()
        if directive == "content-security-policy":
            self.policies.append(token.attr("content") or "")
        elif not self._charset and (directive == "content-type" or token.attr("charset")):
            declared = charset_in(token.attr("content") or "" if directive else f"charset={token.attr('charset')}")
            if declared and declared.startswith("iso2022"):
                raise PassThrough
            # We have just read this tag as ASCII, so a claim of UTF-16 is wrong. Browsers ignore it too.
            self._charset = "utf-8" if declared and declared.startswith("utf") else declared
        elif (name := (token.attr("name") or "").lower()) == "referrer":
            self.page.hides_referrer = hides_referrer(token.attr("content") or "")
        elif name == "description":
            self.page.description = self._words(token.attr("content") or "")

    def _judge(self, text: str, type: str) -> Removal | str | None:
        """An ad's removal, or else the URL that this text stands for, if any."""
        self._url_count += 1
        if self._url_count > MAX_URLS:
            raise PassThrough
        if (url := parse_url(text if text.isascii() else self._decoded(text), self._base)) is None:
            return None
        address = url.href
        if (verdict := self._decide(url, type)) and verdict.ad:
            return Removal(address, type, verdict)
        if text.startswith(_SAME_ON_EVERY_PAGE) and len(text) + len(address) < MAX_REMEMBERED_CHARACTERS:
            self._innocent[text, type] = address
        return address

    def _words(self, text: str) -> str:
        return " ".join(self._decoded(text[: MAX_TEXT_CHARACTERS * 4]).split())[:MAX_TEXT_CHARACTERS]

    def _decoded(self, text: str) -> str:
        """The tokenizer saw each byte above ASCII as a lone surrogate. Character references are real text already."""
        charset = self._charset or "utf-8"
        if charset == "utf-8":
            return text.encode("utf-8", "surrogateescape").decode("utf-8", "replace")
        return _BYTES.sub(lambda run: run[0].encode("ascii", "surrogateescape").decode(charset, "replace"), text)


def _text_before(tokens: list[Token], index: int) -> str:
    """The words of the link that ends here, or else its picture's description."""
    text = picture = ""
    after = None
    for token in tokens[index - 1 : index - LOOK_BEHIND_TOKENS if index >= LOOK_BEHIND_TOKENS else None : -1]:
        if (tag := token.tag) is None:
            if token.type is TEXT and after not in ("script", "style", "noscript"):
                text = f"{token.data} {text}"
        elif tag == "a":
            break
        elif tag == "img":
            picture = token.attr("alt") or ""
        after = tag
    return picture if not text or text.isspace() else text
