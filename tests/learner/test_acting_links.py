import pytest
from hypothesis import given
from hypothesis import strategies as st

from learner.acting_links import acts

ACTING = """
logout  account/log-out/  users/sign_out  Account/LogOff.aspx  wp-login.php?action=logout  ?logout
wiki/Special:UserLogout  ucp.php?mode=logout  index.php?route=account/logout  index.php?task=user.logout
logout;jsessionid=1  log%6Fut  de/abmelden  unsubscribe/abc  email/opt-out  cart/add?id=1  cart/add/7
basket/remove  ?add-to-cart=12  shop/AddToBasket.do  checkout/cart/add/uenc/x  verify?token=abc
read?_wpnonce=1f
confirm/9f8e7d6c5b4a39281706  reset-password/x  posts/12/delete  vote?id=3&how=up  item?do=delete&id=1
story?access_token=abc  invite/accept?id=2  comments/delete/123456  auth/magic-link/x  forum/mark-all-read
"""
HARMLESS = """
2024/how-to-log-out-of-everything  news/why-readers-unsubscribe  tag/unsubscribe  wiki/Vote  wiki/Logout
politics/vote  politics/vote?page=2  vote/2024  vote/the-count-in-2024-went-on
blog/add-to-cart-buttons-that-work
search?q=logout  story?do=story&id=4  out?url=https://other.example/  click?ad=12  cart  login  checkout
docs/delete  crypto/token  ?tokenizer=bpe  reviews/verify-app-review  about#logout  blogout
follow?utm_source=x
"""


@pytest.mark.parametrize("path", ACTING.split())
def test_acting(path):
    assert acts(f"https://site.example/{path}")


@pytest.mark.parametrize("path", HARMLESS.split())
def test_harmless(path):
    assert not acts(f"https://site.example/{path}")


def test_the_words_of_an_opaque_link_count():
    assert all(acts("https://site.example/x/1", text) for text in ("Sign out", " Add to basket ", "Déconnexion"))
    assert not any(acts("https://site.example/x/1", text) for text in ("Why we sign out", "Shop now", "Vote"))


def test_a_link_with_a_password_in_it_signs_in():
    assert acts("https://me:secret@site.example/")


@given(st.text(), st.text())
def test_never_raises(path, text):
    assert acts(f"https://site.example/{path}", text) in (True, False)
