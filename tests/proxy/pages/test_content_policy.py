import pytest
from hypothesis import given
from hypothesis import strategies as st

from proxy.pages.content_policy import _STUB_HASH as HASH
from proxy.pages.content_policy import _parse, admit_bar, style_tag

BAR = "https://adprune.internal"


@pytest.mark.parametrize(
    ("policy", "admitted"),
    [
        ("img-src 'self'", "img-src 'self'"),
        ("script-src 'unsafe-inline'; frame-src https:", "script-src 'unsafe-inline'; frame-src https:"),
        ("default-src 'self'", f"default-src 'self'; script-src 'self' {HASH}; frame-src 'self' {BAR}"),
        ("DEFAULT-SRC 'None'", f"default-src 'None'; script-src {HASH}; frame-src {BAR}"),
        ("script-src 'unsafe-inline' 'nonce-a'", f"script-src 'unsafe-inline' 'nonce-a' {HASH}"),
        ("script-src a; script-src-elem b", f"script-src a; script-src-elem b {HASH}"),
        ("child-src a,script-src b", f"child-src a; frame-src a {BAR},script-src b {HASH}"),
        ("img-src a, sandbox allow-scripts", None),
    ],
)
def test_admitting_the_bar(policy, admitted):
    assert admit_bar(policy) == admitted


NAMES = ["default-src", "script-src", "script-src-elem", "frame-src", "child-src", "style-src", "worker-src"]
SOURCES = ["'self'", "'unsafe-inline'", "'nonce-a'", "'strict-dynamic'", "a.example", "*"]


@given(st.dictionaries(st.sampled_from(NAMES), st.lists(st.sampled_from(SOURCES), max_size=3)))
def test_a_policy_gains_the_bar_and_nothing_else(before):
    after = _parse(admit_bar("; ".join(" ".join([name, *sources]) for name, sources in before.items())))
    for name, sources in after.items():
        fallback = before.get("child-src") if name == "frame-src" else None
        inherited = before.get(name, before.get("default-src") if fallback is None else fallback)
        assert sources in (inherited, [*inherited, HASH if name.startswith("script") else BAR])
    assert before.keys() <= after.keys()


@pytest.mark.parametrize(
    ("policies", "tag"),
    [
        ([], "<style>"),
        (["default-src 'self'; style-src 'unsafe-inline'"], "<style>"),
        (["default-src 'self'"], None),
        (["style-src 'unsafe-inline' 'nonce-aB1'"], '<style nonce="aB1">'),
        (["style-src 'nonce-a'", "style-src 'nonce-b'"], None),
        (["style-src 'nonce-\"><b>'"], None),
    ],
)
def test_a_style_is_added_only_where_the_policy_already_allows_it(policies, tag):
    assert style_tag(policies) == tag
