"""Guests. They need an address that is not loopback, so these tests run again in a network namespace of their own."""

import os
import shutil
import subprocess
import sys
import threading
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.running_proxy import RunningProxy
from training_jobs.mock_web import Reply
from webwatcher.history import recent_visits

ADDRESS = "192.0.2.10"
PASSWORD = "correct horse"
IS_INSIDE = "ADPRUNE_TEST_NAMESPACE" in os.environ


def as_guest(proxy, password=PASSWORD):
    return {"proxy": f"http://{f'guest:{password}@' if password else ''}{ADDRESS}:{proxy.port}"}


def check_password_and_privacy(install, web):
    web.hosts["news.example"] = lambda request: Reply("<title>T</title><p>Story<img src=//ads.example/a>")
    install.run("block", "ads.example")
    with RunningProxy(install) as proxy:
        for password in (None, "wrong"):
            assert proxy.get("http://news.example/", **as_guest(proxy, password)).status_code == 407
        assert web.requests == []
        for scheme in ("http", "https"):
            assert proxy.get(f"{scheme}://news.example/", **as_guest(proxy)).text == "<title>T</title><p>Story"
        assert not any("Proxy-Authorization" in request.headers for request in web.requests)
        assert proxy.get("http://adprune.internal/", **as_guest(proxy)).status_code == 200
        for path in ("dashboard", "history", "bar/frame"):
            assert proxy.get(f"https://adprune.internal/{path}", **as_guest(proxy)).status_code in (403, 404)
        assert "Story" in proxy.get("https://news.example/owner").text
    assert [visit.url for visit in recent_visits(install.home)] == ["https://news.example/owner"]


def check_loopback_is_closed(install):
    install.configure(upstream_proxy=None, listen=ADDRESS)
    with (
        ThreadingHTTPServer(("127.0.0.1", 0), SimpleHTTPRequestHandler) as service,
        RunningProxy(install) as proxy,
    ):
        threading.Thread(target=service.serve_forever, daemon=True).start()
        assert proxy.get(f"http://127.0.0.1:{service.server_port}/").status_code == 200
        for host in ("127.0.0.1", "localhost", "0.0.0.0", ADDRESS):
            assert proxy.get(f"http://{host}:{service.server_port}/", **as_guest(proxy)).status_code == 403
            with pytest.raises(Exception, match="403"):
                proxy.get(f"https://{host}:{service.server_port}/", **as_guest(proxy))
        service.shutdown()


def test_guests(install, web):
    if IS_INSIDE:
        install.configure(listen="0.0.0.0", password=PASSWORD)
        check_password_and_privacy(install, web)
        check_loopback_is_closed(install)
        return
    isolate = ["unshare", "--map-root-user", "--net"]
    if not (shutil.which("unshare") and shutil.which("ip")) or subprocess.run([*isolate, "true"]).returncode:
        pytest.skip("this system cannot make a network namespace")
    script = f'ip link set lo up && ip address add {ADDRESS}/32 dev lo && exec "$@"'
    inner = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", __file__]
    done = subprocess.run(
        [*isolate, "sh", "-c", script, "sh", *inner],
        env=os.environ | {"ADPRUNE_TEST_NAMESPACE": "1"},
        capture_output=True,
        text=True,
    )
    assert "1 passed" in done.stdout, done.stdout + done.stderr


@pytest.mark.skipif(
    sys.platform != "linux" or os.geteuid() or not shutil.which("curl") or IS_INSIDE,
    reason="it takes root on Linux to act as another account",
)
def test_another_account_on_this_machine_does_not_get_the_bar(web, proxy):
    web.hosts["news.example"] = lambda request: Reply("<p>Story")
    proxy.get("https://news.example/")

    def status(account):
        command = ["curl", "-qsk", "-o", os.devnull, "-w", "%{http_code}", "--noproxy", "", "-x", proxy.url]
        command += ["-H", "Sec-Fetch-Dest: iframe", "-H", "Referer: https://news.example/"]
        command.append("https://adprune.internal/bar/frame?page=https://news.example/")
        return subprocess.check_output(command, user=account, text=True)

    assert (status(0), status(65534)) == ("200", "403")
