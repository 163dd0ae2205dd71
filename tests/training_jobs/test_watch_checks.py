import socket
from contextlib import contextmanager
from email import message_from_bytes, policy

import pytest
from aiosmtpd.controller import Controller

from heuristics.hops import MAX_TAGS
from storage.errors import UserError
from storage.watches import list_watches, mark_changes_seen, recent_changes
from training_jobs.manners import Manners
from training_jobs.mock_sites import MockSites
from training_jobs.mock_web import Reply, redirect
from training_jobs.notify import notify
from training_jobs.watch_checks import WatchChecker, send_alerts
from training_jobs.watch_reading import MAX_LINES
from webwatcher.addresses import no_ads
from webwatcher.watches import add_watch, remove_watch

URL = "https://news.example/page"
PAGE = "<title>Prices</title><h1>Prices</h1><p>Apples cost 3 pounds.</p>"
DEARER = PAGE.replace("3", "4")


@pytest.fixture
def check(install, web):
    """Serves each reply in turn to a new watch, and returns the outcomes."""

    def check(*replies, selector="", is_ad=no_ads):
        add_watch(install.home, URL, selector)
        outcomes = []
        for reply in replies:
            routes = {"/page": Reply(reply) if isinstance(reply, str) else reply}
            routes |= {f"/k/{n}": redirect(f"https://shop{n}.example/") for n in (1, 2)}
            web.hosts["news.example"] = lambda request, routes=routes: routes.get(request.path, Reply("Text"))
            outcomes += WatchChecker(Manners(install.home, install.settings), is_ad).check(list_watches(install.home))
        return outcomes

    return check


def states(outcomes):
    return " ".join(outcome.state for outcome in outcomes)


def test_a_change_gives_one_readable_diff(install, check):
    assert states(check(PAGE, DEARER, DEARER)) == "first changed same"
    (change,) = recent_changes(install.home, unseen=True)
    assert change.text == "  Prices\n- Apples cost 3 pounds.\n+ Apples cost 4 pounds."
    mark_changes_seen(install.home)
    assert recent_changes(install.home, unseen=True) == []
    remove_watch(install.home, URL)
    assert recent_changes(install.home) == []


@pytest.mark.parametrize(
    "changing",
    [
        '<nav><a href="/{n}">Section {n}</a></nav>',
        '<div class="menu">Item {n}</div><footer>Copyright 202{n}</footer><aside>Most read {n}</aside>',
        '<div><a href="/a">Home</a> | <a href="/b{n}">Section {n}</a></div>',
        '<div class="ad-box">Mattress number {n}</div>',
        '<p><a rel=sponsored href="/x">Offer {n}</a></p>',
        '<div><a href="/k/{n}">Garden furniture {n}</a> from {n}9 pounds</div>',
        '<p>We also like <a href="/k/{n}">brand {n}</a> a lot.</p>',
        '<p><a href="https://known.example/">Known to the model {n}</a></p>',
        '<input type=hidden value="{n}"><script>t={n}</script><p hidden>{n}</p><a href="/a?s={n}">Next</a>',
        "<p>Request ID: x{n}</p><p>9f8e7d6c5b4a392{n}</p><p>dGhpcyBpcyBhIHRva2Vu{n}Zz==</p><p>token=ab{n}</p>",
        "<p>Posted {n} hours ago. {n},204 views. Generated in 0.0{n} s. 2027-01-02T03:04:0{n}Z</p>",
        "<p>Rendered at Sat, 02 Jan 2027 10:00:0{n} GMT</p>",
        '<p class="v{n}">Same   <b>words</b>{space}</p>',
    ],
)
def test_noise_raises_no_alert(check, changing):
    pages = (PAGE + changing.format(n=n, space="\n" * n) for n in (1, 2))
    assert states(check(*pages, is_ad=lambda url, page: "known" in url)) == "first same"


@pytest.mark.parametrize(
    "changing",
    [
        "<p>Doors open at 1{n}:30 on 2027-03-01.</p>",
        "<p>The next session: 1{n} May.</p>",
        "<p>Version 2.{n}.0 is out.</p>",
        '<ul><li><a href="/jobs/{n}">Vacancy {n}</a></li></ul>',
        "<table><tr><td>Pears<td>{n}.50</table>",
        "<article><header><h2>Headline {n}</h2></header></article>",
        "<button>{n} in stock</button>",
        "<p>" + "A long paragraph. " * 100 + "It ends with {n}.</p>",
    ],
)
def test_news_raises_one(check, changing):
    outcomes = check(*(PAGE + changing.format(n=n) for n in (1, 2)))
    assert states(outcomes) == "first changed"
    removed, added = (line[2:] for line in outcomes[1].text.split("\n") if line[0] in "+-")
    assert removed != added


def test_a_new_link_is_news_even_if_it_redirects(check):
    assert states(check(PAGE, PAGE + '<li><a href="/k/1">A vacancy</a>')) == "first changed"


