import socket

from storage.running import running_port
from training_jobs.mock_sites import MockSites
from training_jobs.mock_web import Reply


def findings(install):
    return {finding["check"]: finding for finding in install.json("doctor", check=False)}


def test_the_doctor_names_each_fault_and_what_to_do(install):
    with socket.create_server(("127.0.0.1", 0)) as busy:
        install.configure(port=busy.getsockname()[1], lists=["https://lists.example/a.txt?key=secret"])
        found = findings(install)
        done = install.run("doctor", check=False)
    assert done.returncode == 1 and "secret" not in done.stdout
    assert {check: finding["status"] for check, finding in found.items()} == {
        "settings": "ok",
        "port": "fail",
        **dict.fromkeys(("CA", "model", "lists", "nightly"), "warn"),
    }
    for check, words in {
        "port": "`port`",
        "model": "train",
        "lists": "lists update",
        "nightly": "schedule",
    }.items():
        assert words in found[check]["advice"]


def test_a_full_install_is_healthy_and_then_leaves_nothing_of_its_own(install, web, crontab, program):
    world = MockSites(1)
    web.hosts |= world.hosts | {"lists.example": lambda request: Reply("||ads.example^\n")}
    install.configure(sites=[world.sites[0].url], lists=["https://lists.example/a.txt"])
    program("chromium", "exit 0")
    crontab.write_text("5 4 * * * backup\n")
    for command in (["schedule"], ["watch", "add", world.sites[0].url], ["nightly"], ["pause"], ["browser"]):
        install.run(*command)
    assert {finding["status"] for finding in findings(install).values()} == {"ok"}
    (install.home.data / "ca").chmod(0o755)
    assert "chmod 700" in findings(install)["CA"]["advice"]

    install.run("uninstall", input="n\n")
    assert crontab.read_text() == "5 4 * * * backup\n"
    assert not running_port(install.home)
    assert not (install.home.data / "ca" / "private-key.pem").exists()
    assert (install.home.data / "labels.sqlite").exists()

    for name in ("thesis.db", "lists/my-own.txt"):
        (install.home.data / name).write_text("not adprune's")
    install.configure(prot=1)
    assert "thesis.db" in install.run("uninstall", input="y\n").stdout
    assert {path.name for path in install.home.data.rglob("*")} == {"thesis.db", "lists", "my-own.txt"}
