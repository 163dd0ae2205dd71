import subprocess
import sys

import pytest

from storage.errors import UserError
from storage.graph import RANKER_FILE
from storage.history import HISTORY
from storage.pages import Link, Page
from storage.records import write_records
from tests.webwatcher.sites import as_record, files_holding, visit
from webwatcher.advice import advise
from webwatcher.graph import add_crawled_pages
from webwatcher.history import set_paused
from webwatcher.ranker import load_ranker
from webwatcher.retraining import retrain, retrain_if_stale
from webwatcher.tours import (
    MAX_GOAL_CHARACTERS,
    MAX_TOUR_HOURS,
    add_tour_site,
    current_tour,
    end_tour,
    record_advice,
    record_click,
    start_tour,
)

LAB = "https://lab.example"


def page(name, *anchors, text=""):
    return Page(f"{LAB}/{name}", name, "", text, [Link(f"{LAB}/{n}", words) for n, words in enumerate(anchors)])


FRONT = page("front", "Cafeteria menu", "Parking", "Astronomy group", "Staff", "Publications", "Opening hours")
DOORS = page("doors", "Red door", "Blue door", "Green door", "Black door")


def advice_for(home, keywords, shown, kind="anything", **options):
    return advise(home, start_tour(home, kind, keywords, shown.url), shown, **options)


def take_tour(home, keywords, shown, choice, found=True, advised=()):
    visit(home, shown)
    start_tour(home, "anything", keywords, shown.url)
    record_advice(home, shown.url, [shown.links[index].url for index in advised])
    visit(home, shown.links[choice].url, shown.url)
    end_tour(home, found)


@pytest.mark.parametrize(
    ("kind", "keywords", "expected"),
    [
        ("anything", "telescopes and galaxies", "Astronomy group"),
        ("anything", "where to park", "Parking"),
        ("paper", "", "Publications"),
        ("person", "Okonkwo", "Staff"),
    ],
)
def test_with_no_tours_it_goes_by_meaning_and_kind(home, kind, keywords, expected):
    advice = advice_for(home, keywords, FRONT, kind)
    assert advice.links[0].title == expected
    assert sum(link.confidence for link in advice.links) == pytest.approx(1, abs=1e-4)


def test_eyes_appear_only_when_something_speaks_for_the_goal(home):
    assert [link.title for link in advice_for(home, "astronomy", FRONT).eyes] == ["Astronomy group"]
    assert not advice_for(home, "mortgage rates", DOORS).confident
    assert advice_for(home, "anything", Page(LAB)).links == []


def test_ads_and_links_that_act_are_never_advised(home):
    links = [
        Link("https://ads.example/", "Boots"),
        Link(f"{LAB}/cart/add?id=1", "Boots"),
        Link(f"{LAB}/a#b", "Hats"),
    ]
    advice = advice_for(home, "boots", Page(LAB, links=links), is_ad=lambda url, _: "//ads." in url)
    assert [link.url for link in advice.links] == [f"{LAB}/a#b"]


def test_it_looks_behind_the_links_and_offers_pages_that_are_not_linked(home):
    goal = Page(f"{LAB}/far", "Quasar survey", "", "Results of the quasar survey")
    add_crawled_pages(home, [goal, Page(f"{LAB}/2", "Room", "", "A room", [Link(goal.url, "More")]), FRONT])
    advice = advice_for(home, "quasar survey", DOORS)
    assert advice.links[0].title == "Green door"
    assert [other.url for other in advice.elsewhere] == [goal.url]


def test_a_found_tour_teaches_its_goal_and_like_ones_and_outweighs_one_given_up(home):
    take_tour(home, "tax forms", DOORS, 3)
    take_tour(home, "tax forms", DOORS, 1, found=False)
    take_tour(home, "swimming lessons", DOORS, 2)
    retrain(home)
    assert advice_for(home, "Forms tax", DOORS).eyes[0].title == "Black door"
    assert advice_for(home, "income tax forms", DOORS).links[0].title == "Black door"
    assert advice_for(home, "swimming lesson times", DOORS).links[0].title == "Green door"
    assert advice_for(home, "tax forms", Page(f"{LAB}/other")).elsewhere[0].url == f"{LAB}/3"


