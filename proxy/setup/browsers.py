"""Finding a browser, and opening it on a profile of its own that is set up and signed in."""

import os
import shutil
import subprocess
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from proxy.authority import certificate_path
from proxy.setup.background import detach, last_words
from proxy.setup.profiles import can_trust_firefox, prepare_chromium, prepare_firefox
from proxy.setup.sign_in import issue_ticket
from storage.errors import UserError
from storage.files import write_atomically
from storage.home import Home

# A browser that cannot start says so at once.
EARLY_EXIT_SECONDS = 1.5

_WINDOWS_FOLDERS = ("$PROGRAMFILES", "${PROGRAMFILES(X86)}", "$LOCALAPPDATA")
_PLACES = {
    "chromium": ("chromium", "chromium-browser", "/Applications/Chromium.app/Contents/MacOS/Chromium"),
    "chrome": (
        *("google-chrome", "google-chrome-stable", "chrome"),
        "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
        *(rf"{folder}\Google\Chrome\Application\chrome.exe" for folder in _WINDOWS_FOLDERS),
    ),
    "firefox": (
        *("firefox", "firefox-esr"),
        "/Applications/Firefox.app/Contents/MacOS/firefox",
        *(rf"{folder}\Mozilla Firefox\firefox.exe" for folder in _WINDOWS_FOLDERS),
    ),
}


class Browser(NamedTuple):
    name: str
    program: str

    @property
    def is_firefox(self) -> bool:
        return "firefox" in self.name

    @property
    def can_be_given_trust(self) -> bool:
        return not self.is_firefox or can_trust_firefox()


def find_browser(wanted: str = "") -> Browser:
    """`wanted` is chromium, chrome, firefox or a program. By default, the first of those that is installed."""
    if wanted and wanted.lower() not in _PLACES:
        if program := shutil.which(wanted):
            return Browser(Path(program).stem.lower(), program)
        raise UserError(f"{wanted} is not a program. Name chromium, chrome, firefox, or the path of one.")
    for name in [wanted.lower()] if wanted else _PLACES:
        for place in _PLACES[name]:
            if program := shutil.which(os.path.expandvars(place)):
                return Browser(name, program)
    raise UserError(
        f"Cannot find {wanted or 'Chromium, Chrome or Firefox'}. Give its path with --browser, "
        "or set up your own browser: `adprune run` tells how."
    )


def profiles(home: Home) -> list[Path]:
    return sorted(path for path in home.data.glob("browser-profiles/*") if path.is_dir())


def _profile(home: Home, browser: Browser) -> Path:
    profile = home.folder("browser-profiles") / browser.name
    # A snap, which is how Ubuntu ships both browsers, may not read hidden folders such as ~/.local.
    if not profile.exists() and shutil.which(f"/snap/bin/{browser.name}"):
        inside = Path.home() / "snap" / browser.name / "common" / f"adprune-{os.urandom(4).hex()}"
        inside.mkdir(mode=0o700, parents=True)
        profile.unlink(missing_ok=True)
        profile.symlink_to(inside)
    profile.mkdir(mode=0o700, exist_ok=True)
    return profile.resolve()


def open_browser(home: Home, browser: Browser, address: str, url: str = "") -> subprocess.Popen[bytes]:
    """Opens `url`, or the dashboard, through the proxy that is running at `address`."""
    # Starting at the proxy's own port leads a browser that turns out not to trust it to the set-up page.
    ticket = issue_ticket(home, f"http://{address}", url or "/dashboard")
    prepare = prepare_firefox if browser.is_firefox else prepare_chromium
    try:
        profile = _profile(home, browser)
        arguments = prepare(profile, address, certificate_path(home))
    except OSError as error:
        raise UserError(f"Cannot set up a profile: {error.strerror} ({error.filename}).") from error
    start = profile / "adprune-start.html"
    write_atomically(start, ticket.page.read_bytes())
    log = profile / "adprune-start.log"
    process = detach([browser.program, *arguments, start.as_uri()], log)
    with suppress(subprocess.TimeoutExpired):
        if process.wait(EARLY_EXIT_SECONDS):
            raise UserError(f"{browser.program} did not start: {last_words(log)}")
    return process
