"""Browsing goes on, whatever happens to the files or to one connection."""

import itertools
import sys
import time

import psutil
import pytest

from storage.labels import Label, add_labels
from tests.running_proxy import NAVIGATION, RunningProxy, eventually, subrequest
from training_jobs.mock_web import Reply
from training_jobs.retrain import retrain
from webwatcher.history import recent_visits

URL = "https://news.example/"


def teach(install, folder):
    labels = [Label(f"{URL}{folder}/{n}", URL, "image", "ad", "redirect") for n in range(8)]
    add_labels(install.home, labels + [Label(f"{URL}world/{n}", URL, "image", "ok", "redirect") for n in range(40)])
    retrain(install.home, install.settings)


def blocks(proxy, folder):
    return proxy.get(f"{URL}{folder}/99", subrequest("image")).status_code == 403


def test_a_new_model_is_taken_up_and_a_damaged_one_is_not(install, web, proxy):
    web.hosts["news.example"] = lambda request: Reply("<p>Story")
    assert not blocks(proxy, "adx")
    teach(install, "adx")
    eventually(lambda: blocks(proxy, "adx"), seconds=3)
    current = install.home.data / "models" / "current.model"
    current.write_bytes(current.read_bytes()[:-20])
    eventually(lambda: "damaged" in proxy.errors)
    assert blocks(proxy, "adx")
    teach(install, "promo")
    eventually(lambda: blocks(proxy, "promo"), seconds=3)


@pytest.mark.skipif(sys.platform != "linux", reason="it limits the file size of a running process")
def test_a_full_disk_stops_the_history_and_nothing_else(install, web):
    web.hosts["news.example"] = lambda request: Reply("<p>Story<img src=/adx/1>")
    teach(install, "adx")
    with RunningProxy(install) as proxy:
        process = psutil.Process(proxy.process.pid)
        process.rlimit(psutil.RLIMIT_FSIZE, (2000, psutil.RLIM_INFINITY))
        assert proxy.get(URL + "lost").text.startswith("<p>Story<s")
        eventually(lambda: "Browsing goes on" in proxy.errors)
        assert blocks(proxy, "adx")
        process.rlimit(psutil.RLIMIT_FSIZE, (psutil.RLIM_INFINITY, psutil.RLIM_INFINITY))
        proxy.get(URL + "kept")
    assert recent_visits(install.home)[0].url == URL + "kept"


def test_an_endless_page_and_a_dripping_server_leave_room_for_others(serve):
    def drip():
        for _ in range(600):
            yield b"<p>."
            time.sleep(0.1)

    serve(
        lambda request: Reply(itertools.repeat(b"<p>" + b"words " * 500 + b"<a href=/a>a</a>", 200_000)),
        "endless.example",
    )
    serve(lambda request: Reply(drip()), "drip.example")
    proxy = serve(Reply("ok"))
    with (
        proxy.client().stream("GET", "https://drip.example/", headers=NAVIGATION),
        proxy.client().stream("GET", "https://endless.example/", headers=NAVIGATION) as endless,
    ):
        chunks, received = endless.iter_raw(), 0
        while received < 50_000_000:
            received += len(next(chunks))
        assert proxy.get(URL).text == "ok"
        assert psutil.Process(proxy.process.pid).memory_info().rss < 200_000_000
