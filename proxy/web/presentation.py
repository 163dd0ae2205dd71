"""What the templates call."""

import time
from collections.abc import Callable
from typing import Any

from learner.urls import parse_url
from proxy.setup.phrases import ago, count
from proxy.web.context import Notice, shared, state, take_notices
from storage.errors import UserError
from storage.watches import recent_changes

MAX_SHOWN_CHARACTERS = 140
SOURCE_NAMES = {"learned": "Learned", "list": "Listed", "starter": "Starter", "rule": "Your rule"}


def web_address(text: str) -> str:
    """Empty unless it is an http or https URL. Nothing else may become a link."""
    url = parse_url(text)
    return url.href if url else ""


def short(url: str) -> str:
    text = url.removeprefix("https://").removeprefix("http://").removeprefix("www.").removesuffix("/")
    return text if len(text) <= MAX_SHOWN_CHARACTERS else f"{text[: MAX_SHOWN_CHARACTERS - 1]}…"


def clock(moment: float, form: str = "%d %b %Y, %H:%M") -> str:
    return time.strftime(form, time.localtime(moment)).removeprefix("0" if form.startswith("%d") else "")


def has_unseen_changes() -> bool:
    try:
        return bool(recent_changes(state().home, 1, unseen=True))
    except UserError as error:  # every page asks, and must still open
        shared().notices.append(Notice(str(error), is_error=True))
        return False


FILTERS: dict[str, Callable[..., Any]] = {
    "ago": ago,
    "clock": clock,
    "counted": count,
    "number": "{:,.0f}".format,
    "short": short,
    "web_address": web_address,
}
GLOBALS: dict[str, Any] = {
    "SOURCE_NAMES": SOURCE_NAMES,
    "has_unseen_changes": has_unseen_changes,
    "paused_until": lambda: state().paused_until if state().judge.paused else 0,
    "take_notices": take_notices,
}
