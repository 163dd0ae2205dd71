"""What can be read from a URL alone: its words, its subtree, and a destination written inside it."""

import base64
import binascii
import re
from functools import cached_property
from urllib.parse import parse_qsl, unquote, urlsplit

from learner.urls import parse_url, site_of

_WORDS = re.compile(r"[a-z]+")
_CASED_WORDS = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_NAME = re.compile(r"[a-z]{1,24}([-_][a-z]{1,24})?(\.[a-z]{1,5}\d?)?", re.I)
_HASH = re.compile(r"(?=.*\d)[0-9a-f-]{8,}(\..*)?|(?=.*\d)(?=.*[A-Z])[\w-]{16,}(\..*)?")
_EMBEDDED = re.compile(r"https?://?[^/\s&].*", re.I)
_BASE64_URL = re.compile(r"aHR0c[\w+-]{8,}")
_DESTINATION_KEYS = frozenset(("url", "u", "to", "target", "dest", "destination", "link", "goto", "redirect"))
_BARE_HOST = re.compile(r"(//)?([a-z0-9-]+\.)+(?!(html?|php|aspx?|pdf|jpg|png)\b)[a-z]{2,}(/.*)?")
_SLUG = re.compile(r"[^\W\d_][-_+ ][^\W_]+[-_+ ][^\W_]")
_SHELF = re.compile(
    r"/(wiki|news|blogs?|posts?|articles?|story|stories|papers?|abs|reports?|research|docs?|documentation|manual"
    r"|help|forums?|threads?|recipes?|archives?|videos?|podcasts?|(19|20)\d\d/\d\d?)/.",
    re.I,
)


def vocabulary(words: str) -> frozenset[str]:
    return frozenset(words.split())


class Address:
    def __init__(self, url: str) -> None:
        """`url` is absolute and normalised."""
        parts = urlsplit(url)
        self.url = url
        self.host = parts.hostname or ""
        self.site = site_of(self.host)
        self.path = parts.path
        self.query = parts.query
        self.segments = [segment for segment in parts.path.split("/") if segment]
        self.fields = parse_qsl(parts.query, keep_blank_values=True) if parts.query else []

    @property
    def endpoint(self) -> str:
        return self.host + self.path.rstrip("/")

    @property
    def without_query(self) -> "Address":
        return Address(self.url.partition("?")[0])

    @property
    def extension(self) -> str:
        name, _, extension = self.path.rpartition("/")[2].rpartition(".")
        return extension.lower() if name else ""

    @cached_property
    def path_words(self) -> frozenset[str]:
        """The words that route a request. Those of a headline's slug are left out."""
        parts = _EMBEDDED.sub("", unquote(self.path)).split("/")
        for key, value in self.fields:
            if not key.startswith("utm_"):
                parts += (key, value) if _NAME.fullmatch(value) and key not in ("q", "s", "tag") else (key,)
        found: set[str] = set()
        for before, part in zip(["", *parts], parts, strict=False):
            words = [word.lower() for word in _CASED_WORDS.findall(part.rpartition(".")[0] or part)]
            is_fan_out = part == "ad" and re.fullmatch(r"[0-9a-f]{1,2}", before)  # as in /3f/ad/photo.jpg
            if len(words) <= 2 and not is_fan_out and not _HASH.fullmatch(part):
                found.update(words, ["".join(words)])
        return frozenset(found)

    @cached_property
    def host_words(self) -> frozenset[str]:
        return frozenset(_WORDS.findall(self.host.rpartition(".")[0]))

    @cached_property
    def words(self) -> frozenset[str]:
        """With those of the subdomain, but not the site's name."""
        return self.path_words.union(_WORDS.findall(self.host.removesuffix(self.site)))

    @property
    def reads_like_a_document(self) -> bool:
        return bool(_SHELF.search(self.path) or _SLUG.search(unquote(self.path)))

    @property
    def is_home_page(self) -> bool:
        return not self.segments and not self.query

    @property
    def is_plain(self) -> bool:
        """Only names, as a person would type it."""
        return not self.query and all(map(_NAME.fullmatch, self.segments))

    @cached_property
    def branch(self) -> str:
        """The host and the first segment, if that is a name."""
        return f"{self.host}/{''.join(map(_generalised, self.segments[:1]))}"

    @cached_property
    def subtree(self) -> str:
        """What is left when ids and slugs are taken out. URLs that share it are served by the same code.

        >>> Address("https://a.example/index.php?do=ad&id=7").subtree, Address("https://a.example/go/acme").subtree
        ('a.example/index.php?do=ad&id=*', 'a.example/go/*')
        """
        segments = list(map(_generalised, self.segments))
        if embedded := next((n for n, part in enumerate(self.segments) if part.startswith("http")), 0):
            segments[embedded:] = "*"
        elif len(segments) > 1 and not self.query:
            segments[-1] = "*"
        fields = sorted(
            {
                f"{_generalised(key)}={'*' if key in _DESTINATION_KEYS else _generalised(value)}"
                for key, value in self.fields
                if not key.startswith("utm_")
            }
        )
        return f"{self.host}/{'/'.join(segments)}{'?' * bool(fields)}{'&'.join(fields)}"

    @cached_property
    def written_destination(self) -> "Address | None":
        """Another URL spelled out in this one, as in `/out?url=...`."""
        candidates = [unquote(self.path)]
        candidates += (unquote(value or key) for key, value in self.fields if not key.startswith("utm_"))
        candidates += map(_from_base64, _BASE64_URL.findall(f"{self.path}?{self.query}"))
        written = [found[0] for text in candidates if (found := _EMBEDDED.search(text))]
        written += [
            f"https://{value.removeprefix('//')}"
            for key, value in self.fields
            if key in _DESTINATION_KEYS and _BARE_HOST.fullmatch(value)
        ]
        # An ad's link often names the page that it is on first, and its destination last.
        return next((Address(url.href) for text in reversed(written) if (url := parse_url(text))), None)


def _generalised(part: str) -> str:
    return part if _NAME.fullmatch(part) else "*"


def _from_base64(text: str) -> str:
    try:
        return base64.urlsafe_b64decode(text + "==").decode(errors="replace")
    except binascii.Error:
        return ""
