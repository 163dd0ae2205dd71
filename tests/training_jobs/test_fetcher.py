import socket
import threading
import time
import tracemalloc
import zlib
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from email.utils import formatdate
from functools import partial
from itertools import pairwise, repeat

import pytest

from heuristics.hops import Refused, follow
from training_jobs import fetcher as fetching
from training_jobs.fetcher import DISALLOWED, MAX_PAGE_BYTES, PRIVATE, Fetcher
from training_jobs.manners import MAX_FAILURES_IN_A_ROW, Manners
from training_jobs.mock_web import Reply, redirect

NEWS = "https://news.example"


def serve(web, routes, host="news.example"):
    web.hosts[host] = lambda request: routes.get(request.path, Reply("A page"))


def fetcher_of(install, named=NEWS, **changes):
    return Fetcher(Manners(install.home, replace(install.settings, **changes)), named)


def refusal(fetch, url):
    with pytest.raises(Refused) as caught:
        fetch(url)
    return caught.value.reason


def test_sends_no_cookies_or_credentials_and_says_who_it_is(install, web, tmp_path, monkeypatch):
    (tmp_path / "netrc").write_text("default login me password secret")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    web.hosts["news.example"] = lambda request: Reply(headers={"Set-Cookie": "id=1"})
    with fetcher_of(install) as fetcher:
        fetcher.get(f"{NEWS}/1")
        fetcher.get(f"{NEWS}/2")
        assert refusal(fetcher.get, "https://me:secret@news.example/") == "a link that acts"
    assert [request.path for request in web.requests] == ["/robots.txt", "/1", "/2"]
    for request in web.requests:
        assert request.headers["User-Agent"].startswith("adprune/")
        assert not {"Cookie", "Authorization", "Referer"} & set(request.headers)


@pytest.mark.parametrize(
    ("robots", "reason"),
    [
        (Reply("\ufeffUser-agent: *\nDisallow: /*/click"), DISALLOWED),
        (Reply("User-agent: adprune\nDisallow: /\n\nUser-agent: *\nAllow: /"), DISALLOWED),
        (redirect("https://www.news.example/robots.txt"), DISALLOWED),
        (Reply(status=503), "status 503"),
        (Reply("User-agent: *\nCrawl-delay: 3600"), "the host asked for a pause"),
    ],
)
def test_obeys_robots(install, web, robots, reason):
    serve(web, {"/robots.txt": robots})
    serve(web, {"/robots.txt": Reply("User-agent: *\nDisallow: /")}, "www.news.example")
    with fetcher_of(install) as fetcher:
        assert refusal(fetcher.get, f"{NEWS}/a/click") == reason
    assert {request.path for request in web.requests} == {"/robots.txt"}


def test_a_redirected_robots_file_does_not_load_the_advertiser(install, web):
    web.hosts["news.example"] = lambda request: redirect("https://shop.example/")
    with fetcher_of(install) as fetcher:
        assert follow(f"{NEWS}/1", fetcher.peek).leaves_to == "https://shop.example/"
    assert set(web.connects) == {"news.example"}


@pytest.mark.parametrize("value", ["3600", formatdate(time.time() + 3600, usegmt=True)], ids=["seconds", "date"])
def test_a_long_retry_after_holds_in_the_next_run(install, web, value):
    serve(web, {"/busy": Reply(status=429, headers={"Retry-After": value})})
    with fetcher_of(install) as fetcher:
        fetcher.get(f"{NEWS}/busy")
    with fetcher_of(install) as fetcher:
        assert refusal(fetcher.get, f"{NEWS}/") == "the host asked for a pause"
    assert len(web.requests) == 2


def test_a_short_retry_after_is_waited_out(install, web):
    serve(web, {"/busy": Reply(status=503, headers={"Retry-After": "1"})})
    with fetcher_of(install) as fetcher:
        start = time.monotonic()
        fetcher.get(f"{NEWS}/busy")
        fetcher.get(f"{NEWS}/")
    assert time.monotonic() - start >= 1


