"""Keeps a browser's cache in step with the verdicts.

A rewritten page's ETag carries a stamp of what it was rewritten under. While the stamp holds, the origin may
answer 304. Once it does not, the browser's condition is dropped and the page comes afresh.
"""

import hashlib
import re

_STAMPED = re.compile(r'W/"adprune-(\w+)-([0-9a-f]*)"')


def stamp_for(secret: bytes, url: str, *circumstances: object) -> str:
    """Differs for each URL, because a page can read its own ETag."""
    return hashlib.blake2s(repr((url, circumstances)).encode(), key=secret, digest_size=8).hexdigest()


def stamped_etag(stamp: str, original: bytes) -> bytes:
    return f'W/"adprune-{stamp}-{original.hex()}"'.encode()


def read_etag(condition: str) -> tuple[str, bytes] | None:
    """The stamp and the origin's own ETag, if this is one of ours."""
    found = _STAMPED.search(condition)
    return (found[1], bytes.fromhex(found[2])) if found and len(found[2]) % 2 == 0 else None
