import logging
import random
from itertools import pairwise

import html5lib
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from learner.urls import parse_url
from proxy.pages import reader, rewriter
from proxy.pages.markup import srcset_urls
from proxy.pages.reader import PageReader
from proxy.pages.rewriter import Rewriter
from proxy.served_pages import ServedPage
from proxy.verdict import Verdict
from storage.pages import Link
from tests.install import needs_data
from tests.real_pages import unzipped_pages

PAGE = "https://news.example/world/story.html"
AD = Verdict(True, 1.0, "list", "it is in /ad/")


def in_ad_folder(url, type):
    return AD if url.pathname.startswith("/ad/") else None


def rewrite(html, cuts=(), decide=in_ad_folder, ending=b"", page=None, charset=None):
    data = html.encode() if isinstance(html, str) else html
    stream = Rewriter(PageReader(page or ServedPage(PAGE), decide, charset))
    edges = [0, *sorted(cuts), len(data)]
    output = b"".join(stream.feed(data[start:end]) for start, end in pairwise(edges)) + stream.close()
    output += ending * stream.can_append
    return output.decode() if isinstance(html, str) else output


@pytest.fixture(autouse=True)
def nothing_is_swallowed(caplog):
    """The rewriter survives its own faults by passing the page through, and logs them."""
    yield
    assert not [record for record in caplog.get_records("call") if record.levelno >= logging.ERROR]


STORY = "Words of the story. " * 30
CHANGED = {
    "banner": ('<div><a href="/ad/1"><img src="/b.png"></a></div>', "<div></div>"),
    "text ad": ("<li><a href=/ad/1><b>Buy</b> now</a></li>", "<li></li>"),
    "running text": ('<p>Try <a class=x href="/ad/1" onclick="go()">it</a>.', "<p>Try <a class=x  >it</a>."),
    "words after": ("<p><b><a href=/ad/1>Acme</a></b> says", "<p><b><a >Acme</a></b> says"),
    "heading": ("<h2><a href=/ad/1>Best kettle</a></h2>", "<h2><a >Best kettle</a></h2>"),
    "picture in text": ("<p>See <a href=/ad/1><img src=b.png>this</a>", "<p>See <a >this</a>"),
    "unclosed": ("<div><a href=/ad/1><img src=b></div><p>A<img src=c>", "<div><a ></div><p>A<img src=c>"),
    "closed late": (f"<a href=/ad/1><p>{STORY}</p><img src=c></a>", f"<a ><p>{STORY}</p><img src=c></a>"),
    "misnested": ("<div><a href=/ad/1>Buy</div><p>Story</a>", "<div><a >Buy</div><p>Story</a>"),
    "next link": ("<a href=/ad/1>Buy<a href=/s>Story</a>", "<a >Buy<a href=/s>Story</a>"),
    "script inside": ("<a href=/ad/1><script>f()</script></a>", "<a ><script>f()</script></a>"),
    "case and quotes": ("<A\r\nHREF = '/ad/1'\r\n>Buy</A > it<IMG SRC=/ad/2>", "<A\r\n\r\n>Buy</A > it"),
    "entities": ('<img src="&#47;a&#x64;/1?a&amp;b">', ""),
    "backslash and breaks": ('<img src=" \\a\nd\\1">', ""),
    "first of two": ("<img src=/ad/1 src=/ok><img src=/ok src=/ad/1>", "<img src=/ok src=/ad/1>"),
    "base": ("<base href=/ad/><base href=/><img src=1>", "<base href=/ad/><base href=/>"),
    "srcset": ('<img srcset="/ad/1 1x,/ad/2 2x">', ""),
    "srcset beside src": ('<img src=/ok srcset="/ok 1x, /ad/2 2x">', "<img src=/ok >"),
    "image map": ("<map><area href=/ad/1><area href=/s></map>", "<map><area href=/s></map>"),
    "script": ("<script src=/ad/1.js>a<b</script>x", "x"),
    "unclosed script": ("<script src=/ad/1.js>a", "<script >a"),
    "frame": ("<iframe src=/ad/1><p>No frames</p></iframe>x", "x"),
    "preload": (
        "<link rel=preload as=script href=/ad/1><link rel=icon href=/ad/2>",
        "<link rel=icon href=/ad/2>",
    ),
    "object": ("<object data=/ad/1><p>Text</object>", "<object ><p>Text</object>"),
    "noscript": ("<noscript><img src=/ad/1><img src=/ok></noscript>", "<noscript><img src=/ok></noscript>"),
    "would spell a tag": ("<<img src=/ad/1>script>", "<<img >script>"),
    "would spell an entity": ("&am<script src=/ad/1>f()</script>p;", "&am<script ></script>p;"),
    "svg style is not text": ("<svg><style><a href=/ad/1></a></style></svg>", "<svg><style></style></svg>"),
}
UNCHANGED = [
    "<script>document.write('<img src=/ad/1>')</script>",
    "<script><!--<script></script><img src=/ad/1>--></script>",
    "<!-- <img src=/ad/1> -->",
    "<textarea><a href=/ad/1>x</a></textarea>",
    "<title><img src=/ad/1></title>",
    "<style>/* <img src=/ad/1> */</style>",
    '<p title="<img src=/ad/1>">',
    "<svg><![CDATA[ > <img src=/ad/1> ]]></svg>",
    "<plaintext><img src=/ad/1>",
    '<img src="/ad/1',
    '<a href="javascript:/ad/1">x</a>',
]


