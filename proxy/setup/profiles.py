"""Browser profiles that use the proxy and trust its certificate. Nothing outside the profile is changed."""

import json
import os
import re
import shutil
import subprocess
from contextlib import suppress
from pathlib import Path
from typing import Any

from storage.errors import UserError
from storage.files import write_atomically

CERTUTIL_ADVICE = "install NSS's certutil (libnss3-tools, nss-tools, or `brew install nss`)"
_NICKNAME = "adprune"


def _edit_chromium_trust(profile: Path, certificates: list[str]) -> None:
    """The preference behind Chromium's CACertificates policy. Certificates are still checked in full."""
    file = profile / "Default" / "Preferences"
    file.parent.mkdir(exist_ok=True)
    try:
        preferences: dict[str, Any] = json.loads(file.read_bytes())
    except (FileNotFoundError, ValueError):  # Chromium, too, starts afresh from a file that it cannot read
        preferences = {}
    if preferences.setdefault("certificates", {}).get("ca_certificates") != certificates:
        preferences["certificates"]["ca_certificates"] = certificates
        write_atomically(file, json.dumps(preferences).encode())


def prepare_chromium(profile: Path, address: str, certificate: Path) -> list[str]:
    """Returns the browser's arguments."""
    _edit_chromium_trust(profile, ["".join(certificate.read_text().split("-----")[2].split())])
    return [
        f"--user-data-dir={profile}",
        f"--proxy-server=http://{address}",
        # Loopback goes through the proxy too, whose guard keeps public pages away from it.
        "--proxy-bypass-list=<-loopback>",
        "--disable-quic",
        "--no-first-run",
        "--no-default-browser-check",
        # Chromium will not start as root with its sandbox on. Every other user keeps it.
        *(["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []),
    ]


def _certutil(profile: Path, *arguments: str) -> subprocess.CompletedProcess[str]:
    command = ["certutil", "-d", f"sql:{profile}", "-n", _NICKNAME, *arguments]
    return subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True)


def can_trust_firefox() -> bool:
    """Windows has an unrelated program of the same name."""
    found = shutil.which("certutil")
    return found is not None and "system32" not in found.lower()


def prepare_firefox(profile: Path, address: str, certificate: Path) -> list[str]:
    """Returns the browser's arguments."""
    host, _, port = address.rpartition(":")
    preferences = {
        "network.proxy.type": 1,
        "network.proxy.http": host,
        "network.proxy.http_port": int(port),
        "network.proxy.ssl": host,
        "network.proxy.ssl_port": int(port),
        "network.proxy.no_proxies_on": "",
        "network.proxy.allow_hijacking_localhost": True,
        "network.proxy.failover_direct": False,
        "network.proxy.allow_bypass": False,
        "network.http.http3.enable": False,
        "browser.shell.checkDefaultBrowser": False,
        "browser.aboutwelcome.enabled": False,
    }
    lines = (f"user_pref({json.dumps(name)}, {json.dumps(value)});\n" for name, value in preferences.items())
    write_atomically(profile / "user.js", "".join(lines).encode())
    if can_trust_firefox() and _certutil(profile, "-L", "-a").stdout.split() != certificate.read_text().split():
        _certutil(profile, "-D")
        if (added := _certutil(profile, "-A", "-t", "C,,", "-i", str(certificate))).returncode:
            raise UserError(f"Cannot add the certificate to {profile}: {added.stderr.strip()}")
    return ["--profile", str(profile)]


def withdraw_trust(profile: Path) -> None:
    """Leaves an ordinary profile, with its bookmarks and passwords."""
    if (profile / "Default").is_dir():
        _edit_chromium_trust(profile, [])
    if (profile / "user.js").exists():
        write_atomically(profile / "user.js", b'user_pref("network.proxy.type", 5);\n')  # the system's setting
        if can_trust_firefox():
            _certutil(profile, "-D")


def is_open(profile: Path) -> bool:
    """An open browser would write its settings back. On Linux and macOS, its lock is a link to its process id."""
    for name in ("SingletonLock", "lock"):
        with suppress(OSError, ValueError):
            os.kill(int(re.split(r"[-+]", str((profile / name).readlink()))[-1]), 0)
            return True
    return False
