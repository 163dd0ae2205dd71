"""URLs as browsers parse them, and the site that a host belongs to."""

from functools import cache, lru_cache
from typing import TYPE_CHECKING

import can_ada

if TYPE_CHECKING:
    from publicsuffixlist import PublicSuffixList

Url = can_ada.URL

INTERNAL_HOST = "adprune.internal"


def parse_url(text: str, base: Url | None = None) -> Url | None:
    """An http or https URL, resolved against `base` if it is relative. Anything else is None."""
    try:
        url = can_ada.parse(text) if base is None else base + text
    except (ValueError, TypeError):
        return None
    return url if url.protocol in ("https:", "http:") else None


def parse_typed_url(text: str) -> Url | None:
    """What a person typed: a bare `example.com` means `https://example.com/`."""
    text = text.strip()
    return parse_url(text if "://" in text.partition("?")[0] else f"https://{text}")


def origin_of(url: str) -> str:
    """Of a URL that is normalised already."""
    return "/".join(url.split("/", 3)[:3])


@cache
def _suffixes(in_punycode: bool) -> "PublicSuffixList":
    """Spelling the list in Punycode takes most of its loading time, and few hosts need that."""
    from publicsuffixlist import PublicSuffixList

    return PublicSuffixList(accept_encoded_idn=in_punycode)


def is_address(host: str) -> bool:
    return ":" in host or host.rpartition(".")[2].isdigit()


@lru_cache(maxsize=16384)
def site_of(host: str) -> str:
    """The registrable domain. An address, or a host that has none, is its own site.

    >>> site_of("www.news.co.uk"), site_of("alice.github.io"), site_of("127.0.0.1")
    ('news.co.uk', 'alice.github.io', '127.0.0.1')
    >>> site_of("www.shop.xn--55qx5d.cn")
    'shop.xn--55qx5d.cn'
    """
    host = host.rstrip(".")
    return host if is_address(host) else _suffixes("xn--" in host).privatesuffix(host) or host