@pytest.mark.parametrize(("before", "after"), CHANGED.values(), ids=CHANGED)
def test_an_ad_is_cut(before, after):
    assert rewrite(f"<body>{before}") == f"<body>{after}"
    assert rewrite(f"<body>{before}", range(len(before) + 6)) == f"<body>{after}"


@pytest.mark.parametrize("html", UNCHANGED)
def test_markup_that_a_browser_does_not_act_on_stays(html):
    assert rewrite(f"<body>{html}") == f"<body>{html}"


def test_an_ad_that_opens_the_body_leaves_its_element():
    assert (
        rewrite("<title>t</title><img src=/ad/1><script>f()</script>") == "<title>t</title><img ><script>f()</script>"
    )


@pytest.mark.parametrize("charset", ["utf-8", "windows-1251", "gbk", "shift_jis"])
def test_titles_and_links_are_read_in_the_page_s_encoding(charset):
    page = ServedPage(PAGE)
    html = f"<meta charset={charset}><title>Мир &eacute;</title><p><a href=/мир>\n Мир <b>два</b></a>".encode(charset)
    assert rewrite(html, page=page) == html
    assert (page.title, page.links) == ("Мир é", [Link("https://news.example/%D0%BC%D0%B8%D1%80", "Мир два")])


@pytest.mark.parametrize(
    "data",
    [
        "<body><img src=/ad/1>".encode("utf-16"),
        "<meta charset=iso-2022-jp><body>日本<img src=/ad/1>".encode("iso-2022-jp"),
        b'{"json": true}',
        b"",
    ],
)
def test_what_cannot_be_read_as_ascii_markup_passes_through(data):
    assert rewrite(data, cuts=[1] if data else [], ending=b"END") == data


@pytest.mark.parametrize(
    ("html", "has_ending"),
    [
        *[(html, True) for html in ("<p>a", "<html></html>\n", "<table><tr>", "<p>a <", "<svg></svg>")],
        *[(f"<p>{html}", False) for html in ("<!-- a", "<script>a", "<textarea>", "<a href='", "<svg>", "<b", "</")],
    ],
)
def test_the_ending_is_added_only_where_it_would_be_markup(html, has_ending):
    assert rewrite(html, ending=b"END") == html + "END" * has_ending


def test_text_goes_out_as_soon_as_it_comes():
    stream = Rewriter(PageReader(ServedPage(PAGE), in_ad_folder, None))
    assert stream.feed(b"<body><p>First message") == b"<body><p>First message"
    assert stream.feed(b" goes on<img sr") == b" goes on"


def test_a_password_field_makes_the_page_secret():
    page = ServedPage(PAGE)
    rewrite("<input TYPE=PassWord>", page=page)
    assert page.privacy == "secret"


