import pytest

from tests.heuristics.fake_web import FakeWeb, page

CLICKS = {r"(/adv|https://net.example)?/k/(\d+)": r"https://shop\2.example/"}


def banners(link, picture, count=4):
    return "".join(f'<a href="{link}{n}"><img src="{picture}{n}.png"></a>' for n in range(count))


@pytest.mark.parametrize(
    ("html", "url", "label"),
    [
        (banners("/k/", "/art/"), "/art/1.png", "ad"),
        (banners("/k/", "/img/") + '<img src="/img/photo.png">', "/img/photo.png", "ok"),
        (banners("/k/", "/img/") + '<img src="/img/photo.png">', "/img/1.png", "unknown"),
        (banners("/k/", "/img/", 1) + banners("/news/", "/img/photo"), "/img/0.png", "unknown"),
        (banners("/k/", "/img/unit", 1) + banners("/news/", "/img/photo"), "/img/unit0.png", "ad"),
        (banners("/k/", "/art/") + '<img src="/art/1.png">', "/art/1.png", "unknown"),
        ('<div><a href="/k/1">Ad</div><p><a href="/news/1"><img src="/photo.png"></a>', "/photo.png", "ok"),
        ('<a href="/k/1"><picture><source srcset="/art/1.webp 2x"><img></picture></a>', "/art/1.webp", "ad"),
        (banners("/adv/k/", "/art/") + '<script src="/adv/show.js"></script>', "/adv/show.js", "ad"),
        (banners("/k/", "/art/") + '<script src="/js/app.js"></script>', "/js/app.js", "ok"),
        ('<div class="ad"><script src="/zq/unit.js"></script></div>', "/zq/unit.js", "ad"),
        ('<div class="ad"><script src="/js/jquery.js"></script></div>', "/js/jquery.js", "ok"),
        (
            '<div id="topAd"><iframe src="https://net.example/f"></iframe></div>',
            "https://net.example/f",
            "ad",
        ),
        ('<div class="ad"><img src="/listings/bicycle.jpg"></div>', "/listings/bicycle.jpg", "unknown"),
        ('<script src="https://ads.net.example/t.js"></script>', "https://ads.net.example/t.js", "ad"),
        ('<script src="https://net.example/t.js"></script>', "https://net.example/t.js", "unknown"),
        (
            '<img src="https://cdn.example/3f/ad/p.jpg" width=300 height=200>',
            "https://cdn.example/3f/ad/p.jpg",
            "ok",
        ),
        ('<link rel=stylesheet href="https://cdn.example/s.css">', "https://cdn.example/s.css", "ok"),
        ('<iframe src="https://www.youtube.com/embed/1"></iframe>', "https://www.youtube.com/embed/1", "ok"),
    ],
)
def test_label(html, url, label):
    assert FakeWeb(CLICKS).label(html)[url] == label


def test_an_ad_servers_scripts_are_ads_but_not_its_libraries():
    scripts = '<script src="https://net.example/t.js"></script><script src="https://net.example/lib/x.js"></script>'
    found = FakeWeb(CLICKS).label(banners("https://net.example/k/", "/art/") + scripts)
    assert (found["https://net.example/t.js"], found["https://net.example/lib/x.js"]) == ("ad", "ok")


def test_a_sponsors_own_site_is_no_ad_server():
    html = '<a rel=sponsored href="https://video.example/1">x</a><iframe src="https://video.example/v/2"></iframe>'
    assert FakeWeb().label(html)["https://video.example/v/2"] == "unknown"


def test_lists_teach_both_ways():
    html = '<script src="https://cdn.example/x/1.js"></script><script src="https://cdn.example/y/1.js"></script>'
    assert list(FakeWeb().label(html, rules=["||cdn.example/x/"]).values()) == ["ad", "ok"]


def test_frames_are_judged_by_what_they_hold():
    top = page("".join(f'<iframe src="https://net.example/{path}"></iframe>' for path in ("u/1", "u/2", "map/1")))
    top.frames["https://net.example/u/1"] = page(banners("/k/", "/art/", 1), "https://net.example/u/1")
    top.frames["https://net.example/map/1"] = page("<p>" + "Words, and more. " * 40, "https://net.example/map/1")
    found = FakeWeb(CLICKS).label(top)
    assert [found[f"https://net.example/{path}"] for path in ("u/1", "u/2", "map/1")] == ["ad", "ad", "ok"]
