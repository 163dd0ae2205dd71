import pytest

from storage.database import keeping_open
from storage.graph import GRAPH, RANKER_FILE
from storage.history import HISTORY
from storage.pages import Link, Page
from storage.records import write_records
from storage.settings import Settings
from tests.webwatcher.sites import as_record, files_holding, stored, visit, wiki
from webwatcher import forgetting
from webwatcher.daily import give_feedback
from webwatcher.exchange import import_pages
from webwatcher.forgetting import expire, forget
from webwatcher.graph import add_crawled_pages
from webwatcher.history import most_visited_sites, recent_visits
from webwatcher.interests import build_daily
from webwatcher.marks import mark
from webwatcher.related import related_pages
from webwatcher.retraining import retrain
from webwatcher.tours import end_tour, record_advice, start_tour

CLINIC = "https://www.zqclinic.example"
KEPT = Page("https://blog.example/", "Blog", links=[Link(f"{CLINIC}/a", "xjrash"), Link("https://b.example/", "B")])


def leave_traces(home):
    links = [Link(f"{CLINIC}/a", "A xjrash explained", ("main",)), Link("https://c.example/", "See xjrash")]
    front = Page(f"{CLINIC}/", "The xjrash clinic", "On xjrash", "All about xjrash", links)
    add_crawled_pages(home, [front, *wiki()])
    visit(home, front)
    start_tour(home, "anything", "xjrash cream", front.url)
    record_advice(home, front.url, [f"{CLINIC}/b"])
    visit(home, Page(f"{CLINIC}/a", "xjrash"), front.url)
    end_tour(home, found=True)
    retrain(home)
    mark(home, front.url, front.title)
    give_feedback(home, f"{CLINIC}/c", more=True)
    build_daily(home, Settings())
    visit(home, KEPT, f"{CLINIC}/")
    (home.data / "history.db.damaged-1").write_text("zqclinic")
    assert {"history.db", "graph.db", RANKER_FILE} <= {
        name.removesuffix("-wal") for name in files_holding(home, "xjrash")
    }


@pytest.mark.parametrize("site", [None, "ZQclinic.example", f"{CLINIC}/a"])
def test_forgetting_leaves_no_trace_in_any_file_even_while_they_are_open(home, site):
    with keeping_open(home, (HISTORY, GRAPH), print):
        leave_traces(home)
        forget(home, site)
        assert files_holding(home, "zqclinic") == files_holding(home, "jrash") == []
    if site:
        assert stored(home, KEPT.url) == KEPT._replace(links=KEPT.links[1:])
    assert most_visited_sites(home) == ([("blog.example", 1)] if site else [])
    visit(home, KEPT)
    assert recent_visits(home, "blog")


def test_the_command_spares_a_site_whose_name_only_contains_the_other(install):
    for url in ("https://news.example/", "https://goodnews.example/news.example"):
        visit(install.home, url)
    assert install.run("forget", "news.example").stdout == "Forgot news.example.\n"
    assert most_visited_sites(install.home) == [("goodnews.example", 1)]
    assert "is not a site" in install.run("forget", "", check=False).stderr
    assert recent_visits(install.home)


def test_old_history_expires_from_the_files_and_imports_stay(home, tmp_path):
    write_records(tmp_path / "pages.jsonl", map(as_record, wiki()))
    import_pages(home, tmp_path / "pages.jsonl")
    old = Page(f"{CLINIC}/", "xjrash", links=[Link(f"{CLINIC}/a", "More xjrash")])
    visit(home, old, days_ago=91)
    assert stored(home, old.url)
    start_tour(home, "anything", "xjrash", old.url)
    end_tour(home, found=True)
    retrain(home)
    with HISTORY.open(home) as db:
        db.execute("UPDATE tours SET started = started - 91 * 86400")
    visit(home, "https://blog.example/", days_ago=89)
    with keeping_open(home, (HISTORY, GRAPH), print):
        visit(home, Page(f"{CLINIC}/b", "xjrash"), days_ago=92)
        expire(home, 90)
        assert files_holding(home, "zqclinic") == files_holding(home, "jrash") == []
    assert [one.site for one in recent_visits(home)] == ["blog.example"]
    assert stored(home, wiki()[0].url)


def test_the_oldest_goes_first_at_the_limits_on_size(home, monkeypatch):
    monkeypatch.setattr(forgetting, "MAX_VISIT_BYTES", 500)
    monkeypatch.setattr(forgetting, "MAX_GRAPH_BYTES", 5000)
    for age in range(9, 0, -1):
        visit(home, f"https://a.example/{age}", days_ago=age)
    expire(home, 90)
    assert [one.url[-1] for one in recent_visits(home)] == ["1", "2", "3"]
    assert [age for age in range(1, 10) if stored(home, f"https://a.example/{age}")] == [1, 2]


def test_a_link_is_renamed_by_the_pages_that_remain(home):
    for site, words in (("zqclinic", "xjrash"), ("blog", "Plain words")):
        add_crawled_pages(home, [Page(f"https://{site}.example/", links=[Link("https://c.example/", words)])])
    forget(home, CLINIC)
    assert [page.title for page in related_pages(home, ["https://blog.example/"])] == ["Plain words"]
