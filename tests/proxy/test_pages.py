"""Which responses are rewritten, and how they arrive."""

import gzip
import threading
import zlib

import brotli
import httpx
import pytest
import zstandard

from tests.running_proxy import NAVIGATION, RunningProxy, eventually, subrequest
from training_jobs.mock_web import Reply

URL = "https://news.example/"
STORY = b"<!doctype html>\r\n<body><p>The story \xe2\x80\x94 \xff of the day</p>" + b"<p>More</p>" * 40_000
PAGE = STORY + b"<script src=//ads.example/a.js></script>"


def raw_deflate(data):
    packer = zlib.compressobj(wbits=-15)
    return packer.compress(data) + packer.flush()


def in_pieces(data, size=1000):
    return (data[start : start + size] for start in range(0, len(data), size))


CODINGS = {
    "identity": bytes,
    "gzip": gzip.compress,
    "GZIP": lambda data: gzip.compress(data[:99]) + gzip.compress(data[99:]) + b"\0\0",
    "deflate": zlib.compress,
    "Deflate": raw_deflate,
    "br": lambda data: brotli.compress(data, quality=4),
    "zstd": lambda data: zstandard.compress(data[:99]) + zstandard.compress(data[99:]),
}


@pytest.mark.parametrize("http2", [False, True])
@pytest.mark.parametrize("coding", CODINGS)
def test_a_page_loses_its_ad_in_every_coding(serve, coding, http2):
    packed = CODINGS[coding](PAGE)
    proxy = serve(lambda request: Reply(in_pieces(packed) if http2 else packed, headers={"Content-Encoding": coding}))
    response = proxy.get(URL, http2=http2)
    assert response.http_version == ("HTTP/2" if http2 else "HTTP/1.1")
    assert response.content == STORY


def test_plain_http_is_filtered_too(serve):
    headers = {name: value for name, value in NAVIGATION.items() if not name.startswith("Sec-")}
    assert serve(Reply(PAGE)).get("http://news.example/", headers).content == STORY


@pytest.mark.parametrize("coding", ["gzip, br", "compress", "dcb"])
def test_a_stacked_or_unknown_coding_is_passed_on(serve, coding):
    with (
        serve(Reply(PAGE, headers={"Content-Encoding": coding})).client().stream("GET", URL, headers=NAVIGATION) as got
    ):
        assert (got.headers["content-encoding"], b"".join(got.iter_raw())) == (coding, PAGE)


def cut_off():
    yield STORY
    raise ConnectionError


@pytest.mark.parametrize("http2", [False, True])
@pytest.mark.parametrize(
    "reply",
    [
        *(
            lambda request, coding=coding: Reply(CODINGS[coding](PAGE)[:-12], headers={"Content-Encoding": coding})
            for coding in ("gzip", "br", "zstd")
        ),
        lambda request: Reply(PAGE, headers={"Content-Encoding": "gzip"}),
        lambda request: Reply(cut_off()),
        lambda request: Reply(cut_off(), headers={"Content-Length": str(len(PAGE))}),
    ],
)
def test_a_cut_body_never_looks_complete(serve, reply, http2):
    with pytest.raises(httpx.TransportError):
        serve(reply).get(URL, http2=http2)


@pytest.mark.parametrize(
    ("reply", "headers"),
    [
        (Reply(PAGE), subrequest("empty")),
        (Reply(PAGE), {"Accept": "*/*", "Referer": URL}),
        (Reply(PAGE), {"Accept": "text/html, application/xhtml+xml", "Referer": URL}),
        (Reply(PAGE), {"Accept": "text/html, */*; q=0.01", "X-Requested-With": "XMLHttpRequest"}),
        (Reply(PAGE, 403), NAVIGATION),
        (Reply(PAGE, 206, {"Content-Range": f"bytes 0-{len(PAGE) - 1}/9999999"}), NAVIGATION),
        (Reply(PAGE, headers={"Content-Disposition": "attachment"}), NAVIGATION),
        (Reply(PAGE, content_type="application/xhtml+xml"), NAVIGATION),
        (Reply(PAGE, content_type="text/plain"), NAVIGATION),
        (Reply(PAGE, content_type="text/html; charset=UTF-16LE"), NAVIGATION),
        (Reply(PAGE, content_type=None), NAVIGATION),
    ],
)
def test_only_a_document_that_a_browser_will_show_is_rewritten(serve, reply, headers):
    response = serve(reply).get(URL, headers)
    assert (response.status_code, response.content) == (reply.status, PAGE)
    assert response.headers["content-length"] == str(len(PAGE))


def test_a_sensitive_site_is_untouched_over_plain_http_too(serve):
    assert serve(Reply(PAGE), "www.irs.gov").get("http://www.irs.gov/").content == PAGE


@pytest.mark.parametrize("content_type", ["text/html", "text/event-stream"])
@pytest.mark.parametrize("http2", [False, True])
def test_the_first_message_of_an_endless_response_arrives_at_once(serve, content_type, http2):
    seen = threading.Event()

    def endless():
        yield b"<p>first"
        seen.wait(60)

    client = serve(lambda request: Reply(endless(), content_type=content_type)).client(http2=http2)
    with client.stream("GET", URL, headers=NAVIGATION) as response:
        assert next(response.iter_raw()) == b"<p>first"
    seen.set()


def test_the_cache_follows_the_verdicts(install, web):
    page = "<body><img src=//pictures.example/a.png>"
    web.hosts["news.example"] = lambda request: (
        Reply(status=304) if request.headers["If-None-Match"] == '"v1"' else Reply(page, headers={"ETag": '"v1"'})
    )
    install.configure(bar=False)
    with RunningProxy(install) as proxy:
        first = proxy.get(URL)
        assert "no-cache" in first.headers["cache-control"]
        reload = {"If-None-Match": first.headers["etag"]}
        renewed = proxy.get(URL, NAVIGATION | reload)
        assert (renewed.status_code, renewed.headers["etag"]) == (304, first.headers["etag"])
        assert proxy.get(URL, subrequest("empty") | reload).text == page
        install.run("block", "pictures.example")
        eventually(lambda: proxy.get(URL, NAVIGATION | reload).text == "<body>", seconds=2)
