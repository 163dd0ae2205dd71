"""Where the bar shows."""

from storage.home import Home
from storage.settings import Settings


class BarSwitch:
    def __init__(self, home: Home, settings: Settings) -> None:
        self._is_on = settings.bar

    def shows_on(self, site: str) -> bool:
        """Asked on the event loop for every page, so it answers from memory."""
        return self._is_on
