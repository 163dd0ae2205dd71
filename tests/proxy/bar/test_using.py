"""The bar as a person uses it, in Chromium over HTTPS with third-party cookies blocked."""

import re
import threading

import psutil
from playwright.sync_api import expect

from storage.watches import list_watches
from tests.bar_frame import bar_of, box_of, frames_of, until
from tests.running_proxy import RunningProxy
from training_jobs.mock_web import Reply
from webwatcher.marks import marks
from webwatcher.tours import current_tour

EYES = "[data-adprune-eyes]"
AD = '<img src="https://ads.example/banner.png">'
SHELF = "<title>Shelf</title>" + "".join(
    f'<p><a href="/{number}">{title}</a>'
    for number, title in enumerate(("Baking rye bread", "Repairing a bicycle chain", "Growing tomatoes"))
)


def start_tour(bar, goal):
    bar.click("#open-tour")
    bar.fill("#goal", goal)
    bar.press("#goal", "Enter")
    bar.wait_for_selector("#found")


def open_menu(page):
    """Once the browser vouches for the frame, which takes a moment."""
    bar = bar_of(page)
    bar.click("#open-more")
    until(page, lambda: bar.evaluate("performance.now() - seenSince > SEEN_MS"))
    return bar


def test_the_papers_scenario(stage, page):
    site = stage.world.sites[0]
    story = next(story for story in site.stories if story.subject == "the winter market")
    page.goto(site.url)
    bar = open_menu(page)
    bar.click("#learn")
    expect(bar.locator("#learn")).to_contain_text("Learned.", timeout=60_000)
    assert stage.install.settings.sites == (site.url,)

    page.reload()
    bar = bar_of(page)
    expect(bar.locator("#open-ads")).to_contain_text(re.compile(r"[1-9] ads"))
    bar.click("#open-tour")
    bar.get_by_label("Paper").check()
    bar.fill("#goal", "winter market")
    bar.get_by_role("button", name="Start the tour").click()

    advised = page.locator(EYES).filter(has_text=story.title)
    expect(advised).to_have_count(1)
    assert advised.evaluate("link => parseFloat(getComputedStyle(link, '::before').height)") >= 14
    advised.evaluate("link => link.scrollIntoView({block: 'center'})")
    advised.click()
    page.wait_for_url(f"**{story.path}")

    bar = bar_of(page)
    bar.get_by_role("button", name="Mark this page as interesting").click()
    expect(bar.locator("#panel .list a")).to_have_count(10)
    related = bar.locator("#panel .list a").evaluate_all("links => links.map(link => link.href)")
    assert page.url not in related
    assert not [url for url in related if "adserver" in url or "logout" in url]
    assert [(mark.url, mark.title) for mark in marks(stage.home)] == [(page.url, story.title)]

    bar.click("#found")
    expect(bar.locator("#said")).to_contain_text("Goodbye")
    expect(page.locator(EYES)).to_have_count(0)
    assert current_tour(stage.home) is None
    exported = stage.home.data / "tours.jsonl"
    clicks = f'"clicks": [["{site.url}", "{page.url}"]], "found": true'  # written up to a second after the click
    until(page, lambda: stage.install.run("export", "tours", exported) and clicks in exported.read_text())
    assert '"found": true' in exported.read_text()
    assert (stage.home.data / "ranker.npz").exists() or until(page, (stage.home.data / "ranker.npz").exists)

    page.goto(site.pages[2])
    bar = bar_of(page)
    bar.click("#mark")
    bar.get_by_role("button", name="Related to all that you marked").click()
    expect(bar.locator("#heading")).to_have_text("Related to your 2 latest marked pages")
    expect(bar.locator("#panel .list a")).to_have_count(10)


def test_a_plain_link_starts_a_tour_once_confirmed_and_returns(stage, page):
    link = '<a id="tour" href="https://adprune.internal/tour?goal=bicycle+chain&kind=product">Tour</a>'
    url = stage.site({"/shelf?row=2": SHELF + link}) + "shelf?row=2"
    page.goto(url)
    page.click("#tour")
    expect(page.get_by_label("Keywords")).to_have_value("bicycle chain")
    assert current_tour(stage.home) is None
    page.get_by_role("button", name="Start the tour").click()
    page.wait_for_url(url)
    expect(page.locator(EYES)).to_have_text(["Repairing a bicycle chain"])
    assert current_tour(stage.home)[1:3] == ("product", "bicycle chain")

    other = stage.site(SHELF)
    page.goto(other)
    bar = bar_of(page)
    bar.click("#open-tour")
    expect(bar.locator("#panel .list a").first).to_contain_text("Repairing a bicycle chain")
    assert page.locator(EYES).count() == 0
    assert bar.locator("#search").count() == 0
    bar.get_by_role("link", name="Highlight and search on this site").click()
    page.get_by_role("button", name="Add this site").click()
    expect(page.locator(EYES)).to_have_text(["Repairing a bicycle chain"])
    assert page.url == other

    bar = bar_of(page)
    bar.click("#open-tour")
    bar.click("#give-up")
    expect(page.locator(EYES)).to_have_count(0)


