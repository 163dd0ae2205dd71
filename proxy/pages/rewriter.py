"""Deletes ads from a page as it streams. Every other byte comes out as it went in, however it was chunked."""

import logging

from turbohtml import Token, Tokenizer

from proxy.pages.cuts import LOOK_BEHIND_TOKENS
from proxy.pages.markup import TEXT, as_text, end_of
from proxy.pages.reader import PageReader, PassThrough

MAX_PAGE_BYTES = 32_000_000
MAX_TOKEN_BYTES = 4_000_000

_UTF_16_STARTS = (b"\xff\xfe", b"\xfe\xff", b"<\0", b"\0<")
_END_PROBE = "<style><b></style>"

log = logging.getLogger("adprune")


class Rewriter:
    def __init__(self, reader: PageReader) -> None:
        self.can_append = False
        """Set by `close` if the page was read to its end, and ends where markup can follow."""
        self._reader = reader
        self._tokenizer: Tokenizer | None = Tokenizer(capture_source=True)
        self._tokens: list[Token] = []
        self._unread = 0
        """The index of the first token that has not been read."""
        self._held = bytearray()
        self._held_from = 0
        """The offset in the page of the first byte that is held."""
        self._has_markup = False

    @property
    def is_reading(self) -> bool:
        return self._tokenizer is not None

    def feed(self, data: bytes) -> bytes:
        if self._tokenizer is None:
            return data
        before = self._held_from + len(self._held)
        self._held += data
        try:
            last_token = self._tokens[-1].col if self._tokens else 0
            if before + len(data) > MAX_PAGE_BYTES or before - last_token > MAX_TOKEN_BYTES:
                raise PassThrough
            if before < 2 and self._held.startswith(_UTF_16_STARTS):
                raise PassThrough
            self._tokens += self._tokenizer.feed(as_text(data))
            settled = self._read(is_final=False)
            return self._release(settled if before + len(data) >= 2 else 0)
        except Exception as error:
            return self._give_up(error)

    def close(self) -> bytes:
        if self._tokenizer is None:
            return b""
        try:
            size = self._held_from + len(self._held)
            # The probe flushes the last text. It also shows whether the page ended in a comment, a script or SVG.
            last = list(self._tokenizer.feed(_END_PROBE))
            self._tokenizer = None
            self._tokens += [token for token in last if token.col < size and end_of(token) <= size]
            self._read(is_final=True)
            self._reader.finish()
            self.can_append = self._has_markup and len(last) >= 3 and last[-3].col == size and last[-2].data == "<b>"
            return self._release(size)
        except Exception as error:
            return self._give_up(error)

    def _give_up(self, error: Exception) -> bytes:
        if not isinstance(error, PassThrough):
            log.error("The rest of a page passes through unfiltered", exc_info=error)
        self._tokenizer = None
        self._tokens = []
        return self._release(self._held_from + len(self._held))

    def _read(self, is_final: bool) -> int:
        """Read every token that can be decided, and return the offset up to which the page is settled."""
        tokens = self._tokens
        self._has_markup = self._has_markup or any(token.tag for token in tokens)
        self._unread = self._reader.read(tokens, self._unread, is_final)
        settled = tokens[self._unread].col if self._unread < len(tokens) else self._end_of_text()
        if (done := self._unread - LOOK_BEHIND_TOKENS) > 0:
            del tokens[:done]
            self._unread -= done
        return settled

    def _end_of_text(self) -> int:
        """After the last token comes text, which is safe to send up to what may be the start of a tag."""
        last = self._tokens[-1] if self._tokens else None
        after = 0 if last is None else last.col if last.type is TEXT else end_of(last)
        opener = self._held.find(b"<", max(0, after - self._held_from))
        return self._held_from + (len(self._held) if opener < 0 else opener)

    def _release(self, settled: int) -> bytes:
        base = position = self._held_from
        if settled <= base:
            return b""
        held, cuts, pieces = memoryview(self._held), sorted(self._reader.cuts), []
        for start, end in cuts:
            if start >= settled:
                break
            pieces.append(held[position - base : start - base] if start > position else held[:0])
            position = max(position, end)
        pieces.append(held[position - base : settled - base])
        self._reader.cuts = [span for span in cuts if span[1] > settled]
        self._held, self._held_from = bytearray(held[settled - base :]), settled
        return b"".join(pieces)
