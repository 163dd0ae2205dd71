"""Each flow of the dashboard, in Chromium."""

from urllib.parse import quote

import pytest
from playwright.sync_api import expect

from storage.history import HISTORY
from storage.labels import read_labels
from storage.models import list_versions
from storage.watches import list_watches, record_check
from tests.bar_frame import bar_of
from tests.running_proxy import eventually
from training_jobs.mock_web import Reply
from webwatcher.marks import mark

STORY = """<title>{title}</title><p>A story</p><div><a href="https://ads.example/buy">Buy</a></div>
<div><a href="/promo/1">A sly offer</a></div><script src="https://ads.example/player.js?v={number}"></script>"""
PAGES = (
    *("dashboard", "log", "rules", "lists", "tunnels", "sites", "trees", "reports", "model", "daily"),
    *("watches", "marks", "history", ""),
)


@pytest.fixture
def publish(running):
    """`publish(host)` starts a site with two ads, of which the list knows one, and returns its URL."""
    hosts = running.install.web.hosts
    hosts["ads.example"] = lambda request: Reply("window.played = true", content_type="text/javascript")

    def publish(host, title="News"):
        requests = running.install.web.requests
        hosts[host] = lambda request: Reply(STORY.format(title=title, number=len(requests)))
        return f"https://{host}/"

    return publish


@pytest.fixture(scope="module")
def learned(owner, world):
    """Both mock sites, named in quick succession."""
    page = owner.pages[0]
    page.goto("https://adprune.internal/sites")
    for site in world.sites:
        page.get_by_label("Site", exact=True).fill(site.host)
        press(page, "Learn this site")
    expect(page.get_by_text("See its tree")).to_have_count(2, timeout=60_000)
    return world.sites[0]


def press(page, name, row=None):
    within = page.locator("li, article").filter(has_text=row) if row else page
    with page.expect_navigation():
        within.get_by_role("button", name=name, exact=True).first.click()


def search(page, words):
    page.get_by_role("searchbox").fill(words)
    press(page, "Search")
    return page.locator("main .items")


def links_after_reload(tab):
    tab.reload()
    return tab.locator("a[href]").all_inner_texts()


def test_from_the_bar_to_a_correction_that_holds_and_teaches(running, owner, publish):
    tab, home = owner.new_page(), running.install.home
    tab.goto(publish("corrected.example"))
    assert links_after_reload(tab) == ["A sly offer"]
    bar_of(tab).click("#open-ads")
    with owner.expect_page() as opened:
        bar_of(tab).get_by_text("Not an ad").first.click()
    repair = opened.value
    expect(repair.locator("#removed")).to_contain_text("Filter list rule: ||ads.example^")

    press(repair, "Not an ad", row="ads.example/buy")
    press(repair, "This is an ad", row="A sly offer")
    assert links_after_reload(tab) == ["Buy"]
    assert {(label.url, label.label) for label in read_labels(home) if label.source == "user"} == {
        ("https://ads.example/buy", "ok"),
        ("https://corrected.example/promo/1", "ad"),
    }
    eventually(lambda: any(version.labels >= 2 for version in list_versions(home)), 60)
    assert links_after_reload(tab) == ["Buy"]

    repair.goto("https://adprune.internal/rules")
    press(repair, "Remove", row="ads.example/buy")
    assert links_after_reload(tab) == []


def test_allowing_and_pausing_hold_from_the_next_reload(owner, dashboard, publish):
    tab = owner.new_page()
    tab.goto(url := publish("broken.example"))
    repair = dashboard(f"/page?url={url}")
    for off, on in (("Allow this site", "Filter this site again"), ("Pause for ten minutes", "Resume now")):
        press(repair, off)
        assert "Buy" in links_after_reload(tab)
        press(repair, on)
        assert "Buy" not in links_after_reload(tab)

    assert not tab.evaluate("window.played")
    repair.reload()
    press(repair, "Allow with any query")
    assert "Buy" not in links_after_reload(tab)
    assert tab.evaluate("window.played")
    press(repair, "Undo")


def test_the_tree_the_chart_and_the_log_say_what_was_learned(learned, page, dashboard, publish):
    page.goto(learned.url)
    page.goto(publish("listed.example"))
    dashboard("/dashboard")
    for source in ("learned", "list"):
        assert int(page.locator(f".legend .{source} b").inner_text().split()[0]) > 0
        assert page.locator(f"svg rect.{source}").count()
    page.locator(".legend .learned").click()
    expect(page.locator("main .items")).to_contain_text("gazette.example/adserver has")
    expect(page.locator("main .items")).not_to_contain_text("listed.example")
    expect(search(dashboard("/log"), "listed.exa")).to_contain_text("||ads.example^")

    dashboard(f"/trees/{learned.host}")
    assert page.locator(".node.p0").count()
    page.locator(".node:is(.p9, .p10)", has_text="/adserver").click()
    expect(page.locator("#evidence")).to_contain_text("gazette.example/adserver/click/")
    expect(page.locator("#evidence")).not_to_contain_text("/photos")


