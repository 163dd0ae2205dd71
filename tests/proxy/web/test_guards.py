"""Who gets in: signing in, the set-up page, and what everybody else is refused."""

import os
import re
import shutil
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx
import pytest
from playwright.sync_api import expect

from proxy.setup.sign_in import TICKET_SECONDS, issue_ticket
from proxy.state import ProxyState
from proxy.web.app import create_app
from storage.rules import read_rules
from tests.running_proxy import eventually
from training_jobs.mock_web import Reply

OURS = "https://adprune.internal"
PUBLIC = {"/", "/adprune.crt", "/proxy.pac", "/setup/check/x", "/static/x"}


@pytest.fixture(scope="module")
def plain_browser(browser, tmp_path_factory):
    """It has no proxy, no trust in the CA, and no DNS."""
    plain = browser.browser_type.launch(
        executable_path=shutil.which("chromium"),
        env={**os.environ, "HOME": str(tmp_path_factory.mktemp("plain"))},
        args=["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"],
    )
    yield plain
    plain.close()


@pytest.fixture(scope="module")
def app(running):
    return create_app(ProxyState(running.install.home, running.install.settings))


def routes(app):
    for rule in app.url_map.iter_rules():
        yield "POST" if "POST" in rule.methods else "GET", re.sub("<.*?>", "x", rule.rule), rule.endpoint


def signed_in_client(running):
    client = running.client()
    assert client.get(issue_ticket(running.install.home, OURS).link).status_code == 200
    return client


def run_dashboard_command(install, folder):
    """Returns what the default browser was started on, and what was printed."""
    (program := folder / "default-browser").write_text(f'#!/bin/sh\necho "$@" > {folder}/arguments\n')
    program.chmod(0o755)
    install.environment["BROWSER"] = str(program)
    printed = install.run("dashboard").stdout
    return (folder / "arguments").read_text().strip(), printed


def test_every_page_of_the_owner_s_needs_the_token(running, app):
    stranger = running.client(headers={"Origin": OURS, "Cookie": "__Host-adprune=guess"})
    owned = [(method, path) for method, path, endpoint in routes(app) if endpoint.startswith("owner.")]
    assert len(owned) > 30
    for method, path in owned:
        answer = stranger.request(method, OURS + path)
        assert answer.status_code == 403 and "adprune dashboard" in answer.text, path
    assert stranger.post(f"{OURS}/stop?ticket=guess").status_code == 403


def test_a_guest_gets_the_set_up_page_and_nothing_else_even_with_the_token(running, app):
    client, home = app.test_client(), running.install.home
    client.environ_base |= {
        "adprune.is_guest": False,
        "adprune.proxy_address": "192.0.2.10",
        "HTTP_ORIGIN": OURS,
    }
    client.get(issue_ticket(home, OURS).link)
    assert client.get(f"{OURS}/history").status_code == 200
    client.environ_base["adprune.is_guest"] = True
    allowed = {path for method, path, _ in routes(app) if client.open(OURS + path, method=method).status_code != 403}
    assert allowed == PUBLIC
    assert "PROXY 192.0.2.10:" in client.get(f"{OURS}/proxy.pac").text
    assert "/dashboard" not in client.get(OURS).text


def test_changes_need_post_our_origin_and_our_host(running):
    client, home = signed_in_client(running), running.install.home
    assert client.get(f"{OURS}/pause").status_code == 405
    for origin in (None, "null", "https://news.example", "http://adprune.internal", running.url):
        assert client.post(f"{OURS}/pause", headers={"Origin": origin} if origin else {}).status_code == 403
    assert client.get(f"{OURS}/history", headers={"Host": "rebound.example"}).status_code == 421
    assert read_rules(home)[1] == 0
    assert client.post(f"{OURS}/pause", headers={"Origin": OURS}).status_code == 303
    assert read_rules(home)[1] > 0
    client.post(f"{OURS}/resume", headers={"Origin": OURS})


def test_a_ticket_works_once_for_a_while_and_never_in_the_clear(running):
    home, client = running.install.home, running.client()
    once, late = issue_ticket(home, OURS), issue_ticket(home, OURS)
    assert once.page.stat().st_mode & 0o077 == 0
    os.utime(late.page, (0, late.page.stat().st_mtime - TICKET_SECONDS - 1))
    clear = issue_ticket(home, "http://adprune.internal")
    statuses = [client.get(ticket.link).status_code for ticket in (once, once, late, clear)]
    assert statuses == [200, 403, 403, 403]