def test_search_for_me_shows_progress_stops_and_gives_paths(stage, page):
    released = threading.Event()

    def respond(request):
        if request.path == "/":
            return Reply(SHELF)
        if request.path == "/1":
            return Reply('<title>Repairing a bicycle chain</title><p>Oil a bicycle chain. <a href="/0">Rye</a>')
        if request.path in ("/0", "/2"):
            released.wait(30)
        return Reply(status=404)

    url = stage.site(respond)
    page.goto(url)
    bar = bar_of(page)
    start_tour(bar, "--bicycle chain")
    bar.click("#open-tour")
    bar.click("#search")
    expect(bar.locator("#panel")).to_contain_text("2 of 50 pages")
    bar.get_by_role("button", name="Stop searching").click()
    expect(bar.locator("#results a").first).to_have_attribute("href", f"{url}1")
    released.set()
    expect(bar.locator("#results .path").first).to_contain_text(f"{url.removeprefix('https://')} → /1")
    bar.locator("#results a").first.click()
    page.wait_for_url(f"{url}1")
    assert page.evaluate("document.referrer") == ""
    bar_of(page).click("#found")
    until(page, lambda: current_tour(stage.home) is None)


def test_a_watched_pages_change_shows_in_the_bar(stage, page):
    pages = {"/": "<title>Ferries</title><p>The first ferry of the morning leaves the harbour at six."}
    url = stage.site(pages)
    page.goto(url)
    bar = open_menu(page)
    bar.get_by_role("link", name="Tell me when this page changes").click()
    expect(bar.locator("#watch")).to_contain_text("Stop watching")
    until(page, lambda: list_watches(stage.home)[0].checked)
    pages["/"] = pages["/"].replace("six", "&lt;b&gt;seven&lt;/b&gt;")
    stage.install.run("watch", "check")

    page.goto(stage.site(SHELF))
    bar = bar_of(page)
    bar.click("#open-changes")
    expect(bar.locator("ins")).to_contain_text("<b>seven</b>")
    bar.click("#read")
    expect(bar.locator("#open-changes")).to_have_count(0)

    page.goto(url)
    open_menu(page).click("#watch")
    until(page, lambda: not list_watches(stage.home))


def test_removed_ads_are_counted_after_load_too_with_a_reason_and_a_way_back(stage, page):
    stage.sign_in(page)
    page.goto(stage.site(AD))
    bar = bar_of(page)
    expect(bar.locator("#open-ads")).to_have_text("1 ad removed")
    page.evaluate("() => { new Image().src = 'https://ads.example/late.png' }")
    expect(bar.locator("#open-ads")).to_have_text("2 ads removed")
    page.evaluate("fetch('https://ads.example/bid').catch(() => {})")
    expect(bar.locator("#open-ads")).to_have_text("3 ads removed")
    bar.click("#open-ads")
    late = bar.locator(".removed li", has_text="late.png")
    expect(late).to_contain_text("||ads.example^")
    with page.context.expect_page() as opened:
        late.get_by_role("link", name="Not an ad").click()
    expect(opened.value.locator("#removed")).to_contain_text("late.png")


def test_a_quiet_page_costs_two_requests(stage, page):
    asked = []
    page.on("request", lambda request: "adprune.internal" in request.url and asked.append(request.method))
    page.goto(stage.site('<link rel="icon" href="data:,">' + SHELF))
    bar_of(page)
    page.wait_for_timeout(900)
    assert asked == ["GET", "POST"]


