import re
import subprocess
from datetime import datetime

import pytest

from proxy.setup.schedule import is_up_to_date
from storage.reports import Report, recent_reports, save_report
from tests.install import Install

OTHERS = b"MAILTO=me\r\n\n# caf\xe9\n5 4 * * * backup --all  \n"


def test_twice_is_safe_and_other_lines_are_left_alone(install, crontab):
    line = install.run("schedule", "--print").stdout.encode()
    assert not crontab.exists()
    install.run("schedule")
    assert crontab.read_bytes() == line

    crontab.write_bytes(OTHERS + line.replace(b"nightly", b"nightly --from-an-old-path"))
    install.run("schedule")
    assert "already" in install.run("schedule").stdout
    assert crontab.read_bytes() == OTHERS + line
    install.run("schedule", "--remove")
    assert crontab.read_bytes() == OTHERS


def test_a_table_that_cannot_be_read_is_not_replaced(install, crontab):
    crontab.with_suffix(".broken").touch()
    assert "Cannot read your crontab" in install.run("schedule", check=False).stderr


def test_the_line_runs_once_a_night_in_cron_s_bare_environment(web, tmp_path):
    install = Install(tmp_path / "it's 100% $odd", web)
    command = install.run("schedule", "--print").stdout.split(" ", 5)[5]
    assert not re.search(r"(?<!\\)%", command)
    for as_passed_on in (command, command.replace(r"\%", "%")):
        bare = {"PATH": "/usr/bin:/bin", "HOME": str(tmp_path)}
        done = subprocess.run(["/bin/sh", "-c", as_passed_on], env=bare, capture_output=True)
        assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")
    assert len(recent_reports(install.home)) == 1
    install.run("nightly")
    assert len(recent_reports(install.home)) == 2


@pytest.mark.parametrize(
    ("ran", "now", "was_offline", "expected"),
    [
        ("01 03:20", "02 02:20", False, True),
        ("01 03:20", "02 03:20", False, False),
        ("01 03:20", "04 11:20", False, False),
        ("04 11:20", "04 12:20", False, True),
        ("04 11:20", "04 12:20", True, True),
        ("04 11:20", "04 15:20", True, False),
        ("09 03:20", "04 12:20", False, False),
    ],
)
def test_a_missed_night_is_caught_up(install, ran, now, was_offline, expected):
    ran, now = (datetime.fromisoformat(f"2026-06-{moment}") for moment in (ran, now))
    failures = {"https://news.example/": "could not connect"}
    save_report(install.home, Report("nightly", ran.timestamp(), sites=int(not was_offline), failures=failures))
    assert is_up_to_date(install.home, now) == expected
