"""Filter lists in Adblock Plus and hosts formats. The only module that knows Brave's `adblock` engine."""

import re
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import NamedTuple, Self

import adblock

from learner.urls import parse_url, site_of
from storage.errors import UserError
from storage.home import Home
from storage.list_files import is_remote, list_path
from storage.records import open_text
from storage.settings import Settings

MAX_LIST_CHARACTERS = 50_000_000

_HOSTS_LINE = re.compile(r"(?:0\.0\.0\.0|127\.0\.0\.1|::1?|0)[ \t]+([^#]+)")
_HOST = re.compile(r"(?!localhost\.)(?:[a-z0-9][\w-]*\.)+(?!(?:js|css|gif|jpg|png|php|html?)$)[a-z][a-z0-9-]+")
_COMMENT = re.compile(r"!|#(?!@?#(?:[^\s#]|#\w))")
_COSMETIC = re.compile(r"#@?[?$%]?#")
_WHOLE_PAGE = re.compile(r"[$,]doc(?:ument)?(?:,|$)")
# The engine does not say when a page is excused from generic hiding, but then this selector goes missing.
_GENERIC_PROBE = "adprune-generic-probe"


class ListMatch(NamedTuple):
    blocks: bool
    """False for an exception."""
    rule: str


class Hiding(NamedTuple):
    selectors: set[str]
    exceptions: set[str]
    allows_generic: bool


def parse_rules(text: str) -> list[str]:
    """A list's rules in Adblock Plus syntax, whichever format it is in."""
    lines = [line for line in map(str.strip, text.splitlines()) if line]
    if lines and lines[0].lower().startswith("[adblock"):
        return [line for line in lines[1:] if line[0] != "!"]
    # In a hosts file `## Section` is a comment, not a rule that hides every <section>.
    is_hosts_file = any(map(_HOSTS_LINE.match, lines))
    rules: list[str] = []
    for line in lines:
        if entry := _HOSTS_LINE.match(line):
            rules += (f"||{host}^" for host in entry[1].lower().split() if _HOST.fullmatch(host))
        elif _HOST.fullmatch(host := line.partition(" #")[0].strip().lower()):
            rules.append(f"||{host}^")
        elif line.startswith(("||", "@@")) or not (is_hosts_file or _COMMENT.match(line)):
            rules.append(line)
    return rules


def read_rules(path: Path) -> list[str]:
    with open_text(path) as file:
        text = file.read(MAX_LIST_CHARACTERS + 1)
    if len(text) > MAX_LIST_CHARACTERS:
        raise UserError(f"{path} is too long for a filter list (over {MAX_LIST_CHARACTERS:,} characters).")
    return parse_rules(text)


def count_skipped(rules: Iterable[str]) -> int:
    """How many rules have no effect here: scriptlets, procedural selectors, and options that the engine lacks."""
    engine = adblock.Engine(adblock.FilterSet(), optimize=False)
    empty = len(engine.serialize())

    def is_skipped(rule: str) -> bool:
        if marker := _COSMETIC.search(rule):
            return marker[0] not in ("##", "#@#") or rule.startswith("+js(", marker.end())
        alone = adblock.FilterSet()
        alone.add_filters([rule])
        return len(adblock.Engine(alone, optimize=False).serialize()) == empty

    return sum(map(is_skipped, rules))


class FilterLists:
    def __init__(self, lists: Iterable[list[str]] = (), hides: bool = True) -> None:
        """Without `hides`, element-hiding rules are left out, and loading is quicker."""
        filters = adblock.FilterSet(debug=True)  # keeps each rule's text, for the verdict's reason
        filters.add_filters([f"##{_GENERIC_PROBE}"])
        self.rule_count = 0
        for rules in lists:
            filters.add_filters(rules if hides else [rule for rule in rules if "##" not in rule])
            self.rule_count += len(rules)
        # Optimising merges rules, which is no faster and blurs the reason.
        self._engine = adblock.Engine(filters, optimize=False)

    @classmethod
    def load(cls, home: Home, settings: Settings, hides: bool = False) -> Self:
        """A list that has yet to be downloaded is left out. A missing file of the user's is an error."""
        paths = {source: list_path(home, source) for source in settings.lists}
        present = (path for source, path in paths.items() if not is_remote(source) or path.exists())
        return cls(map(read_rules, present), hides)

    def match(self, url: str, page: str, type: str) -> ListMatch | None:
        parsed, parent = parse_url(url), parse_url(page)
        if parsed is None:
            return None
        host = parsed.hostname
        page_host = parent.hostname if parent else ""
        question = (parsed.href, host, page_host, type, site_of(host) != site_of(page_host))
        if rule := self.page_exception(page, page_host) or self.exception(*question):
            return ListMatch(False, rule)
        rule = self.block(*question)
        return ListMatch(True, rule) if rule else None

    def block(self, url: str, host: str, page_host: str, type: str, third_party: bool) -> str | None:
        """The rule that blocks this URL, unless an exception lifts it."""
        result = self._engine.check_network_urls_with_hostnames(
            url, host, page_host, "other" if type == "link" else type, third_party
        )
        return result.filter if result.matched else None

    def exception(self, url: str, host: str, page_host: str, type: str, third_party: bool) -> str | None:
        """The exception that covers this URL, whether or not any rule blocks it."""
        return self._engine.check_network_urls_with_hostnames_subset(
            url, host, page_host, "other" if type == "link" else type, third_party, False, True
        ).exception

    def page_exception(self, page: str, page_host: str) -> str | None:
        """The `$document` exception that turns filtering off on this page."""
        rule = self.exception(page, page_host, page_host, "document", False) if page_host else None
        return rule if rule and _WHOLE_PAGE.search(rule) else None

    def hiding(self, page: str) -> Hiding:
        """Selectors for this page, apart from those that start with a class or an id."""
        found = self._engine.url_cosmetic_resources(page)
        selectors = found.hide_selectors
        return Hiding(selectors - {_GENERIC_PROBE}, found.exceptions, _GENERIC_PROBE in selectors)

    def hiding_by_name(self, names: Collection[str], exceptions: set[str]) -> list[str]:
        """Selectors that start with one of these names, as a class or as an id."""
        listed = list(names)
        return sorted(self._engine.hidden_class_id_selectors(listed, listed, exceptions))
