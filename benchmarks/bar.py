"""The proxy's CPU time for the bar's requests, while the saved pages are browsed one after another.

python -m benchmarks.bar DATA_FOLDER
"""

import re
import sys
import tempfile
from collections import Counter
from pathlib import Path

import psutil

from proxy.bar.stub import STUB_SCRIPT
from tests.install import Install
from tests.real_pages import real_pages
from tests.running_proxy import NAVIGATION, RunningProxy
from training_jobs.mock_web import MockWeb, Reply
from webwatcher.tours import start_tour

BAR = "https://adprune.internal"
SITE = "https://saved.example/"


def browse(proxy, numbers):
    client, process, spent, views = proxy.client(), psutil.Process(proxy.process.pid), Counter(), 0

    def timed(name, method, url, **options):
        before = sum(process.cpu_times()[:2])
        response = client.request(method, url, **options)
        spent[name] += sum(process.cpu_times()[:2]) - before
        return response

    for number in numbers:
        url = f"{SITE}{number}"
        if STUB_SCRIPT not in client.get(url, headers=NAVIGATION).text:
            continue
        views += 1
        framed = {"Sec-Fetch-Dest": "iframe", "Referer": SITE}
        frame = timed("frame", "GET", f"{BAR}/bar/frame", params={"page": url, "served": url}, headers=framed)
        form = {"token": re.search(r'data-token="(.+?)"', frame.text)[1]}
        for name, path, extra in (
            ("strip", "view", {}),
            ("collapsed strip", "view", {"collapsed": ""}),
            ("recount", "count", {}),
        ):
            answer = timed(name, "POST", f"{BAR}/bar/frame/{path}", data=form | extra, headers={"Origin": BAR})
            assert "problem" not in answer.json()
    return ", ".join(f"{name} {1000 * seconds / views:.1f} ms" for name, seconds in spent.items())


def main(data):
    pages = [body for _, body in real_pages(data)]

    def respond(request):
        return Reply(pages[int(request.path[1:])], headers={"Content-Encoding": "gzip"})

    with tempfile.TemporaryDirectory() as folder, MockWeb(Path(folder), {"saved.example": respond}) as web:
        install = Install(Path(folder) / "home", web)
        with RunningProxy(install) as proxy:
            browse(proxy, range(3))
            print("Mean a page view:", browse(proxy, range(3, len(pages))))
            start_tour(install.home, "anything", "space telescope", SITE)
            browse(proxy, range(3))
            print("On a tour:", browse(proxy, range(3, 103)))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
