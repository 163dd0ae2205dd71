import json

import pytest

from storage.errors import UserError
from storage.pages import Link
from storage.records import read_records, write_records
from tests.webwatcher.sites import as_record, stored, visit, wiki
from webwatcher.exchange import MAX_CLICKS, export_pages, export_tours, import_pages, import_tours
from webwatcher.graph import MAX_TEXT_CHARACTERS

A, B = "https://a.example/", "https://a.example/b"
TOUR = {"goal": "owls", "clicks": [[A, B]], "found": True}


def exported(export, home, tmp_path):
    export(home, tmp_path / "out.jsonl.gz")
    return [record for _, record in read_records(tmp_path / "out.jsonl.gz")]


def test_pages_come_out_as_they_went_in(home, tmp_path):
    records = [as_record(page._replace(title="Café", description="About")) for page in wiki()]
    write_records(tmp_path / "in", [record | {"topics": ["unread"]} for record in records])
    for _ in range(2):
        import_pages(home, tmp_path / "in")
    assert exported(export_pages, home, tmp_path) == records


def test_tours_come_out_as_they_went_in_and_a_second_import_adds_nothing(home, tmp_path):
    tours = [TOUR, TOUR, TOUR | {"found": False, "kind": "paper", "advised": [[A, B]]}]
    write_records(tmp_path / "in", tours)
    assert [import_tours(home, tmp_path / "in").stored for _ in range(2)] == [3, 0]
    visit(home, A)
    visit(home, B, A)
    assert exported(export_tours, home, tmp_path) == [*tours, {"goal": "", "clicks": [[A, B]], "found": None}]


def test_loosely_written_pages_are_read_and_long_text_is_cut(home, tmp_path):
    links = ["/b#top", {"URL": "mailto:x@a.example"}, {"url": "c", "text": None}, "/logout"]
    write_records(
        tmp_path / "in",
        [{"URL": "A.example", "title": 1984, "text": "x " * MAX_TEXT_CHARACTERS, "links": links}],
    )
    assert import_pages(home, tmp_path / "in").trimmed == 1
    page = stored(home, A)
    assert (page.title, len(page.text), page.links) == ("1984", MAX_TEXT_CHARACTERS, [Link(B), Link(f"{A}c")])


@pytest.mark.parametrize(
    ("load", "good", "bad", "cause"),
    [
        (import_pages, {"url": A}, {"title": "x"}, '"url" needs a web address'),
        (import_pages, {"url": A}, {"url": B, "links": "x"}, '"links" must be a list'),
        (import_pages, {"url": A}, {"url": B, "links": [{"href": A}]}, 'each of "links"'),
        (import_tours, TOUR, {"goal": "x"}, 'needs "clicks"'),
        (import_tours, TOUR, TOUR | {"clicks": [A, B]}, "a pair of addresses"),
        (import_tours, TOUR, TOUR | {"clicks": [[A, B]] * (MAX_CLICKS + 1)}, "at most"),
        (import_tours, TOUR, TOUR | {"found": "maybe"}, "true or false"),
    ],
)
def test_a_bad_line_is_named_and_nothing_is_stored(home, tmp_path, load, good, bad, cause):
    (tmp_path / "in").write_text(f"{json.dumps(good)}\n{json.dumps(bad)}\n")
    with pytest.raises(UserError, match=f"line 2: .*{cause}"):
        load(home, tmp_path / "in")
    assert exported(export_pages, home, tmp_path) == exported(export_tours, home, tmp_path) == []
