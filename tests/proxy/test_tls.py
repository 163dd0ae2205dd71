"""Certificates, and what is tunnelled."""

import ssl
import stat
from datetime import datetime

import httpx
import pytest
import trustme

from proxy.authority import Authority
from proxy.sensitive_sites import SensitiveSites
from proxy.tunnels import Client, Tunnels
from storage.home import Home
from tests.browser import chromium
from tests.running_proxy import RunningProxy, eventually, subrequest
from training_jobs.mock_web import Reply


def trusting(ca_file, ciphers=None):
    context = ssl.create_default_context(cafile=ca_file)
    if ciphers:
        context.set_ciphers(ciphers)
    return context


def is_signed_by(context, proxy, host):
    connection, _ = proxy.connect(host)
    try:
        with context.wrap_socket(connection, server_hostname=host):
            return True
    except ssl.SSLCertVerificationError:
        return False


@pytest.mark.parametrize("host", ["news.example", "203.0.113.9", "xn--bcher-kva.example", "a" * 60 + ".b.example"])
def test_every_certificate_chains_to_this_install_s_own_ca(serve, host, tmp_path):
    proxy = serve(Reply("ok"))
    assert is_signed_by(trusting(proxy.ca_file), proxy, host)
    assert Authority(Home.at(tmp_path)).pem != proxy.ca_file.read_bytes()


def test_the_ca_is_private_and_lasts(tmp_path):
    home = Home.at(tmp_path)
    assert Authority(home).pem == Authority(home).pem
    assert stat.S_IMODE((tmp_path / "ca").stat().st_mode) == 0o700
    assert stat.S_IMODE((tmp_path / "ca" / "private-key.pem").stat().st_mode) == 0o600


@pytest.mark.parametrize("fault", ["stranger", "name", "expired"])
def test_a_bad_upstream_certificate_is_never_accepted(serve, fault):
    proxy = serve(Reply("secret"), host := f"{fault}.example")
    web = proxy.install.web
    certificate = {
        "stranger": lambda: trustme.CA().issue_cert(host),
        "name": lambda: web.ca.issue_cert("other.example"),
        "expired": lambda: web.ca.issue_cert(host, not_after=datetime(2020, 1, 1)),
    }[fault]()
    web.tls[host] = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    certificate.configure_cert(web.tls[host])
    response = proxy.get(f"https://{host}/")
    assert response.status_code == 502
    assert "certificate" in response.text.lower()
    assert web.requests == []


def test_sensitive_sites_and_the_user_s_own_are_not_decrypted(install, web):
    install.configure(tunnel=["https://Clinic.example/login"])
    hosts = ["secure.chase.com", "www.irs.gov", "accounts.google.com", "portal.clinic.example"]
    web.hosts |= dict.fromkeys([*hosts, "notchase.com"], lambda request: Reply("ok"))
    with RunningProxy(install) as proxy:
        for host in hosts:
            assert proxy.get(f"https://{host}/", verify=trusting(web.ca_file)).text == "ok"
        assert is_signed_by(trusting(proxy.ca_file), proxy, "notchase.com")


@pytest.mark.parametrize(
    ("host", "is_sensitive"),
    [
        *[(host, True) for host in ("mail.google.com", "www.gov.uk", "tax.gouv.fr", "firstbank.com", "PayPal.com.")],
        *[(host, False) for host in ("www.google.com", "bankrate.com", "dailymail.co.uk", "gov.example", "mail.com")],
    ],
)
def test_which_sites_are_sensitive(host, is_sensitive):
    assert SensitiveSites().covers(host) is is_sensitive


def test_a_pinned_app_is_tunnelled_on_its_retry_for_that_host_alone(web, proxy):
    web.hosts |= dict.fromkeys(["api.app.example", "www.app.example"], lambda request: Reply("ok"))
    pinned = trusting(web.ca_file, "ECDHE+AESGCM")
    assert not is_signed_by(pinned, proxy, "api.app.example")
    eventually(lambda: is_signed_by(pinned, proxy, "api.app.example"))
    assert not is_signed_by(pinned, proxy, "www.app.example")
    assert is_signed_by(trusting(proxy.ca_file), proxy, "api.app.example"), "other apps are still filtered"


def test_without_the_ca_everything_is_tunnelled_and_ad_hosts_are_still_blocked(install, web):
    web.hosts |= {f"{name}.example": lambda request: Reply("ok") for name in ("a", "b", "c", "d", "ads")}
    install.run("block", "ads.example")
    with RunningProxy(install) as proxy:
        for name in "abc":
            with pytest.raises(httpx.ConnectError):
                proxy.get(f"https://{name}.example/", verify=trusting(web.ca_file))
        eventually(lambda: "does not trust" in proxy.errors)
        assert proxy.get("https://d.example/", verify=trusting(web.ca_file)).text == "ok"
        assert proxy.connect("ads.example")[1].startswith(b"HTTP/1.1 403")
        proxy.get("https://adprune.internal/")
        assert proxy.get("https://ads.example/", subrequest("script")).status_code == 403
        assert proxy.get("https://a.example/").status_code == 200


def test_a_browser_that_tries_https_first_still_reaches_an_http_only_site(web, proxy, tmp_path):
    host = "old.example.com"  # Chromium tries HTTPS only under a real suffix
    web.hosts[host] = lambda request: Reply("<h1>Plain</h1>")
    web.tls[host] = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    web.ca.issue_cert("hosting.example").configure_cert(web.tls[host])
    with chromium(proxy.url, proxy.ca_file, tmp_path, tries_https_first=True) as browser:
        tab = browser.new_page()
        tab.goto(f"http://{host}/")
        assert (tab.url, tab.inner_text("h1")) == (f"http://{host}/", "Plain")
        assert host in web.connects
        tab.wait_for_timeout(600)
        tab.goto(f"https://{host}/")
        assert "certificate is not trusted" in tab.inner_text("h1")


def test_a_browser_that_merely_hangs_up_is_still_filtered(monkeypatch):
    tunnels, browser = Tunnels(), Client("127.0.0.1", 1)
    tunnels.rejected(browser, "first.example", said_so=False)
    tunnels.accepted(browser, "second.example")
    assert not tunnels.covers(browser, "first.example")
    for second in range(1, 4):
        monkeypatch.setattr("time.time", lambda second=second: second)
        for host in ("second.example", "pinned.example") * 6:
            tunnels.rejected(browser, host, said_so=False)
        assert tunnels.covers(browser, "pinned.example") is (second == 3)
        assert not tunnels.covers(browser, "second.example")
