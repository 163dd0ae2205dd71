"""Which bytes go when a tag turns out to be an ad.

Each function looks around `tokens[index]` and returns spans of the page to delete, in order. Nothing is ever
inserted. If the answer depends on tokens that have yet to arrive, it raises `NeedsMore`.
"""

import re
from collections.abc import Iterator, Sequence

from turbohtml import Token

from proxy.pages.markup import END, START, TEXT, VOID, attribute_spans, end_of, names

LOOK_BEHIND_TOKENS = 24
MAX_LINK_TOKENS = 200
# More words than this is a story inside a link that was closed too late, not an ad's slogan.
MAX_AD_CHARACTERS = 400

type Spans = list[tuple[int, int]]

_INLINE = names("b i u s em strong span small big mark sub sup code font q cite abbr wbr")
_TITLES = names("h1 h2 h3 h4 h5 h6 figcaption caption dt summary")
_CREATIVES = names("img image source")
_HEAD = names("html head title base meta link style script noscript")
_NOT_PART_OF_AN_AD = _HEAD - {"noscript", "title"} | names("body form input template frameset")
_HARMLESS_ATTRIBUTES = names("id name class style lang dir title hidden slot shape coords")
# Deleting what follows one of these could spell a new tag or character reference.
_OPEN_ENDED = re.compile(r"(?:<|&#?\w*)\Z")
_WORD = re.compile(r"[^\W_]|[\udcc3-\udcff]")


class NeedsMore(Exception):
    pass


def _ahead(tokens: Sequence[Token], index: int, count: int, is_final: bool) -> Iterator[tuple[int, Token]]:
    following = tokens[index + 1 : index + 1 + count]
    yield from enumerate(following, index + 1)
    if len(following) < count and not is_final:
        raise NeedsMore


def _behind(tokens: Sequence[Token], index: int) -> Iterator[Token]:
    return reversed(tokens[max(0, index - LOOK_BEHIND_TOKENS // 2) : index])


def raw_text_end(tokens: Sequence[Token], index: int, is_final: bool) -> int | None:
    """Where the end tag of a script, frame or noscript is, if only text comes before it."""
    for at, token in _ahead(tokens, index, 2, is_final):
        if token.type is not TEXT:
            return at if token.type is END and token.tag == tokens[index].tag else None
    return None


def _disarm(token: Token) -> Spans:
    """The element stays, with nothing left that could fetch or lead anywhere."""
    return list(attribute_spans(token, lambda name: name not in _HARMLESS_ATTRIBUTES))


def _may_delete(tokens: Sequence[Token], index: int, in_body: bool) -> bool:
    before = tokens[index - 1] if index else None
    if before and before.type is TEXT and _OPEN_ENDED.search((before.data or "")[-40:]):
        return False
    if in_body or tokens[index].tag in _HEAD:
        return True
    # With no <body> tag, this element may be what opens the body. The next ones would fall into the head.
    return any(token.tag not in _HEAD for token in _behind(tokens, index) if token.tag)


def cut_resource(tokens: Sequence[Token], index: int, is_final: bool, in_body: bool) -> Spans:
    token = tokens[index]
    if token.tag in ("script", "iframe"):
        if (end := raw_text_end(tokens, index, is_final)) is None:
            return _disarm(token)
        if _may_delete(tokens, index, in_body):
            return [(token.col, end_of(tokens[end]))]
        # Without its src, a script would run whatever is written inside it.
        return [*_disarm(token), (end_of(token), tokens[end].col)]
    # A frameset deals its rows to its frames in order, and an input may belong to a form.
    if token.tag in VOID and token.tag not in ("frame", "input") and _may_delete(tokens, index, in_body):
        return [(token.col, end_of(token))]
    return _disarm(token)


def cut_link(tokens: Sequence[Token], index: int, is_final: bool, in_body: bool) -> Spans:
    """An ad that stands alone goes whole. Any other link loses its target and its pictures, and keeps its words."""
    end = _link_end(tokens, index, is_final)
    inside = tokens[index + 1 : end] if end else ()
    characters = sum(len((token.data or "").strip()) for token in inside if token.type is TEXT)
    if end is None or characters > MAX_AD_CHARACTERS:
        first = next((at for at, token in _ahead(tokens, index, 2, is_final) if not _is_blank(token)), None)
        pictures = [first] if first else []
    elif (
        _is_self_contained(inside)
        and _may_delete(tokens, index, in_body)
        and not (characters and _is_in_running_text(tokens, index, end, is_final))
    ):
        return [(tokens[index].col, end_of(tokens[end]))]
    else:
        pictures = list(range(index + 1, end))
    spans = _disarm(tokens[index])
    for at in pictures:
        if tokens[at].tag in _CREATIVES and tokens[at].type is START:
            spans += cut_resource(tokens, at, is_final, in_body=True)
    return spans


def _is_blank(token: Token) -> bool:
    return token.type is TEXT and (token.data or "").isspace()


def _link_end(tokens: Sequence[Token], index: int, is_final: bool) -> int | None:
    for at, token in _ahead(tokens, index, MAX_LINK_TOKENS, is_final):
        if token.tag == "a":
            return at if token.type is END else None
    return None


def _is_self_contained(inside: Sequence[Token]) -> bool:
    """Whether deleting these tokens leaves the rest of the page nested as it was."""
    open_tags: list[str] = []
    for token in inside:
        if (tag := token.tag) is None or (tag in VOID and tag not in _NOT_PART_OF_AN_AD):
            continue
        if tag in _NOT_PART_OF_AN_AD:
            return False
        if token.type is END:
            if not open_tags or open_tags.pop() != tag:
                return False
        elif not (token.self_closing and (tag == "svg" or "svg" in open_tags)):
            open_tags.append(tag)
    return not open_tags


def _is_in_running_text(tokens: Sequence[Token], index: int, end: int, is_final: bool) -> bool:
    following = (token for _, token in _ahead(tokens, end, LOOK_BEHIND_TOKENS // 2, is_final))
    for side, titled_by in ((_behind(tokens, index), START), (following, END)):
        for token in side:
            if token.type is TEXT and _WORD.search(token.data or ""):
                return True
            if token.tag in _TITLES and token.type is titled_by:
                return True
            if token.tag and token.tag not in _INLINE:
                break
    return False
