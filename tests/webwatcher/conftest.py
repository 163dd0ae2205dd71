import pytest

from storage.home import Home


@pytest.fixture
def home(tmp_path):
    return Home.at(tmp_path / "home")
