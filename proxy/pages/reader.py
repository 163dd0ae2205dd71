"""Reads a page's tags in order: judges each URL, and notes what the bar and the history need."""

import codecs
import re
from collections.abc import Callable
from contextlib import suppress

from turbohtml import Token

from learner.urls import Url, parse_url
from proxy.pages.cuts import LOOK_BEHIND_TOKENS, Spans, cut_link, cut_resource
from proxy.pages.markup import FETCHING_TAGS, START, TEXT, attribute_spans, srcset_urls, targets
from proxy.served_pages import Removal, ServedPage
from proxy.verdict import Verdict

MAX_URLS = 50_000
MAX_URL_CHARACTERS = 32_768
MAX_LINKS_KEPT = 1000
MAX_TEXT_CHARACTERS = 300

type Decide = Callable[[Url, str], Verdict | None]

READ_TAGS = FETCHING_TAGS | {"a", "base", "body", "meta", "title"}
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
    def __init__(self, page: ServedPage, decide: Decide, charset: str | None) -> None:
        self.page = page
        self.decide = decide
        self.charset = charset
        self.base = parse_url(page.url)
        self.in_body = False
        self.policies: list[str] = []
        """Each Content-Security-Policy in a meta tag."""
        self._has_base = False
        self._url_count = 0
        self._open_link: str | None = None

    def for_fallback(self) -> "PageReader":
        """A reader for markup that only some browsers show. Its ads go, and nothing else in it counts."""
        reader = PageReader(ServedPage(self.page.url), self.decide, self.charset)
        reader.base, reader.in_body = self.base, True
        return reader

    def read(self, tokens: list[Token], index: int, tag: str, is_final: bool) -> Spans:
        """The spans to delete for this tag."""
        token = tokens[index]
        if tag == "a":
            if self._open_link:
                self._close_link(tokens, index)
            return self._read_link(tokens, index, is_final) if token.type is START else []
        if token.type is not START:
            if tag == "title" and not self.page.title and not self.in_body:
                self.page.title = self._words(tokens[index - 1].data or "")
        elif tag in FETCHING_TAGS:
            return self._read_resource(tokens, index, tag, is_final)
        elif tag == "meta":
            self._read_meta(token)
        elif tag == "body":
            self.in_body = True
        elif tag == "base" and not self._has_base and (href := token.attr("href")) is not None:
            self._has_base = True
            with suppress(ValueError):
                assert self.base
                self.base += self._decoded(href)
        return []

    def _read_link(self, tokens: list[Token], index: int, is_final: bool) -> Spans:
        href = tokens[index].attr("href")
        if not href or href[0] == "#" or not (url := self._resolve(href)):
            return []
        verdict = self.decide(url, "link")
        if verdict and verdict.ad:
            spans = cut_link(tokens, index, is_final, self.in_body)
            self.page.add_cut(Removal(url.href, "link", verdict))
            return spans
        if len(self.page.links) < MAX_LINKS_KEPT:
            self._open_link = url.href
        return []

    def _close_link(self, tokens: list[Token], index: int) -> None:
        text = ""
        for at in range(index - 1, max(-1, index - LOOK_BEHIND_TOKENS), -1):
            token = tokens[at]
            if (tag := token.tag) == "a":
                break
            if (
                tag is None
                and token.type is TEXT
                and tokens[at + 1].tag not in ("script", "style", "noscript")
            ):
                text = f"{token.data} {text}"
            elif tag == "img" and not text.strip():
                text = token.attr("alt") or ""
        assert self._open_link
        self.page.links.append((self._open_link, self._words(text)))
        self._open_link = None

    def _read_resource(self, tokens: list[Token], index: int, tag: str, is_final: bool) -> Spans:
        token = tokens[index]
        if tag == "input" and (token.attr("type") or "").lower() == "password":
            self.page.privacy = "secret"
        ads: dict[str, Removal] = {}
        shows_something_else = False
        for attribute, type in targets(tag, token):
            if not (value := token.attr(attribute)):
                continue
            for text in srcset_urls(value) if attribute == "srcset" else (value,):
                if url := self._resolve(text):
                    verdict = self.decide(url, type)
                    if verdict and verdict.ad:
                        ads.setdefault(attribute, Removal(url.href, type, verdict))
                    elif attribute == "src":
                        shows_something_else = True
        if not ads:
            return []
        if shows_something_else or tag in ("video", "audio"):
            spans = list(attribute_spans(token, ads.__contains__))
        else:
            spans = cut_resource(tokens, index, is_final, self.in_body)
        self.page.add_cut(next(iter(ads.values())))
        return spans

    def _read_meta(self, token: Token) -> None:
        content = token.attr("content") or ""
        directive = (token.attr("http-equiv") or "").lower()
        if directive == "content-security-policy":
            self.policies.append(content)
        elif not self.charset and (directive == "content-type" or token.attr("charset")):
            declared = charset_in(content if directive else f"charset={token.attr('charset')}")
            if declared and declared.startswith("iso2022"):
                raise PassThrough
            # We have just read this tag as ASCII, so a claim of UTF-16 is wrong. Browsers ignore it too.
            self.charset = "utf-8" if declared and declared.startswith("utf") else declared
        elif (token.attr("name") or "").lower() == "description":
            self.page.description = self._words(content)

    def _resolve(self, text: str) -> Url | None:
        self._url_count += 1
        if self._url_count > MAX_URLS:
            raise PassThrough
        if len(text) > MAX_URL_CHARACTERS:
            return None
        return parse_url(text if text.isascii() else self._decoded(text), self.base)

    def _words(self, text: str) -> str:
        text = text[: MAX_TEXT_CHARACTERS * 4]
        return " ".join((text if text.isascii() else self._decoded(text)).split())[:MAX_TEXT_CHARACTERS]

    def _decoded(self, text: str) -> str:
        """The tokenizer saw each byte above ASCII as a lone surrogate. Character references are real text already."""
        charset = self.charset or "utf-8"
        return _BYTES.sub(
            lambda run: run[0].encode("ascii", "surrogateescape").decode(charset, "replace"), text
        )
