"""The assistant's part of the nightly job, which follows the crawl."""

from storage.errors import UserError
from storage.home import Home
from storage.settings import Settings
from training_jobs.notify import notify
from webwatcher.addresses import IsAd, no_ads
from webwatcher.daily import picks
from webwatcher.forgetting import expire
from webwatcher.interests import build_daily
from webwatcher.retraining import retrain

DIGEST_PICKS = 15


def run_assistant_night(home: Home, settings: Settings, is_ad: IsAd = no_ads) -> str:
    """Expire history, retrain the link ranker, and build The Daily You. Returns a line for the report."""
    expire(home, settings.history_days)
    retrain(home)
    count = build_daily(home, settings, is_ad)
    summary = f"The Daily You has {count} pick{'s' * (count != 1)}"
    return f"{summary}, and the digest was sent." if _send_digest(home, settings) else f"{summary}."


def _send_digest(home: Home, settings: Settings) -> bool:
    """Only new stories are sent, so a quiet night sends nothing."""
    if not settings.daily_digest:
        return False
    if not settings.notify:
        raise UserError("daily_digest is on, but `notify` in config.toml names no channel to send it to.")
    news = [pick for pick in picks(home, DIGEST_PICKS) if pick.new]
    if news:
        notify(settings, "The Daily You", "\n\n".join(f"{p.title}\n{p.url}\n{p.reason}" for p in news))
    return bool(news)
