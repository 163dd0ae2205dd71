import resource
import sqlite3
import subprocess
from contextlib import closing

import pytest

from benchmarks.kills import KEPT, kill_often, write_batch
from learner.model import Model
from storage.errors import UserError
from storage.labels import LABELS, SPARE, add_labels, read_labels
from storage.models import read_model, roll_back
from tests.install import COMMAND
from tests.learner.teaching import is_ad, labels
from training_jobs.retrain import retrain


@pytest.fixture
def trained(install):
    add_labels(install.home, labels("/go/{}", "ad", 200, source="import"))
    retrain(install.home, install.settings)
    return install


def blocks(install, warn=pytest.fail):
    return is_ad(Model(read_model(install.home, warn), False), "/go/new")


def set_aside(install):
    return [path.read_bytes() for path in install.home.data.rglob("*.damaged-*[0-9]")]


def test_kills_at_random_moments(install):
    assert kill_often(install, 4).total() == 4


def run_with_room(install, room, *arguments):
    """No file can grow past `room` bytes, as on a full disk."""
    return subprocess.run(
        [COMMAND, *arguments],
        env=install.environment,
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)),
    )


def test_a_disk_that_fills_while_publishing_leaves_the_last_model(trained):
    add_labels(trained.home, labels("https://n{}.example/", "ad", 600, source="import"))
    assert "current.model" in run_with_room(trained, 40_000, "model", "retrain").stderr
    assert blocks(trained) and not list(trained.home.data.rglob("*.draft"))
    assert retrain(trained.home, trained.settings).version == 2


@pytest.mark.parametrize("room", [0, 40_000, 150_000])
def test_a_full_disk_changes_nothing(trained, room):
    batch = write_batch(trained.home.data / "batch.jsonl", KEPT + "x" * 200)
    full = run_with_room(trained, room, "import", "labels", batch)
    assert full.returncode == 1 and full.stderr.startswith("adprune: Cannot") and full.stderr.count("\n") == 1
    assert blocks(trained) and len(list(read_labels(trained.home))) == 200 and not set_aside(trained)


@pytest.mark.parametrize("damage", [lambda data: b"", lambda data: data[:-9], lambda data: data.replace(b"go", b"no")])
def test_a_damaged_model_is_set_aside_and_the_last_good_one_is_used(trained, damage):
    current = trained.home.data / "models" / "current.model"
    current.write_bytes(damaged := damage(current.read_bytes()))
    warnings = []
    assert blocks(trained, warnings.append) and blocks(trained)
    assert "set aside" in warnings[0] and "version 1" in warnings[0] and set_aside(trained) == [damaged]


def test_with_every_model_damaged_the_labels_rebuild_it(trained):
    for path in (trained.home.data / "models").glob("*.model"):
        path.write_bytes(b"noise")
    warnings = []
    assert not blocks(trained, warnings.append) and "adprune model retrain" in warnings[0]
    retrain(trained.home, trained.settings)
    assert blocks(trained)


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"noise" * 999,
        lambda data: data[: len(data) // 2],
        lambda data: data.replace(b"go/77", b"no/77", 1),
        lambda data: data.replace(b"linkadimport", b"linkad\xff\xffport", 1),
    ],
)
def test_damaged_labels_are_set_aside_and_restored_from_the_spare(trained, damage):
    path = LABELS.path(trained.home)
    path.write_bytes(damaged := damage(path.read_bytes()))
    report = retrain(trained.home, trained.settings)
    assert "set aside" in report.warnings[0] and "200 labels were restored" in report.warnings[1]
    assert report.labels == 200 and blocks(trained) and set_aside(trained) == [damaged]


def test_labels_lost_with_their_spare_do_not_empty_the_model(trained):
    for database in (LABELS, SPARE):
        database.path(trained.home).write_bytes(b"noise" * 999)
    assert "stays in use" in retrain(trained.home, trained.settings).warnings[-1]
    add_labels(trained.home, labels("/story/1", "ok", 1, source="user"))
    assert retrain(trained.home, trained.settings).version == 1 and blocks(trained)
    assert len(set_aside(trained)) == 2
    retrain(trained.home, trained.settings, force=True)
    assert not blocks(trained)


def test_newer_labels_are_refused_and_the_model_stays(trained):
    path = LABELS.path(trained.home)
    with closing(sqlite3.connect(path)) as db:
        db.execute("PRAGMA user_version = 99")
    before = path.read_bytes()
    assert "newer adprune" in trained.run("model", "retrain", check=False).stderr
    assert path.read_bytes() == before and blocks(trained)


def test_a_newer_model_is_refused_untouched(trained):
    current = trained.home.data / "models" / "current.model"
    current.write_bytes(newer := b"adprune-model 99 whatever\n")
    warnings = []
    assert blocks(trained, warnings.append) and "newer adprune" in warnings[0]
    for change in (lambda: retrain(trained.home, trained.settings), lambda: roll_back(trained.home, 1)):
        with pytest.raises(UserError, match="newer adprune"):
            change()
    assert current.read_bytes() == newer