@pytest.mark.parametrize(
    "filler",
    [
        b"<!--" + b"x" * (rewriter.MAX_TOKEN_BYTES + 500_000) + b"-->",
        b"".join(b"<a href=/%d>" % n for n in range(reader.MAX_URLS + 1)),
        (b"<p>" + b"x" * 100_000) * (rewriter.MAX_PAGE_BYTES // 100_000),
    ],
    ids=["token", "links", "page"],
)
def test_past_a_limit_the_rest_passes_through(filler):
    data = b"<body><img src=/ad/1>" + filler + b"<img src=/ad/2>"
    page = ServedPage(PAGE)
    assert rewrite(data, range(0, len(data), 200_000), page=page) == b"<body>" + filler + b"<img src=/ad/2>"
    assert not page.is_complete


def test_a_fault_in_the_verdict_lets_the_page_through(caplog):
    assert (
        rewrite("<p>a<img src=1>b<img src=/ad/1>", decide=lambda url, type: 1 / 0) == "<p>a<img src=1>b<img src=/ad/1>"
    )
    assert "unfiltered" in caplog.text
    caplog.clear()


@given(
    st.lists(st.tuples(st.from_regex(r"[a-z/][a-z,/]{0,5}[a-z]", fullmatch=True), st.sampled_from(["", " 2x", " 9w "])))
)
def test_srcset_gives_back_its_urls(candidates):
    assert srcset_urls(", ".join(url + size for url, size in candidates)) == [url for url, _ in candidates]


PIECES = [
    *(before.encode() for before, _ in CHANGED.values()),
    *b"<a href=/ad/1>|<a href=/s>|</a>|<img src=/ad/1>|<img src=x>|<body>|<p>|</p>|<div>|</div>|<b>|</b>|<h1>".split(
        b"|"
    ),
    *b"<script>|<script src=/ad/1>|</script>|<iframe src=/ad/1>|</iframe>|<noscript>|</noscript>|<title>".split(b"|"),
    *b"<!--|-->|<svg>|</svg>|<![CDATA[|]]>|<table>|<select>|<template>|<textarea>|</textarea>|</title>".split(b"|"),
    *b"<|>|</|</>|<?|<!doctype html>|\"|'|=|&|&am|&#|\r|\n|\r\n|\0|\xff|\xe2\x80| |word|<a|<img src=| href=".split(
        b"|"
    ),
]
soup = st.lists(st.sampled_from(PIECES) | st.binary(max_size=3), max_size=40).map(b"".join)


def is_subsequence(part, whole):
    rest = iter(whole)
    return all(byte in rest for byte in part)


def check_any_page(data, cuts):
    whole, chunked = ServedPage(PAGE), ServedPage(PAGE)
    assert rewrite(data, cuts, ending=b"END", page=chunked) == rewrite(data, ending=b"END", page=whole)
    assert (chunked.links, chunked.cut, chunked.title) == (whole.links, whole.cut, whole.title)
    assert rewrite(data, cuts, decide=lambda url, type: None) == data
    assert is_subsequence(rewrite(data), data)


@settings(max_examples=300)
@given(soup, st.lists(st.integers(0, 400), max_size=20))
def test_any_chunking_gives_the_same_page_and_only_ads_go(data, cuts):
    check_any_page(data, [cut for cut in cuts if cut <= len(data)])


def test_fuzzed_pages():
    chance = random.Random(1)
    for _ in range(3000):
        data = bytearray(b"".join(chance.choices(PIECES, k=chance.randrange(1, 40))))
        for _ in range(chance.randrange(3)):
            data[chance.randrange(len(data))] = chance.randrange(256)
        check_any_page(bytes(data), range(0, len(data), chance.choice([1, 3, 17, 100])))


@needs_data
def test_links_agree_with_an_independent_parser_on_real_pages():
    """Every eighth page, since html5lib is slow. `benchmarks.real_pages` compares them all."""
    for url, data in unzipped_pages()[::8]:
        assert links_by_rewriter(url, data) == links_by_html5lib(url, data), url


def links_by_rewriter(url, data):
    found = set()
    page = ServedPage(url)
    page_reader = PageReader(page, lambda link, type: found.add(link.href) if type == "link" else None, "utf-8")
    stream = Rewriter(page_reader)
    assert stream.feed(data) + stream.close() == data
    return found


def links_by_html5lib(url, data):
    # Without scripting, html5lib reads what is inside <noscript>, as the rewriter does.
    tree = html5lib.parse(data, transport_encoding="utf-8", namespaceHTMLElements=False)
    bases = [element.get("href") for element in tree.iter("base") if element.get("href") is not None]
    base = (parse_url(bases[0], parse_url(url)) if bases else None) or parse_url(url)
    hrefs = [element.get("href") for element in tree.iter() if str(element.tag).rpartition("}")[2] in ("a", "area")]
    return {link.href for href in hrefs if href and href[0] != "#" and (link := parse_url(href, base))}