def test_the_delay_holds_across_jobs(install, web):
    times = []
    web.hosts["news.example"] = lambda request: times.append(time.monotonic()) or Reply()
    install.configure(crawl={"delay": 0.1})
    manners = Manners(install.home, install.settings)

    def job(number):
        with Fetcher(manners, NEWS) as fetcher:
            fetcher.get(f"{NEWS}/{number}")

    with ThreadPoolExecutor(5) as pool:
        list(pool.map(job, range(5)))
    assert len(times) == 6
    assert min(later - earlier for earlier, later in pairwise(times)) >= 0.1


@pytest.mark.parametrize(
    "url", [f"{NEWS}/logout", f"{NEWS}/verify?token=1", "https://ad.doubleclick.net/clk", f"{NEWS}/aclk?x=1"]
)
def test_no_hop_acts_or_pays(install, web, url):
    serve(web, {"/1": redirect(url)})
    with fetcher_of(install) as fetcher, pytest.raises(Refused):
        follow(f"{NEWS}/1", fetcher.get, may_leave=True)
    assert [request.path for request in web.requests] == ["/robots.txt", "/1"]
    assert set(web.connects) == {"news.example"}


LOCAL = "127.0.0.1 2130706433 0x7f.1 10.0.0.7 100.64.0.1 [::1] [::ffff:10.0.0.7] [fd00::1] [64:ff9b::a00:7] 0.0.0.0"


@pytest.mark.parametrize("host", [*LOCAL.split(), "localhost.", "printer", "nas.local", "adprune.internal"])
def test_behind_a_proxy_private_literals_and_local_names_are_refused(install, web, host):
    serve(web, {"/1": redirect(f"http://{host}/")})
    with fetcher_of(install) as fetcher:
        assert refusal(lambda url: follow(url, fetcher.get, may_leave=True), f"{NEWS}/1") == PRIVATE
    assert {request.host for request in web.requests} == {"news.example"}


@pytest.fixture
def resolver(monkeypatch):
    """Gives out `answers` in turn, and notes where a connection would have gone without making it."""

    class Resolver:
        answers, dialled = [], []

    def look_up(host, port, *arguments, **options):
        return [(socket.AF_INET, socket.SOCK_STREAM, 6, "", (Resolver.answers.pop(0), port))]

    def dial(address, *arguments, **options):
        Resolver.dialled.append(address[0])
        raise ConnectionRefusedError

    monkeypatch.setattr(socket, "getaddrinfo", look_up)
    monkeypatch.setattr("urllib3.util.connection.create_connection", dial)
    return Resolver


@pytest.mark.parametrize("scheme", ["http", "https"])
def test_the_address_is_checked_and_pinned_at_every_request(install, resolver, scheme):
    resolver.answers += ["11.22.33.44", "10.0.0.7"]
    with fetcher_of(install, upstream_proxy=None) as fetcher:
        reasons = [refusal(lambda url: fetcher.download(url, 1, 1), f"{scheme}://other.example/") for _ in "12"]
    assert reasons == ["could not connect", PRIVATE]
    assert resolver.dialled == ["11.22.33.44"]


@pytest.mark.parametrize("name", ["other.example", "wrong.example"])
def test_a_pinned_connection_checks_the_certificate_against_the_name(install, web, resolver, monkeypatch, name):
    def answer():
        with suppress(OSError), web.tls_for(name).wrap_socket(server.accept()[0], server_side=True) as client:
            client.sendall(b"HTTP/1.1 200 OK\r\nConnection: close\r\n\r\n" + client.recv(9999))

    def dial(*arguments, **options):
        client = socket.socket()
        client.connect(server.getsockname())
        return client

    resolver.answers.append("11.22.33.44")
    monkeypatch.setattr("urllib3.util.connection.create_connection", dial)
    with (
        socket.create_server(("127.0.0.1", 0)) as server,
        fetcher_of(install, upstream_proxy=None) as fetcher,
    ):
        threading.Thread(target=answer, daemon=True).start()
        download = partial(fetcher.download, limit=9999, seconds=20)
        if name == "other.example":
            assert b"Host: other.example\r\n" in download("https://other.example/").body
        else:
            assert refusal(download, "https://other.example/") == "no trusted TLS connection"


