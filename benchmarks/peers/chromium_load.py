"""How long Chromium takes to load an ad-heavy page from a mock web with a real network's delays."""

import statistics
import time
from pathlib import Path

from benchmarks.peers.proxies import Lab
from tests.browser import chromium
from training_jobs.mock_web import MockWeb, Reply, Request

ROUND_TRIP_SECONDS = 0.04
AUCTION_SECONDS = 0.15
AD_HOSTS = [f"{role}{number}.example" for role in ("exchange", "bidder", "creative") for number in range(4)]

_PAGE = (
    "<!doctype html><title>Story</title><link rel=stylesheet href=//static.example/site.css>"
    "<script src=//static.example/site.js></script>"
    + "".join(f"<script async src=//exchange{number}.example/tag.js></script>" for number in range(4))
    + "<body>"
    + "".join(f"<p>{'Words of the story. ' * 60}<img src=//static.example/{number}.svg>" for number in range(20))
)
_PICTURE = Reply('<svg xmlns="http://www.w3.org/2000/svg" width="300" height="200"/>', content_type="image/svg+xml")


def _respond(request: Request) -> Reply:
    """Each of four ad tags loads a bidder's script, which holds an auction and adds a frame with pictures."""
    time.sleep(ROUND_TRIP_SECONDS)
    number = request.host.partition(".")[0][-1]
    if request.path.endswith(".svg"):
        return _PICTURE
    if request.host.startswith("creative"):
        return Reply("<img src=/1.svg><img src=/2.svg>")
    if request.host.startswith(("exchange", "bidder")):
        is_bidder = request.host.startswith("bidder")
        time.sleep(AUCTION_SECONDS * is_bidder)
        tag, source = (
            ("iframe", f"creative{number}.example/") if is_bidder else ("script", f"bidder{number}.example/b.js")
        )
        script = f"document.documentElement.append(Object.assign(document.createElement('{tag}'),{{src:'//{source}'}}))"
        return Reply(script, content_type="text/javascript")
    if request.host == "static.example":
        return Reply("", content_type="text/css" if request.path.endswith(".css") else "text/javascript")
    return Reply(_PAGE)


class _DistantWeb(MockWeb):
    def tls_for(self, host: str):  # type: ignore[no-untyped-def]
        time.sleep(2 * ROUND_TRIP_SECONDS)  # TCP's handshake and TLS's
        return super().tls_for(host)


def _load_time(proxy_url: str, ca_file: Path, folder: Path) -> float:
    times = []
    with chromium(proxy_url, ca_file, folder) as browser:
        for _ in range(8):
            with browser.new_context() as context:
                tab = context.new_page()
                tab.goto("https://story.example/")
                assert tab.evaluate("[...document.images].filter(image => image.naturalWidth).length") == 20
                times.append(tab.evaluate("performance.getEntriesByType('navigation')[0].loadEventStart"))
    return float(statistics.median(times[1:]))


def load_times(lab: Lab, names: list[str]) -> dict[str, float]:
    with _DistantWeb(lab.folder, dict.fromkeys(["story.example", "static.example", *AD_HOSTS], _respond)) as web:
        times = {"no proxy": _load_time(web.url, web.ca_file, lab.folder / "direct")}
        for name in names:
            with lab.run(name, web.ca_file, web.server_port, AD_HOSTS) as proxy:
                times[name] = _load_time(f"http://127.0.0.1:{proxy.port}", proxy.ca_file, lab.folder / name)
    return times
