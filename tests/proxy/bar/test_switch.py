from proxy.bar.switch import BarSwitch
from storage.bar_choices import BAR_CHOICES


def test_choices_survive_a_restart(install):
    def restarted():
        return BarSwitch(install.home, install.settings)

    restarted().collapse(True)
    restarted().turn(False, "news.example")
    assert restarted().choices.is_collapsed
    assert [restarted().shows_on(site) for site in ("news.example", "blog.example")] == [False, True]
    restarted().turn(False)
    assert not restarted().shows_on("blog.example")
    restarted().turn(True)
    assert [restarted().shows_on(site) for site in ("news.example", "blog.example")] == [False, True]
    install.configure(bar=False)
    assert not restarted().shows_on("blog.example")


def test_a_damaged_store_is_set_aside_and_the_bar_shows(install, caplog):
    BAR_CHOICES.path(install.home).write_bytes(b"not a database" * 100)
    assert BarSwitch(install.home, install.settings).shows_on("news.example")
    assert "damaged" in caplog.text
