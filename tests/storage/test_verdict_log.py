import time
from collections import Counter

import pytest

from storage import verdict_log
from storage.home import Home
from storage.verdict_log import Entry, add_entries, counts_since, forget_log, search_log
from webwatcher.forgetting import expire

NOW = int(time.time())


@pytest.fixture
def home(tmp_path):
    return Home.at(tmp_path)


def log(home, site, url="https://ads.example/banner?id=1", source="list", time=NOW, times=1):
    entry = Entry(time, site, f"https://{site}/story", url, "image", source, "a reason")
    add_entries(home, [entry] * times, Counter({(time // 3600, source): times}))


def sites(home, *arguments, **options):
    return [entry.site for _, entry in search_log(home, *arguments, **options)]


def stored(home):
    return b"".join(path.read_bytes() for path in home.data.glob("log.db*"))


@pytest.mark.parametrize(
    ("search", "source", "expected"),
    [
        ("", "", ["newsroom.example", "news.example"]),
        ("NEWS", "", ["news.example"]),
        ("new", "", ["newsroom.example", "news.example"]),
        ("https://ads.example/banner?id=1", "", ["news.example"]),
        ("reason", "learned", ["newsroom.example"]),
        ("", "list", ["news.example"]),
        ("absent", "", []),
        ('news" OR (* NEAR', '"', []),
    ],
)
def test_search(home, search, source, expected):
    log(home, "news.example")
    log(home, "newsroom.example", "https://other.example/", "learned")
    assert sites(home, search, source) == expected


def test_a_later_page_does_not_widen_the_search(home):
    log(home, "newsroom.example")
    log(home, "news.example", times=3)
    assert [id for id, _ in search_log(home, "news", before=4)] == [3, 2]
    assert sites(home, "news", before=2) == []
    assert sites(home, "new", before=2) == ["newsroom.example"]


def test_the_oldest_rows_go_at_the_limit(home, monkeypatch):
    monkeypatch.setattr(verdict_log, "MAX_LOG_ROWS", 3)
    log(home, "old.example")
    log(home, "new.example", times=3)
    assert sites(home) == sites(home, "story") == ["new.example"] * 3
    assert counts_since(home, 0) == [(NOW // 3600, "list", 4)]


def test_forgetting_and_expiry_erase_from_the_file(home):
    log(home, "wombat.example", time=NOW - 2 * 86400, times=500)
    log(home, "quokka.example", times=500)
    log(home, "other.example", "https://ads.example/?from=www.quokka.example")
    log(home, "numbat.example")
    assert b"quokka" in stored(home)
    forget_log(home, "quokka.example")
    forget_log(home, "bat.example")
    expire(home, days=1)
    assert sites(home) == sites(home, "story") == ["numbat.example"]
    assert b"uokka" not in stored(home) and b"ombat" not in stored(home)
    forget_log(home, None)
    assert b"umbat" not in stored(home) and counts_since(home, 0) == []


@pytest.mark.parametrize("search", ["new", "story ban", "ews", "banner exam", "stor new"])
def test_reading_the_newest_rows_by_hand_agrees_with_the_index(home, search):
    for site in ("news.example", "renews.example", "newsroom.example"):
        log(home, site)
    assert search_log(home, search, "list", limit=1) == search_log(home, search, "list")[:1]
