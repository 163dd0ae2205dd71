import socket

import pytest

from storage.errors import UserError
from storage.home import Home
from storage.settings import Settings, load_settings, save_setting


def test_there_need_be_no_file(tmp_path):
    assert load_settings(Home.at(tmp_path)) == Settings()


def test_a_file_as_windows_saves_it(tmp_path):
    (tmp_path / "config.toml").write_bytes(b'\xef\xbb\xbfport = 9\r\nlists = ["a.txt"]\r\n[crawl]\r\ndelay = 2\r\n')
    settings = load_settings(Home.at(tmp_path))
    assert (settings.port, settings.lists, settings.crawl.delay) == (9, (str(tmp_path / "a.txt"),), 2)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("treshold = 0.4", "unknown setting 'treshold'. Did you mean 'threshold'?"),
        ("[crawl]\nbar = false", "Move bar above"),
        ("pages = 3", "under a [crawl] line"),
        ('bar = "false"', "bar must be true or false"),
        ("port = true", "port must be a whole number"),
        ("threshold = nan", "threshold must be a number from 0 to 1"),
        ('sites = "a.example"', "sites must be a list"),
        ('upstream_proxy = "socks5://a:1"', "upstream_proxy must be"),
        ('upstream_ca = "none.pem"', "upstream_ca names"),
        ("port = ", "not valid TOML"),
    ],
)
def test_a_mistake_is_named(tmp_path, text, cause):
    (tmp_path / "config.toml").write_text(text)
    with pytest.raises(UserError) as error:
        load_settings(Home.at(tmp_path))
    assert cause in str(error.value)


def test_saving_keeps_comments_and_sections(tmp_path):
    home = Home.at(tmp_path)
    home.config.write_text("# mine\n[crawl]\npages = 3\n")
    save_setting(home, "sites", ["https://a.example/"])
    assert "# mine" in home.config.read_text()
    assert (load_settings(home).sites, load_settings(home).crawl.pages) == (("https://a.example/",), 3)


def test_run_says_in_one_line_why_it_cannot_start(install, tmp_path):
    def complaint():
        done = install.run("run", check=False)
        assert (done.returncode, done.stderr.count("\n")) == (1, 1)
        return done.stderr

    with socket.create_server(("127.0.0.1", 0)) as busy:
        install.configure(port=busy.getsockname()[1])
        assert "is in use" in complaint()
    install.configure(port=0, listen="0.0.0.0")
    assert "needs a password" in complaint()
    (tmp_path / "file").touch()
    install.environment["ADPRUNE_HOME"] = str(tmp_path / "file" / "home")
    assert "Cannot write" in complaint()
