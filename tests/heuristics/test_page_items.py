import pytest
from hypothesis import given
from hypothesis import strategies as st

from heuristics.hops import MAX_TAGS, Response
from heuristics.page_items import MAX_ITEMS, parse_page
from heuristics.places import MAX_PLACE_DEPTH
from tests.heuristics.fake_web import FakeWeb, page


def test_finds_what_a_browser_finds():
    found = page(
        '<base href="https://cdn.example/a/"><A HREF=b?x=1&amp;y=2#top>B</A><a href="#top">.</a>'
        '<a href="mailto:x@news.example">.</a><!-- <a href=c> --><textarea><a href=d></textarea>'
        '<map><area href=e></map><img data-src=f srcset="g 2x, h 3x"><link rel=icon href=i>'
    )
    assert [item.url.removeprefix("https://cdn.example/a/") for item in found.items] == [
        "b?x=1&y=2",
        "e",
        "f",
        "g",
    ]


@pytest.mark.parametrize(("header", "meta"), [("; charset=windows-1251", ""), ("", "<meta charset=windows-1251>")])
def test_reads_other_encodings(header, meta):
    body = f"{meta}<title>Новости</title>".encode("cp1251")
    response = Response("https://news.example/", 200, {"content-type": f"text/html{header}"}, body)
    assert parse_page(response).title == "Новости"


def test_a_page_for_the_assistant():
    found = page(
        '<title> A\n title </title><meta name=description content="About it"><div role=navigation><a href=/a>A</a>'
        '</div><div class="top post-123"><h2><a href=/b>B</a></h2></div><div><a href=/ad>C</a><a href=/d>D</a></div>'
    ).for_assistant(without=frozenset(["https://news.example/ad"]))
    assert (found.title, found.description) == ("A title", "About it")
    assert [(link.text, link.place) for link in found.links] == [
        ("A", ("nav",)),
        ("B", ("div.top", "h2")),
        ("D", ("div:3",)),
    ]


def test_links_and_depth_are_limited():
    found = page("<div class=ad>" * 5000 + "".join(f"<a href=/{n}>x</a>" for n in range(2 * MAX_ITEMS)))
    assert len(found.items) == MAX_ITEMS
    assert len(found.items[0].place.path) == MAX_PLACE_DEPTH


def test_tags_are_limited():
    assert [item.text for item in page(f"<a href=/a>A</a>{'<br>' * MAX_TAGS}<a href=/b>B</a>").items] == ["A"]


PIECES = """<a href=" <img src=" "> <div class=ad> </div> <iframe src=" <base href=" // http:// https://x.example/
?u= & %ff [ ] : @ aHR0cHM6L \\ . <table> Advertisement é <svg> <frameset> <![x"""


@given(st.lists(st.sampled_from([*PIECES.split(), '<a href="', '<img src="']), max_size=30).map("".join))
def test_any_markup_can_be_labelled(html):
    assert set(FakeWeb().label(html).values()) <= {"ad", "ok", "unknown"}
