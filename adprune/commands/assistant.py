"""`related`, `advise` and `seek`, and importing and exporting pages and tours."""

import signal
from contextlib import suppress
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from adprune.app import JsonFlag, app, configured, export_app, import_app, note, say, say_json
from storage.errors import UserError

if TYPE_CHECKING:
    from webwatcher.addresses import IsAd

MAX_SEEK_PAGES = 1000
_UNKNOWN = "is not known yet. Visit it through the proxy, run `adprune train` on its site, or import it."

Source = Annotated[Path, typer.Argument(help="JSON Lines, gzipped or not; - is standard input.")]
Destination = Annotated[Path, typer.Argument(help="Gzipped if it ends in .gz; - is standard output.")]
Kind = Annotated[str, typer.Option(help="paper, person, product or anything.")]


class Method(StrEnum):
    DEFAULT = "default"
    PAPER = "paper"
    PAPER_MDL = "paper-mdl"


def ad_check() -> "IsAd":
    from proxy.verdict import Judge

    return Judge.load(*configured(), warn=note).is_ad


@app.command()
def related(
    urls: Annotated[list[str] | None, typer.Argument(metavar="[URL]...", show_default=False)] = None,
    method: Annotated[
        Method, typer.Option(help="paper is mutual information alone; paper-mdl adds its frequency prior.")
    ] = Method.DEFAULT,
    file: Annotated[Path | None, typer.Option(help='JSON Lines of {"urls": [...]}; - is standard input.')] = None,
    json: JsonFlag = False,
) -> None:
    """List the ten pages most related to these."""
    from webwatcher.exchange import read_checked
    from webwatcher.graph import reading
    from webwatcher.mutual_information import related_by_paper
    from webwatcher.questions import related_question
    from webwatcher.related import find_related

    if bool(urls) == bool(file):
        raise UserError("Give one or more URLs, or --file with one question a line.")
    is_ad = ad_check()
    with reading(configured()[0]) as db:
        for asked in read_checked(file, related_question) if file else [related_question({"urls": urls})]:
            if method is Method.DEFAULT:
                pages = find_related(db, asked, is_ad=is_ad)
            else:
                pages = related_by_paper(db, asked, is_ad, prior=method is Method.PAPER_MDL)
            if json:
                say_json({"related": [page._asdict() for page in pages]})
                continue
            if file:
                say(f"Related to {' '.join(asked)}:")
            for page in pages:
                say(f"{page.score:.3f}  {page.url}  {page.title}".rstrip())
            if not pages:
                note("No related pages are known yet. They come from browsing, `adprune train` and imports.")


@app.command()
def advise(
    url: Annotated[str | None, typer.Argument(show_default=False)] = None,
    goal: Annotated[str | None, typer.Option(help="What you are looking for, in a few words.")] = None,
    kind: Kind = "anything",
    file: Annotated[
        Path | None, typer.Option(help='JSON Lines of {"page", "goal", "visited"}; - is standard input.')
    ] = None,
    json: JsonFlag = False,
) -> None:
    """Rank a known page's links for a goal."""
    if bool(file) == bool(url) or bool(url) == (goal is None):
        raise UserError("Give a URL and --goal WORDS, or --file with one question a line.")
    from webwatcher.advice import Adviser
    from webwatcher.exchange import read_checked
    from webwatcher.graph import page_at, reading
    from webwatcher.questions import advice_question
    from webwatcher.ranker import load_ranker
    from webwatcher.retraining import retrain_if_stale

    home, _ = configured()
    retrain_if_stale(home)
    record = {"page": url, "goal": goal, "kind": kind}
    with reading(home) as db:
        adviser = Adviser(db, load_ranker(home), ad_check())
        for question in read_checked(file, advice_question) if file else [advice_question(record)]:
            page = page_at(db, question.page)
            if page is None:
                note(f"{question.page} {_UNKNOWN}")
            links, eyes, elsewhere = adviser.advise(page, *question[1:]) if page else ([], [], [])
            if json:
                say_json({"links": [{"url": link.url, "confidence": link.confidence} for link in links]})
                continue
            if file:
                say(f"On {question.page}, for {question.goal.keywords}:")
            for link in links:
                say(f"{link.confidence:6.1%} {'*' if link in eyes else ' '} {link.url}  {link.title}".rstrip())
            for other in elsewhere:
                say(f"Not linked here: {other.url}  {other.title}".rstrip())


