"""Where the bar shows, and whether it is collapsed."""

import logging
import threading

from storage.bar_choices import BarChoices, read_choices, save_choices
from storage.database import DamagedError
from storage.home import Home
from storage.settings import Settings

log = logging.getLogger("adprune")


class BarSwitch:
    """Questions are answered from memory. A change waits for the disk, so the event loop must not make one."""

    def __init__(self, home: Home, settings: Settings) -> None:
        self._home = home
        self._is_enabled = settings.bar
        self._lock = threading.Lock()
        try:
            self.choices = read_choices(home)
        except DamagedError as error:
            log.warning("%s", error)
            self.choices = BarChoices()

    def shows_on(self, site: str) -> bool:
        return self._is_enabled and not self.choices.is_off and site not in self.choices.off_sites

    def collapse(self, is_collapsed: bool) -> None:
        with self._lock:
            self._choose(self.choices._replace(is_collapsed=is_collapsed))

    def turn(self, on: bool, site: str | None = None) -> None:
        """With no site, for all of them."""
        with self._lock:
            if site is None:
                self._choose(self.choices._replace(is_off=not on))
            else:
                sites = self.choices.off_sites
                self._choose(self.choices._replace(off_sites=sites - {site} if on else sites | {site}))

    def _choose(self, choices: BarChoices) -> None:
        if choices != self.choices:
            save_choices(self._home, choices)
            self.choices = choices
