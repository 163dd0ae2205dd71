"""The assistant's speed on a made-up web of a million pages and 20 million links, and ten years of visits.

    python -m benchmarks.assistant_scale DATA_FOLDER KEPT_FOLDER

Building takes a quarter of an hour and 3 GB, so it is kept in the second folder for the next run.
The calls are those of the bar and the dashboard, each opening the stores anew.
"""

import gzip
import json
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from itertools import batched
from pathlib import Path
from random import Random
from statistics import median, quantiles

from benchmarks import wikispeedia
from heuristics.hops import Response
from heuristics.page_items import parse_page
from storage.database import keeping_open
from storage.graph import GRAPH
from storage.history import HISTORY
from storage.pages import Link, Page
from webwatcher import history
from webwatcher.advice import advise
from webwatcher.daily import picks
from webwatcher.related import related_pages
from webwatcher.tours import Tour

PAGES = 1_000_000
VISITS = 1_000_000
A_HOST = 500
_SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"]


def word(number: int) -> str:
    return "".join(_SYLLABLES[number // 70**place % 70] for place in range(3))


def url(number: int) -> str:
    return f"https://site{number // A_HOST}.example/{word(number % 7)}/{number}"


def zipf(random: Random, count: int) -> int:
    return int(count ** random.random()) - 1


def title(number: int) -> str:
    return f"{word(1000 + number // 100)} {word(number * 7919 % 50_000)} {word(number % 97)}"


def page(number: int, links: int = 20) -> Page:
    """Links go to the host's menu, to neighbours on the same subject, and to pages popular everywhere."""
    random = Random(number)
    targets = dict.fromkeys(number // A_HOST * A_HOST + item for item in range(3))
    targets.pop(number, None)
    while len(targets) < links:
        nearby = number // 100 * 100 + random.randrange(100)
        targets[nearby if random.random() < 0.5 else zipf(random, PAGES) * 7919 % PAGES] = None
        targets.pop(number, None)
    words = [word(zipf(random, 50_000)) for _ in range(20)] + [word(1000 + number // 100 + n) for n in range(5)]
    return Page(url(number), title(number), "", " ".join(words), [Link(url(to), title(to)) for to in targets])


def real_pages() -> Iterator[Page]:
    folder = wikispeedia.data_folder() / "pages"
    for entry in map(json.loads, (folder / "index.jsonl").read_text().splitlines()):
        body = gzip.decompress((folder / entry["file"]).read_bytes())
        yield parse_page(Response(entry["url"], 200, {}, body)).for_assistant()._replace(text="")


def measure[T](name: str, call: Callable[[T], object], cases: Iterable[T]) -> None:
    walls, cpus = [], []
    for case in list(cases):
        wall, cpu = time.perf_counter(), time.process_time()
        call(case)
        walls.append(1000 * (time.perf_counter() - wall))
        cpus.append(1000 * (time.process_time() - cpu))
    figures = (f"median {median(ms):5.1f} ms, p95 {quantiles(ms, n=20)[-1]:5.1f} ms" for ms in (walls, cpus))
    print(f"{name:48} {'; of CPU: '.join(figures)}", flush=True)


def build(install: wikispeedia.Scratch) -> None:
    pages = (page(number) for number in range(PAGES))
    install.run("import", "pages", records=(p._asdict() | {"links": [to._asdict() for to in p.links]} for p in pages))
    print(f"Imported in {install.cpu_seconds:.0f} s of CPU", flush=True)
    random, now = Random(0), time.time()
    for batch in batched(range(VISITS), 10_000):
        visited = [(zipf(random, PAGES) * 31 % PAGES, now - (VISITS - n) * 315) for n in batch]
        history.record_visits(install.home, [history.Visit(Page(url(n), title(n)), "", when) for n, when in visited])
    install.run("related", url(0))


def main() -> None:
    install = wikispeedia.Scratch(Path(sys.argv[2]))
    home, random = install.home, Random(1)
    if not history.history_status(home).visits:
        build(install)
    with GRAPH.path(home).open("rb") as file:  # into the system's cache, so that the disk is not what is timed
        while file.read(1 << 24):
            pass
    anywhere = [random.randrange(PAGES) for _ in range(300)]
    popular = [rank * 7919 % PAGES for rank in range(300)]
    for name, numbers in (("any page", anywhere), ("the most linked pages", popular)):
        measure(f"Related pages, {name}", lambda number: related_pages(home, [url(number)]), numbers)
    for links in (64, 300):
        goals = [(title(random.randrange(PAGES)).rpartition(" ")[0], page(n, links)) for n in anywhere]
        goals[::3] = [(word(zipf(random, 5000)), shown) for _, shown in goals[::3]]
        measure(
            f"Advice, {links} links",
            lambda case: advise(home, Tour(0, "anything", case[0], (), 0), case[1]),
            goals,
        )
    measure("Recent visits", lambda _: history.recent_visits(home), range(30))
    measure("Search of visits", lambda n: history.recent_visits(home, title(n)[: 2 + n % 18]), anywhere)
    measure("Most visited sites", lambda _: history.most_visited_sites(home), range(30))
    measure("The Daily You's picks", lambda _: picks(home), range(30))

    with wikispeedia.scratch() as new, keeping_open(new.home, (HISTORY, GRAPH), print):
        pages = list(real_pages())
        visits = [history.Visit(page, "", time.time()) for page in pages]
        measure(
            "Recording ten real pages",
            lambda some: history.record_visits(new.home, some),
            batched(visits, 10),
        )
    with wikispeedia.scratch() as new, keeping_open(new.home, (HISTORY, GRAPH), print):

        def view(visit: history.Visit) -> None:
            history.record_visits(new.home, [visit])
            related_pages(new.home, [visit.page.url], visit.page)

        measure("Recording a real page, and its related pages", view, visits)
        tour = Tour(0, "anything", "climate change", (), 0)
        measure("Advice on a real page", lambda page: advise(new.home, tour, page), pages)


if __name__ == "__main__":
    main()