def test_the_keyboard_reaches_everything_and_leaves_again(stage, page):
    page.goto(stage.site(SHELF))
    bar = bar_of(page)
    page.keyboard.press("Alt+Shift+O")
    expect(bar.locator("#open-related")).to_be_focused()
    page.keyboard.press("Enter")
    expect(bar.get_by_role("region", name="Related to this page")).to_be_focused()
    expect(bar.locator("#open-related")).to_have_attribute("aria-expanded", "true")
    page.keyboard.press("Escape")
    expect(bar.locator("#open-related")).to_be_focused()
    for _ in range(7):
        page.keyboard.press("Tab")
    expect(bar.get_by_role("button", name="Collapse the bar")).to_be_focused()
    page.keyboard.press("Enter")
    expect(bar.get_by_role("button", name="Show the adprune bar")).to_be_focused()
    page.keyboard.press("Enter")
    expect(bar.locator("#open-related")).to_be_focused()
    page.keyboard.press("Escape")
    until(page, lambda: page.evaluate("document.activeElement === document.body"))


def test_nothing_of_a_secret_page_is_stored_and_only_the_address_of_a_private_one(stage, page):
    links = '<a href="/quinceletter">Quinceletter bicycle chain</a><a href="/b">Rye</a><a href="/c">Oats</a>'
    url = stage.site(
        {
            "/medlarpath": Reply(f"<title>Medlartitle</title>{links}", headers={"Cache-Control": "no-store"}),
            "/medlarform": f'<title>Medlartitle</title><input type="password">{links}',
            "/sloepath": Reply(f"<title>Sloe</title>{links}", headers={"Cache-Control": "private"}),
        }
    )
    page.goto(f"{url}medlarpath")
    start_tour(bar_of(page), "bicycle chain")
    for path in ("medlarpath", "medlarform", "sloepath"):
        page.goto(url + path)
        expect(page.locator(EYES)).to_have_count(1)
        bar = bar_of(page)
        bar.click("#mark")
        expect(bar.locator("#said")).to_contain_text("Marked as" if path == "sloepath" else "Not marked")
        with page.context.expect_page():
            bar.click("#glance-1", button="middle")
        page.context.pages[-1].close()
    bar.click("#found")
    until(page, lambda: current_tour(stage.home) is None)
    page.wait_for_timeout(1200)  # the history is written once a second
    stored = b"".join(file.read_bytes() for file in stage.home.data.glob("*.*")).lower()
    assert b"sloepath" in stored
    assert b"medlar" not in stored
    assert b"quinceletter" not in stored


def test_collapsing_and_turning_off_are_remembered(stage, page):
    first, second = stage.site(SHELF + AD), stage.site(SHELF)
    stage.sign_in(page)
    page.goto(first)
    bar = bar_of(page)
    bar.click("#open-more")
    with page.context.expect_page() as opened:
        bar.get_by_role("link", name="Turn the bar off").click()
    switch = opened.value
    switch.get_by_role("button", name="Turn it off on site").click()
    expect(switch.locator("h1")).to_contain_text("off on site")
    assert stage.proxy.get(first).text == SHELF

    page.goto(second)
    bar_of(page).click("#collapse")
    until(page, lambda: box_of(page)["width"] < 50)
    page.reload()
    assert box_of(page)["width"] < 50
    bar_of(page).click("#tab")
    expect(bar_of(page).locator("#glance-1")).to_be_visible()

    switch.get_by_role("button", name="Turn it off on all sites").click()
    expect(switch.locator("h1")).to_contain_text("off on all")
    assert stage.proxy.get(second).text == SHELF
    switch.get_by_role("button", name="Turn it on").click()
    switch.get_by_role("button", name="Turn it on for site").click()
    expect(switch.locator("h1")).to_have_text("The bar is on")
    page.goto(first)
    bar_of(page)


def test_the_bar_needs_no_numpy_and_once_the_proxy_stops_it_says_so_or_stays_hidden(stage, browser, install):
    install.web.hosts["app.example"] = lambda request: Reply(SHELF)
    # This install borrows the CA that the browser trusts.
    install.home.folder("ca").rmdir()
    (install.home.data / "ca").symlink_to(stage.home.data / "ca")
    with RunningProxy(install) as proxy:
        context = browser.new_context(proxy={"server": proxy.url})
        page = context.new_page()
        page.goto("https://app.example/")
        bar = bar_of(page)
        expect(bar.locator(".glance a")).to_have_count(2)
        mapped = [region.path for region in psutil.Process(proxy.process.pid).memory_maps()]
        assert any("sqlite" in path for path in mapped)
        assert not any("/numpy/" in path for path in mapped)
    with context:
        bar.click("#open-related")
        expect(bar.locator("#said")).to_contain_text("not answering")
        bar.click("#close")
        page.evaluate("history.pushState(null, '', '/next')")
        until(page, lambda: bar.is_detached() and not frames_of(page) and len(page.frames) == 2)
        page.wait_for_timeout(400)
        assert not page.frames[1].frame_element().is_visible()
