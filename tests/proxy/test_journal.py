"""What browsing leaves on disk."""

from tests.running_proxy import RunningProxy, subrequest
from training_jobs.mock_web import Reply
from webwatcher.history import recent_visits


def page(name, extra=""):
    return (
        f"<title>title-{name}</title><meta name=description content=about-{name}><body>body-{name}"
        f"<a href=/link-{name}>x</a><a href=/a?token=s3cr3tT0kenValue99>y</a><img src=//ads.example/cut-{name}>{extra}"
    )


def everything_stored(install):
    return b"".join(path.read_bytes() for path in install.home.data.rglob("*") if path.is_file()).decode("latin-1")


def test_only_what_the_privacy_rules_allow_is_stored(install, web):
    replies = {
        "open.example": Reply(page("open")),
        "private.example": Reply(page("private"), headers={"Cache-Control": "max-age=0, Private"}),
        "nostore.example": Reply(page("nostore"), headers={"Cache-Control": "no-store"}),
        "password.example": Reply(page("password", "<input type=password>")),
        "clinic.gov": Reply(page("clinic")),
    }
    web.hosts |= dict.fromkeys(replies, lambda request: replies[request.host])
    install.run("block", "ads.example")
    with RunningProxy(install) as proxy:
        for host in replies:
            proxy.get(f"http://{host}/?access_token=s3cr3tT0kenValue99")
            proxy.get(f"http://{host}/")
            asked = f"http://ads.example/asked-{host.split('.')[0]}?from=http%3A%2F%2Fclinic.gov%2F"
            assert proxy.get(asked, subrequest("script", f"http://{host}/")).status_code == 403
    assert {(visit.url, visit.title) for visit in recent_visits(install.home)} == {
        ("http://open.example/", "title-open"),
        ("http://private.example/", "title-private"),
    }
    stored = everything_stored(install)
    assert "cut-open" in stored and "asked-open" in stored
    for secret in ("s3cr3t", "body-", "-nostore", "nostore.", "-password", "password.example", "clinic"):
        assert secret not in stored
    for secret in ("link-private", "about-private", "cut-private", "asked-private"):
        assert secret not in stored
    exported = install.run("export", "pages", "-").stdout
    assert "link-open" in exported and "link-private" not in exported and "s3cr3t" not in exported


def test_nothing_is_stored_while_history_is_paused(install, web):
    web.hosts["open.example"] = lambda request: Reply(page("open"))
    install.run("block", "ads.example")
    install.run("history", "pause")
    with RunningProxy(install) as proxy:
        assert "cut-open" not in proxy.get("https://open.example/").text
    assert "open.example" not in everything_stored(install)


def test_browsing_goes_on_when_every_store_is_damaged(install, web):
    web.hosts["open.example"] = lambda request: Reply(page("open"))
    install.configure(starter=True)
    web.hosts["news.example"] = lambda request: Reply("<p>a<script src=//ad.doubleclick.net/a.js></script>")
    names = ("rules.db", "log.db", "history.db")
    for name in names:
        (install.home.data / name).write_bytes(b"not a database, but somebody's bytes" * 200)
    with RunningProxy(install) as proxy:
        assert "doubleclick" not in proxy.get("https://news.example/").text
    for name in names:
        assert f"{name} is damaged" in proxy.errors
        assert b"somebody's bytes" in next(install.home.data.glob(f"{name}.damaged-*[0-9]")).read_bytes()


def test_a_page_s_title_cannot_drive_the_terminal(install, web):
    web.hosts["open.example"] = lambda request: Reply("<title>[red]A\x1b]0;owned\x07\u202eB</title>")
    with RunningProxy(install) as proxy:
        proxy.get("https://open.example/")
    listed = install.run("history", "list").stdout
    assert "[red]A" in listed
    assert not {"\x1b", "\x07", "\u202e"} & set(listed)
