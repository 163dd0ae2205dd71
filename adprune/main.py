"""The `adprune` command."""

import io
import sys
from importlib import import_module

from adprune.app import app, note
from storage.errors import UserError

# In the order that `--help` lists them.
COMMAND_MODULES = (
    "serving",
    "demo",
    "setup",
    "training",
    "verdicts",
    "model",
    "labels",
    "assistant",
    "history",
    "daily",
    "watches",
)


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # cron's locale cannot spell every title
    for name in COMMAND_MODULES:
        import_module(f"adprune.commands.{name}")
    try:
        app(prog_name="adprune")
    except UserError as error:
        note(f"adprune: {error}")
        sys.exit(1)
