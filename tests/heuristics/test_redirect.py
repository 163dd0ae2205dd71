import gzip
import json
from itertools import pairwise

import pytest

from heuristics.hops import Refused
from heuristics.probes import MAX_DEPARTURES_PER_BRANCH, MAX_PROBES_PER_SITE, PROBES_PER_SUBTREE
from learner.urls import parse_url
from tests.heuristics.fake_web import FakeWeb
from tests.install import DATA, needs_data

STORIES = "".join(f'<h2><a href="/news/{n}">Story {n}</a></h2>' for n in range(5))
ROBOTS = Refused("disallowed by robots.txt")
NAMES = ["acme", "bolt", "crisp", "dune", "ember", "fjord", "glow", "hive", "iris", "jolt", "kelp", "lumen"]

BARE = '<div><a href="{url}">Garden furniture</a></div>'
PROSE = '<p>As was said in <a href="{url}">this piece</a>, it rained.</p>'
PICTURE = '<a href="{url}"><img src="/art/{n}.png"></a>'
BANNER = '<a href="{url}"><img src="/art/{n}.png" width=728 height=90></a>'
SIDEBAR = '<aside><a href="{url}">Garden furniture</a></aside>'
SLOT = '<div class="ad-slot"><a href="{url}">Garden furniture</a></div>'
CAPTIONED = '<div><small>Advertisement</small><a href="{url}">Garden furniture</a></div>'
SPONSORED = '<a rel="nofollow SPONSORED" href="{url}">Garden furniture</a>'
FOOTER = '<footer><a href="{url}">Garden furniture</a></footer>'
SHOP = "https://shop{n}.example/item/{n}"


def labels_for(link, markup, destination, count=12, extra=""):
    """The labels that `count` links of one kind get, and the web that was asked."""
    urls = [link.format(n=n + 100, name=NAMES[n % 12]) for n in range(count)]
    ends = [destination.format(n=n + 100) if isinstance(destination, str) else destination for n in range(count)]
    web = FakeWeb({url.replace("?", r"\?"): end for url, end in zip(urls, ends, strict=True)})
    found = web.label(STORIES + extra + "".join(markup.format(url=url, n=n) for n, url in enumerate(urls)))
    assert {found[f"/news/{n}"] for n in range(5)} == {"ok"}
    return {found[url] for url in urls}, web


@pytest.mark.parametrize("markup", [BARE, PROSE, PICTURE, BANNER, SIDEBAR, SLOT, FOOTER])
@pytest.mark.parametrize(
    "link",
    [
        "/adserver/click/{n}",
        "/zq/{n}",
        "/zq/{name}",
        "/go/{name}",
        "/?do=hop&id={n}",
        "/index.php?to={name}",
        "/k/{name}/{n}",
        "https://count.news.example/{n}",
        "https://other.example/k/{n}",
        "https://other.example/?i={n}",
        "https://other.example/serve/{name}",
    ],
)
def test_a_redirect_to_a_third_party_is_an_ad(link, markup):
    labels, web = labels_for(link, markup, SHOP)
    assert labels == {"ad"}
    assert not any("shop" in url for url in web.requested)
    assert len([url for url in web.requested if "/news/" not in url]) <= MAX_DEPARTURES_PER_BRANCH


