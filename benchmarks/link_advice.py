"""How often the click is in the top three of `adprune advise`, on Wikispeedia tours with unseen goals.

A second argument, from 0 to 4, chooses the fifth of the goals that is held out.
"""

import sys
from statistics import mean

from benchmarks import wikispeedia

TEST_TOURS = 4000


def main() -> None:
    pages, _ = wikispeedia.pages()
    training, test = wikispeedia.tours(int(sys.argv[2]) if len(sys.argv) > 2 else 0)
    questions, clicked = [], []
    for tour in test[:TEST_TOURS]:
        for step, (source, target) in enumerate(tour["clicks"]):
            visited = list(dict.fromkeys(url for click in tour["clicks"][:step] for url in click))
            questions.append({"page": source, "goal": tour["goal"], "visited": visited})
            clicked.append(target)
    with wikispeedia.scratch() as install:
        install.run("import", "pages", records=pages)
        for count in (0, 50, 1000, len(training)):
            install.run("import", "tours", records=training[:count])
            answers = [answer["links"] for answer in install.run("advise", "--file", records=questions)]
            ranks = [[link["url"] for link in links].index(url) for links, url in zip(answers, clicked, strict=True)]
            print(
                f"{count:6} tours: top three {mean(rank < 3 for rank in ranks):.1%} of {len(ranks)} clicks; "
                f"the first link has confidence {mean(links[0]['confidence'] for links in answers):.1%} "
                f"and is clicked {mean(rank == 0 for rank in ranks):.1%} of the time",
                flush=True,
            )
    with wikispeedia.scratch() as install:
        for kind in ("pages", "tours"):
            install.run("import", kind, wikispeedia.data_folder() / "wikispeedia" / f"{kind}.jsonl.gz")
        print(f"All of it imported and trained in {install.seconds:.0f} s ({install.cpu_seconds:.0f} s of CPU)")


if __name__ == "__main__":
    main()
