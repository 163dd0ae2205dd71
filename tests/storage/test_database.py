"""Every store, whichever module owns it. `samples/NAME.FORMAT.gz` is a real file of each format there has been."""

import gzip
import pkgutil
import sqlite3
from contextlib import closing
from importlib import import_module
from pathlib import Path

import pytest

import storage
from storage.database import DamagedError, Database, keeping_open
from storage.errors import UserError
from storage.files import set_aside
from storage.home import Home
from storage.labels import SPARE
from storage.models import FORMAT

SAMPLES = Path(__file__).with_name("samples")
STORES = {
    value.name: value
    for module in pkgutil.iter_modules(storage.__path__)
    for value in vars(import_module(f"storage.{module.name}")).values()
    if isinstance(value, Database) and value is not SPARE
}
every_store = pytest.mark.parametrize("store", STORES.values(), ids=STORES)


def unpack(home, name, version):
    path = home.folder(Path(name).parent.name) / Path(name).name
    path.write_bytes(gzip.decompress((SAMPLES / f"{path.name}.{version}.gz").read_bytes()))
    return path


def layout(db):
    """Each table, index and trigger, with its columns."""
    objects = db.execute("SELECT type, name FROM sqlite_schema").fetchall()
    return {each: db.execute("SELECT * FROM pragma_table_info(?)", each[1:]).fetchall() for each in objects}


def row_counts(db):
    listed = db.execute("SELECT name FROM pragma_table_list WHERE type = 'table' AND name NOT LIKE 'sqlite%'")
    tables = [name for (name,) in listed]
    return {name: db.execute(f"SELECT count(*) FROM {name}").fetchone()[0] for name in tables}


@every_store
def test_a_sample_of_each_format_opens_with_its_rows_in_todays_layout(tmp_path, store):
    with store.open(Home.at(tmp_path / "new")) as db:
        today = layout(db)
    for version in range(1, len(store.migrations) + 1):
        home = Home.at(tmp_path / str(version))
        with closing(sqlite3.connect(unpack(home, store.name, version))) as db:
            before = row_counts(db)
        with store.open(home) as db:
            assert layout(db) == today, "add a migration: a released one is never edited"
            assert any(before.values()) and before.items() <= row_counts(db).items()


@pytest.mark.parametrize("model_format", range(1, FORMAT + 1))
def test_a_home_of_samples_works(install, model_format):
    for name in STORES:
        unpack(install.home, name, 1)
    unpack(install.home, "models/current.model", model_format)
    page = "https://gazette.example/"
    expected = {
        f"{page}adserver/click/999": (True, "learned"),
        "https://net.example/c/999": (True, "learned"),
        "https://ads.example/": (True, "rule"),
        f"{page}about": (False, "learned"),
    }
    questions = "".join(f'{{"url": "{url}", "page": "{page}"}}\n' for url in expected)
    answers = install.json("check", "--file", "-", input=questions)
    assert {answer["url"]: (answer["ad"], answer["source"]) for answer in answers} == expected
    assert {label["taught_by"] for label in install.json("export", "labels")} >= {
        "redirect",
        "import",
        "user",
    }
    assert install.json("watch", "list")[0]["url"] == f"{page}notices"


@every_store
@pytest.mark.parametrize("damage", [lambda data: b"noise" * 999, lambda data: data[:200] + b"\xff" * (len(data) - 200)])
def test_a_damaged_store_is_set_aside_and_an_empty_one_follows(tmp_path, store, damage):
    home = Home.at(tmp_path)
    path = unpack(home, store.name, 1)
    path.write_bytes(damaged := damage(path.read_bytes()))
    with pytest.raises(DamagedError, match="set aside"), store.open(home) as db:
        row_counts(db)
    with store.open(home) as db:
        assert row_counts(db)
    assert [kept.read_bytes() for kept in tmp_path.glob("*.damaged-*[0-9]")] == [damaged]


@every_store
def test_a_newer_store_is_refused_untouched(tmp_path, store):
    home = Home.at(tmp_path)
    with closing(sqlite3.connect(path := unpack(home, store.name, 1))) as db:
        db.execute(f"PRAGMA user_version = {len(store.migrations) + 1}")
    before = path.read_bytes()
    with pytest.raises(UserError, match="newer adprune"), store.open(home):
        pass
    assert path.read_bytes() == before and list(tmp_path.iterdir()) == [path]


def test_migrations_run_in_order_and_a_failed_one_changes_nothing(tmp_path):
    home, first = Home.at(tmp_path), "CREATE TABLE notes (text); INSERT INTO notes VALUES ('kept')"
    second = "ALTER TABLE notes ADD size DEFAULT 4"
    with Database("notes.db", [first]).open(home):
        pass
    with pytest.raises(UserError), Database("notes.db", [first, f"{second}; DROP TABLE missing"]).open(home):
        pass
    with Database("notes.db", [first, second]).open(home) as db:
        assert db.execute("SELECT * FROM notes").fetchall() == [("kept", 4)]


NOTES = Database("notes.db", ["CREATE TABLE notes (text)"])


def test_a_kept_connection_is_used_again_with_nothing_left_of_its_last_use(tmp_path):
    home = Home.at(tmp_path)
    with keeping_open(home, [NOTES], pytest.fail):
        with pytest.raises(KeyError), NOTES.open(home) as db:
            db.execute("INSERT INTO notes VALUES ('undone')")
            raise KeyError
        with NOTES.open(home) as first:
            first.execute("PRAGMA synchronous = OFF")
        with NOTES.open(home) as second:
            assert second is first
            assert second.execute("PRAGMA synchronous").fetchone() == (2,)
            assert second.execute("SELECT * FROM notes").fetchall() == []
    assert not (tmp_path / "notes.db-wal").exists()


def test_a_kept_store_follows_what_another_program_does_to_its_file(tmp_path):
    home = Home.at(tmp_path)
    with keeping_open(home, [NOTES], pytest.fail):
        set_aside(NOTES.path(home))
        with NOTES.open(home) as db:
            db.execute("INSERT INTO notes VALUES ('new')")
        with closing(sqlite3.connect(NOTES.path(home))) as other:
            assert other.execute("SELECT * FROM notes").fetchall() == [("new",)]
            other.execute("PRAGMA user_version = 2")
        with pytest.raises(UserError, match="newer adprune"), NOTES.open(home):
            pass