@pytest.mark.parametrize(
    ("link", "markup", "destination"),
    [
        ("/zq/{n}", BARE, "https://shop.example/"),
        ("/zq/{n}", BANNER, "https://bank.example/signup"),
        ("/zq/{n}", BANNER, "https://vendor{n}.example/paper-{n}.pdf"),
        ("/zq/{n}", SLOT, "https://magazine.example/subscribe"),
        ("/zq/{n}", BANNER, "https://shop.example/?ref=news.example"),
        ("/out/{n}", BANNER, SHOP),
        ("/out/{n}", PROSE, "https://shop.example/?utm_medium=cpc"),
        ("/out/{n}", PROSE, "https://ad.doubleclick.net/clk/{n}"),
        ("/features/the-best-shoes-of-{name}", BARE, SHOP),
        ("/r?u=https://shop{n}.example/", BANNER, ROBOTS),
        ("/r?u=https://shop{n}.example/", PICTURE, SHOP),
        ("/r?u=https://shop{n}.example/", SIDEBAR, SHOP),
        ("/out?url=https://shop{n}.example/", PICTURE, SHOP),
        ("/adclick?u=https://shop{n}.example/", PROSE, SHOP),
        ("/click?id={n}&url=https://shop.example/", BARE, SHOP),
        ("/click?id={n}&url=https://shop{n}.example/", BARE, SHOP),
        ("/r?d=aHR0cHM6Ly9zaG9wLmV4YW1wbGUv&i={n}", BANNER, ROBOTS),
        ("https://trk.example/a{n}", BANNER, SHOP),
        ("https://trk.example/a{n}", PICTURE, SHOP),
    ],
)
def test_ads_that_resemble_innocent_redirects(link, markup, destination):
    assert labels_for(link, markup, destination)[0] == {"ad"}


@pytest.mark.parametrize("markup", [PICTURE, BANNER, SLOT])
@pytest.mark.parametrize("link", ["/sponsor", "/zq/1", "/zq/acme", "https://other.example/k?i=1"])
def test_a_site_with_one_ad(link, markup):
    assert labels_for(link, markup, SHOP, count=1)[0] == {"ad"}


@pytest.mark.parametrize(
    ("link", "markup"),
    [
        ("/recommends/{n}", SPONSORED),
        ("https://shop.example/{n}", SPONSORED),
        ("https://shop.example/{n}", SLOT),
        ("https://shop.example/{n}", CAPTIONED),
        ("https://shop.example/{n}?utm_medium=display", BANNER),
        ("https://www.googleadservices.com/pagead/aclk?ai={n}", PROSE),
        ("https://click.linksynergy.com/deeplink?id={n}", BARE),
        ("/r?u=https://shop{n}.example/", SLOT),
    ],
)
def test_an_ad_that_needs_no_request(link, markup):
    labels, web = labels_for(link, markup, SHOP)
    assert labels == {"ad"}
    assert all("/news/" in url for url in web.requested)


ARTICLE = "https://paper{n}.example/2024/05/what-the-study-found"
INNOCENT = [
    ("/login", "https://id.provider.example/authorize?client_id=1", 1),
    ("/members", "https://accounts.provider.example/x", 1),
    ("/auth/{name}", "https://provider{n}.example/x", 3),
    ("/pay", "https://bank.example/3ds/{n}", 1),
    ("/pay?invoice={n}", "https://bank.example/3ds/{n}", 12),
    ("/donate", "https://giving.example/c/{n}", 1),
    ("/shop", "https://merch.example/store/{n}", 1),
    ("/go/{name}", "https://twitter.com/news{n}", 3),
    ("/download/{n}", "https://edge.example/o/{n}", 12),
    ("/get?id={n}", "https://edge.example/o/{n}.zip", 12),
    ("/f/{n}", "https://cdn.edge.example/o/{n}", 12),
    ("/releases/tool-{n}.tar.gz", "https://mirror{n}.example/x", 12),
    ("/recipes/{n}", "https://kitchen.example/recipes/{n}", 12),
    ("/x/{n}", "https://news.test/y/{n}", 12),
    ("/forum/{n}", "https://talk.example/t/{n}", 12),
    ("/out?url=https%3A%2F%2Fpaper{n}.example%2F", ARTICLE, 12),
    ("/away/https://paper{n}.example/x", ARTICLE, 12),
    ("/out?url=https://paper{n}.example/", ROBOTS, 12),
    ("https://doi.org/10.1000/{n}", ARTICLE, 12),
    ("https://resolve.example/10.1000/{n}", SHOP, 12),
    ("https://hdl.handle.net/2027/{n}", ARTICLE, 12),
    ("https://purl.example/net/{name}", SHOP, 12),
    ("https://bit.ly/a{n}", ARTICLE, 20),
    ("https://sho.example/a{n}", SHOP, 20),
    ("https://sho.example/{name}", SHOP, 12),
    ("https://old.example/", "https://new.example/", 1),
    ("https://old.example/p?id={n}", "https://new.example/p?id={n}", 12),
    ("https://feeds.example/r/{n}", "https://news.example/news/{n}", 12),
    ("https://social.example/share?u=https://news.example/news/{n}", "https://id.example/", 12),
    ("/premium/{n}", "https://till.example/x?next=https://news.example/premium/{n}", 12),
]


