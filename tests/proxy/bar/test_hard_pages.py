"""The bar on pages that make it difficult. Each must work as it would without the proxy."""

import re
import threading
from itertools import count

import pytest
from playwright.sync_api import expect

from tests.bar_frame import bar_of, box_of, frames_of, until
from tests.running_proxy import RunningProxy
from training_jobs.mock_web import Reply
from webwatcher.marks import marks
from webwatcher.tours import start_tour

CSP = "Content-Security-Policy"
SCRIPTS = """<a href="/1">Repairing a bicycle chain</a> <a href="/2">Rye</a> <a href="/3">Oats</a>
<script nonce="own">window.own = true</script><script>window.stray = true</script>"""
NONCE = "script-src 'nonce-own'"
LONG = '<!doctype html><body style="margin:0"><div style="height:3000px"></div>'
PINNED = "position:fixed;bottom:0;left:0;right:0;background:#ddd"


def covered(page, selector):
    """Whether the bar lies on any part of this element."""
    bar, box = box_of(page), page.locator(selector).bounding_box()
    return all(
        bar[start] < box[start] + box[size] - 1 and box[start] < bar[start] + bar[size] - 1
        for start, size in (("x", "width"), ("y", "height"))
    )


@pytest.mark.parametrize(
    ("headers", "runs_stray"),
    [
        (
            [(CSP, f"default-src 'none'; {NONCE}"), (CSP, f"{NONCE}; frame-src 'self'; style-src 'none'")],
            False,
        ),
        ([(CSP, f"{NONCE} 'strict-dynamic' 'unsafe-inline'; object-src 'none'")], False),
        ([(CSP, "require-trusted-types-for 'script'; trusted-types 'none'")], True),
        ([(CSP, "default-src 'self'; script-src 'unsafe-inline'")], True),
        (
            [("Cross-Origin-Embedder-Policy", "require-corp"), ("Cross-Origin-Opener-Policy", "same-origin")],
            True,
        ),
        ([("Referrer-Policy", "no-referrer")], True),
    ],
    ids=["two policies", "strict-dynamic", "trusted types", "unsafe-inline", "COEP", "no referrer"],
)
def test_the_bar_and_the_eyes_work_and_the_pages_policy_holds(stage, page, headers, runs_stray):
    url = stage.site(SCRIPTS, headers)
    errors = []
    page.on("pageerror", errors.append)
    start_tour(stage.home, "anything", "bicycle chain", url)
    page.goto(url)
    expect(page.locator("[data-adprune-eyes]")).to_have_css("box-shadow", re.compile("inset"))
    bar = bar_of(page)
    bar.click("#mark")
    expect(bar.locator("#said")).to_have_text("Marked as interesting.")
    assert page.evaluate("[!!window.own, !!window.stray]") == [True, runs_stray]
    assert not errors


@pytest.mark.parametrize(
    ("markup", "headers"),
    [(f'<meta http-equiv="{CSP}" content="{NONCE}">', {}), ("", {CSP: f"sandbox allow-scripts; {NONCE}"})],
    ids=["meta", "sandbox"],
)
def test_where_the_policy_cannot_admit_the_bar_it_stays_out(stage, page, markup, headers):
    url = stage.site(markup + SCRIPTS, headers)
    assert stage.proxy.get(url).text == markup + SCRIPTS
    page.goto(url)
    assert page.evaluate("[!!window.own, !!window.stray]") == [True, False]


@pytest.mark.parametrize("scheme", ["https", "http"])
def test_a_page_with_five_frames_has_one_bar(stage, page, scheme):
    url = stage.site({"/": '<iframe src="/inner"></iframe>' * 5, "/inner": "<p>Inner"})
    page.goto(url.replace("https", scheme))
    assert bar_of(page).parent_frame == page.main_frame
    assert len(page.frames) == 7
    assert page.evaluate("window.length") == 5


def test_site_css_cannot_collapse_it_and_it_is_not_printed(stage, page):
    hostile = """iframe{height:0!important} :not(:defined),body>*{display:none!important;opacity:0!important}
        html,body{transform:translateY(9px);overflow:hidden;height:0} ::backdrop{background:red}"""
    page.goto(stage.site(f"<!doctype html><style>{hostile}</style><p>Text"))
    box = box_of(page)
    assert (box["height"], box["y"] + box["height"]) == (44, 700)
    frame = bar_of(page).frame_element()
    page.emulate_media(media="print")
    assert not frame.is_visible()


