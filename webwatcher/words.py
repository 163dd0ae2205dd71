"""The text side of the graph: a page's keywords, and the full-text index that goals are looked up in."""

import heapq
import re
import sqlite3
import zlib
from collections import Counter
from collections.abc import Iterable, Mapping
from functools import lru_cache
from math import log, sqrt
from typing import NamedTuple
from unicodedata import normalize

from storage.graph import EACH, among, pack, page_count, unpack

KEYWORDS = 100
INDEXED_KEYWORDS = 40
LEAD_CHARACTERS = 1000
"""A page says early what it is about, so these words count twice."""
MAX_IDF = 2.0
"""Beyond this a word is no more telling of the subject: the rarest words are names and misspellings."""
SCALE = 1000
_SHORT_TEXT = 100.0
"""Added to a vector's squared length, so that two titles with one word in common are not twins."""
_STORED_LEAD_CHARACTERS = 300

_WORD = re.compile(r"[^\W\d_]{3,}")
# Counting finds a language's empty words, but not within the first day's few pages.
_EMPTY_WORDS = frozenset(
    _WORD.findall("""the and for with that this from are was were has have had not but you your our its his her their
    they them she who what when where why how which will would can could about into over after more than all out
    been also just there here these those""")
)
_UNSPACED = "[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff]"
_HAS_UNSPACED = re.compile(_UNSPACED)
_UNSPACED_PAIR = re.compile(f"(?=({_UNSPACED}{{2}}))")


class Text(NamedTuple):
    title: str
    description: str
    text: str


def unspaced_pairs(text: str) -> list[str]:
    """Scripts that have no spaces are read as pairs of characters."""
    return _UNSPACED_PAIR.findall(text) if not text.isascii() and _HAS_UNSPACED.search(text) else []


def words_of(text: str) -> list[str]:
    text = normalize("NFKC", text).lower()
    return [word for word in _WORD.findall(text) if word not in _EMPTY_WORDS] + unspaced_pairs(text)


@lru_cache(maxsize=32768)
def word_hash(word: str) -> int:
    return zlib.crc32(word.removesuffix("s").encode())


def _prominence(text: Text) -> dict[int, float]:
    lead = f"{text.title} {text.description} {text.text[:LEAD_CHARACTERS]}"
    weights: dict[int, float] = {}
    for part in (f"{text.title} {text.text}", lead):
        for word, count in Counter(words_of(part)).items():
            key = word_hash(word)
            weights[key] = weights.get(key, 0.0) + (1 + log(count) if count > 1 else 1.0)
    return weights


def idfs(db: sqlite3.Connection, words: Iterable[int]) -> dict[int, float]:
    total = page_count(db) + 1
    found = dict.fromkeys(words, MAX_IDF)
    for word, pages in among(db, f"SELECT word, pages FROM words WHERE word IN {EACH}", found):
        found[word] = min(MAX_IDF, log(total / pages))
    return found


def common_words(db: sqlite3.Connection, words: Iterable[int], limit: int) -> set[int]:
    return {row[0] for row in among(db, f"SELECT word FROM words WHERE word IN {EACH} AND pages > {limit}", words)}


def _strongest(prominence: Mapping[int, float], idf: Mapping[int, float]) -> dict[int, int]:
    best = heapq.nlargest(KEYWORDS, [(weight * idf[word], word) for word, weight in prominence.items()])
    length = sqrt(sum(weight * weight for weight, _ in best) + _SHORT_TEXT)
    return {word: round(SCALE * weight / length) for weight, word in best}


def keywords_of(db: sqlite3.Connection, text: Text) -> dict[int, int]:
    """For a page that is not stored. Strongest first."""
    prominence = _prominence(text)
    return _strongest(prominence, idfs(db, prominence))


def unpack_keywords(packed: bytes) -> dict[int, int]:
    numbers = unpack(packed)
    return dict(zip(numbers[::2], numbers[1::2], strict=True))


def stored_texts(db: sqlite3.Connection, ids: Iterable[int]) -> dict[int, Text]:
    rows = among(db, f"SELECT id, title, description, text FROM texts WHERE id IN {EACH}", ids)
    return {row[0]: Text(*row[1:]) for row in rows}


def index_texts(db: sqlite3.Connection, texts: Mapping[int, Text]) -> None:
    """For pages that have contents and no text yet."""
    rows = [(page, *text) for page, text in sorted(texts.items())]
    db.executemany(
        f"INSERT INTO texts VALUES (?1, ?2, ?3, substr(?3 || ' ' || ?4, 1, {_STORED_LEAD_CHARACTERS}), ?4)",
        rows,
    )
    db.executemany("INSERT INTO search (rowid, title, description, text) VALUES (?, ?, ?, ?)", rows)
    prominences = {page: _prominence(text) for page, text in texts.items()}
    pages_with: Counter[int] = Counter()
    for prominence in prominences.values():
        pages_with.update(prominence.keys())
    db.executemany(
        "INSERT INTO words VALUES (?1, ?2) ON CONFLICT DO UPDATE SET pages = pages + ?2",
        sorted(pages_with.items()),
    )
    idf = idfs(db, pages_with)
    keywords = {page: _strongest(prominence, idf) for page, prominence in prominences.items()}
    db.executemany(
        "UPDATE contents SET keywords = ? WHERE id = ?",
        [(pack([n for pair in words.items() for n in pair]), page) for page, words in keywords.items()],
    )
    db.executemany("INSERT INTO keywords VALUES (?, ?, ?)", _postings(keywords))


def erase_texts(db: sqlite3.Connection, texts: Mapping[int, Text]) -> None:
    """Undo `index_texts`, given the same texts."""
    db.executemany(
        "INSERT INTO search (search, rowid, title, description, text) VALUES ('delete', ?, ?, ?, ?)",
        [(page, *text) for page, text in sorted(texts.items())],
    )
    among(db, f"DELETE FROM texts WHERE id IN {EACH}", texts)
    pages_with = Counter(word for text in texts.values() for word in _prominence(text))
    db.executemany("UPDATE words SET pages = pages - ?2 WHERE word = ?1", sorted(pages_with.items()))
    among(db, f"DELETE FROM words WHERE pages <= 0 AND word IN {EACH}", pages_with)
    packed = among(db, f"SELECT id, keywords FROM contents WHERE id IN {EACH}", texts)
    db.executemany(
        "DELETE FROM keywords WHERE word = ? AND weight = ? AND page = ?",
        _postings({page: unpack_keywords(words) for page, words in packed}),
    )


def _postings(keywords: Mapping[int, Mapping[int, int]]) -> list[tuple[int, int, int]]:
    return sorted(
        (word, weight, page)
        for page, words in keywords.items()
        for word, weight in list(words.items())[:INDEXED_KEYWORDS]
    )
