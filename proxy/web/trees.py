"""A site's URL tree as a picture, coloured by posterior like figure 3 of Shih and Karger's paper."""

from typing import NamedTuple

from flask import Blueprint, abort, render_template, request

from learner.nodes import CORRECTED, Forest, Node, describe
from learner.steps import HOST_END
from proxy.web.context import state
from proxy.web.paging import part_of
from proxy.web.tree_evidence import evidence

BRANCHES_BY_DEPTH = (20, 10, 4)
"""How many children are drawn at each depth. A node that is opened becomes the top."""
SAME_COLOUR = 0.25

pages = Blueprint("trees", __name__)


class Branch(NamedTuple):
    name: str
    node: Node
    steps: list[str]
    children: list["Branch"]
    left_out: int


def _name(node: Node) -> str:
    if node.name[0] == "#":
        return node.name[1:] or "(no query)"
    return "/*" if node.name == HOST_END else node.name


def _agree(node: Node, other: Node) -> bool:
    return abs(node.posterior - other.posterior) < SAME_COLOUR


def _children(node: Node, steps: list[str]) -> list[tuple[Node, list[str]]]:
    """A host's paths hang from it, unless that hides a colour. Ads come first, then what has the most evidence."""
    found = []
    for step, child in node.children.items():
        is_drawn = step != HOST_END or not _agree(node, child)
        found += [(child, [*steps, step])] if is_drawn else _children(child, [*steps, step])
    return sorted(found, key=lambda entry: (-entry[0].ad, -entry[0].ok))


def _branch(name: str, node: Node, steps: list[str], site: str, depth: int = 0, start: int = 0) -> Branch:
    children = _children(node, steps)
    # A chain with no fork and no change of mind is drawn as one node.
    while depth and len(children) == 1 and _agree(node, children[0][0]):
        only, only_steps = children[0]
        if only.name[-1] == "." and only.name[0] not in "/?#":
            name = only.name + name
        elif only.name != "#":
            stem = name.rpartition("/")[0] if name.endswith("…") else name
            name = stem + ("…" if name.endswith(".") else "") + _name(only)
        node, steps, children = only, only_steps, _children(only, only_steps)
    if not steps:
        children.sort(key=lambda entry: (entry[0].name != site, -entry[0].ad - entry[0].ok))
    children = children[start:]
    # Below the top, a branch whose labels all agree with it has nothing more to show.
    is_telling = not depth or (node.ad and (node.ok or node.posterior < 0.5)) or steps == [site]
    shown = children[: BRANCHES_BY_DEPTH[depth]] if is_telling and depth < len(BRANCHES_BY_DEPTH) else []
    below = [_branch(_name(child), child, path, site, depth + 1) for child, path in shown]
    return Branch(name, node, steps, below, len(children) - len(shown))


def _draw(site: str, forest: Forest, is_shared: bool) -> str:
    steps = request.args.getlist("node") or ([site] if is_shared else [])
    start = max(0, request.args.get("start", 0, int))
    trail, level = [], forest
    for step in steps:
        if step not in level:
            abort(404, "The model has changed, and no longer has this branch.")
        trail.append(level[step])
        level = level[step].children
    ad, ok = sum(node.ad for node in forest.values()), sum(node.ok for node in forest.values())
    node = trail[-1] if trail else Node(site, 0.0, ad, ok, 0, "", forest)
    return render_template(
        "tree.html",
        site=site,
        is_shared=is_shared,
        top=_branch(describe(trail).removeprefix("*.") if trail else "every link", node, steps, site, start=start),
        start=start,
        above=[(_name(each), steps[: n + 1]) for n, each in enumerate(trail[:-1]) if each.name != HOST_END],
        is_corrected=node.flags & CORRECTED,
        labels=evidence(state().home, site, forest, node) if trail and not is_shared else [],
        threshold=state().settings.threshold,
    )


@pages.get("/trees")
def index() -> str:
    names = [name.split(" ", 1) for name in state().judge.model.sections]
    trees = [(name[1], name[0] == "shared") for name in names if name[0] in ("site", "shared") and name[-1]]
    return render_template("trees.html", trees=part_of(sorted(trees, key=lambda tree: tree[1]), lambda tree: tree[0]))


@pages.get("/trees/<site>")
def show(site: str) -> str:
    if not (forest := state().judge.model.forest(site)):
        return render_template("tree.html", site=site)
    return _draw(site, forest, is_shared=False)


@pages.get("/trees/shared/<site>")
def shared(site: str) -> str:
    if (node := state().judge.model.shared_tree(site)) is None:
        abort(404, f"Nothing about {site} applies across sites.")
    return _draw(site, {site: node}, is_shared=True)
