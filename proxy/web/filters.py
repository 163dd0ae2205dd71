"""What is filtered besides the model: the user's rules, the lists, and the hosts that are left alone."""

from dataclasses import replace
from typing import NamedTuple

from flask import Blueprint, Response, render_template, request

from heuristics.filter_lists import read_rules as read_list
from learner.steps import REQUEST_TYPES
from learner.urls import parse_typed_url, parse_url
from proxy.questions import answer
from proxy.sensitive_sites import BUILT_IN, SensitiveSites
from proxy.setup.phrases import list_name
from proxy.web.context import done, state
from proxy.web.paging import part_of
from storage.errors import UserError
from storage.list_files import is_remote, list_path
from storage.rules import read_rules
from storage.settings import load_settings, save_setting

pages = Blueprint("filters", __name__)


@pages.get("/rules")
def rules() -> str:
    url, page = (request.args.get(name, "").strip() for name in ("check", "page"))
    type = request.args.get("type", "link")
    verdict = answer(state().judge, url, page, type) if url else None
    return render_template(
        "rules.html",
        rules=part_of(read_rules(state().home)[0], lambda rule: rule.target),
        types=REQUEST_TYPES,
        url=_whole(url),
        page=_whole(page),
        type=type,
        verdict=verdict,
    )


def _whole(typed: str) -> str:
    url = parse_typed_url(typed)
    return url.href if url else ""


class ListRow(NamedTuple):
    name: str
    is_remote: bool
    changed: float | None
    kilobytes: int


def _list_row(source: str) -> ListRow:
    try:
        status = list_path(state().home, source).stat()
    except OSError:
        return ListRow(list_name(source), is_remote(source), None, 0)
    return ListRow(list_name(source), is_remote(source), status.st_mtime, -(-status.st_size // 1000))


@pages.get("/lists")
def lists() -> str:
    proxy = state()
    return render_template(
        "lists.html",
        lists=[_list_row(source) for source in proxy.settings.lists],
        rule_count=proxy.judge.lists.rule_count,
        has_starter=proxy.settings.starter,
        job=proxy.jobs.get("lists", "update"),
    )


def _use_lists(sources: list[str]) -> None:
    proxy = state()
    save_setting(proxy.home, "lists", list(dict.fromkeys(sources)))
    proxy.settings = replace(proxy.settings, lists=load_settings(proxy.home).lists)
    proxy.refresh()


@pages.post("/lists")
def add_list() -> Response:
    home, source = state().home, request.form["source"].strip()
    if not parse_url(source) or not is_remote(source):
        # A file that cannot be read would stop the next start.
        path = home.config.parent / list_path(home, source).expanduser()
        if not path.is_file() or not read_list(path):
            raise UserError(f"{source} is neither an https:// address nor a file of filter rules.")
        source = str(path)
    _use_lists([*load_settings(home).lists, source])
    return update_lists() if is_remote(source) else done("The list is in use.")


@pages.post("/lists/remove")
def remove_list() -> Response:
    _use_lists([each for each in load_settings(state().home).lists if list_name(each) != request.form["name"]])
    return done("The list is no longer used.")


@pages.post("/lists/update")
def update_lists() -> Response:
    state().jobs.start("lists", "update", again=True)
    return done("Downloading. Each list is used as soon as it has arrived.")


@pages.get("/tunnels")
def tunnels() -> str:
    proxy = state()
    return render_template(
        "tunnels.html",
        yours=proxy.settings.tunnel,
        temporary=part_of(sorted(proxy.tunnels.hosts(), key=lambda tunnel: -tunnel.until), lambda each: each.host),
        untrusted=sorted(proxy.tunnels.untrusted_addresses()),
        built_in=sorted(BUILT_IN),
    )


def _use_tunnels(hosts: list[str]) -> None:
    proxy = state()
    save_setting(proxy.home, "tunnel", list(dict.fromkeys(hosts)))
    proxy.settings = replace(proxy.settings, tunnel=load_settings(proxy.home).tunnel)
    proxy.sensitive = SensitiveSites(proxy.settings.tunnel)


@pages.post("/tunnels")
def add_tunnel() -> Response:
    url = parse_typed_url(request.form["host"].strip().removeprefix("*."))
    if url is None:
        raise UserError(f"{request.form['host']!r} is not a site. Write one like bank.example.")
    host = url.hostname.removeprefix("www.")
    _use_tunnels([*load_settings(state().home).tunnel, host])
    return done(f"{host} is no longer filtered or recorded. New connections to it are not decrypted.")


@pages.post("/tunnels/remove")
def remove_tunnel() -> Response:
    host = request.form["host"]
    _use_tunnels([each for each in load_settings(state().home).tunnel if each != host])
    return done(f"{host} is off your list. That holds for new connections, so a browser may need a restart.")
