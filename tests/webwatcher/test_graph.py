from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

from hypothesis import given, settings
from hypothesis import strategies as st

from storage.graph import Origin, page_ids, unpack
from storage.home import Home
from storage.pages import Link, Page
from webwatcher.graph import erase_contents, erase_pages, store_pages, writing

URLS = st.sampled_from([f"https://a.example/{name}" for name in "abcde"])
WORDS = st.lists(st.sampled_from(["owl", "owls", "kettle", "東京都", "\n"]), max_size=3).map(" ".join)
PAGES = st.builds(Page, URLS, WORDS, WORDS, WORDS, st.lists(st.builds(Link, URLS, WORDS), max_size=4))
STEPS = st.tuples(st.lists(PAGES, max_size=3), st.sampled_from([*Origin, erase_contents, erase_pages]))


@settings(max_examples=40)
@given(st.lists(STEPS, max_size=6))
def test_the_indexes_agree_with_the_pages_after_any_changes(steps):
    with TemporaryDirectory() as folder, writing(Home.at(Path(folder))) as db:
        for pages, action in steps:
            if isinstance(action, Origin):
                store_pages(db, [(page, 0.0) for page in pages], action)
            else:
                action(db, list(page_ids(db, [page.url for page in pages]).values()))
        contents = db.execute("SELECT id, targets FROM contents").fetchall()
        links = sorted((target, page) for page, targets in contents for target in unpack(targets))
        assert db.execute("SELECT * FROM links ORDER BY 1, 2").fetchall() == links
        in_counts = dict(db.execute("SELECT id, in_count FROM pages WHERE in_count"))
        assert in_counts == Counter(target for target, _ in links)
        for index in ("search", "titles"):
            db.execute(f"INSERT INTO {index} ({index}, rank) VALUES ('integrity-check', 1)")
        erase_contents(db, [page for page, _ in contents])
        for table in ("words", "keywords", "links", "anchors", "texts", "totals WHERE pages"):
            assert db.execute(f"SELECT * FROM {table}").fetchall() == []
