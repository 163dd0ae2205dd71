"""The proxy opens no door to the local network."""

import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from learner.reach import Reach, reach_of
from proxy.local_network import Admission, LocalNetwork
from proxy.request_kinds import kind_of
from tests.browser import chromium
from tests.install import Install
from tests.running_proxy import NAVIGATION, RunningProxy, subrequest
from training_jobs.mock_web import MockWeb, Reply

BROWSER = {"User-Agent": "Mozilla/5.0"}


@pytest.mark.parametrize(
    ("hosts", "reach"),
    [
        ("127.0.0.9 0.0.0.0 [::1] :: ::ffff:127.0.0.1 localhost. app.localhost", Reach.LOOPBACK),
        (
            "10.0.0.1 172.16.0.1 192.168.1.1 169.254.0.1 100.64.0.1 fd00::1 fe80::1 nas printer.local",
            Reach.LOCAL,
        ),
        ("8.8.8.8 2606:4700::1 news.example localhost.example", Reach.PUBLIC),
    ],
)
def test_reach(hosts, reach):
    assert {reach_of(host) for host in hosts.split()} == {reach}


def test_a_name_that_is_rebound_after_serving_a_public_page_is_refused():
    network = LocalNetwork()
    network.note_public_page("evil.example")
    for headers in (
        {"referer": "http://evil.example/"},
        {"sec-fetch-dest": "document", "sec-fetch-site": "none"},
    ):
        assert network.admit("evil.example", "GET", "/", kind_of(headers, "/"), headers) is Admission.REFUSE


class Router(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.seen.append(self.path)
        self.send_response(200)
        self.send_header("Content-Type", "text/html")
        self.end_headers()
        self.wfile.write(b"<h1>Router</h1><img src=/logo.png referrerpolicy=no-referrer><img src=/chart.png>")

    do_POST = do_GET

    def log_message(self, *arguments):
        pass


@pytest.fixture(scope="module")
def resolving(tmp_path_factory):
    folder = tmp_path_factory.mktemp("resolving")
    with ThreadingHTTPServer(("127.0.0.1", 0), Router) as router, MockWeb(folder) as unused:
        router.seen = []
        threading.Thread(target=router.serve_forever, daemon=True).start()
        install = Install(folder / "home", unused, upstream_proxy=None, bar=False)
        with RunningProxy(install, [sys.executable, "-P", Path(__file__).with_name("with_fake_names.py")]) as proxy:
            yield proxy, router
        router.shutdown()


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost", "innocent.example", "2130706433"])
@pytest.mark.parametrize(
    ("method", "headers"),
    [
        ("GET", subrequest("image")),
        ("GET", subrequest("iframe")),
        ("GET", {"Sec-Fetch-Dest": "image", "Sec-Fetch-Site": "cross-site"}),
        ("GET", {"Referer": "http://news.example/"}),
        ("GET", BROWSER),
        ("GET", {"Origin": "https://news.example", "Upgrade": "websocket"}),
        ("POST", {"Origin": "null"}),
        ("POST", subrequest("document")),
    ],
)
def test_a_public_page_cannot_reach_a_local_address(resolving, host, method, headers):
    proxy, router = resolving
    router.seen.clear()
    connection, _ = proxy.connect(host, router.server_port)
    lines = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
    connection.sendall(f"{method} / HTTP/1.1\r\nHost: {host}\r\n{lines}\r\n".encode())
    assert connection.recv(4096).startswith(b"HTTP/1.1 403")
    assert router.seen == []


def test_the_user_s_own_navigation_works_and_so_does_that_page(resolving):
    proxy, router = resolving
    url = f"http://nas.example:{router.server_port}/"
    assert "Router" in proxy.get(url, NAVIGATION | BROWSER).text
    assert "Router" in proxy.get(url + "a.js", BROWSER | {"Referer": url}).text
    assert proxy.get(url + "a.js", subrequest("script")).status_code == 403


def test_the_proxy_does_not_connect_to_itself(resolving):
    proxy, _ = resolving
    assert proxy.get(f"http://loop.example:{proxy.port}/").status_code == 421


def test_in_chromium_a_hidden_frame_is_refused_and_a_tab_is_not(install, web, proxy, tmp_path):
    """Over plain HTTP the two send the same headers."""
    web.hosts["router.lan"] = lambda request: Reply("<h1>Router</h1><img src=/logo referrerpolicy=no-referrer>")
    web.hosts["news.example"] = lambda request: Reply(
        "<meta name=referrer content=no-referrer><iframe src=http://router.lan/reset></iframe>"
        "<img src=http://router.lan/reboot><script>fetch('http://router.lan/x',{method:'POST',mode:'no-cors'})</script>"
    )
    with chromium(proxy.url, proxy.ca_file, tmp_path) as browser:
        page = browser.new_page()
        page.goto("http://news.example/", wait_until="networkidle")
        assert not [request for request in web.requests if request.host == "router.lan"]
        page.goto("http://router.lan/#status")
        page.get_by_role("heading", name="Router").wait_for()
        page.wait_for_load_state()
    assert {"/", "/logo"} <= {request.path for request in web.requests if request.host == "router.lan"}