@pytest.mark.parametrize(
    ("markup", "mode"),
    [("<p>Bare", "BackCompat"), ("<!doctype html><table><tr><td><b>Unclosed", "CSS1Compat")],
)
def test_sloppy_markup_keeps_its_mode_and_its_tree(stage, page, markup, mode):
    seen = "<script>addEventListener('load', () => window.tree = document.body.innerHTML)</script>"
    page.goto(stage.site(markup.replace("Bare", seen + "Bare").replace("Unclosed", seen + "Unclosed")))
    assert box_of(page)["y"] == 700 - 44
    assert page.evaluate("document.compatMode") == mode
    assert "adprune" not in page.evaluate("tree")
    assert page.evaluate("document.scrollingElement.scrollHeight") == 700


def test_a_304_with_a_new_nonce_keeps_the_bar(stage, page):
    nonces, statuses = count(), []

    def respond(request):
        nonce = f"n{next(nonces)}"
        headers = {"ETag": '"same"', CSP: f"default-src 'none'; script-src 'nonce-{nonce}'"}
        statuses.append(304 if request.headers.get("If-None-Match") == '"same"' else 200)
        return Reply('<img src="https://ads.example/a.png">', statuses[-1], headers)

    url = stage.site(respond)
    page.goto(url)
    bar_of(page)
    page.reload()
    expect(bar_of(page).locator("#open-ads")).to_contain_text("1 ad")
    assert statuses == [200, 304]
    stage.install.run("allow", url.split("/")[2])
    until(page, lambda: "ads.example" in stage.proxy.get(url).text)
    page.reload()
    expect(bar_of(page).locator("#open-ads")).to_contain_text("off")
    assert page.locator("img").count() == 1


def test_a_service_worker_that_answers_everything_with_its_shell(stage, page):
    worker = """let shell;
        onfetch = (event) => event.respondWith((shell ??= fetch(event.request)).then((kept) => kept.clone()));"""
    shell = "<h1>Shell</h1><script>navigator.serviceWorker.register('/worker.js')</script>"
    url = stage.site({"/": shell, "/worker.js": Reply(worker, content_type="text/javascript")})
    page.goto(url)
    page.evaluate("navigator.serviceWorker.ready")
    page.reload()
    page.goto(f"{url}never/fetched")
    expect(bar_of(page).locator("#open-related")).to_be_visible()
    assert page.inner_text("body") == "Shell"
    assert len(page.frames) == 2


def test_it_follows_a_single_page_app_and_leaves_the_back_button_alone(stage, page):
    url = stage.site("<title>App</title><p>Home")
    page.goto(url)
    first, steps = bar_of(page), page.evaluate("history.length")
    page.evaluate("history.pushState(null, '', '/album/7'); document.title = 'Album'")
    page.evaluate("document.body.replaceWith(document.createElement('body'))")
    until(page, first.is_detached)
    bar = bar_of(page)
    bar.click("#mark")
    expect(bar.locator("#mark")).to_have_attribute("aria-pressed", "true")
    assert marks(stage.home)[0][:2] == (f"{url}album/7", "Album")
    bar.click("#close")
    assert page.evaluate("history.length") == steps + 1
    page.evaluate("history.back()")
    until(page, bar.is_detached)
    expect(bar_of(page).locator("#mark")).to_have_attribute("aria-pressed", "false")


def test_the_frame_waits_for_the_load_event_but_not_for_ever(stage, page):
    page.goto(stage.site("<p>Quick"))
    bar_of(page)
    timing = "performance.getEntriesByType"
    asked = f"{timing}('resource').find((entry) => entry.initiatorType === 'iframe').startTime"
    assert page.evaluate(f"{asked} >= {timing}('navigation')[0].loadEventEnd")

    released = threading.Event()
    url = stage.site(lambda request: Reply("<img src=/slow>" if request.path == "/" or released.wait(30) else ""))
    page.goto(url, wait_until="domcontentloaded")
    bar_of(page)
    assert page.evaluate("document.readyState") == "interactive"
    released.set()