def test_the_mock_sites_change_only_in_their_notices(install, web):
    world = MockSites()
    web.hosts |= world.hosts
    for site in world.sites:
        add_watch(install.home, site.url + "notices")
        add_watch(install.home, site.url + "about")
    for _ in range(2):
        WatchChecker(Manners(install.home, install.settings), no_ads).check(list_watches(install.home))
        world.next_day()
    assert {change.url for change in recent_changes(install.home)} == {site.url + "notices" for site in world.sites}


def test_errors_and_recoveries_raise_no_alert(install, check):
    apology = "<title>Down for maintenance</title>We will be back."
    check(PAGE, Reply(status=429), Reply(status=504), "", apology, PAGE)
    assert recent_changes(install.home) == []
    assert list_watches(install.home)[0].problem == ""


def test_a_page_that_stays_down_is_reported_once(install, check):
    outcomes = check(PAGE, *[Reply(status=500)] * 9, PAGE, *[Reply(status=404)] * 3)
    assert states(outcomes) == f"first failed failed down {'failed ' * 6}same failed failed down"
    assert [change.text for change in recent_changes(install.home)] == ["status 404", "status 500"]


@pytest.mark.parametrize(
    "reply",
    [
        Reply(status=401),
        Reply(status=403),
        redirect("/login?next=/page"),
        redirect("https://id.example/authorize?client_id=1&nonce=2"),
        "<h1>Sign in</h1><form><input type=password></form>",
    ],
)
def test_a_login_is_recognised_and_explained(check, reply):
    outcome = check(PAGE, reply)[1]
    assert (outcome.state, "login" in outcome.text) == ("failed", True)


def test_a_selector_narrows_a_watch(install, check):
    pages = [f"<p>{text}</p><aside><b id=price>{price}</b></aside>" for text, price in ("a1", "b1", "b2")]
    assert states(check(*pages, "<p>Gone", selector="#price")) == "first same changed failed"
    with pytest.raises(UserError, match="not a CSS selector"):
        add_watch(install.home, URL, "p[")


@pytest.mark.parametrize("page", ["<br>" * MAX_TAGS, "<p>x" * (MAX_LINES + 1)], ids=["tags", "lines"])
def test_an_oversized_page_is_refused_not_half_watched(check, page):
    assert "more than" in check(page)[0].text


def test_plain_text_can_be_watched(check):
    assert check(*(Reply(f"<b>a\nv{n}", content_type="text/plain") for n in (1, 2)))[1].text == "  <b>a\n- v1\n+ v2"


class MailServer:
    """It keeps its port while it is down."""

    def __init__(self):
        self.messages = []
        self.is_down = False

    async def handle_DATA(self, server, session, envelope):
        if self.is_down:
            return "451 Try later"
        self.messages.append(message_from_bytes(envelope.content, policy=policy.default))
        return "250 OK"


@contextmanager
def mail_server():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    server = MailServer()
    server.channel = f"mailto://127.0.0.1:{port}?from=adprune@home.example&to=reader@home.example"
    controller = Controller(server, "127.0.0.1", port)
    controller.start()
    try:
        yield server
    finally:
        controller.stop()


def test_the_commands_send_mail_whose_text_stays_text(install, web):
    pages = [PAGE, "<title>&lt;i>Prices\nBcc: x@other.example</title><p>&lt;script>x&lt;/script> \x1b[2J é"]
    web.hosts["news.example"] = lambda request: Reply(pages[0])
    with mail_server() as mail:
        install.configure(notify=[mail.channel])
        install.run("watch", "add", "news.example/page")
        pages.pop(0)
        shown = install.run("watch", "check").stdout
    assert "+ <script>x</script>" in shown
    assert "\x1b" not in shown
    (message,) = mail.messages
    assert (message["Subject"], message["Bcc"]) == ("Changed: <i>Prices Bcc: x@other.example", None)
    assert message.get_content_type() == "text/plain"
    assert "- Apples cost 3 pounds." in message.get_content()
    assert [watch["url"] for watch in install.json("watch", "list")] == [URL]
    assert [change["kind"] for change in install.json("watch", "changes")] == ["changed"]
    install.run("watch", "remove", URL)
    assert "not watched" in install.run("watch", "check", URL, check=False).stderr


def test_an_unsent_alert_is_retried_only_where_it_failed(install, check):
    with mail_server() as working, mail_server() as failing:
        install.configure(notify=[working.channel, failing.channel])
        failing.is_down = True
        check(PAGE, DEARER)
        assert "kept" in send_alerts(install.home, install.settings)[0]
        with pytest.raises(UserError, match="mailto://"):
            notify(install.settings, "Digest", "Text")
        failing.is_down = False
        for _ in range(2):
            assert send_alerts(install.home, install.settings) == []
    assert [message["Subject"] for message in working.messages] == ["Changed: Prices", "Digest"]
    assert [message["Subject"] for message in failing.messages] == ["Changed: Prices"]
