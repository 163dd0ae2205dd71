"""Kill importing, training and publishing at random moments: python -m benchmarks.kills [COUNT]

After each kill the model must load and block, every committed label and rule must be there, and an import
must have stored all of its labels or none.
"""

import json
import random
import sys
import time
from collections import Counter
from pathlib import Path
from subprocess import DEVNULL, Popen
from tempfile import TemporaryDirectory

from learner.urls import parse_url
from proxy.verdict import Judge
from storage.labels import read_labels
from tests.install import COMMAND, Install
from training_jobs.mock_sites import MockSites
from training_jobs.mock_web import MockWeb

BATCH = 400
KEPT = "https://kept.example/"


def write_batch(path: Path, site: str) -> Path:
    with path.open("w") as file:
        for number in range(BATCH):
            folder, label = ("story", "ok") if number % 4 else ("go", "ad")
            print(json.dumps({"url": f"{site}{folder}/{number}", "page": site, "label": label}), file=file)
    return path


def check(install: Install, committed: set[str]) -> None:
    def warn(message: str) -> None:
        raise AssertionError(message)

    page = Judge.load(install.home, install.settings, warn).on_page(KEPT)
    verdicts = [page.verdict(parse_url(KEPT + path), "link") for path in ("go/9999", "story/9999", "mine/1")]
    assert [(each.ad, each.source) for each in verdicts] == [
        (True, "learned"),
        (False, "learned"),
        (True, "rule"),
    ]
    imported = Counter(label.page for label in read_labels(install.home) if label.source == "import")
    assert set(imported.values()) == {BATCH} and committed <= set(imported)
    committed.update(imported)


def kill_often(install: Install, count: int) -> Counter[str]:
    """Returns how many of each command were killed while they ran."""
    world, dice = MockSites(), random.Random(1)
    install.web.hosts |= world.hosts
    batch = install.home.data.parent / "batch.jsonl"
    install.run("import", "labels", write_batch(batch, KEPT))
    install.run("block", f"{KEPT}mine/")
    commands = {
        "importing": ("import", "labels", str(batch)),
        "training": ("train", world.sites[0].url),
        "publishing": ("import", "labels", str(batch)),
        "rolling back": ("model", "rollback"),
    }
    seconds = {}
    for name, arguments in commands.items():
        start = time.monotonic()
        install.run(*arguments)
        seconds[name] = time.monotonic() - start

    models, committed = install.home.data / "models", {KEPT}
    killed: Counter[str] = Counter()
    for attempt in range(20 * count):
        name = list(commands)[killed.total() % len(commands)]
        write_batch(batch, f"https://site{attempt}.example/")
        if name == "rolling back":
            install.run("model", "retrain")
        drafts = set(models.glob(".*.draft"))
        process = Popen([COMMAND, *commands[name]], env=install.environment, stdout=DEVNULL, stderr=DEVNULL)
        if name in ("importing", "training"):
            time.sleep(dice.uniform(0.3, 1) * seconds[name])
        else:  # these take milliseconds, so wait until the writing starts
            while process.poll() is None and set(models.glob(".*.draft")) <= drafts:
                pass
            time.sleep(dice.uniform(0, 0.002))
        process.kill()
        killed[name] += process.wait() < 0
        check(install, committed)
        if killed.total() == count:
            break
    install.run("model", "retrain")
    check(install, committed)
    assert not list(install.home.data.rglob("*.damaged-*")) and not list(models.glob(".*.draft*"))
    return killed


if __name__ == "__main__":
    with TemporaryDirectory() as folder, MockWeb(Path(folder), record=False) as web:
        kills = kill_often(Install(Path(folder) / "home", web), int(sys.argv[1]) if sys.argv[1:] else 200)
    print(f"Nothing was lost in {kills.total()} kills: {dict(kills)}")
