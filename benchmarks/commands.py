"""Times the commands on a new install, and on the large one that `benchmarks.dashboard FOLDER` leaves behind.

python -m benchmarks.commands FOLDER
"""

import sys
import tempfile
import time
from pathlib import Path

from tests.install import Install
from training_jobs.mock_web import MockWeb

COMMANDS = (
    *("check site0.example/folder1/part2/7", "block ads.example", "rules list", "pause 0", "sites list", "lists"),
    *("watch list", "watch changes", "history list word12", "history status", "history expire", "daily", "doctor"),
    *("related site0.example", "model list", "model changes", "model tree site0.example", "model retrain"),
    *("export labels -", "export pages -", "export tours -", "forget site7.example"),
)


def seconds(install: Install, command: str) -> str:
    began = time.perf_counter()
    done = install.run(*command.split(), check=False)
    return f"{time.perf_counter() - began:6.2f}{'*' if done.returncode else ' '}"


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, MockWeb(Path(scratch)) as web:
        new, large = Install(Path(scratch) / "home", web), Install(Path(sys.argv[1]) / "home", web)
        print(f"{'seconds (* exits with an error)':40}   new   large")
        for command in COMMANDS:
            print(f"{command:40}{seconds(new, command)} {seconds(large, command)}", flush=True)
