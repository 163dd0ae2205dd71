import pytest
from hypothesis import given
from hypothesis import strategies as st

from heuristics.filter_lists import FilterLists, count_skipped, parse_rules
from storage.errors import UserError

PAGE = "https://news.example/"


@pytest.mark.parametrize(
    "text",
    [
        "[Adblock Plus 2.0]\n! Title: x\n||ads.example^\n",
        "! comment\r\n\r\n  ||ads.example^  \r\n",
        "# Hosts\n## Section\n127.0.0.1 localhost\n255.255.255.255 broadcasthost\n0.0.0.0\tADS.example # why\n",
        "My list\n::1 localhost localhost.localdomain\n0 ads.example",
        "# Domains\nads.example\n",
    ],
)
def test_every_format_gives_the_same_rule(text):
    assert parse_rules(text) == ["||ads.example^"]


def test_rules_that_start_with_a_hash_are_not_comments():
    assert parse_rules("# comment\n####\n##.ad\n###banner\n#@#.ok") == ["##.ad", "###banner", "#@#.ok"]


@given(st.lists(st.text("|^*$@#/.,=~a0 :()\\é", max_size=12), max_size=6))
def test_no_list_breaks_the_engine(lines):
    lists = FilterLists([parse_rules("\n".join([*lines, "||ads.example^$important"]))])
    assert lists.block("https://ads.example/", "ads.example", "news.example", "script", True)


def test_options_and_exceptions():
    lists = FilterLists([["||t.example^$third-party", "||s.example^$script", "@@||s.example/ok.js"]])
    assert lists.match("https://t.example/", PAGE, "link").blocks
    assert lists.match("https://t.example/", "https://www.t.example/", "link") is None
    assert lists.match("https://s.example/a", PAGE, "image") is None
    assert lists.match("https://s.example/ok.js", PAGE, "script") == (False, "@@||s.example/ok.js")


def test_rules_with_no_effect_are_counted():
    assert count_skipped(["||a.example^", "##.ad", "a.example##+js(x)", "a.example#?#p", "||a.example^$nonsense"]) == 3


def test_a_missing_file_is_an_error_and_a_list_not_yet_downloaded_is_not(install):
    install.configure(lists=["https://lists.example/a.txt"])
    assert FilterLists.load(install.home, install.settings).rule_count == 0
    install.configure(lists=["mine.txt"])
    with pytest.raises(UserError, match=r"mine\.txt"):
        FilterLists.load(install.home, install.settings)
