"""One mock web, one proxy and one Chromium for each module, and a new tab for each test."""

from itertools import count

import pytest
from playwright.sync_api import expect

from proxy.setup.sign_in import issue_ticket
from tests.browser import chromium
from tests.install import Install
from tests.running_proxy import RunningProxy
from training_jobs.mock_sites import MockSites
from training_jobs.mock_web import MockWeb, Reply
from webwatcher.tours import end_tour

expect.set_options(timeout=20_000)


class Stage:
    def __init__(self, world, web, install, proxy):
        self.world, self.web, self.install, self.proxy = world, web, install, proxy
        self.home = install.home
        self._numbers = count()

    def site(self, pages, headers=()):
        """A new site, from its front page's HTML, a dict by path, or a responder. Returns its URL."""
        host = f"site{next(self._numbers)}.example"
        by_path = {"/": pages} if isinstance(pages, str) else pages

        def respond(request):
            found = by_path.get(request.path, Reply(status=404))
            return Reply(found, headers=headers) if isinstance(found, str) else found

        self.web.hosts[host] = pages if callable(pages) else respond
        return f"https://{host}/"

    def sign_in(self, page):
        page.goto(issue_ticket(self.home, "https://adprune.internal").link)
        page.wait_for_url(lambda url: "/sign-in" not in url)


@pytest.fixture(scope="module")
def stage(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bar")
    world = MockSites(2)
    (folder / "list.txt").write_text("||ads.example^\n")
    with MockWeb(folder, world.hosts) as web:
        install = Install(folder / "home", web, lists=[str(folder / "list.txt")])
        with RunningProxy(install) as proxy:
            yield Stage(world, web, install, proxy)


@pytest.fixture(scope="module")
def browser(stage, tmp_path_factory):
    with chromium(stage.proxy.url, stage.proxy.ca_file, tmp_path_factory.mktemp("browser")) as browser:
        yield browser


@pytest.fixture(scope="module")
def context(browser):
    return browser.new_context(viewport={"width": 1100, "height": 700})


@pytest.fixture
def page(stage, context):
    yield context.new_page()
    for page in context.pages:
        page.close()
    end_tour(stage.home, False)
