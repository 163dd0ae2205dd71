"""`adprune model` and `adprune evaluate`."""

import time
from collections.abc import Iterator, Mapping
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from adprune.app import JsonFlag, app, configured, note, say, say_json
from storage.errors import UserError

if TYPE_CHECKING:
    from learner.nodes import Node
    from training_jobs.evaluate import Score
    from training_jobs.retrain import RetrainReport

MAX_LISTED = 10

Site = Annotated[str, typer.Argument(help="Such as news.example.", show_default=False)]
AllFlag = Annotated[bool, typer.Option("--all", help="Leave nothing out.")]

model_app = typer.Typer(rich_markup_mode=None)
app.add_typer(model_app, name="model", help="List the model's versions, see what it learned, or roll it back.")


@model_app.callback(invoke_without_command=True)
def model(context: typer.Context, json: JsonFlag = False) -> None:
    if context.invoked_subcommand is None:
        versions(json)


@model_app.command("list")
def versions(json: JsonFlag = False) -> None:
    """List the versions that are kept, newest first."""
    from storage.models import list_versions, read_current

    home, _ = configured()
    read_current(home, note)
    kept = list_versions(home)
    for version in kept:
        if json:
            say_json({**version._asdict(), "in_use": version is kept[0]})
        else:
            when = time.strftime("%Y-%m-%d %H:%M", time.localtime(version.time))
            mark = "in use" if version is kept[0] else ""
            say(f"{version.number:4}  {mark:6}  {when}  {version.labels:9,} labels  {version.note}")
    if not kept:
        note("There is no model yet. `adprune train SITE` or `adprune import labels FILE` makes one.")


@model_app.command()
def changes(
    version: Annotated[int | None, typer.Argument(help="By default, the one in use.")] = None,
    json: JsonFlag = False,
) -> None:
    """Show which subtrees became ads, or stopped being ads, in a version."""
    from learner.comparison import changes
    from learner.model import Model
    from storage.models import read_with_previous

    home, settings = configured()
    number, data, previous = read_with_previous(home, version)
    found = list(changes(Model(previous, False), Model(data, False), settings.threshold))
    for change in found:
        if json:
            say_json(change._asdict())
        else:
            say(f"{'+' if change.is_ad else '-'} {change.subtree}  on {change.site}")
    gained = sum(change.is_ad for change in found)
    note(f"Version {number}: {gained:,} ad subtrees are new (+), and {len(found) - gained:,} are gone (-).")


@model_app.command()
def tree(site: Site, everything: AllFlag = False, json: JsonFlag = False) -> None:
    """Draw what was learned on a site."""
    from learner.model import Model
    from learner.nodes import describe, trails
    from storage.models import read_model

    home, settings = configured()
    model, name = Model(read_model(home, note), False), _site(site)
    shared = model.shared_tree(name)
    forest = model.forest(name) or ({name: shared} if shared else {})
    if not forest:
        raise UserError(f"Nothing has been learned on {name}. `adprune train {name}` learns it.")
    if json:
        for trail in trails(forest):
            node = trail[-1]
            say_json({"subtree": describe(trail), "probability": node.posterior, "ad": node.ad, "ok": node.ok})
        return
    say(f"{'':52} {'P(ad)':>5} {'ad':>7} {'ok':>7}")
    for line in _drawing(forest, settings.threshold, None if everything else MAX_LISTED, ""):
        say(line)


def _drawing(nodes: Mapping[str, "Node"], threshold: float, limit: int | None, indent: str) -> Iterator[str]:
    ordered = sorted(nodes.values(), key=lambda node: (-node.ad, -node.ok))
    for node in ordered[:limit]:
        is_last = node is ordered[-1]
        name = {"//": "(this host)", "#": "(no query)"}.get(node.name, node.name.removeprefix("#"))
        branch = f"{indent}{'└─' if is_last else '├─'} {name}"
        verdict = "  ad" if node.posterior > threshold else ""
        yield f"{branch[:52]:52} {node.posterior:5.2f} {node.ad:7g} {node.ok:7g}{verdict}"
        if node.ad or limit is None:
            children = node.children
            if list(children) == ["//"] and children["//"].is_ad == node.is_ad:
                children = children["//"].children
            yield from _drawing(children, threshold, limit, indent + ("   " if is_last else "│  "))
    if limit and len(ordered) > limit:
        yield f"{indent}└─ and {len(ordered) - limit:,} more (--all shows them)"