@pytest.mark.parametrize("markup", [BARE, PROSE, FOOTER, SIDEBAR])
@pytest.mark.parametrize(("link", "destination", "count"), INNOCENT)
def test_an_innocent_redirect_is_no_ad(link, destination, count, markup):
    assert "ad" not in labels_for(link, markup, destination, count)[0]


@pytest.mark.parametrize(
    ("link", "markup", "destination"),
    [
        ("/out/{n}", PROSE, SHOP),
        ("https://portal.example/{n}", SLOT.replace("Garden furniture", "AdChoices"), 200),
        ("https://tools.example/forward/offer?url=https://sho.example/{n}", SIDEBAR, SHOP),
        ("/zq/{n}", PROSE, ARTICLE),
        ("/redirect?to=https://paper{n}.example/", BARE, ARTICLE),
        ("https://sho.example/s/a{n}", PROSE, ARTICLE),
        ("/click?url=https://paper{n}.example/", PROSE, ARTICLE),
        ("/download/{n}", BANNER, "https://edge.example/o/{n}"),
        ("/donate?c={n}", BANNER, "https://giving.example/c/{n}"),
        ("/recipes/{n}", BANNER, "https://kitchen.example/recipes/{n}"),
        (
            "/out?url=https://paper{n}.example/",
            PICTURE + PROSE.replace("{url}", "/out?url=https://x.example/"),
            ARTICLE,
        ),
        ("https://paper.example/{n}", '<div class="header shadow download no-ads">' + BARE + "</div>", 200),
        ("https://paper.example/{n}", '<div class="ad-layout"><h1>Title</h1>' + BARE + "</div>", 200),
        ("https://paper.example/{n}", "<div><h3>Sponsored</h3><p>x</p><h3>More</h3>" + BARE + "</div>", 200),
    ],
)
def test_innocent_links_that_resemble_ads(link, markup, destination):
    assert "ad" not in labels_for(link, markup, destination)[0]


@pytest.mark.parametrize("host", ["bit.ly", "sho.example"])
def test_nothing_is_learned_about_a_shortener_even_from_a_paid_link(host):
    labels, web = labels_for(
        f"https://{host}/a{{n}}", PROSE, ARTICLE, 20, extra=SPONSORED.format(url=f"https://{host}/b1")
    )
    assert {label.label for label in web.labels if host in label.url} == labels == {"unknown"}


def test_a_wrapper_that_carries_both_keeps_its_editorial_links():
    paid = "/out?url=https://shop.example/"
    labels, web = labels_for("/out?url=https://paper{n}.example/", PROSE, ARTICLE, extra=SPONSORED.format(url=paid))
    assert labels == {"ok"}
    assert [label.label for label in web.labels if label.url.endswith(paid)] == ["ad"]


@pytest.mark.parametrize(("markup", "shop"), [(BARE, "other"), (PROSE, "shop")])
def test_text_ads_follow_the_banners_of_their_redirector(markup, shop):
    html = "".join(
        PICTURE.format(url=f"/r?u=https://shop{n}.example/a", n=n)
        + markup.format(url=f"/r?u=https://{shop}{n}.example/b")
        for n in range(6)
    )
    assert set(FakeWeb({r"/r\?u=(.*)": r"\1"}).label(html).values()) == {"ad"}


def test_paid_links_never_outnumber_the_editorial_ones_in_a_shared_wrapper():
    paid = "".join(SPONSORED.format(url=f"/out?url=https://shop{n % 3}.example/{n}") for n in range(40))
    _, web = labels_for("/out?url=https://paper{n}.example/", PROSE, ARTICLE, extra=paid)
    assert sum(label.label == "ad" for label in web.labels) == 12


