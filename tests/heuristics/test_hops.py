import pytest
from hypothesis import given
from hypothesis import strategies as st

from heuristics.hops import MAX_HOPS, Refused, Response, follow
from tests.heuristics.fake_web import HTML, FakeWeb

START, SHOP = "https://news.example/k/1", "https://shop.example/a?b=1&c=2"


def leaves_to(body="", **headers):
    def fetch(url):
        return Response(url, 200, HTML | headers, body.encode()) if url == START else Response(url, 200, HTML)

    return follow(START, fetch).leaves_to


@pytest.mark.parametrize("value", [f"0; url={SHOP}", f"3;URL='{SHOP}'", f"0.5, {SHOP}"])
def test_refresh(value):
    assert leaves_to(refresh=value) == SHOP
    assert leaves_to(f'<META HTTP-EQUIV=Refresh content="{value.replace("&", "&amp;")}">') == SHOP


@pytest.mark.parametrize(
    "script",
    [
        f"location='{SHOP}'",
        f'window.location.href = "{SHOP}";',
        f"top.location.replace(`{SHOP}`)",
        f"setTimeout(function () {{ document.location.assign('{SHOP}') }}, 100)",
        f'var to = "{SHOP.replace("/", "\\/")}"; location.href = to;',
    ],
)
def test_plain_script(script):
    assert leaves_to(f"<p>One moment.</p><script>{script}</script>") == SHOP


@pytest.mark.parametrize(
    "body",
    [
        "<meta http-equiv=refresh content=5>",
        f'<meta http-equiv=refresh content="600; url={SHOP}">',
        f"<script>if (old) location = '{SHOP}'</script>",
        f"<script>function share() {{ location = '{SHOP}' }}</script>",
        f"<script>button.addEventListener('click', () => location = '{SHOP}')</script>",
        f"<script>event.location = '{SHOP}'</script>",
        f"<pre>location = '{SHOP}'</pre>",
        f"<p>{'A long story. ' * 60}</p><script>location = '{SHOP}'</script>",
    ],
)
def test_no_hop(body):
    assert leaves_to(body) is None


def test_stops_before_the_first_hop_that_leaves():
    web = FakeWeb({"/k/1": "https://count.news.example/2", "https://count.news.example/2": SHOP})
    assert follow(START, web.fetch).leaves_to == SHOP
    assert web.requested == [START, "https://count.news.example/2"]


@pytest.mark.parametrize("location", [START, r"/k/\g<1>1", "mailto:someone@news.example"])
def test_loops_endless_chains_and_other_schemes_are_refused(location):
    web = FakeWeb({r"/k/(\d+)": location})
    with pytest.raises(Refused):
        follow(START, web.fetch)
    assert len(web.requested) <= MAX_HOPS + 1


PIECES = [
    "<script>",
    "location",
    "=",
    "'",
    "//[",
    "<meta http-equiv=refresh content='0;",
    "url=",
    "x",
    "\0",
    ">",
]


@given(st.lists(st.sampled_from(PIECES)).map("".join), st.text(), st.text())
def test_any_page_and_headers_give_an_answer(body, refresh, charset):
    assert leaves_to(body, refresh=refresh, **{"content-type": f"text/html; charset={charset}"}) != START
