"""Faults that show only in what a browser makes of a page."""

import base64
import hashlib

import pytest

from storage.labels import Label, add_labels
from tests.browser import chromium
from tests.install import Install
from tests.running_proxy import RunningProxy
from training_jobs.mock_web import MockWeb, Reply
from training_jobs.retrain import retrain

URL = "https://news.example/"
LIST = """
||ads.example^
##.ad-slot
###billboard
##div[data-ad]
news.example##.promo
other.example##.story
news.example#@#.advert
##.advert
news.example##p{color:red}</style><script>document.title='broken'</script>
news.example##a[title="open
"""


@pytest.fixture(scope="module")
def browsing(tmp_path_factory):
    folder = tmp_path_factory.mktemp("browsing")
    (folder / "list.txt").write_text(LIST)
    with MockWeb(folder) as web:
        install = Install(folder / "home", web, lists=[str(folder / "list.txt")])
        for page, ads in ((URL, "adx"), ("https://other.example/", "otherads")):
            labels = [Label(f"{page}{ads}/{n}", page, "link", "ad", "redirect") for n in range(8)]
            labels += [Label(f"{page}world/{n}", page, "link", "ok", "redirect") for n in range(40)]
            add_labels(install.home, labels)
        retrain(install.home, install.settings)
        with RunningProxy(install) as proxy, chromium(proxy.url, proxy.ca_file, folder) as browser:
            yield web, browser, proxy


@pytest.fixture
def show(browsing):
    web, browser, _ = browsing
    with browser.new_context() as context:

        def show(reply, url=URL):
            web.hosts["news.example"] = reply if callable(reply) else lambda request: reply
            tab = context.new_page()
            tab.goto(url)
            return tab

        yield show


def visible_text(tab):
    return tab.evaluate("document.body.innerText").split()


def test_the_lists_close_the_holes_and_cannot_write_anything_else(show):
    tab = show(
        Reply(
            "<!doctype html><title>fine</title><div class='x ad-slot'>slot</div><div id=billboard>board</div>"
            "<div data-ad>data</div><div class=promo>promo</div><p class=story>story<p class=advert>excused"
        )
    )
    assert (visible_text(tab), tab.title()) == (["story", "excused"], "fine")


def test_links_that_scripts_add_are_hidden_by_this_site_s_tree_and_no_other_s(show, browsing):
    links = "<a href=/adx/77>late</a> <a href=//news.example/adx/78>later</a> <a href=/adxylophone>story</a>"
    tab = show(Reply(f"<!doctype html><body><script>document.body.innerHTML += '{links}'</script>"))
    assert visible_text(tab) == ["story"]
    assert "otherads" not in browsing[2].get(URL).text


@pytest.mark.parametrize("ad", ["https://ads.example/click?id=1", "/adx/99"])
def test_a_page_that_redraws_itself_is_interactive_and_its_ad_stays_out_of_sight(show, ad):
    """What React does when the markup does not match its data."""
    markup = f'<div><a href="{ad}">Buy</a></div><button>0</button>'
    script = f"root.innerHTML = '{markup}'; root.lastChild.onclick = event => event.target.textContent++"
    tab = show(Reply(f"<!doctype html><body><div id=root>{markup}</div><script>{script}</script>"))
    tab.click("button")
    assert visible_text(tab) == ["1"]


@pytest.mark.parametrize("scheme", ["https", "http"])
def test_a_script_gets_the_original_bytes_even_of_the_open_page(show, scheme):
    page = b"<!doctype html><body><img src=//ads.example/a.png>"
    tab = show(Reply(page, headers={"Cache-Control": "max-age=600", "ETag": '"1"'}), f"{scheme}://news.example/")
    integrity = "sha256-" + base64.b64encode(hashlib.sha256(page).digest()).decode()
    assert tab.evaluate("integrity => fetch('/', {integrity}).then(got => got.text())", integrity) == page.decode()


@pytest.mark.parametrize(
    ("charset", "text", "in_header"),
    [
        ("windows-1251", "Новости", True),
        ("windows-1251", "Новости", False),
        ("gbk", "新闻", False),
        ("shift_jis", "ソース表", False),
        ("iso-2022-jp", "漆黒", False),
        ("utf-16", "Новости", False),
    ],
)
def test_the_same_text_is_on_screen_in_any_encoding(show, charset, text, in_header):
    meta = "" if in_header else f"<meta charset={charset}>"
    page = f"<!doctype html>{meta}<p>{text}<script src=//ads.example/a></script>"
    tab = show(Reply(page.encode(charset), content_type=f"text/html; charset={charset}" if in_header else "text/html"))
    assert visible_text(tab) == [text]


@pytest.mark.parametrize(
    ("page", "mode"),
    [("<!doctype html><p>story", "CSS1Compat"), ("<p>story", "BackCompat"), ("story", "BackCompat")],
)
def test_the_rendering_mode_is_the_page_s_own(show, page, mode):
    tab = show(Reply(page))
    assert (tab.evaluate("document.compatMode"), visible_text(tab)) == (mode, ["story"])


def test_a_meta_refresh_still_leads_on(show):
    tab = show(lambda request: Reply("<meta http-equiv=refresh content='0;url=/b'>" if request.path == "/" else "<p>b"))
    tab.wait_for_url(URL + "b")
    assert visible_text(tab) == ["b"]


def test_an_ad_that_a_script_asks_for_is_refused(show, browsing):
    browsing[0].hosts["ads.example"] = lambda request: Reply("window.ad = 1", content_type="text/javascript")
    tab = show(Reply("<!doctype html><p>story"))
    load = """new Promise(done => document.body.append(Object.assign(document.createElement('script'),
        {src: 'https://ads.example/a.js', onload: () => done('loaded'), onerror: () => done('refused')})))"""
    assert tab.evaluate(load) == "refused"
    assert "ads.example" not in browsing[0].connects


def test_the_user_can_go_on_to_a_blocked_address(show, browsing):
    tab = show(Reply("<h1>The offer</h1>"), URL + "adx/5")
    tab.get_by_role("link", name="Continue anyway").click()
    tab.get_by_role("heading", name="The offer").wait_for()
    assert tab.url == URL + "adx/5"