@pytest.mark.parametrize(
    ("markup", "is_whole"),
    [
        (f'{LONG}<nav id="own" style="{PINNED};height:60px"><a href="/a">Home</a></nav>', True),
        (f'{LONG}<button id="own" style="position:fixed;right:130px;bottom:14px;padding:0">↑</button>', True),
        (f'{LONG}<div id="own" style="position:sticky;bottom:0;height:70px">Cookies</div>', True),
        (f'{LONG}<div id="own" style="{PINNED};height:320px">Cookies <button>Accept</button></div>', False),
        ('<!doctype html><textarea id="own" style="position:absolute;bottom:0;width:98%"></textarea>', False),
    ],
    ids=["bottom navigation", "small button", "sticky banner", "tall banner", "chat box"],
)
def test_it_keeps_clear_of_the_pages_controls(stage, page, markup, is_whole):
    page.goto(stage.site(markup))
    assert not covered(page, "#own")
    assert (box_of(page)["width"] > 300) == is_whole


def test_at_phone_width_it_makes_way_for_a_late_banner_a_dialog_and_the_footer(stage, page):
    page.set_viewport_size({"width": 360, "height": 640})
    page.goto(stage.site(f'{LONG}<dialog>Hello</dialog><a id="own" href="/imprint">Imprint and contact</a>'))
    bar = bar_of(page)
    assert bar.evaluate("strip.scrollWidth <= strip.clientWidth")
    page.evaluate(
        f"""() => {{
        const banner = document.body.appendChild(Object.assign(document.createElement("div"), {{id: "late"}}));
        banner.attachShadow({{mode: "closed"}}).innerHTML = '<div style="{PINNED};height:120px">Cookies</div>';
        }}"""
    )
    until(page, lambda: box_of(page)["y"] + 44 <= 640 - 112)
    page.evaluate("late.remove(); document.querySelector('dialog').showModal()")
    until(page, lambda: not bar.frame_element().is_visible())
    page.keyboard.press("Escape")
    until(page, lambda: box_of(page)["y"] == 640 - 44)
    page.evaluate("scrollTo(0, 9999)")
    until(page, lambda: not covered(page, "#own"))
    bar.click("#tab")
    expect(bar.locator("#open-more")).to_be_visible()
    assert len(frames_of(page)) == 1


def test_a_restless_page_does_not_reload_the_bar_without_end(stage, page):
    asked = []
    page.on("request", lambda request: "/bar/frame?" in request.url and asked.append(request.url))
    page.goto(stage.site("<p>Map"))
    bar_of(page)
    page.evaluate(
        """async () => {
        for (let step = 1; step <= 40; step++) {
          history.replaceState(null, "", `?x=${step}`);
          await new Promise((done) => setTimeout(done, 20));
        }}"""
    )
    until(page, lambda: "x%3D40" in asked[-1])
    assert len(asked) == 2
    page.evaluate(
        """() => {
        window.thrown = 0;
        const sweep = () => document.querySelectorAll("adprune-bar").forEach((bar) => (thrown++, bar.remove()));
        new MutationObserver(sweep).observe(document.body, {childList: true});
        setInterval(() => document.body.classList.toggle("busy"), 20);
        sweep();
        }"""
    )
    until(page, lambda: page.evaluate("thrown") == 6)
    page.wait_for_timeout(700)
    assert page.evaluate("thrown") == 6


def test_nothing_shows_in_a_browser_that_does_not_trust_the_ca(browser, install):
    install.web.hosts["plain.example"] = lambda request: Reply("<p>Plain")
    with RunningProxy(install) as proxy, browser.new_context(proxy={"server": proxy.url}) as context:
        page = context.new_page()
        with page.expect_event("requestfailed", lambda request: "adprune.internal" in request.url):
            page.goto("http://plain.example/")
        page.wait_for_timeout(400)
        assert not page.frames[1].frame_element().is_visible()
        assert page.inner_text("body") == "Plain"


def test_a_pop_up_window_has_no_bar(stage, page):
    url = stage.site({"/": "<p>Opener", "/small": "<p>Small"})
    page.goto(url)
    with page.expect_popup() as opened:
        page.evaluate("void open('/small', '', 'width=400,height=400')")
    expect(opened.value.locator("p")).to_have_text("Small")
    bar_of(page)
    page.wait_for_timeout(400)
    assert opened.value.locator("adprune-bar").count() == 0
