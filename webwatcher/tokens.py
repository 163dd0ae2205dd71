"""Taking secrets out of URLs before they are stored."""

import re
import string
from collections.abc import Sequence
from functools import lru_cache

_SECRET_KEY = re.compile(
    r"token|secret|passw|session|sessid|signature|credential|nonce|[cx]srf|ticket|apikey|email|^x-(amz|goog)-|^saml"
    r"|(^|[-_.])(o?auth|sess|pwd|pass|pin|otp|jwt|authorization|invite)($|[-_.])"
    r"|^utm_|^mc_[ce]id$|^_(ga|gl|hs)|clid$|^igshid$|^mkt_tok$"
)
# With a short value these are innocent, as in state=CA.
_DOUBTFUL_KEY = re.compile(
    r"(^|[-_.]|api|access|auth|oob|sess|reset|invite|login)(key|code|sig|sid?|hash|h?mac|state)$"
)
# These say which page is meant, so a long id in one is kept unless it is plainly random.
_NAMING_KEY = re.compile(r"^(id|p|v|q|query|search|title|page|(article|story|post|item|product|doc)_?id)$")
_LONG_RUN = re.compile(r"[\w-]{16,}")
_ID = re.compile(r"\d[A-Za-z]+\d|[A-Za-z]\d+[A-Za-z]|[A-Za-z\d]{24}|\d{16}")
_ADDRESS_OR_QUERY = re.compile(r"[@?]|%40|%(25)?3[Dd]")
_LEADS_TO_SECRET = re.compile(
    r"(.*[-_])?(reset|verify|verification|confirm|confirmation|activate|invite|invitation|unsubscribe|magic"
    r"|token|session|auth|login|signin|password|secret|key|share)s?([-_](link|email|password|token|account))?",
    re.IGNORECASE,
)
_CODE = re.compile(r"(?=.*\d)(?!(?:[a-z]+-){2})[\w.=~%-]{8,}")
_SESSION_IN_PATH = re.compile(r";\w*(sess|sid|token)\w*=[^/;]*|/\([A-Z]\(\w{20,}\)\)", re.IGNORECASE)
_WORD = re.compile(r"[A-Z]?[a-z]{3,}|%[0-9A-F]{2}|[-_.,]")
_SHORTEST_RANDOM = 20


def strip_tokens(url: str) -> str:
    """The URL without credentials, fragment, secret or tracking parameters, or a secret in its path.

    >>> strip_tokens("https://me:pw@a.example/story?id=7&token=abc&utm_source=x#top")
    'https://a.example/story?id=7'
    >>> strip_tokens("https://a.example/reset/9f8e7d6c5b4a/step")
    'https://a.example/reset/'
    """
    return _stripped(url)[0]


def lasting_url(url: str) -> str | None:
    """The URL without tokens, or None if it would then no longer lead to the same page."""
    stripped, is_whole = _stripped(url)
    return stripped if is_whole else None


def _stripped(url: str) -> tuple[str, bool]:
    address, _, query = url.partition("#")[0].partition("?")
    scheme, separator, rest = address.partition("://")
    authority, slash, path = rest.partition("/")
    origin = scheme + separator + authority.rpartition("@")[2]
    path = slash + path
    if ";" in path or "(" in path:
        path = _SESSION_IN_PATH.sub("", path)
    segments, has_capitals = path.split("/"), not path.islower()
    for index in range(1, len(segments)):
        segment = segments[index]
        if len(segment) >= 8 and (
            (_leads_to_secret(segments[index - 1]) and _CODE.match(segment)) or (has_capitals and _is_random(segment))
        ):
            return origin + "/".join(segments[:index]) + "/", False
    if query:
        query = "&".join([field for field in query.split("&") if not _is_secret(field)])
    return origin + path + (f"?{query}" if query else ""), True


@lru_cache(maxsize=1024)
def _leads_to_secret(segment: str) -> bool:
    return len(segment) < 50 and bool(_LEADS_TO_SECRET.fullmatch(segment))


def _is_random(text: str) -> bool:
    """Mixed case and digits that spell no words. Hex and UUIDs pass: many papers name stories by them."""
    if len(text) < _SHORTEST_RANDOM or text.islower() or text.isupper():
        return False
    if text.startswith("eyJ"):  # a JSON web token
        return True
    rest = _WORD.sub("", text)
    return (
        len(rest) > 0.6 * len(text)
        and not rest.isalpha()
        and sum(map(str.isupper, rest)) >= 3 <= sum(map(str.islower, rest))
    )


@lru_cache(maxsize=1024)
def _is_secret(field: str) -> bool:
    key, has_value, value = field[:500].partition("=")
    if not has_value:
        key, value = "", key
    kind = _kind_of(key[:100])
    if kind == "secret" or (kind == "doubtful" and len(value) >= 6):
        return True
    if len(value) < 6:
        return False
    return bool(_ADDRESS_OR_QUERY.search(value) or _is_random(value) or (kind != "naming" and _is_long_id(value)))


@lru_cache(maxsize=1024)
def _kind_of(key: str) -> str:
    kinds = (("secret", _SECRET_KEY), ("doubtful", _DOUBTFUL_KEY), ("naming", _NAMING_KEY))
    return next((kind for kind, pattern in kinds if pattern.search(key.lower())), "")


def _is_long_id(value: str) -> bool:
    return any(map(_ID.search, _LONG_RUN.findall(value)))


_SHAPES = bytes.maketrans((string.ascii_letters + string.digits + "#@;(").encode(), b"a" * 52 + b"9" * 10 + b"?" * 4)


def suspects(urls: Sequence[str]) -> list[int]:
    """The positions of the URLs that may hold a token, found at a fraction of the cost of stripping them all.

    A token needs punctuation such as `?`, a letter that touches a digit, or a long number.
    """
    shapes = "\n".join(urls).encode(errors="replace").translate(_SHAPES)
    shapes = shapes.replace(b"a9", b"?").replace(b"9a", b"?").replace(b"/99999999", b"?")
    return [index for index, shape in enumerate(shapes.split(b"\n")) if 63 in shape]
