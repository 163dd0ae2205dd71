"""Each row of the table. A workload returns its figures by name, and checks what it was sent."""

import gzip
import http.client
import re
import statistics
import subprocess
import threading
import time
from collections import Counter
from collections.abc import Callable
from contextlib import closing
from itertools import batched
from urllib.parse import urlencode

from benchmarks.peers.origins import DOWNLOAD_BYTES, Origins
from benchmarks.peers.proxies import Lab, Running
from benchmarks.peers.traffic import Replayed
from tests.running_proxy import NAVIGATION, subrequest

type Figures = dict[str, float]

BROWSER = {
    "User-Agent": "Mozilla/5.0 (X11; Linux x86_64) Chrome/140.0",
    "Accept-Encoding": "gzip, deflate, br",
    "Connection": "keep-alive",
}
ASSETS = 5000
TURNS = 20


def _get(connection: http.client.HTTPConnection, target: str, headers: dict[str, str]) -> tuple[int, bytes]:
    connection.request("GET", target, headers=BROWSER | headers)
    response = connection.getresponse()
    body = response.read()
    return response.status, gzip.decompress(body) if response.getheader("Content-Encoding") == "gzip" else body


def _local_asset(origins: Origins) -> dict[str, str]:
    return subrequest("image", f"https://localhost:{origins.secure}/") | {"Sec-Fetch-Site": "same-origin"}


def _open_bar(bar: http.client.HTTPConnection, page: str) -> None:
    """The two requests that a browser makes for the bar, in which the proxy finds the related pages."""
    _, frame = _get(bar, f"/bar/frame?{urlencode({'page': page, 'served': page})}", subrequest("iframe", page))
    if token := re.search(rb'data-token="(.+?)"', frame):
        form = {"Origin": "https://adprune.internal", "Content-Type": "application/x-www-form-urlencoded"}
        bar.request("POST", "/bar/frame/view", b"token=" + token[1], form)
        assert b'"strip"' in bar.getresponse().read()
    assert token


