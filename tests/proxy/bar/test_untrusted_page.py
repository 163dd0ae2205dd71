"""A mock page's own scripts against the bar."""

from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect

from proxy.bar.stub import STUB_SCRIPT
from storage.bar_choices import BarChoices, read_choices
from storage.watches import list_watches
from tests.bar_frame import bar_of, box_of, frames_of, until
from tests.running_proxy import NAVIGATION
from webwatcher.marks import mark, marks
from webwatcher.tours import current_tour, start_tour

INTERNAL = "https://adprune.internal"
GOAL = "bicycle chain"
# It runs before the stub, so it gets hold of the frame and of every message.
CURIOUS = """<title>Curious</title><a href="/1">Repairing a bicycle chain</a> <a href="/2">Rye</a> <a href="/3">Oats</a>
<script>
const heard = [], attach = Element.prototype.attachShadow, Channel = MessageChannel;
Element.prototype.attachShadow = function () { return window.shadow = attach.call(this, {mode: "open"}) };
window.MessageChannel = function () {
  window.channel = new Channel();
  channel.port1.addEventListener("message", (event) => heard.push(event.data));
  return channel;
};
addEventListener("message", (event) => heard.push(event.data));
const frame = () => shadow.querySelector("iframe");
</script>"""


@pytest.fixture
def tour(stage):
    """One that began on another site."""
    return start_tour(stage.home, "anything", GOAL, "https://elsewhere.example/")


def ask_for_frame(stage, url, referrer, destination="iframe"):
    headers = {"Sec-Fetch-Dest": destination, "Referer": referrer}
    return stage.proxy.get(f"{INTERNAL}/bar/frame?{urlencode({'page': url, 'served': url})}", headers)


def test_a_page_cannot_read_the_bar(stage, page, tour):
    page.goto(stage.site(CURIOUS))
    expect(bar_of(page).locator("#strip")).to_contain_text(GOAL)
    attempts = page.evaluate(
        """async () => {
        const tried = async (read) => { try { return String(await read()) } catch (error) { return error.name } };
        return [
          await tried(() => frame().contentDocument),
          await tried(() => frame().contentWindow.document.body.innerHTML),
          await tried(async () => (await fetch(frame().src, {referrerPolicy: "origin"})).text()),
          await tried(async () => (await fetch(frame().src, {mode: "no-cors"})).text()),
          String(window.find("Found it", false, false, true, false, true)),
        ]}"""
    )
    assert attempts == ["null", "SecurityError", "TypeError", "TypeError", "false"]
    assert page.evaluate("heard") == [{"size": "bar", "hasFocus": False}]
    assert page.locator("[data-adprune-eyes]").count() == 0


def test_the_frames_size_and_messages_do_not_depend_on_what_it_shows(stage, page):
    url = stage.site(CURIOUS)

    def observed():
        page.goto(url)
        bar = bar_of(page)
        sizes = [box_of(page)]
        bar.click("#mark")
        bar.wait_for_selector("#heading")
        for button in ("#open-tour", "#open-ads", "#open-more"):
            bar.click(button)
            expect(bar.locator(button)).to_have_attribute("aria-expanded", "true")
            sizes.append(box_of(page))
        return sizes, page.evaluate("heard")

    plain = observed()
    assert [one.url for one in marks(stage.home)] == [url]
    mark(stage.home, "https://elsewhere.example/diary", "A long and private title")
    start_tour(stage.home, "person", GOAL, "https://elsewhere.example/")
    assert observed() == plain
    assert plain[1] == [{"size": "bar", "hasFocus": False}, {"size": "open", "hasFocus": True}]


