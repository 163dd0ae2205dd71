"""Only one training runs at a time, so sites that are named in quick succession wait their turn."""

import threading
import time

from proxy.state import ProxyState
from storage.errors import UserError

_POLL_SECONDS = 0.2


class LearningQueue:
    def __init__(self, state: ProxyState) -> None:
        self._state = state
        self._turn = threading.Lock()
        self.unfinished: set[str] = set()

    def add(self, url: str) -> None:
        if url not in self.unfinished:
            self.unfinished.add(url)
            threading.Thread(target=self._learn, args=(url,), daemon=True).start()

    def _learn(self, url: str) -> None:
        with self._turn:
            if url not in self.unfinished:
                return
            try:
                job = self._state.jobs.start("train", "--", url)
                while job.exit_code is None:
                    time.sleep(_POLL_SECONDS)
                if job.exit_code < 0:  # it was ended by a signal, as when the proxy stops
                    self.unfinished.clear()
            except UserError as error:
                self._state.warn(f"{url} will be learned tonight. {error}")
            finally:
                self.unfinished.discard(url)
