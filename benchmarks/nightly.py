"""`adprune nightly` on mock sites with 50 ms of latency and the default delay.

python -m benchmarks.nightly [SITES]
"""

import resource
import sys
import tempfile
import time
from collections import defaultdict
from itertools import pairwise
from pathlib import Path

from storage.reports import latest_report
from tests.install import Install
from training_jobs.mock_sites import MockSites
from training_jobs.mock_web import MockWeb

LATENCY = 0.05


class SlowWeb(MockWeb):
    def __init__(self, folder, hosts):
        self.arrivals = defaultdict(list)
        super().__init__(folder, {host: self._slowed(respond) for host, respond in hosts.items()}, record=False)

    def _slowed(self, respond):
        def slowed(request):
            self.arrivals[request.host].append(time.monotonic())
            time.sleep(LATENCY)
            return respond(request)

        return slowed

    def time(self, install, *arguments):
        """Run a command and print its cost. The mock web's own is not counted, but it shares the cores."""
        self.arrivals.clear()
        before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.monotonic()
        done = install.run(*arguments)
        seconds, after = time.monotonic() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
        cpu = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
        megabytes = after.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
        gap = min(b - a for times in self.arrivals.values() for a, b in pairwise(times))
        print(
            f"adprune {' '.join(arguments)}: {seconds:.0f} s, {cpu:.0f} s of CPU, {megabytes:.0f} MB at most; "
            f"{sum(map(len, self.arrivals.values())):,} requests, at least {gap:.2f} s apart on each host"
        )
        return done


def main(count):
    world = MockSites(count)
    with tempfile.TemporaryDirectory() as folder, SlowWeb(Path(folder), world.hosts) as web:
        sites = [site.url for site in world.sites]
        install = Install(Path(folder) / "home", web, sites=sites, crawl=None, starter=None)
        web.time(install, "nightly")
        report = latest_report(install.home)
        print(f"{report.sites:,} sites, {report.pages:,} pages, labels {report.labels}")
        print(f"{len(report.held_back)} held back; failures: {report.failures or 'none'}; skips: {report.skips}")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] and sys.argv[1].isdigit() else 1000)
