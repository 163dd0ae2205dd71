"""Undoes a Content-Encoding a slice at a time, so that a small body cannot fill the memory."""

from collections.abc import Iterator
from typing import Any, Protocol

import brotli
import zstandard
from zlib_ng import zlib_ng as zlib  # twice as fast as the standard library's

SLICE_BYTES = 48 * 1024  # its tokens still fit in the processor's cache
MAX_ZSTD_WINDOW = 8 * 1024 * 1024  # what browsers accept
# zstandard cannot cap its output, but a block of four bytes inflates to at most 128 KB.
ZSTD_STEP_BYTES = 256

ERRORS: tuple[Any, ...] = (zlib.error, brotli.error, zstandard.ZstdError)


class Inflater(Protocol):
    def inflate(self, data: bytes) -> Iterator[bytes]: ...

    @property
    def is_whole(self) -> bool: ...


class _Identity:
    is_whole = True

    def inflate(self, data: bytes) -> Iterator[bytes]:
        for start in range(0, len(data), SLICE_BYTES):
            yield data[start : start + SLICE_BYTES]


class _Zlib:
    def __init__(self, coding: str) -> None:
        self._coding = coding
        self._stream: zlib._Decompress | None = None
        self.is_whole = True

    def inflate(self, data: bytes) -> Iterator[bytes]:
        while data:
            if self._stream is None:
                # Half of the servers that say "deflate" leave out its zlib wrapper.
                bare = self._coding == "deflate" and data[0] & 0x0F != zlib.DEFLATED
                self._stream = zlib.decompressobj(-zlib.MAX_WBITS if bare else 32 + zlib.MAX_WBITS)
            elif self._stream.eof:
                if data[0] != 0x1F:  # padding, not a further gzip member
                    return
                self._stream = None
                continue
            piece = self._stream.decompress(data, SLICE_BYTES)
            while len(piece) == SLICE_BYTES and not self._stream.eof:
                yield piece
                piece = self._stream.decompress(self._stream.unconsumed_tail, SLICE_BYTES)
            self.is_whole = self._stream.eof
            data = self._stream.unused_data
            yield piece


class _Brotli:
    def __init__(self) -> None:
        self._stream = brotli.Decompressor()
        self.is_whole = True

    def inflate(self, data: bytes) -> Iterator[bytes]:
        while piece := self._stream.process(data, output_buffer_limit=SLICE_BYTES):
            yield piece
            data = b""
        self.is_whole = self._stream.is_finished()


class _Zstandard:
    def __init__(self) -> None:
        self._codec = zstandard.ZstdDecompressor(max_window_size=MAX_ZSTD_WINDOW)
        self._stream = self._codec.decompressobj()
        self.is_whole = True

    def inflate(self, data: bytes) -> Iterator[bytes]:
        pending = bytearray()
        for start in range(0, len(data), ZSTD_STEP_BYTES):
            step = data[start : start + ZSTD_STEP_BYTES]
            while step:
                if self._stream.eof:
                    self._stream = self._codec.decompressobj()
                pending += self._stream.decompress(step)
                self.is_whole = self._stream.eof
                step = self._stream.unused_data
            while len(pending) >= SLICE_BYTES:
                yield bytes(pending[:SLICE_BYTES])
                del pending[:SLICE_BYTES]
        yield bytes(pending)


def inflater_for(content_encoding: str) -> Inflater | None:
    """None for a stacked or unknown coding, which is passed on as it came."""
    match content_encoding.strip().lower():
        case "" | "identity":
            return _Identity()
        case "gzip" | "x-gzip" | "deflate" as coding:
            return _Zlib(coding)
        case "br":
            return _Brotli()
        case "zstd":
            return _Zstandard()
    return None
