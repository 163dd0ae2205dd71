"""The command groups, and what every command shares."""

import json
import sys
from collections.abc import Mapping
from typing import Annotated, Any

import typer

from storage.home import Home
from storage.settings import Settings, load_settings

# Rich's help and tracebacks double the start-up time, and the tracebacks show local variables.
app = typer.Typer(
    help="An ad-blocking proxy that teaches itself. Start with `adprune browser`, or try `adprune demo`.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def group(name: str, summary: str) -> typer.Typer:
    commands = typer.Typer(no_args_is_help=True, rich_markup_mode=None)
    app.add_typer(commands, name=name, help=summary)
    return commands


import_app = group("import", "Load labels, pages or tours, and retrain.")
export_app = group("export", "Write out labels, pages or tours.")

JsonFlag = Annotated[bool, typer.Option("--json", help="Print JSON Lines.")]

# Control and direction characters from a page could otherwise drive the terminal.
_UNPRINTABLE = dict.fromkeys([*range(0x20), *range(0x7F, 0xA0), *range(0x202A, 0x202F), *range(0x2066, 0x206A)], " ")


def configured() -> tuple[Home, Settings]:
    home = Home.find()
    return home, load_settings(home)


def printable(text: str) -> str:
    return text.translate(_UNPRINTABLE)


def say(line: str = "") -> None:
    """One line of the answer, on standard output."""
    print(printable(line))


def note(line: str) -> None:
    """One line of progress or advice, on standard error."""
    print(printable(line), file=sys.stderr, flush=True)


def say_json(record: Mapping[str, Any]) -> None:
    print(json.dumps(record))
