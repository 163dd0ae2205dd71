"""The dashboard's front page, and the log."""

import time
from datetime import datetime

from flask import Blueprint, render_template, request

from proxy.web.chart import SPANS, blocks_chart
from proxy.web.context import state
from proxy.web.paging import PAGE_ROWS, before
from storage.reports import latest_report
from storage.verdict_log import search_log
from webwatcher.history import is_paused

WARNING_SECONDS = 86400

pages = Blueprint("overview", __name__)


@pages.get("/dashboard")
def show() -> str:
    proxy = state()
    proxy.journal.flush()
    days = request.args.get("days", 7, int)
    days = days if days in SPANS else 7
    return render_template(
        "overview.html",
        days=days,
        spans=SPANS,
        chart=blocks_chart(proxy.home, days, datetime.now()),
        warnings=[(when, text) for when, text in list(proxy.warnings)[::-1] if when > time.time() - WARNING_SECONDS],
        untrusted=sorted(proxy.tunnels.untrusted_addresses()),
        recent_pages=proxy.served.recent(6),
        learned_sites=len(proxy.judge.model.sites()),
        list_rules=proxy.judge.lists.rule_count,
        nightly=latest_report(proxy.home, "nightly"),
    )


@pages.get("/log")
def log() -> str:
    proxy = state()
    proxy.journal.flush()
    search, source = request.args.get("q", ""), request.args.get("source", "")
    rows = search_log(proxy.home, search, source, before(), PAGE_ROWS + 1)
    return render_template(
        "log.html",
        rows=rows[:PAGE_ROWS],
        older=rows[PAGE_ROWS - 1][0] if len(rows) > PAGE_ROWS else None,
        search=search,
        source=source,
        is_paused=is_paused(proxy.home),
        days=proxy.settings.history_days,
    )