@pytest.mark.parametrize("outcome", [429, 503, 404, Refused("timed out"), ROBOTS])
@pytest.mark.parametrize("markup", [BARE, BANNER, SLOT])
def test_a_link_that_cannot_be_followed_is_unknown(outcome, markup):
    labels, web = labels_for("/zq/{n}", markup, outcome)
    assert labels == {"unknown"}
    assert len([url for url in web.requested if "/zq/" in url]) <= PROBES_PER_SUBTREE


def test_a_disallowed_link_does_not_take_its_neighbours_label():
    assert FakeWeb({"/news/4": ROBOTS}).label(STORIES)["/news/4"] == "unknown"


@pytest.mark.parametrize("wall", ["https://cmp.example/consent", "https://other.example/x", "/consent", "/x"])
def test_a_wall_before_every_link_leaves_the_site_unknown(wall):
    ads = "".join(BANNER.format(url=f"/zq/{n}", n=n) for n in range(4))
    assert set(FakeWeb({r"/(news|zq)/\d": wall}).label(STORIES + ads).values()) == {"unknown"}


def test_links_that_act_are_never_requested():
    web = FakeWeb()
    links = ["/logout", "/cart/add?id=1", "/verify?token=abc", "https://mail.example/unsubscribe/1"]
    found = web.label("".join(BARE.format(url=url) for url in links) + '<a href="/s/1">Sign out</a>')
    assert set(found.values()) == {"unknown"}
    assert web.requested == []


@pytest.mark.parametrize(
    "comment",
    [
        '<a rel="ugc sponsored" href="https://rival.example/1"><img src="https://rival.example/1.png"></a>',
        '<div id="comments"><div class="ad"><a href="https://rival.example/1">x</a></div></div>',
    ],
)
def test_readers_links_teach_nothing(comment):
    web = FakeWeb()
    assert web.label(comment, rules=["||rival.example^"]) == {}
    assert web.requested == []


def test_answers_serve_the_next_site():
    web = FakeWeb({r"https://other.example/k/(\d+)": r"https://shop\1.example/"})
    for first in (0, 10):
        html = "".join(BARE.format(url=f"https://other.example/k/{first + n}") for n in range(5))
        assert set(web.label(html).values()) == {"ad"}
    assert len(web.requested) == PROBES_PER_SUBTREE


def test_a_banner_among_stories_is_probed_for_itself():
    found = FakeWeb({"/news/77": "https://shop.example/"}).label(STORIES + BANNER.format(url="/news/77", n=1))
    assert (found["/news/77"], found["/news/0"], found["/news/4"]) == ("ad", "ok", "ok")


def test_probes_are_limited_and_go_to_the_likeliest_ads_first():
    web = FakeWeb({"/zq/1": "https://shop.example/"})
    html = "".join(BARE.format(url=f"https://host{n}.example/x") for n in range(500))
    assert web.label(html + BANNER.format(url="/zq/1", n=1))["/zq/1"] == "ad"
    assert len(web.requested) == MAX_PROBES_PER_SITE


def test_lists_label_without_a_request():
    web = FakeWeb()
    found = web.label(BARE.format(url="https://other.example/k/1"), rules=["||other.example^"])
    assert (found, web.labels[0].source, web.requested) == ({"https://other.example/k/1": "ad"}, "list", [])


@needs_data
@pytest.mark.parametrize("markup", [BARE, PROSE, SIDEBAR])
def test_real_innocent_redirects(markup):
    called_ads = []
    with gzip.open(DATA / "innocent-redirects.jsonl.gz") as file:
        for line in file:
            chain = [str(parse_url(url) or url).partition("#")[0] for url in json.loads(line)["chain"]]
            web = FakeWeb()
            hops = dict(pairwise(chain))
            web._route = lambda url, hops=hops: hops.get(url, 200)
            if "ad" in web.label(markup.format(url=chain[0])).values():
                called_ads.append(chain)
    assert called_ads == []
