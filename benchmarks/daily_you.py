"""AUC of `adprune daily` on NASA's visits: a client's later pages against the site's other unread pages.

Each client with ten pages or more gets a new install, which learns from the first half of their pages alone.
The log does not say which links a client saw, so two cases are measured: none, and every page of the site.
"""

from collections import defaultdict
from statistics import mean

from benchmarks import wikispeedia

INDEX = "http://nasa.example/every-page"


def auc(order: list[str], wanted: set[str], others: set[str]) -> float:
    ranks = defaultdict(lambda: len(order), {url: rank for rank, url in enumerate(order)})
    return mean((ranks[a] < ranks[b]) + (ranks[a] == ranks[b]) / 2 for a in wanted for b in others)


def main() -> None:
    clients = defaultdict(dict)
    for visit in sorted(wikispeedia.records("visits.jsonl.gz"), key=lambda visit: visit["time"]):
        clients[visit["client"]][visit["url"]] = None
    # Scrambled, so that the order on the index says nothing.
    site = sorted({url for pages in clients.values() for url in pages}, key=lambda url: hash(tuple(url.encode())))
    histories = [list(pages) for pages in clients.values() if len(pages) >= 10]
    for case, source in (("none", "http://nasa.example/elsewhere"), ("every page", INDEX)):
        scores = []
        for pages in histories:
            earlier, later = pages[: len(pages) // 2], pages[len(pages) // 2 :]
            with wikispeedia.scratch() as install:
                install.run("import", "pages", records=[{"url": INDEX, "links": [{"url": url} for url in site]}])
                install.run("import", "tours", records=[{"goal": "", "clicks": [[source, url] for url in earlier]}])
                order = [pick["url"] for pick in install.run("daily")]
            scores.append(auc(order, set(later), set(site) - set(pages)))
        print(f"Links passed over: {case}. Mean AUC {mean(scores):.3f} over {len(scores)} clients", flush=True)


if __name__ == "__main__":
    main()
