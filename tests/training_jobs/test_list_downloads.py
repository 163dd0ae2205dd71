import pytest

from storage.list_files import list_path
from training_jobs import list_downloads
from training_jobs.list_downloads import update_lists
from training_jobs.manners import Manners
from training_jobs.mock_web import Reply, redirect

SOURCE = "https://lists.example/ads.txt?token=secret"
GOOD = "[Adblock Plus 2.0]\n! Title\n||ads.example^\nnews.example##+js(nothing)\n"


def cut_short():
    yield GOOD.encode()[:30]
    raise ConnectionError


@pytest.fixture
def update(install, web):
    install.configure(lists=[SOURCE])

    def update(reply):
        web.hosts["lists.example"] = lambda request: reply
        return update_lists(Manners(install.home, install.settings))["https://lists.example/ads.txt"]

    return update


@pytest.mark.parametrize(
    "reply",
    [
        Reply("||other.example^", 503),
        Reply(""),
        Reply("[Adblock Plus 2.0]\n! Only a heading"),
        Reply("\ufeff\n<!DOCTYPE html><title>Sign in to the wifi</title>", content_type="text/plain"),
        Reply("Too many requests. Please try later."),
        Reply('{"error": "gone"}'),
        Reply(bytes(range(128, 256))),
        Reply(cut_short()),
        Reply("||other.example^", headers={"Content-Length": "99", "Connection": "close"}),
        Reply("||other.example^\n" * 100),
    ],
)
def test_a_bad_download_keeps_the_last_good_copy(install, update, reply, monkeypatch):
    monkeypatch.setattr(list_downloads, "MAX_LIST_CHARACTERS", 1000)
    assert update(Reply(GOOD)) is None
    assert "last good copy" in update(reply)
    assert list_path(install.home, SOURCE).read_text() == GOOD


def test_a_list_may_move_to_another_host(install, web, update):
    web.hosts["mirror.example"] = lambda request: Reply("# Hosts\n0.0.0.0 ads.example\n")
    assert update(redirect("https://mirror.example/hosts")) is None


def test_the_commands(install, web):
    install.configure(lists=[SOURCE])
    assert "not downloaded yet" in install.run("lists").stdout
    failed = install.run("lists", "update", check=False)
    assert (failed.returncode, "secret" in failed.stderr) == (1, False)
    web.hosts["lists.example"] = lambda request: Reply(GOOD)
    for _ in range(2):
        install.run("lists", "update", "--missing")
    assert len(web.requests) == 1
    (state,) = install.json("lists")
    assert (state["rules"], state["skipped"]) == (2, 1)
