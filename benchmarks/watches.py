"""`adprune watch check` on a thousand watches over a hundred mock hosts, before and after they change.

python -m benchmarks.watches
"""

import tempfile
from pathlib import Path

from benchmarks.nightly import SlowWeb
from tests.install import Install
from training_jobs.mock_sites import MockSites
from webwatcher.watches import add_watch


def main():
    world = MockSites(100)
    with tempfile.TemporaryDirectory() as folder, SlowWeb(Path(folder), world.hosts) as web:
        install = Install(Path(folder) / "home", web, crawl=None, starter=None)
        for site in world.sites:
            for url in (f"{site.url}notices", f"{site.url}about", *site.pages[-8:]):
                add_watch(install.home, url)
        print(web.time(install, "watch", "check").stderr.strip())
        world.next_day()
        print("Now every page has other ads and navigation, and 100 have other text.")
        print(web.time(install, "watch", "check").stderr.strip())


if __name__ == "__main__":
    main()
