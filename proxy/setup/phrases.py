"""Numbers, times and names as the doctor and the dashboard say them."""

import time

from learner.urls import parse_url


def count(number: float, noun: str) -> str:
    return f"{number:,.0f} {noun}{'s' * (round(number) != 1)}"


def ago(moment: float) -> str:
    seconds = time.time() - moment
    for length, unit in ((86400, "day"), (3600, "hour"), (60, "minute")):
        if seconds >= length:
            return f"{count(seconds // length, unit)} ago"
    return "just now"


def list_name(source: str) -> str:
    """Without the password or key that a private list's address may hold."""
    url = parse_url(source)
    return url.origin + url.pathname if url else source