def test_rolling_back_changes_the_next_verdict(running, learned, dashboard, world):
    site = world.sites[1]
    question = f"/rules?check={quote(world.ads_on(site.url)[0].url)}&page={site.url}"
    newest = list_versions(running.install.home)[0].number
    expect(dashboard(question).locator("#ask")).to_contain_text("It is blocked.")
    press(dashboard("/model"), "Roll back to this", row=f"Version {newest - 1}")
    expect(dashboard(question).locator("#ask")).to_contain_text("It is let through.")


def test_a_night_brings_a_report_a_change_and_a_front_page(running, learned, world, dashboard):
    home, page = running.install.home, dashboard("/watches")
    page.get_by_label("Address of a page").fill(f"{learned.url}notices")
    press(page, "Watch")
    eventually(lambda: list_watches(home)[0].checked, 60)
    world.next_day()
    press(dashboard("/reports"), "Run the nightly job now")
    expect(page.locator(".report").first).to_contain_text("1 changed", timeout=60_000)

    expect(dashboard("/watches").locator("ins")).to_contain_text("places left")
    press(page, "Mark all as read")
    expect(page.locator("header")).not_to_contain_text("new")
    press(page, "Remove")
    assert list_watches(home) == []

    lead = dashboard("/daily").locator("article h2 a").first.get_attribute("href")
    expect(page.locator(".reason").first).not_to_be_empty()
    press(page, "Less like this")
    assert not page.locator(f'a[href="{lead}"]').count()
    press(page, "More like this")
    with HISTORY.open(home) as db:
        assert sorted(db.execute("SELECT more FROM feedback")) == [(0,), (1,)]


def test_history_is_searched_paused_and_erased(running, page, dashboard, publish):
    page.goto(publish("quokka.example", "Marsupials"))
    expect(dashboard("/sites").locator("#suggestions")).to_contain_text("quokka.example")
    expect(search(dashboard("/history"), "marsup")).to_contain_text("quokka.example")

    press(page, "Pause history")
    page.goto(publish("unrecorded.example"))
    expect(dashboard("/log").locator("main")).not_to_contain_text("unrecorded")
    expect(dashboard("/history").locator("main")).not_to_contain_text("unrecorded")
    press(page, "Resume history")

    page.goto("https://quokka.example/still-queued")
    dashboard("/rules").get_by_role("link", name="History").click()
    page.get_by_text("Forget…").click()
    page.get_by_label("Site to forget").fill("quokka.example")
    press(page, "Forget this site")
    for path in ("/dashboard", "/log", "/history"):
        expect(dashboard(path).locator("main")).not_to_contain_text("quokka")
    assert not [path for path in running.install.home.data.glob("*.db*") if b"quokka" in path.read_bytes()]

    page.get_by_text("Forget…").click()
    page.get_by_role("checkbox").check()
    press(page, "Forget everything")
    expect(page.locator("main")).to_contain_text("There are no visits.")


def test_lists_and_tunnels_change_with_no_restart(running, dashboard, publish, tmp_path):
    url, page = publish("changing.example"), dashboard("/lists")
    page.get_by_label("List", exact=True).fill(str(tmp_path / "more.txt"))
    press(page, "Add")
    expect(page.get_by_role("alert")).to_contain_text("is neither")

    (tmp_path / "more.txt").write_text("||changing.example/promo/\n")
    page.get_by_label("List", exact=True).fill(str(tmp_path / "more.txt"))
    press(page, "Add")
    assert "/promo/1" not in running.get(url).text
    press(page, "Remove", row="more.txt")
    assert "/promo/1" in running.get(url).text

    dashboard("/tunnels").get_by_label("Host").fill("changing.example")
    press(page, "Tunnel")
    assert running.install.settings.tunnel == ("changing.example",)
    assert "ads.example/buy" in running.get("http://changing.example/").text
    press(page, "Remove")
    assert "ads.example/buy" not in running.get(url).text


def test_a_page_s_words_stay_text_and_every_page_fits_a_phone(running, page, dashboard):
    home, words = running.install.home, '"><img id=planted src=x>' + "long" * 40
    escaped = words.replace("<", "&lt;")
    running.install.web.hosts["hostile.example"] = lambda request: Reply(
        f"<title>{escaped}</title><a href=/a>{escaped}</a><a href='javascript:alert(1)'>Run</a>"
        f"<img src='https://ads.example/{words}'>"
    )
    page.goto(url := "https://hostile.example/")
    mark(home, url, words)
    running.install.run("watch", "add", url)
    record_check(home, list_watches(home)[-1]._replace(title=words), None, "changed", f"+ {words}")
    with HISTORY.open(home) as db:
        db.execute("REPLACE INTO picks VALUES (0, 'javascript:alert(1)', ?1, ?1, ?1, 1, 1)", (words,))

    page.set_viewport_size({"width": 360, "height": 700})
    requested, showing = [], set()
    page.on("request", lambda request: requested.append(request.url))
    for path in (*PAGES, f"page?url={url}"):
        dashboard(f"/{path}")
        assert not page.locator("#planted, a[href^=javascript]").count(), path
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), path
        if "<img id=planted" in page.inner_text("main"):
            showing.add(path.partition("?")[0])
    assert showing >= {"dashboard", "daily", "watches", "marks", "history", "page"}
    assert {address.split("/")[2] for address in requested} == {"adprune.internal"}
