import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import mutual_info_score

from storage.pages import Link, Page
from storage.records import write_records
from tests.webwatcher.sites import MENU, article, as_record, visit, wiki
from webwatcher.graph import add_crawled_pages, reading
from webwatcher.mutual_information import mutual_information, related_by_paper
from webwatcher.related import MAX_QUERY_PAGES, related_pages


def subjects(pages):
    return {page.url.split("/")[3] for page in pages}


@pytest.mark.parametrize("pages", [wiki(text=False), [page._replace(links=MENU) for page in wiki()]])
def test_links_alone_or_text_alone_find_the_subject_and_never_the_menu(home, pages):
    add_crawled_pages(home, pages)
    found = related_pages(home, [article("birds", 0)])
    assert len(found) == 10 and subjects(found) == {"birds"}
    assert article("birds", 0) not in [page.url for page in found]
    assert subjects(related_pages(home, [article("birds", 0), article("baking", 0)])) == {"birds", "baking"}


def test_a_page_that_was_never_stored_is_understood_in_memory(home):
    add_crawled_pages(home, wiki())
    by_words = Page("https://other.example/x", "Diesel torque", "A piston and its cylinder")
    by_links = Page("https://other.example/y", links=[Link(article("baking", n)) for n in (1, 2)])
    assert subjects(related_pages(home, [by_words.url], by_words)) == {"engines"}
    assert subjects(related_pages(home, [by_links.url], by_links)) == {"baking"}


def test_on_the_first_day_the_pages_own_stories_are_offered_without_ads_or_links_that_act(home):
    site = "https://news.example"
    page = Page(
        f"{site}/floods",
        "River floods close the old bridge",
        links=[
            Link(f"{site}/", "Home"),
            Link(f"{site}/floods/print", "River floods close the old bridge"),
            Link(f"{site}/cup", "Town side wins the cup again"),
            Link(f"{site}/logout", "Sign out of the river floods"),
            Link("https://ads.example/1", "Insure against river floods"),
            Link(f"{site}/repairs", "Bridge repairs after the floods"),
        ],
    )
    visit(home, page)
    for open_page in (page, None):
        found = related_pages(home, [page.url], open_page, lambda url, _: "//ads." in url)
        assert [one.url for one in found] == [f"{site}/repairs", f"{site}/cup"]


def test_the_papers_example(home):
    """Figure 6, where ILPNet shares a page with WWatcher but is its complement."""
    matrix = dict.fromkeys(("Tom", "Dayne", "Thorsten", "Projects"), ("WWatcher", "LearnLab"))
    matrix |= {"Katharina": ("ILPNet",), "MLResour": ("WWatcher", "ILPNet")}
    url = "https://cmu.example/{}".format
    add_crawled_pages(home, [Page(url(name), links=[Link(url(to)) for to in row]) for name, row in matrix.items()])
    with reading(home) as db:
        [found] = related_by_paper(db, [url("WWatcher")])
        assert related_by_paper(db, [url("Tom")]) == []
        [both] = related_by_paper(db, [url("LearnLab"), url("ILPNet")])
        [with_prior] = related_by_paper(db, [url("WWatcher")], prior=True)
    assert (found.url, found.score) == (url("LearnLab"), pytest.approx(0.3167, abs=1e-4))
    assert both.url == url("WWatcher")
    assert with_prior.score == pytest.approx(0.3167 - 0.585 / 6, abs=1e-4)


@given(st.lists(st.tuples(st.booleans(), st.booleans()), min_size=1, max_size=30))
def test_mutual_information_agrees_with_scikit_learn(rows):
    first, second = zip(*rows, strict=True)
    bits = mutual_information(len(rows), sum(first), sum(second), rows.count((True, True)))
    assert bits * 0.6931471805599453 == pytest.approx(mutual_info_score(first, second), abs=1e-9)


def test_the_command_answers_each_line_in_order_and_obeys_block_rules(install, tmp_path):
    write_records(tmp_path / "pages.jsonl.gz", map(as_record, wiki()))
    install.run("import", "pages", tmp_path / "pages.jsonl.gz")
    install.run("block", article("birds", 2))
    lines = f'{{"urls": ["{article("birds", 0)}"]}}\n{{"urls": ["https://unknown.example/"]}}\n'
    for method in ("default", "paper"):
        known, unknown = install.json("related", "--method", method, "--file", "-", input=lines)
        urls = [page["url"] for page in known["related"]]
        assert article("birds", 1) in urls and article("birds", 2) not in urls
        assert unknown == {"related": []}
    too_many = install.run("related", *["a.example"] * (MAX_QUERY_PAGES + 1), check=False)
    assert f"At most {MAX_QUERY_PAGES}" in too_many.stderr


def test_a_huge_menu_does_not_crowd_out_what_is_linked_beside_a_page(home):
    menu = [Link(f"https://wiki.example/menu/{number}") for number in range(250)]
    add_crawled_pages(home, [page for page in wiki(text=False, menu=menu) if page.url != article("birds", 0)])
    assert subjects(related_pages(home, [article("birds", 0)])) == {"birds"}
