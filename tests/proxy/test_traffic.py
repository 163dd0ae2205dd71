"""Everything that is not a page arrives as it was sent, in flat memory."""

import asyncio
import hashlib
import socket
import ssl
import threading
import time
import zlib

import brotli
import httpx
import psutil
import pytest
import zstandard
from websockets.sync.client import connect

from tests.install import Install
from tests.origin import BLOCK, origin
from tests.running_proxy import NAVIGATION, RunningProxy, eventually, subrequest
from training_jobs.mock_web import MockWeb, Reply

URL = "https://news.example/"
MEMORY_LIMIT = 200_000_000  # the promise is 300 MB, with a full list loaded
both_versions = pytest.mark.parametrize("http2", [False, True])


def resident(proxy):
    return psutil.Process(proxy.process.pid).memory_info().rss


@pytest.fixture(scope="module")
def direct(tmp_path_factory):
    """A proxy with no upstream, and the ports of a real origin."""
    folder = tmp_path_factory.mktemp("direct")
    with origin(folder) as (secure, plain, ca_file), MockWeb(folder) as unused:
        install = Install(folder / "home", unused, upstream_proxy=None, upstream_ca=str(ca_file), bar=False)
        install.run("block", "ads.example")
        with RunningProxy(install) as proxy:
            yield proxy, secure, plain


@both_versions
def test_each_version_is_spoken_end_to_end(direct, http2):
    proxy, port, _ = direct
    assert proxy.get(f"https://localhost:{port}/", http2=http2).text == f"HTTP/{2 if http2 else 1.1} 0"
    assert proxy.get(f"https://localhost:{port}/page", http2=http2).text == "<body><p>Story</p>"


@both_versions
def test_a_large_download_and_upload(direct, http2):
    proxy, port, _ = direct
    client = proxy.client(http2=http2)
    assert client.get(f"https://localhost:{port}/blocks/200").content == BLOCK * 200
    uploaded = client.post(f"https://localhost:{port}/", content=(BLOCK for _ in range(200)))
    assert uploaded.text.split()[1] == str(200 * len(BLOCK))


@both_versions
def test_a_slow_reader_holds_the_origin_back(serve, http2):
    sent = []

    def gigabyte():
        for _ in range(16_000):
            sent.append(1)
            yield BLOCK

    proxy = serve(lambda request: Reply(gigabyte(), content_type="video/mp4") if request.path == "/" else Reply("ok"))
    client = proxy.client(http2=http2)
    with client.stream("GET", URL) as response:
        chunks = response.iter_raw()
        next(chunks)

        def has_stalled():
            before = len(sent)
            time.sleep(0.5)
            return len(sent) == before

        eventually(has_stalled, 60)
        assert len(sent) * len(BLOCK) < 100_000_000
        assert proxy.get(URL + "other").text == "ok"
        stalled_at = len(sent)
        while len(sent) == stalled_at:
            next(chunks)


def test_a_stalled_stream_does_not_block_others_on_its_http2_connection(direct):
    proxy, port, _ = direct
    client = proxy.client(http2=True)
    with client.stream("GET", f"https://localhost:{port}/blocks/16000"):
        time.sleep(1)
        assert client.get(f"https://localhost:{port}/").text == "HTTP/2 0"
        assert resident(proxy) < MEMORY_LIMIT


def bomb(coding):
    """A gigabyte of one letter."""
    megabyte = b"x" * 2**20
    if coding == "gzip":
        return zlib.compress(megabyte * 8, wbits=31) * 128
    if coding == "zstd":
        return zstandard.compress(megabyte * 8) * 128
    packer = brotli.Compressor(quality=2)
    return b"".join(packer.process(megabyte) for _ in range(1024)) + packer.finish()


@pytest.mark.parametrize(("coding", "http2"), [("gzip", False), ("br", True), ("zstd", False)])
def test_a_small_body_that_inflates_to_a_gigabyte(serve, coding, http2):
    packed = bomb(coding)
    serve(Reply("ok"), "other.example")
    proxy = serve(Reply(packed, headers={"Content-Encoding": coding}))
    with proxy.client(http2=http2).stream("GET", URL, headers=NAVIGATION) as response:
        received = 0
        for chunk in response.iter_raw():
            if (received := received + len(chunk)) > 50_000_000:
                assert proxy.get("https://other.example/").text == "ok"
                assert resident(proxy) < MEMORY_LIMIT
                break
    assert received > 50_000_000


@both_versions
@pytest.mark.parametrize(
    ("method", "reply"),
    [
        ("HEAD", Reply("<p>page")),
        ("GET", Reply(status=204)),
        ("GET", Reply(status=304, headers={"ETag": '"a"'})),
        ("GET", Reply(b"\0\1", 206, {"Content-Range": "bytes 5-6/99"}, "video/mp4")),
        (
            "GET",
            Reply(status=302, headers=[("Location", "/b"), ("Set-Cookie", "a=1"), ("Set-Cookie", "b=2")]),
        ),
    ],
)
def test_statuses_and_headers_are_kept(serve, method, reply, http2):
    client = serve(reply).client(http2=http2)
    for _ in range(2):
        response = client.request(method, URL, headers=NAVIGATION)
        assert (response.status_code, response.content) == (
            reply.status,
            b"" if method == "HEAD" else reply.body,
        )
        sent = reply.headers.items() if isinstance(reply.headers, dict) else reply.headers
        assert {(name.lower(), value) for name, value in sent} <= set(response.headers.multi_items())


