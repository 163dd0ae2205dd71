import pytest
from hypothesis import given
from hypothesis import strategies as st

from webwatcher.tokens import lasting_url, strip_tokens, suspects

SITE = "https://a.example"
STRIPPED = {
    "/p?id=7&access_token=x": "/p?id=7",
    "/p?PHPSESSID=abc&page=2": "/p?page=2",
    "/p?code=493021&state=CA": "/p?state=CA",
    "/p?X-Amz-Signature=a&utm_source=b&fbclid=c": "/p",
    "/p?t=5f4dcc3b5aa765d61d8327deb882cf99": "/p",
    "/p?to=ann%40mail.example": "/p",
    "/p?next=%2Fin%3Ftoken%3Dabc": "/p",
    "/p?id=1FAIpQLSfLW30xgZodF1qRAg80oWEGu": "/p",
    "/p;jsessionid=ABC?x=1": "/p?x=1",
    "/p#access_token=abc": "/p",
    "/password-reset/8f14e45f-ceea/go": "/password-reset/",
    "/document/d/1FAIpQLSfLW30xgZodF1qRAg80oWEGu/edit": "/document/d/",
    "/in/eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.abc": "/in/",
}
KEPT = [
    "/watch?v=dQw4w9WgXcQ",
    "/search?q=session+tokens&author=ann&keyword=secrets",
    "/content/6e1b2c3d-0a1b-11ea-b2d6-9bf4d1957a67",
    "/wiki/List_of_World_War_II_aircraft_(1939%E2%80%931945)",
    "/wiki/%C3%81ed%C3%A1n_mac_Gabr%C3%A1in",
    "/share/how-to-share-5-things",
    "/story.php?id=5f4dcc3b5aa765d61d8327deb882cf99",
]


@pytest.mark.parametrize(("path", "expected"), [*STRIPPED.items(), *zip(KEPT, KEPT, strict=True)])
def test_secrets_go_and_what_names_a_page_stays(path, expected):
    assert strip_tokens(SITE + path) == SITE + expected


def test_the_quick_scan_finds_every_kind_of_token():
    urls = [SITE + path for path in STRIPPED]
    assert suspects([f"{SITE}/2024/05/plain-story", *urls]) == list(range(1, len(urls) + 1))


PIECES = [
    "/",
    "?",
    "&",
    "=",
    "#",
    "@",
    ";",
    "-",
    "token",
    "reset",
    "id",
    "a",
    "Z",
    "9",
    "%40",
    "é",
    "Xq7Lk2Zp9R",
]


@given(st.lists(st.sampled_from(PIECES), max_size=14).map("".join))
def test_stripping_twice_changes_nothing_and_the_quick_scan_misses_nothing(rest):
    url = f"{SITE}/{rest}"
    assert strip_tokens(strip_tokens(url)) == strip_tokens(url)
    assert lasting_url(url) == url or suspects([url])
