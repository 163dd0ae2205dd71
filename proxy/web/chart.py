"""Blocks over time, as stacked columns."""

from collections import Counter
from datetime import datetime, timedelta
from typing import NamedTuple

from storage.home import Home
from storage.verdict_log import counts_since

SPANS = {1: "24 hours", 7: "7 days", 30: "30 days", 90: "90 days"}


class Column(NamedTuple):
    label: str
    counts: Counter[str]
    """By the verdicts' source."""


class Chart(NamedTuple):
    columns: list[Column]
    totals: Counter[str]
    top: int
    """A round number that no column passes."""


def blocks_chart(home: Home, days: int, now: datetime) -> Chart:
    """One day is drawn by the hour, and a longer span by the local day."""
    by_hour = days == 1
    if by_hour:
        starts = [datetime.fromtimestamp((now.timestamp() // 3600 - n) * 3600) for n in range(23, -1, -1)]
    else:
        midnight = now.replace(hour=0, minute=0, second=0, microsecond=0)
        starts = [midnight - timedelta(days=n) for n in range(days - 1, -1, -1)]

    def key(moment: datetime) -> object:
        return moment.timestamp() if by_hour else moment.date()

    columns = {
        key(start): Column(f"{start:%H:%M}" if by_hour else f"{start.day} {start:%b}", Counter()) for start in starts
    }
    for hour, source, count in counts_since(home, starts[0].timestamp()):
        if column := columns.get(key(datetime.fromtimestamp(hour * 3600))):
            column.counts[source] += count
    highest = max(column.counts.total() for column in columns.values())
    step = max(2, 10 ** (len(str(highest)) - 1) // 5 * 2)
    totals = sum((column.counts for column in columns.values()), Counter[str]())
    return Chart(list(columns.values()), totals, max(step, -(-highest // step) * step))
