"""Times every dashboard page through a running proxy, with a million log rows and a long history.

python -m benchmarks.dashboard [FOLDER]

The data is made up from a fixed seed. With FOLDER, it is kept there and used again.
"""

import random
import statistics
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import psutil

from proxy.setup.sign_in import issue_ticket
from storage.home import Home
from storage.labels import Label, add_labels
from storage.pages import Page
from storage.verdict_log import LOG, MAX_LOG_ROWS, Entry, add_entries
from storage.watches import save_watch
from tests.install import Install
from tests.running_proxy import RunningProxy
from training_jobs.mock_web import MockWeb, Reply
from webwatcher.history import Visit, record_visits

VISITS = 100_000
SITES = 100
REPEATS = 15
PATHS = (
    *("dashboard", "dashboard?days=90", "log", "log?before=500000", "log?source=rule"),
    *("log?q=example", "log?q=site7.example", "log?q=absent", "log?q=exampl", "log?q=s", "log?q=1"),
    *("log?q=image+script", "log?q=banner&source=learned", "log?q=example+story+image+banner+scri"),
    *("history", "history?q=word12", "history?q=w", "sites", "trees", "trees/site0.example"),
    *("trees/site0.example?node=site0.example", "page?url=https://site0.example/"),
    *("rules", "lists", "tunnels", "reports", "model", "daily", "watches", "marks"),
)


def fill(home: Home) -> None:
    chance, start = random.Random(0), time.time() - 89 * 86400
    for batch in range(0, VISITS, 100):
        visits, entries = [], []
        for number in range(batch, batch + 100):
            when, site = (
                start + 89 * 86400 * number / VISITS,
                f"site{int(chance.paretovariate(0.5)) % 2000}.example",
            )
            words = [f"word{chance.randrange(20_000)}" for _ in range(5)]
            page = f"https://{site}/story/{number}/{'-'.join(words)}"
            visits.append(Visit(Page(page, " ".join(words)), "", when))
            for _ in range(MAX_LOG_ROWS // VISITS):
                host, token = f"net{chance.randrange(500)}.example", f"{chance.getrandbits(48):x}"
                url, type, source, reason = chance.choice(
                    [
                        (
                            f"https://{host}/banner/{token}.png",
                            "image",
                            "list",
                            f"Filter list rule: ||{host}^",
                        ),
                        (
                            f"https://{host}/tag.js?id={token}",
                            "script",
                            "starter",
                            f"{host} is an ad network",
                        ),
                        (
                            f"https://{site}/go/{token}",
                            "link",
                            "learned",
                            f"{site}/go has 40 ad and 0 ok labels",
                        ),
                    ]
                )
                entries.append(Entry(when, site, page, url, type, source, reason))
        record_visits(home, visits)
        add_entries(home, entries, Counter((int(entry.time // 3600), entry.source) for entry in entries))
    for site in (f"https://site{number}.example/" for number in range(SITES)):
        urls = [(f"{site}folder{n % 60}/part{n % 7}/{n}", n % 60 < 9 and n % 7 > 1) for n in range(1000)]
        add_labels(home, [Label(url, site, "link", "ad" if is_ad else "ok", "redirect") for url, is_ad in urls])
    for number in range(1000):
        save_watch(home, f"https://site{number}.example/notices", "", "Notices")


def time_writing(home: Home) -> None:
    entry = Entry(time.time(), "a.example", "https://a.example/story/1", "", "image", "list", "Filter list rule: ||b^")
    began = time.process_time()
    for batch in range(100):
        add_entries(home, [entry._replace(url=f"https://b.example/{batch}/{n}.png") for n in range(100)], Counter())
    print(f"Writing to the full log, 100 rows at a time: {(time.process_time() - began) * 100:.0f} µs of CPU a row")


def measure(folder: Path) -> None:
    links = "".join(f"<a href=/story/{number}>Story {number}</a>" for number in range(3000))
    with MockWeb(folder, {"site0.example": lambda request: Reply(links)}) as web:
        install = Install(folder / "home", web, sites=[f"https://site{n}.example/" for n in range(SITES)])
        if not LOG.path(install.home).exists():
            fill(install.home)
            install.run("model", "retrain")
        print(f"The log is {LOG.path(install.home).stat().st_size / 1e6:.0f} MB.")
        with RunningProxy(install) as proxy:
            proxy.get("https://site0.example/")
            client, process = proxy.client(), psutil.Process(proxy.process.pid)
            client.get(issue_ticket(install.home, "https://adprune.internal").link)
            print(f"{'ms':48} first median  worst    CPU")
            for path in PATHS:
                times, cpu = [], sum(process.cpu_times()[:2])
                for _ in range(REPEATS):
                    began = time.perf_counter()
                    client.get(f"https://adprune.internal/{path}").raise_for_status()
                    times.append(1000 * (time.perf_counter() - began))
                cpu = 1000 * (sum(process.cpu_times()[:2]) - cpu) / REPEATS
                print(f"/{path:47}{times[0]:6.0f} {statistics.median(times):6.0f} {max(times):6.0f} {cpu:6.0f}")
        time_writing(install.home)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        kept = Path(sys.argv[1] if sys.argv[1:] else scratch)
        kept.mkdir(exist_ok=True)
        measure(kept)
