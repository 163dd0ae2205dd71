"""Messages to the user, through the Apprise channels in `notify`."""

import os

from storage.errors import UserError
from storage.settings import Settings


def notify(settings: Settings, title: str, body: str) -> None:
    """Send plain text to every channel. Raises `UserError` if any failed, after trying them all."""
    failures = [failure for channel in settings.notify if (failure := send(channel, title, body))]
    if failures:
        raise UserError(" ".join(failures))


def send(channel: str, title: str, body: str) -> str | None:
    """Returns the cause of a failure. It never holds the channel's address, which has the password in it."""
    import apprise

    os.environ["no_proxy"] = "*"  # channels are reached directly, and the proxy in the environment may be ours
    kind = channel.partition("://")[0] if "://" in channel else "…"
    messenger = apprise.Apprise()
    if not messenger.add(channel):
        return f"The {kind}:// entry under `notify` is not an address that Apprise understands."
    # Declared as text, so that Apprise escapes it for the channels that speak HTML or Markdown.
    if not messenger.notify(body, " ".join(title.split()), body_format=apprise.NotifyFormat.TEXT):
        return f"The {kind}:// channel did not take the message."
    return None
