import json
import socket

import pytest

from storage.labels import read_labels
from training_jobs import render
from training_jobs.mock_web import Reply, redirect
from training_jobs.train import train


def script(code):
    return Reply(code, content_type="text/javascript")


def inserting(html):
    return script(f"setTimeout(() => document.body.insertAdjacentHTML('beforeend', {json.dumps(html)}), 50)")


def serve(web, host, routes):
    web.hosts[host] = lambda request: routes.get(request.path, Reply(status=404))


def labels(install, with_browser=True):
    install.configure(crawl={"delay": 0, "pages": 1, "render": with_browser})
    report = train(install.home, install.settings, ["http://news.example/"])
    assert report.failures == {}
    return {label.url: label.label for label in read_labels(install.home)}


def test_sees_the_ads_that_scripts_insert(install, web):
    tags = ("https://net.example/t.js", "https://talk.example/t.js")
    serve(
        web,
        "news.example",
        {"/": Reply("<body>" + "".join(f'<script src="{tag}"></script>' for tag in tags))},
    )
    banner = '<a href="https://count.example/k/1"><img src="https://art.example/1.png"></a>'
    serve(web, "net.example", {"/t.js": inserting(banner)})
    serve(web, "talk.example", {"/t.js": inserting('<a href="https://talk.example/">Discuss</a>')})
    serve(web, "count.example", {"/k/1": redirect("https://shop.example/")})
    assert labels(install, with_browser=False) == dict.fromkeys(tags, "unknown")
    assert labels(install) == {
        "https://net.example/t.js": "ad",
        "https://count.example/k/1": "ad",
        "https://art.example/1.png": "ad",
        "https://talk.example/t.js": "ok",
        "https://talk.example/": "ok",
    }
    assert not {"shop.example", "art.example"} & set(web.connects)


def test_the_crawlers_rules_hold_for_everything_that_the_browser_loads(install, web):
    with socket.create_server(("127.0.0.1", 0)) as private, socket.socket(type=socket.SOCK_DGRAM) as stun:
        stun.bind(("127.0.0.1", 0))
        local = f"127.0.0.1:{private.getsockname()[1]}"
        html = f"""<link rel=preconnect href="http://{local}"><link rel=prefetch href="http://{local}/p">
            <script src="http://{local}/s.js"></script><iframe src="/hop"></iframe><iframe src="/moves"></iframe>
            <script src="/closed/s.js"></script><script>
            document.cookie = 'id=1'; fetch('/allowed'); fetch('/logout'); fetch('/post', {{method: 'POST'}});
            new WebSocket('ws://{local}/'); new Worker('/worker.js'); navigator.sendBeacon('/beacon');
            const peer = new RTCPeerConnection({{iceServers: [{{urls: 'stun:127.0.0.1:{stun.getsockname()[1]}'}}]}});
            peer.createDataChannel(''); peer.setLocalDescription(); open('/popup');
            if (1) setTimeout(() => location = '/away', 300)</script>"""
        routes = {
            "/": Reply(html),
            "/robots.txt": Reply("User-agent: *\nDisallow: /closed/"),
            "/hop": redirect(f"http://{local}/"),
            "/moves": Reply("<script>setTimeout(() => { location = '/clicked' })</script>"),
            "/worker.js": script(f"fetch('http://{local}/w')"),
        }
        serve(web, "news.example", routes)
        labels(install)
        for listener, receive in ((private, private.accept), (stun, lambda: stun.recv(1))):
            listener.setblocking(False)
            with pytest.raises(BlockingIOError):
                receive()
    assert {request.path for request in web.requests} == {*routes, "/allowed"}
    assert not any("Cookie" in request.headers for request in web.requests)


def test_a_page_that_hangs_the_browser_is_read_as_served(install, web, monkeypatch):
    monkeypatch.setattr(render, "READING_SECONDS", 1)
    serve(web, "news.example", {"/": Reply('<script>for (;;);</script><a rel=sponsored href="/k/1">x</a>')})
    assert labels(install) == {"http://news.example/k/1": "ad"}
