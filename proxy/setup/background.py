"""Finding, starting and stopping a proxy that runs in the background."""

import http.client
import os
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path
from urllib.parse import urlsplit

from proxy.setup.sign_in import issue_ticket
from storage.errors import UserError
from storage.home import Home
from storage.running import running_port

# -P keeps a folder named `proxy` or `storage` in the working directory from being imported.
ADPRUNE = (sys.executable, "-P", "-m", "adprune")
START_SECONDS = 60
STOP_SECONDS = 20
_POLL_SECONDS = 0.05


def local_address(port: int) -> str:
    """The proxy listens here, whatever else the settings name."""
    return f"127.0.0.1:{port}"


def detach(command: list[str], log: Path, environment: dict[str, str] | None = None) -> subprocess.Popen[bytes]:
    """Start a program that outlives this command and its terminal."""
    try:
        with log.open("wb") as output:
            return subprocess.Popen(
                command,
                env=os.environ | (environment or {}),
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
                creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
            )
    except OSError as error:
        raise UserError(f"Cannot start {command[0]}: {error.strerror} ({error.filename}).") from error


def last_words(log: Path) -> str:
    lines = log.read_text(errors="replace").strip().splitlines()
    return lines[-1].removeprefix("adprune: ") if lines else "it gave no reason."


def ensure_running(home: Home) -> tuple[int, bool]:
    """The proxy's port, and whether it had to be started."""
    if port := running_port(home):
        return port, False
    log = home.folder() / "proxy.log"
    process = detach([*ADPRUNE, "run"], log)
    deadline = time.monotonic() + START_SECONDS
    while b" is listening on " not in log.read_bytes():
        if process.poll() is not None:
            raise UserError(last_words(log))
        if time.monotonic() > deadline:
            process.terminate()
            raise UserError(f"The proxy did not start within {START_SECONDS} seconds. Try `adprune run`.")
        time.sleep(_POLL_SECONDS)
    return running_port(home) or 0, True


def ask(address: str, method: str, path: str) -> int | None:
    """The status of the proxy's answer at its own port, if it gave one."""
    try:
        with closing(http.client.HTTPConnection(address, timeout=STOP_SECONDS)) as connection:
            connection.request(method, path, headers={"Origin": f"http://{address}"})
            return connection.getresponse().status
    except (OSError, http.client.HTTPException):
        return None


def stop_proxy(home: Home) -> bool:
    """Returns whether one was running."""
    if (port := running_port(home)) is None:
        return False
    ask(local_address(port), "POST", f"/stop?{urlsplit(issue_ticket(home, '').link).query}")
    deadline = time.monotonic() + STOP_SECONDS
    while running_port(home):
        if time.monotonic() > deadline:
            raise UserError(f"The proxy on port {port} did not stop. End its process, `adprune run`, by hand.")
        time.sleep(_POLL_SECONDS)
    return True
