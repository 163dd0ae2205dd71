"""Long jobs, which run as `adprune` commands in processes of their own."""

import os
import subprocess
import sys
import threading
from collections import deque

from storage.errors import UserError
from storage.home import Home

MAX_RUNNING_JOBS = 4
MAX_FINISHED_JOBS = 50
MAX_LINES = 1000


class Job:
    def __init__(self, home: Home, arguments: tuple[str, ...]) -> None:
        self.lines: deque[str] = deque(maxlen=MAX_LINES)
        """Standard output and standard error, so far."""
        self.exit_code: int | None = None
        """None while it runs."""
        self.is_wanted_again = False
        self._home = home
        self._arguments = arguments
        self._process = self._spawn()
        threading.Thread(target=self._follow, daemon=True).start()

    def _spawn(self) -> "subprocess.Popen[str]":
        moved = {} if self._home == Home.find() else {"ADPRUNE_HOME": str(self._home.data)}
        # Not at low priority: the user waits for most jobs, and on a busy machine they would crawl.
        return subprocess.Popen(
            # -P keeps a folder named `proxy` or `storage` in the working directory from being imported.
            [sys.executable, "-P", "-u", "-m", "adprune", *self._arguments],
            env=os.environ | moved,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
        )

    def _follow(self) -> None:
        while True:
            with self._process as process:
                for line in process.stdout or ():
                    self.lines.append(line.rstrip("\n"))
            if not self.is_wanted_again:
                self.exit_code = process.returncode
                return
            self.is_wanted_again = False
            self._process = self._spawn()

    def stop(self) -> None:
        self.is_wanted_again = False
        self._process.terminate()


class Jobs:
    def __init__(self, home: Home) -> None:
        self._home = home
        self._jobs: dict[tuple[str, ...], Job] = {}
        self._lock = threading.Lock()

    def start(self, *arguments: str, again: bool = False) -> Job:
        """Run `adprune ARGUMENTS`, unless it is running. With `again`, a running job runs once more at its end.

        Put `--` before any argument that came from a user or a page.
        """
        with self._lock:
            if (job := self._jobs.get(arguments)) and job.exit_code is None:
                job.is_wanted_again |= again
                return job
            finished = [key for key, job in self._jobs.items() if job.exit_code is not None]
            if len(self._jobs) - len(finished) >= MAX_RUNNING_JOBS:
                raise UserError(f"{MAX_RUNNING_JOBS} jobs are running already. Try again when one has ended.")
            for key in finished[:-MAX_FINISHED_JOBS]:
                del self._jobs[key]
            job = self._jobs[arguments] = Job(self._home, arguments)
            return job

    def get(self, *arguments: str) -> Job | None:
        return self._jobs.get(arguments)

    def stop_all(self) -> None:
        for job in list(self._jobs.values()):
            job.stop()
