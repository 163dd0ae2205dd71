import pytest

from tests.install import Install
from tests.running_proxy import RunningProxy
from training_jobs.mock_web import MockWeb


@pytest.fixture(scope="module")
def shared_proxy(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shared")
    (folder / "list.txt").write_text("||ads.example^\n@@||ads.example/needed.js\n")
    with MockWeb(folder) as web:
        install = Install(folder / "home", web, bar=False, lists=[str(folder / "list.txt")])
        with RunningProxy(install) as proxy:
            yield proxy


@pytest.fixture
def serve(shared_proxy):
    """`serve(reply)` makes a host answer so, behind a proxy with no bar that blocks ads.example."""
    web = shared_proxy.install.web
    web.requests.clear()
    web.connects.clear()

    def serve(reply, host="news.example"):
        web.hosts[host] = reply if callable(reply) else lambda request: reply
        return shared_proxy

    return serve