@app.command()
def seek(
    url: Annotated[str, typer.Argument(help="The page to start from.")],
    goal: Annotated[str, typer.Option(help="What you are looking for, in a few words.")],
    kind: Kind = "anything",
    pages: Annotated[int, typer.Option(min=1, max=MAX_SEEK_PAGES, help="The most pages to fetch.")] = 50,
    json: JsonFlag = False,
) -> None:
    """Follow the most promising links for you, and list the best pages found. Ctrl-C stops early."""
    finds = []
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        from training_jobs.seek import run_seek
        from webwatcher.tours import stated_goal

        for find in run_seek(*configured(), url, stated_goal(goal, kind), pages, ad_check()):
            finds.append(find)
            if json:
                say_json({"event": "progress", "fetched": len(finds), "budget": pages, "url": find.url})
                print(end="", flush=True)
            else:
                note(f"{len(finds)}/{pages}  {find.url}")
    for find in sorted(finds, key=lambda find: -find.score)[:10]:
        if json:
            say_json({"event": "result", **find._asdict()})
        else:
            say(f"{find.score:.2f}  {find.title or find.url}")
            say(f"      {' > '.join(find.path)}")


@import_app.command("pages")
def import_pages(file: Source, json: JsonFlag = False) -> None:
    """Add pages to the link graph: {"url", "title", "text", "links": [{"url", "text"}]}."""
    from webwatcher import exchange
    from webwatcher.addresses import MAX_LINKS
    from webwatcher.graph import MAX_TEXT_CHARACTERS
    from webwatcher.retraining import retrain

    home, _ = configured()
    done = exchange.import_pages(home, file)
    retrain(home)
    if done.skipped:
        note(f"Left out {done.skipped:,} whose address holds a secret or is too long.")
    if done.trimmed:
        note(f"Cut {done.trimmed:,} to {MAX_LINKS:,} links and {MAX_TEXT_CHARACTERS:,} characters of text.")
    _report("imported", done.stored, "page", json)


@import_app.command("tours")
def import_tours(file: Source, json: JsonFlag = False) -> None:
    """Learn from tours: {"goal", "clicks": [[from, to]], "found"}. An empty goal is plain browsing."""
    from webwatcher import exchange
    from webwatcher.daily import built_at
    from webwatcher.interests import build_daily
    from webwatcher.retraining import retrain

    home, settings = configured()
    done = exchange.import_tours(home, file)
    retrain(home)
    if built_at(home):
        build_daily(home, settings, ad_check())
    if done.skipped:
        note(f"Left out {done.skipped:,} that had been imported before.")
    _report("imported", done.stored, "tour", json)


@export_app.command("pages")
def export_pages(file: Destination, json: JsonFlag = False) -> None:
    """Write out every known page, as `import pages` reads them."""
    from webwatcher import exchange

    _report("exported", exchange.export_pages(configured()[0], file), "page", json and str(file) != "-")


@export_app.command("tours")
def export_tours(file: Destination, json: JsonFlag = False) -> None:
    """Write out your tours and plain browsing, as `import tours` reads them."""
    from webwatcher import exchange

    _report("exported", exchange.export_tours(configured()[0], file), "tour", json and str(file) != "-")


def _report(verb: str, count: int, noun: str, json: bool) -> None:
    if json:
        say_json({verb: count})
    else:
        note(f"{verb.capitalize()} {count:,} {noun}{'s' * (count != 1)}.")
