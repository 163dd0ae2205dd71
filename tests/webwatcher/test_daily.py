from storage.pages import Link, Page
from storage.settings import Settings
from tests.webwatcher.sites import visit
from webwatcher.daily import give_feedback, picks
from webwatcher.graph import add_crawled_pages
from webwatcher.interests import build_daily, is_stale


def front(site, day=1, extra=()):
    stories = [
        Link(
            f"https://{site}/{section}/{day}{n}",
            f"Headline number {day}{n} for {site} {section}",
            ("main", section),
        )
        for section in ("world", "sport", "arts")
        for n in range(4)
    ]
    return Page(f"https://{site}/", links=[*extra, *stories])


def sections(home, count):
    return [pick.url.split("/")[3] for pick in picks(home, count)]


def test_with_no_history_it_mixes_the_sites_leading_stories_and_nothing_else(home):
    furniture = [
        Link("https://a.example/about", "All about us and our staff", ("nav", "ul")),
        Link("https://a.example/report.pdf", "The full report in one file", ("main",)),
        Link("https://a.example/old", "as we wrote last year", ("main", "p")),
        Link("https://social.example/a", "Share", ("main",)),
        Link("https://ads.example/1", "Six tricks that banks hate", ("main",)),
    ]
    add_crawled_pages(home, [front("a.example", extra=furniture)])
    add_crawled_pages(home, [front("b.example")])
    assert build_daily(home, Settings(), lambda url, _: "//ads." in url) == 24
    assert {pick.url for pick in picks(home, 2)} == {
        "https://a.example/world/10",
        "https://b.example/world/10",
    }
    assert picks(home)[0].reason.startswith("New on ")
    assert build_daily(home, Settings(sites=("not a site", "b.example"))) == 12


def test_new_links_come_before_older_ones_and_read_ones_vanish(home):
    add_crawled_pages(home, [front("a.example")])
    visit(home, "https://a.example/sport/10")
    add_crawled_pages(home, [front("a.example", extra=[Link("https://a.example/world/20", "Late news")])])
    build_daily(home, Settings())
    assert [pick.new for pick in picks(home)] == [True] + [False] * 11
    assert sections(home, 4) == ["world", "sport", "sport", "sport"]
    visit(home, "https://a.example/world/20")
    assert sections(home, 1) == ["sport"]


def test_more_and_less_like_this(home):
    add_crawled_pages(home, [front("a.example")])
    build_daily(home, Settings())
    assert not is_stale(home)
    give_feedback(home, "https://a.example/arts/13", more=True)
    give_feedback(home, "https://a.example/world/10", more=False)
    assert len(picks(home)) == 11 and is_stale(home)
    build_daily(home, Settings())
    assert sections(home, 11) == ["arts"] * 4 + ["sport"] * 4 + ["world"] * 3
    assert picks(home)[0].reason == "You asked for more like this"


def test_links_passed_over_count_against_their_section(home):
    crowd = [Link(f"https://a.example/world/x{n}", "Story", ("main", "world")) for n in range(60)]
    first = front("a.example", extra=crowd)
    add_crawled_pages(home, [first])
    visit(home, first)
    for path in ("world/10", "world/11", "world/12", "arts/10", "arts/11"):
        visit(home, f"https://a.example/{path}", first.url)
    add_crawled_pages(home, [front("a.example", day=2)])
    build_daily(home, Settings())
    assert sections(home, 4) == ["arts"] * 4
