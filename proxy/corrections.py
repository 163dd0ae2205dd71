"""The user's word on one URL: a rule that holds at once, and a label that teaches the tree."""

from learner.urls import parse_url
from proxy.user_rules import parse_rule
from storage.home import Home
from storage.labels import Label, add_labels, remove_corrections
from storage.rules import Rule, add_rule, remove_rule


def correct(home: Home, url: str, page: str, type: str, is_ad: bool) -> None:
    """The caller retrains afterwards."""
    add_rule(home, parse_rule(url, "block" if is_ad else "allow", exact=True))
    # The labels outlive the history, so they get the page's site and not its address.
    site = f"{parsed.origin}/" if (parsed := parse_url(page)) else ""
    add_labels(home, [Label(url, site, type, "ad" if is_ad else "ok", "user", "your correction")])


def withdraw(home: Home, rule: Rule) -> bool:
    """Remove a rule. Returns whether it was a correction, after which the caller retrains."""
    remove_rule(home, rule)
    if rule.scope != "url":
        return False
    for start in ("https://", "https://www.", "http://", "http://www."):
        remove_corrections(home, start + rule.target)
    return True
