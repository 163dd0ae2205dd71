import time

from storage import labels as store
from storage.home import Home
from storage.labels import (
    add_labels,
    expire_labels,
    forget_site,
    labels_on_site,
    read_labels,
    remove_corrections,
)
from tests.learner.teaching import NEWS, labels


def stored(home):
    return sorted((label.url.removeprefix(NEWS), label.label, label.source) for label in read_labels(home))


def test_a_crawl_replaces_only_what_a_crawl_said(tmp_path):
    home = Home.at(tmp_path)
    add_labels(home, labels("/a", "ok", 1, source="user") + labels("/a", "ok", 1, source="import"))
    add_labels(home, labels("/a", "ad", 1) + labels("/a", "ok", 1, source="list"))
    add_labels(home, labels("/a", "unknown", 1))
    assert stored(home) == [("a", "ad", "redirect"), ("a", "ok", "import"), ("a", "ok", "user")]
    add_labels(home, labels("/a", "ok", 1))
    assert remove_corrections(home, f"{NEWS}a") == 1
    assert stored(home) == [("a", "ok", "import"), ("a", "ok", "redirect")]


def test_nightly_crawls_level_off_and_keep_the_rare_paths(tmp_path):
    home = Home.at(tmp_path)
    add_labels(home, labels("/go/{}", "ad", 3) + labels("/mine/{}", "ok", 7, source="import"))
    for night in range(4):
        add_labels(home, labels(f"/story/{night}-{{}}", "ok", 600))
    kept = stored(home)
    assert len(kept) == store.MAX_CRAWLED_LABELS_PER_SITE + 7
    assert sum(url.startswith("go/") for url, _, _ in kept) == 3
    assert sum(url.startswith("story/3-") for url, _, _ in kept) == 600


def test_crawled_labels_expire_and_their_urls_are_cut(tmp_path):
    home = Home.at(tmp_path)
    old = time.time() - (store.MAX_CRAWLED_LABEL_DAYS + 1) * 86400
    add_labels(home, labels("/a", "ad", 1, time=old) + labels("/b", "ad", 1, source="import", time=old))
    add_labels(home, labels("/" + "c" * 9000, "ad", 1))
    expire_labels(home)
    assert [len(label.url) for label in read_labels(home)] == [
        len(NEWS) + 1,
        store.MAX_CRAWLED_URL_CHARACTERS,
    ]


def test_a_site_means_its_subdomains_and_no_lookalike(tmp_path):
    home = Home.at(tmp_path)
    for page in (NEWS, "https://www.news.example:8443/a", "https://fakenews.example/"):
        add_labels(home, labels("https://net.example/{}", "ad", 2, page=page))
    assert len(labels_on_site(home, "news.example", 99)) == forget_site(home, "news.example") == 4
    assert forget_site(home, "net.example") == 2
