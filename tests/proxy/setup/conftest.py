import os

import pytest

from storage.running import running_port

CRONTAB = """
if [ -e "$TABLE.broken" ]; then echo "crontab: permission denied" >&2; exit 1; fi
if [ "$1" != -l ]; then exec cat > "$TABLE"; fi
cat "$TABLE" 2>/dev/null || { echo "no crontab for you" >&2; exit 1; }
"""


@pytest.fixture
def program(install, tmp_path):
    """`program(name, script)` puts a shell script first on the PATH of adprune's commands."""
    folder = tmp_path / "bin"
    folder.mkdir()
    install.environment |= {"PATH": f"{folder}:{os.environ['PATH']}", "HOME": str(tmp_path / "user")}
    (tmp_path / "user").mkdir()

    def program(name, script):
        (folder / name).write_text(f"#!/bin/sh\n{script}\n")
        (folder / name).chmod(0o755)

    return program


@pytest.fixture(autouse=True)
def crontab(install, program, tmp_path):
    """The file behind a stand-in for `crontab`. No test here sees the real one, or leaves a proxy behind."""
    program("crontab", f"TABLE={tmp_path}/table{CRONTAB}")
    yield tmp_path / "table"
    if running_port(install.home):
        install.run("stop")
