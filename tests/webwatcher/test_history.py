import subprocess
import sys

import pytest

from storage.database import DamagedError
from storage.graph import GRAPH
from storage.history import HISTORY
from storage.pages import Link, Page
from tests.webwatcher.sites import files_holding, stored, visit
from webwatcher import history
from webwatcher.addresses import MAX_LINKS, MAX_URL_CHARACTERS
from webwatcher.graph import add_crawled_pages, writing
from webwatcher.history import most_visited_sites, recent_visits
from webwatcher.marks import is_marked, mark, marks, unmark
from webwatcher.related import related_pages

NEWS = "https://news.example"


def test_no_token_reaches_the_files_from_a_page_a_link_or_a_referrer(home):
    links = [
        Link(f"{NEWS}/b?id=2&sid=hunter2hunter", f"{NEWS}/b?id=2&sid=hunter2hunter"),
        Link(f"{NEWS}/reset/hunter2hunter", "Choose a password"),
        Link(f"{NEWS}/do?csrf_token=hunter2hunter", "Do it"),
        Link(f"{NEWS}/logout", "Sign out"),
    ]
    visit(home, f"{NEWS}/?token=hunter2hunter")
    visit(home, Page(f"{NEWS}/a?token=hunter2hunter", "A", links=links), f"{NEWS}/?token=hunter2hunter")
    assert files_holding(home, "hunter2") == []
    assert [link.url for link in stored(home, f"{NEWS}/a").links] == [f"{NEWS}/b?id=2"]


def test_a_referrer_that_is_not_in_history_is_not_kept(home):
    visit(home, f"{NEWS}/a", "https://bank.example/statement")
    visit(home, f"{NEWS}/b", "https://bank.example/")
    assert files_holding(home, "bank.example") == []


def test_browsing_keeps_links_and_description_but_no_body_text(home):
    page = Page(f"{NEWS}/a", "Title", "Described", "bodyword", [Link(f"{NEWS}/b", "Next")])
    visit(home, page)
    assert stored(home, page.url) == page._replace(text="")
    assert files_holding(home, "bodyword") == []


def test_a_visit_updates_a_crawled_pages_links_unless_it_was_private(home):
    crawled = Page(f"{NEWS}/a", "Title", "", "Body", [Link(f"{NEWS}/old", "Old")])
    add_crawled_pages(home, [crawled])
    visit(home, Page(crawled.url, "Hello Ann"))
    assert stored(home, crawled.url) == crawled
    visit(home, Page(crawled.url, "Title", links=[Link(f"{NEWS}/new", "New")]))
    assert stored(home, crawled.url) == crawled._replace(links=[Link(f"{NEWS}/new", "New")])


def test_nothing_is_recorded_while_paused(install):
    install.run("history", "pause")
    visit(install.home, f"{NEWS}/unseen")
    assert install.json("history", "status")[0]["paused"]
    install.run("history", "resume")
    visit(install.home, f"{NEWS}/seen")
    assert [line["url"] for line in install.json("history", "list")] == [f"{NEWS}/seen"]
    assert files_holding(install.home, "unseen") == []


def test_search_paging_and_most_visited(home):
    for number in range(5):
        visit(home, Page(f"{NEWS}/{number}", f"Café story {number}"))
    visit(home, Page("https://www.blog.example:8443/gardens", "Roses"))
    first = recent_visits(home, "CAFE sto", limit=2)
    assert [one.url[-1] for one in first + recent_visits(home, "cafe", 2, first[-1].id)] == list("4321")
    assert [one.title for one in recent_visits(home, 'garden"*(')] == ["Roses"]
    assert most_visited_sites(home) == [("news.example", 5), ("blog.example", 1)]


def test_limits_on_links_urls_and_waiting_pages(home, monkeypatch):
    links = [Link(f"{NEWS}/{'x' * MAX_URL_CHARACTERS}"), *(Link(f"{NEWS}/{n}") for n in range(MAX_LINKS + 9))]
    visit(home, Page(f"{NEWS}/many", "Odd \ud800\0 title", links=links))
    assert len(stored(home, f"{NEWS}/many").links) == MAX_LINKS - 1
    monkeypatch.setattr(history, "MAX_WAITING_PAGES", 3)
    for number in range(5):
        visit(home, f"{NEWS}/{number}")
    with HISTORY.open(home) as db:
        assert db.execute("SELECT count(*) FROM inbox").fetchone() == (3,)


def test_a_long_import_holds_up_neither_visits_nor_the_bar(home):
    page = Page(f"{NEWS}/a", "A", links=[Link(f"{NEWS}/b", "The next story")])
    with writing(home):
        visit(home, page)
        assert [one.url for one in related_pages(home, [page.url], page)] == [f"{NEWS}/b"]
    assert stored(home, page.url) == page


def test_marks(home):
    mark(home, f"{NEWS}/a?token=x#top", "A")
    mark(home, f"{NEWS}/b")
    unmark(home, f"{NEWS}/b")
    assert [one[:2] for one in marks(home)] == [(f"{NEWS}/a", "A")]
    assert is_marked(home, f"{NEWS}/a?utm_source=y") and not is_marked(home, f"{NEWS}/b")


def test_what_the_proxy_imports_loads_nothing_heavy():
    modules = "history, related, tours, marks, forgetting, daily, interests"
    code = f"from webwatcher import {modules}; import sys; assert not {{'numpy', 'tokenizers'}} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_a_damaged_graph_is_set_aside_and_history_is_not(home):
    add_crawled_pages(home, [Page(NEWS)])
    visit(home, f"{NEWS}/a")
    with writing(home) as db:
        [(page,)] = db.execute("SELECT rootpage FROM sqlite_schema WHERE name = 'pages'")
    with GRAPH.path(home).open("r+b") as file:
        file.seek((page - 1) * 4096)
        file.write(b"\xff" * 4096)
    with pytest.raises(DamagedError, match=r"graph\.db"):
        related_pages(home, [NEWS])
    assert recent_visits(home) and stored(home, f"{NEWS}/a")
