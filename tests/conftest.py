import pytest
from hypothesis import HealthCheck, settings

from tests.install import Install
from tests.running_proxy import RunningProxy
from training_jobs.mock_web import MockWeb

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


def pytest_make_parametrize_id(val, argname):
    """Gzipped bytes hold the time, and parallel workers must agree on every test's name."""
    return argname if isinstance(val, bytes) else None


@pytest.fixture
def web(tmp_path):
    """A mock web with no hosts yet: `web.hosts["news.example"] = lambda request: Reply(...)`."""
    with MockWeb(tmp_path) as web:
        yield web


@pytest.fixture
def install(tmp_path, web):
    """A new home that reaches only the mock web, with no lists, no starter evidence and no crawl delay."""
    return Install(tmp_path / "home", web)


@pytest.fixture
def proxy(install):
    """`adprune run` on `install`. Settings are read at start, so for others use `with RunningProxy(install)`."""
    with RunningProxy(install) as proxy:
        yield proxy
