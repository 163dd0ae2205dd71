"""Deletes ads from a page as it streams. Every other byte comes out as it went in, however it was chunked."""

import logging
from collections.abc import Callable

from turbohtml import Token, Tokenizer

from proxy.pages.cuts import LOOK_BEHIND_TOKENS, NeedsMore, Spans, raw_text_end
from proxy.pages.markup import START, TEXT, end_of
from proxy.pages.reader import READ_TAGS, PageReader, PassThrough

MAX_PAGE_BYTES = 32_000_000
MAX_TOKEN_BYTES = 4_000_000
MAX_NAMES = 20_000

_WATCHED = READ_TAGS | {"noscript"}
# With no line breaks, a token's column is its offset. A tab is white space in a tag and vanishes from a URL, too.
_ONE_LINE = bytes.maketrans(b"\r\n", b"\t\t")
_UTF_16_STARTS = (b"\xff\xfe", b"\xfe\xff", b"<\0", b"\0<")
_END_PROBE = "<style><b></style>"

log = logging.getLogger("adprune")


class Rewriter:
    def __init__(
        self,
        reader: PageReader,
        ending: Callable[["Rewriter"], bytes] | None = None,
        wants_names: bool = False,
    ) -> None:
        """`ending` gives what to add after the page, if the page ends where markup can follow."""
        self.reader = reader
        self.classes: set[str | None] = set()
        self.ids: set[str | None] = set()
        self._ending = ending
        self._wants_names = wants_names
        self._tokenizer: Tokenizer | None = Tokenizer(capture_source=True)
        self._tokens: list[Token] = []
        self._unread = 0
        """The index of the first token that has not been read."""
        self._held = bytearray()
        self._held_from = 0
        """The offset in the page of the first byte that is held."""
        self._cuts: Spans = []
        self._has_markup = False

    def feed(self, data: bytes) -> bytes:
        if self._tokenizer is None:
            return data
        self._held += data
        try:
            size = self._held_from + len(self._held)
            last_token = self._tokens[-1].col if self._tokens else 0
            if size > MAX_PAGE_BYTES or size - len(data) - last_token > MAX_TOKEN_BYTES:
                raise PassThrough
            if size - len(data) < 2 and self._held.startswith(_UTF_16_STARTS):
                raise PassThrough
            self._take(list(self._tokenizer.feed(_as_text(data))))
            settled = self._read(is_final=False)
            return self._release(settled if size >= 2 else 0)
        except Exception as error:
            return self._give_up(error)

    def close(self) -> bytes:
        if self._tokenizer is None:
            return b""
        try:
            size = self._held_from + len(self._held)
            # The probe flushes the last text. It also shows whether the page ended in a comment, a script or SVG.
            last = list(self._tokenizer.feed(_END_PROBE))
            can_append = len(last) >= 3 and last[-3].col == size and last[-2].data == "<b>"
            self._take([token for token in last if token.col < size and end_of(token) <= size])
            self._read(is_final=True)
            self.reader.page.is_complete = True
            ending = self._ending(self) if self._ending and can_append and self._has_markup else b""
            return self._release(size) + ending
        except Exception as error:
            return self._give_up(error)
        finally:
            self._tokenizer = None

    def _give_up(self, error: Exception) -> bytes:
        if not isinstance(error, PassThrough):
            log.error("The rest of a page passes through unfiltered", exc_info=error)
        self._tokenizer = None
        self._tokens = []
        return self._release(self._held_from + len(self._held))

    def _take(self, tokens: list[Token]) -> None:
        self._tokens += tokens
        self._has_markup = self._has_markup or any(token.tag for token in tokens)
        if self._wants_names and len(self.classes) + len(self.ids) < MAX_NAMES:
            tags = [token for token in tokens if token.type is START]
            self.classes.update([token.attr("class") for token in tags])
            self.ids.update([token.attr("id") for token in tags])

    def _read(self, is_final: bool) -> int:
        """Read every token that can be decided, and return the offset up to which the page is settled."""
        tokens, read, start = self._tokens, self.reader.read, self._unread
        self._unread = len(tokens)
        for index, tag in [
            (i, tag) for i, token in enumerate(tokens[start:], start) if (tag := token.tag) in _WATCHED
        ]:
            if self._cuts and self._is_cut(tokens[index].col):
                continue
            try:
                spans = (
                    self._read_noscript(index, is_final)
                    if tag == "noscript"
                    else read(tokens, index, tag, is_final)
                )
            except NeedsMore:
                self._unread = index
                break
            if spans:
                self._cuts += spans
        settled = tokens[self._unread].col if self._unread < len(tokens) else self._end_of_text()
        if (done := self._unread - LOOK_BEHIND_TOKENS) > 0:
            del tokens[:done]
            self._unread -= done
        return settled

    def _is_cut(self, offset: int) -> bool:
        # Only the latest link's spans can lie ahead, and it has at most a few.
        return any(start <= offset < end for start, end in self._cuts[-64:])

    def _read_noscript(self, index: int, is_final: bool) -> Spans:
        """It is text to a browser that runs scripts, and markup to one that does not."""
        tokens = self._tokens
        if tokens[index].type is not START or (end := raw_text_end(tokens, index, is_final)) is None:
            return []
        start = end_of(tokens[index])
        markup = bytes(self._held[start - self._held_from : tokens[end].col - self._held_from])
        inner = Rewriter(self.reader.for_fallback())
        inner._held += markup
        assert inner._tokenizer
        inner._take([*inner._tokenizer.feed(_as_text(markup)), *inner._tokenizer.close()])
        inner._read(is_final=True)
        return [(start + begin, start + stop) for begin, stop in inner._cuts]

    def _end_of_text(self) -> int:
        """After the last token comes text, which is safe to send up to what may be the start of a tag."""
        size = self._held_from + len(self._held)
        last = self._tokens[-1] if self._tokens else None
        after = 0 if last is None else last.col if last.type is TEXT else end_of(last)
        opener = self._held.find(b"<", max(0, after - self._held_from))
        return size if opener < 0 else self._held_from + opener

    def _release(self, settled: int) -> bytes:
        held, base = self._held, self._held_from
        pieces, position = [], base
        self._cuts.sort()
        for start, end in self._cuts:
            if start >= settled:
                break
            if start > position:
                pieces.append(held[position - base : start - base])
            position = max(position, end)
        if settled > position:
            pieces.append(held[position - base : settled - base])
        self._cuts = [span for span in self._cuts if span[1] > settled]
        if settled > base:
            del held[: settled - base]
            self._held_from = settled
        return b"".join(pieces)


def _as_text(data: bytes) -> str:
    """One character for each byte, whatever the page's encoding."""
    return data.translate(_ONE_LINE).decode("ascii", "surrogateescape")
