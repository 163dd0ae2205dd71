"""One proxy and one signed-in Chromium for each module."""

import pytest
from playwright.sync_api import expect

from proxy.setup.sign_in import issue_ticket
from tests.browser import chromium
from tests.install import Install
from tests.running_proxy import RunningProxy
from training_jobs.mock_sites import MockSites
from training_jobs.mock_web import MockWeb

expect.set_options(timeout=20_000)


@pytest.fixture(scope="module")
def world():
    return MockSites(2)


@pytest.fixture(scope="module")
def running(world, tmp_path_factory):
    folder = tmp_path_factory.mktemp("dashboard")
    (folder / "list.txt").write_text("||ads.example^\n")
    with MockWeb(folder, world.hosts) as web:
        install = Install(folder / "home", web, lists=[str(folder / "list.txt")])
        with RunningProxy(install) as proxy:
            yield proxy


@pytest.fixture(scope="module")
def browser(running, tmp_path_factory):
    with chromium(running.url, running.ca_file, tmp_path_factory.mktemp("browser")) as browser:
        yield browser


@pytest.fixture(scope="module")
def owner(running, browser):
    context = browser.new_context()
    page = context.new_page()
    page.goto(issue_ticket(running.install.home, "https://adprune.internal").page.as_uri())
    page.wait_for_url("https://adprune.internal/dashboard")
    return context


@pytest.fixture
def page(owner):
    yield owner.pages[0]
    for other in owner.pages[1:]:
        other.close()


@pytest.fixture
def dashboard(page):
    """`dashboard("/log")` opens that page, signed in."""

    def open_page(path):
        assert page.goto(f"https://adprune.internal{path}").ok
        return page

    return open_page