def test_only_the_named_host_may_be_private(install, web):
    web.hosts[""] = lambda request: Reply("Reached directly")
    with fetcher_of(install, web.url, upstream_proxy=None) as fetcher:
        assert fetcher.get(f"{web.url}/").body == b"Reached directly"
        assert fetcher.obstacle(f"http://localhost:{web.server_port}/") == PRIVATE
    with fetcher_of(install, upstream_proxy=None) as fetcher:
        assert fetcher.obstacle(f"{web.url}/") == PRIVATE
    assert len(web.requests) == 2


def test_certificates_are_verified(install, web):
    serve(web, {})
    with fetcher_of(install, upstream_ca=None) as fetcher:
        assert refusal(fetcher.get, f"{NEWS}/") == "no trusted TLS connection"
    web.tls["news.example"] = web.tls_for("other.example")
    with fetcher_of(install) as fetcher:
        assert refusal(fetcher.get, f"{NEWS}/") == "no trusted TLS connection"
    assert web.requests == []


@pytest.mark.parametrize("status", [200, 302])
@pytest.mark.parametrize("kind", ["inflating", "endless"])
def test_size_is_limited(install, web, kind, status):
    packer = zlib.compressobj(wbits=31)
    start, more = (packer.compress(bytes(1_000_000)) + packer.flush(zlib.Z_FULL_FLUSH) for _ in "12")
    if kind == "inflating":
        reply = Reply(start + more * 1000, status, {"Content-Encoding": "gzip", "Location": "/"})
    else:
        reply = Reply(repeat(bytes(65536)), status, {"Location": "/"})
    serve(web, {"/big": reply})
    with fetcher_of(install) as fetcher:
        tracemalloc.start()
        response = fetcher.get(f"{NEWS}/big")
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    assert (len(response.body), response.complete) == ((MAX_PAGE_BYTES, False) if status == 200 else (0, True))
    assert peak < 5 * MAX_PAGE_BYTES


@pytest.mark.parametrize(
    "opening",
    [
        b"HTTP/1.1 200 OK\r\nX-Header: ",
        b"HTTP/1.1 200 OK\r\nConnection: close\r\n\r\n",
        b"HTTP/1.1 200 OK\r\nContent-Length: 9999\r\n\r\n",
        b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n",
    ],
)
def test_a_dripping_server_is_cut_off(install, opening):
    def drip():
        with suppress(OSError), server.accept()[0] as client:
            client.sendall(opening)
            for _ in range(600):
                client.sendall(b"0")
                time.sleep(0.05)

    with socket.create_server(("127.0.0.1", 0)) as server:
        threading.Thread(target=drip, daemon=True).start()
        url = f"http://127.0.0.1:{server.getsockname()[1]}/"
        start = time.monotonic()
        with fetcher_of(install, url, upstream_proxy=None) as fetcher:
            assert refusal(lambda url: fetcher.download(url, 9999, 0.4), url) == "timed out"
    assert time.monotonic() - start < 10


def test_a_host_that_keeps_dripping_is_left_alone(install, web, monkeypatch):
    def drip():
        while True:
            yield b"."
            time.sleep(0.05)

    monkeypatch.setattr(fetching, "PAGE_SECONDS", 0.3)
    web.hosts["news.example"] = lambda request: Reply("" if request.path == "/robots.txt" else drip())
    with fetcher_of(install) as fetcher:
        reasons = [refusal(fetcher.get, f"{NEWS}/{n}") for n in range(MAX_FAILURES_IN_A_ROW + 1)]
    assert reasons == ["timed out"] * MAX_FAILURES_IN_A_ROW + ["the host stopped answering"]


def test_a_job_has_a_deadline(install, web):
    with Fetcher(Manners(install.home, install.settings), NEWS, seconds=0) as fetcher:
        assert refusal(fetcher.get, f"{NEWS}/") == "the site's time ran out"