def test_an_http2_upload_of_unknown_length_reaches_an_http1_origin(serve):
    proxy = serve(lambda request: Reply(hashlib.sha256(request.body).hexdigest()))
    response = proxy.client(http2=True).post(URL, content=(BLOCK for _ in range(50)))
    assert response.text == hashlib.sha256(BLOCK * 50).hexdigest()


def test_http2_requests_share_a_few_connections_to_an_http1_origin(serve):
    proxy = serve(lambda request: Reply(f"{request.path} {request.headers['Cookie']}"))
    headers = [*subrequest("image").items(), ("Cookie", "a=1"), ("Cookie", "b=2")]

    async def fetch_all():
        tls = ssl.create_default_context(cafile=proxy.ca_file)
        async with httpx.AsyncClient(proxy=proxy.url, verify=tls, http2=True, timeout=30) as client:
            await client.get(URL)
            return await asyncio.gather(*(client.get(f"{URL}{n}", headers=headers) for n in range(100)))

    bodies = [response.text for response in asyncio.run(fetch_all())]
    assert bodies == [f"/{n} a=1; b=2" for n in range(100)]
    assert len(proxy.install.web.connects) <= 8


@pytest.mark.parametrize("secure", [False, True])
def test_websocket_echo(direct, secure):
    proxy, secure_port, plain_port = direct
    tunnel, _ = proxy.connect("localhost", secure_port if secure else plain_port)
    tunnel.settimeout(None)
    tls = {"ssl": ssl.create_default_context(cafile=proxy.ca_file)} if secure else {}
    with connect(
        f"wss://localhost:{secure_port}" if secure else f"ws://localhost:{plain_port}", sock=tunnel, **tls
    ) as ws:
        for message in ("hello", BLOCK):
            ws.send(message)
            assert ws.recv(10) == message


def scripted_origin(*conversations):
    """Answers each connection with its list of raw responses. None hangs up on the request instead."""
    listener = socket.create_server(("127.0.0.1", 0))

    def talk():
        with listener:
            for responses in conversations:
                with listener.accept()[0] as connection:
                    for response in responses:
                        connection.recv(65536)
                        if response:
                            connection.sendall(response)

    threading.Thread(target=talk, daemon=True).start()
    return f"http://127.0.0.1:{listener.getsockname()[1]}/"


OK = b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok"


@pytest.mark.parametrize(
    "response",
    [
        b"HTTP/1.1 103 Early Hints\r\nLink: </a.css>; rel=preload\r\n\r\n" + OK,
        b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nok\r\n0\r\nServer-Timing: a\r\n\r\n",
        b"HTTP/1.0 200 OK\r\nContent-Type: text/html\r\n\r\nok",
    ],
    ids=["early hints", "trailers", "HTTP/1.0"],
)
def test_less_usual_responses(direct, response):
    assert direct[0].get(scripted_origin([response])).text == "ok"


def test_a_kept_connection_that_the_origin_has_closed_is_tried_again(direct):
    url, client = scripted_origin([OK, None], [OK]), direct[0].client()
    assert [client.get(url).text for _ in range(2)] == ["ok", "ok"]


def test_one_failed_connection_does_not_fail_the_next_request(serve):
    proxy = serve(Reply("ok"))
    client = proxy.client(http2=True)
    assert client.get("https://late.example/").status_code == 502
    serve(Reply("ok"), "late.example")
    assert client.get("https://late.example/").text == "ok"


def test_endless_request_headers_are_refused(direct):
    with (
        socket.create_connection(("127.0.0.1", direct[0].port), timeout=10) as client,
        pytest.raises(ConnectionError),
    ):
        client.sendall(b"GET http://news.example/ HTTP/1.1\r\nA: " + b"x" * 100_000_000)


def test_an_upload_waits_for_its_connection_outside_the_proxy(direct):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        port = silent.getsockname()[1]
        tunnel, _ = direct[0].connect("localhost", port)
        tls = ssl.create_default_context(cafile=direct[0].ca_file)
        with tls.wrap_socket(tunnel, server_hostname="localhost") as client, pytest.raises(TimeoutError):
            client.settimeout(1)
            client.sendall(b"POST / HTTP/1.1\r\nHost: localhost\r\nContent-Length: 999999999\r\n\r\n")
            for _ in range(1500):
                client.sendall(BLOCK)


def test_the_upstream_proxy_s_password_goes_to_it_alone(install, web):
    web.hosts["news.example"] = lambda request: Reply(str(request.headers["Proxy-Authorization"]))
    install.configure(upstream_proxy=web.url.replace("//", "//me:p%40ss@"), bar=False)
    with RunningProxy(install) as proxy:
        assert proxy.get("http://news.example/").text == "Basic bWU6cEBzcw=="
        assert proxy.get("https://news.example/").text == "None"
