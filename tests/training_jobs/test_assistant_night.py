import socket
import zlib
from email import message_from_bytes, policy

import pytest
from aiosmtpd.controller import Controller

from storage.errors import UserError
from storage.pages import Link, Page
from tests.running_proxy import RunningProxy, eventually
from tests.webwatcher.sites import visit
from training_jobs.assistant_night import run_assistant_night
from training_jobs.mock_web import Reply
from training_jobs.train import train
from webwatcher.graph import add_crawled_pages
from webwatcher.history import recent_visits

FRONT = "https://paper.example/"
SECTIONS = ("world", "business", "science", "sport")


class Paper:
    """Five new stories a day in each section. Either the URLs tell the section, or only the layout does."""

    def __init__(self, opaque):
        self.opaque, self.day = opaque, 0

    def stories(self, section):
        keys = [zlib.crc32(f"{section}{self.day}{number}".encode()) for number in range(5)]
        return [f"{FRONT}{'s' if self.opaque else f'2031/{self.day}/{section}'}/{key}" for key in keys]

    def __call__(self, request):
        if request.url != FRONT:
            story = f"<title>Story number {request.url[-6:]}</title><p>Words."
            return Reply(story, 404 if request.path == "/robots.txt" else 200)
        boxes = [[f'<li><a href="{url}">Story number {url[-6:]}</a>' for url in self.stories(s)] for s in SECTIONS]
        if not self.opaque:
            boxes = [sorted((item for box in boxes for item in box), key=lambda item: item[-8:])]
        return Reply("<title>Paper</title><table><tr>" + "".join(f"<td><ul>{''.join(b)}</ul></td>" for b in boxes))


@pytest.mark.parametrize(("opaque", "reason"), [(False, "paper.example/science"), (True, "this part of the page")])
def test_after_days_of_reading_one_section_its_new_stories_lead(install, web, opaque, reason):
    paper = web.hosts["paper.example"] = Paper(opaque)
    install.configure(sites=[FRONT], crawl={"delay": 0, "pages": 2})
    with RunningProxy(install) as proxy:
        for paper.day in range(3):
            train(install.home, install.settings, [FRONT])
            for url in [FRONT, *paper.stories("science")[:3]]:
                proxy.get(url)
        eventually(lambda: len(recent_visits(install.home)) == 12)
    paper.day += 1
    install.run("nightly")
    top = install.json("daily")[:5]
    assert {pick["url"] for pick in top} == set(paper.stories("science"))
    assert reason in top[0]["reason"] and top[0]["title"].startswith("Story number")


class Mailbox(list):
    async def handle_DATA(self, server, session, envelope):
        self.append(message_from_bytes(envelope.content, policy=policy.default))
        return "250 OK"


def test_the_digest_is_mailed_only_when_asked_for(install):
    add_crawled_pages(install.home, [Page(FRONT, links=[Link(f"{FRONT}a", "Owls <b>return</b> to town")])])
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    server = Controller(mailbox := Mailbox(), hostname="127.0.0.1", port=port)
    server.start()
    try:
        install.configure(notify=[f"mailto://127.0.0.1:{port}?from=me@home.example&to=me@home.example"])
        assert run_assistant_night(install.home, install.settings) == "The Daily You has 1 pick."
        assert not mailbox
        install.configure(daily_digest=True)
        run_assistant_night(install.home, install.settings)
    finally:
        server.stop()
    [mail] = mailbox
    assert mail["Subject"] == "The Daily You"
    assert f"{FRONT}a" in mail.get_body().get_content() and mail.get_content_type() == "text/plain"
    install.configure(notify=None)
    with pytest.raises(UserError, match="names no channel"):
        run_assistant_night(install.home, install.settings)


def test_the_night_expires_history_by_the_setting(install):
    install.configure(history_days=7)
    for age in (8, 6):
        visit(install.home, f"{FRONT}{age}", days_ago=age)
    run_assistant_night(install.home, install.settings)
    assert [one.url for one in recent_visits(install.home)] == [f"{FRONT}6"]
