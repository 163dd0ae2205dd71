"""`adprune browser` with real Chromium and Firefox. A script on the PATH only adds what headless running needs."""

import json
import re
import shutil
import socket
import subprocess
from contextlib import suppress
from itertools import count
from urllib.parse import unquote

import psutil
import pytest
from websockets.sync.client import connect

from proxy.setup.browsers import profiles
from storage.running import running_port
from tests.running_proxy import eventually
from training_jobs.mock_web import Reply

# The page reports what it holds, and whether the browser accepts a certificate that adprune did not issue.
PAGE = """<a href="https://ads.example/">Ad</a><a href="/story">Story</a><script>
fetch("https://bank.example/", {mode: "no-cors"}).then(() => "accepted", () => "refused")
  .then((bank) => fetch(`/report?${[...document.links].map((link) => link.text)},${bank}`))
</script>"""


@pytest.fixture
def headless(install, program, tmp_path):
    real = {name: shutil.which(name) for name in ("chromium", "firefox-esr")}
    extras = {
        "chromium": f"{real['chromium']} --headless --no-sandbox --remote-debugging-port=0",
        "firefox": f"{real['firefox-esr']} --headless --remote-debugging-port 0",
    }
    for name, command in extras.items():
        program(name, f'echo $$ "$@" > {tmp_path}/started; exec {command} "$@"')

    def close():
        with suppress(FileNotFoundError, psutil.NoSuchProcess):
            process = psutil.Process(int((tmp_path / "started").read_text().split()[0]))
            process.terminate()
            process.wait(20)

    yield close
    close()


def titles_in_chromium(log):
    address = re.search(r"DevTools listening on (\S+)", log)[1]
    with connect(address, proxy=None) as browser:
        numbers = count(1)

        def call(method, **params):
            browser.send(json.dumps({"id": next(numbers), "method": method, "params": params}))
            return json.loads(browser.recv())["result"]

        call("Target.createTarget", url="https://adprune.internal/history")
        titles = lambda: [tab["title"] for tab in call("Target.getTargets")["targetInfos"]]  # noqa: E731
        return eventually(lambda: [title for title in titles() if title.endswith("· adprune")], 30)


def titles_in_firefox(log):
    address = re.search(r"WebDriver BiDi listening on (\S+)", log)[1]
    with connect(f"{address}/session", proxy=None) as browser:

        def call(method, **params):
            browser.send(json.dumps({"id": 1, "method": method, "params": params}))
            return json.loads(browser.recv())["result"]

        call("session.new", capabilities={})
        tab = call("browsingContext.create", type="tab")["context"]
        call("browsingContext.navigate", context=tab, url="https://adprune.internal/history", wait="complete")
        title = call("script.evaluate", expression="document.title", target={"context": tab}, awaitPromise=False)
        return [title["result"]["value"]]


@pytest.mark.parametrize(("name", "titles"), [("chromium", titles_in_chromium), ("firefox", titles_in_firefox)])
def test_from_nothing_to_a_filtered_page_and_back(install, web, headless, tmp_path, name, titles):
    web.hosts |= dict.fromkeys(("news.example", "bank.example"), lambda request: Reply(PAGE))
    install.configure(tunnel=["bank.example"])
    install.run("block", "ads.example")
    assert "Started the proxy" in install.run("browser", "--browser", name, "news.example").stdout
    report = eventually(lambda: [request.path for request in web.requests if "report" in request.path], 60)
    assert unquote(report[0]) == "/report?Story,refused"
    assert "bank.example" in web.connects

    [profile] = profiles(install.home)
    assert titles((profile / "adprune-start.log").read_text()) == ["History · adprune"]
    assert not re.search("ticket|ignore-cert", (tmp_path / "started").read_text())
    certificate = install.home.data / "ca" / "adprune-ca.pem"
    signs = (certificate.read_bytes().split(b"\n")[2], b"adprune")
    outside = [path for path in (tmp_path / "user").rglob("*") if path.is_file() and "cert9" in path.name]
    assert not any(sign in path.read_bytes() for path in outside for sign in signs)

    assert "Close the browser" in install.run("uninstall", check=False).stderr
    headless()
    assert "Your data stays" in install.run("uninstall").stdout
    assert not running_port(install.home) and not certificate.exists()
    if name == "chromium":
        assert signs[0] not in (profile / "Default" / "Preferences").read_bytes()
    else:
        assert "adprune" not in subprocess.check_output(["certutil", "-d", f"sql:{profile}", "-L"], text=True)


def test_each_failure_to_start_is_one_line(install, program):
    def complaint(*arguments):
        done = install.run("browser", *arguments, check=False)
        assert done.returncode == 1 and len(done.stderr.splitlines()) == 1
        return done.stderr

    program("chromium", "echo 'Missing X server' >&2; exit 1")
    assert "is not a program" in complaint("--browser", "/no/such/browser")
    assert "not a web address" in complaint("file:///etc/passwd")
    with socket.create_server(("127.0.0.1", 0)) as busy:
        install.configure(port=busy.getsockname()[1])
        assert "is in use" in complaint()
    install.configure(port=0, prot=1)
    assert "Did you mean 'port'?" in complaint()
    install.configure(prot=None)
    assert "did not start: Missing X server" in complaint()
    assert "Stopped" in install.run("stop").stdout
    install.environment["ADPRUNE_HOME"] = str(install.home.config / "below-a-file")
    assert "Cannot write to" in complaint()
