"""What every view needs: the proxy's state, and a way to say what a change did."""

from collections import deque
from dataclasses import dataclass, field
from typing import NamedTuple

from flask import Response, current_app, redirect, request, url_for

from proxy.setup.sign_in import Keys
from proxy.state import ProxyState
from proxy.web.learning_queue import LearningQueue


class Notice(NamedTuple):
    text: str
    is_error: bool = False


@dataclass(frozen=True)
class Shared:
    state: ProxyState
    keys: Keys
    learning: LearningQueue
    notices: deque[Notice] = field(default_factory=lambda: deque(maxlen=3))
    """Shown on the owner's next page. They name sites, so they stay out of cookies and URLs."""


def shared() -> Shared:
    found: Shared = current_app.extensions["adprune"]
    return found


def state() -> ProxyState:
    return shared().state


def done(text: str, is_error: bool = False, to: str = "") -> Response:
    """Ends a change: back to the page that the form was on, which says what happened."""
    shared().notices.append(Notice(text, is_error))
    came_from = request.referrer or ""
    back = came_from if came_from.startswith(request.url_root) else url_for("owner.overview.show")
    return current_app.make_response(redirect(to or back, 303))


def take_notices() -> list[Notice]:
    notices = shared().notices
    taken = list(notices)
    notices.clear()
    return taken