def test_a_page_cannot_trigger_an_action_even_with_the_token(stage, page, tour):
    page.goto(stage.site(CURIOUS + '<iframe name="sink"></iframe>'))
    token = bar_of(page).evaluate("token")
    before = marks(stage.home)
    statuses = []
    page.on("response", lambda answer: answer.request.method == "POST" and statuses.append(answer.status))
    page.evaluate(
        """async (token) => {
        const bar = "https://adprune.internal/bar/", post = {method: "POST", mode: "no-cors"};
        for (const action of ["mark", "learn", "watch", "found", "collapse", "start-tour", "highlight"]) {
          const fields = {token, action, goal: "theirs", turn: "off"}, body = new URLSearchParams(fields);
          for (const message of [action, fields]) {
            channel.port1.postMessage(message);
            frame().contentWindow.postMessage(message, "*", [new Channel().port2]);
          }
          for (const path of ["frame/view", `confirm/${action}?token=${token}`, "switch", "../tour"]) {
            await fetch(bar + path, {...post, body}).catch(() => {});
            await fetch(`${bar}${path}${path.includes("?") ? "&" : "?"}${body}`, {mode: "no-cors"}).catch(() => {});
          }
        }
        const form = Object.assign(document.createElement("form"), {method: "post", target: "sink"});
        form.action = `${bar}confirm/learn?token=${token}`;
        document.body.append(form);
        form.submit();
        }""",
        token,
    )
    until(page, lambda: 403 in statuses)
    assert current_tour(stage.home) == tour
    assert marks(stage.home) == before
    assert not list_watches(stage.home)
    assert not stage.install.settings.sites
    assert read_choices(stage.home) == BarChoices()


def test_a_click_on_a_disguised_bar_leads_to_a_question(stage, page):
    page.goto(stage.site(CURIOUS))
    bar = bar_of(page)
    bar.click("#open-more")
    until(page, lambda: bar.evaluate("seenSince < Infinity"))
    page.evaluate(
        "shadow.append(Object.assign(document.createElement('style'), {textContent: 'iframe{opacity:.01!important}'}))"
    )
    until(page, lambda: bar.evaluate("seenSince === Infinity"))
    bar.click("#watch")
    expect(page.locator("h1")).to_have_text("Watch this page?")
    assert not list_watches(stage.home)


def test_a_frame_is_given_only_to_the_origin_of_a_served_page(stage):
    url, other, unvisited = stage.site("<p>One"), stage.site("<p>Two"), stage.site("<p>Three")
    assert stage.proxy.get(url).text == f"<p>One<script>{STUB_SCRIPT}</script>"
    assert stage.proxy.get(other).text == f"<p>Two<script>{STUB_SCRIPT}</script>"
    given = ask_for_frame(stage, url, url)
    assert given.headers["Content-Security-Policy"].endswith(f"frame-ancestors {url.rstrip('/')}")
    assert "set-cookie" not in given.headers
    refused = [
        ask_for_frame(stage, url, other),
        ask_for_frame(stage, unvisited, other),
        ask_for_frame(stage, unvisited, unvisited),
        ask_for_frame(stage, url, ""),
        ask_for_frame(stage, url, url, "document"),
        ask_for_frame(stage, "javascript:1", url),
        ask_for_frame(stage, url + "a" * 8000, url),
    ]
    assert [(answer.status_code, answer.text) for answer in refused] == [(204, "")] * len(refused)


def test_a_forged_token_does_nothing(stage):
    form = {"token": "WyJodHRwczovL2EuZXhhbXBsZS8iXQ.AAAA", "action": "collapse"}
    answer = stage.proxy.client().post(f"{INTERNAL}/bar/frame/view", data=form, headers={"Origin": INTERNAL})
    assert list(answer.json()) == ["problem"]
    assert read_choices(stage.home) == BarChoices()


def test_the_top_level_pages_refuse_to_be_framed_and_the_switch_needs_signing_in(stage):
    for path, status in (("/tour?page=https://a.example/", 200), ("/bar/switch", 403), ("/tour", 400)):
        answer = stage.proxy.get(INTERNAL + path, NAVIGATION)
        assert answer.status_code == status
        assert "frame-ancestors 'none'" in answer.headers["Content-Security-Policy"]
    assert stage.proxy.get(f"{INTERNAL}/tour?page=javascript:alert(1)").status_code == 400


def test_a_pages_words_stay_text(stage, page):
    markup = "&lt;img src=x id=planted&gt; &quot; autofocus id=planted '"
    page.goto(stage.site(f'<title>{markup}</title><a href="/a?\'x">A long headline {markup}</a>'))
    bar = bar_of(page)
    bar.click("#open-related")
    expect(bar.locator("#panel")).to_contain_text("<img src=x id=planted>")
    assert bar.locator("#planted").count() == 0
    assert len(frames_of(page)) == 1