def test_ignored_advice_loses_confidence(tmp_path, home):
    def confidence_after(home, advised):
        for _ in range(3):
            take_tour(home, "tax forms", DOORS, 3, advised=advised)
        retrain(home)
        return {link.title: link.confidence for link in advice_for(home, "tax forms", DOORS).links}["Red door"]

    assert confidence_after(home, [0]) < 0.7 * confidence_after(home.at(tmp_path / "other"), [])


def test_a_tours_clicks_are_its_own_and_not_another_tabs(home):
    visit(home, DOORS)
    visit(home, "https://tab.example/a")
    tour = start_tour(home, "anything", "doors", DOORS.url)
    record_advice(home, DOORS.url, [])
    visit(home, "https://tab.example/b", "https://tab.example/a")
    for _ in range(2):
        visit(home, f"{LAB}/1", DOORS.url)
    visit(home, "https://away.example/x", f"{LAB}/")
    record_click(home, "https://away.example/x", f"{LAB}/far")
    with HISTORY.open(home) as db:
        targets = [row[0] for row in db.execute("SELECT target FROM clicks WHERE tour = ?", (tour.id,))]
    assert targets == [f"{LAB}/1", "https://away.example/x", f"{LAB}/far"]


def test_highlights_stay_on_the_tours_sites_and_a_forgotten_tour_closes(home):
    assert start_tour(home, "paper", "owls", "https://www.lab.example/a").highlights_on(f"{LAB}/b")
    assert not current_tour(home).highlights_on("https://lab.example@other.example/")
    add_tour_site(home, "https://other.example/x")
    assert current_tour(home).highlights_on("https://other.example/")
    with HISTORY.open(home) as db:
        db.execute("UPDATE tours SET started = started - ?", (MAX_TOUR_HOURS * 3600 + 1,))
    assert current_tour(home) is None


def test_a_tour_taken_while_paused_leaves_nothing(home):
    set_paused(home, True)
    take_tour(home, "xjrash", DOORS, 1, advised=[0])
    assert files_holding(home, "xjrash") == files_holding(home, "lab.example") == []


@pytest.mark.parametrize(
    ("kind", "words"), [("anything", " "), ("fish", "a"), ("paper", "a" * (MAX_GOAL_CHARACTERS + 1))]
)
def test_a_bad_goal_is_refused(home, kind, words):
    with pytest.raises(UserError):
        start_tour(home, kind, words, LAB)


def test_a_damaged_ranker_is_rebuilt_from_the_tours(home):
    take_tour(home, "tax forms", DOORS, 3)
    (home.data / RANKER_FILE).write_bytes(b"PK\3\4 cut short")
    assert not load_ranker(home).trained_on
    retrain_if_stale(home)
    assert advice_for(home, "tax forms", DOORS).links[0].title == "Black door"


def test_the_commands_import_tours_and_advise(install, tmp_path):
    write_records(tmp_path / "tours", [{"goal": "tax", "clicks": [[DOORS.url, f"{LAB}/2"]], "found": True}])
    write_records(tmp_path / "pages", [as_record(DOORS)])
    for kind in ("tours", "pages"):
        install.run("import", kind, tmp_path / kind)
    questions = [{"page": DOORS.url, "goal": "tax", "visited": seen} for seen in ([], [f"{LAB}/2"])]
    write_records(tmp_path / "questions", [*questions, {"page": f"{LAB}/unknown", "goal": "tax"}])
    fresh, returning, unknown = install.json("advise", "--file", tmp_path / "questions")
    assert fresh["links"][0]["url"] == f"{LAB}/2" != returning["links"][0]["url"]
    assert len(fresh["links"]) == 4 and unknown == {"links": []}


def test_word_vectors_load_with_nothing_that_could_download():
    code = """import sys; from webwatcher.meaning import meanings; assert meanings(["owl"]).any()
assert not {"wordllama", "requests", "huggingface_hub", "httpx"} & set(sys.modules)"""
    subprocess.run([sys.executable, "-c", code], check=True)
