"""The script that a page gets. It is the same for every user and every page, so one hash admits it."""

from pathlib import Path

_LINES = map(str.strip, Path(__file__).with_name("stub.js").read_text("ascii").splitlines())

STUB_SCRIPT = "\n".join(line for line in _LINES if line and not line.startswith("//"))
