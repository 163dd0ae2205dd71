"""Requests for ads."""

import html
import re

import httpx
import pytest

from tests.running_proxy import NAVIGATION, RunningProxy, eventually, subrequest
from training_jobs.mock_web import Reply


@pytest.mark.parametrize("scheme", ["http", "https"])
@pytest.mark.parametrize("destination", ["script", "image", "empty", "iframe"])
def test_an_ad_request_is_refused_and_its_host_is_never_dialled(serve, scheme, destination):
    proxy = serve(Reply("ad"), "ads.example")
    assert proxy.get(f"{scheme}://ads.example/a", subrequest(destination)).status_code == 403
    assert proxy.install.web.requests == proxy.install.web.connects == []


def test_the_host_header_has_no_say(serve):
    proxy = serve(Reply("ad"), "ads.example")
    assert proxy.get("http://ads.example/a", subrequest("script") | {"Host": "news.example"}).status_code == 403


def test_a_list_s_exception_gets_through(serve):
    assert serve(Reply("ok"), "ads.example").get("https://ads.example/needed.js", subrequest("script")).text == "ok"


def test_a_large_upload_to_an_ad_host_is_cut_off(serve):
    proxy = serve(Reply("ad"), "ads.example")
    with pytest.raises(httpx.TransportError):
        proxy.client().post("https://ads.example/a", content=b"x" * 5_000_000, headers=subrequest("empty"))
    assert proxy.install.web.requests == []


def test_a_navigation_gets_the_reason_and_a_way_on(install, web):
    web.hosts["ads.example"] = lambda request: Reply(f"<p>Offer {request.path}")
    install.configure(bar=False)
    install.run("block", "ads.example")
    with RunningProxy(install) as proxy:
        notice = proxy.get("https://ads.example/go?to='\"><b>")
        assert "Your rule: block ads.example" in notice.text
        assert "<b>" not in notice.text
        assert "frame-ancestors 'none'" in notice.headers["content-security-policy"]
        assert proxy.get("https://ads.example/go?adprune-continue=00", follow_redirects=True).status_code == 403
        onward = html.unescape(re.search(r'href="([^"]+)"', notice.text)[1])
        assert proxy.get(onward, follow_redirects=True).text == "<p>Offer /go?to=%27%22%3E%3Cb%3E"
        assert proxy.get("https://ads.example/a.js", subrequest("script", "https://ads.example/")).status_code == 200
        assert proxy.get("https://ads.example/a.js", subrequest("script")).status_code == 403


def test_rules_and_the_pause_take_effect_in_a_running_proxy(install, web, proxy):
    web.hosts["ads.example"] = lambda request: Reply("ad")

    def becomes(status):
        eventually(lambda: proxy.get("https://ads.example/a/b.js", subrequest("script")).status_code == status, 2)

    for command, status in [
        (["block", "ads.example"], 403),
        (["allow", "https://ads.example/a/"], 200),
        (["rules", "remove", "ads.example/a/"], 403),
        (["allow", "www.news.example"], 200),
        (["rules", "remove", "news.example"], 403),
        (["pause"], 200),
        (["pause", "0"], 403),
    ]:
        install.run(*command)
        becomes(status)
    assert install.json("rules", "list") == [{"target": "ads.example", "scope": "site", "action": "block"}]


def test_an_ad_frame_works_inside_on_a_site_that_is_allowed(install, web):
    web.hosts["ads.example"] = lambda request: Reply("ad")
    install.run("block", "ads.example")
    install.run("allow", "news.example")
    with RunningProxy(install) as proxy:
        assert proxy.get("https://ads.example/frame", NAVIGATION | subrequest("iframe")).status_code == 200
        assert proxy.get("https://ads.example/a.png", subrequest("image", "https://ads.example/")).status_code == 200


def test_a_page_that_sends_no_referrer_is_still_known(install, web, tmp_path):
    web.hosts["news.example"] = lambda request: Reply("<p>Story", headers={"Referrer-Policy": "same-origin"})
    web.hosts["ads.example"] = lambda request: Reply("ad")
    (tmp_path / "list.txt").write_text("||ads.example^$third-party")
    install.configure(lists=[str(tmp_path / "list.txt")])
    install.run("allow", "news.example")
    with RunningProxy(install) as proxy:

        def status(relation):
            headers = {"Sec-Fetch-Dest": "script", "Sec-Fetch-Site": relation}
            return proxy.get("https://ads.example/a.js", headers).status_code

        assert (status("cross-site"), status("same-origin")) == (403, 200)
        proxy.get("https://news.example/")
        assert status("cross-site") == 200
