"""What a rule's target means, and which rule covers a URL."""

from collections.abc import Iterable

from learner.urls import Url, parse_typed_url
from storage.errors import UserError
from storage.rules import Action, Rule


def _schemeless(url: Url) -> str:
    return url.host.removeprefix("www.") + url.pathname + url.search


def parse_rule(target: str, action: Action, exact: bool = False) -> Rule:
    """A bare host or a front page is a site, and anything longer is a prefix, unless `exact` asks for one URL."""
    url = parse_typed_url(target if exact else target.strip().removeprefix("*.").removesuffix("*"))
    if url is None or "*" in url.hostname:
        raise UserError(f"{target!r} is not a site or a URL. Write it like news.example or news.example/ads/.")
    if exact:
        return Rule(_schemeless(url), "url", action)
    if url.pathname == "/" and not url.search:
        return Rule(url.hostname.rstrip(".").removeprefix("www."), "site", action)
    return Rule(_schemeless(url), "prefix", action)


class UserRules:
    def __init__(self, rules: Iterable[Rule] = ()) -> None:
        self._sites: dict[str, Rule] = {}
        self._urls: dict[str, list[Rule]] = {}
        for rule in sorted(rules, key=lambda rule: (len(rule.target), rule.scope == "url"), reverse=True):
            if rule.scope == "site":
                self._sites[rule.target] = rule
            else:
                self._urls.setdefault(rule.target.partition("/")[0], []).append(rule)

    def __bool__(self) -> bool:
        return bool(self._sites or self._urls)

    def for_site(self, host: str) -> Rule | None:
        host = host.rstrip(".")
        while host and host not in self._sites:
            host = host.partition(".")[2]
        return self._sites.get(host)

    def for_url(self, url: Url) -> Rule | None:
        """The most specific rule wins."""
        if rules := self._urls.get(url.host.removeprefix("www.")):
            address = _schemeless(url)
            for rule in rules:
                if address == rule.target or (rule.scope == "prefix" and address.startswith(rule.target)):
                    return rule
        return self.for_site(url.hostname)

    def allows_under(self, prefix: Url) -> bool:
        """Whether some URL that starts this way is allowed."""
        rules = self._urls.get(prefix.host.removeprefix("www."), ())
        return any(rule.action == "allow" and rule.target.startswith(_schemeless(prefix)) for rule in rules)
