import os
import re
import subprocess
from pathlib import Path

from proxy.setup.sign_in import issue_ticket
from storage.home import Home
from tests.browser import chromium
from tests.install import COMMAND


def test_the_demo_shows_the_whole_loop_and_leaves_nothing_behind(tmp_path):
    environment = os.environ | {"ADPRUNE_HOME": str(tmp_path / "mine")}
    command = [COMMAND, "demo", "--no-browser"]
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as demo:
        try:
            said = ""
            while "ADPRUNE_HOME=" not in said:
                said += (line := demo.stdout.readline())
                assert line, said
            counts = re.findall(r"(\d+) before, (\d+) after", said)
            assert len(counts) == 6
            assert all(int(before) > 0 and after == "0" for before, after in counts), said
            home = Home.at(Path(re.search(r"ADPRUNE_HOME=(\S+)", said)[1]))
            address, ca_file = re.search(r"127\.0\.0\.1:\d+", said)[0], re.search(r"\S+\.pem", said)[0]
            with chromium(f"http://{address}", ca_file, tmp_path) as browser:
                walk_through(browser.new_page(), home)
        finally:
            demo.terminate()
    assert demo.returncode == 0
    assert not home.data.exists()
    assert not (tmp_path / "mine").exists()


def walk_through(tab, home):
    def follow(name):
        tab.goto("https://demo.example/")
        tab.get_by_role("link", name=name).click()
        tab.wait_for_load_state()

    tab.goto(issue_ticket(home, "https://adprune.internal").link)
    follow("The Harbour Gazette")
    before, after = (tab.frame_locator(f"[title={side}]") for side in ("Before", "After"))
    assert before.locator("h1").inner_text() == after.locator("h1").inner_text()
    assert before.locator("a[href]").count() > after.locator("a[href]").count()
    follow("The Daily You")
    tab.locator("main a.primary").click()  # the dashboard asks before it opens from another site
    assert "/culture/" in tab.locator("main a[href^='https://gazette.example/']").first.get_attribute("href")
    tab.get_by_role("link", name="Watches").click()
    assert "33 places left" in tab.inner_text("main")
    follow("Take a tour")
    assert "night ferry" in tab.content()
