"""How often `adprune seek` reaches a goal within 50 fetches, against breadth-first search.

Wikispeedia is served as a mock site, and nothing is imported beforehand.
"""

from html import escape
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks import wikispeedia
from training_jobs.mock_web import MockWeb, Reply, Request

BUDGET = 50
GOALS = 100


def breadth_first(pages: dict[str, dict], start: str) -> list[str]:
    queue = [start]
    for url in queue:
        if len(queue) >= BUDGET:
            break
        queue += [link["url"] for link in pages[url]["links"] if link["url"] not in queue]
    return queue[:BUDGET]


def main() -> None:
    pages = {page["url"]: page for page in wikispeedia.pages()[0]}
    by_title = {page["title"]: url for url, page in pages.items()}
    starts = {t["goal"]: t["clicks"][0][0] for t in wikispeedia.tours()[1] if t["clicks"] and t["goal"] in by_title}
    tasks = list(starts.items())[:GOALS]

    def serve(request: Request) -> Reply:
        if not (page := pages.get(request.url)):
            return Reply(status=404)
        links = "".join(f'<li><a href="{escape(to["url"])}">{escape(to["text"])}</a>' for to in page["links"])
        return Reply(f"<title>{escape(page['title'])}</title><main><p>{escape(page['text'])}<ul>{links}</ul></main>")

    reached = first = 0
    with TemporaryDirectory() as folder, MockWeb(Path(folder), {"wiki.example": serve}) as web:
        settings = f'upstream_proxy = "{web.url}"\nupstream_ca = "{web.ca_file}"\n[crawl]\ndelay = 0'
        with wikispeedia.scratch(settings) as install:
            for goal, start in tasks:
                web.requests.clear()
                lines = install.run("seek", start, "--goal", goal, "--pages", BUDGET)
                fetched = [request.url for request in web.requests if request.path != "/robots.txt"]
                reached += by_title[goal] in fetched[:BUDGET]
                first += next(line["url"] for line in lines if line["event"] == "result") == by_title[goal]
    blind = sum(by_title[goal] in breadth_first(pages, start) for goal, start in tasks)
    print(f"Of {len(tasks)} goals, seek reached {reached} and listed {first} first; breadth-first reached {blind}.")
    print(f"A search took {install.cpu_seconds / len(tasks):.1f} s of CPU.")


if __name__ == "__main__":
    main()
