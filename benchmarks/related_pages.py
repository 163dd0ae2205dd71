"""P@10 of `adprune related` on Wikispeedia: the share of ten slots that have a topic in common with the query."""

from benchmarks import wikispeedia

NAVIGATION_LINKS = 15


def main() -> None:
    pages, topics = wikispeedia.pages()
    bare = [{"url": page["url"], "links": [{"url": link["url"]} for link in page["links"]]} for page in pages]
    titled = [page | {"text": ""} for page in pages]
    menu = [{"url": f"https://wiki.example/menu/{n}", "text": f"Menu {n}"} for n in range(NAVIGATION_LINKS)]
    for name, given in (("links alone", bare), ("links and titles", titled), ("with text", pages)):
        for navigation in ([], menu):
            with wikispeedia.scratch() as install:
                install.run("import", "pages", records=(p | {"links": navigation + p["links"]} for p in given))
                for method in ("default", "paper", "paper-mdl") if given is bare else ("default",):
                    questions = ({"urls": [url]} for url in topics)
                    answers = install.run("related", "--method", method, "--file", records=questions)
                    hits = sum(
                        bool(own & topics.get(page["url"], set()))
                        for own, answer in zip(topics.values(), answers, strict=True)
                        for page in answer["related"]
                    )
                    label = f"{name}{', navigation added' if navigation else ''}, {method}"
                    print(f"{label:50} {hits / len(topics) / 10:.3f}", flush=True)


if __name__ == "__main__":
    main()