def _site(typed: str) -> str:
    from learner.urls import parse_typed_url, site_of

    if (url := parse_typed_url(typed)) is None:
        raise UserError(f"{typed!r} is not a site. Give a name such as news.example.")
    return site_of(url.hostname)


@model_app.command()
def rollback(
    version: Annotated[int | None, typer.Argument(help="By default, the one before.")] = None,
) -> None:
    """Go back to an earlier version."""
    from storage.models import roll_back

    published = roll_back(configured()[0], version)
    say(f"Model version {published.number} is in use: {published.note}.")
    note("The labels are unchanged, so the next training learns them again. `adprune model forget SITE` drops some.")


@model_app.command()
def retrain(
    force: Annotated[bool, typer.Option("--force", help="Publish what the checks would hold back.")] = False,
    json: JsonFlag = False,
) -> None:
    """Rebuild the model from the stored labels."""
    from training_jobs.retrain import retrain

    show_retraining(retrain(*configured(), force), json)


@model_app.command()
def forget(site: Site, json: JsonFlag = False) -> None:
    """Delete the labels seen on a site or pointing to it, and retrain."""
    from storage.labels import forget_site, restore_from_spare
    from training_jobs.retrain import retrain

    home, settings = configured()
    name = _site(site)
    restore_from_spare(home)
    if not (count := forget_site(home, name)):
        raise UserError(f"There are no labels about {name}.")
    note(f"Labels deleted: {count:,}.")
    show_retraining(retrain(home, settings), json)


def show_retraining(report: "RetrainReport", json: bool, **more: int) -> None:
    for warning in report.warnings:
        note(warning)
    if json:
        say_json({**more, "version": report.version, "labels": report.labels, "held_back": report.held_back})
        return
    say(f"Model version {report.version} is in use. Distinct labels: {report.labels:,}.")
    found = [(site, subtrees) for site, subtrees in report.ad_subtrees.items() if subtrees]
    for site, subtrees in found if len(found) <= MAX_LISTED else ():
        say(f"  Ads on {site}: {', '.join(subtrees[:5])}{', ...' if len(subtrees) > 5 else ''}")
    if len(found) > MAX_LISTED:
        say(f"  Ads were found on {len(found):,} sites. `adprune model changes` lists what is new.")
    for site, reason in report.held_back.items():
        say(f"  Held back on {site}: {reason}. `adprune model retrain --force` publishes it anyway.")


class HoldOut(StrEnum):
    SITES = "sites"
    PAGES = "pages"


@app.command()
def evaluate(
    file: Annotated[
        Path | None,
        typer.Argument(help="Labels, as `import labels` reads them. By default, the stored ones."),
    ] = None,
    hold_out: Annotated[HoldOut, typer.Option(help="Test on half of the sites, or of each site's pages.")] = (
        HoldOut.SITES
    ),
    as_crawled: Annotated[
        bool, typer.Option("--as-crawled", help="Apply the three-site rule to imported labels too.")
    ] = False,
    paper: Annotated[bool, typer.Option("--paper", help="Run the paper's two experiments on mock sites.")] = False,
    json: JsonFlag = False,
) -> None:
    """Measure precision, recall and false positives on labels held out from training."""
    from training_jobs.evaluate import evaluate, labels_to_evaluate

    home, settings = configured()
    labels = [] if paper else labels_to_evaluate(home, settings, file)
    if file is None and not labels:
        from training_jobs.paper_experiments import run_experiments

        if not paper:
            note("There are no labels to evaluate, so here are the paper's experiments instead.")
        tables = run_experiments()
    else:
        title = f"Labels from {file or 'this install'}, on held-out {hold_out}; no lists or starter evidence"
        tables = {title: evaluate(labels, hold_out == HoldOut.PAGES, as_crawled, settings.threshold)}
    for title, scores in tables.items():
        _show_scores(title, scores, json)


def _show_scores(title: str, scores: Mapping[str, "Score"], json: bool) -> None:
    if not json:
        first = next(iter(scores.values()))
        say(f"{title} ({first.ads:,} ads, {first.others:,} others)")
        say(f"  {'':18} {'precision':>9} {'recall':>9} {'false positives':>16} {'accuracy':>9}")
    for method, score in scores.items():
        rates = score.rates()
        if json:
            say_json({"experiment": title, "method": method, **rates, **score._asdict()})
        else:
            cells = ["-" if rate is None else f"{rate:.2%}" for rate in rates.values()]
            say(f"  {method:18} {cells[0]:>9} {cells[1]:>9} {cells[2]:>16} {cells[3]:>9}")
