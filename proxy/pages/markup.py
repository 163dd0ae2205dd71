"""What a tag asks the browser to fetch or follow, and where its attributes lie."""

import re
from collections.abc import Callable, Iterator

from turbohtml import Token, Tokenizer, TokenType

START, END, TEXT = TokenType.START_TAG, TokenType.END_TAG, TokenType.TEXT


def names(words: str) -> frozenset[str]:
    return frozenset(words.split())


VOID = names("area base br col embed frame hr image img input link meta param source track wbr")

_TARGETS = {
    "area": (("href", "link"),),
    "img": (("src", "image"), ("srcset", "image")),
    "image": (("src", "image"),),
    "source": (("src", "media"), ("srcset", "image")),
    "script": (("src", "script"),),
    "iframe": (("src", "subdocument"),),
    "frame": (("src", "subdocument"),),
    "embed": (("src", "object"),),
    "object": (("data", "object"),),
    "video": (("src", "media"), ("poster", "image")),
    "audio": (("src", "media"),),
}
FETCHING_TAGS = frozenset(_TARGETS) | {"link", "input"}
_PRELOADS = {"script": "script", "style": "stylesheet", "image": "image", "font": "font"}
_HINTS = names("preload prefetch preconnect dns-prefetch prerender")

_ATTRIBUTE = re.compile(r"""([^\t\f />][^\t\f />=]*)(?:[\t\f ]*=[\t\f ]*(?:"[^"]*"|'[^']*'|[^\t\f >]*))?""")
_CANDIDATE = re.compile(r"[\t\n\f\r ,]*([^\t\n\f\r ]*[^\t\n\f\r ,])(?:,+(?=\s|$)|(?:\([^)]*\)?|[^,(])*)")


def as_text(data: bytes) -> str:
    """One character for each byte, whatever the encoding, and all on one line: a token's column is then its offset.

    A tab stands in for a line break. Both are white space in a tag, and both vanish from a URL.
    """
    return data.replace(b"\n", b"\t").replace(b"\r", b"\t").decode("ascii", "surrogateescape")


def tokenize(text: str) -> list[Token]:
    tokenizer = Tokenizer(capture_source=True)
    return [*tokenizer.feed(text), *tokenizer.close()]


def targets(tag: str, token: Token) -> tuple[tuple[str, str], ...]:
    """Each attribute that can hold a URL, with the type of request that it makes."""
    if tag == "link":
        relations = (token.attr("rel") or "").lower().split()
        if "stylesheet" in relations:
            return (("href", "stylesheet"),)
        if "modulepreload" in relations:
            return (("href", "script"),)
        if _HINTS.isdisjoint(relations):
            return ()
        return (("href", _PRELOADS.get((token.attr("as") or "").lower(), "other")),)
    if tag == "input":
        return (("src", "image"),) if (token.attr("type") or "").lower() == "image" else ()
    return _TARGETS[tag]


def srcset_urls(value: str) -> list[str]:
    return _CANDIDATE.findall(value.rstrip("\t\n\f\r ,"))


def end_of(token: Token) -> int:
    return token.col + len(token.source or "")


def attribute_spans(token: Token, unwanted: Callable[[str], bool]) -> Iterator[tuple[int, int]]:
    for found in _ATTRIBUTE.finditer(token.source or "", 1 + len(token.tag or "")):
        if unwanted(found[1].lower()):
            yield token.col + found.start(), token.col + found.end()
