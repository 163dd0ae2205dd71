"""Real Chromium, pointed at a running proxy and trusting its CA as a user's would."""

import os
import shutil
import subprocess
from contextlib import contextmanager

from playwright.sync_api import sync_playwright


def trusting_home(folder, *certificates):
    """A home folder whose NSS database, which Chromium reads, trusts these certificates."""
    database = folder / ".pki" / "nssdb"
    database.mkdir(parents=True, exist_ok=True)
    for number, certificate in enumerate(certificates):
        command = [
            "certutil",
            "-d",
            f"sql:{database}",
            "-A",
            "-t",
            "C,,",
            "-n",
            f"ca{number}",
            "-i",
            certificate,
        ]
        subprocess.run(command, check=True, stdin=subprocess.DEVNULL)
    return folder


@contextmanager
def chromium(proxy_url, ca_file, folder, tries_https_first=False):
    """Yields a browser with storage partitioning on and third-party cookies blocked."""
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"),
            env={**os.environ, "HOME": str(trusting_home(folder, ca_file))},
            # This list replaces Playwright's own, which turns storage partitioning off.
            args=[
                "--disable-features=Translate,OptimizationHints,MediaRouter"
                + ",HttpsUpgrades" * (not tries_https_first),
                "--test-third-party-cookie-phaseout",
                f"--proxy-server={proxy_url}",
                "--proxy-bypass-list=<-loopback>",
            ],
        )
        try:
            yield browser
        finally:
            browser.close()