def test_a_visited_page_cannot_frame_read_post_to_or_open_the_dashboard(running, owner, page):
    running.install.web.hosts["nosy.example"] = lambda request: Reply(
        f'<iframe src="{OURS}/"></iframe><a href="{OURS}/history">Go</a>'
        f'<form method=post action="{OURS}/pause" target=_blank><button>Post</button></form>'
    )
    page.goto("https://nosy.example/")
    assert page.query_selector("iframe").content_frame().url.startswith("chrome-error:")
    read = f"fetch('{OURS}/history', {{credentials: 'include'}}).then(() => 'read', () => 'refused')"
    assert page.evaluate(read) == "refused"
    with owner.expect_page() as posted:
        page.click("button")
    expect(posted.value.locator("main")).to_contain_text("only from adprune's own pages")
    page.click("a")
    expect(page.locator("h1")).to_have_text("Open the dashboard?")
    page.get_by_role("link", name="Open the dashboard").click()
    expect(page.locator("h1")).to_have_text("History")


def test_the_command_signs_in_a_browser_with_no_proxy_and_other_ports_learn_nothing(running, plain_browser, tmp_path):
    page = plain_browser.new_page()
    page.goto(f"{running.url}/dashboard")
    expect(page.locator("pre")).to_have_text("adprune dashboard")
    argument, _ = run_dashboard_command(running.install, tmp_path)
    assert argument.startswith("file://") and "ticket" not in argument
    page.goto(argument)
    expect(page.locator("h1")).to_have_text("Overview")
    page.get_by_role("button", name="Pause for ten minutes").click()
    page.get_by_role("button", name="Resume now").click()
    expect(page.get_by_role("status")).to_have_text("Filtering is on again.")
    page.get_by_role("link", name="The bar").click()
    expect(page.locator("h1")).to_contain_text("bar")
    page.goto(f"{running.url}/history")
    expect(page.locator("h1")).to_have_text("History")

    heard = []

    class Neighbour(BaseHTTPRequestHandler):
        def do_GET(self):
            heard.append(self.headers)
            self.send_error(404)

    with ThreadingHTTPServer(("127.0.0.1", 0), Neighbour) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        with page.expect_navigation():
            page.evaluate(f"location = 'http://127.0.0.1:{server.server_port}/'")
        server.shutdown()
    assert "Cookie" not in heard[0] and "Referer" not in heard[0]


def test_the_printed_link_signs_a_proxied_browser_in_where_the_bar_leads(running, browser, tmp_path):
    page = browser.new_page()
    page.goto(run_dashboard_command(running.install, tmp_path)[1].split()[-1])
    page.wait_for_url(f"{OURS}/dashboard")
    expect(page.locator("h1")).to_have_text("Overview")


def test_the_set_up_page_says_what_is_missing(running, plain_browser, page, dashboard):
    unset = plain_browser.new_page()
    unset.goto(running.url)
    expect(unset.get_by_role("heading", name="does not use adprune yet")).to_be_visible()
    direct = running.client(proxy=None)
    assert direct.get(f"{running.url}/adprune.crt").content == running.ca_file.read_bytes()
    pac = direct.get(f"{running.url}/proxy.pac").text
    assert unset.evaluate(f"({pac})('https://a.example/', 'a.example')").startswith(f"PROXY 127.0.0.1:{running.port}")

    untrusting = plain_browser.new_page(proxy={"server": running.url})
    with untrusting.expect_response("http://adprune.internal/setup/check/*"):
        untrusting.goto(issue_ticket(running.install.home, running.url, "https://news.example/").link)
    expect(untrusting.get_by_role("heading", name="the certificate is missing")).to_be_visible()

    page.goto("http://adprune.internal/")
    expect(page.get_by_role("heading", name="It works.")).to_be_visible()


def test_a_client_that_lacks_the_ca_is_shown_until_the_check_passes(running, page, dashboard):
    for number in range(3):
        with pytest.raises(httpx.ConnectError):
            running.get(f"https://pinned{number}.example/", verify=True, http2=True)
    eventually(lambda: "does not trust" in dashboard("/dashboard").inner_text("main"))
    expect(dashboard("/tunnels").locator("main")).to_contain_text("pinned2.example")
    expect(dashboard("/").get_by_role("heading", name="It works.")).to_be_visible()
    expect(dashboard("/dashboard").locator("main")).not_to_contain_text("does not trust")
