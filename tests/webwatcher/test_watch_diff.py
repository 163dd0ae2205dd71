from hypothesis import given
from hypothesis import strategies as st

from webwatcher.watch_diff import MAX_DIFF_LINES, difference


def lines(texts):
    return [((text, ""),) for text in texts]


WORDS = st.lists(st.sampled_from(["apples", "pears", "plums", "figs"]), max_size=12)


@given(WORDS, WORDS)
def test_there_is_a_diff_exactly_when_the_text_differs(old, new):
    diff = difference(lines(old), lines(new))
    assert bool(diff) == (old != new)
    assert diff.count("+ ") - diff.count("- ") == len(new) - len(old)


def test_a_long_diff_is_cut():
    shown = difference([], lines(f"line {n}" for n in range(500))).split("\n")
    assert (len(shown), shown[-1]) == (MAX_DIFF_LINES, "  … and 441 more lines")