def _cpu_in_turns(proxies: list[Running], count: int, ask: Callable[[Running, int], None]) -> Figures:
    """Each proxy's milliseconds for one question. They take short turns, because a shared machine's speed drifts."""
    before = [proxy.cpu_seconds() for proxy in proxies]
    for turn in batched(range(count), count // TURNS):
        for proxy in proxies:
            for number in turn:
                ask(proxy, number)
    return {
        proxy.name: (proxy.cpu_seconds() - start) / count * 1000 for proxy, start in zip(proxies, before, strict=True)
    }


def pages(proxies: list[Running], origins: Origins) -> dict[str, Figures]:
    """Each pass uses new URLs, so that the history has to store every page."""

    def milliseconds(name: str, count: int, secure: bool = True, draws_bar: bool = False) -> Figures:
        origin = f"https://localhost:{origins.secure}" if secure else f"http://localhost:{origins.plain}"
        connections = {proxy.name: proxy.connection("localhost", origins.secure, secure) for proxy in proxies}
        bar = next((proxy.connection("adprune.internal", 443) for proxy in proxies if proxy.name == "adprune"), None)

        def ask(proxy: Running, page: int) -> None:
            path = f"/pages/{name}/{page}.html"
            status, body = _get(connections[proxy.name], path if secure else origin + path, NAVIGATION)
            assert status == 200 and len(body) > 500, (status, path)
            if bar and draws_bar and proxy.name == "adprune":
                _open_bar(bar, origin + path)

        return _cpu_in_turns(proxies, count, ask)

    milliseconds("warm", TURNS, draws_bar=True)
    return {
        "CPU per real page, TLS, with the bar drawn (ms)": milliseconds("bar", origins.page_count, draws_bar=True),
        "CPU per real page, plain (ms)": milliseconds("plain", origins.page_count, secure=False),
        "CPU per real page, TLS (ms)": milliseconds("tls", origins.page_count),
    }


def _first_byte(connection: http.client.HTTPConnection) -> float:
    with closing(connection):
        times = []
        for _ in range(6):
            start = time.perf_counter()
            connection.request("GET", "/slow.html", headers=BROWSER | NAVIGATION)
            response = connection.getresponse()
            assert response.read(1)
            times.append(time.perf_counter() - start)
            response.read()
    return statistics.median(times[1:]) * 1000


def first_byte(proxy: Running, origins: Origins) -> Figures:
    direct = _first_byte(http.client.HTTPConnection("127.0.0.1", origins.slow))
    return {
        "First body byte at 10 Mbit/s, added (ms)": _first_byte(proxy.connection("localhost", origins.secure)) - direct
    }


def download(proxy: Running, origins: Origins) -> Figures:
    figures = {}
    for name, flag in (("HTTP/1.1", "--http1.1"), ("HTTP/2", "--http2")):
        command = [
            "curl",
            "-sSf",
            flag,
            "-o",
            "/dev/null",
            "-w",
            "%{size_download} %{speed_download} %{http_version}",
        ]
        command += ["--cacert", str(proxy.ca_file), "--noproxy", "", "-x", f"127.0.0.1:{proxy.port}"]
        command.append(f"https://localhost:{origins.secure}/files/large.bin")
        runs = [subprocess.check_output(command, text=True).split() for _ in range(3)]
        assert all(int(size) == DOWNLOAD_BYTES for size, _, _ in runs)
        if name.endswith(runs[0][2]):  # Privoxy has no HTTP/2
            figures[f"Download over {name} (MB/s)"] = statistics.median(float(rate) for _, rate, _ in runs) / 1e6
    return figures


def assets(proxies: list[Running], origins: Origins) -> dict[str, Figures]:
    connections = {proxy.name: proxy.connection("localhost", origins.secure) for proxy in proxies}

    def ask(proxy: Running, number: int) -> None:
        assert len(_get(connections[proxy.name], f"/files/small.png?{number}", _local_asset(origins))[1]) == 2048

    return {"CPU per small asset (ms)": _cpu_in_turns(proxies, ASSETS, ask)}


def replay(proxies: list[Running], loads: dict[str, list[Replayed]], ad_hosts: set[str]) -> dict[str, Figures]:
    """Twice: Privoxy keeps each host's certificate on disk, so its first visit costs it far more than later ones."""
    outcomes: dict[str, Counter[tuple[bool, bool]]] = {proxy.name: Counter() for proxy in proxies}

    def load(proxy: Running, number: int) -> None:
        page, requests = list(loads.items())[number]
        connections = {host: proxy.connection(host, 443) for host in (page, *(each.host for each in requests))}
        assert _get(connections[page], "/", NAVIGATION)[0] == 200
        refused = set()
        for host, path, destination in requests:
            try:
                headers = subrequest(destination, f"https://{page}/")
                status = 403 if host in refused else _get(connections[host], path, headers)[0]
            except OSError:
                refused.add(host)
                status = 403
            outcomes[proxy.name][host in ad_hosts, status == 200] += 1
        for connection in connections.values():
            connection.close()

    figures = {
        f"CPU per page load, {visit} visit (ms)": _cpu_in_turns(proxies, len(loads), load)
        for visit in ("first", "repeat")
    }
    for name, seen in outcomes.items():
        assert name == "mitmdump" or not seen[True, True], "an ad got through"
        assert seen[False, True] > 0.9 * (seen[False, True] + seen[False, False]), seen
    return figures


def _p99_during(proxy: Running, origins: Origins, work: Callable[[], object]) -> float:
    worker = threading.Thread(target=work)
    times = []
    with closing(proxy.connection("localhost", origins.secure)) as connection:
        _get(connection, "/files/small.png", _local_asset(origins))
        worker.start()
        while worker.is_alive():
            start = time.perf_counter()
            _get(connection, "/files/small.png", _local_asset(origins))
            times.append(time.perf_counter() - start)
            time.sleep(0.005)
    return statistics.quantiles(times, n=100)[98] * 1000


def latency(proxy: Running, origins: Origins, lab: Lab) -> Figures:
    command = [
        "curl",
        "-sSf",
        "--http1.1",
        "--compressed",
        "-H",
        "Accept: text/html",
        "--cacert",
        str(proxy.ca_file),
    ]
    command += ["--noproxy", "", "-x", f"127.0.0.1:{proxy.port}"]
    command += [f"https://localhost:{origins.secure}/pages/r[1-15]/large.html"]

    def run(arguments: list[str]) -> Callable[[], object]:
        return lambda: subprocess.run(arguments, env=lab.environment, stdout=subprocess.DEVNULL, check=True)

    figures = {"Small request's p99 beside a 10 MB page (ms)": _p99_during(proxy, origins, run(command))}
    if proxy.name == "adprune":
        training = run(lab.adprune("model", "retrain"))
        figures["Small request's p99 during training (ms)"] = _p99_during(proxy, origins, training)
    return figures


def commands(lab: Lab) -> Figures:
    def seconds(*arguments: str) -> float:
        start = time.perf_counter()
        subprocess.run(lab.adprune(*arguments), env=lab.environment, capture_output=True, check=True)
        return time.perf_counter() - start

    check = ("check", "https://cdn.example/a.js", "--page", "https://site1.example/")
    return {
        "`check` (s)": statistics.median(seconds(*check) for _ in range(7)),
        "`--help` (s)": statistics.median(seconds("--help") for _ in range(7)),
    }
