"""Running many jobs that mostly wait for the network, in one run at a time."""

import os
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from itertools import islice

from filelock import FileLock, Timeout

from storage.errors import UserError
from storage.home import Home
from training_jobs.manners import Manners

MAX_JOBS = 200
_FILES_PER_JOB = 3

type Progress = Callable[[str, int, int], None]
"""Told what is being counted, how many are done, and how many there are."""


def silent(what: str, done: int, total: int) -> None:
    """The `Progress` of a run that nobody watches."""


@contextmanager
def only_run(home: Home, what: str) -> Iterator[None]:
    """The system frees the lock when its process ends, however that happens."""
    lock = FileLock(home.folder() / f".{what.replace(' ', '-')}.lock", blocking=False)
    try:
        lock.acquire()
    except Timeout:
        raise UserError(f"Another {what} is under way. Try again when it has finished.") from None
    except OSError as error:
        raise UserError(f"Cannot write {lock.lock_file}: {error.strerror}.") from error
    try:
        yield
    finally:
        lock.release()


def in_parallel[Task, Result](
    job: Callable[[Task], Result], tasks: Sequence[Task], manners: Manners, most: int = MAX_JOBS
) -> Generator[tuple[Task, Future[Result]]]:
    """Each task as it finishes. Results do not pile up, and leaving the loop stops the jobs under way."""
    open_files = os.sysconf("SC_OPEN_MAX") if hasattr(os, "sysconf") else 512
    workers = max(1, min(most, open_files // _FILES_PER_JOB))
    waiting = iter(tasks)
    running: dict[Future[Result], Task] = {}
    executor = ThreadPoolExecutor(workers)
    try:
        while True:
            running |= {executor.submit(job, task): task for task in islice(waiting, workers - len(running))}
            if not running:
                return
            future = wait(running, return_when=FIRST_COMPLETED).done.pop()
            yield running.pop(future), future
    finally:
        manners.stopping.set()
        executor.shutdown()
        manners.stopping.clear()
