"""What changed between two readings of a page, leaving out what changes at every reading."""

import re
from collections.abc import Collection, Iterator, Sequence
from difflib import SequenceMatcher
from os.path import commonprefix

from storage.watches import Line

MAX_DIFF_LINES = 60
_LONGEST_LINE = 400
_WORDS_OF_CONTEXT = 10
_LONGEST_AD_BLURB = 150

_CLOCK = r"\d{1,2}:\d\d"
_VOLATILE = re.compile(
    "|".join(
        (
            r"\b[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}\b",
            r"\b(?=[0-9a-f]{0,40}\d)(?=[0-9a-f]{0,40}[a-f])[0-9a-f]{12,}\b|\b1\d{9}(\d{3}|\.\d+)?\b",
            r"(?-i:(?<![\w+/-])(?=[\w+/-]{0,60}\d)(?=[\w+/-]{0,60}[a-z][\d_-]*[A-Z])[\w+/-]{16,}=*)",
            r"\b(?=[a-z]{0,30}\d+[a-z]+\d+[a-z]+\d)[a-z0-9]{16,}\b",
            r"\b(token|nonce|csrf|(session|request|trace|ray|visitor)[ _-]?id)( ?[:=#] ?\S+| (?=\S{0,20}\d)\S+)",
            r"\bsession ?[:=] ?(?=\S{0,20}\d)\S{6,}",
            rf"\b\d{{4}}-\d\d-\d\d[T ]{_CLOCK}:\d\d\S*",
            r"\b(generated|rendered|served|cached|retrieved|fetched|loaded)( (at|on|in)\b|:)"
            r" ?([\w,/-]+ ){0,5}[\d.:/-]*\d",
            rf"\b((current|server) time|it is now|as of|last (updated|checked))\b.{{0,40}}?{_CLOCK}(:\d\d)?",
            r"\b(\d+|an?|a few) ?(seconds?|secs?|minutes?|mins?|hours?|days?|weeks?|months?|years?|[smhd]) ago\b",
            r"\bjust now\b|\b\d[\d,.]{0,12}k? (page ?views|views|visitors|hits|(users|people|readers|guests) online)\b",
            r"\b(views|hits|visitors?( number)?):? ?#?\d[\d,]*",
        )
    ),
    re.I,
)


def changed_links(old: Sequence[Line], new: Sequence[Line]) -> list[list[tuple[str, str, bool]]]:
    """For each reading, the links in lines that the other lacks: (URL, its words, whether it has company)."""
    readings = [[(_steady(_words(line, ())), line) for line in lines] for lines in (old, new)]
    common = {key for key, _ in readings[0]} & {key for key, _ in readings[1]}
    return [
        [
            (url, words.strip(), len(line) > 1)
            for key, line in reading
            if key not in common
            for words, url in line
            if url
        ]
        for reading in readings
    ]


def difference(old: Sequence[Line], new: Sequence[Line], ads: Collection[str] = ()) -> str:
    """A diff for people to read, or "" when nothing that matters has changed."""
    before, after = ([text for line in lines if (text := _words(line, ads))] for lines in (old, new))
    matcher = SequenceMatcher(None, list(map(_steady, before)), list(map(_steady, after)))
    shown = []
    for group in matcher.get_grouped_opcodes(1):
        shown.append("")
        for kind, a1, a2, b1, b2 in group:
            if kind == "equal":
                shown += (f"  {_cut(text, 100)}" for text in after[b1:b2])
            elif a2 - a1 == b2 - b1:
                for pair in zip(before[a1:a2], after[b1:b2], strict=True):
                    shown += _edited(*pair)
            else:
                shown += (f"- {_cut(text)}" for text in before[a1:a2])
                shown += (f"+ {_cut(text)}" for text in after[b1:b2])
    if len(shown) > MAX_DIFF_LINES:
        shown[MAX_DIFF_LINES:] = [f"  … and {len(shown) - MAX_DIFF_LINES:,} more lines"]
    return "\n".join(shown[1:])


def _words(line: Line, ads: Collection[str]) -> str:
    text = " ".join("".join(words for words, url in line if url not in ads).split())
    is_text_ad = line[0][1] in ads and len(text) <= _LONGEST_AD_BLURB
    return "" if is_text_ad else text


def _steady(text: str) -> str:
    return _VOLATILE.sub("…", text)


def _cut(text: str, limit: int = _LONGEST_LINE) -> str:
    return text if len(text) <= limit else f"{text[:limit].rstrip()} …"


def _edited(before: str, after: str) -> Iterator[str]:
    """A long paragraph starts shortly before its first changed word."""
    is_long = max(len(before), len(after)) > _LONGEST_LINE
    shared = commonprefix([before, after])  # noqa: RUF071 - these are not paths
    context = " ".join(shared.split(" ")[-_WORDS_OF_CONTEXT:])[-_LONGEST_LINE // 2 :]
    start = len(shared) - len(context) if is_long else 0
    for sign, text in (("-", before), ("+", after)):
        yield f"{sign} {'… ' * bool(start)}{_cut(text[start:])}"
