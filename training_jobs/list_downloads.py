"""Downloading the filter lists. Only a whole, plausible list replaces the last good copy."""

import re
from functools import partial

from filelock import FileLock

from heuristics.filter_lists import MAX_LIST_CHARACTERS, parse_rules
from heuristics.hops import Refused, follow
from storage.errors import UserError
from storage.files import write_atomically
from storage.list_files import is_remote, list_path
from training_jobs.fetcher import Fetcher
from training_jobs.list_states import list_name
from training_jobs.manners import Manners

DOWNLOAD_SECONDS = 120.0
_NOT_A_LIST = re.compile(r"\s*(<|\{\s*\"|\[\s*[{\"\]])")
_LIKE_A_RULE = re.compile(r"\S*[./|#^=$_-]\S*$|\S*#@?[?$]?#")


def update_lists(manners: Manners, only_missing: bool = False) -> dict[str, str | None]:
    """Returns each list that was tried, by name, with the cause if it failed."""
    home = manners.home
    results: dict[str, str | None] = {}
    for source in filter(is_remote, manners.settings.lists):
        path = list_path(home, source)
        # The proxy starts a download on its first day, perhaps while `train` does too.
        with FileLock(home.folder("lists") / f".{path.stem}.lock"):
            if only_missing and path.exists():
                continue
            try:
                write_atomically(path, _download(manners, source))
                results[list_name(source)] = None
            except (Refused, UserError) as error:
                kept = "The last good copy stays in use." if path.exists() else "There is no copy yet."
                results[list_name(source)] = f"{str(error).rstrip('.')}. {kept}"
    return results


def _download(manners: Manners, source: str) -> bytes:
    with Fetcher(manners, source) as fetcher:
        fetch = partial(fetcher.download, limit=MAX_LIST_CHARACTERS, seconds=DOWNLOAD_SECONDS)
        response = follow(source, fetch, may_leave=True, in_page=False).last
    if not response.complete:
        raise Refused(f"longer than {MAX_LIST_CHARACTERS:,} bytes")
    text = response.body.decode("utf-8-sig", "replace")
    if _NOT_A_LIST.match(text):
        raise Refused("the server sent a web page, not a list")
    rules = parse_rules(text)
    if 2 * sum(bool(_LIKE_A_RULE.match(rule)) and "\ufffd" not in rule for rule in rules) <= len(rules):
        raise Refused("the download holds no filter rules")
    return text.encode()
